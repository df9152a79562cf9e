package tile

import (
	"math"
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// Long is a signed integer of 64 bits that wraps. It is made of two I32s, since a CPU's lanes may be no wider.
type Long struct{ high, low Int }

// Long returns a constant.
func (k *Kernel) Long(x int64) Long { return Long{k.half(x >> 32), k.half(x)} }

func (k *Kernel) half(x int64) Int { return Int{k, k.b.Int(ir.I32, x)} }

// Long returns an integer from 0 to 2³¹−1 as a Long.
func (x Int) Long() Long { return Long{x.k.half(0), x.as(ir.I32)} }

// Long returns x as a Long.
func (x Word) Long() Long { return x.low.Long() }

// long returns an I64 as a Long.
func (x Int) long() Long { return Long{x.shift(ir.Shr, 32).as(ir.I32), x.as(ir.I32)} }

// LongOf returns the number with the given halves.
func LongOf(high, low Word) Long { return Long{high.low.as(ir.I32), low.low.as(ir.I32)} }

// Words returns the halves of x.
func (x Long) Words() (high, low Word) { return x.high.Word(), x.low.Word() }

// below compares two I32s as unsigned numbers.
func below(x, y Int) Mask { return x.with(ir.Xor, math.MinInt32).Less(y.with(ir.Xor, math.MinInt32)) }

func (m Mask) bit() Int { return m.PickInt(m.k.half(1), m.k.half(0)) }

// Add returns x + y.
func (x Long) Add(y Long) Long {
	low := x.low.Add(y.low)
	return Long{x.high.Add(y.high).Add(below(low, y.low).bit()), low}
}

// Sub returns x − y.
func (x Long) Sub(y Long) Long {
	return Long{x.high.Sub(y.high).Sub(below(x.low, y.low).bit()), x.low.Sub(y.low)}
}

// wholeProduct multiplies two I32s as unsigned numbers.
func wholeProduct(x, y Int) Long { return Long{x.do(ir.MulWords, y), x.Mul(y)} }

// Mul returns x·y.
func (x Long) Mul(y Long) Long {
	z := wholeProduct(x.low, y.low)
	z.high = z.high.Add(x.high.Mul(y.low)).Add(x.low.Mul(y.high))
	return z
}

// mulHigh returns the upper half of the product of two unsigned numbers.
func (x Long) mulHigh(y Long) Long {
	first := wholeProduct(x.high, y.low).Add(wholeProduct(x.low, y.low).high.Long())
	second := wholeProduct(x.low, y.high).Add(first.low.Long())
	return wholeProduct(x.high, y.high).Add(first.high.Long()).Add(second.high.Long())
}

func (x Long) shiftRight(n int) Long {
	switch {
	case n == 0:
		return x
	case n >= 32:
		return x.high.shift(ir.Shr, n-32).Long()
	}
	return Long{x.high.shift(ir.Shr, n), x.low.shift(ir.Shr, n).do(ir.Or, x.high.shift(ir.Shl, 32-n))}
}

// Div returns x/d rounded down, for a positive d.
func (x Long) Div(d int64) Long {
	if d == 1 {
		return x
	}
	k, length := x.low.k, bits.Len64(uint64(d-1))
	// This factor is close enough to 2^(63+length)/d for any number below 2⁶³ (Granlund and Montgomery).
	factor, _ := bits.Div64(1<<(length-1), 0, uint64(d))
	flip := func(y Long) Long { return x.Less(k.Long(0)).PickLong(k.Long(-1).Sub(y), y) }
	return flip(flip(x).mulHigh(k.Long(int64(factor + 1))).shiftRight(length - 1))
}

// Less reports whether x < y.
func (x Long) Less(y Long) Mask {
	return x.high.Less(y.high).Or(x.high.Equals(y.high).And(below(x.low, y.low)))
}

// Equals reports whether x = y.
func (x Long) Equals(y Long) Mask { return x.high.Equals(y.high).And(x.low.Equals(y.low)) }

// PickLong returns x where m holds, and y elsewhere.
func (m Mask) PickLong(x, y Long) Long {
	return Long{m.PickInt(x.high, y.high), m.PickInt(x.low, y.low)}
}

// Real returns x as a real: exactly if it is one, and otherwise within a unit in the last place.
func (x Long) Real() Scalar {
	k := x.low.k
	negative := x.Less(k.Long(0))
	high, low := negative.PickLong(k.Long(0).Sub(x), x).Words()
	whole := func(w Word) Scalar { return w.Field(0, 16).AddMul(w.Field(16, 16), k.PowerOfTwo(16)) }
	size := whole(low).AddMul(whole(high), k.PowerOfTwo(32))
	return negative.Pick(size.Neg(), size)
}

// Index returns x and true if 0 ≤ x < n, and otherwise 0 and false.
func (x Long) Index(n int) (Index, Mask) {
	k := x.low.k
	inside := x.high.Equals(k.half(0)).And(below(x.low, k.half(int64(n))))
	return inside.PickInt(x.low.as(k.integer), k.Int(0)).Index(0, n-1), inside
}

// LongVariable is a Long that can be assigned again.
type LongVariable struct{ high, low IntVariable }

// NewLongVariable returns a variable that holds x.
func (k *Kernel) NewLongVariable(x Long) LongVariable {
	return LongVariable{k.NewIntVariable(x.high), k.NewIntVariable(x.low)}
}

// Get returns the variable's value.
func (v LongVariable) Get() Long { return Long{v.high.Get(), v.low.Get()} }

// Set assigns x.
func (v LongVariable) Set(x Long) {
	v.high.Set(x.high)
	v.low.Set(x.low)
}
