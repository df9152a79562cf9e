package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// answer is what a call gave for one matrix.
type answer struct {
	outcome
	outputs []matrix
}

func (o outcome) String() string {
	if o.step == noStep {
		return fmt.Sprintf("%q", o.code)
	}
	return fmt.Sprintf("%q at step %d", o.code, o.step)
}

// keepsOutputs reports whether a matrix with this outcome has an answer, and not NaN.
func (p problem) keepsOutputs(o outcome) bool {
	return o.code == status.Done || p.op == op.LU && o.code == status.Singular
}

// judge returns the scaled residual of an answer, and what is wrong with it.
func (p problem) judge(s *sample, got answer) (residual float64, err error) {
	mayOverflow := s.mayOverflow || s.sumsMayOverflow && p.blocked
	if got.outcome != s.want && (!mayOverflow || got.outcome != overflow) {
		return 0, fmt.Errorf("status %v, want %v", got.outcome, s.want)
	}
	if !p.keepsOutputs(got.outcome) {
		return 0, p.checkAllNaN(got.outputs)
	}
	for k, m := range got.outputs {
		// The logarithm of a zero determinant is -Inf, and a product follows IEEE.
		if !m.IsFinite() && !slices.Contains([]*op.Operation{op.SLogDet, op.MatMul, op.MatMulAdd}, p.op) {
			return math.Inf(1), fmt.Errorf("%s is not finite, but the status is %v", p.output(k).Name, got.outcome)
		}
	}
	return familyOf(p.op).judge(p, s, got)
}

func residualError(residual float64) error {
	return fmt.Errorf("scaled residual %.3g, want less than %d", residual, verify.Threshold)
}

func (p problem) output(k int) op.Operand { return p.op.Operand(len(p.op.Inputs) + k) }

func (p problem) checkAllNaN(outputs []matrix) error {
	for k, m := range outputs {
		operand := p.output(k)
		if operand.Form == op.Pivots || operand.Form == op.Count {
			continue
		}
		for i, z := range m.Data {
			if !math.IsNaN(real(z)) || operand.Form.DType(p.dtype).IsComplex() && !math.IsNaN(imag(z)) {
				return fmt.Errorf("flagged, but %s[%d,%d] is %v and not NaN", operand.Name, i/m.Cols, i%m.Cols, z)
			}
		}
	}
	return nil
}

// sameBits counts all NaNs as one value.
func sameBits(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// compare returns the first difference between two answers for one sample.
func (p problem) compare(got, want answer) error {
	if got.outcome != want.outcome {
		return fmt.Errorf("status %v against %v", got.outcome, want.outcome)
	}
	for k, m := range got.outputs {
		if p.output(k).Form == op.Pivots && !p.keepsOutputs(got.outcome) {
			continue
		}
		for i, z := range m.Data {
			if w := want.outputs[k].Data[i]; !sameBits(real(z), real(w)) || !sameBits(imag(z), imag(w)) {
				return fmt.Errorf("%s[%d,%d] is %v against %v", p.output(k).Name, i/m.Cols, i%m.Cols, z, w)
			}
		}
	}
	return nil
}
