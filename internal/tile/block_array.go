package tile

// arrayBlock keeps a Block in an Array, whose columns the lanes share out. Rows of zeros pad it to a whole
// number of turns of the loops down a column.
type arrayBlock struct {
	k    *Kernel
	a    Array
	rows int // without the padding
	// ways is the number of partial sums, and turn the rows that a loop takes at a time.
	ways, turn int
	// copied holds the line.
	copied Slice
	// prefetch asks for a part of the next block, in step j.
	prefetch func(j Index)
}

// shortColumn is the most rows for which the loops down a whole column are written out, and a line is kept at hand.
const shortColumn = 32

// arrayLine is zero above the row from, which starts a turn.
type arrayLine struct {
	*arrayBlock
	from Index
	at   func(i Index) Scalar
}

func (k *Kernel) loadArrayBlock(rows Rows, cols int, from []Operand) *arrayBlock {
	b := &arrayBlock{k: k, rows: rows.Height, ways: k.ways(rows.Height)}
	b.prefetch = func(j Index) { rows.prefetchNext(from[0], j) }
	b.turn = max(b.ways, 4)
	b.a = k.NewArray(roundUp(b.rows, b.turn), cols)
	b.copied = k.NewSlice(k.DType, b.a.Rows)
	left := 0
	for _, o := range from {
		b.load(b.a.Part(0, left, b.rows, o.cols), rows.of(o), rows.count)
		left += o.cols
	}
	b.clear(Between(rows.count, At(b.a.Rows)), Below(left))
	b.clear(Below(b.a.Rows), Between(At(left), At(cols)))
	return b
}

// load reads the first rows of an operand.
func (b *arrayBlock) load(to Array, from Operand, count Index) {
	k := b.k
	whole := k.Equal(count, At(b.rows))
	k.If(whole, func() { to.Load(from) })
	k.If(whole.Not(), func() {
		k.ForAll(Between(At(0), count), func(i Index) {
			k.eachRun(Below(from.cols), runLength*k.real.Size()/k.DType.Size(), func(first Index, count int) {
				elements := make([]element, count)
				for n := range elements {
					elements[n] = element{i, first.Plus(n), k.Bool(true)}
				}
				for n, x := range k.loadElements(from, elements, Both) {
					to.Set(i, elements[n].j, x)
				}
				k.settle()
			})
		})
	})
}

func (b *arrayBlock) clear(rows, cols Span) {
	if !cols.isEmpty() {
		b.k.ForAll(rows, func(i Index) { b.k.Scan(cols, func(j Index) { b.a.Set(i, j, b.k.Element(0)) }) })
	}
}

func (b *arrayBlock) steps(n, direction int, _ bool, body func(j Index)) {
	if direction < 0 {
		b.k.EachBack(n, body)
	} else {
		b.k.Each(Below(n), func(j Index) {
			b.prefetch(j)
			body(j)
		})
	}
}

// down calls f for the rows from one that starts a turn on, with the number of each one's partial sum.
func (b *arrayBlock) down(from Index, f func(i Index, way int)) {
	if from.isConstant() && b.rows <= shortColumn {
		for i := from.off; i < b.rows; i++ {
			f(At(i), i%b.ways)
		}
		return
	}
	b.k.loop(from, At(b.a.Rows), b.turn, Between(from, At(b.a.Rows-b.turn+1)), func(first Index) {
		for t := range b.turn {
			f(first.Plus(t), t%b.ways)
		}
	})
}

// sum returns the total of what add makes of some rows, starting from zeros of the right kind.
func (b *arrayBlock) sum(from Index, zero Scalar, add func(total Scalar, i Index) Scalar, combine func(x, y Scalar) Scalar) Scalar {
	return b.sums(1, from, zero, func(_ int, total Scalar, i Index) Scalar { return add(total, i) }, combine)[0]
}

// sums makes several of them in one pass.
func (b *arrayBlock) sums(count int, from Index, zero Scalar, add func(n int, total Scalar, i Index) Scalar, combine func(x, y Scalar) Scalar) []Scalar {
	partial := make([]Variable, count*b.ways)
	for n := range partial {
		partial[n] = b.k.NewVariable(zero)
	}
	b.down(from, func(i Index, way int) {
		for n := range count {
			v := partial[n*b.ways+way]
			v.Set(add(n, v.Get(), i))
		}
	})
	totals, terms := make([]Scalar, count), make([]Scalar, b.ways)
	for n := range totals {
		for way := range terms {
			terms[way] = partial[n*b.ways+way].Get()
		}
		totals[n] = byHalves(terms, combine)
	}
	return totals
}

func (b *arrayBlock) Column(j Index) Line {
	column := b.a.Column(j)
	if b.rows > shortColumn {
		return b.copy(At(0), column.At)
	}
	xs := make([]Scalar, b.rows)
	for i := range xs {
		xs[i] = column.At(At(i))
	}
	return arrayLine{b, At(0), func(i Index) Scalar { return xs[i.off] }}
}

func (b *arrayBlock) Split(j Index) (head Scalar, tail Line) {
	k, column := b.k, b.a.Column(j)
	from := k.times(k.divide(k.IntOf(j).Index(j.lo, j.hi), b.turn), b.turn)
	return column.At(j), b.copy(from, func(i Index) Scalar { return k.Less(j, i).Pick(column.At(i), k.Element(0)) })
}

func (b *arrayBlock) copy(from Index, x func(i Index) Scalar) arrayLine {
	b.k.ForAll(Between(from, At(b.a.Rows)), func(i Index) { b.copied.Set(i, x(i)) })
	return arrayLine{b, from, b.copied.At}
}

func (b *arrayBlock) SetDiagonal(j Index, x Scalar) { b.k.Alone(func() { b.a.Set(j, j, x) }) }

func (b *arrayBlock) Map(f Elementwise) { b.CopyTo(b.a.Part(0, 0, b.rows, b.a.Cols), f) }

func (b *arrayBlock) CopyTo(to Array, f Elementwise) {
	b.k.ForAll(Below(to.Cols), func(j Index) {
		b.k.Scan(Below(to.Rows), func(i Index) { to.Set(i, j, f(i, j, b.a.At(i, j))) })
	})
}

func (b *arrayBlock) Store(to Operand, f Elementwise) {
	b.k.StoreColumns(to, func(j Index) func(Index) Scalar {
		return func(i Index) Scalar { return f(i, j, b.a.At(i, j)) }
	})
}

func (b *arrayBlock) Measure(cols Span, add, combine func(total, x Scalar) Scalar, use func(j Index, total Scalar)) {
	b.eachColumn(cols, func(j Index, y Slice) {
		use(j, b.sum(At(0), b.k.Real(0), func(total Scalar, i Index) Scalar { return add(total, y.At(i)) }, combine))
	})
}

func (b *arrayBlock) eachColumn(cols Span, f func(j Index, y Slice)) {
	b.k.ForAll(b.k.intersect(cols, Below(b.a.Cols)), func(j Index) { f(j, b.a.Column(j)) })
}

func (u arrayLine) Squares() Scalar {
	return u.sum(u.from, u.k.Real(0), func(total Scalar, i Index) Scalar { return total.AddSquare(u.at(i)) }, Scalar.Add)
}

func (u arrayLine) With(j Index, x Scalar) Line {
	u.k.Alone(func() { u.copied.Set(j, x) })
	return u
}

func (u arrayLine) Replace(j Index, f func(i Index, x Scalar) Scalar) {
	u.k.ForAll(Between(u.from, At(u.rows)), func(i Index) { u.a.Set(i, j, f(i, u.at(i))) })
}

func (u arrayLine) Subtract(cols Span, f func(product Scalar) Scalar) {
	u.subtract(cols, func(_ Index, product Scalar) Scalar { return f(product) })
}

func (u arrayLine) SubtractUnder(tops []Slice, j Index, corners []Scalar, f func(product Scalar, above []Scalar) Scalar) {
	u.k.Alone(func() { setEntries(tops, j, corners) })
	u.subtract(j.After(), func(c Index, product Scalar) Scalar {
		above := make([]Scalar, len(tops))
		for n, top := range tops {
			above[n] = top.At(c)
		}
		multiple := f(product, above)
		setEntries(tops, c, above)
		return multiple
	})
}

func (u arrayLine) subtract(cols Span, f func(j Index, product Scalar) Scalar) {
	k := u.k
	u.eachBand(cols, func(first Index, count int) {
		y := func(n int) Slice { return u.a.Column(first.Plus(n)) }
		multiples := u.sums(count, u.from, k.Element(0), func(n int, total Scalar, i Index) Scalar {
			return total.AddMul(u.at(i).Conj(), y(n).At(i))
		}, Scalar.Add)
		for n, product := range multiples {
			multiples[n] = f(first.Plus(n), product)
		}
		k.forgetRecent() // loading the columns again is cheaper than spilling them
		u.down(u.from, func(i Index, _ int) {
			for n, multiple := range multiples {
				y(n).Set(i, y(n).At(i).SubMul(u.at(i), multiple))
			}
		})
	})
}

// eachBand covers a span of columns with bands. A CPU takes as many at a time as half its registers have partial
// sums for: they share the loads of the line, and fill each other's waits.
func (b *arrayBlock) eachBand(cols Span, f func(first Index, count int)) {
	const widest = 3
	k := b.k
	width := min(k.Target.Registers*k.real.Size()/k.DType.Size()/(2*b.ways), widest)
	if width <= 1 {
		b.eachColumn(cols, func(j Index, _ Slice) { f(j, 1) })
		return
	}
	k.split(func() {
		k.settle()
		k.eachRun(k.intersect(cols, Below(b.a.Cols)), width, func(first Index, count int) {
			f(first, count)
			k.settle()
		})
	})
}
