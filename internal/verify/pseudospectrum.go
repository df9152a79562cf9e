package verify

import (
	"math"
	"math/cmplx"
)

// pseudospectrumRatio judges each eigenvalue by its backward error, σmin(A − λ·I) / (n·‖A‖·ulp): the
// distance from A to the nearest matrix of which it is an exact eigenvalue.
func pseudospectrumRatio(l Limits, a scaled, values Matrix) float64 {
	h, r, worst := hessenberg(a.Matrix), New(a.Rows, a.Rows), 0.0
	for _, value := range values.Scaled(-a.exp).Data {
		copy(r.Data, h.Data)
		for i := range r.Rows {
			r.Row(i)[i] -= value
		}
		if !r.IsFinite() {
			return math.Inf(1)
		}
		triangularize(r)
		worst = max(worst, smallestSingularValue(r))
	}
	return quotient(worst, float64(a.Rows)*l.spacing(a.norm(), a.exp))
}

// triangularize overwrites the upper triangle of a Hessenberg matrix with the R of its QR factors.
func triangularize(h Matrix) {
	for k := range h.Rows - 1 {
		x, y := h.Row(k)[k:], h.Row(k + 1)[k:]
		// A subnormal size would be too coarse for the rotation to be unitary.
		if size := math.Hypot(cmplx.Abs(x[0]), cmplx.Abs(y[0])); size > 0x1p-600 {
			rotate(x, y, cmplx.Conj(x[0])/complex(size, 0), cmplx.Conj(y[0])/complex(size, 0))
		}
	}
}

// smallestSingularValue returns an upper bound for the upper triangle R, from one step of inverse
// iteration on Rᴴ·R. The bound is tight where R is nearly singular.
func smallestSingularValue(r Matrix) float64 {
	// Solve Rᵀ·y = b, where each element of b has modulus 1 and the phase that makes y largest.
	y := make([]complex128, r.Rows)
	for i := range y {
		b := complex(1, 0)
		if size := cmplx.Abs(y[i]); size > 0x1p-600 {
			b = y[i] / complex(size, 0)
		}
		y[i] = (y[i] + b) / r.At(i, i)
		addMultiple(y[i+1:], -y[i], r.Row(i)[i+1:])
	}
	// Solve R·x = ȳ.
	x := make([]complex128, r.Rows)
	for i := r.Rows - 1; i >= 0; i-- {
		sum := cmplx.Conj(y[i])
		for j := i + 1; j < r.Rows; j++ {
			sum -= r.At(i, j) * x[j]
		}
		x[i] = sum / r.At(i, i)
	}
	// Only a matrix that is singular far beyond working precision makes these overflow.
	if bound := length(y) / length(x); !math.IsNaN(bound) && !math.IsInf(bound, 1) {
		return bound
	}
	return 0
}
