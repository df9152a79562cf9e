package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Triangle is the lower or the upper triangle of a square view. With Unit, its diagonal counts as ones.
type Triangle struct {
	View
	Upper, Unit bool
}

func (t Triangle) square(from, to int) Triangle {
	t.View = t.Square(from, to)
	return t
}

// asLower returns the same system with a lower triangle, which an upper one is if it is read backwards.
func (t Triangle) asLower(b View) (l, sides View) {
	if t.Upper {
		return t.upsideDown().T().upsideDown().T(), b.upsideDown()
	}
	return t.View, b
}

const (
	// leafOrder is the largest triangle that a lane solves with alone.
	leafOrder = 32
	// slabCols is how many right-hand sides a CPU's thread takes through a small triangle, of up to slabOrder.
	slabCols, slabOrder = 128, 256
)

// SolveTriangular overwrites b with T⁻¹·B, by substitution (LAPACK's trsm). A zero on the diagonal gives
// arbitrary numbers.
func (m *Machine) SolveTriangular(t Triangle, b View) {
	n, leaf := t.Rows, leafOrder
	if m.isFreeGPU() {
		leaf = descentFor(t, b).order
	}
	switch {
	case b.IsEmpty():
		return
	case !m.Target.IsGPU() && !m.Reproducible && n <= slabOrder && b.Cols >= 2*slabCols:
		slabs := b.Cols / slabCols
		m.Parallel(slabs, func(m *Machine, i int) {
			first, count := share(ceilDiv(b.Cols, leafOrder), i, slabs)
			m.SolveTriangular(t, b.ColRange(first*leafOrder, min((first+count)*leafOrder, b.Cols)))
		})
		return
	case n <= leafOrder:
		m.substitute(t, b)
		return
	case n <= leaf:
		m.descend(t, b)
		return
	}
	half := firstHalf(n, leaf)
	top, bottom := b.RowRange(0, half), b.RowRange(half, n)
	if t.Upper {
		m.SolveTriangular(t.square(half, n), bottom)
		m.Multiply(top, -1, t.Block(0, half, half, n-half), bottom, 1)
		m.SolveTriangular(t.square(0, half), top)
	} else {
		m.SolveTriangular(t.square(0, half), top)
		m.Multiply(bottom, -1, t.Block(half, 0, n-half, half), top, 1)
		m.SolveTriangular(t.square(half, n), bottom)
	}
}

// firstHalf returns where to cut more than one unit in two.
func firstHalf(n, unit int) int { return ceilDiv(ceilDiv(n, unit), 2) * unit }

const substituteLanes = 128

func (m *Machine) substitute(t Triangle, b View) {
	l, b := t.asLower(b)
	order := 8
	for order < l.Rows {
		order *= 2
	}
	m.run(&step{
		kernel:   substituter{b.DType, order, t.Unit, l.Conj, m.isAdjacent(b)},
		operands: operands{b, l}, sizes: sizes{b.Rows, b.Cols},
		across: ceilDiv(b.Cols, m.lanes(b.DType, substituteLanes)), work: b.Rows * b.Rows * b.Cols / 8,
	})
}

// substituter solves with a lower triangle of up to the given order. Each lane has a right-hand side.
type substituter struct {
	dtype                array.DType
	order                int
	unit, conj, adjacent bool
}

// staged is a triangle in scratch memory, column by column, with its diagonal as divisors.
type staged struct {
	columns  tile.Scratch
	diagonal divisors
}

func (k substituter) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("substitute", k.dtype, t, substituteLanes, func(c *tile.Crew) {
		l := k.stage(c)
		c.EachTile(func(_, across tile.Int) {
			left := across.Times(c.Lanes)
			c.Across(left, c.Size(1), func(live tile.Mask) {
				b, height := c.Operand(0, k.dtype, k.adjacent).Right(left).Along(), k.order
				if t.IsGPU() {
					k.solveRows(c, l, b, live, c.Int(0), height)
					return
				}
				height = 8 * k.dtype.Real().Size() / k.dtype.Size()
				c.For(c.Int(0), c.Size(0), height, func(top tile.Int) { k.solveRows(c, l, b, live, top, height) })
			})
		})
	})
}

func (k substituter) stage(c *tile.Crew) staged {
	l := staged{c.Scratch(k.dtype, k.order*k.order), newDivisors(c, k.order)}
	element := func(i, j tile.Int) tile.Scalar {
		last := c.Size(0).Plus(-1)
		x := c.Operand(1, k.dtype, false).From(i.Min(last), j.Min(last)).Get()
		if k.conj {
			return x.Conj()
		}
		return x
	}
	c.Deal(k.order*k.order, func(at tile.Int, live tile.Mask) {
		j, i := at.DivMod(k.order)
		l.columns.Set(at, element(i, j), live)
	})
	if !k.unit {
		c.Deal(k.order, func(j tile.Int, live tile.Mask) { l.diagonal.set(j, element(j, j), live) })
	}
	c.Sync()
	return l
}

// solveRows finds the given rows of the solution, from those above them. Rows past the end stand for the last,
// which is stored after them.
func (k substituter) solveRows(c *tile.Crew, l staged, b tile.Sheet, live tile.Mask, top tile.Int, height int) {
	row := func(r int) tile.Sheet { return b.Down(top.Plus(r).Min(c.Size(0).Plus(-1))) }
	x := make([]tile.Variable, height)
	for r := range x {
		x[r] = c.NewVariable(row(r).Load(live))
	}
	// takeOut subtracts the multiples of unknown j from the rows from r on.
	takeOut := func(j tile.Int, known tile.Scalar, r int) {
		for i, entry := range l.columns.Run(j.Times(k.order).Add(top), r, height-r) {
			x[r+i].Set(x[r+i].Get().SubMul(entry, known))
		}
	}
	if height < k.order {
		c.For(c.Int(0), top, 1, func(j tile.Int) { takeOut(j, b.Down(j).Load(live), 0) })
	}
	for r := range x {
		if j := top.Plus(r); !k.unit {
			x[r].Set(l.diagonal.divide(x[r].Get(), j))
		}
		takeOut(top.Plus(r), x[r].Get(), r+1)
	}
	for r := height - 1; r >= 0; r-- {
		row(r).Store(x[r].Get(), live)
	}
}
