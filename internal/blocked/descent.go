package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A descent solves with a lower triangle on a GPU, in one launch where halving would take a dozen. Each lane has a
// row of a few right-hand sides. One subgroup after another solves with its corner, and those below take that out.
type descent struct {
	dtype       array.DType
	order, cols int // the most that a block takes
	unit, conj  bool
}

func descentFor(t Triangle, b View) descent {
	if b.Cols <= 2 {
		return descent{b.DType, 256, 1, t.Unit, t.Conj}
	}
	return descent{b.DType, 128, 8, t.Unit, t.Conj}
}

func (m *Machine) descend(t Triangle, b View) {
	k := descentFor(t, b)
	l, b := t.asLower(b)
	m.run(&step{
		kernel: k, operands: operands{b, l}, sizes: sizes{b.Rows, b.Cols},
		across: ceilDiv(b.Cols, k.cols), work: b.Rows * b.Rows * b.Cols,
	})
}

func (k descent) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("descend", k.dtype, t, k.order, func(c *tile.Crew) {
		c.EachTile(func(_, across tile.Int) {
			i, left := c.Lane(), across.Times(k.cols)
			exists := i.Less(c.Size(0))
			b, x := c.Operand(0, k.dtype, false).From(i, left), make([]tile.Variable, k.cols)
			wanted := func(col int) tile.Mask { return exists.And(left.Plus(col).Less(c.Size(1))) }
			for col := range x {
				x[col] = c.NewVariable(b.Right(c.Int(col)).Load(wanted(col)))
			}
			k.solve(c, x, exists)
			for col := range x {
				b.Right(c.Int(col)).Store(x[col].Get(), wanted(col))
			}
		})
	})
}

func (k descent) solve(c *tile.Crew, x []tile.Variable, exists tile.Mask) {
	const corner = ir.SubgroupSize
	i, solved := c.Lane(), c.Scratch(k.dtype, k.order*k.cols)
	entry := func(j tile.Int, where tile.Mask) tile.Scalar {
		l := c.Operand(1, k.dtype, false).From(i, j).Load(exists.And(where))
		if k.conj {
			return l.Conj()
		}
		return l
	}
	divide := func(x tile.Scalar) tile.Scalar { return x }
	if !k.unit {
		scale, reciprocal := entry(i, c.Bool(true)).Divisor()
		divide = func(x tile.Scalar) tile.Scalar { return x.Mul(scale).Mul(reciprocal) }
	}
	c.For(c.Int(0), c.Size(0), corner, func(top tile.Int) {
		row, below := make([]tile.Scalar, corner), top.Plus(corner-1).Less(i)
		for j := range row {
			row[j] = entry(top.Plus(j), top.Plus(j).Less(i))
		}
		c.IfInSubgroup(below.Or(i.Less(top)).Not(), func() {
			xs := valuesOf(x)
			substituteAcross(c, xs, row, corner, divide)
			for col := range x {
				x[col].Set(xs[col])
			}
			solved.SetRun(i.Times(k.cols), xs)
		})
		c.Sync()
		c.Where(below, func() {
			for n, known := range solved.Run(top.Times(k.cols), 0, corner*k.cols) {
				x[n%k.cols].Set(x[n%k.cols].Get().SubMul(row[n/k.cols], known))
			}
		})
	})
}

// substituteAcross solves with a lower triangle within each group of lanes. A lane has its row of the triangle, with
// zeros from the diagonal on, and of the right-hand sides. Divide divides by its entry on the diagonal.
func substituteAcross(c *tile.Crew, xs, row []tile.Scalar, group int, divide func(tile.Scalar) tile.Scalar) {
	for j, l := range row[:len(row)-1] {
		for col, x := range xs {
			xs[col] = x.SubMul(l, c.OfMember(divide(x), c.Int(j), group))
		}
	}
	for col, x := range xs {
		xs[col] = divide(x)
	}
}
