package fuse

import (
	"math"
	"math/big"

	"github.com/manymat/manymat/internal/tile"
)

// sinCosOfTurn returns the sine and the cosine of r + quarters·π/2, where |r| is about π/4 at most.
func (m maths) sinCosOfTurn(r tile.Scalar, quarters tile.Int) (sin, cos tile.Scalar) {
	square := r.Mul(r)
	from := func(power int) tile.Scalar {
		return m.series(square.Neg(), m.byPrecision(4, 8), func(i int) float64 { return 1 / factorial(2*i+power) })
	}
	s := r.SubMul(r.Mul(square), from(3))
	c := m.Real(1).SubMul(square, m.Real(0.5).SubMul(square, from(4)))
	s, c = quarters.Bit(0).Pick(c, s), quarters.Bit(0).Pick(s.Neg(), c)
	return quarters.Bit(1).Pick(s.Neg(), s), quarters.Bit(1).Pick(c.Neg(), c)
}

func (m maths) sinCos(x tile.Scalar) (sin, cos tile.Scalar) {
	size := x.Abs()
	whole, n := size.Mul(m.Real(2 / math.Pi)).Nearest()
	rest := size
	for _, piece := range m.pieces(halfPi(), 3) {
		rest = rest.SubMul(whole, piece)
	}
	r, quarters := m.NewVariable(rest), m.NewIntVariable(n)
	large := m.PowerOfTwo(m.byPrecision(15, 30)).Less(size)
	m.IfRarely(large, func() {
		exact, count := m.reduceLarge(size)
		r.Set(large.Pick(exact, r.Get()))
		quarters.Set(large.PickInt(count, quarters.Get()))
	})
	sin, cos = m.sinCosOfTurn(r.Get(), quarters.Get())
	return sin.TimesSign(x), cos
}

// reduceLarge splits any positive x into quarter turns and a rest, in the manner of Payne and Hanek. If x is a
// whole number times 2ᵉ, all that counts of 2ᵉ·2/π is its remainder modulo 4. So a few pieces of that will do
// for a whole band of exponents.
func (m maths) reduceLarge(x tile.Scalar) (r tile.Scalar, quarters tile.Int) {
	const count = 4
	band := m.byPrecision(12, 36)
	twoOverPi := bigFloat(0).Quo(bigFloat(1), halfPi())
	scale, pieces := m.Real(1), m.pieces(twoOverPi, count)
	for e := band; e+m.Precision() <= m.MaxExponent(); e += band {
		factor := scaled(twoOverPi, e-2)
		whole, _ := factor.Int(nil)
		factor.Sub(factor, new(big.Float).SetInt(whole))
		within := m.PowerOfTwo(e + m.Precision()).AtMost(x)
		scale = within.Pick(m.PowerOfTwo(-e), scale)
		for i, piece := range m.pieces(scaled(factor, 2), count) {
			pieces[i] = within.Pick(piece, pieces[i])
		}
	}

	// The sum is turns + head + middle + tail, and the head stays within ±½.
	x = x.Mul(scale)
	turns, head, middle, tail := m.Real(0), m.Real(0), m.Real(0), m.Real(0)
	for _, piece := range pieces {
		product, lost := twoProduct(x, piece)
		for _, term := range []tile.Scalar{product, lost} {
			term = term.SubMul(m.round(term.Mul(m.Real(0.25))), m.Real(4))
			head, term = twoSum(head, term)
			middle, term = twoSum(middle, term)
			whole, _ := head.Nearest()
			turns, head, tail = turns.Add(whole), head.Sub(whole), tail.Add(term)
		}
	}
	_, quarters = turns.Nearest()
	head, middle = twoSum(head, middle)
	unit := m.pieces(halfPi(), 2)
	return middle.Add(tail).Mul(unit[0]).AddMul(head, unit[1]).AddMul(head, unit[0]), quarters
}

func (m maths) sin(x tile.Scalar) tile.Scalar {
	sin, _ := m.sinCos(x)
	return sin
}

func (m maths) cos(x tile.Scalar) tile.Scalar {
	_, cos := m.sinCos(x)
	return cos
}

func (m maths) tan(x tile.Scalar) tile.Scalar {
	sin, cos := m.sinCos(x)
	return sin.Over(cos)
}

// atan2 has the special cases of C's.
func (m maths) atan2(y, x tile.Scalar) tile.Scalar {
	one, steep := m.Real(1), x.Abs().Less(y.Abs())
	small, large := steep.Pick(x, y).Abs(), steep.Pick(y, x).Abs()
	t := small.Equals(large).Pick(small.NonZero().Pick(one, small), small.Over(large))
	high := m.Real(0.5).Less(t)
	t = high.Pick(t.Sub(one).Over(t.Add(one)), t)
	square := t.Mul(t)
	angle := t.SubMul(t.Mul(square), m.series(square.Neg(), m.byPrecision(11, 25), func(i int) float64 { return 1 / float64(2*i+3) }))

	// The result is that angle, or its negative, plus a multiple of π/4.
	quarters := high.Pick(m.Real(0.5), m.Real(0))
	quarters, angle = steep.Pick(one.Sub(quarters), quarters), steep.Pick(angle.Neg(), angle)
	quarters, angle = x.SignBit().Pick(m.Real(2).Sub(quarters), quarters), x.SignBit().Pick(angle.Neg(), angle)
	unit := m.pieces(halfPi(), 2)
	return angle.AddMul(quarters, unit[1]).AddMul(quarters, unit[0]).TimesSign(y)
}

func (m maths) atan(x tile.Scalar) tile.Scalar { return m.atan2(x, m.Real(1)) }

// complement returns √(1−x²).
func (m maths) complement(x tile.Scalar) tile.Scalar { return m.Real(1).SubMul(x, x).Sqrt() }

func (m maths) asin(x tile.Scalar) tile.Scalar { return m.atan2(x, m.complement(x)) }

func (m maths) acos(x tile.Scalar) tile.Scalar { return m.atan2(m.complement(x), x) }
