package conformance

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// spectralSampler makes the samples of an eigenvalue or singular value problem.
type spectralSampler struct {
	*sampler
	// left and right have orthonormal columns, as many as there are values. They are the same matrix
	// in an eigenvalue problem.
	left, right matrix
}

func (spectral) samples(p problem) []*sample {
	s := spectralSampler{sampler: newSampler(p)}
	s.left = s.Orthonormal(p.m, p.order())
	if s.right = s.left; s.isSVD() {
		s.right = s.Orthonormal(p.n, p.order())
	}
	ordinary := s.Inputs(p.op, p.opts, p.size())
	s.add("normal", ordinary)
	if p.order() > mostThorough {
		s.addFew(ordinary[0])
		return s.finish()
	}
	s.addSpectra()
	s.addPatterns(ordinary[0])
	s.addBands()
	s.addExtremes(ordinary[0])
	s.addOverflows()
	s.addNonFinite(ordinary)
	switch {
	case s.isGeneralized():
		s.addPencils(ordinary)
	case s.isGeneral():
		s.addDefective()
		s.addPairs()
		s.addStalling()
		s.addUnbalanced()
	}
	return s.finish()
}

func (p problem) isSVD() bool { return p.op.Inputs[0].Form == op.Rectangle }

func (p problem) isGeneralized() bool { return p.op.Hermitian && len(p.op.Inputs) > 1 }

// isGeneral reports whether the eigenvalues of any square matrix are wanted.
func (p problem) isGeneral() bool { return !p.op.Hermitian && !p.isSVD() }

// addMatrix adds a sample whose B, if it has one, is the identity. If the operation takes Hermitian
// matrices, the lower triangle of a defines one.
func (s spectralSampler) addMatrix(name string, a matrix) *sample {
	if s.op.Hermitian {
		a = a.Hermitian(false)
	}
	if s.isGeneralized() {
		return s.add(name, []matrix{a, verify.Identity(s.n)})
	}
	return s.add(name, []matrix{a})
}

// addKnown adds a matrix with the given eigenvalues, whose moduli are its singular values.
func (s spectralSampler) addKnown(name string, a matrix, values []complex128) *sample {
	m := s.addMatrix(name, a)
	m.spectrum = slices.Clone(values)
	for i := 0; s.isSVD() && i < len(values); i++ {
		m.spectrum[i] = complex(cmplx.Abs(values[i]), 0)
	}
	return m
}

// build returns a matrix of the problem's shape.
func (s spectralSampler) build(f func(i, j int) complex128) matrix { return verify.Build(s.m, s.n, f) }

// values returns as many numbers as there are eigenvalues or singular values, rounded to the element type.
func (s spectralSampler) values(f func(i int) complex128) []complex128 {
	return verify.Build(s.order(), 1, func(i, _ int) complex128 { return f(i) }).Rounded(s.dtype).Data
}

// band returns the matrix with the given diagonal, and its neighbours below and above, which may be shorter.
func (s spectralSampler) band(below, diagonal, above []complex128) matrix {
	return s.build(func(i, j int) complex128 {
		switch {
		case i == j+1 && j < len(below):
			return below[j]
		case i == j:
			return diagonal[i]
		case j == i+1 && i < len(above):
			return above[i]
		}
		return 0
	})
}

// hidden returns a dense matrix with the eigenvalues or singular values of the square matrix a.
func (s spectralSampler) hidden(a matrix) matrix { return s.left.Mul(a.Mul(s.right.Adjoint())) }

func diagonalOf(values []complex128) matrix {
	return verify.Diagonal(matrix{Rows: len(values), Cols: 1, Data: values})
}

// sign returns a random unit that the operation allows as an eigenvalue.
func (s spectralSampler) sign() complex128 {
	if s.op.Hermitian {
		return complex(float64(1-2*s.IntN(2)), 0)
	}
	return s.Unit()
}

// addSpectra adds the spectra of LAPACK's latms and some more, each on a diagonal and in a dense matrix.
func (s spectralSampler) addSpectra() {
	s.addKnown("zero", verify.New(s.m, s.n), make([]complex128, s.order())).exact = true
	ones := s.values(func(int) complex128 { return 1 })
	s.addKnown("identity", s.band(nil, ones, nil), ones).exact = true
	s.addKnown("hidden identity", s.hidden(diagonalOf(ones)), ones)
	ulp := 2 * s.Eps()
	for _, kind := range []struct {
		name string
		// size gives the modulus of a value, from its place between 0 and 1.
		size func(place float64) float64
	}{
		{"evenly spaced", func(x float64) float64 { return 1 - x*(1-ulp) }},
		{"geometric", func(x float64) float64 { return math.Pow(ulp, x) }},
		{"clustered near 0", func(x float64) float64 { return max(1-math.Ceil(x), ulp) }},
		{"clustered near 1", func(x float64) float64 { return 1 + x*float64(s.order())*ulp }},
		{"rank-deficient", func(x float64) float64 { return max(1-2*x, 0) }},
	} {
		values := s.values(func(i int) complex128 {
			return s.sign() * complex(kind.size(float64(i)/float64(max(s.order()-1, 1))), 0)
		})
		s.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		s.addKnown(kind.name+", diagonal", s.band(nil, values, nil), values).exact = s.isGeneral()
		s.addKnown(kind.name+", dense", s.hidden(diagonalOf(values)), values)
	}
}

// addPatterns adds dense matrices of which only the backward error is known.
func (s spectralSampler) addPatterns(normal matrix) {
	// The reflections that follow the first work on rounding errors, which shrink until they underflow.
	s.addMatrix("all ones", s.build(func(_, _ int) complex128 { return 1 }))
	for _, share := range []float64{2.0 / 3, 1.5 / float64(s.order()+1)} {
		s.addMatrix(fmt.Sprintf("units with density %.2g", share), s.build(func(_, _ int) complex128 {
			if s.Float64() < share {
				return s.Unit()
			}
			return 0
		}))
	}
	k := s.IntN(s.order())
	s.addMatrix("zero row and column", normal.Map(func(i, j int, z complex128) complex128 {
		if i == k || j == k {
			return 0
		}
		return z
	}))
	for _, span := range []int{s.Digits, s.MaxExp} {
		falling := func(i, count int) int { return -span * i / (2 * max(count-1, 1)) }
		down := graded(normal, func(i, j int) int { return falling(i, s.m) + falling(j, s.n) })
		up := down.Clone()
		slices.Reverse(up.Data)
		s.addMatrix(fmt.Sprintf("graded down to 2^%d", -span), down).extreme = span > s.Digits
		s.addMatrix(fmt.Sprintf("graded up from 2^%d", -span), up).extreme = span > s.Digits
	}
}

// graded returns the matrix of a[i,j]·2^exp(i,j).
func graded(a matrix, exp func(i, j int) int) matrix {
	return a.Map(func(i, j int, z complex128) complex128 { return verify.Ldexp(z, exp(i, j)) })
}
