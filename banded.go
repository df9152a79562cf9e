package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

const (
	// MaxBandwidth is the most diagonals that [BandSolve] takes on either side of the main one.
	MaxBandwidth = op.MaxBandwidth
	// MaxLength is the largest order that [Tridiag] and [BandSolve] take.
	MaxLength = op.MaxLength
)

// Tridiag returns X with A·X = B, for each tridiagonal n×n matrix and n×k matrix of b (LAPACK's gtsv). It exchanges
// rows, so A may be indefinite or have zeros on its diagonal. A zero pivot flags a system as [Singular].
//
// The diagonals are count×n×1, and row i of A is dl[i], d[i], du[i]. The entries dl[0] and du[n−1] are never read,
// and may be left out: as in LAPACK, dl and du may have n−1 entries. Any strides will do; Strides{Matrix: 1, Row:
// count} interleaves the systems. One matrix, or one diagonal, broadcasts against a larger batch.
//
// It takes [Periodic]. Into(b) works in place.
func Tridiag[T Scalar](ctx context.Context, dl, d, du, b *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.Tridiag, inputs{dl.array(), d.array(), du.array(), b.array()}, options)
}

// Periodic makes [Tridiag] take dl[0] as A[0,n−1] and du[n−1] as A[n−1,0]. Below order 3 they add to the entries
// that are there.
func Periodic() Option { return Option{kind: periodicOption} }

// BandSolve returns X with A·X = B, for each banded n×n matrix and n×k matrix of b (LAPACK's gbsv), with partial
// pivoting. A has kl diagonals below the main one and ku above, each at most [MaxBandwidth].
//
// As in SciPy's solve_banded, ab is count×(kl+ku+1)×n, and ab[ku+i−j, j] is A[i,j]. Its corners, which lie outside
// A, are never read. A zero pivot flags a system as [Singular]. Into(b) works in place.
func BandSolve[T Scalar](ctx context.Context, kl, ku int, ab, b *Batch[T], options ...Option) (*Batch[T], error) {
	call := engine.Call{Op: op.BandSolve, Inputs: inputs{ab.array(), b.array()}, Band: op.Band{Lower: kl, Upper: ku}}
	out, err := runCall(ctx, &call, options)
	return (*Batch[T])(out[0]), err
}
