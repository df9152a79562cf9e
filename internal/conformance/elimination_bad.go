package conformance

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// addBreakdowns adds finite matrices on which a known step fails.
func (s eliminationSampler) addBreakdowns(ordinary, whole []matrix) {
	if s.opts.Has(op.UnitDiagonal) {
		return
	}
	s.breakdown("zero matrix", ordinary, 0, func(a matrix) { clear(a.Data) }).surePivots = s.n - 1
	switch s.class() {
	case general:
		s.addSingular(ordinary, whole)
	case definite:
		s.addIndefinite(ordinary)
	default:
		for _, k := range []int{s.IntN(s.n), s.n - 1} {
			s.breakdown("zeros on the diagonal", ordinary, k, func(a matrix) {
				a.Set(k, k, 0)
				a.Set(s.n-1, s.n-1, 0)
			})
		}
	}
}

// breakdown adds inputs that fail at the given step once spoil has changed their first matrix.
func (s eliminationSampler) breakdown(name string, inputs []matrix, step int, spoil func(a matrix)) *sample {
	m := s.add(name, inputs)
	spoil(m.inputs[0])
	switch {
	case s.op == op.Det || s.op == op.SLogDet:
		m.exact = true
	case s.class() == definite:
		m.want = outcome{status.NotPositiveDefinite, step}
	default:
		m.want = outcome{status.Singular, step}
	}
	return m
}

func (s eliminationSampler) addSingular(ordinary, whole []matrix) {
	k := s.IntN(s.n)
	s.breakdown("zero columns", ordinary, k, func(a matrix) {
		for i := range s.n {
			a.Set(i, k, 0)
			a.Set(i, s.n-1, 0)
		}
	})
	s.breakdown("zero row", ordinary, s.n-1, func(a matrix) { clear(a.Row(s.IntN(s.n))) })
	if s.n == 1 {
		return
	}
	// The failing step is the first column that depends on earlier ones, whichever the pivots.
	repeated, rows := slices.Clone(whole), s.Perm(s.n)
	repeated[0] = whole[0].Clone()
	copy(repeated[0].Row(rows[0]), repeated[0].Row(rows[1]))
	lu, _ := verify.LU(repeated[0])
	step := 0
	for lu.At(step, step) != 0 {
		step++
	}
	s.breakdown("repeated row", repeated, step, func(matrix) {}).exact = true
}

func (s eliminationSampler) addIndefinite(ordinary []matrix) {
	for _, k := range []int{s.IntN(s.n), s.n - 1} {
		s.breakdown("negative diagonal", ordinary, k, func(a matrix) {
			a.Set(k, k, -1)
			a.Set(s.n-1, s.n-1, -1)
		})
	}
	l, k := s.wholeFactor(), s.IntN(s.n)
	l.Set(k, k, 0)
	s.breakdown("semidefinite", s.inputsFor(l.Mul(l.Adjoint())), k, func(matrix) {})
	if s.n == 1 {
		return
	}
	for _, size := range []float64{4, math.Ldexp(1, s.MaxExp)} {
		k := 1 + s.IntN(s.n-1)
		s.breakdown("indefinite with a positive diagonal", ordinary, k, func(a matrix) {
			s.setLower(a, k, s.IntN(k), complex(size, 0)*s.Unit())
		})
	}
}

// addNonFinite adds inputs with one NaN or infinity, also where a step would fail before meeting it.
func (s eliminationSampler) addNonFinite(ordinary []matrix) {
	nan, inf := math.NaN(), math.Inf(1)
	hollow := slices.Clone(ordinary)
	hollow[0] = verify.New(s.n, s.n)
	plant := func(name string, inputs []matrix, i, j int, z complex128) {
		if i == j && s.opts.Has(op.UnitDiagonal) {
			return
		}
		m := s.add(name, inputs)
		s.setLower(m.inputs[0], i, j, z)
		m.want = nonFinite
	}
	last, k := s.n-1, s.IntN(s.n)
	plant("NaN in the first element", ordinary, 0, 0, complex(nan, 0))
	plant("infinite last element", ordinary, last, last, complex(inf, 0))
	plant("infinite pivot", s.inputsFor(verify.Identity(s.n)), k, k, complex(inf, 0))
	plant("infinite corner", s.inputsFor(verify.Identity(s.n)), last, 0, complex(-inf, 0))
	plant("NaN among zeros", hollow, last, s.IntN(s.n), complex(nan, 0))
	if s.reads(0, last) && s.reads(last, 0) {
		plant("NaN above the diagonal", s.inputsFor(verify.Identity(s.n)), 0, last, complex(nan, 0))
	}
	if s.dtype.IsComplex() && (s.n > 1 || !s.op.Definite) {
		plant("NaN imaginary part", ordinary, last, s.IntN(max(last, 1)), complex(1, nan))
	}
	if !s.hasSides() {
		return
	}
	plantInSides := func(name string, inputs []matrix, at int, z complex128) {
		m := s.add(name, inputs)
		m.inputs[len(inputs)-1].Data[at], m.want = z, nonFinite
	}
	plantInSides("infinite right-hand side", ordinary, s.IntN(s.n*s.rhs), complex(inf, 0))
	plantInSides("NaN in the last right-hand side", ordinary, s.n*s.rhs-1, complex(nan, 0))
	plantInSides("zero matrix and NaN in the last right-hand side", hollow, s.n*s.rhs-1, complex(nan, 0))
}
