package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A norm is the sums of the moduli in each column of a matrix, in a unit near its largest element.
type norm struct{ sums, largest View }

// normOf measures a matrix or, if the part is a triangle, the Hermitian matrix that it stands for. It flags nothing.
func (m *Machine) normOf(a View, part tile.Part) norm {
	n := norm{m.New(a.DType.Real(), a.Count, 1, a.Cols), m.survey(a, part, View{}).largest}
	m.run(&step{
		kernel:   columnSummer{a.DType, m.sourceOf(a, part, part.Triangle != tile.Both)},
		operands: operands{a, a.T(), n.sums, n.largest}, sizes: sizes{a.Rows, a.Cols},
		across: ceilDiv(a.Cols, m.lanes(a.DType, passLanes)), work: a.Rows * a.Cols,
	})
	return n
}

type columnSummer struct {
	dtype array.DType
	from  source
}

func (k columnSummer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("norm", k.dtype, t, passLanes, func(c *tile.Crew) {
		_, scale := c.Operand(3, k.dtype.Real(), false).Get().Magnitude()
		c.EachTile(func(_, across tile.Int) {
			sum, left := c.NewVariable(c.Real(0)), across.Times(c.Lanes)
			c.For(c.Int(0), c.Size(0), passHeight(t), func(top tile.Int) {
				visitPatch(c, top, left, tile.Both, func(p patch) {
					for r, i := range p.rows {
						size := k.from.read(c, 0, p, i).Mul(scale).Abs()
						sum.Set(sum.Get().Add(top.Plus(r).Equals(i).Pick(size, c.Real(0))))
					}
				})
			})
			c.Operand(2, k.dtype.Real(), true).Right(left).Along().Store(sum.Get(), left.Add(c.Lane()).Less(c.Size(1)))
		})
	})
}

// storeCondition stores 1/(‖A‖₁·‖A⁻¹‖₁), or 0 if the inverse is not finite.
func (m *Machine) storeCondition(rcond View, matrix, inverse norm) {
	m.run(&step{
		kernel:   conditioner{rcond.DType},
		operands: operands{rcond, matrix.sums, matrix.largest, inverse.sums, inverse.largest}, sizes: sizes{matrix.sums.Cols, inverse.sums.Cols},
	})
}

type conditioner struct{ dtype array.DType }

func (k conditioner) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("rcond", k.dtype, t, 256, func(c *tile.Crew) {
		product, exponent := c.Real(1), c.Int(0)
		for at := 1; at <= 3; at += 2 {
			most := c.NewVariable(c.Real(0))
			sweep(c, c.Int(0), c.Size(at/2), func(first tile.Int, live tile.Mask) {
				sum := c.Operand(at, k.dtype, true).Right(first).Along().Load(live)
				most.Set(sum.Max(most.Get()).Tainted(sum))
			})
			unit, _ := c.Operand(at+1, k.dtype, false).Get().Magnitude()
			_, e := unit.Split()
			product, exponent = product.Mul(c.Largest(most.Get().Abs())), exponent.Sub(e)
		}
		rcond, e := product.Reciprocal().Split()
		finite := c.Real(0).Tainted(product).NonZero().Not()
		c.Operand(0, k.dtype, false).Set(finite.Pick(rcond.Join(e.Add(exponent)), c.Real(0)))
	})
}
