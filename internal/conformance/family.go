package conformance

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// family is what the suite knows of a group of operations with like inputs, costs and promises.
type family interface {
	// orders lists the orders of the standard depth, and isStandard says which types it takes at them.
	orders() []int
	isStandard(o *op.Operation, t array.DType, n int) bool
	// cases deals out options and storage, since their full product would need too many kernels.
	cases(o *op.Operation, t array.DType, n int) []testCase
	// samples returns good and bad samples in an order that depends on p alone. The first is an ordinary one.
	samples(p problem) []*sample
	// mostInterpreted returns the largest batch that is worth the interpreter's time.
	mostInterpreted(p problem) int
	// judge returns the scaled residual of an answer that has the right status, and what is wrong with it.
	judge(p problem, s *sample, got answer) (residual float64, err error)
	// vary repeats a trial's call in the ways that only this family has.
	vary(t *trial)
}

func familyOf(o *op.Operation) family {
	if o.Iterative() {
		return spectral{}
	}
	if o.IsProduct() {
		return products{}
	}
	if o.Reflects() {
		return reflections{}
	}
	return elimination{}
}

// position numbers the operations of a family. It seeds all choices, so one family's cases do not
// depend on another's.
func position(o *op.Operation) int {
	relatives := slices.DeleteFunc(slices.Clone(op.All), func(other *op.Operation) bool {
		return familyOf(other) != familyOf(o)
	})
	return slices.Index(relatives, o)
}

// reproducible reports whether every plan and device must give the same bits, if they have the same method.
func (p problem) reproducible() bool { return p.opts.Has(op.Reproducible) || p.op.Iterative() }

// keepsBits reports whether two calls, with these kernels, must give the same bits.
func (p problem) keepsBits(a, b engine.KernelInfo) bool {
	switch {
	case p.opts.Has(op.Reproducible):
		return true
	case p.op.Iterative():
		return isKernel(a) == isKernel(b)
	}
	return isKernel(a) && a.Plan == b.Plan
}

func isKernel(k engine.KernelInfo) bool { return k.Source != engine.NoPlan }
