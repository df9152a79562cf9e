package conformance

import (
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// scaling is a change of variables by a diagonal matrix D of powers of two, which commutes with the
// rounding errors of an elimination: A becomes A·D, or D·A·D if it is positive definite. A norm hides
// errors in the small parts of a graded answer, so the suite also takes the residual with D undone.
type scaling struct {
	problem
	exps  []int // of D
	sides int   // the exponent of a factor on the right-hand sides
}

// newScaling returns the scaling that multiplies pivot i by about 2^exp(i).
func newScaling(p problem, exp func(i int) int, sides int) *scaling {
	s := &scaling{p, make([]int, p.n), sides}
	for i := range s.exps {
		switch {
		case p.op.Definite:
			// The diagonal of a sample is at most 2.
			s.exps[i], s.sides = min(exp(i), verify.LimitsOf(p.dtype).MaxExp-1)/2, sides/2
		case !p.opts.Has(op.UnitDiagonal):
			s.exps[i] = exp(i)
		}
	}
	return s
}

// times returns D^left·M·D^right·2^exp.
func (s *scaling) times(m matrix, left, right, exp int) matrix {
	return m.Map(func(i, j int, z complex128) complex128 {
		total := exp
		if left != 0 {
			total += left * s.exps[i]
		}
		if right != 0 {
			total += right * s.exps[j]
		}
		return verify.Ldexp(z, total)
	})
}

// apply returns the inputs scaled (sign 1), or with the scaling undone (sign -1).
func (s *scaling) apply(inputs []matrix, sign int) []matrix {
	inputs = slices.Clone(inputs)
	switch a, c := inputs[0], s.class(); {
	case c == definite:
		inputs[0] = s.times(a, sign, sign, 0)
	case c == luFactors:
		inputs[0] = s.timesUpper(a, sign)
	case c == choleskyFactor && !s.opts.Has(op.Upper), s.transposes():
		inputs[0] = s.times(a, sign, 0, 0)
	default:
		inputs[0] = s.times(a, 0, sign, 0)
	}
	if last := len(inputs) - 1; s.hasSides() && s.op.Definite {
		inputs[last] = s.times(inputs[last], sign, 0, sign*s.sides)
	} else if s.hasSides() {
		inputs[last] = inputs[last].Scaled(sign * s.sides)
	}
	return inputs
}

// timesUpper multiplies the U of packed LU factors by D^sign.
func (s *scaling) timesUpper(lu matrix, sign int) matrix {
	return lu.Map(func(i, j int, z complex128) complex128 {
		if i > j {
			return z
		}
		return verify.Ldexp(z, sign*s.exps[j])
	})
}

// undo returns the inputs and outputs as they would be without the scaling. It leaves determinants
// scaled, since their residual allows for that, and does not correct rcond.
func (s *scaling) undo(inputs, outputs []matrix) (plainInputs, plainOutputs []matrix) {
	outputs = slices.Clone(outputs)
	switch x := outputs[0]; {
	case s.op == op.Det || s.op == op.SLogDet:
		return inputs, outputs
	case s.op == op.LU:
		outputs[0] = s.timesUpper(x, -1)
	case s.op == op.Chol && s.opts.Has(op.Upper):
		outputs[0] = s.times(x, 0, -1, 0)
	case s.op == op.Chol:
		outputs[0] = s.times(x, -1, 0, 0)
	case s.op == op.Inv:
		outputs[0] = s.times(x, 1, 0, 0)
	case s.inverts():
		outputs[0] = s.times(x, 1, 1, 0)
	case s.opts.Has(op.Right):
		outputs[0] = s.times(x, 0, 1, -s.sides)
	default:
		outputs[0] = s.times(x, 1, 0, -s.sides)
	}
	return s.apply(inputs, -1), outputs
}

// moderate reports whether the condition number of the scaled matrix is still well inside the range.
func (s *scaling) moderate() bool {
	return max(slices.Max(s.exps), -slices.Min(s.exps)) <= verify.LimitsOf(s.dtype).MaxExp/4
}
