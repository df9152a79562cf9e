package engine

import (
	"slices"

	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/op"
)

// Between these orders, a CPU takes a kernel or a blocked algorithm, as the length of the batch says.
const leastBlockedOrder, mostKernelOrder = 24, 256

// isBlockedOn reports whether the task takes a blocked algorithm on d, in place of a kernel. That never depends on
// the threads or the layout, and in a reproducible call on the size alone.
func (t *task) isBlockedOn(d *Device) bool {
	if t.op.IsBanded() {
		return false
	}
	large := t.op.IsLarge(t.options, t.size)
	if d.IsGPU() || t.order() < leastBlockedOrder || !t.hasChoice() {
		return large
	}
	lanes := d.Target().VectorBytes / t.dtype.Real().Size()
	if large && !t.stretches(lanes) {
		return true
	}
	return t.blockedCost(lanes)*float64(t.whole) < float64(lanes*ceilDiv(t.whole, lanes))
}

func (t *task) hasChoice() bool {
	_, has := blocked.Limit(t.op)
	return has && t.plan == nil && !t.op.Iterative() && !t.options.Has(op.Reproducible)
}

// stretches reports whether a CPU's kernel takes a task that is too large for a GPU's: a vector of the matrices
// must stay in the caches, and there must be vectors for several threads.
func (t *task) stretches(lanes int) bool {
	const mostBytes, leastVectors = 4 << 20, 4
	return (t.op.Inputs[0].Form == op.Square || slices.Contains([]*op.Operation{op.QR, op.QRR}, t.op)) &&
		max(t.size.M, t.size.N, t.size.Sides) <= mostKernelOrder &&
		lanes*t.size.M*t.size.N*t.dtype.Size() <= mostBytes && t.whole >= leastVectors*lanes
}

// blockedCost estimates a CPU's time for a matrix by the blocked algorithm, over that by a kernel whose lanes are
// all busy. Launches and panels cost the former the same whatever the width of a vector.
func (t *task) blockedCost(lanes int) float64 {
	products, panels := 0.6, 55.0
	switch o := t.op; {
	case o.IsCovariance():
		panels = 17
	case o.IsProduct():
		panels = 7
	case o.Reflects():
		products, panels = 0.2, 45
	case t.size.Sides < t.size.N/4 && (o.SidesInput() >= 0 || !o.Definite && o != op.Inv):
		panels = 100
	}
	if t.dtype.IsComplex() {
		products, panels = products+0.2, panels/2
	}
	return products + panels*float64(lanes)/float64(t.order())
}
