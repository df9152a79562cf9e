package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/op"
)

// SVD factors each m×n matrix of a as A = U·diag(s)·Vᴴ, in the reduced form (LAPACK's gesvd). With k the
// smaller of m and n, u is m×k with orthonormal columns, s is k×1, descending and not negative, and vh is k×n
// with orthonormal rows. In each column of u, the entry of largest modulus is real and positive. The shorter
// side can be at most [MaxSpectralOrder].
//
// R is the type of T's real part, and must be written out: SVD[float64](ctx, a).
func SVD[R Real, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (u *Batch[T], s *Batch[R], vh *Batch[T], err error) {
	out, err := runFor[R](ctx, op.SVD, 1, a, options)
	return (*Batch[T])(out[0]), (*Batch[R])(out[1]), (*Batch[T])(out[2]), err
}

// SVDVals returns the singular values of [SVD], bit for bit, without the work for the vectors.
func SVDVals[R Real, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[R], error) {
	out, err := runFor[R](ctx, op.SVDVals, 0, a, options)
	return (*Batch[R])(out[0]), err
}
