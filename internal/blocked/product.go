package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Products and covariances.

// oriented applies a factor's two options.
func (c *Call) oriented(v View, transpose, conjugate op.Options) View {
	if c.Options.Has(transpose) {
		v = v.T()
	}
	if c.Options.Has(conjugate) {
		v = v.Conjugate()
	}
	return v
}

func matMul(m *Machine, c *Call) {
	out, beta := c.Out[0], complex128(0)
	if len(c.In) > 2 {
		if beta = c.Coefficients.Beta; beta != 0 && (c.In[2].address() != out.address() || c.In[2].Canonical() != out.Canonical()) {
			m.Copy(out, c.In[2], Move{})
		}
	}
	m.allowance = c.Size.N * max(c.Size.M, c.Size.Sides)
	m.Multiply(out, c.Coefficients.Alpha, c.oriented(c.In[0], op.Transpose, op.Conjugate), c.oriented(c.In[1], op.TransposeB, op.ConjugateB), beta)
}

func cov(m *Machine, c *Call) {
	out := c.Out[0]
	m.covariance(out, c)
	m.Copy(out, out, Move{Part: upperHermitian, Mirror: true, Result: true})
}

func covInv(m *Machine, c *Call) {
	out := c.Out[0]
	m.covariance(out, c)
	m.CheckResult(out, upperHermitian)
	a := m.New(out.DType, out.Count, out.Rows, out.Cols)
	m.Copy(a, out, Move{Part: upper, Only: true})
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
	const fewSamples = 256
	width := x.Cols
	if width > fewSamples {
		width = roundUp(ceilDiv(width, 2), 8)
	}
	stored, w, mean := x, m.newLike(x.ColRange(0, width)), m.New(x.DType, x.Count, x.Rows, 1)
	stored.Conj, m.allowance = false, x.Rows*(x.Cols-width)
	each := func(mean View, body func(first int, part View)) {
		for j := 0; j < x.Cols; j += width {
			part := w.ColRange(0, min(width, x.Cols-j))
			m.subtract(part, stored.ColRange(j, j+part.Cols), stored.ColRange(0, 1), mean)
			body(j, part)
		}
	}
	each(View{}, func(first int, part View) {
		m.Multiply(mean, complex(1/float64(x.Cols), 0), part, one.spread(part.Cols, 1), complex(float64(min(first, 1)), 0))
	})
	each(mean, func(_ int, part View) {
		part.Conj = x.Conj
		use(part)
	})
}

// newLike returns matrices in the workspace that have the shape of v, and run the same way.
func (m *Machine) newLike(v View) View {
	if v.runsDown() {
		return m.New(v.DType, v.Count, v.Cols, v.Rows).T()
	}
	return m.New(v.DType, v.Count, v.Rows, v.Cols)
}

// spread repeats a single row, column or element to fill the given shape.
func (v View) spread(rows, cols int) View {
	if v.Rows == 1 {
		v.Rows, v.Row = rows, 0
	}
	if v.Cols == 1 {
		v.Cols, v.Col = cols, 0
	}
	return v
}

// subtract sets dst to a less one column, and then less another if there is one. Otherwise it does CheckInput.
func (m *Machine) subtract(dst, a, first, second View) {
	k := subtracter{dtype: dst.DType, twice: !second.isAbsent()}
	if first, second = first.spread(a.Rows, a.Cols), second.spread(a.Rows, a.Cols); dst.runsDown() {
		dst, a, first, second = dst.T(), a.T(), first.T(), second.T()
	}
	k.adjacentTo, k.adjacentFrom = m.isAdjacent(dst), m.isAdjacent(a)
	m.run(m.pass(&step{kernel: k, operands: operands{dst, a, first, second}}))
}

type subtracter struct {
	dtype                           array.DType
	adjacentTo, adjacentFrom, twice bool
}

func (k subtracter) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("subtract", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, tile.Both, func(p patch) {
			p.assign(c.Operand(0, k.dtype, k.adjacentTo), func(i tile.Int) tile.Scalar {
				x, first := p.load(c.Operand(1, k.dtype, k.adjacentFrom), i), p.load(c.Operand(2, k.dtype, false), i)
				if k.twice {
					return x.Sub(first).Sub(p.load(c.Operand(3, k.dtype, false), i))
				}
				c.CheckInputNumber(x)
				return x.Sub(first)
			})
		})
	})
}

// load returns each lane's element in row i.
func (p patch) load(from tile.Sheet, i tile.Int) tile.Scalar {
	return from.From(i, p.left).Along().Load(p.live)
}

// assign stores a value in each row. It finds them all first, so they may depend on what it overwrites.
func (p patch) assign(to tile.Sheet, value func(i tile.Int) tile.Scalar) {
	xs := make([]tile.Scalar, len(p.rows))
	for r, i := range p.rows {
		xs[r] = value(i)
	}
	for r, i := range p.rows {
		to.From(i, p.left).Along().Store(xs[r], p.live)
	}
}
