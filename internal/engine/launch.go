package engine

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// This file runs programs that are not in the table of operations. Their caller checks the operands, and
// brings them to the device.

// Program is a kernel for any device. Devices keep its code in their caches.
type Program struct {
	// Op names the program and its parts in failures. Its address is the key of the code.
	Op       op.Operation
	Generate func(tile.Target, tile.Report) (*ir.Program, error)
}

// Buffer is an array in the memory of the device, and the bytes from one item's part of it to the next.
type Buffer struct {
	*Array
	Stride int
}

// Launch is a request to run a Program.
type Launch struct {
	Program *Program
	Count   int
	// Width, unless 0, cuts the items into rows. No block of a CPU has items of two.
	Width int
	// Buffers may have a tile.StatusBuffer only on a GPU.
	Buffers [ir.MaxBuffers]Buffer
	// Params has in tile.OriginParam the number of the first item.
	Params [ir.MaxParams]int64
	Work   Work
}

func (d *Device) code(ctx context.Context, l *Launch) (*kernel, error) {
	p, report := l.Program, tile.Mark
	if l.Buffers[tile.StatusBuffer].Array != nil {
		report = tile.LogAndStatus
	} else if d.IsGPU() {
		report = tile.Log
	}
	return d.generated(ctx, kernelKey{spec: op.Spec{Op: &p.Op, Report: report}}, func() (*ir.Program, error) {
		return p.Generate(d.Target(), report)
	})
}

// generated returns the code that is kept under the key, and generates it if there is none.
func (d *Device) generated(ctx context.Context, key kernelKey, generate func() (*ir.Program, error)) (*kernel, error) {
	if k := d.kernels.lookup(&key); k != nil {
		return k, nil
	}
	k, err := d.kernels.build(ctx, key, func() (_ *kernel, err error) {
		defer catch(&err)
		program, err := generate()
		if err != nil {
			return nil, err
		}
		return d.compile(program)
	})
	if err != nil && !isCancellation(err) {
		err = fmt.Errorf("compiling for %v: %w", d, err)
	}
	return k, err
}

// aim sets args for the items from first on. A CPU's addresses are offsets into its buffers.
func (l *Launch) aim(args *ir.Args, first int) {
	args.Params = l.Params
	args.Params[tile.OriginParam] += int64(first)
	l.aimBuffers(args, first)
}

func (l *Launch) aimBuffers(args *ir.Args, first int) {
	for i, b := range l.Buffers {
		if b.Array != nil {
			args.Buffers[i] = ir.Buffer{Addr: uint64(b.start + first*b.Stride), Stride: int64(b.Stride)}
			if b.mem.onGPU() {
				args.Buffers[i].Addr += b.mem.addr
			}
		}
	}
}

// Launch runs a program to its end on a CPU or a GPU. It passes the flagged items to visit, one at a time and
// in any order. The caller holds the arrays.
func (d *Device) Launch(ctx context.Context, l *Launch, visit func(Failure)) error {
	if l.Count == 0 {
		return nil
	}
	k, err := d.code(ctx, l)
	if err != nil {
		return err
	}
	if !d.IsGPU() {
		return d.launchOnCPU(ctx, k, l, visit)
	}
	defer runtime.KeepAlive(k)
	lane, err := d.gpu.callLanes.get(d.gpu)
	if err != nil {
		return err
	}
	size := launchSize(k, l.Count, l.Work.gpuTime(&d.gpu.Properties))
	err = lane.run(ctx, k, l.Count, size, func(first int) *ir.Args {
		l.aim(&lane.args, first)
		return &lane.args
	}, func(item int, w status.Word) { visit(newFailure(&l.Program.Op, item, w)) })
	d.gpu.callLanes.put(lane, err)
	return err
}

func (d *Device) launchOnCPU(ctx context.Context, k *kernel, l *Launch, visit func(Failure)) error {
	if chunk, threads := d.share(k, l.Count, l.Work.coreTime(d)); l.Count > chunk {
		return l.runInChunks(ctx, k, chunk, threads, visit)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	w := l.newWorker()
	err := l.runChunk(w, k, 0, l.Count, new(sync.Mutex), visit)
	if err == nil {
		w.recycle()
	}
	return err
}

func (l *Launch) newWorker() *worker {
	w := workers.Get().(*worker)
	for i, b := range l.Buffers {
		if b.Array != nil {
			w.memory[i] = b.mem.host
		}
	}
	w.attachMarks()
	return w
}

// recycle is for a worker that has met no error. Any other may hold marks.
func (w *worker) recycle() {
	clear(w.memory[:])
	workers.Put(w)
}

func (l *Launch) runInChunks(parent context.Context, k *kernel, chunk, threads int, visit func(Failure)) error {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	var next atomic.Int64
	var mu sync.Mutex
	work := func() {
		w := l.newWorker()
		for parent.Err() == nil && ctx.Err() == nil { // The parent may end only when it is asked.
			first := int(next.Add(int64(chunk))) - chunk
			if first >= l.Count {
				break
			}
			if err := l.runChunk(w, k, first, min(first+chunk, l.Count), &mu, visit); err != nil {
				stop(err)
				return
			}
		}
		w.recycle()
	}
	var helpers sync.WaitGroup
	for range threads - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := parent.Err(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (l *Launch) runChunk(w *worker, k *kernel, first, end int, mu *sync.Mutex, visit func(Failure)) error {
	for first < end {
		count := end - first
		if l.Width > 0 {
			count = min(count, l.Width-first%l.Width)
		}
		l.aim(&w.args, first)
		if err := w.run(k, count, mu, func(i int, word status.Word) { visit(newFailure(&l.Program.Op, first+i, word)) }); err != nil {
			return err
		}
		first += count
	}
	return nil
}

// Launch is Device.Launch on a stream, whose Wait reports the flagged items.
func (s *Stream) Launch(ctx context.Context, l *Launch, visit func(Failure)) (err error) {
	var k *kernel
	if s.lane != nil && l.Count > 0 {
		if k, err = s.device.code(ctx, l); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Check(); err != nil {
		return err
	}
	if k == nil {
		var failures []Failure
		if err := s.device.Launch(ctx, l, func(f Failure) {
			failures = append(failures, f)
			visit(f)
		}); err != nil {
			return err
		}
		s.note(&l.Program.Op, l.Count, failures)
		return nil
	}
	for _, b := range l.Buffers {
		if b.Array != nil {
			s.hold(b.mem)
		}
	}
	return s.launch(k, &l.Program.Op, l.Count, func(first int) *ir.Args {
		l.aim(&s.lane.args, first)
		return &s.lane.args
	})
}

// Hold keeps the array's memory, even if it is closed, until the function that it returns is called.
func (a *Array) Hold() (release func(), err error) {
	if err := a.acquire(); err != nil {
		return nil, err
	}
	return a.mem.release, nil
}

// Overlaps reports whether a and b share memory, and whether they are the same elements in the same order.
func (a *Array) Overlaps(b *Array) (overlap, same bool) { return a.overlaps(b) }

// Choose returns d unless that is nil or automatic. Otherwise it returns the CPU or the GPU, whichever should
// be first to finish the given work on host data, a GPU's compilation included.
func (d *Device) Choose(w Work) (_ *Device, err error) {
	if d == nil {
		if d, err = autoDevice(); err != nil {
			return nil, err
		}
	}
	p := d.auto
	if p == nil {
		return d, d.Check()
	}
	onGPU := gpuCompileTime(halfRateOrder/2) + w.gpuTime(&typicalGPU) + w.Bytes/pageableBandwidth
	if !anyGPUOpen() {
		onGPU += driverStart + contextStart
	}
	if w.coreTime(p.cpu)/float64(p.cpu.maxThreads()) > onGPU && p.gpu.get() != nil {
		return p.gpu.get(), nil
	}
	return p.cpu, nil
}

// IsAuto reports whether calls on d go wherever their operands are, as they do on a nil device.
func (d *Device) IsAuto() bool { return d == nil || d.auto != nil }

// Errorf returns an error that matches the given kind.
func Errorf(kind error, format string, args ...any) error { return errorf(kind, format, args...) }
