package conformance

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// addBand adds a matrix that the reduction leaves as it is, so that the iteration meets just these
// numbers: a bidiagonal one for the SVD, and else a Hermitian tridiagonal one.
func (s spectralSampler) addBand(name string, diagonal, off []complex128) *sample {
	switch off = off[:len(off)-1]; {
	case !s.isSVD():
		return s.addMatrix(name, s.band(off, diagonal, nil).Hermitian(false))
	case s.m < s.n:
		return s.addMatrix(name, s.band(off, diagonal, nil))
	}
	return s.addMatrix(name, s.band(nil, diagonal, off))
}

// wilkinson repeats the diagonal of Wilkinson's matrix, whose largest eigenvalues come in very close pairs.
func (s spectralSampler) wilkinson(size int) []complex128 {
	return s.values(func(i int) complex128 { return complex(math.Abs(float64(i%size)-float64(size-1)/2), 0) })
}

func (s spectralSampler) addGluedWilkinson(glue float64) {
	size, off := min((s.order()+1)/2, 21), slices.Repeat([]complex128{1}, s.order())
	for i := size - 1; i < len(off); i += size {
		off[i] = complex(glue, 0)
	}
	s.addBand(fmt.Sprintf("Wilkinson, glued by %.1g", glue), s.wilkinson(size), off)
}

func (s spectralSampler) addBands() {
	n := s.order()
	if n == 1 {
		return
	}
	constant := func(x float64) []complex128 { return slices.Repeat([]complex128{complex(x, 0)}, n) }
	random := func() []complex128 { return s.Normal(n, 1).Data }
	s.addBand("Wilkinson", s.wilkinson(n), constant(1))
	s.addGluedWilkinson(math.Sqrt(s.Eps()))
	s.addGluedWilkinson(4 * s.Eps())
	if m := s.addBand("second difference", constant(2), constant(-1)); !s.isSVD() {
		m.spectrum = s.values(func(i int) complex128 { return 2 - 2*cmplx.Cos(complex(float64(i+1)*math.Pi/float64(n+1), 0)) })
	}
	s.addBand("band near the identity", constant(1), constant(8*s.Eps()))
	s.addBand("band with a zero diagonal", constant(0), random())

	// As in LAPACK's test of bdsqr, and then over the whole range, where shifts and bulges underflow.
	for _, span := range []int{2 * s.Digits, -s.TinyExp()} {
		wild := func(int) complex128 { return s.Unit() * complex(math.Exp2(-float64(span)*s.Float64()), 0) }
		s.addBand(fmt.Sprintf("band of random sizes down to 2^%d", -span), s.values(wild), s.values(wild)).extreme = true
	}
	falling := s.values(func(i int) complex128 { return complex(math.Ldexp(1, s.MinExp*i/n), 0) })
	s.addBand("band graded down", falling, falling).extreme = true
	slices.Reverse(falling)
	s.addBand("band graded up", falling, falling).extreme = true

	places := []int{0, 1 + s.IntN(max(n-2, 1)), n - 2, n - 1}
	if n <= 17 {
		places = s.Perm(n)
	}
	for _, k := range places {
		holed := random()
		holed[k] = 0
		s.addBand(fmt.Sprintf("band with a zero at diagonal element %d", k), holed, random())
		if k < n-1 {
			s.addBand(fmt.Sprintf("band that splits after row %d", k), random(), holed)
		}
	}
	sparse := func(int) complex128 { return s.Unit() * complex(float64(s.IntN(3)), 0) }
	s.addBand("band with many zeros", s.values(sparse), s.values(sparse))
}
