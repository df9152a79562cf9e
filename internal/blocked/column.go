package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A strip of any height is factored in memory, with two launches to a column. In one, many crews each eliminate in a
// stretch of the rows, and nominate the largest element that they leave in the next column. In the other, one crew
// elects the pivot and exchanges the rows. So no crew ever waits for another. A strip that is one stretch takes one
// launch in all.

const columnLanes = 256

// stretch returns the rows that a crew takes. A CPU's strip stays in the cache of one core.
func stretch(t tile.Target) int {
	if t.IsGPU() {
		return 2 * columnLanes
	}
	return 1 << 14
}

func (p tallPanel) factorInMemory(from, to int) {
	t, a := p.a.DType, p.a.T()
	stretches := ceilDiv(p.a.Rows, stretch(p.Target))
	if stretches == 1 {
		p.run(&step{
			kernel: columnFactorer{t}, operands: operands{0: a, 3: p.pivots.View, 4: p.a},
			sizes: sizes{p.a.Rows, from, to, p.pivots.First, p.a.Cols},
		})
		return
	}
	defer p.Release(p.Mark())
	magnitudes, nominees := p.New(t.Real(), a.Count, 1, stretches), p.New(array.I32, a.Count, 1, stretches)
	sweeping := step{kernel: eliminator{t, false}, operands: operands{a, magnitudes, nominees}, across: stretches}
	electing := step{kernel: elector{t}, operands: operands{a, magnitudes, nominees, p.pivots.View, p.a}}
	for j, eliminating := from, Kernel(eliminator{t, true}); ; j++ {
		sweeping.sizes = sizes{p.a.Rows, j, to}
		if p.run(&sweeping); j == to {
			return
		}
		sweeping.kernel, electing.sizes = eliminating, sizes{stretches, j, p.a.Cols, p.pivots.First}
		p.run(&electing)
	}
}

// nominee follows the first largest element that a lane has met.
type nominee struct {
	size tile.Variable
	row  tile.IntVariable
}

// newNominee starts with a row that serves if all elements are NaN.
func newNominee(c *tile.Crew, row tile.Int) nominee {
	return nominee{c.NewVariable(c.Real(-1)), c.NewIntVariable(row)}
}

// meet must be given rising rows.
func (n nominee) meet(size tile.Scalar, row tile.Int, live tile.Mask) {
	better := live.And(n.size.Get().Less(size))
	n.size.Set(better.Pick(size, n.size.Get()))
	n.row.Set(better.PickInt(row, n.row.Get()))
}

// eliminator nominates the pivots of step j, after it has finished the step before, if asked to. Its first operand
// is the transpose of the panel. Its sizes are the height, j, and the end of the strip.
type eliminator struct {
	dtype      array.DType
	eliminates bool
}

func (k eliminator) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("eliminate", k.dtype, t, columnLanes, func(c *tile.Crew) {
		c.EachTile(func(_, across tile.Int) {
			top := c.Size(1).Add(across.Times(stretch(t)))
			size, row := k.nominate(c, c.Size(1), top, top.Plus(stretch(t)).Min(c.Size(0)))
			c.Operand(1, k.dtype.Real(), true).Right(across).Set(size)
			c.Operand(2, array.I32, true).Right(across).StoreInt(row, c.Bool(true))
		})
	})
}

// nominate does the work for step j in the rows from top to bottom.
func (k eliminator) nominate(c *tile.Crew, j, top, bottom tile.Int) (size tile.Scalar, row tile.Int) {
	a, before, end := c.Operand(0, k.dtype, true), j.Plus(-1), c.Size(2)
	var scale, reciprocal tile.Scalar
	if k.eliminates {
		scale, reciprocal = a.From(before, before).Get().Divisor()
	}
	best := newNominee(c, j)
	sweep(c, top, bottom, func(first tile.Int, live tile.Mask) {
		rows := a.Right(first).Along()
		if k.eliminates {
			l := rows.Down(before).Load(live).Mul(scale).Mul(reciprocal)
			rows.Down(before).Store(l, live)
			c.For(j, end, 1, func(i tile.Int) {
				rows.Down(i).Store(rows.Down(i).Load(live).SubMul(l, a.From(i, before).Get()), live)
			})
		}
		best.meet(rows.Down(j.Min(end.Plus(-1))).Load(live).Abs1(), first.Add(c.Lane()), live)
	})
	return c.FirstLargest(best.size.Get(), best.row.Get())
}

// elector has the sizes: the number of nominees, the step, the width of the panel, and the name of its first row.
type elector struct{ dtype array.DType }

func (k elector) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("elect", k.dtype, t, columnLanes, func(c *tile.Crew) {
		j := c.Size(1)
		best := newNominee(c, j)
		sweep(c, c.Int(0), c.Size(0), func(first tile.Int, live tile.Mask) {
			size := c.Operand(1, k.dtype.Real(), true).Right(first).Along().Load(live)
			best.meet(size, c.Operand(2, array.I32, true).Right(first).Along().LoadInt(live), live)
		})
		_, row := c.FirstLargest(best.size.Get(), best.row.Get())
		takePivot(c, j, row, c.Size(2))
	})
}

// takePivot records the pivot of step j, and exchanges its row in a panel of the given width.
func takePivot(c *tile.Crew, j, row, width tile.Int) {
	c.Operand(3, array.I32, false).Down(j).StoreInt(row.Add(c.Size(3)), c.Bool(true))
	exchange := func(at tile.Sheet, live tile.Mask) { swap(at.Down(j), at.Down(row), live) }
	panel := c.Operand(4, c.DType, false)
	if c.Target.IsGPU() {
		sweep(c, c.Int(0), width, func(first tile.Int, live tile.Mask) { exchange(panel.Right(first).Along(), live) })
		return
	}
	c.For(c.Int(0), width, 1, func(i tile.Int) { exchange(panel.Right(i), c.Bool(true)) })
}

// columnFactorer is both kernels, for all the steps of a strip. Its sizes are the height, the first step and the
// end, the name of the first row, and the width of the panel.
type columnFactorer struct{ dtype array.DType }

func (k columnFactorer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("columns", k.dtype, t, columnLanes, func(c *tile.Crew) {
		_, first := eliminator{k.dtype, false}.nominate(c, c.Size(1), c.Size(1), c.Size(0))
		row := c.NewIntVariable(first)
		c.For(c.Size(1), c.Size(2), 1, func(j tile.Int) {
			takePivot(c, j, c.Common(row.Get()), c.Size(4))
			c.Sync()
			_, next := eliminator{k.dtype, true}.nominate(c, j.Plus(1), j.Plus(1), c.Size(0))
			row.Set(next)
		})
	})
}
