package verify

import (
	"math"
	"math/cmplx"
)

// tridiagonal is a real symmetric tridiagonal matrix. Row i has off[i] before its diagonal element.
type tridiagonal struct{ diagonal, off []float64 }

// tridiagonalOf returns a matrix with the eigenvalues of the Hermitian A.
func tridiagonalOf(a Matrix) tridiagonal {
	h, t := hessenberg(a), tridiagonal{make([]float64, a.Rows), make([]float64, a.Rows)}
	for i := range a.Rows {
		if t.diagonal[i] = real(h.At(i, i)); i > 0 {
			t.off[i] = cmplx.Abs(h.At(i, i-1))
		}
	}
	return t
}

// golubKahanOf returns a matrix whose eigenvalues are the singular values of A and their negatives.
func golubKahanOf(a Matrix) tridiagonal {
	b := bidiagonal(a)
	t := tridiagonal{make([]float64, 2*b.Cols), make([]float64, 2*b.Cols)}
	for i := 1; i < len(t.off); i++ {
		t.off[i] = cmplx.Abs(b.At((i-1)/2, i/2))
	}
	return t
}

// norm returns a bound on the 2-norm that is at most three times too large.
func (t tridiagonal) norm() float64 {
	top, after := 0.0, 0.0
	for i := len(t.off) - 1; i >= 0; i-- {
		top, after = max(top, t.off[i]+math.Abs(t.diagonal[i])+after), t.off[i]
	}
	return top
}

// countBelow returns the number of eigenvalues below x, which is that of the negative pivots of T − x·I.
func (t tridiagonal) countBelow(x float64) int {
	count, pivot := 0, 1.0
	for i, d := range t.diagonal {
		if pivot = d - x - t.off[i]*t.off[i]/pivot; pivot < 0 {
			count++
		} else if pivot == 0 {
			pivot = 0x1p-1000
		}
	}
	return count
}

// distance returns, in the given unit, how far the ascending values are from as many of the largest
// eigenvalues. It rounds up, by at most a tenth of the result or a hundredth of the unit.
func (t tridiagonal) distance(values Matrix, unit float64) float64 {
	ratio := 0.01
	for k, z := range values.Data {
		rank := k + len(t.diagonal) - len(values.Data)
		for t.countBelow(real(z)-ratio*unit) > rank || t.countBelow(real(z)+ratio*unit) <= rank {
			if ratio *= 1.1; math.IsInf(ratio, 1) {
				return ratio
			}
		}
	}
	return ratio
}

// sortedRatio judges ascending eigenvalues or singular values of A, from which T was made, by their
// largest absolute error / (n·‖T‖·ulp). A value that is missing or out of order is an error too.
func (t tridiagonal) sortedRatio(l Limits, a scaled, values Matrix) float64 {
	return t.distance(values.Scaled(-a.exp), float64(max(a.Rows, a.Cols))*l.spacing(t.norm(), a.exp))
}
