package manymat

import (
	"context"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// MatMul returns A·B for each m×k matrix of a and k×n matrix of b (BLAS's gemm). It follows IEEE arithmetic
// and flags nothing: an infinity or a NaN spreads along its row or column.
//
// It takes [Transpose], [ConjugateTranspose], [TransposeB], [ConjugateTransposeB], [Alpha] and [Plus], which
// together give α·op(A)·op(B) + β·C. With Plus(beta, c), Into(c) works in place.
func MatMul[T Scalar](ctx context.Context, a, b *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.MatMul, inputs{a.array(), b.array()}, options)
}

// Cov returns the covariance matrix of each n×k matrix of data, whose rows are variables and whose columns are
// samples. As with NumPy's cov, it removes each row's mean from X and returns X·Xᴴ/(k−1). The result is n×n and
// exactly Hermitian.
//
// It takes [Uncentered], [DDoF] and [Loading], and [Transpose] or [ConjugateTranspose] if the samples are rows.
func Cov[T Scalar](ctx context.Context, data *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.Cov, inputs{data.array()}, options)
}

// CovInv returns the inverse of each matrix that [Cov] would, without storing those. Unless
// [Loading] is positive, it is an error to have too few samples for full rank: n+1, or n if [Uncentered]. A
// pivot that is not positive flags a matrix as [NotPositiveDefinite].
//
// It takes the options of Cov, and [WithRCond].
func CovInv[T Scalar](ctx context.Context, data *Batch[T], options ...Option) (*Batch[T], error) {
	return runOne[T](ctx, op.CovInv, inputs{data.array()}, options)
}

// TransposeB makes [MatMul] use Bᵀ in place of B.
func TransposeB() Option { return Option{flags: op.TransposeB} }

// ConjugateTransposeB makes [MatMul] use Bᴴ in place of B.
func ConjugateTransposeB() Option { return Option{flags: op.TransposeB | op.ConjugateB} }

// Alpha makes [MatMul] multiply the product by alpha, rounded to the matrices' type. It must be finite, and real
// if they are.
func Alpha[T Scalar | int](alpha T) Option { return Option{flags: op.Alpha, number: widen(alpha)} }

// Plus makes [MatMul] add beta·C, for each m×n matrix of c. The factor must be finite. If it is zero, C may hold
// anything.
func Plus[T Scalar](beta T, c *Batch[T]) Option {
	return Option{kind: addendOption, flags: op.Beta, number: widen(beta), arrays: [engine.MaxOutputs]*engine.Array{c.array()}}
}

// Uncentered makes [Cov] and [CovInv] leave the mean in the samples. The divisor stays k−1 unless [DDoF] is given.
func Uncentered() Option { return Option{flags: op.Uncentered} }

// DDoF makes [Cov] and [CovInv] divide by k−ddof, in place of k−1. It must be from 0 to k−1.
func DDoF(ddof int) Option { return Option{flags: op.DDoF, given: ddof} }

// Loading makes [Cov] and [CovInv] add delta·I to the covariance. It must be finite, and not negative.
func Loading(delta float64) Option { return Option{flags: op.Loading, number: widen(delta)} }

// setCoefficient stores the option's number, if it has one.
func (o *Option) setCoefficient(c *op.Coefficients) {
	switch o.flags {
	case op.Alpha:
		c.Alpha = o.number
	case op.Beta:
		c.Beta = o.number
	case op.DDoF:
		c.DDoF = o.given
	case op.Loading:
		c.Loading = real(o.number)
	case op.Ridge:
		c.Ridge = real(o.number)
	case op.Cutoff:
		c.Cutoff = real(o.number)
	}
}

func widen[T Scalar | int](x T) complex128 {
	switch x := any(x).(type) {
	case int:
		return complex(float64(x), 0)
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	case complex64:
		return complex128(x)
	}
	return any(x).(complex128)
}
