package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/blocked"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A large job takes a blocked algorithm. It is a sequence, whose launches come from package blocked.

// isSequence reports whether the task takes several launches.
func (t *task) isSequence() bool { return t.large || t.op.IsBanded() }

// blockedCall returns the task for count of its matrices.
func (t *task) blockedCall(first, count int) *blocked.Call {
	views := make([]blocked.View, t.operands)
	for i := range views {
		a := t.views[i].matrices(first, count)
		views[i] = blocked.View{Layout: a.layout, DType: a.dtype, Host: a.mem.host, Addr: uint64(a.start)}
		if a.mem.onGPU() {
			views[i].Addr = a.addr()
		}
	}
	return &blocked.Call{
		Op: t.op, Options: t.options, Coefficients: t.coefficients, Size: t.size, In: views[:t.inputs], Out: views[t.inputs:],
		FlagsOnly: t.device.IsGPU() && t.views[statusSlot].GPU() == nil,
	}
}

// runLarge does a piece, whose operands are on its device.
func (q *sequence) runLarge(t task) error {
	d := t.device
	config := q.configFor(d)
	config.Batch = q.job.whole
	if config.Reproducible = t.options.Has(op.Reproducible); !d.IsGPU() {
		return q.runLargeOnCPU(blocked.NewMachine(q.ctx, config), &t)
	}
	g := &largeOnGPU{sequence: q, real: t.dtype.Real()}
	config.GPU, config.Host = g, largeHost{q}
	m := blocked.NewMachine(q.ctx, config)
	outcomes := m.Run(t.blockedCall(0, t.count))
	if err := m.Close(); err != nil {
		return err
	}
	return g.report(outcomes, &t.views[statusSlot])
}

// configFor describes a device, but for a GPU's stream.
func (q *sequence) configFor(d *Device) blocked.Config {
	if d.IsGPU() {
		return blocked.Config{Target: d.Target(), Multiprocessors: d.gpu.Multiprocessors}
	}
	return blocked.Config{Target: d.Target(), CPU: largeOnCPU{q, d}, Backend: d.host().backend, Threads: d.maxThreads()}
}

// runLargeOnCPU gives each thread whole matrices. Those that are left over, if few, share all the threads.
func (q *sequence) runLargeOnCPU(m *blocked.Machine, t *task) error {
	var mu sync.Mutex
	run := func(m *blocked.Machine, k int) {
		defer m.Release(m.Mark())
		outcome := m.Run(t.blockedCall(k, 1))
		if m.Stopped() {
			return
		}
		if word := blocked.Elements[status.Word](outcome)[0]; word != 0 {
			mu.Lock()
			defer mu.Unlock()
			q.job.failures = append(q.job.failures, newFailure(q.job.op, q.first+k, word))
		}
	}
	shared := t.count % m.Threads
	if float64(shared) >= t.speedUp(m.Threads) {
		shared = 0
	}
	m.Parallel(t.count-shared, run)
	for k := t.count - shared; k < t.count; k++ {
		run(m, k)
	}
	return m.Close()
}

// speedUp estimates what threads gain on one large matrix.
func (t *task) speedUp(threads int) float64 {
	const sidePerThread = 128
	if t.isHosted() { // Most of its steps wait for one another.
		return min(float64(threads), 2)
	}
	useful := float64(max(t.size.M, t.size.N, t.size.Sides)) / sidePerThread
	return 1 + min(float64(threads-1), useful)/2
}

func (q *sequence) stepKernel(d *Device, step blocked.Kernel) (*kernel, error) {
	return d.step(q.ctx, step)
}

func (d *Device) step(ctx context.Context, step blocked.Kernel) (*kernel, error) {
	return d.generated(ctx, kernelKey{step: step}, func() (*ir.Program, error) { return step.Generate(d.Target()) })
}

type largeOnCPU struct {
	*sequence
	device *Device
}

func (c largeOnCPU) Compile(step blocked.Kernel) (*cpu.Kernel, error) {
	k, err := c.stepKernel(c.device, step)
	if err != nil {
		return nil, err
	}
	return k.cpu, nil
}

func (largeOnCPU) Allocate(bytes int) ([]byte, error) {
	m, err := allocHost(bytes)
	if err != nil {
		return nil, err
	}
	return m.host, nil
}

type largeOnGPU struct {
	*sequence
	real array.DType
	// backlog estimates the seconds of work that were enqueued since the host last waited.
	backlog float64
}

// mostBacklog bounds the work that a cancellation has to wait for.
const mostBacklog = 0.2

func (g *largeOnGPU) Reserve(offset, bytes int) uint64 {
	g.peak = max(g.peak, g.used+offset+bytes)
	return g.onGPU.addr + uint64(g.used+offset)
}

func (g *largeOnGPU) Enqueue(step blocked.Kernel, args *blocked.Args) error {
	k, err := g.stepKernel(g.job.device, step)
	if g.note(k); err != nil || g.rehearsing {
		return err
	}
	if g.peak > g.onGPU.size {
		return errors.New("internal error: the workspace is larger than in the rehearsal")
	}
	l := g.lane
	if err := l.enqueue(k, &args.Args); err != nil || g.ctx.Done() == nil {
		return err
	}
	if g.backlog += (Work{Real: g.real, Flops: args.Flops}).gpuTime(&l.gpu.Properties); g.backlog < mostBacklog {
		return nil
	}
	g.backlog = 0
	return l.gpu.driver.Synchronize(l.stream)
}

// reporter is the kernel that ends a piece on a GPU.
type reporter struct{ tile.Report }

func (r reporter) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateReport(t, r.Report)
}

// report logs the flagged matrices, and stores every status if the caller has an array for that on the GPU.
func (g *largeOnGPU) report(outcomes blocked.View, statuses *Array) error {
	if outcomes.IsEmpty() {
		return nil
	}
	var args ir.Args
	args.Buffers[0] = ir.Buffer{Addr: outcomes.Addr, Stride: int64(outcomes.DType.Size())}
	how := tile.Log
	if statuses.GPU() != nil {
		how = g.job.bindStatus(statuses, &args)
		args.Buffers[statusSlot].Addr = statuses.addr()
	}
	k, err := g.stepKernel(g.job.device, reporter{how})
	if g.note(k); err != nil || g.rehearsing {
		return err
	}
	return g.lane.launch(k, &args, outcomes.Count, g.tag)
}
