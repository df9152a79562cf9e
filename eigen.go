package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/spectrum"
)

// MaxSpectralOrder is the largest order that the eigenvalue operations take, and the largest shorter side for [SVD] and
// [SVDVals]. Above order 256, or 144 if they are [Reproducible], or with a longer side above [MaxSide], they compute on
// the CPU wherever the data lies, and a call on a GPU's stream waits for that stream and returns when it is done. Without
// a stream, they also do so for a few matrices above [MaxOrder].
const MaxSpectralOrder = spectrum.MaxOrder

// Eigh returns the eigenvalues and eigenvectors of each Hermitian n×n matrix of a (LAPACK's heev). It uses
// only the lower triangle of A, and takes the diagonal as real. The values are n×1 and ascend. Column j of
// vectors belongs to value j. The columns are orthonormal, and in each the entry of largest modulus is real
// and positive.
//
// R is the type of T's real part, and must be written out: Eigh[float64](ctx, a).
//
// It takes [Upper] and [Generalized]. Into(nil, a) works in place.
func Eigh[R Real, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (values *Batch[R], vectors *Batch[T], err error) {
	out, err := runFor[R](ctx, op.Eigh, 0, a, options)
	return (*Batch[R])(out[0]), (*Batch[T])(out[1]), err
}

// EigValsH returns the values of [Eigh], bit for bit, without the work for the vectors.
//
// It takes [Upper] and [Generalized].
func EigValsH[R Real, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[R], error) {
	out, err := runFor[R](ctx, op.EigValsH, 0, a, options)
	return (*Batch[R])(out[0]), err
}

// Eig returns the eigenvalues and right eigenvectors of each n×n matrix of a, by balancing and the QR
// algorithm (LAPACK's geev). Both are complex, also for a real matrix.
//
// The values are n×1, ordered by ascending real part, then by ascending modulus of the imaginary part, and
// then with the positive imaginary part first. Column j of vectors belongs to value j. It has a 2-norm of 1,
// and its entry of largest modulus is real and positive. The columns of a defective matrix are nearly dependent.
//
// For a real matrix, the values of a complex pair are adjacent, and they and their vectors are exact
// conjugates. A real value and its vector have imaginary parts of exactly zero.
//
// C is the complex type of T's precision, and must be written out: Eig[complex128](ctx, a).
//
// It takes [WithLeftVectors].
func Eig[C Complex, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (values, vectors *Batch[C], err error) {
	out, err := runFor[C](ctx, op.Eig, 0, a, options)
	return (*Batch[C])(out[0]), (*Batch[C])(out[1]), err
}

// EigVals returns the values of [Eig] without the work for the vectors. They have the same bits, unless
// Eig had to solve a matrix again without scaling it.
func EigVals[C Complex, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[C], error) {
	out, err := runFor[C](ctx, op.EigVals, 0, a, options)
	return (*Batch[C])(out[0]), err
}

// Schur factors each n×n matrix of a as A = Z·T·Zᴴ, with Z unitary (LAPACK's gees). For a complex matrix, T is
// upper triangular, with the eigenvalues on its diagonal in no particular order. For a real one, Z and T are
// real, and each complex pair is a 2×2 block on the diagonal of T, whose diagonal entries are equal and whose
// others have opposite signs.
//
// Into(a) and Into(nil, a) work in place.
func Schur[T Scalar](ctx context.Context, a *Batch[T], options ...Option) (t, z *Batch[T], err error) {
	out, err := run(ctx, op.Schur, inputs{a.array()}, options)
	return (*Batch[T])(out[0]), (*Batch[T])(out[1]), err
}
