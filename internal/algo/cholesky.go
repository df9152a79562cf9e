package algo

import (
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Cholesky overwrites the lower triangle a with L, where A = L·Lᴴ (LAPACK's potrf). A pivot that is
// not positive flags the matrix. No other check is needed: an overflow makes a later pivot fail.
func Cholesky(k *tile.Kernel, a tile.Matrix) { cholesky(k, a, positiveRoot) }

// PartialCholesky is Cholesky, but the columns before a pivot that fails stay valid, as in LAPACK. The others
// become zero below the diagonal.
func PartialCholesky(k *tile.Kernel, a tile.Matrix) {
	cholesky(k, a, func(k *tile.Kernel, pivot tile.Scalar, j tile.Index) (root, reciprocal tile.Scalar) {
		root, reciprocal = positiveRoot(k, pivot, j)
		return k.Passed().Pick(root, pivot.Real()), k.Passed().Pick(reciprocal, k.Real(0))
	})
}

func cholesky(k *tile.Kernel, a tile.Matrix, rootOf func(*tile.Kernel, tile.Scalar, tile.Index) (root, reciprocal tile.Scalar)) {
	a.EachStep(func(j tile.Index) {
		column := a.Column(j, j.From())
		root, reciprocal := rootOf(k, column.At(j), j)
		l := column.Mul(reciprocal)
		below := l.Only(j.After())
		a.SubOuter(below, below.Adjoint())
		a.SetColumn(j, l.With(j, root))
	})
}

// positiveRoot returns the square root of the pivot of step j and its reciprocal, or flags the matrix.
func positiveRoot(k *tile.Kernel, pivot tile.Scalar, j tile.Index) (root, reciprocal tile.Scalar) {
	k.FailUnless(pivot.Real().Positive(), status.NotPositiveDefinite, j)
	return pivot.Real().RootAndReciprocal()
}
