package engine

import (
	"math"

	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// isBlockedOn reports whether the task takes a blocked algorithm on d, in place of a kernel. That never depends on
// the threads or the layout, and in a reproducible call on the size alone.
func (t *task) isBlockedOn(d *Device) bool {
	if t.op.IsBanded() {
		return false
	}
	if t.op.Iterative() {
		return t.isHostedOn(d)
	}
	large := t.op.IsLarge(t.options, t.size)
	switch _, has := blocked.Limit(t.op); {
	case !has || t.plan != nil || t.options.Has(op.Reproducible):
		return large
	case d.IsGPU():
		if t.whole < d.gpu.Multiprocessors {
			return large
		}
		return !t.op.BeatsBlocked(t.dtype, t.options, t.size)
	}
	return t.isBlockedOnCPU(d.Target().VectorBytes, large)
}

// isBlockedOnCPU weighs a kernel, which takes a whole vector of matrices however few there are, against the launches of
// a blocked algorithm.
func (t *task) isBlockedOnCPU(vectorBytes int, large bool) bool {
	const leastOrder, manyVectors = 24, 4 // A long batch has vectors for several threads.
	lanes := vectorBytes / t.dtype.Real().Size()
	long := t.whole >= manyVectors*lanes
	switch {
	case large && (!long || !t.canStretch(lanes)):
		return true
	case !large && (long || t.order() < leastOrder || t.op.IsProduct() && !t.op.IsCovariance()):
		return false
	}
	slowdown := math.Pow(t.evenOrder(vectorBytes)/float64(t.order()), 1.25)
	return slowdown*float64(t.whole) < float64(lanes*ceilDiv(t.whole, lanes))
}

// canStretch reports whether a CPU's kernel may go beyond the sizes of a GPU's. What it holds of a vector must stay in
// the caches, and a cancellation must not wait long for that vector, even if its ranks take the SVD.
func (t *task) canStretch(lanes int) bool {
	const mostOrder, mostRank, mostBytes = 256, 160, 4 << 20
	s, fits := t.size, true
	switch {
	case t.op.IsCovariance():
		s.N, fits = s.M, s.N <= tile.BlockColumns
	case t.op.IsProduct():
		return false
	case t.op.IsFit():
		s.M, fits = s.N, s.M <= op.MaxSide && s.N <= mostRank
	case t.op == op.PInv:
		fits = min(s.M, s.N) <= mostRank
	}
	return fits && max(s.M, s.N, s.Sides) <= mostOrder && lanes*s.M*s.N*t.dtype.Size() <= mostBytes
}

// evenOrder returns the order at which a CPU's kernel with all its lanes busy is as fast as the blocked algorithm. It
// is fitted to timings with AVX2 and AVX-512, and lies between those of a Xeon and an EPYC where they differ.
func (t *task) evenOrder(vectorBytes int) float64 {
	order := 180.0
	switch o := t.op; {
	case o.Reflects() || o.IsCovariance():
		order = 150
	case o.SidesInput() >= 0 && t.size.Sides >= t.size.N/4:
	case o.Definite:
		order = 250
	case o != op.Inv:
		order = 330
	}
	return order * math.Pow(8/float64(t.dtype.Size()), 0.25) * math.Sqrt(64/float64(vectorBytes))
}
