package algo

import "github.com/manymat/manymat/internal/tile"

// schurForm is Z·T·Zᴴ with a unitary Z. A complex T is upper triangular. A real T has a block [a b; c a]
// with b·c < 0 on its diagonal for each pair of complex eigenvalues.
type schurForm struct {
	k *tile.Kernel
	// Unless the form is whole, there is no z, and only the diagonal blocks of t are kept up.
	whole bool
	t, z  tile.Array
	// values are in the order of the diagonal. The first of a pair has the positive imaginary part.
	values tile.Slice
}

// triangularize overwrites a matrix of the working size with its T.
func triangularize(k *tile.Kernel, a tile.Array, whole bool) schurForm {
	n := a.Rows
	f := schurForm{k: k, whole: whole, t: a}
	if whole {
		f.z = k.NewArray(n, n)
	}
	f.hessenberg()
	f.francis()
	f.values = k.NewSlice(k.DType.Complex(), n)
	assign(k, f.values, tile.Below(n), a.Diagonal(0).At)
	if !k.DType.IsComplex() {
		k.Each(tile.Below(n-1), f.standardize)
	}
	return f
}

// hessenberg makes t zero below its first subdiagonal (LAPACK's gehd2), and starts z.
func (f schurForm) hessenberg() {
	k, n := f.k, f.t.Rows
	r := newReduction(k, f.t, 1, k.NewSlice(k.DType.Real(), n), k.NewSlice(k.DType, n))
	k.Each(tile.Below(n-1), func(j tile.Index) { r.reflect(f.t, tile.Below(n), r.clearAndReflect(j)) })
	if f.whole {
		r.accumulate(f.z)
	}
	k.Each(tile.Below(n-1), func(j tile.Index) {
		beta := r.beta.At(j)
		assign(k, f.t.Column(j), onward(j.Plus(1), n), func(i tile.Index) tile.Scalar {
			return k.Equal(i, j.Plus(1)).Pick(beta, k.Element(0))
		})
	})
}

// standardize finds the eigenvalues of a real block of order 2 that starts in row j, if there is one, and
// rotates it to its standard form or to a triangle.
func (f schurForm) standardize(j tile.Index) {
	k, t, next := f.k, f.t, j.Plus(1)
	m := blockAt(t, j)
	isBlock := m.c.NonZero()
	k.If(isBlock, func() {
		first, second := m.eigenvalues(k)
		k.Alone(func() {
			f.values.Set(j, isBlock.Pick(first, f.values.At(j)))
			f.values.Set(next, isBlock.Pick(second, f.values.At(next)))
		})
		if !f.whole {
			return
		}
		standard, g := m.standard(k, isBlock)
		k.ForAll(onward(j.Plus(2), t.Cols), func(i tile.Index) { g.mix(t.T(), i, j) })
		k.ForAll(tile.Between(tile.At(0), j), func(i tile.Index) { g.mix(t, i, j) })
		k.ForAll(tile.Below(t.Rows), func(i tile.Index) { g.mix(f.z, i, j) })
		k.Alone(func() {
			t.Set(j, j, isBlock.Pick(standard.a, m.a))
			t.Set(j, next, isBlock.Pick(standard.b, m.b))
			t.Set(next, j, isBlock.Pick(standard.c, m.c))
			t.Set(next, next, isBlock.Pick(standard.d, m.d))
		})
	})
}

// adjoint returns a copy that is the form of Aᴴ, with the eigenvalues in the opposite order.
func (f schurForm) adjoint() schurForm {
	k, n, original := f.k, f.t.Rows, f.values
	f.t = copyOf(k, f.t.Reversed().T().Reversed(), tile.Scalar.Conj)
	f.z = copyOf(k, f.z.Reversed(), same)
	f.values = k.NewSlice(k.DType.Complex(), n)
	assign(k, f.values, tile.Below(n), func(i tile.Index) tile.Scalar { return original.At(k.Mirror(i, n)).Conj() })
	return f
}
