package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// QR factors each m×n matrix of a as A = Q·R by Householder reflections (LAPACK's geqrf and orgqr). With k the
// smaller of m and n, q is m×k with orthonormal columns, and r is k×n and upper triangular. The diagonal of R is
// real, and has LAPACK's signs.
//
// It takes [Complete].
func QR[T Scalar](ctx context.Context, a *Batch[T], options ...Option) (q, r *Batch[T], err error) {
	out, err := run(ctx, op.QR, inputs{a.array()}, options)
	return (*Batch[T])(out[0]), (*Batch[T])(out[1]), err
}

// QRR returns the R of [QR], without the work for Q.
func QRR[T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.QRR, inputs{a.array()}, options)
}

// LstSq solves A·X ≈ B by least squares, for each m×n matrix of a and m×k matrix of b (LAPACK's gelsd). Each column
// of the n×k matrix x is the vector of least norm that minimises ‖A·x − b‖², the 1×k residual holds those minima,
// and rank counts the singular values of A that are above the [Cutoff]. A deficient rank is not an error.
//
// Above [MaxOrder] columns, a matrix whose rank is in doubt may be finished on the CPU, so a call on a GPU's stream may
// wait. Such a matrix is flagged as [Singular] if both its sides are above [MaxSpectralOrder].
//
// It takes [Weights], [Ridge] and [Cutoff]. R is the type of T's real part, and must be written out:
// LstSq[float64](ctx, a, b).
func LstSq[R Real, T Scalar](ctx context.Context, a, b *Batch[T], options ...Option) (x *Batch[T], residual *Batch[R], rank *Batch[int32], err error) {
	if err := checkTypeArgument[R, T](op.LstSq, 1); err != nil {
		return nil, nil, nil, err
	}
	out, err := run(ctx, op.LstSq, inputs{a.array(), b.array()}, options)
	return (*Batch[T])(out[0]), (*Batch[R])(out[1]), (*Batch[int32])(out[2]), err
}

// PInv returns the n×m Moore-Penrose pseudo-inverse of each m×n matrix of a. It takes [Cutoff], and treats
// large matrices as [LstSq] does.
func PInv[T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.PInv, inputs{a.array()}, options)
}

// Complete makes [QR] return an m×m Q and an m×n R.
func Complete() Option { return Option{flags: op.Complete} }

// Weights makes [LstSq] minimise Σ wᵢ·|A·x − b|ᵢ², for each m×1 column of w. A weight that is negative or not
// finite flags its matrix as [NonFinite].
func Weights[R Real](w *Batch[R]) Option {
	return Option{kind: weightsOption, arrays: [engine.MaxOutputs]*engine.Array{w.array()}}
}

// Ridge makes [LstSq] add lambda·‖x‖² to what it minimises, and so to the residual. It must be finite, and not
// negative. The rank is then that of A with √lambda·I below it.
func Ridge(lambda float64) Option { return Option{flags: op.Ridge, number: widen(lambda)} }

// Cutoff makes [LstSq] and [PInv] take singular values up to ratio times the largest as zero. It must be finite, and
// not negative. The default is NumPy's: the type's machine epsilon times the longer side.
func Cutoff(ratio float64) Option { return Option{flags: op.Cutoff, number: widen(ratio)} }
