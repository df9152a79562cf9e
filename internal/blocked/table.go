package blocked

import (
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// Call is an operation on a batch. Its operands have any layouts and the same count. An output may be the very
// memory of an input of its form.
type Call struct {
	Op           *op.Operation
	Options      op.Options
	Coefficients op.Coefficients // resolved
	Size         op.Size
	In, Out      []View
	// FlagsOnly says that the caller needs no outcomes unless a matrix may be flagged.
	FlagsOnly bool
}

type entry struct {
	run func(*Machine, *Call)
	// limit, unless 0, is the longest shorter side of the first input.
	limit int
	// keep is the code, if any, whose outputs are not replaced.
	keep status.Code
	// sure says that it flags nothing.
	sure bool
}

var table = map[*op.Operation]entry{
	op.Eigh: spectral, op.EigValsH: spectral, op.GenEigh: spectral, op.GenEigValsH: spectral,
	op.Eig: spectral, op.EigVals: spectral, op.Schur: spectral, op.SVD: spectral, op.SVDVals: spectral,
	op.Inv:       {run: inv},
	op.Solve:     {run: solve},
	op.LU:        {run: lu, keep: status.Singular},
	op.LUSolve:   {run: luSolve},
	op.Det:       {run: determine},
	op.SLogDet:   {run: determine},
	op.Chol:      {run: chol},
	op.CholSolve: {run: cholSolve},
	op.CholInv:   {run: cholInv},
	op.SPDSolve:  {run: spdSolve},
	op.SPDInv:    {run: spdInv},
	op.TriSolve:  {run: triSolve},

	op.MatMul:    {run: matMul, sure: true},
	op.MatMulAdd: {run: matMul, sure: true},
	op.Cov:       {run: cov},
	op.CovInv:    {run: covInv},
	op.QR:        {run: qr},
	op.QRR:       {run: qr},
	op.LstSq:     {run: lstSq},
	op.WLstSq:    {run: lstSq},
	op.PInv:      {run: pInv},

	op.Gesv:            {run: gesv, keep: status.Singular},
	op.Getrf:           {run: lu, keep: status.Singular},
	op.GetrfUnpivoted:  {run: getrfUnpivoted, keep: status.Singular},
	op.GetrsTransposed: {run: getrsTransposed},
	op.Getri:           {run: getri, keep: status.Singular},
	op.Potrf:           {run: potrf, keep: status.NotPositiveDefinite},
	op.Potri:           {run: potri, keep: status.Singular},
	op.Posv:            {run: potrf, keep: status.NotPositiveDefinite},
	op.Trsm:            {run: trsm},
	op.Herk:            {run: herk},
	op.Geqrf:           {run: geqrf},
}

// Limit reports whether the package has the operation, and if so the longest shorter side of its first input.
// Zero means that memory is the only limit.
func Limit(o *op.Operation) (side int, has bool) {
	e, has := table[o]
	return e.limit, has
}

// Run does a call, which on a CPU has one matrix. It returns a status.Word for each matrix, in the workspace. With
// FlagsOnly, that view may be empty.
func (m *Machine) Run(c *Call) (outcomes View) {
	e := table[c.Op]
	m.allowance = allowanceFor(c.Size)
	if e.sure && c.FlagsOnly {
		e.run(m, c)
		return View{}
	}
	m.clearOutcomes(c.In[0].Count)
	defer m.Release(m.Mark())
	e.run(m, c)
	for i, out := range c.Out {
		m.spoil(out, c.written(i), e.keep, c.Options.FirstPivot())
	}
	return m.outcomes
}
