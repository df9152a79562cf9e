package engine

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// A lane is a CUDA stream with buffers of its own, used by one goroutine at a time.
type lane struct {
	gpu    *gpu
	stream cuda.Stream
	// foreign says that the stream is the caller's.
	foreign bool
	// log is a count and then records. The count is zero when nothing is in flight.
	log buffer
	// window is pinned memory through which the host reads the log.
	window buffer
	// staging, which is pinned, and scratch hold a pipeline's chunk at the same offsets.
	staging, scratch buffer
	// work is the kernels' workspace. Launches run in order, so they can all use the same.
	work buffer
	// outgrown holds the earlier workspaces of a Stream and all its Scratch, which work in flight or a captured graph may use.
	outgrown []buffer
	ofStream bool
	args     ir.Args
}

// buffer is device memory, or pinned memory if it has a host side.
type buffer struct {
	addr uint64
	size int
	host []byte
}

const (
	recordBytes = 8
	windowBytes = 64 << 10
)

// reserve makes b at least the given size. It loses the contents.
func (l *lane) reserve(b *buffer, bytes int, pinned bool) (err error) {
	if bytes <= b.size {
		return nil
	}
	if b.size > 0 {
		if err := errors.Join(l.gpu.driver.Synchronize(l.stream), l.free(b)); err != nil {
			return err
		}
	}
	if pinned {
		b.host, b.addr, err = l.gpu.allocPinned(bytes)
	} else if b.addr, err = l.gpu.driver.Alloc(bytes); err != nil {
		err = l.noMemory(bytes, err)
	}
	if err == nil {
		b.size = bytes
	}
	return err
}

func (l *lane) noMemory(bytes int, cause error) error {
	return fmt.Errorf("cannot allocate %s of working memory on %s: %w", formatBytes(bytes), l.gpu.name, cause)
}

func (l *lane) free(b *buffer) error {
	old := *b
	*b = buffer{}
	switch {
	case old.size == 0:
		return nil
	case old.host != nil:
		return l.gpu.driver.FreePinned(old.addr)
	}
	return l.gpu.driver.Free(old.addr)
}

// nextPowerOfTwo returns the least power of two that is at least n, so that growing buffers settle soon.
func nextPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

func (l *lane) logCapacity() int { return l.log.size/recordBytes - 1 }

// reserveLog makes room for the given number of records, while nothing is in flight.
func (l *lane) reserveLog(records int) error {
	if records <= l.logCapacity() {
		return nil
	}
	if err := l.reserve(&l.window, windowBytes, true); err != nil {
		return err
	}
	if err := l.reserve(&l.log, (nextPowerOfTwo(records)+1)*recordBytes, false); err != nil {
		return err
	}
	return l.gpu.driver.Zero(l.stream, l.log.addr, recordBytes)
}

// collect waits for the stream, passes each record of the log to visit and empties the log.
// It returns the number of flagged matrices, which may exceed that of the records.
func (l *lane) collect(visit func(status.Record)) (flagged int, err error) {
	head, err := l.readLog(0, 1)
	if err != nil || head[0] == 0 {
		return 0, err
	}
	flagged = int(head[0])
	const step = windowBytes / recordBytes
	for first, listed := 0, min(flagged, l.logCapacity()); first < listed; first += step {
		records, err := l.readLog(1+first, min(step, listed-first))
		if err != nil {
			return 0, err
		}
		for _, r := range records {
			visit(r)
		}
	}
	return flagged, l.gpu.driver.Zero(l.stream, l.log.addr, recordBytes)
}

func (l *lane) readLog(first, count int) ([]status.Record, error) {
	err := l.gpu.driver.Copy(l.stream, l.window.addr, l.log.addr+uint64(first*recordBytes), count*recordBytes)
	if err == nil {
		err = l.gpu.driver.Synchronize(l.stream)
	}
	if err != nil {
		return nil, fmt.Errorf("work failed on %s: %w", l.gpu.name, err)
	}
	return Elements[status.Record](l.window.host)[:count], nil
}

// destroy waits for the stream, even after a failure, so that no work outlives its memory.
func (l *lane) destroy() error {
	err := errors.Join(l.gpu.driver.Synchronize(l.stream), l.free(&l.log), l.free(&l.window), l.free(&l.staging), l.free(&l.scratch), l.free(&l.work))
	for i := range l.outgrown {
		err = errors.Join(err, l.free(&l.outgrown[i]))
	}
	if l.foreign {
		return err
	}
	return errors.Join(err, l.gpu.driver.DestroyStream(l.stream))
}

// lanePool keeps idle lanes for later calls.
type lanePool struct {
	mu   sync.Mutex
	idle []*lane
}

const maxIdleLanes = 2 * maxPipelineLanes

func (p *lanePool) get(g *gpu) (*lane, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		l := p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
		p.mu.Unlock()
		return l, nil
	}
	p.mu.Unlock()
	stream, err := g.driver.NewStream()
	if err != nil {
		return nil, fmt.Errorf("cannot create a stream on %s: %w", g.name, err)
	}
	return &lane{gpu: g, stream: stream}, nil
}

// put takes a lane back. One whose work ended in an error may be busy or hold records, and is
// destroyed; cancellation happens only between launches, so it does no harm.
func (p *lanePool) put(l *lane, err error) {
	p.mu.Lock()
	keep := len(p.idle) < maxIdleLanes && (err == nil || isCancellation(err))
	if keep {
		p.idle = append(p.idle, l)
	}
	p.mu.Unlock()
	if !keep {
		_ = l.destroy() // The caller has the first error, if there is one.
	}
}

func (p *lanePool) drain() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, l := range idle {
		_ = l.destroy() // The allocation that follows meets any error of the driver again.
	}
}

func isCancellation(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}
