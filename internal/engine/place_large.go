package engine

import (
	"math/bits"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/op"
)

// The cost model for large matrices, in seconds.
const (
	productGain   = 2      // how much faster a product runs than the kernels of the other model do
	crowding      = 2      // how much slower a thread is when each has a matrix of its own
	colsPerThread = 64     // of a matrix that threads share
	largeLatency  = 1.5e-4 // of a call on a GPU, with its transfers
	largeCompiles = 4.0    // of the dozens of kernels for a call
)

// serialTimes returns what cannot be spread: the time of a CPU for each element, and of a GPU for each step.
func (t *task) serialTimes() (element, step float64) {
	switch {
	case t.op.IsProduct() && t.op != op.CovInv:
		return 4e-9, 0
	case t.op.IsProduct() || t.op.Definite || t.op == op.TriSolve || t.op == op.LUSolve:
		return 5e-9, 4e-7
	}
	return 16e-9, 1.7e-6 // These search or sum each column.
}

// largeCPUTime returns the time for the whole task.
func (t *task) largeCPUTime(d *Device) float64 {
	flops, bytes := t.flopsAndBytes()
	threads, products := d.maxThreads(), Work{Real: t.dtype.Real(), Flops: flops / productGain}.coreTime(d)
	element, _ := t.serialTimes()
	serial := element * float64(t.size.M) * float64(t.size.N)
	round := float64(min(threads, crowding)) * (serial + products)
	shared := serial + products/float64(min(threads, ceilDiv(max(t.size.M, t.size.N), colsPerThread)))
	return float64(t.count/threads)*round + min(float64(t.count%threads)*shared, round) + float64(t.count)*bytes/hostBandwidth
}

// largeGPUTime is largeCPUTime for a GPU, which copies the operands before and after it works.
func (t *task) largeGPUTime(p *cuda.Properties, threads int) float64 {
	flops, bytes := t.flopsAndBytes()
	each := Work{t.dtype.Real(), flops / productGain, bytes}.gpuTime(p) + bytes/min(pageableBandwidth, stagingBandwidth*float64(threads))
	_, step := t.serialTimes()
	return largeLatency + step*float64(t.order()) + float64(t.count)*each
}

// A largeKind is the calls that need about the same kernels.
type largeKind struct {
	op        *op.Operation
	dtype     array.DType
	orderBits int
}

func (t *task) largeKind() largeKind { return largeKind{t.op, t.dtype, bits.Len(uint(t.order()))} }

// regrets sums, for each kind of call, the time that the CPU has taken beyond what a warm GPU would have.
type regrets struct {
	mu      sync.Mutex
	seconds map[largeKind]float64
}

func (r *regrets) add(kind largeKind, seconds float64) (sum float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seconds == nil {
		r.seconds = map[largeKind]float64{}
	}
	r.seconds[kind] += seconds
	return r.seconds[kind]
}

// chooseLarge is choose for a large job. Few calls alone pay for a GPU's start and for so many kernels, so they move
// there once the CPU has lost that much time on their kind. That wastes at most twice what foresight would.
func (p *placer) chooseLarge(j *job, runs float64) *Device {
	threads, kind := p.cpu.maxThreads(), j.largeKind()
	onCPU := runs * j.largeCPUTime(p.cpu)
	j.verdict.cpu = onCPU
	pays := func(gpu *cuda.Properties, start float64) bool {
		running := runs * j.largeGPUTime(gpu, threads)
		j.verdict.gpu = running + start
		return running < onCPU && p.gpu.regrets.add(kind, onCPU-running) > start
	}
	if !p.gpu.tried.Load() && !anyGPUOpen() && !pays(&typicalGPU, driverStart+contextStart+largeCompiles) {
		return p.cpu
	}
	d := p.gpu.get()
	if d == nil {
		j.verdict.gpu = 0
		return p.cpu
	}
	start := largeCompiles
	if d.gpu.rehearsals.hasCompiled(kind) {
		start = 0
	}
	if pays(&d.gpu.Properties, start) {
		return d
	}
	return p.cpu
}
