package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

var (
	// boundaries are the orders on both sides of the changes of plan, and a few far from any.
	boundaries = []int{1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 24, 31, 32, 33, 50, 64, 65, 77, 100, 127, 128}
	quickSizes = []int{2, 5, 12, 33}
	// Up to 4 right-hand sides are constants of a kernel, and more are a loop over chunks.
	sideCounts = []int{1, 2, 4, 5, 9, 33, 3}
)

// testCase is a problem, the way its operands are stored, and the checks that it adds to the usual ones.
type testCase struct {
	problem
	storage
	// Each of these costs more kernels, or more time.
	otherStorage, broadcast, everyPlan, largeBatch bool
}

// cases lists what the configuration selects, by increasing order.
func (c Config) cases() []testCase {
	ops, dtypes, sizes := c.Ops, c.DTypes, slices.Compact(slices.Sorted(slices.Values(c.Sizes)))
	everyType := c.Depth == Full || len(dtypes) > 0 || len(sizes) > 0
	if len(ops) == 0 {
		ops = op.All
	}
	if len(dtypes) == 0 {
		dtypes = array.Floats
	}
	if len(sizes) == 0 {
		sizes = c.Depth.sizes()
	}
	var cases []testCase
	for _, n := range sizes {
		for _, o := range ops {
			for _, t := range dtypes {
				if everyType || c.Depth.takes(o, t, n) {
					next := newCase(o, t, n)
					next.everyPlan = next.everyPlan || c.EveryPlan
					cases = append(cases, next)
				}
			}
		}
	}
	return cases
}

func (d Depth) sizes() []int {
	switch d {
	case Quick:
		return quickSizes
	case Full:
		sizes := make([]int, op.MaxOrder)
		for i := range sizes {
			sizes[i] = i + 1
		}
		return sizes
	}
	return boundaries
}

// takes spreads the element types over the operations and the depth's sizes.
func (d Depth) takes(o *op.Operation, t array.DType, n int) bool {
	turn := slices.Index(op.All, o) + slices.Index(d.sizes(), n)
	if d == Quick {
		return t == array.Floats[turn%len(array.Floats)]
	}
	// trisolve has more sets of options than two types would give it cases.
	return o == op.TriSolve || (t == array.F32 || t == array.C128) == (turn%2 == 0)
}

// newCase deals out options and storage. The full product would need too many kernels.
func newCase(o *op.Operation, t array.DType, n int) testCase {
	d := dealer{seed: uint64(slices.Index(op.All, o))}
	// The standard cases take the first turns, so that they alone cover every choice.
	switch at, types := slices.Index(boundaries, n), len(array.Floats); {
	case at < 0 || !Standard.takes(o, t, n):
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
	c := testCase{problem: problem{op: o, dtype: t, n: n}}
	c.opts = options[(&dealer{d.seed<<8 + uint64(t)/2, d.turn / 2}).draw(len(options))]
	if rhs := sideCounts[d.draw(len(sideCounts))]; c.hasSides() {
		c.rhs = rhs
	}
	c.layout = layouts[d.draw(len(layouts))]
	c.withStatus = d.draw(3) == 0
	c.otherStorage = d.draw(9) == 0
	c.broadcast = d.draw(15) == 0
	if rank := d.draw(42); rank < 14 {
		c.opts |= op.Reproducible
		c.everyPlan = rank == 0
	}
	c.largeBatch = d.draw(2) == 0 && n*(n+c.rhs) <= 32
	return c
}

// dealer makes choices that look random, but take every value once in each round of turns.
type dealer struct {
	seed uint64
	turn int
}

// draw returns the turn's card from the next deck, which holds 0 to size-1.
func (d *dealer) draw(size int) int {
	d.seed += 1 << 32
	return rand.New(rand.NewPCG(d.seed, uint64(d.turn/size))).Perm(size)[d.turn%size]
}

func (p problem) String() string {
	words := []string{p.op.Name, p.dtype.String(), fmt.Sprintf("n=%d", p.n)}
	if p.hasSides() {
		words = append(words, fmt.Sprintf("rhs=%d", p.rhs))
	}
	for bit, name := range []string{"upper", "right", "transpose", "conjugate", "unit-diagonal", "rcond", "left", "reproducible"} {
		if p.opts.Has(1 << bit) {
			words = append(words, name)
		}
	}
	return strings.Join(words, " ")
}

func (c testCase) String() string { return c.problem.String() + " " + c.layout.name }
