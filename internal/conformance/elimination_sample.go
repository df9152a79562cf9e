package conformance

import (
	"math/bits"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

func (p problem) inverts() bool { return p.op == op.Inv || p.op == op.SPDInv || p.op == op.CholInv }

// transposes reports whether a triangular system, written as M·x = b, has Aᵀ for M.
func (p problem) transposes() bool { return p.opts.Has(op.Transpose) != p.opts.Has(op.Right) }

// class is the kind of matrix that an operation takes first.
type class int

const (
	general class = iota
	definite
	luFactors
	choleskyFactor
	triangular
)

func (p problem) class() class {
	switch {
	case p.op == op.LUSolve:
		return luFactors
	case p.op == op.TriSolve:
		return triangular
	case p.op == op.CholSolve || p.op == op.CholInv:
		return choleskyFactor
	case p.op.Definite:
		return definite
	}
	return general
}

// eliminationSampler makes the samples of an elimination.
type eliminationSampler struct{ *sampler }

func (elimination) samples(p problem) []*sample {
	s := eliminationSampler{newSampler(p)}
	if p.n > mostThorough {
		s.addCheap()
		return s.finish()
	}
	ordinary, whole := s.Inputs(p.op, p.opts, p.size()), s.wholeInputs(s.wholeMatrix())
	s.add("well conditioned", ordinary)
	s.addConditioned()
	s.addExact(whole)
	plain := len(s.samples)
	s.addScaled(ordinary, whole)
	for _, m := range s.samples[plain:] {
		m.extreme = true
	}
	s.addBreakdowns(ordinary, whole)
	s.addNonFinite(ordinary)
	for _, m := range s.samples {
		s.settleDeterminant(m)
	}
	return s.finish()
}

// addCheap adds a few samples that take no more time to make than to judge.
func (s eliminationSampler) addCheap() {
	a := s.Normal(s.n, s.n)
	if s.class() != general && s.class() != luFactors {
		// The triangle that is read is dominated by its diagonal, also if that counts as ones.
		a = a.Scaled(-bits.Len(uint(s.n))/2 - 3).WithDiagonal(1.25)
	}
	ordinary := s.inputsFor(a)
	s.add("normal", ordinary)
	s.add("identity", s.wholeInputs(verify.Identity(s.n))).exact = true
	if s.class() == general || s.class() == luFactors {
		s.add("permutation", s.wholeInputs(s.Permutation(s.n))).exact = true
	}
	if k := s.n - 2; !s.opts.Has(op.UnitDiagonal) {
		s.breakdown("zero pivot in the last panel", ordinary, k, func(a matrix) {
			for i := range s.n {
				a.Set(i, k, 0)
				if s.op.Definite {
					a.Set(k, i, 0)
				}
			}
		})
	}
	for _, m := range s.samples {
		s.settleDeterminant(m)
	}
}

// inputsFor completes the inputs around a, which is a general, Hermitian or lower triangular matrix.
func (s eliminationSampler) inputsFor(a matrix) []matrix {
	inputs := []matrix{a}
	if s.opts.Has(op.Upper) {
		inputs[0] = a.Adjoint()
	}
	if s.class() == luFactors {
		lu, pivots := verify.LU(a)
		inputs = []matrix{lu, pivots}
	}
	if s.hasSides() {
		inputs = append(inputs, s.Normal(op.Sides.Dims(s.size(), s.opts)))
	}
	return inputs
}

// wholeInputs is inputsFor with small whole numbers as the right-hand sides.
func (s eliminationSampler) wholeInputs(a matrix) []matrix {
	inputs := s.inputsFor(a)
	if s.hasSides() {
		for i := range inputs[len(inputs)-1].Data {
			inputs[len(inputs)-1].Data[i] = s.Unit() * complex(float64(1+s.IntN(3)), 0)
		}
	}
	return inputs
}

// settleDeterminant expects an overflow of every determinant that is out of range.
func (s eliminationSampler) settleDeterminant(m *sample) {
	if s.op != op.Det || m.want != done {
		return
	}
	// The parts of a complex number hold a modulus up to √2 times the largest real one.
	switch excess := verify.Log2Det(m.inputs[0]) - float64(s.MaxExp+1); {
	case excess > 0.6:
		m.want = overflow
	case excess > -0.1:
		m.mayOverflow = true
	}
}
