package verify

import "math"

// scaled is the matrix Matrix·2^exp. The elements of Matrix are at most about 1, so that products
// and norms cannot overflow, and whatever underflows is far below a rounding error of the norm.
type scaled struct {
	Matrix
	exp int
}

func normalize(m Matrix) scaled {
	top := m.largest()
	if top == 0 {
		return scaled{m, zeroExp}
	}
	_, exp := math.Frexp(top)
	return scaled{m.Scaled(-exp), exp}
}

// normalizeGraded is normalize for the matrix of m[i,j]·2^exp(i,j), which need not be in range.
func normalizeGraded(m Matrix, exp func(i, j int) int) scaled {
	top := math.MinInt
	for at, z := range m.Data {
		if z != 0 {
			_, own := math.Frexp(max(math.Abs(real(z)), math.Abs(imag(z))))
			top = max(top, own+exp(at/m.Cols, at%m.Cols))
		}
	}
	if top == math.MinInt {
		return scaled{m, zeroExp}
	}
	return scaled{m.Map(func(i, j int, z complex128) complex128 { return Ldexp(z, exp(i, j)-top) }), top}
}

// zeroExp is the exponent of a matrix of zeros: below that of any number.
const zeroExp = -1100

func (a scaled) mul(b scaled) scaled {
	c := normalize(a.Mul(b.Matrix))
	c.exp += a.exp + b.exp
	return c
}

// distance returns the 1-norm of A − B, in units of 2^exp.
func distance(a, b scaled, exp int) float64 {
	gap := a.Scaled(a.exp - exp)
	for i, z := range b.Data {
		gap.Data[i] -= Ldexp(z, b.exp-exp)
	}
	return gap.norm()
}

// norm returns the 1-norm: the largest sum of moduli in a column.
func (m Matrix) norm() float64 {
	top := 0.0
	for j := range m.Cols {
		sum := 0.0
		for i := range m.Rows {
			if z := m.At(i, j); imag(z) == 0 {
				sum += math.Abs(real(z))
			} else {
				sum += math.Hypot(real(z), imag(z))
			}
		}
		top = max(top, sum)
	}
	return top
}

// largest returns the largest magnitude of a real or imaginary part.
func (m Matrix) largest() float64 {
	top := 0.0
	for _, z := range m.Data {
		top = max(top, math.Abs(real(z)), math.Abs(imag(z)))
	}
	return top
}

// length returns the 2-norm. It takes no care over range.
func length(x []complex128) float64 {
	sum := 0.0
	for _, z := range x {
		sum += real(z)*real(z) + imag(z)*imag(z)
	}
	return math.Sqrt(sum)
}

// roundoff returns, in units of 2^exp, how far rounding its elements can move the matrix in norm:
// eps·‖A‖, and the spacing of subnormal numbers for each element of a column.
func (a scaled) roundoff(l Limits) float64 {
	return l.Eps()*a.norm() + math.Ldexp(float64(a.Rows), l.TinyExp()-a.exp)
}

func (m Matrix) column(j int) Matrix {
	return Build(m.Rows, 1, func(i, _ int) complex128 { return m.At(i, j) })
}
