package engine

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// CacheSize is the number of kernels that a GPU, or a CPU back end, keeps.
const CacheSize = 512

// KernelInfo describes a compiled kernel.
type KernelInfo struct {
	Spec op.Spec
	Plan tile.Plan
	// Source is that of the plan. Note, unless nil, says why a tuned one was ignored.
	Source PlanSource
	Note   error
	// Device compiled it. CPU devices with one back end share their kernels.
	Device *Device
	// CompileTime covers generation too. It is that of the first use, also for a cached kernel.
	CompileTime time.Duration
	// Registers and SpillBytes, which includes private memory, are per lane of a GPU, and 0 on a CPU.
	Registers, SpillBytes int
	// Wave estimates how many matrices a whole GPU, or one core of a CPU, works on at once.
	Wave int
	// BlockItems is how many matrices a block of a GPU takes.
	BlockItems int
	// Occupancy estimates the share of a GPU's threads that a wave takes.
	Occupancy float64
}

// A kernel's code is released when the kernel becomes unreachable, so eviction cannot hurt a user.
type kernel struct {
	KernelInfo
	cpu *cpu.Kernel
	gpu *cuda.Kernel
	// workBytes is the workspace that a GPU needs for each item of a block.
	workBytes int
	partItems []int // of a merged program
	// owner, unless nil, is the kernel whose code this one uses.
	owner *kernel
}

type kernelKey struct {
	spec   op.Spec
	plan   tile.Plan
	forced bool // the plan is the caller's
	// step, unless nil, is a kernel of a blocked algorithm, and the other fields are zero.
	step blocked.Kernel
}

// cache holds the kernels that were used most recently.
type cache struct {
	mu      sync.RWMutex
	entries map[kernelKey]*entry
	limit   int
	clock   int64 // counts misses, which is all the time that eviction needs
}

type entry struct {
	used   atomic.Int64
	kernel atomic.Pointer[kernel]
	done   chan struct{} // closed once kernel or err is set
	err    error
}

func newCache(limit int) *cache { return &cache{entries: map[kernelKey]*entry{}, limit: limit} }

// lookup returns the kernel if it is ready, and nil otherwise.
func (c *cache) lookup(key *kernelKey) *kernel {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e := c.entries[*key]
	if e == nil {
		return nil
	}
	if e.used.Load() != c.clock {
		e.used.Store(c.clock)
	}
	return e.kernel.Load()
}

// build returns the kernel for key, and calls compile unless another goroutine has. Different kernels
// compile in parallel. Cancellation ends the wait, but not the compilation. Errors are not kept.
func (c *cache) build(ctx context.Context, key kernelKey, compile func() (*kernel, error)) (*kernel, error) {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil {
		c.makeRoom()
		e = &entry{done: make(chan struct{})}
		e.used.Store(c.clock + 1)
		c.clock += 2
		c.entries[key] = e
		go c.fill(key, e, compile)
	}
	c.mu.Unlock()
	select {
	case <-e.done:
		return e.kernel.Load(), e.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *cache) fill(key kernelKey, e *entry, compile func() (*kernel, error)) {
	defer close(e.done)
	k, err := compile()
	if e.err = err; err == nil {
		e.kernel.Store(k)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == e {
		delete(c.entries, key)
	}
}

func (c *cache) makeRoom() {
	if len(c.entries) < c.limit {
		return
	}
	var oldest kernelKey
	age := int64(-1)
	for key, e := range c.entries {
		if idle := c.clock - e.used.Load(); idle > age {
			oldest, age = key, idle
		}
	}
	delete(c.entries, oldest)
}

// forget drops the kernels whose keys match.
func (c *cache) forget(match func(kernelKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(key kernelKey, _ *entry) bool { return match(key) })
}

func newKernelKey(spec op.Spec, plan *tile.Plan) kernelKey {
	if plan == nil {
		return kernelKey{spec: spec}
	}
	return kernelKey{spec: spec.ForLongBatch(), plan: *plan, forced: true}
}

// kernel returns the compiled kernel for spec, with the given plan or, if that is nil, the usual one.
func (d *Device) kernel(ctx context.Context, spec op.Spec, plan *tile.Plan) (*kernel, error) {
	key := newKernelKey(spec, plan)
	if k := d.kernels.lookup(&key); k != nil {
		return k, nil
	}
	return d.build(ctx, key)
}

func (d *Device) build(ctx context.Context, key kernelKey) (*kernel, error) {
	return d.kernels.build(ctx, key, func() (k *kernel, err error) {
		defer catch(&err)
		if key.forced {
			return d.compileSpec(key.spec, key.plan)
		}
		plan, source, note := d.choosePlan(key.spec)
		if key.spec.Share.IsShort() {
			k, err = d.shortKernel(context.WithoutCancel(ctx), key.spec, plan)
		} else {
			k, err = d.compileSpec(key.spec, plan)
		}
		if err == nil {
			k.Source, k.Note = source, note
		}
		return k, err
	})
}

// shortKernel returns a kernel for short batches. It shares its code with those of other lengths that have its plan.
func (d *Device) shortKernel(ctx context.Context, spec op.Spec, plan tile.Plan) (*kernel, error) {
	given := &plan
	if long, _, _ := d.choosePlan(spec.ForLongBatch()); long == plan {
		given = nil
	}
	owner, err := d.kernel(ctx, spec.ForLongBatch(), given)
	if err != nil {
		return nil, err
	}
	k := *owner
	k.Spec, k.owner = spec, owner
	return &k, nil
}

// compileSpec writes and compiles a kernel.
func (d *Device) compileSpec(spec op.Spec, plan tile.Plan) (k *kernel, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("compiling for %v of %s on %v: %w", spec.DType, formatSize(spec.Size), d, err)
		}
	}()
	defer catch(&err)
	began := time.Now()
	program, err := spec.Generate(d.Target(), plan)
	if err != nil {
		return nil, err
	}
	if k, err = d.compile(program); err != nil {
		return nil, err
	}
	k.Spec, k.Plan, k.Source, k.CompileTime = spec, plan, GivenPlan, time.Since(began)
	return k, nil
}

// catch, deferred, turns a panic into an error. No caller could recover from one on a goroutine that compiles.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

func (d *Device) compile(p *ir.Program) (k *kernel, err error) {
	k = &kernel{KernelInfo: KernelInfo{Device: d}}
	if !d.IsGPU() {
		if k.Wave = p.Items; p.Pairable {
			k.Wave *= 2
		}
		k.cpu, err = cpu.Compile(p, d.backend)
		return k, err
	}
	driver := d.gpu.driver
	if k.gpu, err = driver.Compile(p); err != nil {
		return nil, err
	}
	k.Registers, k.SpillBytes = k.gpu.Registers, k.gpu.LocalBytes
	blocks := d.residentBlocks(p, k.Registers)
	k.Wave, k.BlockItems, k.workBytes, k.partItems = blocks*p.Items, p.Items, p.WorkBytes, p.PartItems
	k.Occupancy = float64(blocks*p.Lanes) / float64(d.gpu.Multiprocessors*d.gpu.ResidentLanes())
	runtime.AddCleanup(k, func(code *cuda.Kernel) { _ = driver.Unload(code) }, k.gpu)
	return k, nil
}

// residentBlocks estimates how many blocks of a program fit the GPU at once.
func (d *Device) residentBlocks(p *ir.Program, registers int) int {
	// What a multiprocessor holds, on most GPUs:
	const blocks, registerFile, leastShared = 32, 64 << 10, 64 << 10
	shared := max(d.Target().SharedBytes, leastShared)
	each := min(blocks, d.gpu.ResidentLanes()/p.Lanes, registerFile/max(registers*p.Lanes, 1), shared/max(p.SharedBytes, 1))
	return max(each, 1) * d.gpu.Multiprocessors
}
