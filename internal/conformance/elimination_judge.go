package conformance

import (
	"fmt"
	"math"
	"math/cmplx"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

func (elimination) judge(p problem, s *sample, got answer) (residual float64, err error) {
	if residual = verify.Residual(p.op, p.dtype, p.opts, s.inputs, got.outputs); residual >= verify.Threshold {
		return residual, p.blame(s, got, residual)
	}
	inputs, outputs := s.inputs, got.outputs[:len(p.op.Outputs)]
	if s.scaling != nil {
		inputs, outputs = s.scaling.undo(inputs, outputs)
	}
	plain := residual
	if s.scaling != nil || p.opts.Has(op.RCond) {
		plain = verify.Residual(p.op, p.dtype, p.opts&^op.RCond, inputs, outputs)
	}
	// The logarithm of a scaled determinant is the one answer of an exact sample that rounds.
	exact := s.exact && (p.op != op.SLogDet || s.scaling == nil)
	switch {
	case plain >= verify.Threshold:
		err = fmt.Errorf("scaled residual %.3g once the grading is undone", plain)
	case exact && plain != 0:
		err = fmt.Errorf("scaled residual %.3g, but the answer should be exact", plain)
	case exact && (p.op == op.Det || p.op == op.SLogDet):
		err = checkZeroDeterminant(s.inputs[0], outputs[0])
	case p.op == op.LU:
		err = p.checkPivots(s, inputs[0], outputs[0], outputs[1])
	case p.op == op.Chol:
		err = p.checkFactor(got.outputs[0])
	case p.op.Definite && p.inverts():
		err = checkHermitian(got.outputs[0])
	}
	if err == nil && p.opts.Has(op.RCond) {
		err = p.checkSmallRCond(s, real(got.outputs[len(outputs)].Data[0]))
	}
	return max(residual, plain), err
}

// blame says which output has a residual above the threshold.
func (p problem) blame(s *sample, got answer, residual float64) error {
	main := len(p.op.Outputs)
	if len(got.outputs) > main && verify.Residual(p.op, p.dtype, p.opts&^op.RCond, s.inputs, got.outputs[:main]) < residual {
		return fmt.Errorf("rcond is %g, want %g", real(got.outputs[main].Data[0]), verify.RCond(verify.AsRead(p.op, p.opts, s.inputs[0])))
	}
	return residualError(residual)
}

// checkZeroDeterminant covers exactly singular matrices, where a residual accepts any number.
func checkZeroDeterminant(a, det matrix) error {
	if det.Data[0] != 0 && math.IsInf(verify.Log2Det(a), -1) {
		return fmt.Errorf("the matrix is singular, but the determinant or its sign is %v", det.Data[0])
	}
	return nil
}

// checkPivots holds the pivots to LAPACK's rule. Where rounding cannot change them they are those of
// the reference; elsewhere no multiplier may show that a larger pivot was passed over.
func (p problem) checkPivots(s *sample, a, lu, pivots matrix) error {
	sure := 1 + s.surePivots
	if s.exact {
		sure = p.n
	}
	_, want := verify.LU(a)
	limits := verify.LimitsOf(p.dtype)
	for k, row := range pivots.Data {
		if k < sure && row != want.Data[k] {
			return fmt.Errorf("pivot %d is row %v, want %v", k, real(row), real(want.Data[k]))
		}
		if int(real(row)) < k {
			return fmt.Errorf("pivot %d is the earlier row %v", k, real(row))
		}
		size := max(math.Abs(real(lu.At(k, k))), math.Abs(imag(lu.At(k, k))))
		if size == 0 {
			continue
		}
		pivot := complex(real(lu.At(k, k))/size, imag(lu.At(k, k))/size)
		slack := 16*limits.Eps() + 4*math.Ldexp(1, limits.TinyExp())/size
		for i := k + 1; i < p.n; i++ {
			if verify.Abs1(lu.At(i, k)*pivot) > verify.Abs1(pivot)*(1+slack) {
				return fmt.Errorf("pivot %d is not the largest of its column: lu[%d,%d] is %v", k, i, k, lu.At(i, k))
			}
		}
	}
	return nil
}

func (p problem) checkFactor(l matrix) error {
	for at, z := range l.Data {
		switch i, j := at/p.n, at%p.n; {
		case i == j && (real(z) <= 0 || imag(z) != 0):
			return fmt.Errorf("l[%d,%d] is %v, want a positive number", i, j, z)
		case !p.reads(i, j) && z != 0:
			return fmt.Errorf("l[%d,%d] is %v, want zero", i, j, z)
		}
	}
	return nil
}

func checkHermitian(x matrix) error {
	for i := range x.Rows {
		for j := range i + 1 {
			if x.At(i, j) != cmplx.Conj(x.At(j, i)) {
				return fmt.Errorf("the inverse is not exactly Hermitian: x[%d,%d] is %v and x[%d,%d] is %v", i, j, x.At(i, j), j, i, x.At(j, i))
			}
		}
	}
	return nil
}

// checkSmallRCond asks for a small relative error where the inverse is exact. The residual bounds
// only the absolute error, which says nothing of an rcond below eps.
func (p problem) checkSmallRCond(s *sample, rcond float64) error {
	if !s.exact || s.scaling == nil || !s.scaling.moderate() {
		return nil
	}
	want := verify.RCond(verify.AsRead(p.op, p.opts, s.inputs[0]))
	if math.Abs(rcond/want-1) >= verify.Threshold*float64(p.n)*verify.LimitsOf(p.dtype).Eps() {
		return fmt.Errorf("rcond is %g, want %g", rcond, want)
	}
	return nil
}
