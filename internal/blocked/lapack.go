package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// The operations of op.Routines.

// written returns the part of output i that the call may write.
func (c *Call) written(i int) tile.Part {
	switch {
	case i > 0 || !c.Op.WritesHalf():
		return tile.General
	case c.Options.Has(op.Upper):
		return upper
	}
	return lower
}

// storeHalf overwrites the call's triangle with the given part of an upper one, or with its adjoint.
func (m *Machine) storeHalf(c *Call, u View, how Move) {
	if how.Exactly, how.Result = true, true; !c.Options.Has(op.Upper) {
		u, how.Part = u.H(), flipped(how.Part)
	}
	m.Copy(c.Out[0], u, how)
}

func (m *Machine) newSolution(b View) View { return m.New(b.DType, b.Count, b.Rows, b.Cols) }

func gesv(m *Machine, c *Call) {
	pivots, x := Pivots{c.Out[1], c.Options.FirstPivot()}, m.newSolution(c.In[1])
	a := m.factorUnscaled(c.In[0], pivots)
	m.solveLU(x, a, a, pivots, c.In[1], View{})
	m.Copy(c.Out[0], a, Move{Result: true})
	m.Copy(c.Out[2], x, Move{Unless: status.Singular})
}

func getrfUnpivoted(m *Machine, c *Call) {
	a, _ := m.surveyed(c.In[0], tile.General)
	m.factorUnpivoted(a)
	m.checkPivots(a.Diagonal())
	m.Copy(c.Out[0], a, Move{Result: true})
}

// factorUnpivoted is FactorLU for a square matrix, without exchanges.
func (m *Machine) factorUnpivoted(a View) {
	n, half := a.Rows, a.Rows/2
	if half == 0 || m.Stopped() {
		return
	}
	corner, l, u := a.Square(0, half), a.Block(half, 0, n-half, half), a.Block(0, half, half, n-half)
	m.factorUnpivoted(corner)
	m.SolveTriangular(Triangle{View: corner, Unit: true}, u)
	m.SolveTriangular(Triangle{View: corner.T()}, l.T())
	m.Multiply(a.Square(half, n), -1, l, u, 1)
	m.factorUnpivoted(a.Square(half, n))
}

func getrsTransposed(m *Machine, c *Call) {
	m.CheckInput(c.In[2], tile.General)
	m.Copy(c.Out[0], c.In[2], Move{})
	m.solveTransposed(c, c.Out[0])
	m.PermuteRows(c.Out[0], c.Out[0], Pivots{c.In[1], c.Options.FirstPivot()}, View{}, true)
}

// solveTransposed overwrites x with (L·U)⁻ᵀ·X, or (L·U)⁻ᴴ·X if the call says so.
func (m *Machine) solveTransposed(c *Call, x View) {
	m.CheckInput(c.In[0], tile.General)
	m.checkPivots(c.In[0].Diagonal())
	factors := c.In[0].T()
	if c.Options.Has(op.Conjugate) {
		factors = factors.Conjugate()
	}
	m.SolveTriangular(Triangle{View: factors}, x)
	m.SolveTriangular(Triangle{View: factors, Upper: true, Unit: true}, x)
	m.finish(x)
}

// getri solves X·A = I, so it is that residual which is small.
func getri(m *Machine, c *Call) {
	x, columns := m.newSolution(c.In[0]), m.New(array.I32, c.In[0].Count, c.In[0].Rows, 1)
	m.Fill(x, 0, 1)
	m.solveTransposed(c, x)
	m.trace(columns, Pivots{c.In[1], c.Options.FirstPivot()}, forward)
	m.Copy(c.Out[0], x.T(), Move{Cols: columns, Unless: status.Singular})
}

// potrf is also posv.
func potrf(m *Machine, c *Call) {
	u, extent := m.surveyed(c.asUpper(c.In[0]), upperHermitian)
	m.applyScale(u, extent.scale)
	if m.Cholesky(u); len(c.In) > 1 {
		x := m.newSolution(c.In[1])
		m.solveDefinite(x, u, c.In[1], extent.scale)
		m.Copy(c.Out[1], x, Move{Unless: status.NotPositiveDefinite})
	}
	m.storeHalf(c, u, Move{Part: upper, Scale: extent.inverseRoot})
}

func potri(m *Machine, c *Call) {
	m.storeHalf(c, m.inverseFromFactor(c), Move{Part: upperHermitian, Unless: status.Singular})
}

func trsm(m *Machine, c *Call) { m.substituteCall(c) }

// herk works in place.
func herk(m *Machine, c *Call) {
	out := c.Out[0]
	a, b := c.oriented(c.In[0], op.Transpose, op.Conjugate), c.oriented(c.In[1], op.TransposeB, op.ConjugateB)
	m.makeReal(out.Diagonal()) // Its imaginary parts may hold anything.
	m.MultiplyTriangle(out, c.Options.Has(op.Upper), c.Coefficients.Alpha, a, b, c.Coefficients.Beta)
	m.makeReal(out.Diagonal())
}

// makeReal clears the imaginary parts of a column.
func (m *Machine) makeReal(v View) {
	if v.DType.IsComplex() {
		v.DType, v.Batch, v.Row = v.DType.Real(), 2*v.Batch, 2*v.Row
		m.Fill(v.moved(1), 0, 0)
	}
}

func geqrf(m *Machine, c *Call) {
	out := c.Out[0]
	f, units := m.factorQR(c.In[0], out)
	m.rescale(out, f.a, scaling{part: upper, up: units, times: 1, result: true})
	m.Copy(out.RowRange(1, out.Rows), f.a.RowRange(1, out.Rows), Move{Part: lower, Exactly: true})
	m.Copy(c.Out[1], f.tau, Move{})
}
