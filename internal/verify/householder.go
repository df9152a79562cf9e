package verify

import (
	"math"
	"math/cmplx"
)

// reflector is the Hermitian unitary matrix I − v·vᴴ, which acts on the indices from first on.
type reflector struct {
	v     []complex128
	first int
}

// reflectorOf returns the reflector that leaves zeros after x[first]. It overwrites x, whose elements
// must be no more than about 1.
func reflectorOf(x []complex128, first int) reflector {
	v := x[first:]
	// What is this small is far below the rounding errors of any norm, and its square might underflow.
	if length(v[1:]) < 0x1p-300 {
		return reflector{nil, first}
	}
	sign := complex(1, 0)
	if size := cmplx.Abs(v[0]); size > 0x1p-600 {
		sign = v[0] / complex(size, 0)
	}
	v[0] += sign * complex(length(v), 0)
	factor := complex(math.Sqrt2/length(v), 0)
	for i := range v {
		v[i] *= factor
	}
	return reflector{v, first}
}

// left replaces M with H·M in the columns from the given one on.
func (h reflector) left(m Matrix, from int) {
	sum := make([]complex128, m.Cols-from)
	for i, z := range h.v {
		addMultiple(sum, cmplx.Conj(z), m.Row(h.first + i)[from:])
	}
	for i, z := range h.v {
		addMultiple(m.Row(h.first + i)[from:], -z, sum)
	}
}

// right replaces M with M·H in the rows from the given one on.
func (h reflector) right(m Matrix, from int) {
	conjugate := Matrix{1, len(h.v), h.v}.Conj().Data
	for i := from; i < m.Rows; i++ {
		row, sum := m.Row(i)[h.first:], complex(0, 0)
		for j, z := range h.v {
			sum += row[j] * z
		}
		addMultiple(row, -sum, conjugate)
	}
}

// hessenberg returns a matrix that is unitarily similar to A, with only rounding errors below its subdiagonal.
func hessenberg(a Matrix) Matrix {
	a = a.Clone()
	for k := range a.Rows - 2 {
		h := reflectorOf(a.column(k).Data, k+1)
		h.left(a, k)
		h.right(a, 0)
	}
	return a
}

// bidiagonal returns a matrix with the singular values of A and no more columns than rows, with only
// rounding errors outside its diagonal and superdiagonal.
func bidiagonal(a Matrix) Matrix {
	if a = a.Clone(); a.Rows < a.Cols {
		a = a.Transposed()
	}
	for k := range a.Cols {
		reflectorOf(a.column(k).Data, k).left(a, k)
		if k+1 < a.Cols {
			reflectorOf(Matrix{1, a.Cols, a.Row(k)}.Conj().Data, k+1).right(a, k)
		}
	}
	return a
}
