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
	productGain   = 2    // how much faster a product runs than the kernels of the other model do
	corePasses    = 4    // over the operands, besides the products
	largeLatency  = 3e-4 // of a call on a GPU, with its transfers
	pivotLatency  = 2e-6 // of a step that searches a column, on a GPU
	stepLatency   = 5e-7 // of a step that does not
	largeCompiles = 4.0  // of the dozens of kernels for a call
)

// largeCPUTime returns the time for the whole task.
func (t *task) largeCPUTime(d *Device) float64 {
	flops, bytes := t.flopsAndBytes()
	threads := d.maxThreads()
	rounds := float64(t.count/threads) + min(float64(t.count%threads)/t.speedUp(threads), 1)
	return rounds * Work{t.dtype.Real(), flops / productGain, corePasses * bytes}.coreTime(d)
}

// largeGPUTime is largeCPUTime for a GPU, which copies the operands before and after it works.
func (t *task) largeGPUTime(p *cuda.Properties, threads int) float64 {
	flops, bytes := t.flopsAndBytes()
	each := Work{t.dtype.Real(), flops / productGain, bytes}.gpuTime(p) + bytes/min(pageableBandwidth, stagingBandwidth*float64(threads))
	step := pivotLatency
	switch {
	case t.op.IsProduct() && t.op != op.CovInv:
		step = 0
	case t.op.IsProduct() || t.op.Definite || t.op == op.TriSolve || t.op == op.LUSolve:
		step = stepLatency
	}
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
