package conformance

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

const (
	// MaxOrder is the largest order that can be asked for. The residuals, in plain Go, take minutes there.
	MaxOrder = 4096
	// mostThorough is the largest order that gets every kind of sample.
	mostThorough = 200
)

// largeFamily is a family with cases for the blocked algorithms.
type largeFamily interface {
	// largeOrders lists the orders above op.MaxOrder that are taken unless others are named.
	largeOrders() []int
}

func (p problem) isLarge() bool { return p.op.IsLarge(p.opts, p.size()) }

// largeCases is cases for the orders above op.MaxOrder. The standard depth gives each operation a third of them,
// with one type and a few of the samples, and the quick depth none.
func (c Config) largeCases() []testCase {
	ops, dtypes := c.opsAndTypes()
	var cases []testCase
	for _, o := range ops {
		f, has := familyOf(o).(largeFamily)
		if !has || o.IsBanded() || c.Depth == Quick && len(c.Sizes) == 0 {
			continue
		}
		orders, standard := f.largeOrders(), c.Depth == Standard && len(c.Sizes) == 0
		if len(c.Sizes) > 0 {
			orders = slices.Compact(slices.Sorted(slices.Values(c.Sizes)))
		}
		for at, n := range orders {
			for _, t := range dtypes {
				turn := position(o) + at
				if n <= op.MaxOrder || standard && (turn%3 != 0 || len(c.DTypes) == 0 && t != array.Floats[turn/3%len(array.Floats)]) {
					continue
				}
				for _, next := range familyOf(o).cases(o, t, n) {
					if standard {
						next.mostSamples = 12
					}
					cases = append(cases, next)
				}
			}
		}
	}
	slices.SortStableFunc(cases, func(a, b testCase) int { return a.order() - b.order() })
	return cases
}

// thin returns the samples that the case has room for. They come shuffled.
func (c testCase) thin(samples []*sample) []*sample {
	if c.mostSamples == 0 {
		return samples
	}
	return samples[:min(len(samples), c.mostSamples)]
}

// isLarge also reports a call that has chosen a blocked algorithm, or the hosted solver, at a size that kernels take.
func (t *trial) isLarge() bool { return t.first.isLarge() || !isKernel(t.kernel) }

// interpretLarge holds a reproducible call to the bits of the CPU's interpreter, where there is time for that.
func (t *trial) interpretLarge() {
	if c := t.first; c.reproducible() && !isKernel(t.kernel) && c.order() <= mostThorough && c.device != interpretedCPU() {
		t.repeat("in the CPU's interpreter", t.onCPU(interpretedCPU()), t.samples)
	}
}

// onCPU returns the first call for a CPU, with the method that it had.
func (t *trial) onCPU(d *engine.Device) call {
	c := t.first
	switch c.device = d; {
	case c.opts.Has(op.Reproducible) || !c.op.Iterative():
	case isKernel(t.kernel):
		c.plan = new(op.Spec{Op: c.op, DType: c.dtype, Size: c.size(), Options: c.opts}.Plan(d.Target()))
	default:
		c.whole = 1
	}
	return c
}
