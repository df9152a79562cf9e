package conformance

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// elimination is the family of the factorisations, inverses, solutions and determinants.
type elimination struct{}

var (
	// boundaries are the orders on both sides of the changes of plan, and a few far from any.
	boundaries = []int{1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 50, 64, 65, 77, 100, 127, 128}
	// Up to 4 right-hand sides are constants of a kernel, and more are a loop over chunks.
	sideCounts = []int{1, 2, 4, 5, 9, 33, 3}
)

func (elimination) orders() []int { return boundaries }

func (elimination) isStandard(o *op.Operation, t array.DType, n int) bool {
	at := slices.Index(boundaries, n)
	// trisolve has more sets of options than two types would give it cases.
	return at >= 0 && (o == op.TriSolve || inPair(t, position(o)+at))
}

func (f elimination) cases(o *op.Operation, t array.DType, n int) []testCase {
	d := dealer{seed: uint64(position(o))}
	// The standard cases take the first turns, so that they alone cover every choice.
	switch at, types := slices.Index(boundaries, n), len(array.Floats); {
	case !f.isStandard(o, t, n):
		d.turn = types*(len(boundaries)+n) + 2*(int(t)%2) + int(t)/2
	case o == op.TriSolve:
		d.turn = types*at + 2*(int(t)%2) + int(t)/2
	default:
		d.turn = 2*at + int(t)/2
	}
	var options []op.Options
	for opts := range op.Reproducible {
		if o.Accepts.Has(opts) && (t.IsComplex() || !opts.Has(op.Conjugate)) {
			options = append(options, opts)
		}
	}
	// Real and complex cases alternate, and each kind draws from a deck of its own.
	c := testCase{problem: problem{op: o, dtype: t, m: n, n: n}}
	c.opts = options[(&dealer{d.seed<<8 + uint64(t)/2, d.turn / 2}).draw(len(options))]
	if rhs := sideCounts[d.draw(len(sideCounts))]; c.hasSides() {
		c.rhs = rhs
	}
	c.dealStorage(&d)
	if rank := d.draw(42); rank < 14 {
		c.opts |= op.Reproducible
		c.everyPlan = rank == 0
	}
	c.largeBatch = d.draw(2) == 0 && n*(n+c.rhs) <= 32
	return []testCase{c}
}

// largeOrders lie around the last order of the kernels, the ends of leaves and panels, and where panels widen or a
// GPU's strips change their shape.
func (elimination) largeOrders() []int {
	return []int{129, 144, 145, 149, 160, 161, 191, 192, 193, 255, 256, 257, 384, 385, 509, 512, 513, 1024, 1031}
}

func (elimination) mostInterpreted(p problem) int {
	if p.n > op.MaxOrder {
		return 3
	}
	return math.MaxInt
}

func (elimination) vary(t *trial) {
	if t.first.op == op.LUSolve && t.first.device.IsGPU() {
		t.strayPivots(t.first.problem)
	}
}

// strayPivots gives pivots that name no row. The host cannot see those in a GPU's memory, so the
// kernel must flag them and stay in bounds.
func (t *trial) strayPivots(p problem) {
	good := t.samples[0]
	batch := []*sample{good}
	for i, row := range []int{-1, p.n, math.MaxInt32, math.MinInt32} {
		bad := &sample{name: fmt.Sprint("pivot ", row), inputs: slices.Clone(good.inputs)}
		bad.inputs[1] = good.inputs[1].Clone()
		bad.inputs[1].Data[i*(p.n-1)/3] = complex(float64(row), 0)
		nan := good.inputs[2].Map(func(int, int, complex128) complex128 { return cmplx.NaN() })
		t.answers[bad] = answer{nonFinite, []matrix{nan.Rounded(p.dtype)}}
		batch = append(batch, bad, good)
	}
	t.repeat("with pivots out of range", t.first, batch)
}
