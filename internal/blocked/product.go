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
	m.Multiply(out, c.Coefficients.Alpha, c.oriented(c.In[0], op.Transpose, op.Conjugate), c.oriented(c.In[1], op.TransposeB, op.ConjugateB), beta)
}

func cov(m *Machine, c *Call) {
	out := c.Out[0]
	m.covariance(out, c)
	m.Copy(out, out, Move{Part: upperHermitian, Mirror: true, Result: true})
}

func covInv(m *Machine, c *Call) {
	a := m.New(c.In[0].DType, c.In[0].Count, c.Size.M, c.Size.M)
	m.covariance(a, c)
	m.CheckResult(a, upperHermitian)
	m.storeDefiniteInverse(c, a, View{})
}

// covariance sets the upper triangle of out to that of the call's covariance, and flags data that is not finite.
func (m *Machine) covariance(out View, c *Call) {
	defer m.Release(m.Mark())
	x, one := c.oriented(c.In[0], op.Transpose, op.Conjugate), m.New(out.DType, out.Count, 1, 1)
	m.Fill(one, 1, 1)
	if c.Options.Has(op.Uncentered) {
		m.CheckInput(x, tile.General)
	} else {
		x = m.centred(x, one)
	}
	m.MultiplyTriangle(out, true, complex(1/float64(x.Cols-c.Coefficients.DDoF), 0), x, x.H(), 0)
	if loading := c.Coefficients.Loading; loading != 0 {
		m.Multiply(out.Diagonal(), complex(loading, 0), one.spread(out.Rows, 1), one, 1)
	}
}

// centred returns the columns of x less their mean. That is taken relative to the first column, so a large
// offset costs no accuracy and a constant row gives exact zeros.
func (m *Machine) centred(x, one View) View {
	w := m.newLike(x)
	mean := m.New(x.DType, x.Count, x.Rows, 1)
	stored := x
	stored.Conj = false
	m.subtract(w, stored, stored.ColRange(0, 1).spread(x.Rows, x.Cols), true)
	m.Multiply(mean, complex(1/float64(x.Cols), 0), w, one.spread(x.Cols, 1), 0)
	m.subtract(w, w, mean.spread(x.Rows, x.Cols), false)
	w.Conj = x.Conj
	return w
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

// subtract sets dst to a − b. If a is an input, it does CheckInput.
func (m *Machine) subtract(dst, a, b View, input bool) {
	if dst.runsDown() {
		dst, a, b = dst.T(), a.T(), b.T()
	}
	k := subtracter{dst.DType, m.isAdjacent(dst), m.isAdjacent(a), input}
	m.run(m.pass(&step{kernel: k, operands: operands{dst, a, b}}))
}

type subtracter struct {
	dtype                           array.DType
	adjacentTo, adjacentFrom, input bool
}

func (k subtracter) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("subtract", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, tile.Both, func(p patch) {
			p.assign(c.Operand(0, k.dtype, k.adjacentTo), func(i tile.Int) tile.Scalar {
				x := p.load(c.Operand(1, k.dtype, k.adjacentFrom), i)
				if k.input {
					c.CheckInputNumber(x)
				}
				return x.Sub(p.load(c.Operand(2, k.dtype, false), i))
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
