package conformance

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

type matrix = verify.Matrix

// problem is what all the matrices of a batch have in common.
type problem struct {
	op     *op.Operation
	dtype  array.DType
	n, rhs int
	opts   op.Options
}

func (p problem) hasSides() bool { return p.op.Outputs[0].Form == op.Sides }

func (p problem) inverts() bool { return p.op == op.Inv || p.op == op.SPDInv || p.op == op.CholInv }

// transposes reports whether a triangular system, written as M·x = b, has Aᵀ for M.
func (p problem) transposes() bool { return p.opts.Has(op.Transpose) != p.opts.Has(op.Right) }

func (p problem) outputs() int {
	if p.opts.Has(op.RCond) {
		return len(p.op.Outputs) + 1
	}
	return len(p.op.Outputs)
}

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

// outcome is a matrix's status and failing step.
type outcome struct {
	code status.Code
	step int
}

const noStep = -1

var (
	done      = outcome{status.Done, noStep}
	nonFinite = outcome{status.NonFinite, noStep}
	overflow  = outcome{status.Overflow, noStep}
)

// sample is one member of a batch, with what is known of its answer.
type sample struct {
	name   string
	inputs []matrix
	want   outcome
	// mayOverflow accepts the status Overflow in place of a right answer.
	mayOverflow bool
	// extreme says that some numbers are far from 1.
	extreme bool
	// exact says that no step of any elimination rounds.
	exact bool
	// scaling, unless nil, was applied to the inputs, and the answer must also be right without it.
	scaling *scaling
	// surePivots is the number of leading pivots, after the first, that no rounding can change.
	surePivots int
}

// sampler makes the samples of a problem.
type sampler struct {
	problem
	*verify.Generator
	verify.Limits
	samples []*sample
}

// samplesOf returns good and bad samples in a shuffled order that depends on p alone. The first is
// an ordinary one.
func samplesOf(p problem) []*sample {
	s := &sampler{problem: p, Limits: verify.LimitsOf(p.dtype)}
	s.Generator = verify.NewGenerator(p.dtype, uint64(p.n), uint64(slices.Index(op.All, p.op)))
	ordinary, whole := s.Inputs(p.op, p.opts, op.Order(p.n, p.rhs)), s.wholeInputs(s.wholeMatrix())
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
	for i, m := range s.samples {
		s.settleDeterminant(m)
		s.hideUnread(m.inputs[0], i)
	}
	rest := s.samples[1:]
	s.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return s.samples
}

// add makes a sample that should succeed, from copies of the inputs.
func (s *sampler) add(name string, inputs []matrix) *sample {
	m := &sample{name: name, want: done}
	for i, in := range inputs {
		m.inputs = append(m.inputs, in.Rounded(s.op.Inputs[i].Form.DType(s.dtype)))
	}
	s.samples = append(s.samples, m)
	return m
}

// inputsFor completes the inputs around a, which is a general, Hermitian or lower triangular matrix.
func (s *sampler) inputsFor(a matrix) []matrix {
	inputs := []matrix{a}
	if s.opts.Has(op.Upper) {
		inputs[0] = a.Adjoint()
	}
	if s.class() == luFactors {
		lu, pivots := verify.LU(a)
		inputs = []matrix{lu, pivots}
	}
	if s.hasSides() {
		inputs = append(inputs, s.Normal(op.Sides.Dims(op.Order(s.n, s.rhs), s.opts)))
	}
	return inputs
}

// wholeInputs is inputsFor with small whole numbers as the right-hand sides.
func (s *sampler) wholeInputs(a matrix) []matrix {
	inputs := s.inputsFor(a)
	if s.hasSides() {
		for i := range inputs[len(inputs)-1].Data {
			inputs[len(inputs)-1].Data[i] = s.Unit() * complex(float64(1+s.IntN(3)), 0)
		}
	}
	return inputs
}

// settleDeterminant expects an overflow of every determinant that is out of range.
func (s *sampler) settleDeterminant(m *sample) {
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

// hideUnread fills the parts of a that the operation must not read: mostly with NaN, which shows up
// in any arithmetic, and else with numbers that would win a comparison.
func (s *sampler) hideUnread(a matrix, turn int) {
	if s.class() == general || s.class() == luFactors {
		return
	}
	junk := []float64{math.NaN(), math.NaN(), math.Inf(-1), math.Ldexp(1, s.MaxExp)}[turn%4]
	element := verify.Scalar(complex(junk, junk)).Rounded(s.dtype).Data[0]
	for i := range s.n {
		for j := range s.n {
			switch {
			case !s.reads(i, j):
				a.Set(i, j, element)
			case i == j && s.class() == definite:
				a.Set(i, j, complex(real(a.At(i, j)), imag(element)))
			}
		}
	}
}

// reads reports whether the operation reads an element of its first input.
func (p problem) reads(i, j int) bool {
	switch {
	case p.class() == general || p.class() == luFactors:
		return true
	case i == j:
		return !p.opts.Has(op.UnitDiagonal)
	}
	return (i < j) == p.opts.Has(op.Upper)
}

// setLower assigns an element of the lower triangle, or its mirror image if the upper one is read.
func (p problem) setLower(a matrix, i, j int, z complex128) {
	if p.opts.Has(op.Upper) {
		i, j, z = j, i, cmplx.Conj(z)
	}
	a.Set(i, j, z)
}
