package verify

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// Threshold is LAPACK's bound on a scaled residual. A right answer stays below it.
const Threshold = 30

// Residual returns the scaled residual of one unflagged matrix of a call on elements of type t. The
// operands are in the order of the table. With the option RCond, rcond is the last output and the
// result is the worse of the two ratios. The result is never NaN: it is +Inf if an output, or an
// element of an input that the operation reads, is not finite.
//
// With ε the unit roundoff, 1-norms and κ the condition number, the ratios are:
//
//	inverses      ‖I − X·A‖ / (n·‖A‖·‖X‖·ε)                   get03, pot03
//	solutions     ‖b − A·x‖ / (‖A‖·‖x‖·ε), the worst column   get02, pot02, trt02
//	factors       ‖L·U − P·A‖ / (n·‖A‖·ε)                     get01, pot01
//	determinants  relative error / (n·κ·ε)
//	rcond         absolute error / (n·ε)
//
// spectralRatio has those of the spectral operations. Each allows for the coarser rounding of subnormal outputs.
func Residual(o *op.Operation, t array.DType, opts op.Options, inputs, outputs []Matrix) float64 {
	if o.IsProduct() || o.Reflects() {
		return ResidualWith(o, t, opts, op.Coefficients{}, inputs, outputs)
	}
	inputs = slices.Clone(inputs)
	for i := range inputs {
		if i == 0 || o.Hermitian {
			inputs[i] = AsRead(o, opts, inputs[i])
		}
	}
	for _, m := range slices.Concat(inputs, outputs) {
		// The logarithm of a zero determinant is -Inf.
		if !m.IsFinite() && (o != op.SLogDet || m.Rows*m.Cols != 1 || m.Data[0] != complex(math.Inf(-1), 0)) {
			return math.Inf(1)
		}
	}
	ratio := eliminationRatio
	if o.Iterative() {
		ratio = spectralRatio
	}
	r := ratio(o, t, opts, inputs, outputs)
	if opts.Has(op.RCond) {
		r = max(r, rcondRatio(LimitsOf(t), normalize(inputs[0]), real(outputs[len(outputs)-1].Data[0])))
	}
	if math.IsNaN(r) {
		return math.Inf(1)
	}
	return r
}

// AsRead returns the first input as the operation understands it, whatever its unread parts hold:
// a full Hermitian matrix, a triangular one, or the input itself.
func AsRead(o *op.Operation, opts op.Options, a Matrix) Matrix {
	switch upper := opts.Has(op.Upper); {
	case o == op.TriSolve && opts.Has(op.UnitDiagonal):
		return a.Triangle(upper).WithDiagonal(1)
	case o == op.TriSolve || o == op.CholSolve || o == op.CholInv:
		return a.Triangle(upper)
	case o.Definite || o.Hermitian:
		return a.Hermitian(upper)
	}
	return a
}

func eliminationRatio(o *op.Operation, t array.DType, opts op.Options, in, out []Matrix) float64 {
	l, a, x := LimitsOf(t), in[0], out[0]
	switch o {
	case op.Inv, op.SPDInv:
		return inverseRatio(l, normalize(a), x)
	case op.CholInv:
		return inverseRatio(l, choleskyProduct(a, opts), x)
	case op.Solve, op.SPDSolve:
		return solutionRatio(l, normalize(a), in[1], x)
	case op.CholSolve:
		return solutionRatio(l, choleskyProduct(a, opts), in[1], x)
	case op.LUSolve:
		if !validPivots(in[1]) {
			return math.Inf(1)
		}
		return solutionRatio(l, luProduct(a, in[1]), in[2], x)
	case op.TriSolve:
		b := in[1]
		a = oriented(a, opts, op.Transpose, op.Conjugate)
		if opts.Has(op.Right) {
			a, b, x = a.Transposed(), b.Transposed(), x.Transposed()
		}
		return solutionRatio(l, normalize(a), b, x)
	case op.LU:
		if !validPivots(out[1]) {
			return math.Inf(1)
		}
		return factorRatio(l, normalize(a), luProduct(x, out[1]))
	case op.Chol:
		return factorRatio(l, normalize(a), choleskyProduct(x, opts))
	case op.Det:
		return detRatio(l, a, x.Data[0])
	case op.SLogDet:
		return sLogDetRatio(l, a, x.Data[0], real(out[1].Data[0]))
	}
	panic("verify: no residual for " + o.Name)
}

func validPivots(pivots Matrix) bool {
	return !slices.ContainsFunc(pivots.Data, func(p complex128) bool { return real(p) < 0 || int(real(p)) >= pivots.Rows })
}

// luProduct returns Pᵀ·L·U.
func luProduct(lu, pivots Matrix) scaled {
	a := normalize(lu.Triangle(false).WithDiagonal(1)).mul(normalize(lu.Triangle(true)))
	for k, p := range slices.Backward(pivots.Data) {
		a.SwapRows(k, int(real(p)))
	}
	return a
}

// choleskyProduct returns L·Lᴴ, or Uᴴ·U.
func choleskyProduct(factor Matrix, opts op.Options) scaled {
	if opts.Has(op.Upper) {
		factor = factor.Adjoint()
	}
	return normalize(factor).mul(normalize(factor.Adjoint()))
}

// quotient is gap/allowed, except that no gap is right even when none is allowed.
func quotient(gap, allowed float64) float64 {
	if gap == 0 {
		return 0
	}
	return gap / allowed
}

func inverseRatio(l Limits, a scaled, inverse Matrix) float64 {
	x, n := normalize(inverse), a.Rows
	gap := distance(x.mul(a), scaled{Matrix: Identity(n)}, a.exp+x.exp)
	return quotient(gap, float64(n)*a.norm()*x.roundoff(l))
}

func solutionRatio(l Limits, a scaled, b, solution Matrix) float64 {
	worst, norm := 0.0, a.norm()
	at := scaled{a.Transposed(), a.exp}
	for j := range b.Cols {
		x := normalize(solution.column(j))
		// As the row xᵀ·Aᵀ, the product runs along memory.
		ax := scaled{Matrix{1, x.Rows, x.Data}, x.exp}.mul(at)
		ax.Rows, ax.Cols = ax.Cols, 1
		worst = max(worst, quotient(distance(ax, normalize(b.column(j)), a.exp+x.exp), norm*x.roundoff(l)))
	}
	return worst
}

func factorRatio(l Limits, a, product scaled) float64 {
	return quotient(distance(product, a, a.exp), float64(a.Rows)*a.roundoff(l))
}

// detRatio takes the error relative to the larger of the two numbers. So it accepts any finite
// determinant of a matrix that is singular to working precision, where no digit is determined.
func detRatio(l Limits, a Matrix, det complex128) float64 {
	want, got := determinantOf(a), normalize(Scalar(det))
	exp := max(want.exp, got.exp)
	w, g := Ldexp(want.fraction, want.exp-exp), Ldexp(got.Data[0], got.exp-exp)
	gap := max(0, cmplx.Abs(g-w)-math.Ldexp(1, l.TinyExp()-exp))
	return quotient(gap, max(cmplx.Abs(g), cmplx.Abs(w))*float64(a.Rows)*want.condition*l.Eps())
}

func sLogDetRatio(l Limits, a Matrix, sign complex128, logAbs float64) float64 {
	want := determinantOf(a)
	allowed := float64(a.Rows) * want.condition * l.Eps()
	if zero := math.IsInf(logAbs, -1); zero != (sign == 0) {
		return math.Inf(1)
	} else if zero || want.fraction == 0 {
		return 1 / allowed
	}
	size := cmplx.Abs(want.fraction)
	wantLog := math.Log(size) + float64(want.exp)*math.Ln2
	return max(
		math.Abs(cmplx.Abs(sign)-1)/(float64(a.Rows)*l.Eps()),
		cmplx.Abs(sign-want.fraction/complex(size, 0))/allowed,
		math.Abs(logAbs-wantLog)/(allowed+math.Abs(wantLog)*l.Eps()))
}

// rcondRatio also accepts 0 where the inverse overflows.
func rcondRatio(l Limits, a scaled, rcond float64) float64 {
	if rcond < 0 {
		return math.Inf(1)
	}
	norm := inverseNorm(LU(a.Matrix))
	if rcond == 0 && math.Log2(norm) >= float64(l.MaxExp+a.exp) {
		return 0
	}
	return math.Abs(rcond-1/(a.norm()*norm)) / (float64(a.Rows) * l.Eps())
}
