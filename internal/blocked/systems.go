package blocked

import (
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// The operations on general matrices. Each works on a row-major copy, so any layout costs about the same.

// scaled flags a matrix that is not finite, and returns a copy that is away from the ends of the range.
func (m *Machine) scaled(a View, part tile.Part) (w, scale View) {
	w, extent := m.surveyed(a, part)
	m.applyScale(w, extent.scale)
	return w, extent.scale
}

// conditioned calls invert, which overwrites a with its inverse, and stores rcond if the call asks for that.
func (m *Machine) conditioned(c *Call, a View, part tile.Part, invert func()) {
	if !c.Options.Has(op.RCond) {
		invert()
		return
	}
	before := m.normOf(a, part)
	invert()
	m.storeCondition(c.Out[1], before, m.normOf(a, part))
}

// finish checks a solution that was found in place.
func (m *Machine) finish(x View) { m.Copy(x, x, Move{Result: true}) }

func inv(m *Machine, c *Call) {
	a, scale := m.scaled(c.In[0], tile.General)
	var columns View
	m.conditioned(c, a, tile.General, func() { columns = m.invert(a) })
	m.Copy(c.Out[0], a, Move{Cols: columns, Scale: scale, Result: true})
}

func solve(m *Machine, c *Call) {
	a, scale := m.scaled(c.In[0], tile.General)
	if c.Options.Has(op.RCond) {
		m.conditioned(c, a, tile.General, func() { m.invert(a) })
		m.Copy(a, c.In[0], Move{Scale: scale})
	}
	pivots := m.newPivots(a)
	m.FactorLU(a, pivots)
	m.solveLU(c.Out[0], a, a, pivots, c.In[1], scale)
}

// solveLU finds x from the factors of the matrix times a scale.
func (m *Machine) solveLU(x, l, u View, pivots Pivots, b, scale View) {
	m.checkPivots(u.Diagonal(), 0)
	m.CheckInput(b, tile.General)
	m.PermuteRows(x, b, pivots, scale, false)
	m.SolveTriangular(Triangle{View: l, Unit: true}, x)
	m.SolveTriangular(Triangle{View: u, Upper: true}, x)
	m.finish(x)
}

// lu does not applyScale: its U would have to go back to the end of the range anyway.
func lu(m *Machine, c *Call) {
	a, _ := m.surveyed(c.In[0], tile.General)
	m.FactorLU(a, Pivots{c.Out[1], c.Options.FirstPivot()})
	m.checkPivots(a.Diagonal(), 0)
	m.Copy(c.Out[0], a, Move{Result: true})
}

func luSolve(m *Machine, c *Call) {
	m.CheckInput(c.In[0], lower)
	u, scale := m.scaled(c.In[0], upper)
	m.solveLU(c.Out[0], c.In[0], u, Pivots{c.In[1], c.Options.FirstPivot()}, c.In[2], scale)
}
