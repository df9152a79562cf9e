package blocked

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// Least squares and pseudo-inverses. The matrix has one unit, and each right-hand side has its own.

// fit is a least-squares problem.
type fit struct {
	*Machine
	a, weights View
	op.Coefficients
	unit View
	// misfit has two rows, whose sum is the scaled residual: what lies outside the columns of A, and what lies
	// along those that are cut off.
	misfit, rank View
}

func lstSq(m *Machine, c *Call) {
	p := fit{Machine: m, a: c.In[0], Coefficients: c.Coefficients, rank: c.Out[2]}
	if len(c.In) > 2 {
		p.weights = c.In[2]
	}
	b, x := c.In[1], c.Out[0]
	units := m.reduce(b, greatestExponent, p.weights)
	if p.prepare(b.Cols); p.a.Rows >= p.a.Cols || p.Ridge > 0 {
		p.solveTall(x, b, units)
	} else {
		m.rescale(x.RowRange(0, b.Rows), b, scaling{down: units, weights: p.weights})
		p.solveWide(x)
	}
	m.rescale(x, x, scaling{up: units, times: 1, down: p.unit, result: true})
	m.rescale(c.Out[1], m.reduce(p.misfit, total, View{}), scaling{up: units, times: 2, result: true})
}

// pInv solves with the identity for right-hand sides.
func pInv(m *Machine, c *Call) {
	a, x := c.In[0], c.Out[0]
	if a.Rows > a.Cols {
		a, x = a.T(), x.T()
	}
	p := fit{Machine: m, a: a, Coefficients: c.Coefficients, rank: m.New(array.I32, a.Count, 1, 1)}
	p.prepare(a.Rows)
	m.Fill(x.RowRange(0, a.Rows), 0, 1)
	p.solveWide(x)
	m.rescale(x, x, scaling{down: p.unit, result: true})
}

// prepare finds the unit, and flags a matrix or weights that are not finite.
func (p *fit) prepare(sides int) {
	t := p.a.DType.Real()
	p.misfit = p.New(t, p.a.Count, 2, sides)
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
func (p fit) solveTall(x, b, units View) {
	t, count, m, n := p.a.DType, p.a.Count, p.a.Rows, p.a.Cols
	r := p.New(t, count, n, n+b.Cols)
	mark, rows := p.Mark(), m
	if p.Ridge > 0 {
		rows += n
	}
	f := p.newReflections(t, count, rows, r.Cols, n)
	p.rescale(f.v.Block(0, 0, m, n), p.a, scaling{down: p.unit, weights: p.weights})
	p.rescale(f.v.Block(0, n, m, b.Cols), b, scaling{down: units, weights: p.weights})
	if term := f.v.RowRange(m, rows); p.Ridge > 0 {
		p.Fill(term, 0, 0)
		p.rescale(term.Diagonal(), p.constant(t, count, math.Sqrt(p.Ridge)), scaling{down: p.unit})
	}
	if f.factor(r); rows > n {
		p.Copy(p.misfit.RowRange(0, 1), p.reduce(f.v.Block(n, n, rows-n, b.Cols), totalSquares, View{}), Move{})
	}
	p.Release(mark)
	p.solveTriangle(Triangle{View: r.ColRange(0, n), Upper: true}, r.ColRange(n, r.Cols))
	p.Copy(x, r.ColRange(n, r.Cols), Move{})
}

// solveWide factors Aᴴ = Q·R, and takes Q·(Rᴴ)⁺·B (LAPACK's gels). B is given in the first rows of x, scaled.
func (p fit) solveWide(x View) {
	t, count, m, n := p.a.DType, p.a.Count, p.a.Rows, p.a.Cols
	r, f := p.New(t, count, m, m), p.newReflections(t, count, n, m, m)
	p.rescale(f.v.T(), p.a.Conjugate(), scaling{down: p.unit, weights: p.weights})
	f.factor(r)
	p.solveTriangle(Triangle{View: r.H()}, x.RowRange(0, m))
	p.Fill(x.RowRange(m, n), 0, 0)
	f.apply(x)
}
