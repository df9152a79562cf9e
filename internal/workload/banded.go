package workload

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// bandedProblem gives every input normal entries, so that rows are exchanged unpredictably.
func (w *Workload) bandedProblem(g *verify.Generator) (inputs []verify.Matrix) {
	for _, in := range w.Inputs {
		inputs = append(inputs, g.Normal(in.Shape().Rows, in.Shape().Cols))
	}
	return inputs
}

// residualOf is verify.Residual for all operations. A band has as many diagonals below as above, and the values of a
// sparse matrix are those of such a band.
func residualOf(o *op.Operation, t array.DType, opts op.Options, inputs, outputs []verify.Matrix) float64 {
	if inputs[0].Cols > mostJudgedWhole && verify.HasQuickInputs(o) {
		return verify.SampledResidual(o, t, inputs, outputs)
	}
	if inputs[0].Rows > mostJudgedWhole && (o.IsProduct() || o.Reflects()) && o.IsLarge(opts, op.Size{M: inputs[0].Rows, N: inputs[0].Cols}) {
		return verify.ProbedResidual(o, t, inputs, outputs)
	}
	if !o.IsBanded() {
		return verify.Residual(o, t, opts, inputs, outputs)
	}
	b, band := inputs[len(inputs)-1], op.Band{}
	if o != op.Tridiag {
		ab := verify.Matrix{Rows: len(inputs[0].Data) / b.Rows, Cols: b.Rows, Data: inputs[0].Data}
		o, inputs, band = op.BandSolve, []verify.Matrix{ab}, op.Band{Lower: ab.Rows / 2, Upper: ab.Rows / 2}
	}
	return verify.Banded(o, band, inputs).Residual(t, b, outputs[0])
}
