package tile

import (
	"cmp"

	"github.com/manymat/manymat/internal/ir"
)

// sumPanel keeps the sums in private memory. It copies a slab of each factor there too, and takes a tile
// of Strip×Panel sums into registers for the length of the slab.
func (k *Kernel) sumPanel(t terms, s stretch) *panel {
	p, depth := k.newPanel(t.left.rows, t.right.rows, t.triangle()), cmp.Or(k.Plan.Depth, usualDepth)
	n, known := s.length()
	if known {
		depth = min(depth, n)
	}
	if known && n == 0 || !s.fits(depth) {
		p.eachTile(func(top, left Index, rows, cols int) {
			for n := range rows * cols {
				p.row(top.Plus(n/cols)).set(left.Plus(n%cols), k.Element(0))
			}
		})
	}
	if known && n == 0 {
		return p
	}
	inUse := k.private
	s.eachSlab(depth, func(this slab) {
		ls := t.left.pack(this, depth)
		us := func(j, t Index) Scalar { return ls(j, t).Conj() }
		if !t.gram {
			us = t.right.pack(this, depth)
		}
		p.eachTile(func(top, left Index, rows, cols int) {
			p.addTile(top, left, rows, cols, s.fits(depth), this.count, ls, us)
		})
	})
	k.private = inUse
	return p
}

// pack copies a slab to private memory, and returns the function that reads element i of its column t.
func (c Series) pack(s slab, depth int) func(i, t Index) Scalar {
	k := c.k
	if c.ones {
		return func(_, _ Index) Scalar { return k.Real(1) }
	}
	p := k.newPanel(c.rows, depth, Both)
	lines, length := c.orient(At(c.rows), s.count)
	k.eachRun(Between(At(0), lines), 1, func(line Index, _ int) {
		k.eachRun(Between(At(0), length), runLength*k.real.Size()/k.DType.Size(), func(start Index, count int) {
			elements := make([]element, count)
			for n := range elements {
				i, t := c.orient(line, start.Plus(n))
				elements[n] = element{i, t, k.Bool(true)}
			}
			for n, x := range c.read(s, elements) {
				p.row(elements[n].i).set(elements[n].j, x)
			}
		})
	})
	return func(i, t Index) Scalar { return p.row(i).at(t) }
}

// eachTile covers the matrix's triangle, and a little more, with tiles.
func (p *panel) eachTile(f func(top, left Index, rows, cols int)) {
	k, width := p.k, p.k.Plan.Panel
	whole := p.cols / width * width
	k.eachRun(Below(p.rows), k.Plan.Strip, func(top Index, rows int) {
		end := At(p.cols)
		if p.triangle == Lower {
			end = top.Plus(rows)
		}
		if whole > 0 {
			k.b.For(k.Int(0).v, k.IntOf(k.extreme(ir.Min, end, At(whole))).v, width, func(left ir.Value) {
				f(top, Index{base: left, hi: whole - width}, rows, width)
			})
		}
		if whole < p.cols {
			k.b.If(ir.Subgroup, k.Less(At(whole), end).v, func() { f(top, At(whole), rows, p.cols-whole) })
		}
	})
}

// addTile adds count outer products to a tile, or to zeros if it is fresh.
func (p *panel) addTile(top, left Index, rows, cols int, fresh bool, count Index, ls, us func(i, t Index) Scalar) {
	k := p.k
	sums := make([]Variable, rows*cols)
	for n := range sums {
		if sums[n] = k.NewVariable(k.Element(0)); !fresh {
			sums[n].Set(p.row(top.Plus(n / cols)).at(left.Plus(n % cols)))
		}
	}
	k.addProducts(sums, cols, count,
		func(r int, t Index) Scalar { return ls(top.Plus(r), t) }, func(c int, t Index) Scalar { return us(left.Plus(c), t) })
	for n, sum := range sums {
		p.row(top.Plus(n/cols)).set(left.Plus(n%cols), sum.Get())
	}
}

// addProducts adds count outer products to the sums of a tile, which lie row by row.
func (k *Kernel) addProducts(sums []Variable, cols int, count Index, ls, us func(n int, t Index) Scalar) {
	const unrolled = 2
	k.eachRun(Between(At(0), count), unrolled, func(first Index, count int) {
		for t := range count {
			row := make([]Scalar, cols)
			for c := range row {
				row[c] = us(c, first.Plus(t))
			}
			for r := range len(sums) / cols {
				l := ls(r, first.Plus(t))
				for c, sum := range sums[r*cols:][:cols] {
					sum.Set(sum.Get().AddMul(l, row[c]))
				}
			}
		}
	})
}

func (p *panel) eachElement(f func(i, j Index, held Mask, x Scalar) Scalar) {
	p.eachRow(func(i Index, row line, held Span) {
		row.fill(held, func(j Index) Scalar { return f(i, j, p.k.Bool(true), row.at(j)) })
	})
}

func (p *panel) eachDiagonal(f func(Scalar) Scalar) {
	p.eachRow(func(i Index, row line, _ Span) { row.set(i, f(row.at(i))) })
}

func (p *panel) merge(from Operand, f func(x, y Scalar) Scalar) {
	k := p.k
	k.eachGlobalRun(from, Both, func(elements []element) {
		for n, y := range k.load(from.dtype, from.places(elements, k.Bool(true))) {
			row, j := p.row(elements[n].i), elements[n].j
			row.set(j, f(row.at(j), y))
		}
	})
}

func (p *panel) own(i, j Index) Scalar { return p.At(i, j) }
