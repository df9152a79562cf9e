package tile

import "github.com/manymat/manymat/internal/ir"

// panel keeps a matrix in the private memory of one lane, row by row.
//
// A rank-one update of memory would store once for every multiplication. So updates wait until
// Plan.Panel steps are done and are then applied in one pass (panel_update.go); meanwhile, a row or a
// column that the algorithm asks for is brought up to date alone.
type panel struct {
	k            *Kernel
	rows, cols   int
	triangle     Triangle
	start, pitch int // in elements

	delayed delayed
	// sources, if set, has for each column of the result the column that holds it.
	sources *line
}

// unrolled is how many elements one turn of a simple loop handles.
const unrolled = 4

// allocate reserves private memory and returns the number of its first element.
func (k *Kernel) allocate(elements int) int {
	start := k.private
	k.private += elements
	k.b.Reserve(ir.Private, k.private*k.DType.Size())
	return start
}

func (k *Kernel) newPanel(rows, cols int, t Triangle) *panel {
	p := &panel{k: k, rows: rows, cols: cols, triangle: t, pitch: cols}
	if cols%8 == 0 { // spread a column over the sets of the cache
		p.pitch++
	}
	p.start = k.allocate(rows * p.pitch)
	k.panels = append(k.panels, p)
	return p
}

// line is a vector in private memory: entry i is element first + i·stride.
type line struct {
	k      *Kernel
	first  Index
	stride int
	length int
	conj   bool

	// Unless the line is a spare, it is a row or a column of a matrix.
	of    *panel
	isRow bool
	index Index
}

func (k *Kernel) newLine(length int) line {
	return line{k: k, first: At(k.allocate(length)), stride: 1, length: length}
}

func (p *panel) row(i Index) line {
	return line{k: p.k, first: p.k.times(i, p.pitch).Plus(p.start), stride: 1, length: p.cols, of: p, isRow: true, index: i}
}

func (p *panel) column(j Index) line {
	return line{k: p.k, first: j.Plus(p.start), stride: p.pitch, length: p.rows, of: p, index: j}
}

func (l line) place(i Index) place {
	// The term that changes in an inner loop stays apart from the one that does not.
	i = l.k.times(i, l.stride)
	p := placeAt(ir.Private, i.Plus(l.first.off), l.k.Bool(true))
	if p.Offset = l.first.base; p.Offset != ir.None && !l.k.b.Uniform(p.Offset) {
		p.Index, p.Offset = p.Offset, p.Index
	}
	return p
}

func (l line) at(i Index) Scalar {
	x := l.k.loadOne(l.k.DType, l.place(i))
	if l.conj {
		return x.Conj()
	}
	return x
}

func (l line) set(i Index, x Scalar) {
	if l.conj {
		x = x.Conj()
	}
	l.k.storeOne(l.k.DType, l.place(i), x)
}

// each calls f for the indices of the line that are in the span.
func (l line) each(s Span, f func(i Index)) {
	l.k.eachRun(l.k.intersect(s, Below(l.length)), unrolled, func(first Index, count int) {
		for t := range count {
			f(first.Plus(t))
		}
	})
}

// fill overwrites a span of the line.
func (l line) fill(s Span, f func(i Index) Scalar) { l.each(s, func(i Index) { l.set(i, f(i)) }) }

// copied returns a spare line with the entries of the span.
func (l line) copied(s Span) line {
	spare := l.k.newLine(l.length)
	spare.fill(s, l.at)
	return spare
}

func (l line) mapped(all, within Span, f func(Scalar) Scalar) entries {
	k, spare := l.k, l.k.newLine(l.length)
	spare.fill(k.intersect(all, within.from.Before()), l.at)
	spare.fill(k.intersect(all, within), func(i Index) Scalar { return f(l.at(i)) })
	spare.fill(k.intersect(all, within.to.From()), l.at)
	return spare
}

func (l line) replaced(all Span, j Index, x Scalar) entries {
	if l.of != nil {
		l = l.copied(all)
	}
	l.set(j, x)
	return l
}

func (l line) lookup() func(Index) Scalar { return l.at }

func (l line) adjoint(Span) entries {
	l.conj = !l.conj
	return l
}

func (l line) reduce(all Span, op ir.Op, neutral Int, f func(Index, Scalar) Int) Int {
	result := l.k.NewIntVariable(neutral)
	l.each(all, func(i Index) { result.Set(result.Get().do(op, f(i, l.at(i)))) })
	return result.Get()
}

// constantLine is a vector whose entries are all the same, but perhaps one. It can only be stored.
type constantLine struct {
	entries
	usual, other Scalar
	j            Index // of the other, if there is one
}

func (c constantLine) at(Index) Scalar { return c.usual }

func (c constantLine) replaced(_ Span, j Index, x Scalar) entries {
	c.j, c.other = j, x
	return c
}

func (c constantLine) adjoint(Span) entries {
	c.usual = c.usual.Conj()
	return c
}

func (p *panel) Constant(x Scalar) Vector { return Vector{constantLine{usual: x}, All} }

// assign overwrites a span of the line with that of a vector.
func (l line) assign(s Span, v entries) {
	l.fill(s, v.at)
	if c, ok := v.(constantLine); ok && c.other.k != nil && !s.excludes(c.j) {
		l.set(c.j, c.other)
	}
}

// lineList is a List in private memory.
type lineList struct{ line }

func (p *panel) NewList() List { return lineList{p.k.newLine(p.rows)} }

func (l lineList) Set(j Index, x Scalar) { l.set(j, x) }

func (l lineList) Vector() Vector { return Vector{l.line, All} }

func (p *panel) Column(j Index, rows Span) Vector {
	p.settleColumn(j)
	k, column := p.k, p.column(j)
	if p.triangle != Lower || j.atMost(rows.from) {
		return Vector{column, rows}
	}
	whole := k.newLine(p.rows)
	whole.fill(k.intersect(rows, j.Before()), p.row(j).adjoint(rows).at)
	whole.fill(k.intersect(rows, j.From()), column.at)
	return Vector{whole, rows}
}

func (p *panel) Row(i Index, cols Span) Vector {
	p.settleRow(i)
	return Vector{p.row(i), cols}
}

func (p *panel) SetColumn(j Index, v Vector) {
	p.release(p.column(j))
	p.settleColumn(j)
	rows := v.span
	if p.triangle == Lower {
		p.row(j).fill(p.k.intersect(rows, j.Before()), v.Adjoint().at)
		rows = p.k.intersect(rows, j.From())
	}
	p.column(j).assign(rows, v.entries)
}

func (p *panel) SetRow(i Index, v Vector) {
	p.release(p.row(i))
	p.settleRow(i)
	p.row(i).assign(v.span, v.entries)
}

func (p *panel) Diagonal() Vector {
	p.flush()
	return Vector{line{k: p.k, first: At(p.start), stride: p.pitch + 1, length: p.rows}.copied(All), All}
}

func (p *panel) At(i, j Index) Scalar {
	p.flush()
	return p.row(i).at(j)
}

func (p *panel) Set(i, j Index, x Scalar) {
	p.k.settle()
	p.row(i).set(j, x)
}

// eachRow calls f with each row and the span of it that the matrix holds.
func (p *panel) eachRow(f func(i Index, row line, held Span)) {
	p.flush()
	p.k.count(0, p.rows, 1, func(i Index) {
		held := map[Triangle]Span{Both: All, Lower: i.Through(), Upper: i.From()}[p.triangle]
		f(i, p.row(i), held)
	})
}

func (p *panel) Map(f func(Scalar) Scalar) {
	p.eachRow(func(_ Index, row line, held Span) {
		row.fill(held, func(j Index) Scalar { return f(row.at(j)) })
	})
}

func (p *panel) upper() home {
	p.flush()
	view := *p
	view.triangle = Upper
	return &view
}

func (p *panel) ScaleRows(v Vector) {
	p.eachRow(func(i Index, row line, held Span) {
		scale := v.At(i)
		row.fill(held, func(j Index) Scalar { return row.at(j).Mul(scale) })
	})
}

func (p *panel) fold(f func(Scalar) Scalar, combine func(x, y Scalar) Scalar) Scalar {
	k := p.k
	result := k.NewVariable(k.Real(0))
	p.eachRow(func(_ Index, row line, held Span) {
		k.eachRun(k.intersect(held, Below(p.cols)), 2*unrolled, func(first Index, count int) {
			terms := make([]Scalar, count)
			for t := range terms {
				terms[t] = f(row.at(first.Plus(t)))
			}
			result.Set(combine(result.Get(), combineAll(terms, combine)))
		})
	})
	return result.Get()
}
