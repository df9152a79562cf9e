package conformance

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// addExtremes adds matrices with elements at the ends of the range, or whose squares or fourth powers are.
func (s spectralSampler) addExtremes(normal matrix) {
	add := func(name string, a matrix) { s.addMatrix(name, a).extreme = true }
	// No value of a normal matrix is as large as 8 times its longer side.
	top := s.MaxExp - 2 - bits.Len(uint(max(s.m, s.n)))
	for _, exp := range []int{top, s.MaxExp - s.Digits, s.MaxExp / 2, s.MaxExp/2 - 8, s.MaxExp / 4} {
		add(fmt.Sprintf("times 2^%d", exp), normal.Scaled(exp))
		add(fmt.Sprintf("times 2^%d", -exp), normal.Scaled(-exp))
	}
	add("subnormal", normal.Scaled(s.MinExp-10))
	add("the smallest subnormals", normal.Scaled(s.TinyExp()))

	// No scaling of the whole matrix brings these parts into range.
	half := (s.order() + 1) / 2
	for _, exp := range []int{s.MinExp/2 - 8, s.MinExp - 12} {
		part := func(name string, within func(i, j int) bool) {
			add(fmt.Sprintf("%s times 2^%d", name, exp), normal.Map(func(i, j int, z complex128) complex128 {
				if within(i, j) {
					return verify.Ldexp(z, exp)
				}
				return z
			}))
		}
		part("first row and column", func(i, j int) bool { return i == 0 || j == 0 })
		part("all but the leading block", func(i, j int) bool { return i >= half || j >= half })
		part("all but the diagonal", func(i, j int) bool { return i != j })
	}
	lone, k := normal.Clone(), s.IntN(s.order())
	lone.Set(k, k, s.huge())
	add("lone huge element", lone)
	// Differences of these elements overflow.
	opposed := normal.Scaled(top - 4)
	for i := range s.order() {
		opposed.Set(i, i, s.huge()*complex(float64(1-i%2*2), 0))
	}
	add("huge diagonal of both signs", opposed)
}

// huge returns a number that overflows when it is multiplied by √2.
func (s spectralSampler) huge() complex128 { return complex(math.Ldexp(1.5, s.MaxExp), 0) }

// addOverflows adds finite matrices with results that are out of range, for some operations or for all.
func (s spectralSampler) addOverflows() {
	add := func(name string, a matrix, overflows bool) {
		m := s.addMatrix(name, a)
		if m.extreme = true; overflows {
			m.want = overflow
		}
	}
	add("all huge", s.build(func(_, _ int) complex128 { return s.huge() }), s.m*s.n > 1)
	if s.dtype.IsComplex() {
		a := verify.New(s.m, s.n)
		a.Set(s.m-1, 0, s.huge()*(1-1i))
		add("modulus out of range", a, s.isSVD() || s.op.Hermitian && s.n > 1)
	}
	if s.isGeneral() && s.n > 1 {
		// The eigenvalues are zero, but the corner of T is twice the elements.
		a, k := verify.New(s.n, s.n), s.IntN(s.n-1)
		for _, row := range []int{k, k + 1} {
			copy(a.Row(row)[k:], []complex128{s.huge(), -s.huge()})
		}
		add("huge and nilpotent", a, s.op == op.Schur)
	}
}

// addNonFinite adds first inputs with one NaN or infinity, also where no iteration would meet it.
func (s spectralSampler) addNonFinite(ordinary []matrix) {
	nan, inf := math.NaN(), math.Inf(1)
	hollow := slices.Clone(ordinary)
	hollow[0] = verify.New(s.m, s.n)
	plant := func(name string, inputs []matrix, i, j int, z complex128) {
		m := s.add(name, inputs)
		s.setLower(m.inputs[0], i, j, z)
		m.want = nonFinite
	}
	plant("NaN in the first element", ordinary, 0, 0, complex(nan, 0))
	plant("infinite last element", ordinary, s.m-1, s.n-1, complex(inf, 0))
	plant("infinite corner among zeros", hollow, s.m-1, 0, complex(-inf, 0))
	plant("NaN among zeros", hollow, s.m-1, s.IntN(s.n), complex(nan, 0))
	if !s.op.Hermitian {
		plant("NaN above a zero diagonal", hollow, 0, s.n-1, complex(nan, 0))
	}
	if s.dtype.IsComplex() && (s.n > 1 || !s.op.Hermitian) {
		plant("NaN imaginary part", ordinary, s.m-1, s.IntN(max(s.n-1, 1)), complex(1, nan))
	}
}
