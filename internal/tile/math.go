package tile

import (
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// format describes a binary floating-point type.
type format struct{ fraction, bias int }

func (k *Kernel) format() format {
	if k.real == ir.F32 {
		return format{fraction: 23, bias: 127}
	}
	return format{fraction: 52, bias: 1023}
}

func (f format) one() int64 { return int64(f.bias) << f.fraction }

// Precision returns the number of bits after the binary point: machine epsilon is 2^−Precision.
func (k *Kernel) Precision() int { return k.format().fraction }

// MaxExponent returns the largest e for which 2^e is finite. The smallest normal number is 2^(1−e).
func (k *Kernel) MaxExponent() int { return k.format().bias }

// PowerOfTwo returns the constant 2^e.
func (k *Kernel) PowerOfTwo(e int) Scalar { return k.Real(math.Ldexp(1, e)) }

// normalizer returns the power of two that brings x near 1, and its negated exponent.
func (x Scalar) normalizer() (scale Scalar, exponent Int) {
	k, f := x.k, x.k.format()
	// A GPU is quickest with the high word as an integer, and AVX2 with the whole as a real.
	word, low, extreme := k.real.Bits(), 0, func(op ir.Op, a, b Int) Int { return a.asBits().do(op, b.asBits()).bits() }
	if k.Target.IsGPU() {
		word, low, extreme = ir.I32, 8*k.real.Size()-32, func(op ir.Op, a, b Int) Int { return a.do(op, b) }
	}
	constant := func(field int) Int { return Int{k, k.b.Int(word, int64(field)<<(f.fraction-low))} }
	fieldOf := func(part Scalar) Int { return part.bits().shift(ir.Shr, low).as(word).do(ir.And, constant(2*f.bias+1)) }
	field := fieldOf(x.Real())
	if x.im != ir.None {
		field = extreme(ir.Max, field, fieldOf(x.Imag()))
	}
	field = extreme(ir.Min, field, constant(2*f.bias-1))
	scale = constant(2*f.bias).Sub(field).as(k.real.Bits()).shift(ir.Shl, low).asBits()
	return scale, field.shift(ir.Shr, f.fraction-low).as(k.integer).Plus(-f.bias)
}

// Split returns f and e with x = f·2^e exactly. The larger part of f is in [1, 2), except that it may
// be up to 4 for the largest x and down to machine epsilon for a subnormal x.
func (x Scalar) Split() (f Scalar, e Int) {
	scale, e := x.normalizer()
	return x.Mul(scale), e
}

// Magnitude returns a normal power of two near the size of x, and its reciprocal. In that unit,
// x is as Split's fraction: its square is in range.
func (x Scalar) Magnitude() (unit, reciprocal Scalar) {
	k := x.k
	reciprocal, _ = x.AbsMax().Max(k.PowerOfTwo(1 - k.MaxExponent())).normalizer()
	return k.PowerOfTwo(k.MaxExponent()).bits().Sub(reciprocal.bits()).asBits(), reciprocal
}

// Join returns x·2^e, for x near 1 and any e.
func (x Scalar) Join(e Int) Scalar { return e.Scaler()(x) }

// Scaler returns a function that multiplies by 2^e, where |e| may be up to twice MaxExponent.
func (e Int) Scaler() func(Scalar) Scalar {
	k, bias := e.k, e.k.MaxExponent()
	clamp := func(e Int) Int { return e.Max(k.Int(1 - bias)).Min(k.Int(bias)) }
	first, second := clamp(e).Exp2(), clamp(e.Sub(clamp(e))).Exp2()
	return func(x Scalar) Scalar { return x.Mul(first).Mul(second) }
}

// Exp2 returns 2^e, which must be normal.
func (e Int) Exp2() Scalar {
	f := e.k.format()
	return e.Plus(f.bias).as(e.k.real.Bits()).shift(ir.Shl, f.fraction).asBits()
}

// Float returns x as a real, for |x| < 2²².
func (x Int) Float() Scalar {
	// Consecutive integers near this number have consecutive bit patterns.
	origin := x.k.Real(math.Ldexp(1.5, x.k.Precision()))
	return origin.bits().Add(x).asBits().Sub(origin)
}

// LogJoin returns the natural logarithm of x·2^e, for a positive normal real x.
func (x Scalar) LogJoin(e Int) Scalar {
	k := x.k
	x, more := x.Split()
	high := k.Real(math.Sqrt2).Less(x)
	x = high.Pick(x.Mul(k.Real(0.5)), x)
	e = e.Add(high.PickInt(more.Plus(1), more))

	// log x = 2(z + z³/3 + z⁵/5 + ...), where z² < 2⁻⁵.
	z := x.Sub(k.Real(1)).Over(x.Add(k.Real(1)))
	series := k.Real(0)
	for term := k.Precision()/5 + 1; term >= 0; term-- {
		series = k.Real(2/float64(2*term+1)).AddMul(series, z.Mul(z))
	}
	return z.Mul(series).AddMul(e.Float(), k.Real(math.Ln2))
}

// Reciprocal returns 1/x, for x ≠ 0. No intermediate leaves the range unless the result does.
func (x Scalar) Reciprocal() Scalar {
	k := x.k
	if x.im == ir.None && !k.Target.IsGPU() && !k.Reproducible {
		return k.Real(1).Over(x) // differs from what follows only in the rounding of a subnormal result
	}
	scale, _ := x.normalizer()
	if x.im == ir.None {
		// The top bit of the exponent tells which way the middle of the range lies.
		top := int64(1) << (8*k.real.Size() - 2)
		scale = x.bits().with(ir.And, top).with(ir.Xor, top|top>>1).asBits()
	}
	return x.Mul(scale).ModerateReciprocal().Mul(scale)
}

// ModerateExponent returns the e for which numbers within 2^±e are moderate. Their roots and
// reciprocals are cheap, and those of other numbers arbitrary.
func (k *Kernel) ModerateExponent() int { return k.real.ModerateExponent() }

// ModerateRoot returns √x for a real x that is moderate, or larger.
func (x Scalar) ModerateRoot() Scalar {
	return Scalar{k: x.k, re: x.k.b.DoImm(ir.Sqrt, ir.Moderate, x.re)}
}

// ModerateReciprocal returns 1/x for an x that is moderate, and whose square is too if it is complex.
func (x Scalar) ModerateReciprocal() Scalar {
	if x.im != ir.None {
		return x.Conj().Mul(x.AbsSquared().ModerateReciprocal())
	}
	x.re = x.k.b.DoImm(ir.Div, ir.Moderate, x.k.Real(1).re, x.re)
	return x
}

// roughAbs is Abs for an x near 1 or below, without the care that a tiny complex x would need.
func (x Scalar) roughAbs() Scalar {
	if x.im == ir.None {
		return x.Abs()
	}
	return x.AbsSquared().Add(x.k.PowerOfTwo(-x.k.ModerateExponent())).ModerateRoot()
}

// Divisor returns a real scale and a reciprocal such that (y·scale)·reciprocal is y/x, accurately also
// when 1/x would overflow. If x is zero, both are finite.
func (x Scalar) Divisor() (scale, reciprocal Scalar) {
	scale, _ = x.normalizer()
	return scale, x.NonZero().Pick(x.Mul(scale), x.k.Real(1)).ModerateReciprocal()
}

// RootAndReciprocal returns √x and 1/√x, for a positive real x.
func (x Scalar) RootAndReciprocal() (root, reciprocal Scalar) {
	k := x.k
	if !k.Target.IsGPU() {
		root = x.Sqrt()
		return root, root.ModerateReciprocal()
	}
	// The same bits, without a branch for tiny operands.
	tiny, shift := x.Less(k.PowerOfTwo(-k.real.ModerateExponent())), 2*k.Precision()
	x = x.Mul(tiny.Pick(k.PowerOfTwo(2*shift), k.Real(1)))
	root = x.ModerateRoot().Mul(tiny.Pick(k.PowerOfTwo(-shift), k.Real(1)))
	return root, root.ModerateReciprocal()
}
