package fuse

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// This file has the exponential, the logarithm, and the real functions that follow from them.

// expParts returns p and n for which e^(x+tail) is (1+p)·2ⁿ. The tail is far below 1, or x is huge.
func (m maths) expParts(x, tail tile.Scalar) (p tile.Scalar, n tile.Int) {
	// Past this, the product with any number is out of range.
	limit := m.Real(float64(2*m.MaxExponent()) * math.Ln2)
	tail = x.Abs().Less(limit).Pick(tail, m.Real(0))
	x = limit.Min(limit.Neg().Max(x))
	whole, n := x.Mul(m.Real(math.Log2E)).Nearest()
	ln2 := m.pieces(logOfTwo(), 2)
	r := x.SubMul(whole, ln2[0]).Add(tail.SubMul(whole, ln2[1]))
	rest := m.series(r, m.byPrecision(7, 13), func(i int) float64 { return 1 / factorial(i+2) })
	return r.AddMul(r.Mul(r), rest), n
}

// scaledExp returns eˣ·2^shift.
func (m maths) scaledExp(x tile.Scalar, shift int) tile.Scalar {
	p, n := m.expParts(x, m.Real(0))
	return p.Add(m.Real(1)).Join(n.Plus(shift))
}

func (m maths) exp(x tile.Scalar) tile.Scalar { return m.scaledExp(x, 0) }

func (m maths) expm1(x tile.Scalar) tile.Scalar {
	p, n := m.expParts(x, m.Real(0))
	far := m.Precision() + 4 // where either the 1 or the exponential is lost in rounding
	power := n.Max(m.Int(-far)).Min(m.Int(far)).Exp2()
	y := power.Sub(m.Real(1)).AddMul(power, p).Join(n.Plus(-far).Max(m.Int(0)))
	return x.NonZero().Pick(y, x)
}

// orLogOfEdge returns y if x is positive and finite, and otherwise log x.
func (m maths) orLogOfEdge(x, y tile.Scalar) tile.Scalar {
	edge := x.NonZero().Pick(x.Positive().Pick(x, m.nan()), m.inf().Neg())
	return x.Positive().And(x.Less(m.inf())).Pick(y, edge)
}

// nearOne returns f between √½ and √2, and the exponent for which f·2^exponent is x·2ᵉ. The real x is
// positive and normal.
func (m maths) nearOne(x tile.Scalar, e tile.Int) (f, exponent tile.Scalar) {
	f, more := x.Split()
	high := m.Real(math.Sqrt2).Less(f)
	return high.Pick(f.Mul(m.Real(0.5)), f), e.Add(high.PickInt(more.Plus(1), more)).Float()
}

// logJoin returns log(x·2ᵉ), for an x as in nearOne. It is nearer than tile's LogJoin, and does not divide, which
// on a GPU takes a call.
func (m maths) logJoin(x tile.Scalar, e tile.Int) tile.Scalar {
	f, exponent := m.nearOne(x, e)
	// With z = d/(2+d), log(1+d) is 2z + 2z³/3 + ..., whose first term is d − z·d.
	d := f.Sub(m.Real(1))
	z := d.Mul(f.Add(m.Real(1)).ModerateReciprocal())
	rest := m.series(z.Mul(z), m.byPrecision(4, 10), func(i int) float64 { return 2 / float64(2*i+3) })
	ln2 := m.pieces(logOfTwo(), 2)
	return d.Add(exponent.Mul(ln2[1]).SubMul(z, d.SubMul(z.Mul(z), rest))).AddMul(exponent, ln2[0])
}

func (m maths) log(x tile.Scalar) tile.Scalar { return m.orLogOfEdge(x, m.logJoin(x.Split())) }

func (m maths) log1p(x tile.Scalar) tile.Scalar {
	sum, lost := twoSum(m.Real(1), x)
	y := m.log(sum)
	y = y.Abs().Less(m.inf()).Pick(y.Add(lost.Over(sum)), y)
	return x.NonZero().Pick(y, x)
}

// wideLog returns log x as a sum, with a dozen bits more than the working precision.
func (m maths) wideLog(x tile.Scalar) (head, tail tile.Scalar) {
	one := m.Real(1)
	f, exponent := m.nearOne(x.Split())

	// log f = 2z + 2z³/3 + 2z⁵/5 + ..., where z = (f−1)/(f+1). The first two terms need tails.
	above, aboveTail := twoSum(f, one)
	reciprocal := above.ModerateReciprocal()
	z := f.Sub(one).Mul(reciprocal)
	zTail := f.Sub(one).SubMul(z, above).SubMul(z, aboveTail).Mul(reciprocal)
	square, squareTail := twoProduct(z, z)
	cube, cubeTail := twoProduct(square, z)
	twoThirds := m.pieces(bigFloat(0).Quo(bigFloat(2), bigFloat(3)), 2)
	second, tail := twoProduct(cube, twoThirds[0])
	tail = tail.AddMul(cube, twoThirds[1]).AddMul(cubeTail.AddMul(squareTail, z), twoThirds[0])
	tail = tail.AddMul(zTail.Add(zTail), one.Add(square).AddMul(square, square))
	rest := m.series(square, m.byPrecision(5, 11), func(i int) float64 { return 2 / float64(2*i+5) })

	ln2 := m.pieces(logOfTwo(), 2)
	head, lost := twoProduct(exponent, ln2[0])
	tail = tail.Add(lost).AddMul(exponent, ln2[1])
	for _, term := range []tile.Scalar{z.Add(z), second, cube.Mul(square).Mul(rest)} {
		head, lost = twoSum(head, term)
		tail = tail.Add(lost)
	}
	return m.orLogOfEdge(x, head), tail
}

// pow has the special cases of C's.
func (m maths) pow(x, y tile.Scalar) tile.Scalar {
	one, size := m.Real(1), x.Abs()
	log, logTail := m.wideLog(size)
	product, tail := twoProduct(y, log)
	p, n := m.expParts(product, tail.AddMul(y, logTail))
	z := p.Add(one).Join(n)
	z = size.Equals(one).And(isNaN(y).Not()).Pick(one, z)

	half := y.Mul(m.Real(0.5))
	whole := m.round(y).Equals(y)
	z = whole.And(m.round(half).Differs(half)).Pick(z.TimesSign(x), z)
	z = x.Less(m.Real(0)).And(size.Less(m.inf())).And(whole.Not()).Pick(m.nan(), z)
	return y.NonZero().And(x.Differs(one)).Pick(z, one)
}

// flat is where e⁻ˣ no longer counts beside eˣ.
const flat = 20

func (m maths) sinh(x tile.Scalar) tile.Scalar {
	size := x.Abs()
	t := m.expm1(size)
	near := t.Add(t.Over(t.Add(m.Real(1)))).Mul(m.Real(0.5))
	return size.Less(m.Real(flat)).Pick(near, m.scaledExp(size, -1)).TimesSign(x)
}

func (m maths) cosh(x tile.Scalar) tile.Scalar {
	half := m.scaledExp(x.Abs(), -1)
	return half.Add(m.Real(0.25).Over(half))
}

func (m maths) tanh(x tile.Scalar) tile.Scalar {
	size := m.Real(flat).Min(x.Abs())
	t := m.expm1(size.Add(size))
	return t.Over(t.Add(m.Real(2))).TimesSign(x)
}
