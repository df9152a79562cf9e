package algo

import "github.com/manymat/manymat/internal/tile"

// Rescale flags a matrix that is not finite, and moves one that lies near an end of the floating-point
// range away from it, exactly. It returns the factor: an even power of two, and nearly always 1.
func Rescale(k *tile.Kernel, a tile.Matrix) tile.Scalar { return rescale(k, a, 1) }

// RescaleFactor is Rescale for the Cholesky factor of a matrix. It returns the scale of that matrix.
func RescaleFactor(k *tile.Kernel, l tile.Matrix) tile.Scalar {
	scale := rescale(k, l, 2)
	return scale.Mul(scale)
}

// limits are the sizes that matter to scaling.
type limits struct{ tiny, lift, huge, drop, exact tile.Scalar }

// limitsOf returns the limits for a matrix that stands for one with the given power of its size.
func limitsOf(k *tile.Kernel, power int) limits {
	top, digits := k.MaxExponent(), k.Precision()
	return limits{
		// Below tiny, rounding errors of rounding errors are subnormal. Lifted, the smallest number
		// is clear of that, and a right-hand side lifted alike overflows only if the solution does.
		tiny: k.PowerOfTwo((2*digits - top) / power),
		lift: k.PowerOfTwo((3*digits + 1) &^ 1 / power),
		// Above huge, ordinary growth of the elements could overflow.
		huge: k.PowerOfTwo((top - 16) / power), drop: k.PowerOfTwo(-16 / power),
		exact: k.PowerOfTwo(17 - top), // the least number that stays normal when dropped
	}
}

// ScaleFor returns the factor of Rescale, or with a power of 2 that of a Cholesky factor, from the largest and the
// smallest magnitude that is not zero.
func ScaleFor(k *tile.Kernel, largest, smallest tile.Scalar, power int) tile.Scalar {
	l := limitsOf(k, power)
	factor := l.huge.Less(largest).And(l.exact.Less(smallest)).Pick(l.drop, k.Real(1))
	return largest.Positive().And(largest.Less(l.tiny)).Pick(l.lift, factor)
}

// rescale is Rescale for a matrix that stands for one with the given power of its size.
func rescale(k *tile.Kernel, a tile.Matrix, power int) tile.Scalar {
	l := limitsOf(k, power)
	scale := k.NewVariable(k.Real(1))
	suspect := a.Screen(func(size tile.Scalar) tile.Mask {
		// A part has at most 2¹⁶ magnitudes, all of which may be below tiny.
		return size.Less(l.huge).Not().Or(size.Positive().And(size.Less(l.tiny.Mul(k.PowerOfTwo(16)))))
	})
	k.IfRarely(suspect, func() {
		largest, smallest := a.Survey()
		scale.Set(ScaleFor(k, largest, smallest, power))
		a.Scale(scale.Get())
	})
	return scale.Get()
}

// Unscale multiplies a result by f(scale), where scale came from Rescale and f(1) is 1.
func Unscale(k *tile.Kernel, a tile.Matrix, scale tile.Scalar, f func(tile.Scalar) tile.Scalar) {
	k.IfRarely(scale.Differs(k.Real(1)), func() { a.Scale(f(scale)) })
}
