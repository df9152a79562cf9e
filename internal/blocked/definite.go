package blocked

import (
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// The operations on positive definite and triangular matrices.

// asUpper returns a view whose upper triangle is that of a Hermitian input, or is the U of a factor.
func (c *Call) asUpper(a View) View {
	if c.Options.Has(op.Upper) {
		return a
	}
	return a.H()
}

func chol(m *Machine, c *Call) {
	u, extent := m.surveyed(c.asUpper(c.In[0]), upperHermitian)
	m.applyScale(u, extent.scale)
	part := upper
	if m.Cholesky(u); !c.Options.Has(op.Upper) {
		u, part = u.H(), lower
	}
	m.Copy(c.Out[0], u, Move{Part: part, Scale: extent.inverseRoot, Result: true})
}

func cholSolve(m *Machine, c *Call) {
	u, extent := m.surveyed(c.asUpper(c.In[0]), upper)
	m.applyScale(u, extent.factorScale)
	m.checkPivots(u.Diagonal())
	m.solveDefinite(c.Out[0], u, c.In[1], extent.productScale)
}

// solveDefinite finds x from the factor of the matrix times a scale.
func (m *Machine) solveDefinite(x, u, b, scale View) {
	m.CheckInput(b, tile.General)
	m.Copy(x, b, Move{Scale: scale})
	m.SolveTriangular(Triangle{View: u.H()}, x)
	m.SolveTriangular(Triangle{View: u, Upper: true}, x)
	m.finish(x)
}

func cholInv(m *Machine, c *Call) {
	m.Copy(c.Out[0], m.inverseFromFactor(c), Move{Part: upperHermitian, Mirror: true, Result: true})
}

// inverseFromFactor returns the upper triangle of the inverse, in the workspace.
func (m *Machine) inverseFromFactor(c *Call) View {
	u, _ := m.surveyed(c.asUpper(c.In[0]), upper)
	m.checkPivots(u.Diagonal())
	m.InvertFactored(u)
	return u
}

func spdInv(m *Machine, c *Call) {
	a, scale := m.scaled(c.asUpper(c.In[0]), upperHermitian)
	m.storeDefiniteInverse(c, a, scale)
}

// storeDefiniteInverse stores the inverse of a matrix, and its rcond if the call asks for that. It is given, and
// destroys, the upper triangle of the matrix times a scale.
func (m *Machine) storeDefiniteInverse(c *Call, a, scale View) {
	m.conditioned(c, a, upperHermitian, func() View {
		m.Cholesky(a)
		m.InvertFactored(a)
		return a
	})
	m.Copy(c.Out[0], a, Move{Part: upperHermitian, Mirror: true, Scale: scale, Result: true})
}

func spdSolve(m *Machine, c *Call) {
	a, scale := m.scaled(c.asUpper(c.In[0]), upperHermitian)
	m.conditioned(c, a, upperHermitian, func() View {
		m.Cholesky(a)
		if m.solveDefinite(c.Out[0], a, c.In[1], scale); c.Options.Has(op.RCond) {
			m.InvertFactored(a)
		}
		return a
	})
}

func triSolve(m *Machine, c *Call) {
	m.CheckInput(c.In[1], tile.General)
	m.finish(m.substituteCall(c))
}

// substituteCall solves with the call's triangle, and returns the solution or its transpose.
func (m *Machine) substituteCall(c *Call) View {
	a, b, x, part := c.In[0], c.In[1], c.Out[0], lower
	if c.Options.Has(op.Upper) {
		part = upper
	}
	if c.Options.Has(op.UnitDiagonal) {
		part.Diagonal = tile.UnitDiagonal
	}
	if c.Options.Has(op.Conjugate) {
		a = a.Conjugate()
	}
	if c.Options.Has(op.Right) { // X·A = B is Aᵀ·Xᵀ = Bᵀ.
		b, x = b.T(), x.T()
	}
	if c.Options.Has(op.Transpose) != c.Options.Has(op.Right) {
		a, part = a.T(), flipped(part)
	}
	t, scale := m.scaled(a, part)
	m.checkPivots(t.Diagonal())
	if m.Copy(x, b, Move{Scale: scale}); c.Options.Has(op.Alpha) {
		m.scaleBy(x, c.Coefficients.Alpha)
	}
	m.SolveTriangular(Triangle{View: t, Upper: part.Triangle == tile.Upper}, x)
	return x
}
