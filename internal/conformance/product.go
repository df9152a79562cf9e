package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

// products is the family of the products and covariances. A case's order is the longer side of the result.
type products struct{}

func (products) orders() []int { return boundaries }

// largeOrders lie around the ends of tiles, bands and runs.
func (products) largeOrders() []int { return []int{129, 131, 160, 191, 192, 193, 255, 256, 257, 521} }

func (products) isStandard(o *op.Operation, t array.DType, n int) bool {
	at := slices.Index(boundaries, n)
	return at >= 0 && inPair(t, position(o)+at)
}

func (f products) cases(o *op.Operation, t array.DType, n int) []testCase {
	// The standard cases take the first turns, so that they alone cover every choice.
	d := dealer{seed: 1<<16 + uint64(position(o)), turn: 2*slices.Index(boundaries, n) + int(t)/2}
	if !f.isStandard(o, t, n) {
		d.turn = len(array.Floats)*(len(boundaries)+n) + int(t)
	}
	c := testCase{problem: problem{op: o, dtype: t, m: n, rhs: n}}
	for option := op.Options(1); option != 0; option <<= 1 {
		if o.Accepts.Has(option) && d.draw(2) == 0 {
			c.opts |= option
		}
	}
	c.dealCoefficients(&d)
	c.dealShape(&d)
	c.dealStorage(&d)
	if d.draw(3) == 0 {
		c.opts |= op.Reproducible
	}
	c.everyPlan = d.draw(11) == 0
	c.largeBatch = n == 2 && c.n <= 64
	return []testCase{c}
}

func (p *problem) dealCoefficients(d *dealer) {
	p.numbers = op.Coefficients{
		Alpha: -1.5 + 0.25i, Beta: []complex128{0.75 - 2i, -1, 0}[d.draw(3)], DDoF: []int{0, 2}[d.draw(2)], Loading: 0.125,
	}
	if !p.dtype.IsComplex() {
		p.numbers.Alpha, p.numbers.Beta = complex(real(p.numbers.Alpha), 0), complex(real(p.numbers.Beta), 0)
	}
	p.numbers = p.numbers.Resolved(p.opts)
}

// dealShape chooses the inner length, and may shorten one side of a product.
func (p *problem) dealShape(d *dealer) {
	n := p.m
	// Kernels have short lengths as constants, take others in slabs, and sum the longest in blocks.
	lengths := []int{n, 0, 1, 7, n + 17, 2*n + 32, tile.BlockColumns + 5}
	if p.n = lengths[d.draw(len(lengths))]; p.n > tile.BlockColumns && n > 9 {
		p.n = 131
	}
	switch shape := d.draw(5); {
	case p.op == op.CovInv && p.numbers.Loading == 0:
		p.n = max(p.n, 2*n+3)
	case p.op.IsCovariance():
		p.n = max(p.n, p.numbers.DDoF+1)
	case shape < 2:
		p.m = []int{1, (2*n + 2) / 3}[shape]
	case shape < 4:
		p.rhs = []int{1, (n + 1) / 2}[shape-2]
	}
}

// mostInterpreted keeps a batch within some millions of multiplications.
func (products) mostInterpreted(p problem) int { return max(3, 1<<22/(p.m*p.rhs*(p.n+8))) }

func (products) vary(*trial) {}

func (products) samples(p problem) []*sample {
	s := newSampler(p)
	for range 3 {
		s.add("normal", s.Inputs(p.op, p.opts, p.size()))
	}
	if p.order() > mostThorough {
		s.samples = s.samples[:2]
		s.addNonFinite(math.NaN())
		return s.finish()
	}
	for _, exp := range []int{s.MaxExp/2 - 16, s.MinExp/2 + 16} {
		s.addMapped(fmt.Sprint("scaled by 2^", exp), func(_, _ int, z complex128) complex128 { return verify.Ldexp(z, exp) }).extreme = true
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		s.addNonFinite(bad)
	}
	if p.op.IsCovariance() {
		s.addCovariances()
	} else {
		s.addProducts()
	}
	return s.finish()
}

// addMapped adds normal inputs of which the first is mapped by f, with i and t as the kernel sees them.
func (s *sampler) addMapped(name string, f func(i, t int, z complex128) complex128) *sample {
	inputs := s.Inputs(s.op, s.opts, s.size())
	inputs[0] = inputs[0].Map(func(i, t int, z complex128) complex128 {
		if s.opts.Has(op.Transpose) {
			i, t = t, i
		}
		return f(i, t, z)
	})
	return s.add(name, inputs)
}

// addNonFinite spoils one element of each input in turn.
func (s *sampler) addNonFinite(bad float64) {
	for i, in := range s.op.Inputs {
		inputs := s.Inputs(s.op, s.opts, s.size())
		if data := inputs[i].Data; len(data) > 0 {
			data[[]int{len(data) - 1, s.IntN(len(data))}[len(s.samples)%2]] = complex(bad, 1)
		}
		m := s.add(fmt.Sprint(bad, " in ", in.Name), inputs)
		if m.extreme = true; s.op.IsCovariance() || s.op.Reflects() {
			m.want = nonFinite
		}
	}
}

func (s *sampler) addProducts() {
	s.addMapped("zero", func(int, int, complex128) complex128 { return 0 })
	s.addMapped("subnormal", func(_, _ int, z complex128) complex128 { return verify.Ldexp(z, s.MinExp-4) }).extreme = true
	s.addMapped("overflowing", func(_, _ int, z complex128) complex128 { return verify.Ldexp(z, s.MaxExp-3) }).extreme = true
	s.addMapped("graded rows", func(i, _ int, z complex128) complex128 { return verify.Ldexp(z, 20*(i%3-1)) })

	whole := s.Inputs(s.op, s.opts, s.size())
	for i, m := range whole {
		whole[i] = m.Map(func(_, _ int, z complex128) complex128 { return complex(math.Round(2*real(z)), math.Round(imag(z))) })
	}
	s.add("whole numbers", whole).exact = true
}

func (s *sampler) addCovariances() {
	centred, singular := !s.opts.Has(op.Uncentered), s.op == op.CovInv && s.numbers.Loading == 0
	if centred {
		s.addMapped("a large mean", func(i, _ int, z complex128) complex128 {
			return z + verify.Ldexp(complex(float64(i+1), 1), s.Digits/2-8)
		})
	}
	if !centred || s.n > 1 { // one centred sample is zero
		huge := s.addMapped("overflowing", func(_, _ int, z complex128) complex128 { return verify.Ldexp(z, s.MaxExp/2+24) })
		huge.want, huge.extreme = overflow, true
	}
	idle := s.m / 2
	still := s.addMapped("a variable that does not vary", func(i, _ int, z complex128) complex128 {
		switch {
		case i != idle:
			return z
		case centred:
			return 0.1 + 0.7i
		}
		return 0
	})
	if singular {
		still.want = outcome{status.NotPositiveDefinite, idle}
	}
	// With too few samples, only the loading keeps the matrix definite, and large ones would drown it.
	if s.op == op.CovInv && s.n < 2*s.m {
		s.samples = slices.DeleteFunc(s.samples, func(m *sample) bool { return m.extreme && m.want == done })
	}
}

func (products) judge(p problem, s *sample, got answer) (residual float64, err error) {
	residual = verify.ProductResidual(p.op, p.dtype, p.opts, p.numbers, s.inputs, got.outputs)
	if residual >= verify.Threshold {
		return residual, residualError(residual)
	}
	if s.exact && residual != 0 {
		return residual, fmt.Errorf("scaled residual %.3g, but no sum rounds", residual)
	}
	return residual, nil
}
