package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

const (
	// maxLaunch bounds the matrices of a launch, and so the log that can list them all.
	maxLaunch = 1 << 24
	// launchTime is the estimated length of a launch that cancellation has to wait for, in seconds.
	launchTime = 20e-3
)

// gpu is what a Device keeps for its driver.
type gpu struct {
	cuda.Properties
	name   string
	driver cuda.Driver
	// Lanes for whole calls have large logs, and those of pipelines have buffers.
	callLanes, pipelineLanes lanePool

	counter atomic.Uint64 // the address of emptyLog, or 0

	rehearsals rehearsals

	mu      sync.Mutex
	copiers map[int]*kernel  // by element size
	streams map[*Stream]bool // keeps open streams alive, and with them what they have in flight
}

// alloc allocates device memory, and reclaims what is unused before it gives up.
func (g *gpu) alloc(bytes int) (uint64, error) {
	addr, err := g.driver.Alloc(bytes)
	if errors.Is(err, ErrOutOfMemory) && bytes <= g.Memory {
		g.reclaim()
		addr, err = g.driver.Alloc(bytes)
	}
	if err != nil {
		return 0, fmt.Errorf("cannot allocate %s on %s, which has %s in all: %w", formatBytes(bytes), g.name, formatBytes(g.Memory), err)
	}
	return addr, nil
}

func (g *gpu) allocPinned(bytes int) (host []byte, addr uint64, err error) {
	if err := CheckHostMemory(bytes); err != nil {
		return nil, 0, err
	}
	if host, addr, err = g.driver.AllocPinned(bytes); err != nil {
		return nil, 0, fmt.Errorf("cannot allocate %s of pinned memory: %w", formatBytes(bytes), err)
	}
	return host, addr, nil
}

// reclaim frees idle lanes, and the arrays that were dropped without Close.
func (g *gpu) reclaim() {
	g.callLanes.drain()
	g.pipelineLanes.drain()
	runtime.GC()
	time.Sleep(10 * time.Millisecond) // Cleanups run on other goroutines, which cannot be awaited.
}

// onLane calls f with a lane, and waits for what f has enqueued.
func (g *gpu) onLane(f func(*lane) error) error {
	l, err := g.callLanes.get(g)
	if err != nil {
		return err
	}
	if err = f(l); err == nil {
		err = g.driver.Synchronize(l.stream)
	}
	g.callLanes.put(l, err)
	return err
}

func (g *gpu) zero(addr uint64, bytes int) error {
	if bytes == 0 {
		return nil
	}
	return g.onLane(func(l *lane) error { return g.driver.Zero(l.stream, addr, bytes) })
}

// runOnGPU runs the job and waits for it. On failure, untouched says that no output was written.
func (j *job) runOnGPU(ctx context.Context, k *kernel) (untouched bool, err error) {
	defer runtime.KeepAlive(k)
	for i := range j.operands {
		if j.isStaged(i, j.device) {
			return j.runPipelined(ctx, k)
		}
	}
	g := j.device.gpu
	l, err := g.callLanes.get(g)
	if err != nil {
		return true, err
	}
	err = j.runOnLane(ctx, k, l)
	g.callLanes.put(l, err)
	return false, err
}

// launchSize returns how many matrices to give to a launch that the host waits for.
// It is long enough that the last blocks, which leave the GPU half idle, count for little, unless that would
// delay a cancellation much.
func launchSize(k *kernel, count int, each float64) int {
	const leastWaves = 8
	timely := int(min(launchTime/each, maxLaunch))
	waves := max(1, int(min(mostBacklog/(each*float64(k.Wave)), leastWaves)))
	return min(count, maxLaunch, max(timely, waves*k.Wave))
}

func (j *job) launchSize(k *kernel) int {
	return launchSize(k, j.count, j.gpuTime(&j.device.gpu.Properties))
}

// aimed returns the job's arguments for the matrices from first on.
func (j *job) aimed(first int) *ir.Args {
	if j.aim(&j.args, first); j.rider != nil {
		j.rider.aim(&j.args, first)
	}
	return &j.args
}

func (j *job) runOnLane(ctx context.Context, k *kernel, l *lane) error {
	return l.run(ctx, k, j.count, j.launchSize(k), j.aimed, func(item int, w status.Word) {
		j.failures = append(j.failures, newFailure(j.op, item, w))
	})
}

// run runs count items in launches of up to the given size, and passes those that are flagged to visit.
func (l *lane) run(ctx context.Context, k *kernel, count, size int, args func(first int) *ir.Args, visit func(item int, w status.Word)) error {
	// If memory is short, smaller launches need a smaller log.
	err := l.reserveLog(size)
	if errors.Is(err, ErrOutOfMemory) {
		l.gpu.pipelineLanes.drain()
	}
	for errors.Is(err, ErrOutOfMemory) && size > 1 {
		size /= 2
		err = l.reserveLog(size)
	}
	if err == nil {
		size, err = l.reserveWork(k, size)
	}
	for first := 0; first < count && err == nil; first += size {
		if err = ctx.Err(); err != nil {
			break
		}
		if err = l.launch(k, args(first), min(size, count-first), 0); err != nil {
			break
		}
		_, err = l.collect(func(r status.Record) { visit(first+int(r.Matrix()), r.Word()) })
	}
	return err
}

// aim points args at matrix first of each operand that is on the GPU.
func (t *task) aim(args *ir.Args, first int) {
	for i := range t.views {
		if a := &t.views[i]; a.GPU() != nil {
			args.Buffers[i].Addr = a.addr() + uint64(int64(first)*args.Buffers[i].Stride)
		}
	}
	if t.selection != nil {
		t.aimLists(args, first)
	}
}

// launch enqueues a kernel that reports to the lane's log. The lane's workspace must have room for it.
func (l *lane) launch(k *kernel, args *ir.Args, count int, tag int64) error {
	args.Count = int64(count)
	args.Buffers[tile.LogBuffer] = ir.Buffer{Addr: l.log.addr}
	args.Buffers[tile.WorkBuffer] = ir.Buffer{Addr: l.work.addr, Stride: int64(k.workBytes)}
	args.Params[tile.TagParam] = tag
	args.Params[tile.CapacityParam] = int64(l.logCapacity())
	return l.enqueue(k, args)
}

// enqueue enqueues a kernel whose arguments are complete.
func (l *lane) enqueue(k *kernel, args *ir.Args) error {
	if err := l.gpu.driver.Launch(l.stream, k.gpu, args); err != nil {
		return fmt.Errorf("launch failed on %s: %w", l.gpu.name, err)
	}
	return nil
}
