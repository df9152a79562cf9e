package verify

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// This file makes inputs and residuals in O(n²) operations, for matrices that are too large for the others.

// HasQuickInputs reports whether QuickInputs takes the operation.
func HasQuickInputs(o *op.Operation) bool { return o.Inputs[0].Form == op.Square && !o.Iterative() }

// QuickInputs is Inputs for an elimination without options. A general matrix is normal, and scaled so that its
// determinant is near 1. The others are dominated by their diagonals.
func (g *Generator) QuickInputs(o *op.Operation, size op.Size) []Matrix {
	n := size.N
	unit := math.Sqrt(math.E / float64(n))
	if g.dtype.IsComplex() {
		unit /= math.Sqrt2
	}
	a := g.Normal(n, n).Map(func(_, _ int, z complex128) complex128 { return z * complex(unit, 0) })
	inputs := []Matrix{a.Rounded(g.dtype)}
	switch {
	case o == op.LUSolve:
		inputs[0] = a.Scaled(-3).WithDiagonal(1).Rounded(g.dtype)
		inputs = append(inputs, Build(n, 1, func(i, _ int) complex128 { return complex(float64(i+g.IntN(n-i)), 0) }))
	case o.Definite || o == op.TriSolve:
		inputs[0] = inputs[0].WithDiagonal(5)
	}
	if len(inputs) < len(o.Inputs) {
		inputs = append(inputs, g.Normal(n, size.Sides))
	}
	return inputs
}

// SampledResidual is Residual without options, but it takes the residual of an inverse or of a factorization in only a
// few columns, from the first to the last. Every element of an inverse has a part in each of them.
func SampledResidual(o *op.Operation, t array.DType, inputs, outputs []Matrix) float64 {
	const samples = 8
	sample := func(m Matrix) scaled {
		return normalize(Build(samples, m.Rows, func(k, i int) complex128 { return m.At(i, k*(m.Cols-1)/(samples-1)) }).Transposed())
	}
	l, a, x := LimitsOf(t), AsRead(o, 0, inputs[0]), outputs[0]
	var want, got scaled
	var allowed float64
	switch whole := normalize(a); {
	case !x.IsFinite() || o == op.LU && !validPivots(outputs[1]):
		return math.Inf(1)
	case o == op.Inv || o == op.SPDInv:
		inverse := normalize(x)
		want, got = sample(Identity(a.Rows)), inverse.mul(sample(a))
		allowed = math.Ldexp(whole.norm()*inverse.roundoff(l), whole.exp+inverse.exp)
	case o == op.Chol:
		want, got = sample(a), normalize(x).mul(sample(x.Adjoint()))
		allowed = math.Ldexp(whole.roundoff(l), whole.exp)
	case o == op.LU:
		want, got = sample(a), normalize(x.Triangle(false).WithDiagonal(1)).mul(sample(x.Triangle(true)))
		for k, p := range outputs[1].Data {
			want.SwapRows(k, int(real(p)))
		}
		allowed = math.Ldexp(whole.roundoff(l), whole.exp)
	default:
		return Residual(o, t, 0, inputs, outputs)
	}
	return quotient(distance(got, want, 0), float64(a.Rows)*allowed)
}
