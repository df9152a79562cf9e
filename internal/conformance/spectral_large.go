package conformance

import (
	"math"

	"github.com/manymat/manymat/internal/op"
)

// longShapes are cases of the SVD that are large by their longer side alone. The last is read in two bands.
var longShapes = []op.Size{{M: op.MaxSide + 1, N: 1}, {M: 2, N: op.MaxSide + 7}, {M: 1100, N: 33}, {M: 17, N: 1500}, {M: 8209, N: 3}}

// largeOrders lie around the ends of panels and strips, the start of early deflation, the limits of the kernels, and
// where threads begin to share a pass and blocks widen.
func (spectral) largeOrders() []int {
	return []int{129, 131, 144, 145, 149, 150, 161, 192, 193, 256, 257, 401, 1103}
}

// byOtherMethod gives the samples to the hosted solver if a kernel had them, and the other way round. Where the length of
// the batch does not change the method, it must not change the bits.
func (t *trial) byOtherMethod() {
	other, how := t.first, "as a long batch"
	if other.whole = longLength; isKernel(t.kernel) {
		other.whole, how = 1, "as a lone matrix"
	}
	if other.opts.Has(op.Reproducible) || !other.op.CanIterate(other.size()) || isInterpreted(other.device) {
		return
	}
	if answers, kernel := t.judge(how+", ", other); answers != nil && other.keepsBits(kernel, t.kernel) {
		t.match(how, other, t.samples, answers, t.firstAnswer)
	}
}

// addFew adds one sample of each kind that is hard, and cheap to make. The largest orders have time for three.
func (s spectralSampler) addFew(normal matrix) {
	const mostForAll = 600
	n := s.order()
	// Most of the values form three clusters, one of them at zero.
	clusters := s.values(func(i int) complex128 { return s.sign() * complex(float64(i%3)*(1+float64(i)*s.Eps()), 0) })
	s.addKnown("clustered and rank-deficient", s.hidden(diagonalOf(clusters)), clusters)
	s.addMatrix("subnormal", normal.Scaled(s.MinExp-10)).extreme = true
	if n > mostForAll {
		return
	}
	s.addMatrix("near overflow", normal.Scaled(s.MaxExp-12)).extreme = true
	s.addMatrix("graded up", graded(normal, func(i, j int) int { return s.Digits * (i + j - s.m - s.n) / (s.m + s.n) }))
	s.addMatrix("all ones", s.build(func(_, _ int) complex128 { return 1 }))
	s.addGluedWilkinson(math.Sqrt(s.Eps()))
	if s.isGeneral() {
		ones := s.values(func(int) complex128 { return 1 })
		s.addMatrix("Jordan block, hidden", s.hidden(s.band(nil, ones, ones)))
		s.addCyclicShift(1)
		s.addCompanion()
	}
}
