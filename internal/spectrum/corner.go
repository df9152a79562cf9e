package spectrum

import "math"

// corner is the part [a b; c d] of a matrix of the working size. Its eigenvalues are d + p ± √(p² + b·c),
// where p = (a − d)/2.
type corner struct{ a, b, c, d complex128 }

func (t *matrix[R]) corner(j int) corner {
	return corner{t.at(j, j), t.at(j, j+1), t.at(j+1, j), t.at(j+1, j+1)}
}

func (m corner) discriminant() (p, discriminant complex128) {
	p = scaled(m.a-m.d, 0.5)
	return p, mul(m.b, m.c) + mul(p, p)
}

// far returns p ± √(p² + b·c), with the sign that avoids cancellation.
func (m corner) far() complex128 {
	p, z := m.discriminant()
	unit := perUnit(abs1(z))
	large := root((math.Abs(real(z)) + math.Sqrt(absSquared(scaled(z, unit)))/unit) / 2)
	if large == 0 {
		return p
	}
	r := complex(large, imag(z)/(2*large))
	if real(z) < 0 {
		r = complex(imag(r), large)
	}
	return p + scaled(r, withSignOf(real(mul(conj(p), r)), 1))
}

// eigenvalues returns them so that the second is the nearer to d. Those of a real corner are real, or else
// exact conjugates, and then the first has the positive imaginary part.
func (m corner) eigenvalues(isReal bool) (first, second complex128) {
	far := m.far()
	switch {
	case isReal && imag(far) != 0:
		return m.d + far, conj(m.d + far)
	case absSquared(far) < leastSquare:
		return m.d + far, m.d
	}
	// The root in which the terms would cancel comes from the product of the two.
	return m.d + far, m.d - mul(mul(m.b, m.c), reciprocal(far))
}

// standard returns Qᵀ·M·Q for a real corner with a pair of eigenvalues, and the direction of the first column of
// the rotation Q. The result is [a b; c a] with b·c < 0 (LAPACK's lanv2). A rotation keeps b − c, and the length
// of (p, (b + c)/2).
func (m corner) standard() (result corner, x, y float64) {
	halfDifference, discriminant := m.discriminant()
	p, mean, half := real(halfDifference), real(scaled(m.b+m.c, 0.5)), real(scaled(m.b-m.c, 0.5))
	radius := root(cross(mean, mean, p, p))
	b := withSignOf(mean, radius+math.Abs(half))
	c := real(discriminant) / b
	if withSignOf(mean, half) <= 0 {
		b, c = c, b
	}
	centre := m.d + halfDifference
	return corner{centre, complex(b, 0), complex(c, 0), centre}, radius + math.Abs(mean), withSignOf(mean, -p)
}
