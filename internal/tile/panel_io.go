package tile

// runLength is how many adjacent reals go to or from global memory at a time.
const runLength = 8

// cachedRows stay in the nearest cache while each lane comes for its own columns of them.
const cachedRows = 8

func (k *Kernel) loadPanel(from Operand, part Part) *panel {
	p := k.newPanel(from.rows, from.cols, part.Triangle)
	k.eachGlobalRun(from, part.Triangle, func(elements []element) {
		for n, x := range k.loadElements(from, elements, Both) {
			p.row(elements[n].i).set(elements[n].j, x)
		}
	})
	if part.Diagonal == UnitDiagonal || part.Diagonal == RealDiagonal && k.DType.IsComplex() {
		k.count(0, p.rows, 1, func(i Index) { p.row(i).set(i, part.Diagonal.apply(p.row(i).at(i))) })
	}
	return p
}

func (p *panel) Store(to Operand, part Part) {
	k := p.k
	if p.triangle == Lower && to.stored.Triangle != Lower {
		p.eachRow(func(i Index, row line, _ Span) {
			above := constantLine{usual: k.Element(0)}.at
			if part == Hermitian {
				row.set(i, row.at(i).Real())
				above = row.adjoint(All).at
			}
			p.column(i).fill(i.Before(), above)
		})
	}
	p.flush()
	if p.sources != nil {
		k.eachRun(Below(to.rows), cachedRows, func(top Index, rows int) {
			k.storeByTiles(to, Span{top, top.Plus(rows)}, func(j Index) func(Index) Scalar {
				return p.column(Index{base: p.sources.at(j).bits().as(k.integer).v, hi: p.cols - 1}).at
			})
		})
		return
	}
	k.eachStoredRun(to, func(elements []element) {
		xs := make([]Scalar, len(elements))
		for n, e := range elements {
			xs[n] = p.row(e.i).at(e.j)
		}
		k.storeElements(to, elements, xs)
	})
}

// eachGlobalRun covers the triangle, and a little more, with runs that are adjacent in the operand.
func (k *Kernel) eachGlobalRun(o Operand, t Triangle, f func([]element)) {
	lines, length := o.lines()
	cover := func(first, count int, along Span) {
		k.count(first, count, 1, func(line Index) { k.eachRunOfLine(o, line, along, f) })
	}
	if t == Both {
		cover(0, lines, Below(length))
		return
	}
	band := roundUp((lines+7)/8, k.runWidth())
	for first := 0; first < lines; first += band {
		end := min(first+band, lines)
		if (t == Lower) != o.storage.ColumnMajor {
			cover(first, end-first, Below(end))
		} else {
			cover(first, end-first, Span{At(first), At(length)})
		}
	}
}

// eachStoredRun covers exactly what an output stores with such runs.
func (k *Kernel) eachStoredRun(o Operand, f func([]element)) {
	t := o.stored.Triangle
	if t == Both {
		k.eachGlobalRun(o, Both, f)
		return
	}
	lines, length := o.lines()
	k.count(0, lines, 1, func(line Index) {
		diagonal := line.Plus(o.firstRow)
		if o.storage.ColumnMajor {
			diagonal = line.Plus(-o.firstRow)
		}
		along := diagonal.From()
		if (t == Lower) != o.storage.ColumnMajor {
			along = diagonal.Through()
		}
		k.eachRunOfLine(o, line, k.intersect(along, Below(length)), f)
	})
}

func (k *Kernel) runWidth() int { return runLength * k.real.Size() / k.DType.Size() }

func (k *Kernel) eachRunOfLine(o Operand, line Index, along Span, f func([]element)) {
	k.eachRun(along, k.runWidth(), func(start Index, count int) {
		elements := make([]element, count)
		for n := range elements {
			i, j := o.orient(line, start.Plus(n))
			elements[n] = element{i, j, k.Bool(true)}
		}
		f(elements)
	})
}
