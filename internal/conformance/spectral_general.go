package conformance

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// addTriangular adds a matrix that a permutation makes triangular, so that its diagonal is exact.
func (s spectralSampler) addTriangular(name string, a matrix) *sample {
	m := s.addKnown(name, a, s.values(func(i int) complex128 { return a.At(i, i) }))
	m.exact = true
	return m
}

// permuted returns P·A·Pᵀ for a random permutation.
func (s spectralSampler) permuted(a matrix) matrix {
	p := s.Perm(s.n)
	return s.build(func(i, j int) complex128 { return a.At(p[i], p[j]) })
}

// addDefective adds matrices whose eigenvectors are dependent, or nearly so.
func (s spectralSampler) addDefective() {
	ones := s.values(func(int) complex128 { return 1 })
	for _, value := range []complex128{0, s.Unit()} {
		block := s.band(nil, slices.Repeat([]complex128{value}, s.n), ones)
		name := fmt.Sprintf("Jordan block of modulus %g", cmplx.Abs(value))
		s.addTriangular(name, block)
		s.addTriangular(name+", transposed", block.Transposed())
		s.addMatrix(name+", hidden", s.hidden(block))
	}
	steps := s.values(func(i int) complex128 { return complex(float64(i/3%3), 0) })
	links := s.values(func(i int) complex128 { return complex(float64(min((i+1)%3, 1)), 0) })
	s.addMatrix("small Jordan blocks, hidden", s.hidden(s.band(nil, steps, links)))

	// Each step of a back-substitution divides by a difference that is a rounding error.
	steep := s.Normal(s.n, s.n).Triangle(true)
	for i := range s.n {
		steep.Set(i, i, complex(1+2*float64(i)*s.Eps(), 0))
	}
	s.addTriangular("triangular with a clustered diagonal", steep)
	x := s.Conditioned(s.n, 1/math.Sqrt(s.Eps()))
	s.addMatrix("ill-conditioned eigenvectors", x.Mul(diagonalOf(s.Normal(s.n, 1).Data).Mul(verify.Inverse(x))))
	s.addMatrix("Grcar", s.build(func(i, j int) complex128 {
		switch {
		case i == j+1:
			return -1
		case i <= j && j <= i+3:
			return 1
		}
		return 0
	}))
}

// pairs returns a real normal matrix of 2×2 blocks, and its eigenvalues: pair(k) and its conjugate for
// block k. At an odd order, the last is the real part alone.
func (s spectralSampler) pairs(pair func(k int) complex128) (matrix, []complex128) {
	a, values := verify.New(s.n, s.n), make([]complex128, s.n)
	for i := 0; i < s.n; i += 2 {
		z := pair(i / 2)
		re, im := complex(real(z), 0), complex(imag(z), 0)
		a.Set(i, i, re)
		if values[i] = re; i+1 < s.n {
			a.Set(i, i+1, im)
			copy(a.Row(i + 1)[i:], []complex128{-im, re})
			values[i], values[i+1] = z, cmplx.Conj(z)
		}
	}
	return a, values
}

// addPairs adds matrices with complex conjugate eigenvalues, and with ties for the rule of their order.
func (s spectralSampler) addPairs() {
	for _, kind := range []struct {
		name string
		pair func(k int) complex128
	}{
		{"complex pairs", func(int) complex128 { return complex(s.NormFloat64(), s.NormFloat64()) }},
		{"repeated pairs", func(int) complex128 { return 1 + 2i }},
		{"pairs with one real part", func(k int) complex128 { return complex(-1, float64(3-k%3)) }},
		{"almost real pairs", func(k int) complex128 { return complex(float64(k+1), 4*s.Eps()) }},
	} {
		a, values := s.pairs(kind.pair)
		s.addKnown(kind.name, a, values)
		s.addKnown(kind.name+", hidden", s.hidden(a), values)
	}
	chain, _ := s.pairs(func(int) complex128 { return 1i })
	for i := range s.n - 2 {
		chain.Set(i, i+2, 1)
	}
	s.addMatrix("defective pairs", chain)
	s.addMatrix("defective pairs, hidden", s.hidden(chain))
	s.addTriangular("diagonal with ties", diagonalOf(s.values(func(int) complex128 { return complex(float64(s.IntN(2)), float64(s.IntN(5)-2)) })))
}

func (s spectralSampler) addCyclicShift(corner complex128) {
	shift, roots := s.band(slices.Repeat([]complex128{1}, s.n), make([]complex128, s.n), nil), make([]complex128, s.n)
	shift.Set(0, s.n-1, corner)
	for k := range roots {
		roots[k] = cmplx.Rect(1, (cmplx.Phase(corner)+2*math.Pi*float64(k))/float64(s.n))
	}
	name := fmt.Sprintf("cyclic shift with corner %g", real(corner))
	s.addKnown(name, shift, roots)
	s.addKnown(name+", transposed", shift.Transposed(), roots)
}

// addCompanion adds the matrix of a polynomial whose coefficients fall to the unit roundoff.
func (s spectralSampler) addCompanion() {
	a := s.band(slices.Repeat([]complex128{1}, s.n), make([]complex128, s.n), nil)
	copy(a.Row(0), graded(s.Normal(1, s.n), func(_, j int) int { return -s.Digits * j / s.n }).Data)
	s.addMatrix("companion", a).mayUnbalance = true
}

// addStalling adds matrices on which the usual shifts make no progress.
func (s spectralSampler) addStalling() {
	ones, zeros := s.values(func(int) complex128 { return 1 }), make([]complex128, s.n)
	s.addCyclicShift(1)
	s.addCyclicShift(-1)
	s.addMatrix("permutation", s.Permutation(s.n))
	s.addMatrix("unitary", s.left)
	s.addCompanion()
	normal := s.Normal(s.n, s.n)
	s.addMatrix("skew-symmetric", normal.Map(func(i, j int, z complex128) complex128 { return z - normal.At(j, i) }))
	s.addMatrix("skew-symmetric band", s.band(s.values(func(int) complex128 { return -1 }), zeros, ones))
	for _, coupling := range []float64{1e-3, math.Sqrt(s.Eps()), 16 * s.Eps()} {
		link := complex(coupling, 0)
		below := s.values(func(i int) complex128 { return []complex128{1, link}[i%2] })
		ring := s.band(below, zeros, s.values(func(i int) complex128 { return []complex128{1, 0}[i%2] }))
		ring.Row(0)[s.n-1] += link
		s.addMatrix(fmt.Sprintf("swaps in a ring, coupled by %.1g", coupling), ring)
		chain := s.band(below, zeros, s.values(func(i int) complex128 { return []complex128{1, -link}[i%2] }))
		s.addMatrix(fmt.Sprintf("swaps in a chain, coupled by %.1g", coupling), chain)
	}
}

// addUnbalanced adds matrices that permuting and scaling make easier.
func (s spectralSampler) addUnbalanced() {
	normal := s.Normal(s.n, s.n)
	s.addTriangular("permuted triangular", s.permuted(normal.Triangle(true)))
	wild := graded(normal.Triangle(true), func(_, _ int) int { return s.MinExp + s.IntN(s.MaxExp-s.MinExp-8) })
	m := s.addTriangular("permuted triangular of all sizes", s.permuted(wild))
	m.extreme, m.exact = true, s.op != op.Schur

	// A permutation isolates the values outside the middle block, and another split is left for the iteration.
	first, last := (s.n+2)/4, s.n-1-s.n/4
	s.addMatrix("permuted block triangular", s.permuted(normal.Map(func(i, j int, z complex128) complex128 {
		if i > j && (j < first || i > last) {
			return 0
		}
		return z
	})))
	s.addMatrix("Hessenberg that splits", normal.Map(func(i, j int, z complex128) complex128 {
		if i > j+1 || i == j+1 && i == s.n/2 {
			return 0
		}
		return z
	}))

	a, values := s.pairs(func(k int) complex128 { return cmplx.Rect(1+float64(k)/float64(s.n), float64(k+1)) })
	a = s.hidden(a)
	for _, span := range []int{s.Digits, s.MaxExp / 2} {
		exps := s.Perm(s.n)
		m := s.addMatrix(fmt.Sprintf("out of balance by 2^%d", span), graded(a, func(i, j int) int {
			return span*exps[i]/max(s.n-1, 1) - span*exps[j]/max(s.n-1, 1)
		}))
		// The Schur form cannot be scaled, so its diagonal is not accurate.
		if m.extreme = true; s.op != op.Schur {
			m.spectrum = values
		}
	}

	// Balancing spoils the eigenvectors of about one in five of these, also in LAPACK.
	for i := 0; s.op == op.Eig && i < min(12, 1+96/s.n); i++ {
		scattered := graded(normal, func(_, _ int) int { return s.IntN(s.MaxExp) - s.MaxExp/2 })
		m := s.addMatrix("elements of all sizes", scattered)
		m.extreme, m.mayUnbalance = true, true
	}
}
