package algo

import "github.com/manymat/manymat/internal/tile"

// PencilEigen is HermitianEigen for A·x = λ·B·x, where B is positive definite (LAPACK's hegv). The
// vectors X have Xᴴ·B·X = I. It destroys a and b.
func PencilEigen(k *tile.Kernel, a, b tile.Array, vectors bool) (s Spectrum) {
	mirror(k, a)
	mirror(k, b)
	// With a small A and a large B, there is room for the condition number of B.
	ofA, ofB := normalize(k, a, 0, k.CheckInputNumber), normalize(k, b, workingExponent(k), k.CheckInputNumber)
	l := factorMetric(k, b)

	// With B = L·Lᴴ, the eigenvalues are those of L⁻¹·A·L⁻ᴴ, and its eigenvectors are Lᴴ·x.
	l.solve(a, same)
	l.solve(a.T(), tile.Scalar.Conj)
	mirror(k, a)
	values, order := diagonalize(k, a, ofA.Sub(ofB).Add(normalize(k, a, workingExponent(k), k.CheckResult)), vectors)
	if s.Values = values; vectors {
		l.backward().solve(a.T().Reversed().T(), tile.Scalar.Conj)
		scale := restore(k, k.Int(0).Sub(ofB).Half())
		transform(k, a, func(_, _ tile.Index, x tile.Scalar) tile.Scalar { return scale(x) })
		x, _ := orient(k, a.Columns(), k.DType, a.Rows, a.Rows, keepAny)
		s.Right = order.columns(x)
	}
	return s
}

// metricFactor is a lower triangle, with the reciprocals of its real diagonal in place of that.
type metricFactor struct {
	k    *tile.Kernel
	l    tile.Array
	work tile.Slice
}

// factorMetric overwrites b with its Cholesky factor, column by column.
func factorMetric(k *tile.Kernel, b tile.Array) metricFactor {
	w := k.NewSlice(k.DType, b.Rows)
	k.Each(tile.Below(b.Rows), func(j tile.Index) {
		rest, column := onward(j, b.Rows), b.Column(j)
		multiply(k, w, b, rest, tile.Between(tile.At(0), j), vector(b.T().Column(j).At).conj())
		_, reciprocal := positiveRoot(k, column.At(j).Sub(w.At(j)), j)
		assign(k, column, rest, func(i tile.Index) tile.Scalar {
			return k.Equal(i, j).Pick(reciprocal, column.At(i).Sub(w.At(i)).Mul(reciprocal))
		})
	})
	return metricFactor{k, b, w}
}

// backward returns Lᵀ with its rows and columns in the opposite order, which is a lower triangle again.
func (f metricFactor) backward() metricFactor {
	f.l = f.l.Reversed().T().Reversed()
	return f
}

// solve overwrites x with M⁻¹·X, where M has the elements of(L), row by row.
func (f metricFactor) solve(x tile.Array, of func(tile.Scalar) tile.Scalar) {
	k, all := f.k, tile.Below(x.Cols)
	k.Each(tile.Below(x.Rows), func(i tile.Index) {
		row, reciprocal := x.T().Column(i), f.l.At(i, i).Real()
		multiply(k, f.work, x.T(), all, tile.Between(tile.At(0), i), func(j tile.Index) tile.Scalar { return of(f.l.At(i, j)) })
		assign(k, row, all, func(j tile.Index) tile.Scalar { return row.At(j).Sub(f.work.At(j)).Mul(reciprocal) })
	})
}
