package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// Determinant is fraction·2^exponent. In this form no product of pivots leaves the range.
type Determinant struct {
	k        *tile.Kernel
	fraction tile.Scalar
	exponent tile.Int
}

// Determine returns the determinant of a/scale, where scale is a power of two, and destroys a.
// A singular matrix is not flagged.
func Determine(k *tile.Kernel, a tile.Matrix, scale tile.Scalar) Determinant {
	return ProductOfPivots(k, scale, func(include func(tile.Scalar, tile.Mask)) {
		eliminate(a, a.Pivoting(tile.FirstLargest), tile.Index.From, func(s step) { include(s.pivot, s.moved) })
	})
}

// ProductOfPivots is Determine for the steps of an elimination, each of which has a pivot and may have moved a row.
func ProductOfPivots(k *tile.Kernel, scale tile.Scalar, steps func(include func(pivot tile.Scalar, moved tile.Mask))) Determinant {
	_, shift := scale.Split()
	fraction, exponent := k.NewVariable(k.Element(1)), k.NewIntVariable(k.Int(0))
	steps(func(pivot tile.Scalar, moved tile.Mask) {
		k.CheckResult(pivot)
		factor, e := moved.Pick(pivot.Neg(), pivot).Split()
		product, carry := fraction.Get().Mul(factor).Split()
		fraction.Set(product)
		exponent.Set(exponent.Get().Add(e).Add(carry).Sub(shift))
	})
	return Determinant{k, fraction.Get(), exponent.Get()}
}

// Value returns the determinant as a number. It flags overflow, and underflows to zero.
func (d Determinant) Value() tile.Scalar {
	value := d.fraction.NonZero().Pick(d.fraction.Join(d.exponent), d.k.Real(0))
	d.k.CheckResult(value)
	return value
}

// SignAndLog returns det/|det| and log|det|, which for a singular matrix are 0 and −Inf.
func (d Determinant) SignAndLog() (sign, log tile.Scalar) {
	regular, size := d.fraction.NonZero(), d.fraction.Abs()
	sign = regular.Pick(d.fraction.Over(size), d.k.Real(0))
	return sign, regular.Pick(size.LogJoin(d.exponent), d.k.Real(math.Inf(-1)))
}

// SignAndLongLog is SignAndLog for an exponent of up to 2³⁰, which is more than Int.Float takes.
func (d Determinant) SignAndLongLog() (sign, log tile.Scalar) {
	const unit = 1 << 20
	units, _ := d.exponent.Plus(1<<30 + unit/2).DivMod(unit)
	units = units.Plus(-(1 << 30) / unit)
	d.exponent = d.exponent.Sub(units.Times(unit))
	sign, log = d.SignAndLog()
	return sign, log.AddMul(units.Float(), d.k.Real(unit*math.Ln2))
}
