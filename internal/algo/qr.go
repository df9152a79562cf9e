package algo

import "github.com/manymat/manymat/internal/tile"

// QR is the factorization A = Q·R by reflections (LAPACK's geqr2), with LAPACK's signs. A block holds R on and
// above its diagonal, and the reflections below.
//
// Each column is first divided by a power of two near its size. That changes no digit, and leaves every square
// that matters in range.
type QR struct {
	k     *tile.Kernel
	a     tile.Block
	steps int
	units tile.Slice
	// Reflection j is I − conj(weights[j])·u·uᴴ, where u starts with heads[j].
	heads, weights tile.Slice
}

// FactorQR factors the first n columns of a, and flags them unless they are finite. Only withQ can Q be formed.
func FactorQR(k *tile.Kernel, a tile.Block, n int, withQ bool) QR {
	f := QR{k: k, a: a, steps: min(a.Rows, n), units: k.NewSlice(k.DType.Real(), a.Cols)}
	if withQ {
		f.heads, f.weights = k.NewSlice(k.DType, f.steps), k.NewSlice(k.DType, f.steps)
	}
	f.equilibrate()
	a.EachStep(f.steps, func(j tile.Index) {
		first, tail := a.Split(j)
		beta, head, weight := reflector(k, first, tail.Squares())
		tail.With(j, head).Subtract(onward(j.Plus(1), n), weight.Mul)
		if a.SetDiagonal(j, beta); withQ {
			k.Alone(func() {
				f.heads.Set(j, head)
				f.weights.Set(j, weight)
			})
		}
	})
	return f
}

// equilibrate finds the units. What is not finite stays so, and reaches R.
func (f QR) equilibrate() {
	reciprocals := f.k.NewSlice(f.k.DType.Real(), f.a.Cols)
	larger := func(largest, x tile.Scalar) tile.Scalar { return x.AbsMax().Max(largest) }
	f.a.Measure(tile.All, larger, tile.Scalar.Max, func(j tile.Index, largest tile.Scalar) {
		unit, reciprocal := largest.Magnitude()
		f.units.Set(j, unit)
		reciprocals.Set(j, reciprocal)
	})
	f.a.Map(func(_, j tile.Index, x tile.Scalar) tile.Scalar {
		f.k.CheckInputNumber(x)
		return x.Mul(reciprocals.At(j))
	})
}

// reflector is Householder for a vector u that is left as it is, but for its head: (I − weight·u·uᴴ)·x is β·e₁.
func reflector(k *tile.Kernel, first, squares tile.Scalar) (beta, head, weight tile.Scalar) {
	re, zero := first.Real(), k.Real(0)
	if squares = squares.AddSquare(first.Imag()); squares.IsZero() {
		return re, zero, zero
	}
	beta = withSignOf(k, re, squares.AddSquare(re).ModerateRoot()).Neg()
	if head = first.Sub(beta); first.IsComplex() {
		weight = head.ModerateReciprocal().Mul(beta.Neg().ModerateReciprocal())
	} else {
		weight = head.Mul(beta.Neg()).ModerateReciprocal()
	}
	reflects := significant(k, squares)
	return reflects.Pick(beta, re), reflects.Pick(head, zero), reflects.Pick(weight, zero)
}

// R gives R times a power of two, from the block's elements. It flags the matrix if that overflows.
func (f QR) R(scale tile.Scalar) tile.Elementwise {
	k := f.k
	return func(i, j tile.Index, x tile.Scalar) tile.Scalar {
		x = k.Less(j, i).Pick(k.Element(0), x.Mul(f.units.At(j).Mul(scale)))
		k.CheckResult(x)
		return x
	}
}

// Packed gives the block's elements as LAPACK's geqrf leaves them, and its tau: reflection j is I − tau(j)·v·vᴴ,
// where v starts with a 1 that is not stored. It needs withQ, and Q can no longer be formed.
func (f QR) Packed() (elements tile.Elementwise, tau func(j tile.Index) tile.Scalar) {
	k, r := f.k, f.R(f.k.Real(1))
	k.ForAll(tile.Below(f.steps), func(j tile.Index) {
		head := f.heads.At(j)
		f.weights.Set(j, f.weights.At(j).Conj().Mul(head.AbsSquared()))
		f.heads.Set(j, head.NonZero().Pick(head.ModerateReciprocal(), k.Element(0)))
	})
	return func(i, j tile.Index, x tile.Scalar) tile.Scalar {
		return k.Less(j, i).Pick(x.Mul(f.heads.At(k.Clamp(j, 0, f.steps-1))), r(i, j, x))
	}, f.weights.At
}

// Reciprocal returns the power of two that brings the largest element of A near 1.
func (f QR) Reciprocal() tile.Scalar {
	_, reciprocal := f.k.Fold(tile.Below(f.a.Cols), f.k.Real(0), func(j tile.Index, largest tile.Scalar) tile.Scalar {
		return f.units.At(j).Max(largest)
	}).Magnitude()
	return reciprocal
}

// FormQ overwrites the first columns of the block, no fewer than there are reflections, with those of Q
// (LAPACK's ung2r).
func (f QR) FormQ(cols int) {
	k := f.k
	identity := func(i, j tile.Index) tile.Scalar { return k.Equal(i, j).Pick(k.Element(1), k.Element(0)) }
	f.a.Map(func(i, j tile.Index, x tile.Scalar) tile.Scalar {
		return k.Less(j, i).And(k.Less(j, tile.At(f.steps))).Pick(x, identity(i, j))
	})
	f.a.EachStepBack(f.steps, func(j tile.Index) {
		head, weight := f.heads.At(j), f.weights.At(j).Conj()
		_, tail := f.a.Split(j)
		u, multiple := tail.With(j, head), weight.Mul(head.Conj())
		u.Subtract(onward(j.Plus(1), cols), weight.Mul)
		u.Replace(j, func(i tile.Index, x tile.Scalar) tile.Scalar { return identity(i, j).SubMul(x, multiple) })
	})
}

// Itself gives the elements of a block as they are.
func Itself(_, _ tile.Index, x tile.Scalar) tile.Scalar { return x }

// PseudoInverse returns the pseudo-inverse of an operand that is not wide, as R⁺·Qᴴ. Singular values up to
// cutoff times the largest count as zero.
func PseudoInverse(k *tile.Kernel, from tile.Operand, cutoff tile.Scalar) tile.Columns {
	m, n := from.Dims()
	r, x := k.NewArray(n, n), k.NewArray(n, m)
	a := k.LoadBlock(from.AllRows(), n, from)
	f := FactorQR(k, a, n, true)
	scale := f.Reciprocal()
	a.CopyTo(r, f.R(scale))
	f.FormQ(n)
	a.CopyTo(x.T(), func(_, _ tile.Index, x tile.Scalar) tile.Scalar { return x.Conj() })
	triangle{k, r, sumOf(k, columnSquares(k, r), n), cutoff}.solve(x, nil)
	return func(j tile.Index) func(tile.Index) tile.Scalar {
		return func(i tile.Index) tile.Scalar {
			y := x.At(i, j).Mul(scale)
			k.CheckResult(y)
			return y
		}
	}
}
