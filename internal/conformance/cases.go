package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

var quickSizes = []int{2, 5, 12, 33}

// testCase is a problem, the way its operands are stored, and the checks that it adds to the usual ones.
type testCase struct {
	problem
	storage
	// Each of these costs more kernels, or more time.
	otherStorage, broadcast, everyPlan, largeBatch bool
	// otherShare, if it is short, is a class of batches whose plan or method is tried too.
	otherShare op.Share
	// mostSamples, unless 0, limits the batch.
	mostSamples int
}

// cases lists what the configuration selects, by increasing order.
func (c Config) cases() []testCase {
	ops, dtypes := c.opsAndTypes()
	var cases []testCase
	for n := 1; n <= op.MaxOrder; n++ {
		for _, o := range ops {
			for _, t := range dtypes {
				if !o.IsBanded() && c.takes(o, t, n) {
					cases = append(cases, familyOf(o).cases(o, t, n)...)
				}
			}
		}
	}
	for i := 0; c.EveryPlan && i < len(cases); i++ {
		cases[i].everyPlan = true
	}
	return cases
}

func (c Config) opsAndTypes() (ops []*op.Operation, dtypes []array.DType) {
	if ops, dtypes = c.Ops, c.DTypes; len(ops) == 0 {
		ops = op.All
	}
	if len(dtypes) == 0 {
		dtypes = array.Floats
	}
	return ops, dtypes
}

// takes spreads the element types over the operations and the orders, unless either were named.
func (c Config) takes(o *op.Operation, t array.DType, n int) bool {
	switch everyType := len(c.DTypes) > 0; {
	case len(c.Sizes) > 0:
		return slices.Contains(c.Sizes, n)
	case c.Depth == Full:
		return true
	case c.Depth == Quick:
		at := slices.Index(quickSizes, n)
		return at >= 0 && (everyType || t == array.Floats[(position(o)+at)%len(array.Floats)])
	case everyType:
		return slices.Contains(familyOf(o).orders(), n)
	}
	return familyOf(o).isStandard(o, t, n)
}

// inPair reports whether t is one of the two types of a turn: a real and a complex one, of both precisions.
func inPair(t array.DType, turn int) bool {
	return (t == array.F32 || t == array.C128) == (turn%2 == 0)
}

// dealStorage chooses the layout, and the other ways to store the operands that the case tries.
func (c *testCase) dealStorage(d *dealer) {
	c.layout = layouts[d.draw(len(layouts))]
	c.withStatus = d.draw(3) == 0
	c.otherStorage = d.draw(9) == 0
	c.broadcast = d.draw(15) == 0
	if aside := *d; aside.draw(3) == 0 {
		c.otherShare = op.Shares[d.turn/3%len(op.Shares)]
	}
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
	if p.m != p.n {
		words[2] = fmt.Sprintf("%d×%d", p.m, p.n)
	}
	if p.op.IsProduct() && !p.op.IsCovariance() {
		words[2] = fmt.Sprintf("%d×%d×%d", p.m, p.n, p.rhs)
	}
	if p.hasSides() {
		words = append(words, fmt.Sprintf("rhs=%d", p.rhs))
	}
	for bit, name := range op.OptionNames {
		if p.opts.Has(1 << bit) {
			words = append(words, strings.ReplaceAll(name, " ", "-"))
		}
	}
	return strings.Join(words, " ")
}

func (c testCase) String() string { return c.problem.String() + " " + c.layout.name }
