package simulator

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
)

type stream struct {
	mu    sync.Mutex
	queue []command
	done  int // how much of the queue has run
	err   error
}

type event struct {
	stream  atomic.Pointer[stream]
	pending atomic.Int32
	reached atomic.Int64 // nanoseconds since epoch
}

var epoch = time.Now()

type kind uint8

const (
	launch kind = iota
	copyBytes
	zeroBytes
	record
)

// A command is a value, so that enqueueing allocates nothing once the queue has grown.
type command struct {
	kind     kind
	kernel   uintptr
	args     ir.Args
	dst, src uint64
	bytes    int
	event    *event
}

func (g *GPU) NewStream() (cuda.Stream, error) { return add(g, g.streams), nil }

// DestroyStream lets the stream's work finish, as the driver does.
func (g *GPU) DestroyStream(s cuda.Stream) error {
	return errors.Join(g.Synchronize(s), remove(g, g.streams, s))
}

func (g *GPU) enqueue(handle cuda.Stream, c command) error {
	s, err := get(g, g.streams, handle)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.event != nil {
		c.event.stream.Store(s)
		c.event.pending.Add(1)
	}
	s.queue = append(s.queue, c)
	return nil
}

func (g *GPU) count(counter *int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	*counter++
}

func (g *GPU) Launch(s cuda.Stream, k *cuda.Kernel, args *ir.Args) error {
	if err := hook(g.config.OnLaunch); err != nil {
		return err
	}
	if args.Count < 1 {
		return fmt.Errorf("a launch cannot have %d items", args.Count)
	}
	g.count(&g.stats.Launches)
	return g.enqueue(s, command{kind: launch, kernel: k.Function, args: *args})
}

func (g *GPU) Copy(s cuda.Stream, dst, src uint64, bytes int) error {
	return g.enqueue(s, command{kind: copyBytes, dst: dst, src: src, bytes: bytes})
}

func (g *GPU) Zero(s cuda.Stream, addr uint64, bytes int) error {
	return g.enqueue(s, command{kind: zeroBytes, dst: addr, bytes: bytes})
}

func (g *GPU) Synchronize(handle cuda.Stream) error {
	g.count(&g.stats.Waits)
	if capturing, _ := g.Capturing(handle); capturing {
		return errors.New("a wait has spoilt the capture of a stream")
	}
	s, err := get(g, g.streams, handle)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 {
		g.step(s)
	}
	err, s.err = s.err, nil
	return err
}

// Idle lets the stream finish.
func (g *GPU) Idle(s cuda.Stream) (bool, error) {
	if g.config.Stalled != nil && g.config.Stalled() {
		return false, nil
	}
	return true, g.Synchronize(s)
}

func (g *GPU) Capturing(s cuda.Stream) (bool, error) {
	return g.config.Captures != nil && g.config.Captures(s), nil
}

func (g *GPU) SynchronizeAll() (err error) {
	g.mu.Lock()
	streams := slices.Sorted(maps.Keys(g.streams))
	g.mu.Unlock()
	for _, s := range streams {
		err = errors.Join(err, g.Synchronize(s))
	}
	return err
}

// step runs the stream's next command.
func (g *GPU) step(s *stream) {
	if err := g.run(&s.queue[s.done]); s.err == nil {
		s.err = err
	}
	if s.done++; s.done == len(s.queue) {
		s.queue, s.done = s.queue[:0], 0
	}
}

func (g *GPU) run(c *command) error {
	switch c.kind {
	case launch:
		return g.runKernel(c)
	case record:
		c.event.reached.Store(int64(time.Since(epoch)))
		c.event.pending.Add(-1)
		return nil
	}
	dst, err := g.bytes(c.dst, c.bytes)
	if err != nil || c.kind == zeroBytes {
		clear(dst)
		return err
	}
	src, err := g.bytes(c.src, c.bytes)
	copy(dst, src)
	return err
}

var memories = sync.Pool{New: func() any { return new([ir.MaxBuffers][]byte) }}

func (g *GPU) runKernel(c *command) error {
	if err := hook(g.config.OnRun); err != nil {
		return err
	}
	code, err := get(g, g.kernels, c.kernel)
	if err != nil {
		return err
	}
	memory := memories.Get().(*[ir.MaxBuffers][]byte)
	defer memories.Put(memory)
	defer clear(memory[:])
	var starts interp.Starts
	for i := range memory {
		buffer := &c.args.Buffers[i]
		if !code.Indirect().Has(i) {
			memory[i], buffer.Addr = g.resolve(buffer.Addr)
		} else if memory[i], starts[i], err = g.follow(*buffer, c.args.Count); err != nil {
			return err
		}
	}
	return code.RunIndirect(&c.args, memory, starts)
}

// follow reads a table of pointers, and returns the allocation that they point into and their offsets in it.
// Unlike a real GPU, it needs them all in one.
func (g *GPU) follow(table ir.Buffer, count int64) (memory []byte, starts []int64, err error) {
	for item := range count {
		entry, err := g.bytes(table.Addr+uint64(item*table.Stride), 8)
		if err != nil {
			return nil, nil, err
		}
		data, offset := g.resolve(binary.NativeEndian.Uint64(entry))
		if data == nil || memory != nil && &data[0] != &memory[0] {
			return nil, nil, fmt.Errorf("pointer %d of the table at %#x is not into the allocation that they all share", item, table.Addr)
		}
		memory, starts = data, append(starts, int64(offset))
	}
	return memory, starts, nil
}

func (g *GPU) NewEvent() (cuda.Event, error) { return add(g, g.events), nil }

func (g *GPU) DestroyEvent(e cuda.Event) error { return remove(g, g.events, e) }

func (g *GPU) Record(s cuda.Stream, handle cuda.Event) error {
	e, err := get(g, g.events, handle)
	if err != nil {
		return err
	}
	return g.enqueue(s, command{kind: record, event: e})
}

// Reached lets the event's stream advance by one command.
func (g *GPU) Reached(handle cuda.Event) (bool, error) {
	g.count(&g.stats.Waits)
	e, err := get(g, g.events, handle)
	if err != nil || g.config.Stalled != nil && g.config.Stalled() {
		return false, err
	}
	if s := e.stream.Load(); s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if e.pending.Load() > 0 && len(s.queue) > 0 {
			g.step(s)
		}
	}
	return e.pending.Load() == 0, nil
}

func (g *GPU) Elapsed(start, end cuda.Event) (time.Duration, error) {
	var times [2]int64
	for i, handle := range [...]cuda.Event{start, end} {
		e, err := get(g, g.events, handle)
		if err != nil {
			return 0, err
		}
		if e.stream.Load() == nil || e.pending.Load() > 0 {
			return 0, errors.New("the event was not reached")
		}
		times[i] = e.reached.Load()
	}
	return time.Duration(times[1] - times[0]), nil
}
