package conformance

import (
	"math"
	"math/cmplx"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

type matrix = verify.Matrix

// problem is what all the matrices of a batch have in common.
type problem struct {
	op    *op.Operation
	dtype array.DType
	// The first input is m×n. Only the SVD, the products and the reflections take an m other than n.
	m, n, rhs int
	opts      op.Options
	numbers   op.Coefficients
	// blocked says that the answers that are judged came from a blocked algorithm.
	blocked bool
}

func (p problem) size() op.Size { return op.Size{M: p.m, N: p.n, Sides: p.rhs} }

// order returns the shorter side, or the longer of a product's result.
func (p problem) order() int {
	if p.op.IsProduct() {
		return max(p.m, p.rhs)
	}
	return min(p.m, p.n)
}

func (p problem) hasSides() bool { return p.op.Outputs[0].Form == op.Sides || p.op.IsFit() }

func (p problem) outputs() int { return p.op.Operands(p.opts) - len(p.op.Inputs) }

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
	// sumsMayOverflow does so only from a blocked algorithm.
	sumsMayOverflow bool
	// extreme says that some numbers are far from 1.
	extreme bool
	// exact says that no step of any elimination or sum rounds, or that the values must be just those of spectrum.
	// For a fit it says that the rank must be just this one.
	exact bool
	rank  int

	// scaling, unless nil, was applied to the inputs, and the answer must also be right without it.
	scaling *scaling
	// surePivots is the number of leading pivots, after the first, that no rounding can change.
	surePivots int

	// spectrum, unless nil, holds the eigenvalues or singular values in any order. They are well conditioned.
	spectrum []complex128
	// mayUnbalance says that eig may have to do without scaling, and so find other values than eigvals.
	mayUnbalance bool
}

// sampler makes the samples of a problem.
type sampler struct {
	problem
	*verify.Generator
	verify.Limits
	samples []*sample
}

func newSampler(p problem) *sampler {
	g := verify.NewGenerator(p.dtype, uint64(p.n), uint64(position(p.op)))
	return &sampler{problem: p, Generator: g, Limits: verify.LimitsOf(p.dtype)}
}

// finish hides what must not be read, and shuffles all the samples but the first.
func (s *sampler) finish() []*sample {
	for turn, m := range s.samples {
		for i, in := range m.inputs {
			if s.takesTriangle() && s.op.Inputs[i].Form == op.Square {
				s.hideUnread(in, turn+i)
			}
		}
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

// hideUnread fills the parts of a that the operation must not read: mostly with NaN, which shows up
// in any arithmetic, and else with numbers that would win a comparison.
func (s *sampler) hideUnread(a matrix, turn int) {
	junk := []float64{math.NaN(), math.NaN(), math.Inf(-1), math.Ldexp(1, s.MaxExp)}[turn%4]
	element := verify.Scalar(complex(junk, junk)).Rounded(s.dtype).Data[0]
	for i := range s.n {
		for j := range s.n {
			switch {
			case !s.reads(i, j):
				a.Set(i, j, element)
			case i == j && (s.op.Hermitian || s.class() == definite):
				a.Set(i, j, complex(real(a.At(i, j)), imag(element)))
			}
		}
	}
}

func (p problem) takesTriangle() bool { return p.op.Definite || p.op.Hermitian || p.op == op.TriSolve }

// reads reports whether the operation reads an element of its first input.
func (p problem) reads(i, j int) bool {
	switch {
	case !p.takesTriangle():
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
