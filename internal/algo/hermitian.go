package algo

import "github.com/manymat/manymat/internal/tile"

// Spectrum holds eigenvalues or singular values in their final order, and the vectors that were wanted.
type Spectrum struct {
	Values      func(j tile.Index) tile.Scalar
	Left, Right tile.Columns
}

// HermitianEigen returns the eigenvalues, in ascending order, of the Hermitian matrix whose lower triangle
// is in a, and on request orthonormal eigenvectors (LAPACK's heev). It destroys a.
func HermitianEigen(k *tile.Kernel, a tile.Array, vectors bool) (s Spectrum) {
	mirror(k, a)
	values, order := diagonalize(k, a, normalize(k, a, workingExponent(k), k.CheckInputNumber), vectors)
	if s.Values = values; vectors {
		x, _ := orient(k, a.Columns(), k.DType, a.Rows, a.Rows, hasUnit)
		s.Right = order.columns(x)
	}
	return s
}

// diagonalize returns the sorted eigenvalues of 2^e times a, which is Hermitian and of the working size.
// It leaves the eigenvectors in a, if they are wanted, but not yet in order.
func diagonalize(k *tile.Kernel, a tile.Array, e tile.Int, vectors bool) (vector, ordering) {
	t := newBand(k, a.Rows)
	reflections := tridiagonalize(k, a, t)
	var z *basis
	if vectors {
		reflections.accumulate(a)
		z = newBasis(k, a)
	}
	iterate(k, t.d, t.e, 2, func(w window) { t.symmetricSweep(w, z) })
	order, scale := sorted(k, a.Rows, t.d.At), restore(k, e)
	return order.values(func(i tile.Index) tile.Scalar { return scale(t.d.At(i)) }), order
}

// tridiagonalize stores Qᴴ·A·Q in t, and returns the reflections whose product is Q (LAPACK's hetd2).
func tridiagonalize(k *tile.Kernel, a tile.Array, t band) reduction {
	n := a.Rows
	v, w := k.NewSlice(k.DType, n), k.NewSlice(k.DType, n)
	r := newReduction(k, a, 1, t.e, w)
	k.Each(tile.Below(n-1), func(j tile.Index) {
		h := r.clear(j)
		if h.tau.IsZero() {
			return
		}
		// Hᴴ·A·H = A − v·wᴴ − w·vᴴ, where w = τ·A·v − ½|τ|²·(vᴴ·A·v)·v.
		multiply(k, w, a, h.span, h.span, h.v)
		form := k.Fold(h.span, k.Real(0), func(i tile.Index, sum tile.Scalar) tile.Scalar {
			return sum.AddMul(h.v(i).Conj(), w.At(i)).Real()
		})
		excess := form.Mul(h.tau.AbsSquared().Mul(k.Real(0.5)))
		k.ForAll(h.span, func(i tile.Index) {
			v.Set(i, h.v(i))
			w.Set(i, w.At(i).Mul(h.tau).SubMul(excess, v.At(i)))
		})
		k.Pass(h.span, h.span, func(c tile.Index) func(tile.Index) {
			vc, wc := v.At(c).Conj(), w.At(c).Conj()
			return func(i tile.Index) { a.Set(i, c, a.At(i, c).SubMul(v.At(i), wc).SubMul(w.At(i), vc)) }
		})
	})
	assign(k, t.d, tile.Below(n), func(i tile.Index) tile.Scalar { return a.At(i, i).Real() })
	return r
}

// symmetricSweep does a step of the implicit QR iteration with Wilkinson's shift (LAPACK's steqr).
func (t band) symmetricSweep(w window, z *basis) {
	k, d, e := w.k, t.d, t.e
	k.Relay(w.steps, func() func(tile.Index) {
		corner, beside := d.At(w.last), e.At(w.last.Plus(-1))
		half := d.At(w.last.Plus(-1)).Sub(corner).Mul(k.Real(0.5))
		far := half.Add(withSignOf(k, half, beside.Mul(beside).AddMul(half, half).ModerateRoot()))
		shift := corner.SubMul(beside.Mul(beside), far.ModerateReciprocal())

		// Step j rotates the bulge into the entry before it.
		before, bulge := k.NewVariable(k.Real(0)), k.NewVariable(k.Real(0))
		return func(j tile.Index) {
			starts, continues := w.at(j)
			previous, next := j.Plus(-1), j.Plus(1)
			upper, lower, between, after := d.At(j), d.At(next), e.At(j), e.At(next)
			g, r := givens(k, starts.Pick(upper.Sub(shift), before.Get()), starts.Pick(between, bulge.Get()), starts.Or(continues))
			z.note(j, g)

			change := lower.Sub(upper).Mul(g.s).AddMul(between.Add(between), g.c)
			before.Set(between.Neg().AddMul(change, g.c))
			bulge.Set(after.Mul(g.s))
			e.Set(previous, continues.Pick(r, e.At(previous)))
			d.Set(j, upper.AddMul(change, g.s))
			d.Set(next, lower.SubMul(change, g.s))
			e.Set(j, before.Get())
			e.Set(next, after.Mul(g.c))
		}
	}, rotations(z)...)
}
