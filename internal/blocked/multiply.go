package blocked

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Multiply sets C to α·A·B + β·C. If β is 0, C is not read.
func (m *Machine) Multiply(c View, alpha complex128, a, b View, beta complex128) {
	m.multiply(c, tile.Both, alpha, a, b, beta)
}

// MultiplyTriangle is Multiply for the elements of C on and above its diagonal, or on and below it.
func (m *Machine) MultiplyTriangle(c View, upper bool, alpha complex128, a, b View, beta complex128) {
	if upper {
		m.multiply(c, tile.Upper, alpha, a, b, beta)
	} else {
		m.multiply(c, tile.Lower, alpha, a, b, beta)
	}
}

func (m *Machine) multiply(c View, t tile.Triangle, alpha complex128, a, b View, beta complex128) {
	if !c.IsEmpty() {
		k := multiplier{c.DType, t, a.Conj, b.Conj, alpha, beta}
		m.run(m.pass(&step{kernel: k, operands: operands{c, a, b}, sizes: sizes{2: a.Cols}}))
	}
}

type multiplier struct {
	dtype        array.DType
	triangle     tile.Triangle
	conjA, conjB bool
	alpha, beta  complex128
}

func (k multiplier) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("multiply", k.dtype, t, passLanes, func(c *tile.Crew) {
		number := func(z complex128) tile.Scalar {
			if math.Abs(imag(z)) > 0 {
				return c.Complex(c.Real(real(z)), c.Real(imag(z)))
			}
			return c.Real(real(z))
		}
		conj := func(x tile.Scalar, on bool) tile.Scalar {
			if on {
				return x.Conj()
			}
			return x
		}
		eachPatch(c, k.triangle, func(p patch) {
			sums, old := make([]tile.Variable, len(p.rows)), make([]tile.Scalar, len(p.rows))
			for r := range sums {
				sums[r] = c.NewVariable(c.Element(0))
			}
			c.For(c.Int(0), c.Size(2), 1, func(l tile.Int) {
				y := conj(c.Operand(2, k.dtype, false).From(l, p.left).Along().Load(p.live), k.conjB)
				for r, i := range p.rows {
					sums[r].Set(sums[r].Get().AddMul(conj(c.Operand(1, k.dtype, false).From(i, l).Get(), k.conjA), y))
				}
			})
			for r, i := range p.rows {
				old[r] = c.Operand(0, k.dtype, false).From(i, p.left).Along().Load(p.live).Mul(number(k.beta))
			}
			for r, i := range p.rows {
				where := p.live.And(p.holds(c, k.triangle, i))
				c.Operand(0, k.dtype, false).From(i, p.left).Along().Store(old[r].AddMul(sums[r].Get(), number(k.alpha)), where)
			}
		})
	})
}
