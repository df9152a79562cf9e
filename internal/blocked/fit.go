package blocked

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// Least squares and pseudo-inverses. The matrix has one unit, and each right-hand side has its own.

// fit is a least-squares problem. Without b, the right-hand sides are the identity.
type fit struct {
	*Machine
	op.Coefficients
	a, b, weights, unit, units View
	// misfit has two rows, whose sum is the scaled residual: what lies outside the columns of A, and what lies
	// along those that are cut off.
	x, misfit, rank View
	// verdict is fullRank, unless the matrix is being solved again because of it.
	verdict int32
}

func lstSq(m *Machine, c *Call) {
	p := fit{Machine: m, Coefficients: c.Coefficients, a: c.In[0], b: c.In[1], x: c.Out[0], rank: c.Out[2]}
	if len(c.In) > 2 {
		p.weights = c.In[2]
	}
	p.units = m.reduce(p.b, greatestExponent, p.weights)
	p.solve()
	m.rescale(p.x, p.x, scaling{up: p.units, times: 1, down: p.unit, result: true})
	m.rescale(c.Out[1], m.reduce(p.misfit, total, View{}), scaling{up: p.units, times: 2, result: true})
}

func pInv(m *Machine, c *Call) {
	p := fit{Machine: m, Coefficients: c.Coefficients, a: c.In[0], x: c.Out[0], rank: m.New(array.I32, c.In[0].Count, 1, 1)}
	if p.a.Rows > p.a.Cols {
		p.a, p.x = p.a.T(), p.x.T()
	}
	p.solve()
	m.rescale(p.x, p.x, scaling{down: p.unit, result: true})
}

// solve finds the scaled solution, as if the rank were full. Only an upper bound on the condition number can show that
// it is, and finding one destroys the factors. The other matrices start again on the host, where the SVD decides.
func (p *fit) solve() {
	p.prepare()
	verdicts := p.New(array.I32, p.a.Count, 1, 1)
	mark := p.Mark()
	p.judge(verdicts, p.attempt())
	p.Release(mark)
	inputs, outputs := []View{p.a, p.b, p.weights, p.unit, p.units}, []View{p.x, p.misfit, p.rank}
	p.onHostWhere(verdicts, inputs, outputs, func(h *Machine, verdict int32, in, out []View) {
		fit{h, p.Coefficients, in[0], in[1], in[2], in[3], in[4], out[0], out[1], out[2], verdict}.attempt()
	})
}

// attempt sets x, and returns a square in the workspace whose upper triangle is R.
func (p fit) attempt() View {
	if !p.b.isAbsent() && (p.a.Rows >= p.a.Cols || p.Ridge > 0) {
		return p.solveTall()
	}
	return p.solveWide()
}

// prepare finds the unit, and flags a matrix or weights that are not finite.
func (p *fit) prepare() {
	t := p.a.DType.Real()
	p.misfit = p.New(t, p.a.Count, 2, p.x.Cols)
	p.Fill(p.misfit, 0, 0)
	p.unit = p.reduce(p.reduce(p.a, greatestExponent, p.weights).T(), greatest, View{})
	if p.Ridge > 0 {
		both := p.New(t, p.a.Count, 2, 1)
		p.Copy(both.RowRange(0, 1), p.unit, Move{})
		p.Copy(both.RowRange(1, 2), p.constant(t, p.a.Count, float64(math.Ilogb(math.Sqrt(p.Ridge)))), Move{})
		p.unit = p.reduce(both, greatest, View{})
	}
}

// constant returns 1×1 matrices that hold x.
func (m *Machine) constant(t array.DType, count int, x float64) View {
	v := m.New(t, count, 2, 1)
	one, result := v.RowRange(0, 1), v.RowRange(1, 2)
	m.Fill(one, 1, 1)
	m.Multiply(result, complex(x, 0), one, one, 0)
	return result
}

// solveTall factors A with the rows of the ridge term below it, and the right-hand sides beside it.
func (p fit) solveTall() View {
	t, count, m, n, sides := p.a.DType, p.a.Count, p.a.Rows, p.a.Cols, p.b.Cols
	rows := m
	if p.Ridge > 0 {
		rows += n
	}
	f := p.newReflections(t, count, rows, n+sides, n)
	p.rescale(f.a.Block(0, 0, m, n), p.a, scaling{down: p.unit, weights: p.weights})
	p.rescale(f.a.Block(0, n, m, sides), p.b, scaling{down: p.units, weights: p.weights})
	if term := f.a.RowRange(m, rows); p.Ridge > 0 {
		p.Fill(term, 0, 0)
		p.rescale(term.Diagonal(), p.constant(t, count, math.Sqrt(p.Ridge)), scaling{down: p.unit})
	}
	if f.factor(f.spent); rows > n {
		p.Copy(p.misfit.RowRange(0, 1), p.reduce(f.a.Block(n, n, rows-n, sides), totalSquares, View{}), Move{})
	}
	r := f.a.Square(0, n)
	p.Copy(p.x, f.a.Block(0, n, n, sides), Move{})
	p.solveTriangle(Triangle{View: r, Upper: true}, p.x)
	return r
}

// solveWide factors Aᴴ = Q·R, and takes Q·(Rᴴ)⁺·B (LAPACK's gels).
func (p fit) solveWide() View {
	m, n := p.a.Rows, p.a.Cols
	f := p.newReflections(p.a.DType, p.a.Count, n, m, m)
	p.rescale(f.a.T(), p.a.Conjugate(), scaling{down: p.unit, weights: p.weights})
	f.factor(func(int) View { return p.x })
	r, top := f.a.Square(0, m), p.x.RowRange(0, m)
	if p.Fill(p.x.RowRange(m, n), 0, 0); p.b.isAbsent() {
		p.Fill(top, 0, 1)
	} else {
		p.rescale(top, p.b, scaling{down: p.units, weights: p.weights})
	}
	p.solveTriangle(Triangle{View: r.H()}, top)
	f.apply(p.x, false)
	return r
}
