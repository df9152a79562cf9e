package verify

import (
	"math"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func TestProductResidualTellsRightFromWrong(t *testing.T) {
	row, column := Matrix{1, 2, []complex128{1, 2i}}, Matrix{2, 1, []complex128{3, 1i}}
	data := Matrix{2, 4, []complex128{3, 1, 3, 1, 1i, -1i, 0, 0}}
	square := func(z ...complex128) Matrix { return Matrix{2, 2, z} }
	numbers := op.Coefficients{Alpha: 2i, Beta: -1, DDoF: 2, Loading: 1}
	for _, c := range []struct {
		op     *op.Operation
		opts   op.Options
		inputs []Matrix
		answer Matrix
	}{
		{op.MatMul, 0, []Matrix{column, row}, square(3, 6i, 1i, -2)},
		{op.MatMul, op.Transpose | op.Conjugate, []Matrix{column, column}, Scalar(10)},
		{op.MatMulAdd, op.TransposeB | op.Alpha | op.Beta, []Matrix{row, row, Scalar(5)}, Scalar(-5 - 6i)},
		{op.Cov, op.DDoF, []Matrix{data}, square(2, -1i, 1i, 1)},
		{op.Cov, op.Transpose | op.Uncentered | op.DDoF | op.Loading, []Matrix{data.Transposed()}, square(11, -1i, 1i, 2)},
		{op.CovInv, op.DDoF, []Matrix{data}, square(1, 1i, -1i, 2)},
	} {
		residual := func(inputs []Matrix, answer Matrix) float64 {
			return ProductResidual(c.op, array.C64, c.opts, numbers, inputs, []Matrix{answer})
		}
		if r := residual(c.inputs, c.answer); r > 1 {
			t.Errorf("%s with options %b: the right answer has residual %g", c.op.Name, c.opts, r)
		}
		for i := range c.answer.Data {
			for _, factor := range []complex128{1.001, complex(math.NaN(), 0)} {
				wrong := c.answer.Clone()
				if wrong.Data[i] *= factor; residual(c.inputs, wrong) < Threshold {
					t.Errorf("%s with options %b: element %d may be off by a factor of %v", c.op.Name, c.opts, i, factor)
				}
			}
		}
		if c.inputs[0] = c.inputs[0].WithDiagonal(complex(math.Inf(1), 0)); residual(c.inputs, c.answer) < Threshold {
			t.Errorf("%s with options %b: an infinite input may leave the answer finite", c.op.Name, c.opts)
		}
	}
}
