package algo

import "github.com/manymat/manymat/internal/tile"

// Covariance returns the lower triangle of weight·X·Xᴴ + loading·I, where the columns of X are the
// samples (BLAS's herk). It flags the matrix unless that is finite.
func Covariance(k *tile.Kernel, samples tile.Series, weight, loading tile.Scalar) tile.Matrix {
	c := k.Gram(samples)
	c.Scale(weight)
	c.MapDiagonal(func(x tile.Scalar) tile.Scalar { return x.Real().Add(loading) })
	k.FailUnlessFinite(c, samples)
	return c.Matrix
}
