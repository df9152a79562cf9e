package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/op"
)

// Det returns the determinant of each n×n matrix of a, as a batch of count×1×1, through the LU
// factorisation with partial pivoting. A singular matrix has determinant 0 and is not flagged. A determinant
// that is too large for T is flagged as [Overflow]; [SLogDet] has no such limit.
func Det[T Scalar](ctx context.Context, a *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.Det, inputs{a.array()}, options)
}

// SLogDet returns the determinant of each n×n matrix of a as sign·exp(logAbs), in two batches of
// count×1×1. The sign is 1 or -1, or of modulus 1 if T is complex. A singular matrix gives 0 and -Inf, and
// is not flagged.
//
// R is the type of T's real part, and must be written out: SLogDet[float64](ctx, a).
func SLogDet[R Real, T Scalar](ctx context.Context, a *Batch[T], options ...Option) (sign *Batch[T], logAbs *Batch[R], err error) {
	out, err := runFor[R](ctx, op.SLogDet, 1, a, options)
	return (*Batch[T])(out[0]), (*Batch[R])(out[1]), err
}
