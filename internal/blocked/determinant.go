package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// determine is det and slogdet.
func determine(m *Machine, c *Call) {
	a, scale := m.scaled(c.In[0], tile.General)
	pivots := m.newPivots(a)
	a = m.FactorLU(a, pivots)
	s := &step{kernel: determiner{a.DType, c.Op == op.SLogDet}, operands: operands{a.Diagonal(), pivots.View, scale}, sizes: sizes{a.Rows}}
	copy(s.operands[3:], c.Out)
	m.run(s)
}

// determiner multiplies the pivots in order, so that every device gets the same bits.
type determiner struct {
	dtype     array.DType
	logarithm bool
}

func (k determiner) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("determine", k.dtype, t, ir.SubgroupSize, func(c *tile.Crew) {
		d := algo.ProductOfPivots(c.Kernel, c.Operand(2, k.dtype.Real(), false).Get(), func(include func(tile.Scalar, tile.Mask)) {
			steps := func(from, to tile.Int, together int) {
				c.For(from, to, together, func(first tile.Int) {
					for i := range together {
						j := first.Plus(i)
						include(c.Operand(0, k.dtype, false).Down(j).Get(), j.Less(c.Operand(1, array.I32, false).Down(j).LoadInt(c.Bool(true))))
					}
				})
			}
			const together = 8 // loads that a GPU has in flight
			_, odd := c.Size(0).DivMod(together)
			steps(c.Int(0), odd, 1)
			steps(odd, c.Size(0), together)
		})
		if !k.logarithm {
			c.Operand(3, k.dtype, false).Set(c.PlusZero(d.Value()))
			return
		}
		sign, log := d.SignAndLongLog()
		c.Operand(3, k.dtype, false).Set(c.PlusZero(sign))
		c.Operand(4, k.dtype.Real(), false).Set(c.PlusZero(log))
	})
}
