package blocked

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

func cov(m *Machine, c *Call) {
	out := c.Out[0]
	m.covariance(out, c)
	m.Copy(out, out, Move{Part: upperHermitian, Mirror: true, Result: true})
}

func covInv(m *Machine, c *Call) {
	out := c.Out[0]
	m.covariance(out, c)
	a := m.New(out.DType, out.Count, out.Rows, out.Cols)
	m.Copy(a, out, Move{Part: upperHermitian, Only: true, Result: true})
	m.storeDefiniteInverse(c, a, View{})
}

// covariance sets the upper triangle of out to that of the call's covariance, and flags data that is not finite.
func (m *Machine) covariance(out View, c *Call) {
	defer m.Release(m.Mark())
	defer func(usual int) { m.allowance = usual }(m.allowance)
	x, one := c.oriented(c.In[0], op.Transpose, op.Conjugate), m.New(out.DType, out.Count, 1, 1)
	m.Fill(one, 1, 1)
	var beta complex128
	add := func(samples View) {
		m.MultiplyTriangle(out, true, complex(1/float64(x.Cols-c.Coefficients.DDoF), 0), samples, samples.H(), beta)
		beta = 1
	}
	if m.allowance = x.Rows * x.Cols; c.Options.Has(op.Uncentered) || x.IsEmpty() {
		m.CheckInput(x, tile.General)
		add(x)
	} else {
		m.eachCentred(x, one, add)
	}
	if loading := c.Coefficients.Loading; loading != 0 {
		m.Multiply(out.Diagonal(), complex(loading, 0), one.spread(out.Rows, 1), one, 1)
	}
}

// eachCentred passes the columns of x less their mean to use. That is taken relative to the first column, so a large
// offset costs no accuracy and a constant row gives exact zeros. Many columns go in halves, which leaves the other half
// of a copy to the product.
func (m *Machine) eachCentred(x, one View, use func(View)) {
	const fewSamples = 512
	width := x.Cols
	if width > fewSamples {
		width = roundUp(ceilDiv(width, 2), 8)
	}
	stored, w, mean := x, m.newLike(x.ColRange(0, width)), m.New(x.DType, x.Count, x.Rows, 1)
	stored.Conj, m.allowance = false, x.Rows*(x.Cols-width)
	const mostTerms = 64
	sums := w.ColRange(0, min(roundUp(ceilDiv(x.Cols, mostTerms), passLanes), width))
	folding := m.pass(&step{kernel: folder{x.DType, m.isAdjacent(sums), m.isAdjacent(stored)}, operands: operands{sums, stored}})
	folding.sizes[2], folding.sizes[3], folding.work = x.Cols, ceilDiv(x.Cols, sums.Cols), x.Rows*x.Cols
	m.run(folding)
	m.Multiply(mean, complex(1/float64(x.Cols), 0), sums, one.spread(sums.Cols, 1), 0)
	for j := 0; j < x.Cols; j += width {
		part := w.ColRange(0, min(width, x.Cols-j))
		m.subtract(part, stored.ColRange(j, j+part.Cols), stored.ColRange(0, 1), mean)
		part.Conj = x.Conj
		use(part)
	}
}

// folder sums the columns of its second operand, less the first of them, into the fewer of its first operand: each
// goes to its number modulo theirs. It does CheckInput. Its further sizes are the columns and the turns.
type folder struct {
	dtype                    array.DType
	adjacentTo, adjacentFrom bool
}

func (k folder) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("fold", k.dtype, t, passLanes, func(c *tile.Crew) {
		x := c.Operand(1, k.dtype, k.adjacentFrom)
		eachPatch(c, tile.Both, func(p patch) {
			sums := newVariables(c, slices.Repeat([]tile.Scalar{c.Element(0)}, len(p.rows)))
			c.For(c.Int(0), c.Size(3), 1, func(turn tile.Int) {
				left := p.left.Add(turn.Mul(c.Size(1)))
				live := p.live.And(left.Add(c.Lane()).Less(c.Size(2)))
				for r, i := range p.rows {
					term := x.From(i, left).Along().Load(live)
					c.CheckInputNumber(term)
					sums[r].Set(sums[r].Get().Add(live.Pick(term.Sub(x.Down(i).Get()), c.Element(0))))
				}
			})
			for r, i := range p.rows {
				c.Operand(0, k.dtype, k.adjacentTo).From(i, p.left).Along().Store(sums[r].Get(), p.live)
			}
		})
	})
}

// subtract sets dst to a less one column, and then less another.
func (m *Machine) subtract(dst, a, first, second View) {
	k := subtracter{dtype: dst.DType}
	if first, second = first.spread(a.Rows, a.Cols), second.spread(a.Rows, a.Cols); dst.runsDown() {
		dst, a, first, second = dst.T(), a.T(), first.T(), second.T()
	}
	k.adjacentTo, k.adjacentFrom = m.isAdjacent(dst), m.isAdjacent(a)
	m.run(m.pass(&step{kernel: k, operands: operands{dst, a, first, second}}))
}

type subtracter struct {
	dtype                    array.DType
	adjacentTo, adjacentFrom bool
}

func (k subtracter) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("subtract", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, tile.Both, func(p patch) {
			p.assign(c.Operand(0, k.dtype, k.adjacentTo), func(i tile.Int) tile.Scalar {
				x, first := p.load(c.Operand(1, k.dtype, k.adjacentFrom), i), p.load(c.Operand(2, k.dtype, false), i)
				return x.Sub(first).Sub(p.load(c.Operand(3, k.dtype, false), i))
			})
		})
	})
}
