package verify

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// probes is the number of rows or columns that ProbedResidual looks at.
const probes = 4

// probedColumns returns a few columns of m, from the first to the last.
func (m Matrix) probedColumns() Matrix {
	return Build(m.Rows, probes, func(i, k int) complex128 { return m.At(i, k*(m.Cols-1)/(probes-1)) })
}

func (m Matrix) probedRows() Matrix {
	return Build(probes, m.Cols, func(k, j int) complex128 { return m.At(k*(m.Rows-1)/(probes-1), j) })
}

// ProbedResidual is Residual without options for a product, a covariance or an operation that reflects, in O(n²)
// operations. The inputs must be of moderate size, and A must not be wide. It judges a few rows and columns, or what
// the result makes of them.
func ProbedResidual(o *op.Operation, t array.DType, inputs, outputs []Matrix) float64 {
	if slices.ContainsFunc(outputs, func(m Matrix) bool { return !m.IsFinite() }) {
		return math.Inf(1)
	}
	a, x := inputs[0], outputs[0]
	// ratio compares two products, whose rounding errors are those of factors of the given sizes.
	ratio := func(got, want Matrix, size float64) float64 {
		return quotient(length(difference(got, want).Data), math.Sqrt(float64(max(a.Rows, a.Cols)))*LimitsOf(t).ulp()*size)
	}
	identity := func(n int) Matrix { return Identity(n).probedColumns() }
	switch o {
	case op.MatMul, op.MatMulAdd:
		rows, cols := slices.Clone(inputs), slices.Clone(inputs)
		rows[0], cols[1] = a.probedRows(), inputs[1].probedColumns()
		if len(inputs) > 2 {
			rows[2], cols[2] = inputs[2].probedRows(), inputs[2].probedColumns()
		}
		return max(Residual(o, t, 0, rows, []Matrix{x.probedRows()}), Residual(o, t, 0, cols, []Matrix{x.probedColumns()}))
	case op.Cov, op.CovInv:
		means := a.Mul(Build(a.Cols, 1, func(_, _ int) complex128 { return complex(1/float64(a.Cols), 0) }))
		centred := a.Map(func(i, _ int, z complex128) complex128 {
			return (z - means.Data[i]) / complex(math.Sqrt(float64(a.Cols-1)), 0)
		})
		cov := centred.Mul(centred.probedRows().Adjoint())
		if o == op.Cov {
			return ratio(x.probedColumns(), cov, length(cov.Data))
		}
		return ratio(x.Mul(cov), identity(a.Rows), length(x.Data)*length(cov.Data))
	case op.QR:
		return max(ratio(x.Mul(outputs[1].probedColumns()), a.probedColumns(), length(a.probedColumns().Data)),
			ratio(x.probedColumns().Adjoint().Mul(x), identity(x.Cols).Transposed(), 1))
	case op.QRR:
		gram := a.probedColumns().Adjoint().Mul(a)
		return ratio(x.probedColumns().Adjoint().Mul(x), gram, length(gram.Data))
	case op.PInv:
		return ratio(x.Mul(a.probedColumns()), identity(a.Cols), length(x.Data)*length(a.probedColumns().Data))
	}
	// A fit's weighted residual is orthogonal to the columns of A.
	weighted := func(m Matrix) Matrix {
		if len(inputs) == 2 {
			return m
		}
		return m.Map(func(i, _ int, z complex128) complex128 { return z * inputs[2].Data[i] })
	}
	return ratio(weighted(a.Mul(x)).Adjoint().Mul(a), weighted(inputs[1]).Adjoint().Mul(a), length(a.Data)*length(inputs[1].Data))
}
