package conformance

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// addConditioned adds random matrices with condition numbers from 1 to nearly 1/eps.
func (s eliminationSampler) addConditioned() {
	for _, cond := range []float64{1, 1 / math.Sqrt(s.Eps()), 0.05 / s.Eps()} {
		var a matrix
		switch s.class() {
		case general, luFactors:
			a = s.Conditioned(s.n, cond)
		case definite:
			a = s.Definite(s.n, cond)
		case choleskyFactor:
			// Any triangular matrix is a factor, whatever the signs or phases on its diagonal.
			a = s.Triangular(s.n, math.Sqrt(cond))
		case triangular:
			a = s.Triangular(s.n, cond)
		}
		s.add(fmt.Sprintf("condition number %.1g", cond), s.inputsFor(a))
	}
	if s.class() != general && s.class() != luFactors {
		return
	}
	normal := s.add("normal", s.inputsFor(s.Normal(s.n, s.n)))
	if s.dtype.Real() == array.F64 {
		normal.surePivots = s.n - 1
	}
	s.add("tiny diagonal", s.inputsFor(s.Conditioned(s.n, 2).WithDiagonal(complex(s.Eps(), 0))))
	s.addNearTie()
	if s.class() == luFactors {
		swaps := s.add("swaps with earlier rows", s.Inputs(s.op, s.opts, s.size())).inputs[1]
		for k := range swaps.Data {
			swaps.Data[k] = complex(float64(s.IntN(s.n)), 0)
		}
	}
}

// addNearTie adds a matrix with a column in which one element wins by its last bit. If complex, it
// wins by |re|+|im| and would lose by modulus.
func (s eliminationSampler) addNearTie() {
	a, k := verify.Identity(s.n), s.IntN(max(s.n-1, 1))
	for i := k; i < s.n; i++ {
		a.Set(i, k, s.Unit())
	}
	winner := complex(1+2*s.Eps(), 0)
	if s.dtype.IsComplex() {
		winner = complex(0.5, -0.5-2*s.Eps())
	}
	a.Set(s.n-1-s.IntN(max(s.n-1-k, 1)), k, winner)
	s.add("near tie", s.inputsFor(a)).surePivots = k
}

// addExact adds matrices on which no step rounds.
func (s eliminationSampler) addExact(whole []matrix) {
	s.add("identity", s.wholeInputs(verify.Identity(s.n))).exact = true
	s.add("whole numbers", whole).exact = true
	if s.hasSides() {
		zero := s.add("zero right-hand sides", whole)
		zero.exact = true
		clear(zero.inputs[len(whole)-1].Data)
	}
	if s.class() != general && s.class() != luFactors {
		return
	}
	reversal, shift := verify.New(s.n, s.n), verify.New(s.n, s.n)
	for i := range s.n {
		reversal.Set(i, s.n-1-i, 1)
		shift.Set(i, (i+1)%s.n, 1)
	}
	s.add("reversal", s.wholeInputs(reversal)).exact = true
	s.add("cyclic shift", s.wholeInputs(shift)).exact = true
	s.add("permutation", s.wholeInputs(s.Permutation(s.n))).exact = true
	s.add("ties", s.wholeInputs(s.Unimodular(s.n))).exact = true
}

// wholeMatrix returns a matrix of small whole numbers whose pivots are all units.
func (s eliminationSampler) wholeMatrix() matrix {
	switch s.class() {
	case general, luFactors:
		return s.Unimodular(s.n)
	case definite:
		l := s.wholeFactor()
		return l.Mul(l.Adjoint())
	}
	l := s.wholeFactor()
	if s.class() == triangular {
		for i := range s.n {
			l.Set(i, i, s.Unit())
		}
	}
	return l
}

// wholeFactor returns a unit lower triangular matrix with one more unit in each row but the first.
// Its inverse too holds only zeros and units.
func (s eliminationSampler) wholeFactor() matrix {
	l := verify.Identity(s.n)
	for i := 1; i < s.n; i++ {
		l.Set(i, s.IntN(i), s.Unit())
	}
	return l
}

// addScaled adds matrices at the ends of the range.
func (s eliminationSampler) addScaled(ordinary, whole []matrix) {
	subnormal, nearEnd := s.MinExp-10, s.MaxExp-s.Digits
	all := func(exp int) func(int) int { return func(int) int { return exp } }
	lone := func(exp int) func(int) int {
		k := s.IntN(s.n)
		return func(i int) int {
			if i == k {
				return exp
			}
			return 0
		}
	}
	// A running product of these pivots leaves the range and comes back.
	falling := func(top int) func(int) int {
		return func(i int) int { return top * (s.n - 1 - 2*i) / max(s.n-1, 1) }
	}

	// The squares of these are out of range too.
	s.scaled("near overflow", ordinary, all(nearEnd), nearEnd)
	s.scaled("near underflow", ordinary, all(-nearEnd), -nearEnd)
	s.scaled("huge solution", ordinary, all(-nearEnd/2), nearEnd/2)
	s.scaled("tiny solution", ordinary, all(nearEnd/2), -nearEnd/2)
	s.scaled("subnormal", ordinary, all(subnormal), subnormal).scaling = nil
	for _, top := range []int{s.MaxExp / 3, -s.MaxExp / 3} {
		graded := s.scaled(fmt.Sprintf("graded from 2^%d", top), ordinary, falling(top), 0)
		if s.op == op.Inv {
			// Only the norm of an inverse's residual is promised.
			graded.scaling = nil
		}
	}
	if s.class() == general {
		exp := falling(s.MaxExp / 8)
		rows := s.add("graded rows", ordinary)
		rows.inputs[0] = rows.inputs[0].Map(func(i, _ int, z complex128) complex128 { return verify.Ldexp(z, exp(i)) })
	}

	s.scaled("graded whole numbers", whole, falling(s.MaxExp/4), 0).exact = true
	for _, top := range []int{3 * s.MaxExp / 4, -3 * s.MaxExp / 4} { // The ratio of two pivots is out of range.
		s.scaled(fmt.Sprintf("whole numbers graded from 2^%d", top), whole, falling(top), 0).exact = true
	}
	s.scaled("subnormal whole numbers", whole, all(subnormal), subnormal).exact = true
	s.scaled("lone subnormal pivot", whole, lone(subnormal), subnormal/2).exact = true
	huge := s.scaled("lone huge pivot", whole, lone(s.MaxExp), s.MaxExp/2)
	// A blocked lu, which does not scale, sums the updates of an element before it subtracts them.
	huge.exact, huge.sumsMayOverflow = true, s.op == op.LU
	if s.dtype.IsComplex() && !s.op.Definite {
		// Neither the squared modulus of these pivots nor, for the huge one, |re|+|im| is in range.
		slanted := s.wholeInputs(verify.Identity(s.n).WithDiagonal(1 - 1i))
		s.scaled("lone huge complex pivot", slanted, lone(s.MaxExp), s.MaxExp/2)
		s.scaled("lone subnormal complex pivot", slanted, lone(subnormal), subnormal/2)
	}
	s.addGrowth(whole)
}

// scaled adds inputs with pivot i multiplied by 2^exp(i), and the right-hand sides by about 2^sides.
func (s eliminationSampler) scaled(name string, inputs []matrix, exp func(i int) int, sides int) *sample {
	sc := newScaling(s.problem, exp, sides)
	m := s.add(name, sc.apply(inputs, 1))
	m.scaling = sc
	for i := range s.n {
		if s.inverts() && exp(i) < -s.MaxExp-2 {
			m.want = overflow
		}
	}
	return m
}

// addGrowth adds finite inputs on which sums overflow. The answer must be right or flagged.
func (s eliminationSampler) addGrowth(whole []matrix) {
	huge := math.Ldexp(1.5, s.MaxExp)
	if s.class() == general && s.n > 1 {
		a, k := verify.Identity(s.n), s.IntN(s.n-1)
		a.Set(k, k+1, 1)
		a.Set(k+1, k, -1)
		a = a.Map(func(_, _ int, z complex128) complex128 { return z * complex(huge, 0) })
		inputs := s.wholeInputs(a)
		if s.hasSides() {
			inputs[1] = inputs[1].Scaled(s.MaxExp - 2)
		}
		s.add("growth past the range", inputs).mayOverflow = true
	}
	if !s.hasSides() {
		return
	}
	last := len(whole) - 1
	m := s.add("right-hand sides at the top of the range", whole)
	m.mayOverflow = true
	for i := range m.inputs[last].Data {
		m.inputs[last].Data[i] = s.Unit() * complex(huge, 0)
	}
	if !s.opts.Has(op.UnitDiagonal) {
		m = s.scaled("overflow in the last column", s.wholeInputs(verify.Identity(s.n)), func(int) int { return -8 }, 0)
		m.inputs[last].Data[s.n*s.rhs-1], m.want = complex(huge, 0), overflow
	}
}
