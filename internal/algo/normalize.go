package algo

import "github.com/manymat/manymat/internal/tile"

// The eigenvalue and singular value methods first scale a matrix to the working size, so that no step
// needs a scaling of its own. There the square of its norm is still moderate (tile.ModerateExponent), and
// so is that of an element 2⁷⁸ times smaller than the largest, or 2⁹³⁸ times in double precision.

// workingExponent returns the exponent of the largest element of a matrix of the working size.
func workingExponent(k *tile.Kernel) int { return k.ModerateExponent()/2 - 12 }

// significant reports whether a square is moderate. The number behind any other is taken as zero.
func significant(k *tile.Kernel, square tile.Scalar) tile.Mask {
	return k.PowerOfTwo(-k.ModerateExponent()).Less(square)
}

// root returns the root of a square that is significant, and otherwise zero.
func root(k *tile.Kernel, square tile.Scalar) tile.Scalar {
	return significant(k, square).Pick(square.ModerateRoot(), k.Real(0))
}

// withSignOf returns −y if x is negative, and y otherwise. Unlike copysign it takes no notice of the
// sign of a zero, which may depend on the neighbours of a matrix.
func withSignOf(k *tile.Kernel, x, y tile.Scalar) tile.Scalar {
	return x.Less(k.Real(0)).Pick(y.Neg(), y)
}

// exponentOf returns the exponent of the largest element, and a zero that is NaN unless all are finite.
func exponentOf(k *tile.Kernel, a tile.Array) (e tile.Int, taint tile.Scalar) {
	rows, inRow := tile.Below(a.Rows), k.NewSlice(k.DType.Real(), a.Rows)
	larger := func(largest, x tile.Scalar) tile.Scalar { return x.AbsMax().Max(largest).Tainted(x) }
	k.ForAll(rows, func(i tile.Index) {
		inRow.Set(i, k.Fold(tile.Below(a.Cols), k.Real(0), func(j tile.Index, x tile.Scalar) tile.Scalar { return larger(x, a.At(i, j)) }))
	})
	largest := k.Fold(rows, k.Real(0), func(i tile.Index, x tile.Scalar) tile.Scalar { return larger(x, inRow.At(i)) })
	return ExactExponent(largest), k.Real(0).Tainted(largest)
}

// ExactExponent returns the exponent of a number, also of a subnormal one.
func ExactExponent(x tile.Scalar) tile.Int {
	f, e := x.Split()
	_, rest := f.Split()
	return e.Add(rest)
}

// normalize divides a by 2^e, so that its largest element has the given exponent, or an even e and
// nearly that. It flags a matrix that is not finite with fail, and fills it with NaN, which ends any iteration.
func normalize(k *tile.Kernel, a tile.Array, exponent int, fail func(taint tile.Scalar)) (e tile.Int) {
	e, taint := exponentOf(k, a)
	fail(taint)
	half := e.Plus(1 - exponent).Half().Max(k.Int(-k.MaxExponent()))
	scale := k.Int(0).Sub(half).Sub(half).Scaler()
	transform(k, a, func(_, _ tile.Index, x tile.Scalar) tile.Scalar {
		if x = scale(x); x.IsComplex() {
			return x.Add(k.Complex(taint, taint))
		}
		return x.Add(taint)
	})
	return half.Add(half)
}

// restore returns the function that multiplies a result by 2^e, and flags the matrix if that overflows.
func restore(k *tile.Kernel, e tile.Int) func(tile.Scalar) tile.Scalar {
	scale := e.Scaler()
	return func(x tile.Scalar) tile.Scalar {
		x = scale(x)
		k.CheckResult(x)
		return x
	}
}
