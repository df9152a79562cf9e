package tile

import (
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// This file has what elementary functions and random numbers need from the bits of a number.

// Opaque returns x in a form of which nothing is known while the kernel is written. So a product of a
// constant zero and an infinity is NaN, wherever the plan keeps them.
func (x Scalar) Opaque() Scalar {
	k := x.k
	return x.each(func(v ir.Value) ir.Value {
		if k.isZero(v) {
			return k.Int(0).asBits().re
		}
		return v
	})
}

// Equals reports whether x = y. It is false if either is NaN.
func (x Scalar) Equals(y Scalar) Mask { return x.Differs(y).Not() }

// AtMost reports whether x ≤ y, for two reals. It is false if either is NaN.
func (x Scalar) AtMost(y Scalar) Mask { return Mask{x.k, x.k.b.Do(ir.Le, x.re, y.re)} }

func (k *Kernel) signBit() int64 { return -1 << (8*k.real.Size() - 1) }

// SignBit reports whether a real is negative or −0.
func (x Scalar) SignBit() Mask { return x.bits().Less(x.k.Int(0)) }

// TimesSign returns the real x, negated if the sign bit of y is set.
func (x Scalar) TimesSign(y Scalar) Scalar {
	return x.bits().do(ir.Xor, y.bits().with(ir.And, x.k.signBit())).asBits()
}

// Nearest returns the whole number nearest to a real, a tie going to the even one. It gives that as a real
// and, if it is below 2³¹, as an integer. The magnitude of x must be below 2^(Precision−1).
func (x Scalar) Nearest() (Scalar, Int) {
	k := x.k
	origin := k.Real(math.Ldexp(1.5, k.Precision()))
	sum := x.Add(origin)
	return sum.Sub(origin), sum.bits().Sub(origin.bits()).as(k.integer)
}

// WholeBelow returns a real as an integer if it is one of 0 to limit−1, and otherwise −1. The limit is
// at most 2²⁰.
func (x Scalar) WholeBelow(limit int) Int {
	k := x.k
	whole, n := x.Nearest()
	return whole.Equals(x).And(k.Real(0).AtMost(x)).And(x.Less(k.Real(float64(limit)))).PickInt(n, k.Int(-1))
}

// Mul returns x·y.
func (x Int) Mul(y Int) Int { return x.do(ir.Mul, y) }

// Bit reports whether bit n of x is set.
func (x Int) Bit(n int) Mask { return x.with(ir.And, 1<<n).Equals(x.k.Int(0)).Not() }

// Word is an unsigned integer of 32 bits. It lies in the low bits of whatever integer is quickest.
type Word struct{ low Int }

// Word returns the low 32 bits of x.
func (x Int) Word() Word { return Word{x.as(x.k.integer)} }

// Plus returns x + c.
func (x Word) Plus(c uint32) Word { return Word{x.low.with(ir.Add, int64(c))} }

// Xor returns the exclusive or of x and y.
func (x Word) Xor(y Word) Word { return Word{x.low.do(ir.Xor, y.low)} }

// Times returns the halves of the product of x and c.
func (x Word) Times(c uint32) (high, low Word) {
	product := x.low.with(ir.MulWords, int64(c))
	if x.low.k.integer == ir.I64 {
		return Word{product.shift(ir.Shr, 32)}, Word{product}
	}
	return Word{product}, Word{x.low.with(ir.Mul, int64(c))}
}

// Field returns, as a real, the number in the given count of bits above the lowest ones. The count is
// less than Precision.
func (x Word) Field(lowest, count int) Scalar {
	return x.low.shift(ir.Shr, lowest).as(x.low.k.real.Bits()).with(ir.And, 1<<count-1).Float()
}
