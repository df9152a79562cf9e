package engine

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/op"
)

// CheckSize returns an error unless the operation takes a first input of m×n. Its text continues the
// input's name.
func CheckSize(o *op.Operation, opts op.Options, m, n int) error {
	switch {
	case o.Inputs[0].Form == op.Square && m != n:
		return errorf(ErrShape, "is not square: its matrices are %d×%d", m, n)
	case min(m, n) == 0 && o.IsFit():
		return errorf(ErrShape, "has matrices of %d×%d, but needs at least one row and one column", m, n)
	}
	return checkLarge(o, opts, op.Size{M: m, N: n})
}

// CheckProduct returns an error unless a product or a covariance takes the size and the coefficients.
func CheckProduct(o *op.Operation, t array.DType, opts op.Options, c op.Coefficients, s op.Size) error {
	c = c.Resolved(opts)
	if err := c.Check(t); err != nil {
		return errorf(ErrOption, "%v", err)
	}
	if err := checkLarge(o, opts, s); err != nil {
		return err
	}
	if err := o.CheckSamples(s, opts, c); err != nil {
		return errorf(ErrShape, "%v", err)
	}
	return nil
}

// checkLarge returns an error if the size is too large both for a kernel and for the blocked algorithms.
func checkLarge(o *op.Operation, opts op.Options, s op.Size) error {
	switch side, has := blocked.Limit(o); {
	case !has:
		return CheckKernelSize(o, opts, s)
	case side == 0 || min(s.M, s.N) <= side:
		return nil
	case o.Inputs[0].Form == op.Square:
		return errorf(ErrShape, "has order %d, and the largest supported is %d", s.N, side)
	default:
		return errorf(ErrShape, "has matrices of %d×%d, and the shorter side can be at most %d", s.M, s.N, side)
	}
}

// CheckKernelSize returns an error if the size is too large for a single kernel. But for a product, its text
// continues the first input's name.
func CheckKernelSize(o *op.Operation, opts op.Options, s op.Size) error {
	switch m, n := s.M, s.N; {
	case o.Fits(opts, s):
		return nil
	case o.IsCovariance():
		return errorf(ErrShape, "the data has %d variables, and the most supported is %d; if those are samples, transpose it", m, op.MaxOrder)
	case o.IsProduct():
		return errorf(ErrShape, "the product is %d×%d, and its sides can be at most %d", m, s.Sides, op.MaxOrder)
	case o.Inputs[0].Form == op.Square:
		return errorf(ErrShape, "has order %d, and the largest supported is %d", n, op.MaxOrder)
	case o.IsFit():
		return errorf(ErrShape, "has %d columns, and the most supported is %d", n, op.MaxOrder)
	case opts.Has(op.Complete) && m > op.MaxOrder:
		return errorf(ErrShape, "has %d rows, and the most for a complete Q is %d", m, op.MaxOrder)
	case min(m, n) > op.MaxOrder:
		return errorf(ErrShape, "has matrices of %d×%d, and the shorter side can be at most %d", m, n, op.MaxOrder)
	default:
		return errorf(ErrShape, "has matrices of %d×%d, and the longer side can be at most %d", m, n, op.MaxSide)
	}
}
