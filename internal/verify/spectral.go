package verify

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// spectralRatio is Residual for finite operands, with the inputs as read. With ulp = 2·ε, as in LAPACK's
// drivers for these operations, it is the worst of those that apply:
//
//	factors        ‖A − U·T·Vᴴ‖ / (n·‖A‖·ulp)            het21, hst01, bdt01
//	orthogonality  ‖I − Uᴴ·U‖ / (n·ulp)                  het21, hst01, unt01
//	eigenvectors   ‖A·V − V·Λ‖ / (√n·‖A‖·‖V‖·ulp)        get22
//	their norms    |‖v‖₂ − 1| / (√n·ulp)                 get22
//	A·x = λ·B·x    see pencil                            sgt01
//	values alone   see sortedRatio, pseudospectrumRatio and traceRatio
//
// For a rectangle, n is the longer side. get22 has no √n, but it is meant for small orders: LAPACK's
// own residual for a cyclic shift is about 3·√n of its units.
func spectralRatio(o *op.Operation, t array.DType, opts op.Options, in, out []Matrix) float64 {
	l, a := LimitsOf(t), normalize(in[0])
	switch o {
	case op.Eigh:
		return max(productRatio(l, a, out[1], Diagonal(out[0]), out[1].Adjoint()), unitaryRatio(l, out[1]))
	case op.EigValsH:
		return tridiagonalOf(a.Matrix).sortedRatio(l, a, out[0])
	case op.GenEigh:
		return newPencil(in[0], in[1]).vectorsRatio(l, out[0], out[1])
	case op.GenEigValsH:
		return newPencil(in[0], in[1]).valuesRatio(l, out[0])
	case op.Eig:
		r := max(vectorsRatio(l, a, out[0], out[1]), traceRatio(l, a, out[0]))
		if opts.Has(op.Left) {
			r = max(r, vectorsRatio(l, scaled{a.Adjoint(), a.exp}, out[0].Conj(), out[2]))
		}
		return r
	case op.EigVals:
		return max(pseudospectrumRatio(l, a, out[0]), traceRatio(l, a, out[0]))
	case op.Schur:
		return max(productRatio(l, a, out[1], schurPart(t, out[0]), out[1].Adjoint()), unitaryRatio(l, out[1]))
	case op.SVD:
		u, s, vh := out[0], out[1], out[2]
		return max(productRatio(l, a, u, Diagonal(s), vh), unitaryRatio(l, u), unitaryRatio(l, vh.Adjoint()), signRatio(s))
	case op.SVDVals:
		ascending := out[0].Clone()
		slices.Reverse(ascending.Data)
		return max(golubKahanOf(a.Matrix).sortedRatio(l, a, ascending), signRatio(ascending))
	}
	panic("verify: no residual for " + o.Name)
}

// ulp returns the spacing of the numbers just above 1.
func (l Limits) ulp() float64 { return 2 * l.Eps() }

// spacing bounds the spacing of the numbers up to size·2^exp, subnormal ones included, in units of 2^exp.
func (l Limits) spacing(size float64, exp int) float64 {
	return l.ulp()*size + math.Ldexp(1, l.TinyExp()-exp)
}

// productRatio judges A = U·T·Vᴴ, where U and V have columns of about unit length.
func productRatio(l Limits, a scaled, u, t, vh Matrix) float64 {
	gap := distance(scaled{Matrix: u}.mul(normalize(t).mul(scaled{Matrix: vh})), a, a.exp)
	return quotient(gap, float64(max(a.Rows, a.Cols))*l.spacing(a.norm(), a.exp))
}

// unitaryRatio judges whether the columns are orthonormal.
func unitaryRatio(l Limits, u Matrix) float64 {
	gap := distance(scaled{Matrix: u.Adjoint().Mul(u)}, scaled{Matrix: Identity(u.Cols)}, 0)
	return gap / (float64(u.Rows) * l.ulp())
}

// signRatio refuses negative singular values.
func signRatio(values Matrix) float64 {
	if slices.ContainsFunc(values.Data, func(z complex128) bool { return real(z) < 0 }) {
		return math.Inf(1)
	}
	return 0
}

// vectorsRatio judges A·V = V·Λ with columns of unit length.
func vectorsRatio(l Limits, a scaled, values, v Matrix) float64 {
	root := math.Sqrt(float64(a.Rows))
	gap := distance(a.mul(scaled{Matrix: v}), timesValues(v, values), a.exp)
	worst := quotient(gap, root*v.norm()*l.spacing(a.norm(), a.exp))
	for j := range v.Cols {
		worst = max(worst, math.Abs(length(v.column(j).Data)-1)/(root*l.ulp()))
	}
	return worst
}

// timesValues returns V·Λ.
func timesValues(v, values Matrix) scaled {
	w := normalize(values)
	return scaled{v.Map(func(_, j int, z complex128) complex128 { return z * w.Data[j] }), w.exp}
}

// traceRatio compares Σλ and Σλ² with the traces of A and A², which are well conditioned even where the
// eigenvalues are not. It catches a value that is given twice in place of another.
func traceRatio(l Limits, a scaled, values Matrix) float64 {
	var first, second complex128
	for i, z := range values.Scaled(-a.exp).Data {
		first, second = first+(a.At(i, i)-z), second-z*z
		for j, x := range a.Row(i) {
			second += x * a.At(j, i)
		}
	}
	size := length(a.Data)
	allowed := float64(a.Rows) * l.spacing(size, a.exp)
	return max(quotient(cmplx.Abs(first), allowed), quotient(cmplx.Abs(second), 2*size*allowed))
}

// schurPart drops what a Schur form cannot have, so that it counts as an error: all that is below the
// diagonal, but for the corners of a real matrix's 2×2 blocks.
func schurPart(dtype array.DType, t Matrix) Matrix {
	part := t.Triangle(true)
	for i := 1; i < t.Rows && !dtype.IsComplex(); i++ {
		if t.At(i, i-1) != 0 {
			part.Set(i, i-1, t.At(i, i-1))
			i++
		}
	}
	return part
}
