package verify

import (
	"math"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func TestFitResidualTellsRightFromWrong(t *testing.T) {
	rows := func(m int, z ...complex128) Matrix { return Matrix{m, len(z) / m, z} }
	column, ones, b := rows(2, 3, 4i), rows(2, 1, 1, 1, 1), rows(2, 1, 3)
	numbers := op.Coefficients{Ridge: 3, Cutoff: 0.5}
	judge := func(o *op.Operation, opts op.Options, inputs, outputs []Matrix) float64 {
		return ResidualWith(o, array.C64, opts, numbers, inputs, outputs)
	}
	for _, c := range []struct {
		op              *op.Operation
		opts            op.Options
		inputs, outputs []Matrix
	}{
		{op.QR, op.Complete, []Matrix{column}, []Matrix{rows(2, -0.6, 0.8i, -0.8i, 0.6), rows(2, -5, 0)}},
		{op.QRR, 0, []Matrix{rows(2, 3, 5, 4i, 0)}, []Matrix{rows(2, 5, 3, 0, 4)}},
		{op.LstSq, 0, []Matrix{ones, b}, []Matrix{rows(2, 1, 1), Scalar(2), Scalar(1)}},
		{op.LstSq, op.Cutoff, []Matrix{rows(2, 1, 0, 0, 3), b}, []Matrix{rows(2, 0, 1), Scalar(1), Scalar(1)}},
		{op.WLstSq, op.Ridge, []Matrix{rows(2, 1, 1), b, rows(2, 4, 1.5)}, []Matrix{Scalar(1), Scalar(9), Scalar(1)}},
		{op.PInv, 0, []Matrix{column.Transposed()}, []Matrix{rows(2, 0.12, -0.16i)}},
		{op.PInv, 0, []Matrix{ones}, []Matrix{ones.Scaled(-2)}},
	} {
		if r := judge(c.op, c.opts, c.inputs, c.outputs); r > 1 {
			t.Errorf("%s with options %b: the right answer has residual %g", c.op.Name, c.opts, r)
		}
		for k, m := range c.outputs {
			for i := range m.Data {
				for _, change := range []complex128{-0.002, complex(math.NaN(), 0)} {
					wrong := slices.Clone(c.outputs)
					wrong[k] = m.Clone()
					if wrong[k].Data[i] += change; judge(c.op, c.opts, c.inputs, wrong) < Threshold {
						t.Errorf("%s with options %b: element %d of output %d may be off by %v", c.op.Name, c.opts, i, k, change)
					}
				}
			}
		}
	}
	if judge(op.LstSq, 0, []Matrix{ones, b}, []Matrix{rows(2, 1.5, 0.5), Scalar(2), Scalar(1)}) < Threshold {
		t.Error("a solution need not have the least norm")
	}
}
