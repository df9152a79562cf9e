package algo

import "github.com/manymat/manymat/internal/tile"

// SVD returns the singular values of a, in descending order, and on request vectors for which
// A = Left·diag(Values)·Rightᵀ (LAPACK's gesvd). It destroys a.
func SVD(k *tile.Kernel, a tile.Array, vectors bool) (s Spectrum) {
	wide := a.Rows < a.Cols
	if wide {
		a = a.T()
	}
	n, scale := a.Cols, restore(k, normalize(k, a, workingExponent(k), k.CheckInputNumber))

	// Reflections of the columns and the rows, in turn, leave a real bidiagonal matrix (LAPACK's gebd2).
	b, work := newBand(k, n), k.NewSlice(k.DType, a.Rows)
	ofColumns, ofRows := newReduction(k, a, 0, b.d, work), newReduction(k, a.T(), 1, b.e, work)
	k.Each(tile.Below(n-1), func(j tile.Index) {
		ofColumns.clearAndReflect(j)
		ofRows.clearAndReflect(j)
	})
	ofColumns.clear(tile.At(n - 1))

	var u, v *basis
	if vectors {
		u, v = newBasis(k, a), newBasis(k, k.NewArray(n, n))
		ofRows.accumulate(v.vectors)
		ofColumns.accumulate(u.vectors)
	}
	iterate(k, b.d, b.e, 2, func(w window) { b.bidiagonalSweep(w, u, v) })

	order := sorted(k, n, func(i tile.Index) tile.Scalar { return b.d.At(i).Abs().Neg() })
	s.Values = order.values(func(i tile.Index) tile.Scalar { return scale(b.d.At(i).Abs()) })
	if !vectors {
		return s
	}
	if wide {
		u, v = v, u
	}
	left, phase := orient(k, u.vectors.Columns(), k.DType, u.vectors.Rows, n, hasUnit)
	s.Left, s.Right = order.columns(left), order.columns(func(j tile.Index) func(tile.Index) tile.Scalar {
		factor := withSignOf(k, b.d.At(j), phase(j).Conj())
		return func(i tile.Index) tile.Scalar { return v.vectors.At(i, j).Mul(factor) }
	})
	return s
}

// bidiagonalShift returns the smaller singular value of the window's last block of order 2 (LAPACK's las2),
// and whether the window is so near to singular that the sweep should have no shift at all.
func (b band) bidiagonalShift(w window) (shift tile.Scalar, unshifted tile.Mask) {
	k, above := w.k, w.last.Plus(-1)
	f, g, h := b.d.At(above).Abs(), b.e.At(above), b.d.At(w.last).Abs()
	hypot := func(x tile.Scalar) tile.Scalar { return g.Mul(g).AddMul(x, x).ModerateRoot() }
	shift = f.Add(f).Mul(h).Mul(hypot(f.Add(h)).Add(hypot(f.Sub(h))).ModerateReciprocal())

	least, most := k.NewVariable(h), k.NewVariable(h)
	k.Scan(w.steps, func(j tile.Index) {
		own, x := k.Within(j, w.own), b.d.At(j).Abs()
		least.Set(own.Pick(x, h).Min(least.Get()))
		most.Set(own.Pick(x.Add(b.e.At(j).Abs()), h).Max(most.Get()))
	})
	return shift, least.Get().Less(most.Get().Mul(k.PowerOfTwo(-k.Precision())))
}

// bidiagonalSweep does a step of the implicit QR iteration on Bᵀ·B (LAPACK's bdsqr). Without a shift it
// takes the form of Demmel and Kahan, which has no cancellation and moves a zero of the diagonal to the end.
func (b band) bidiagonalSweep(w window, u, v *basis) {
	k, d, e, zero := w.k, b.d, b.e, w.k.Real(0)
	k.Relay(w.steps, func() func(tile.Index) {
		shift, unshifted := b.bidiagonalShift(w)
		top, beside := d.At(w.first), e.At(w.first)
		_, scale := top.Abs().Max(shift).Magnitude()
		x0 := unshifted.Pick(top, top.Sub(shift).Mul(top.Add(shift).Mul(scale)))
		y0 := unshifted.Pick(beside, beside.Mul(top.Mul(scale)))

		// Step j finds weight·(x, y) in the row above it, and rotates columns to clear the y.
		x, y, weight := k.NewVariable(zero), k.NewVariable(zero), k.NewVariable(zero)
		return func(j tile.Index) {
			starts, continues := w.at(j)
			inside, previous, next := starts.Or(continues), j.Plus(-1), j.Plus(1)
			right, r := givens(k, starts.Pick(x0, x.Get()), starts.Pick(y0, y.Get()), inside)
			upper, between := right.of(d.At(j), e.At(j))
			between = unshifted.And(inside).Pick(zero, between)
			bulge, lower, after := d.At(next).Mul(right.s), d.At(next).Mul(right.c), e.At(next)
			e.Set(previous, continues.Pick(r.Mul(weight.Get()), e.At(previous)))

			left, upper := givens(k, upper, bulge, inside)
			newBetween, newLower := left.of(between, lower)
			x.Set(unshifted.Pick(lower, newBetween))
			y.Set(unshifted.Pick(after, after.Mul(left.s)))
			weight.Set(unshifted.Pick(left.s, k.Real(1)))
			d.Set(j, upper)
			d.Set(next, newLower)
			e.Set(j, newBetween)
			e.Set(next, after.Mul(left.c))
			u.note(j, left)
			v.note(j, right)
		}
	}, rotations(u, v)...)
}
