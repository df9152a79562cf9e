package engine

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/op"
)

// An eigenvalue or singular value problem has two methods: a kernel, which works on many matrices side by side, and
// the hosted solver, which takes one at a time. An operation without vectors chooses as its form with them does, and so
// finds the same values.

const (
	// The shortest batches for which a GPU's kernel is taken to beat the host's cores: just above op.MaxOrder, and
	// for large matrices.
	leastStretchedOnGPU, leastLargeOnGPU = 3, 32
	// leastHostedSide is the shorter side below which the hosted solver has little to vectorize.
	leastHostedSide = 8
	// mostVectorBytes bounds the matrices that a CPU's kernel takes at a time, since a cancellation waits for them.
	mostVectorBytes = 5 << 20
)

// isHostedOn is isBlockedOn for these operations.
func (t *task) isHostedOn(d *Device) bool {
	if d.IsGPU() {
		return t.isHostedOnGPU()
	}
	if hosted, fixed := t.fixedMethod(); fixed || t.order() < leastHostedSide || t.whole == 0 {
		return hosted
	}
	// The hosted solver can give every matrix a thread. So the kernel must win by a vector, and have several if they
	// take long.
	const leastVectors = 4
	lanes, cost := t.vectorCost(d)
	if t.op.IsLarge(t.options, t.size) && (t.whole < leastVectors*lanes || lanes*t.views[0].matrixBytes() > mostVectorBytes) {
		return true
	}
	return cost*float64(ceilDiv(t.whole, lanes)+1) > float64(t.whole+1)
}

// isHostedOnGPU keeps a stream on the kernel whenever there is one, since the hosted solver has to wait for the stream.
func (t *task) isHostedOnGPU() bool {
	if hosted, fixed := t.fixedMethod(); fixed || t.stream != nil {
		return hosted
	}
	if t.op.IsLarge(t.options, t.size) {
		return t.whole < leastLargeOnGPU
	}
	isIndirect := func(a Array) bool { return a.IsIndirect() }
	return t.order() > op.MaxOrder && t.whole < leastStretchedOnGPU && !slices.ContainsFunc(t.views[:], isIndirect)
}

// fixedMethod reports whether neither the device nor the batch has a say, and if so whether the task is hosted.
func (t *task) fixedMethod() (hosted, fixed bool) {
	if t.options.Has(op.Reproducible) {
		return t.op.IsLarge(t.options, t.size), true
	}
	hosted = !t.op.CanIterate(t.size)
	return hosted, hosted || t.plan != nil
}

// vectorCost returns how many matrices a CPU's kernel takes at a time, and about how many the hosted solver does in
// that time. That is fitted to AVX2 and AVX-512. It rises in steps, so that orders 128 and 129 have the same method.
func (t *task) vectorCost(d *Device) (lanes int, cost float64) {
	const step, evenSide = 12, 50
	bytes, power := d.Target().VectorBytes, 1.6
	if !t.op.Hermitian && t.op.Inputs[0].Form == op.Square { // The hosted QR iteration is slow too.
		power = 1.15
	}
	side := math.Round(math.Sqrt(float64(t.size.M*t.size.N))/step) * step
	if cost = math.Pow(side/evenSide, power) * float64(bytes+8) / (64 + 8); t.dtype.IsComplex() {
		cost *= 1.4
	}
	return bytes / t.dtype.Real().Size(), cost
}

// hostedTime returns the time for the whole task by the hosted solver.
func (t *task) hostedTime(d *Device) float64 {
	lanes, cost := t.vectorCost(d)
	return float64(ceilDiv(t.count, d.maxThreads())*lanes) * t.coreTime(d) / max(cost, 1)
}
