package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A strip of any height is factored in memory, with two launches to a column. In one, many crews each eliminate in a
// stretch of the rows, and nominate the largest element that they leave in the next column. In the other, one crew
// elects the pivot and exchanges the rows. So no crew ever waits for another.

const columnLanes = 256

// stretch returns the rows that a crew takes. A CPU's strip stays in the cache of one core.
func stretch(t tile.Target) int {
	if t.IsGPU() {
		return 2 * columnLanes
	}
	return 1 << 14
}

func (p tallPanel) factorInMemory(from, to int) {
	defer p.Release(p.Mark())
	t, a := p.a.DType, p.a.T()
	stretches := ceilDiv(p.a.Rows, stretch(p.Target))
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
		a, j, end := c.Operand(0, k.dtype, true), c.Size(1), c.Size(2)
		before := j.Plus(-1)
		var scale, reciprocal tile.Scalar
		if k.eliminates {
			scale, reciprocal = a.From(before, before).Get().Divisor()
		}
		c.EachTile(func(_, across tile.Int) {
			best, top := newNominee(c, j), j.Add(across.Times(stretch(t)))
			sweep(c, top, top.Plus(stretch(t)).Min(c.Size(0)), func(first tile.Int, live tile.Mask) {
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
			size, row := c.FirstLargest(best.size.Get(), best.row.Get())
			c.Operand(1, k.dtype.Real(), true).Right(across).Set(size)
			c.Operand(2, array.I32, true).Right(across).StoreInt(row, c.Bool(true))
		})
	})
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
		c.Operand(3, array.I32, false).Down(j).StoreInt(row.Add(c.Size(3)), c.Bool(true))
		sweep(c, c.Int(0), c.Size(2), func(first tile.Int, live tile.Mask) {
			panel := c.Operand(4, k.dtype, false).Right(first).Along()
			x, y := panel.Down(j).Load(live), panel.Down(row).Load(live)
			panel.Down(j).Store(y, live)
			panel.Down(row).Store(x, live)
		})
	})
}
