package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// reflections is the family of the QR factorizations, the least-squares problems and the pseudo-inverses. A case's
// order is the shorter side.
type reflections struct{}

func (reflections) orders() []int {
	return []int{1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 17, 24, 32, 33, 50, 64, 65, 100, 128}
}

// largeOrders lie around the last order of the kernels, the ends of leaves, panels and chunks, and where panels widen.
func (reflections) largeOrders() []int {
	return []int{129, 144, 145, 149, 191, 192, 193, 256, 257, 320, 321, 521}
}

func (f reflections) isStandard(o *op.Operation, t array.DType, n int) bool {
	at := slices.Index(f.orders(), n)
	if n > 33 {
		return at >= 0 && t == array.Floats[(position(o)+at)%len(array.Floats)]
	}
	return at >= 0 && inPair(t, position(o)+at)
}

func (f reflections) cases(o *op.Operation, t array.DType, n int) []testCase {
	d := dealer{seed: 2<<16 + uint64(position(o)), turn: 2*slices.Index(f.orders(), n) + int(t)/2}
	if !f.isStandard(o, t, n) {
		d.turn = len(array.Floats)*(len(f.orders())+n) + int(t)
	}
	c := testCase{problem: problem{op: o, dtype: t, m: n, n: n}}
	for _, option := range []op.Options{op.Complete, op.Ridge, op.Cutoff, op.Reproducible} {
		if (o.Accepts | op.Reproducible).Has(option) && d.draw(3) == 0 {
			c.opts |= option
		}
	}
	c.numbers = op.Coefficients{Ridge: 0.25, Cutoff: 0x1p-8}
	if n > op.MaxOrder {
		c.dealLargeRectangle(&d)
	} else {
		c.dealRectangle(&d)
	}
	c.dealStorage(&d)
	c.everyPlan = d.draw(11) == 0
	c.largeBatch = n <= 2 && c.m*(c.n+c.rhs) <= 16
	return []testCase{c}
}

// dealRectangle may lengthen one side, and chooses the number of right-hand sides.
func (p *problem) dealRectangle(d *dealer) {
	n, long := p.n, op.MaxSide
	if p.op.IsFit() {
		p.rhs = append([]int{1, 1}, sideCounts...)[d.draw(2+len(sideCounts))]
		long = 2053
	}
	if n > 9 {
		long = 3*n + 1
	}
	const shapes = 7
	switch shape := d.draw(shapes); shape {
	case 0, 1, 2, 3:
		p.m = []int{n + 1, 2 * n, 2*n + 19, long}[shape]
	case 4:
		p.n = []int{n + 1, 2*n + 3, min(long, op.MaxSide)}[d.turn/shapes%3]
	case 5: // the shape that is timed
		p.m, p.rhs = p.op.UsualSize(n).M, min(p.rhs, 1)
	}
	if p.op.IsFit() {
		p.n = min(p.n, op.MaxOrder)
	} else if p.opts.Has(op.Complete) {
		p.m = min(p.m, op.MaxOrder)
	}
}

// dealLargeRectangle is dealRectangle for the blocked algorithms. They also take thin matrices that are too long
// for a kernel.
func (p *problem) dealLargeRectangle(d *dealer) {
	n, thin := p.n, 3+p.n%37
	shapes := [][2]int{{n, n}, {n + 1, n}, {2*n + 19, n}, {n, n + 35}, {thin, op.MaxSide + n}, {op.MaxSide + n, thin}}
	switch {
	case p.op.IsFit():
		p.rhs = []int{1, 1, 3, 40}[d.draw(4)]
		shapes[4], shapes[5] = [2]int{thin, n}, [2]int{n - 1, n}
	case p.opts.Has(op.Complete):
		shapes[5] = [2]int{n, thin}
	}
	shape := shapes[d.draw(len(shapes))]
	p.m, p.n = shape[0], shape[1]
}

// mostInterpreted allows for the SVD, which some samples need.
func (reflections) mostInterpreted(p problem) int {
	n, windows := p.order(), p.rhs/8+1
	if p.op == op.QR || p.op == op.QRR {
		return max(3, 1<<21/(p.m*p.n*(n+8)))
	}
	return max(3, 1<<21/((p.m*p.n+8*n*n)*(n+8)*windows))
}

// vary checks that R does not depend on whether Q is formed.
func (reflections) vary(t *trial) {
	if alone := t.first; alone.op == op.QR && alone.reproducible() && !alone.opts.Has(op.Complete) {
		alone.op = op.QRR
		t.compare("without Q", alone, t.samples, func(s *sample) answer {
			return answer{t.answers[s].outcome, t.answers[s].outputs[1:]}
		})
	}
}

func (reflections) judge(p problem, s *sample, got answer) (residual float64, err error) {
	residual = verify.ResidualWith(p.op, p.dtype, p.opts, p.numbers, s.inputs, got.outputs)
	if residual >= verify.Threshold {
		return residual, residualError(residual)
	}
	if p.op.IsFit() && s.exact && !p.opts.Has(op.Ridge) {
		if rank := real(got.outputs[2].Data[0]); rank != float64(s.rank) {
			return residual, fmt.Errorf("rank %v, want %d", rank, s.rank)
		}
	}
	return residual, nil
}

func (reflections) samples(p problem) []*sample {
	s := newSampler(p)
	for range 2 {
		s.addRectangle("normal", s.Normal(s.m, s.n))
	}
	if p.order() > mostThorough {
		s.addCheapRectangles()
		return s.finish()
	}
	s.addDeficient()
	s.addIllConditioned()
	s.addScaledRectangles()
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		s.addNonFinite(bad)
	}
	if p.op == op.WLstSq {
		s.addWeights()
	}
	return s.finish()
}

// addRectangle adds a matrix with ordinary other inputs.
func (s *sampler) addRectangle(name string, a matrix) *sample {
	inputs := s.Inputs(s.op, s.opts, s.size())
	inputs[0] = a
	return s.add(name, inputs)
}

// addOfRank is addRectangle for a matrix whose rank no rounding can change.
func (s *sampler) addOfRank(name string, rank int, a matrix) *sample {
	m := s.addRectangle(name, a)
	m.exact, m.rank = true, rank
	return m
}

// withValues returns a matrix with the given singular values, before rounding.
func (s *sampler) withValues(value func(i int) float64) matrix {
	k := s.order()
	u := s.Orthonormal(s.m, k).Map(func(_, j int, z complex128) complex128 { return z * complex(value(j), 0) })
	return u.Mul(s.Orthonormal(s.n, k).Transposed())
}

// padded returns a matrix that has a triangle at the top left, the way round that needs no reflections.
func (s *sampler) padded(upper func(i, j int) float64) matrix {
	return verify.Build(s.m, s.n, func(i, j int) complex128 {
		if s.m < s.n {
			i, j = j, i
		}
		if i > j {
			return 0
		}
		return complex(upper(i, j), 0)
	})
}

// addCheapRectangles adds a few samples that take no more time to make than to judge.
func (s *sampler) addCheapRectangles() {
	k, normal := s.order(), s.Normal(s.m, s.n)
	s.addOfRank("identity", k, verify.Build(s.m, s.n, verify.Identity(max(s.m, s.n)).At))
	s.addRectangle("a repeated line in the last panel", normal.Map(func(i, j int, _ complex128) complex128 {
		if s.m < s.n {
			return normal.At(i%(k-1), j)
		}
		return normal.At(i, j%(k-1))
	}))
	s.addNonFinite(math.NaN())
}

func (s *sampler) addDeficient() {
	k := s.order()
	s.addOfRank("zero", 0, verify.New(s.m, s.n))
	s.addOfRank("every other axis", k/2, s.padded(func(i, j int) float64 { return float64(j % 2 * (i + 1) / (j + 1)) }))
	ones := s.addRectangle("ones", verify.Build(s.m, s.n, func(_, _ int) complex128 { return 1 }))
	// The default cutoff of a tiny matrix is no more than its rounding errors.
	sure := s.opts.Has(op.Cutoff) || max(s.m, s.n) >= 8
	ones.exact, ones.rank = sure, 1
	half := s.addOfRank("half the rank", k/2, s.withValues(func(i int) float64 { return float64(i % 2) }))
	half.exact = sure
	normal := s.Normal(s.m, s.n)
	s.addRectangle("a repeated column", normal.Map(func(i, j int, _ complex128) complex128 { return normal.At(i, j%max(s.n-1, 1)) }))
	s.addRectangle("a zero first column", normal.Map(func(_, j int, z complex128) complex128 { return z * complex(float64(min(j, 1)), 0) }))
}

// addIllConditioned has matrices on both sides of the cutoff, and some whose diagonal does not tell which.
func (s *sampler) addIllConditioned() {
	k, cutoff := s.order(), s.numbers.ForFit(s.dtype, s.size(), s.opts).Cutoff
	lastIs := func(x float64) matrix {
		return s.withValues(func(i int) float64 { return []float64{1, x}[min(i/max(k-1, 1), 1)] })
	}
	s.addOfRank("just above the cutoff", k, lastIs(8*cutoff))
	if m := s.addOfRank("just below the cutoff", max(k-1, 1), lastIs(cutoff/8)); !s.opts.Has(op.Cutoff) {
		m.exact = max(s.m, s.n) >= 8
	}
	s.addRectangle("falling values", s.withValues(func(i int) float64 { return math.Exp2(-1.2 * float64(s.Digits*i) / float64(k)) }))
	// The inverse of this triangle grows geometrically, and reaches 1/cutoff² in its corner.
	growth := math.Pow(cutoff, -1/float64(max(k-1, 1)))
	hidden := s.addOfRank("a deficiency that the diagonal hides", max(k-1, 1), s.padded(func(i, j int) float64 {
		return map[int]float64{0: 1, 1: -growth * growth}[j-i]
	}))
	hidden.exact = growth < 1/cutoff/4 && growth*growth > 1.1
	s.addRectangle("Vandermonde", verify.Build(s.m, s.n, func(i, j int) complex128 {
		return complex(math.Pow(float64(i+1)/float64(s.m), float64(j%20)), 0)
	}))
	s.addRectangle("nearly along the axes", s.Normal(s.m, s.n).Scaled(-s.Digits/2).Map(func(i, j int, z complex128) complex128 {
		return z + map[int]complex128{0: s.Unit()}[i-j]
	}))
}

// addScaledRectangles moves A, and the right-hand sides, towards the ends of the range.
func (s *sampler) addScaledRectangles() {
	top, factorization := s.MaxExp-12, s.op == op.QR || s.op == op.QRR
	add := func(name string, a matrix, exp, sidesExp int) *sample {
		m := s.addRectangle(fmt.Sprintf("%s, scaled by 2^%d and 2^%d", name, exp, sidesExp), a.Scaled(exp))
		if m.extreme = true; s.op.IsFit() {
			m.inputs[1] = m.inputs[1].Scaled(sidesExp).Rounded(s.dtype)
		}
		return m
	}
	good, deficient := s.withValues(func(int) float64 { return 1 }), s.withValues(func(i int) float64 { return float64(1 - i%2) })
	for _, exp := range []int{top, s.MaxExp / 2, s.MinExp / 2, -top} {
		add("orthonormal", good, exp, min(exp, s.MaxExp/2-12))
	}
	add("deficient", deficient, -top/2, -top/2).mayOverflow = true
	add("orthonormal", good, 0, s.MinExp-4)
	subnormal := add("subnormal", good, s.MinExp-4, s.MinExp-4)
	if s.op == op.PInv {
		subnormal.mayOverflow = true
	}
	add("graded columns", s.Normal(s.m, s.n).Map(func(_, j int, z complex128) complex128 {
		return verify.Ldexp(z, []int{0, top, -top}[j%3])
	}), 0, 0)

	switch ones := verify.Build(s.m, s.n, func(_, _ int) complex128 { return 1 }); {
	case factorization && s.m >= 4:
		add("ones", ones, s.MaxExp, 0).want = overflow
	case s.op == op.PInv:
		add("orthonormal", good, s.MinExp-10, 0).want = overflow
	case s.op.IsFit() && !s.opts.Has(op.Ridge):
		add("orthonormal", good, -top, s.MaxExp/2-12).want = overflow
	}
}

func (s *sampler) addWeights() {
	add := func(name string, exp int, weight func(i int) float64) *sample {
		m := s.addRectangle(name, s.withValues(func(int) float64 { return 1 }).Scaled(exp))
		m.inputs[1] = m.inputs[1].Scaled(exp).Rounded(s.dtype)
		m.inputs[2] = verify.Build(s.m, 1, func(i, _ int) complex128 { return complex(weight(i), 0) })
		m.extreme = true
		return m
	}
	add("no weight at all", 0, func(int) float64 { return 0 })
	add("huge weights", -s.MaxExp/2, func(int) float64 { return math.Ldexp(1, s.MaxExp) })
	add("subnormal weights", s.MaxExp/2, func(i int) float64 { return math.Ldexp(float64(1+i%3), s.TinyExp()) })
	add("a negative weight", 0, func(i int) float64 { return float64(s.m-2-i) + 0.5 }).want = nonFinite
	masked := add("a huge row of no weight", 0, func(i int) float64 { return float64(min(i, 1)) })
	for _, m := range masked.inputs[:2] {
		for j := range m.Cols {
			m.Set(0, j, complex(math.Ldexp(1, s.MaxExp), 0))
		}
	}
}
