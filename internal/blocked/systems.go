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

// conditioned calls invert, which destroys a and returns its inverse, with the columns in any order. It stores rcond
// if the call asks for that, and otherwise needs no inverse.
func (m *Machine) conditioned(c *Call, a View, part tile.Part, invert func() View) {
	if !c.Options.Has(op.RCond) {
		invert()
		return
	}
	before := m.normOf(a, part)
	m.storeCondition(c.Out[1], before, m.normOf(invert(), part))
}

// finish checks a solution that was found in place.
func (m *Machine) finish(x View) { m.Copy(x, x, Move{Result: true}) }

func inv(m *Machine, c *Call) {
	a, scale := m.scaled(c.In[0], tile.General)
	var rest Move
	m.conditioned(c, a, tile.General, func() View {
		if rest = m.invert(a, c.Out[0]); c.Options.Has(op.RCond) {
			m.Copy(a, a, Move{Over: rest.Over})
			rest.Over = View{}
		}
		return a
	})
	rest.Scale, rest.Result = scale, true
	m.Copy(c.Out[0], a, rest)
}

func solve(m *Machine, c *Call) {
	a, scale := m.scaled(c.In[0], tile.General)
	m.conditioned(c, a, tile.General, func() View {
		pivots := m.newPivots(a)
		factors := m.FactorLU(a, pivots)
		if m.solveLU(c.Out[0], factors, factors, pivots, c.In[1], scale); !c.Options.Has(op.RCond) {
			return View{}
		}
		if _, solo := m.soloFor(a, leafOrder); solo { // One launch beats fewer operations.
			m.Copy(a, c.In[0], Move{Scale: scale})
			m.Copy(a, a, Move{Over: m.invert(a, View{}).Over})
			return a
		}
		m.invertLU(factors)
		return factors
	})
}

// solveLU finds x from the factors of the matrix times a scale.
func (m *Machine) solveLU(x, l, u View, pivots Pivots, b, scale View) {
	m.checkPivots(u.Diagonal())
	m.CheckInput(b, tile.General)
	m.PermuteRows(x, b, pivots, scale, false)
	m.SolveTriangular(Triangle{View: l, Unit: true}, x)
	m.SolveTriangular(Triangle{View: u, Upper: true}, x)
	m.finish(x)
}

// factorUnscaled returns the factors of a copy. Their U would have to go back to the end of the range anyway.
func (m *Machine) factorUnscaled(a View, pivots Pivots) View {
	w := m.newFactors(a)
	if w.runsDown() {
		m.survey(a.T(), tile.General, w.T())
	} else {
		m.survey(a, tile.General, w)
	}
	return m.FactorLU(w, pivots)
}

func lu(m *Machine, c *Call) {
	factors := m.factorUnscaled(c.In[0], Pivots{c.Out[1], c.Options.FirstPivot()})
	m.checkPivots(factors.Diagonal())
	m.Copy(c.Out[0], factors, Move{Result: true})
}

func luSolve(m *Machine, c *Call) {
	m.CheckInput(c.In[0], lower)
	u, scale := m.scaled(c.In[0], upper)
	m.solveLU(c.Out[0], c.In[0], u, Pivots{c.In[1], c.Options.FirstPivot()}, c.In[2], scale)
}
