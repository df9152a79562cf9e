package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// uncover writes out the ones and zeros in the corner of a panel of reflections. The triangle of R that was there goes
// to block, from its second column on, and the diagonal of block gets the conjugate reciprocals of tau. A
// reflection that is the identity gets a vector of zeros, and 1.
func (m *Machine) uncover(corner, block, tau View) {
	m.run(m.pass(&step{kernel: uncoverer{corner.DType}, operands: operands{corner, block, tau}}))
}

type uncoverer struct{ dtype array.DType }

func (k uncoverer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("uncover", k.dtype, t, passLanes, func(c *tile.Crew) {
		corner, block := c.Operand(0, k.dtype, true), c.Operand(1, k.dtype, true)
		eachPatch(c, tile.Upper, func(p patch) {
			xs, taus := make([]tile.Scalar, len(p.rows)), make([]tile.Scalar, len(p.rows))
			for r, i := range p.rows {
				xs[r], taus[r] = p.load(corner, i), c.Operand(2, k.dtype, false).Down(i).Get()
			}
			for r, i := range p.rows {
				inside, onDiagonal := p.live.And(p.holds(c, tile.Upper, i)), i.Equals(p.left.Add(c.Lane()))
				block.From(i, p.left.Plus(1)).Along().Store(xs[r], inside)
				corner.From(i, p.left).Along().Store(onDiagonal.And(taus[r].NonZero()).Pick(c.Element(1), c.Element(0)), inside)
			}
			c.If(p.meets(c, tile.Lower), func() {
				for r, i := range p.rows {
					block.From(i, i).Set(taus[r].NonZero().Pick(taus[r].Conj(), c.Element(1)).ModerateReciprocal())
				}
			})
		})
	})
}
