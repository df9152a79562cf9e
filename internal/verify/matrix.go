// Package verify makes test matrices and judges results by LAPACK's scaled residuals.
//
// It works on one matrix at a time, in plain Go, and shares no arithmetic with the kernels.
package verify

import (
	"math"
	"math/cmplx"
	"slices"
)

// Matrix is a row-major matrix of any element type, widened. Pivots are a column of whole numbers.
type Matrix struct {
	Rows, Cols int
	Data       []complex128
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Matrix{rows, cols, make([]complex128, rows*cols)} }

// Build returns the matrix whose elements f gives. It calls f row by row.
func Build(rows, cols int, f func(i, j int) complex128) Matrix {
	m := New(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Data[i*cols+j] = f(i, j)
		}
	}
	return m
}

// Scalar returns the 1×1 matrix that holds z.
func Scalar(z complex128) Matrix { return Matrix{1, 1, []complex128{z}} }

// Diagonal returns the square matrix that has a column of values on its diagonal.
func Diagonal(values Matrix) Matrix {
	m := New(values.Rows, values.Rows)
	for i, z := range values.Data {
		m.Set(i, i, z)
	}
	return m
}

// At returns the element in row i and column j.
func (m Matrix) At(i, j int) complex128 { return m.Data[i*m.Cols+j] }

// Set assigns the element in row i and column j.
func (m Matrix) Set(i, j int, z complex128) { m.Data[i*m.Cols+j] = z }

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []complex128 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Clone returns a copy.
func (m Matrix) Clone() Matrix { return Matrix{m.Rows, m.Cols, slices.Clone(m.Data)} }

// Map returns the matrix of f applied to each element.
func (m Matrix) Map(f func(i, j int, z complex128) complex128) Matrix {
	return Build(m.Rows, m.Cols, func(i, j int) complex128 { return f(i, j, m.At(i, j)) })
}

// Transposed returns a copy of Mᵀ.
func (m Matrix) Transposed() Matrix {
	return Build(m.Cols, m.Rows, func(i, j int) complex128 { return m.At(j, i) })
}

// Conj returns the complex conjugate.
func (m Matrix) Conj() Matrix {
	return m.Map(func(_, _ int, z complex128) complex128 { return cmplx.Conj(z) })
}

// Adjoint returns a copy of Mᴴ.
func (m Matrix) Adjoint() Matrix {
	return Build(m.Cols, m.Rows, func(i, j int) complex128 { return cmplx.Conj(m.At(j, i)) })
}

// Triangle returns the lower or upper triangle with the diagonal, and zeros elsewhere.
func (m Matrix) Triangle(upper bool) Matrix {
	return m.Map(func(i, j int, z complex128) complex128 {
		if i == j || (i < j) == upper {
			return z
		}
		return 0
	})
}

// Hermitian returns the full matrix that one triangle defines. The diagonal is taken as real.
func (m Matrix) Hermitian(upper bool) Matrix {
	return m.Map(func(i, j int, z complex128) complex128 {
		switch {
		case i == j:
			return complex(real(z), 0)
		case (i < j) == upper:
			return z
		}
		return cmplx.Conj(m.At(j, i))
	})
}

// WithDiagonal returns a copy whose diagonal elements are all z.
func (m Matrix) WithDiagonal(z complex128) Matrix {
	m = m.Clone()
	for i := range min(m.Rows, m.Cols) {
		m.Set(i, i, z)
	}
	return m
}

// Scaled returns M·2^exp.
func (m Matrix) Scaled(exp int) Matrix {
	out := New(m.Rows, m.Cols)
	for i, z := range m.Data {
		out.Data[i] = Ldexp(z, exp)
	}
	return out
}

// Mul returns M·B.
func (m Matrix) Mul(b Matrix) Matrix {
	c := New(m.Rows, b.Cols)
	for i := range m.Rows {
		for k, z := range m.Row(i) {
			addMultiple(c.Row(i), z, b.Row(k))
		}
	}
	return c
}

// addMultiple adds z·x to y.
func addMultiple(y []complex128, z complex128, x []complex128) {
	y = y[:len(x)]
	switch r := real(z); {
	case z == 0:
	case imag(z) == 0:
		for j, v := range x {
			y[j] += complex(r*real(v), r*imag(v))
		}
	default:
		for j, v := range x {
			y[j] += z * v
		}
	}
}

// SwapRows exchanges two rows in place.
func (m Matrix) SwapRows(i, k int) {
	a, b := m.Row(i), m.Row(k)
	for j := range a {
		a[j], b[j] = b[j], a[j]
	}
}

// IsFinite reports whether no part of any element is infinite or NaN.
func (m Matrix) IsFinite() bool {
	return !slices.ContainsFunc(m.Data, func(z complex128) bool { return !isFinite(z) })
}

// Ldexp returns z·2^exp.
func Ldexp(z complex128, exp int) complex128 {
	if -1022 <= exp && exp <= 1023 {
		f := math.Float64frombits(uint64(exp+1023) << 52)
		return complex(real(z)*f, imag(z)*f)
	}
	return complex(math.Ldexp(real(z), exp), math.Ldexp(imag(z), exp))
}

// Abs1 returns |re|+|im|, the size by which LAPACK picks pivots.
func Abs1(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }
