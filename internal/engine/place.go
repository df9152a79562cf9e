package engine

import (
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
)

// The cost model, in seconds, bytes and floating-point operations. It only has to be right within a
// small factor: it sizes chunks and launches, and compares devices where they differ widely.
const (
	coreFlopsPerByte = 0.4e9 // float64 flops a second of one core, for each byte of its vectors
	coreBandwidth    = 8e9
	hostBandwidth    = 80e9 // of all cores together
	interpreterCost  = 40   // times slower than machine code

	driverStart       = 0.27
	contextStart      = 0.25 // with the pipeline's pinned buffers
	gpuCallLatency    = 50e-6
	gpuEfficiency     = 0.2 // the share of the peak that kernels reach
	gpuBandwidth      = 500e9
	residentElements  = 16 << 10 // of the matrices that a multiprocessor works on at once
	pageableBandwidth = 15e9     // each way
	stagingBandwidth  = 3e9      // each way, for each thread that stages
	pinnedBandwidth   = 35e9

	// An iterative method makes some n² rotations, whose roots and divisions each cost this many flops.
	iterationFlops = 60
	// Its steps wait for one another, and a GPU holds ever fewer matrices to hide that: at this order
	// it runs at half the rate of a factorisation.
	halfRateOrder = 32
)

// typicalGPU stands in for the GPU until the driver has started.
var typicalGPU = cuda.Properties{Multiprocessors: 100, ClockHz: 1.5e9, Float64Ratio: 2}

// gpuCompileTime grows with the part of a matrix that a lane holds, which levels off near order 32.
func gpuCompileTime(n int) float64 {
	order := float64(min(n, 32))
	return 0.03 + 0.7e-3*order*order
}

// flopsAndBytes returns the work and the memory traffic for one matrix.
func (t *task) flopsAndBytes() (flops, bytes float64) {
	for i := range t.operands {
		bytes += float64(t.views[i].matrixBytes())
	}
	flops = t.op.Flops(t.dtype, t.size)
	if t.op.Iterative() {
		flops += iterationFlops * float64(t.order()*t.order())
	}
	return flops, bytes
}

// Work estimates what an item takes.
type Work struct {
	Real         array.DType
	Flops, Bytes float64
}

// coreTime returns the time for one item on one core of d.
func (w Work) coreTime(d *Device) float64 {
	rate := coreFlopsPerByte * float64(d.backend.VectorBytes()*8/w.Real.Size())
	seconds := w.Flops/rate + w.Bytes/coreBandwidth
	if d.backend == cpu.Interp {
		return interpreterCost * seconds
	}
	return seconds
}

// gpuTime returns the time for one item in a GPU's memory, when there are enough to fill it.
func (w Work) gpuTime(p *cuda.Properties) float64 {
	const flopsPerClock = 2 * 128
	rate := gpuEfficiency * flopsPerClock * float64(p.Multiprocessors) * p.ClockHz
	if w.Real.Size() == 8 {
		rate /= float64(p.Float64Ratio)
	}
	return max(w.Flops/rate, w.Bytes/gpuBandwidth)
}

func (t *task) coreTime(d *Device) float64 {
	flops, bytes := t.flopsAndBytes()
	return Work{t.dtype.Real(), flops, bytes}.coreTime(d)
}

func (t *task) gpuTime(p *cuda.Properties) float64 {
	flops, bytes := t.flopsAndBytes()
	if t.op.Iterative() {
		flops *= 1 + float64(t.order())/halfRateOrder
	}
	return Work{t.dtype.Real(), flops, bytes}.gpuTime(p)
}

// kernelTime returns the time for the whole task in a GPU's memory. Too few matrices to fill the GPU take
// as long as enough.
func (t *task) kernelTime(p *cuda.Properties) float64 {
	held := t.size.M * t.size.N
	if t.op.IsProduct() {
		held = t.size.M * t.size.Sides
	} else if t.op.IsFit() {
		held = min(held, residentElements/8) // its rows stream
	}
	wave := p.Multiprocessors * ceilDiv(residentElements, held)
	return float64(max(t.count, wave)) * t.gpuTime(p)
}

// transferTime returns the time for one matrix on the bus, which carries both directions at once.
func (t *task) transferTime(d *Device, threads int) float64 {
	var in, out float64
	for i := range t.operands {
		a := &t.views[i]
		rate := min(pageableBandwidth, stagingBandwidth*float64(threads))
		if a.isDirect(d) {
			rate = pinnedBandwidth
		}
		if seconds := float64(a.matrixBytes()) / rate; i >= t.inputs {
			out += seconds
		} else if a.layout.Batch != 0 {
			in += seconds
		}
	}
	return max(in, out)
}

// placer chooses between the CPU and a GPU for host data.
type placer struct {
	cpu *Device
	gpu *lazyGPU
}

// lazyGPU is a GPU that is opened when a job first pays for that.
type lazyGPU struct {
	once    sync.Once
	open    func() (*Device, error)
	device  *Device // nil if there is none
	tried   atomic.Bool
	regrets regrets
}

func newAuto(host *Device, open func() (*Device, error)) *Device {
	return &Device{name: "auto", auto: &placer{cpu: host, gpu: &lazyGPU{open: open}}}
}

func (l *lazyGPU) get() *Device {
	l.once.Do(func() {
		l.device, _ = l.open() // Without a GPU, calls run on the CPU silently.
		l.tried.Store(true)
	})
	return l.device
}

// choose returns the device that should be first to finish the job, if that is run the given number of times.
func (p *placer) choose(j *job, runs float64) *Device {
	if j.op.IsBanded() { // These take less time than their data needs on the bus.
		return p.cpu
	}
	if j.op.Iterative() && j.isHostedOnGPU() {
		return p.cpu
	}
	if j.large && !j.op.Iterative() && j.count > 0 && j.order() > 0 {
		return p.chooseLarge(j, runs)
	}
	count := float64(j.count)
	lanes := p.cpu.backend.VectorBytes() / j.dtype.Real().Size()
	if runs*max(count, float64(lanes))*j.coreTime(p.cpu) < gpuCallLatency || j.plan != nil || j.order() == 0 || j.count == 0 {
		return p.cpu
	}
	threads := p.cpu.maxThreads()
	_, bytes := j.flopsAndBytes()
	// The threads take whole vectors.
	onCPU := runs * max(float64(ceilDiv(j.count, lanes*threads)*lanes)*j.coreTime(p.cpu), count*bytes/hostBandwidth)
	if blocked := j.isBlockedOn(p.cpu); blocked && j.op.Iterative() {
		onCPU = runs * j.hostedTime(p.cpu)
	} else if blocked {
		onCPU = runs * j.largeCPUTime(p.cpu)
	}
	j.verdict.cpu = onCPU

	if !p.gpu.tried.Load() && !anyGPUOpen() {
		running := runs * max(j.kernelTime(&typicalGPU), count*j.transferTime(nil, threads))
		if cold := driverStart + contextStart + gpuCompileTime(j.order()) + running; onCPU <= cold {
			j.verdict.gpu = cold
			return p.cpu
		}
	}
	d := p.gpu.get()
	if d == nil {
		return p.cpu
	}
	onGPU := runs * (gpuCallLatency + max(j.kernelTime(&d.gpu.Properties), count*j.transferTime(d, d.maxThreads())))
	if onGPU < onCPU {
		if key := newKernelKey(j.bind(d), nil); d.kernels.lookup(&key) == nil {
			onGPU += gpuCompileTime(j.order())
		}
	}
	if j.verdict.gpu = onGPU; onGPU < onCPU {
		return d
	}
	return p.cpu
}

// place sets the job's device, and where its outputs are allocated.
func (j *job) place(c *Call) (err error) {
	d := c.Device
	if s := c.Stream; s != nil {
		if err := s.Check(); err != nil {
			return err
		}
		if d != nil && d.auto == nil && d != s.device {
			return errorf(ErrDevice, "the call is for %v, but its stream belongs to %v", d, s.device)
		}
		if d = s.device; d.IsGPU() {
			j.home = d
		}
	}
	if d == nil {
		if d, err = autoDevice(); err != nil {
			return err
		}
	} else if err := d.Check(); err != nil {
		return err
	}
	for i, a := range j.arrays {
		if a == nil {
			continue
		}
		switch holder := a.GPU(); {
		case holder == nil && c.Stream != nil && d.IsGPU():
			return errorf(ErrDevice, "%s is in host memory, but a stream of %v needs every batch on that GPU", j.name(i), d)
		case holder == nil:
		case holder != d && d.auto == nil:
			return errorf(ErrDevice, "mixed devices: %s is on %v, but the call runs on %v", j.name(i), holder, d)
		default:
			if d = holder; i < j.inputs {
				j.home = holder
			}
		}
	}
	if p := d.auto; p != nil && j.orders != nil { // A GPU would have to compile a kernel for every order.
		d = p.cpu
	} else if p != nil {
		if d = p.choose(j, max(float64(j.whole)/float64(max(j.count, 1)), 1)); d.IsGPU() {
			j.fallback = p.cpu
		}
	}
	j.device, j.large = d, j.isBlockedOn(d)
	return nil
}
