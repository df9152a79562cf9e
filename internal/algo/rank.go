package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// triangle is the R of a least-squares problem: upper triangular, with a real diagonal and zeros below it. Its
// singular values up to cutoff times the largest count as zero.
type triangle struct {
	k *tile.Kernel
	r tile.Array
	// squares is the square of its Frobenius norm, which is far from the ends of the range unless it is 0 or NaN.
	squares, cutoff tile.Scalar
}

// columnSquares returns the sum of squares of each column of an array that is zero below its diagonal.
func columnSquares(k *tile.Kernel, a tile.Array) tile.Slice {
	squares := k.NewSlice(k.DType.Real(), a.Cols)
	assign(k, squares, tile.Below(a.Cols), func(j tile.Index) tile.Scalar {
		return squaresOf(k, a.Column(j).At, tile.Between(tile.At(0), k.Clamp(j.Plus(1), 0, a.Rows)))
	})
	return squares
}

func squaresOf(k *tile.Kernel, x vector, s tile.Span) tile.Scalar {
	return k.Fold(s, k.Real(0), func(i tile.Index, sum tile.Scalar) tile.Scalar { return sum.AddSquare(x(i)) })
}

func sumOf(k *tile.Kernel, x tile.Slice, n int) tile.Scalar {
	return k.Fold(tile.Below(n), k.Real(0), func(i tile.Index, sum tile.Scalar) tile.Scalar { return sum.Add(x.At(i)) })
}

func isFinite(k *tile.Kernel, x tile.Scalar) tile.Mask { return x.Less(k.Real(math.Inf(1))) }

// solve overwrites C with the least-squares solution of R·X = C that has the least norm, and returns the rank.
// It adds the squares of each column's residual to a slice, if there is one. It destroys R.
//
// Substitution is right if the rank is full, and ‖R‖·‖R⁻¹‖ in the Frobenius norm is never less than the
// condition number. So a matrix is cleared only by an upper bound on that: first one that takes n² operations, then
// the norm itself. The SVD decides on the rest.
func (t triangle) solve(c tile.Array, residuals *tile.Slice) (rank tile.Int) {
	k, n := t.k, t.r.Rows
	reciprocals := k.NewSlice(k.DType.Real(), n)
	assign(k, reciprocals, tile.Below(n), func(j tile.Index) tile.Scalar {
		pivot := t.r.At(j, j).Real()
		return pivot.NonZero().Pick(pivot.Reciprocal(), k.Real(math.Inf(1)))
	})
	found := k.NewIntVariable(k.Int(n))
	suspect := t.doubts(t.inverseBound(reciprocals))
	k.IfRarely(suspect, func() {
		inverse := t.inverseSquares(reciprocals)
		doubtful := suspect.And(t.doubts(inverse))
		k.Seldom(doubtful, func() {
			s := t.decompose(doubtful)
			found.Set(doubtful.PickInt(s.rank, k.Int(n)))
			// Where the rank is full after all, substitution is the more accurate: it minds no scaling of the columns.
			replaced := doubtful.And(s.rank.Less(k.Int(n)).Or(isFinite(k, inverse).Not()))
			s.solve(c, residuals, replaced)
			transform(k, t.r, func(_, _ tile.Index, x tile.Scalar) tile.Scalar { return replaced.Pick(k.Element(0), x) })
			assign(k, reciprocals, tile.Below(n), func(j tile.Index) tile.Scalar { return replaced.Pick(k.Real(1), reciprocals.At(j)) })
		})
	})
	substituteBack(k, t.r.At, reciprocals.At, c)
	return found.Get()
}

// doubts reports whether the rank may be deficient, given at least the square of the norm of R⁻¹. The margin
// is for the rounding errors in that. A matrix that is not finite has been flagged, and needs no more work.
func (t triangle) doubts(inverse tile.Scalar) tile.Mask {
	k := t.k
	limit := t.cutoff.Max(k.Real(math.Ldexp(float64(t.r.Rows), -k.Precision())))
	return inverse.Mul(t.squares).Mul(limit).Mul(limit).Less(k.Real(0.25)).Not().And(isFinite(k, t.squares))
}

// substituteBack overwrites C with U⁻¹·C, given U above its diagonal and the reciprocals of that.
func substituteBack(k *tile.Kernel, u func(i, j tile.Index) tile.Scalar, reciprocal vector, c tile.Array) {
	k.EachBack(c.Rows-1, func(above tile.Index) {
		j := above.Plus(1)
		k.Pass(tile.Below(c.Cols), tile.Between(tile.At(0), j), func(side tile.Index) func(tile.Index) {
			x := c.At(j, side).Mul(reciprocal(j))
			return func(i tile.Index) { c.Set(i, side, c.At(i, side).SubMul(u(i, j), x)) }
		})
	})
	transform(k, c, func(i, _ tile.Index, x tile.Scalar) tile.Scalar { return x.Mul(reciprocal(i)) })
}

// inverseBound returns a bound on the squared Frobenius norm of R⁻¹. The matrix with the moduli of R, negated
// above the diagonal, has an inverse that is nowhere smaller, and the row sums of that take one substitution.
func (t triangle) inverseBound(reciprocals tile.Slice) tile.Scalar {
	k, all := t.k, tile.Below(t.r.Rows)
	sums := k.NewSlice(k.DType.Real(), t.r.Rows)
	assign(k, sums, all, constant(k.Real(1)))
	substituteBack(k,
		func(i, j tile.Index) tile.Scalar { return modulusBound(k, t.r.At(i, j)).Neg() },
		func(j tile.Index) tile.Scalar { return reciprocals.At(j).Abs() }, sums.Array())
	return squaresOf(k, sums.At, all)
}

// modulusBound returns |x|, or up to 9% more.
func modulusBound(k *tile.Kernel, x tile.Scalar) tile.Scalar {
	if !x.IsComplex() {
		return x.Abs()
	}
	return x.AbsMax().AddMul(x.Real().Abs().Min(x.Imag().Abs()), k.Real(math.Sqrt2-1))
}

// inverseSquares returns the squared Frobenius norm of R⁻¹. It builds the transpose of that below the diagonal,
// where each column lacks the factor that is its reciprocal.
func (t triangle) inverseSquares(reciprocals tile.Slice) tile.Scalar {
	k, r, n := t.k, t.r, t.r.Rows
	k.EachBack(n-1, func(above tile.Index) {
		j := above.Plus(1)
		k.Pass(onward(j, n), tile.Between(tile.At(0), j), func(col tile.Index) func(tile.Index) {
			x := k.Equal(col, j).Pick(k.Element(1), r.At(col, j)).Mul(reciprocals.At(j))
			return func(i tile.Index) { r.Set(col, i, r.At(col, i).SubMul(r.At(i, j), x)) }
		})
	})
	rows := k.NewSlice(k.DType.Real(), n)
	assign(k, rows, tile.Below(n), func(j tile.Index) tile.Scalar {
		return squaresOf(k, func(i tile.Index) tile.Scalar {
			return k.Less(j, i).Pick(r.At(i, j), k.Equal(i, j).Pick(k.Element(1), k.Element(0))).Mul(reciprocals.At(j))
		}, onward(j, n))
	})
	return sumOf(k, rows, n)
}

// truncated is an SVD of which the first rank values count.
type truncated struct {
	Spectrum
	k    *tile.Kernel
	rank tile.Int
}

// decompose returns the SVD of R where it is wanted, and elsewhere that of zeros, which flags nothing.
func (t triangle) decompose(wanted tile.Mask) truncated {
	k, n := t.k, t.r.Rows
	a := k.NewArray(n, n)
	k.Pass(tile.Below(n), tile.Below(n), func(j tile.Index) func(tile.Index) {
		return func(i tile.Index) { a.Set(i, j, wanted.And(k.Less(i, j.Plus(1))).Pick(t.r.At(i, j), k.Element(0))) }
	})
	s := SVD(k, a, true)
	floor, rank := s.Values(tile.At(0)).Mul(t.cutoff), k.NewIntVariable(k.Int(0))
	k.Scan(tile.Below(n), func(j tile.Index) { rank.Set(floor.Less(s.Values(j)).PickInt(k.IntOf(j.Plus(1)), rank.Get())) })
	return truncated{s, k, rank.Get()}
}

// solve is triangle.solve, for the matrices where it is wanted.
func (s truncated) solve(c tile.Array, residuals *tile.Slice, wanted tile.Mask) {
	k, all, sides := s.k, tile.Below(c.Rows), tile.Below(c.Cols)
	counts := func(j tile.Index) tile.Mask { return k.IntOf(j).Less(s.rank) }
	product := func(x, y vector) tile.Scalar {
		return k.Fold(all, k.Element(0), func(i tile.Index, sum tile.Scalar) tile.Scalar { return sum.AddMul(x(i).Conj(), y(i)) })
	}
	// Row j holds the solution's part along vector j, or the residual's.
	parts := k.NewArray(c.Rows, c.Cols)
	k.ForAll(all, func(j tile.Index) {
		left, factor := s.Left(j), counts(j).Pick(s.Values(j).Reciprocal(), k.Real(1))
		k.Each(sides, func(side tile.Index) { parts.Set(j, side, product(left, c.Column(side).At).Mul(factor)) })
	})
	k.ForAll(all, func(i tile.Index) {
		k.Each(sides, func(side tile.Index) {
			x := product(
				func(j tile.Index) tile.Scalar { return s.Right(j)(i) },
				func(j tile.Index) tile.Scalar { return counts(j).Pick(parts.At(j, side), k.Element(0)) })
			c.Set(i, side, wanted.Pick(x, c.At(i, side)))
		})
	})
	if residuals != nil {
		assign(k, *residuals, sides, func(side tile.Index) tile.Scalar {
			return residuals.At(side).Add(squaresOf(k, func(j tile.Index) tile.Scalar {
				return wanted.And(counts(j).Not()).Pick(parts.At(j, side), k.Element(0))
			}, all))
		})
	}
}
