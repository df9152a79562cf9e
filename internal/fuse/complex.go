package fuse

import "github.com/manymat/manymat/internal/tile"

// This file has the functions of complex numbers. No intermediate leaves the range unless the result does.

func (m maths) abs(z tile.Scalar) tile.Scalar {
	if !z.IsComplex() {
		return z.Abs()
	}
	f, e := z.Split()
	infinite := z.Real().Abs().Equals(m.inf()).Or(z.Imag().Abs().Equals(m.inf()))
	return infinite.Pick(m.inf(), f.Abs().Join(e))
}

// normalized is Split with a fraction whose larger part is in [1, 2), or zero.
func normalized(z tile.Scalar) (tile.Scalar, tile.Int) {
	f, e := z.Split()
	f, more := f.Split()
	return f, e.Add(more)
}

func (m maths) div(x, y tile.Scalar) tile.Scalar {
	if !y.IsComplex() {
		return x.Over(y)
	}
	a, above := normalized(x)
	b, below := normalized(y)
	return a.Mul(b.Conj()).Over(b.AbsSquared()).Join(above.Sub(below))
}

func (m maths) complexSqrt(z tile.Scalar) tile.Scalar {
	_, e := z.Split()
	half := e.Half()
	f := z.Join(m.Int(0).Sub(half).Sub(half))
	large := f.Abs().Add(f.Real().Abs()).Mul(m.Real(0.5)).Sqrt().Join(half)
	small := z.NonZero().Pick(z.Imag().Abs().Over(large.Add(large)), large)
	left := z.Real().Less(m.Real(0))
	return m.Complex(left.Pick(small, large), left.Pick(large, small).TimesSign(z.Imag()))
}

func (m maths) complexExp(z tile.Scalar) tile.Scalar {
	p, n := m.expParts(z.Real(), m.Real(0))
	sin, cos := m.sinCos(z.Imag())
	turn := m.Complex(cos, sin)
	return turn.AddMul(turn, p).Join(n)
}

func (m maths) complexLog(z tile.Scalar) tile.Scalar {
	f, e := z.Split()
	twice := m.orLogOfEdge(f.AbsSquared(), m.logJoin(f.AbsSquared(), e.Add(e)))

	// Near the unit circle, |z|² − 1 must not be rounded on the way.
	large, small := z.AbsMax(), z.Real().Abs().Min(z.Imag().Abs())
	excess := m.Real(-1).AddMul(large, large).AddMul(small, small)
	twice = twice.Abs().Less(m.Real(0.5)).Pick(m.log1p(excess), twice)
	return m.Complex(twice.Mul(m.Real(0.5)), m.atan2(z.Imag(), z.Real()))
}

func (m maths) complexPow(x, y tile.Scalar) tile.Scalar {
	z := m.complexExp(y.Mul(m.complexLog(m.Complex(x, x.Imag()))))
	z = x.NonZero().Not().And(y.Real().Positive()).Pick(m.Real(0), z)
	return y.NonZero().Pick(z, m.Real(1))
}

// hyperbolic returns a·cosh y and b·sinh y.
func (m maths) hyperbolic(a, b, y tile.Scalar) (tile.Scalar, tile.Scalar) {
	p, n := m.expParts(y.Abs(), m.Real(0))
	near := y.Abs().Less(m.Real(flat))
	far := func(c tile.Scalar) tile.Scalar { return c.AddMul(c, p).Join(n.Plus(-1)) }
	return near.Pick(a.Mul(m.cosh(y)), far(a)), near.Pick(b.Mul(m.sinh(y)), far(b).TimesSign(y))
}

func (m maths) complexSin(z tile.Scalar) tile.Scalar {
	sin, cos := m.sinCos(z.Real())
	return m.Complex(m.hyperbolic(sin, cos, z.Imag()))
}

func (m maths) complexCos(z tile.Scalar) tile.Scalar {
	sin, cos := m.sinCos(z.Real())
	return m.Complex(m.hyperbolic(cos, sin.Neg(), z.Imag()))
}
