// Package foreign is the part of libmanymat that needs no cgo: it runs operations on memory and streams that belong to
// programs in other languages.
package foreign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// ErrArgument matches the error for an argument that is wrong in a way that the engine has no kind for.
var ErrArgument = errors.New("invalid argument")

// OnlyOnGPU reports whether an address is known to be a GPU's, and out of the CPU's reach. It does not start a driver.
var OnlyOnGPU = func(uintptr) bool { return false }

// Handle is a device and, on a GPU, the stream to work on. It is safe for concurrent use.
type Handle struct {
	device atomic.Pointer[engine.Device]
	stream atomic.Pointer[engine.BorrowedStream]

	mu sync.Mutex
	// streams has every CUstream that was set, since each has a workspace that may still be in use.
	streams map[uintptr]*engine.BorrowedStream
}

// NewHandle returns a handle of the device. That of a GPU starts on the default stream.
func NewHandle(d *engine.Device) (*Handle, error) {
	h := &Handle{streams: map[uintptr]*engine.BorrowedStream{}}
	h.device.Store(d)
	return h, h.SetStream(0)
}

// Device returns the handle's device.
func (h *Handle) Device() *engine.Device { return h.device.Load() }

// Stream returns the current stream, or nil if the device is no GPU.
func (h *Handle) Stream() *engine.Stream {
	if s := h.stream.Load(); s != nil {
		return &s.Stream
	}
	return nil
}

// SetThreads bounds the threads of a call on the CPU; 0 is all.
func (h *Handle) SetThreads(n int) error {
	if n < 0 {
		return engine.Errorf(ErrArgument, "the number of threads is %d, but must be positive, or 0 for all", n)
	}
	h.device.Store(h.Device().WithThreads(n))
	return nil
}

// SetStream makes later calls work on a CUstream.
func (h *Handle) SetStream(handle uintptr) (err error) {
	d := h.Device()
	if !d.IsGPU() && handle != 0 {
		return engine.Errorf(engine.ErrDevice, "a CUDA stream needs the handle of a GPU, and this one is of %v", d)
	} else if !d.IsGPU() {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.streams[handle]
	if s == nil {
		if s, err = d.BorrowStream(handle); err != nil {
			return err
		}
		h.streams[handle] = s
	}
	h.stream.Store(s)
	return nil
}

// Wait waits for the current stream, if there is one.
func (h *Handle) Wait(ctx context.Context) error { return h.wait(ctx, "it waits for the stream") }

// WaitForHost is Wait before work on the host's memory.
func (h *Handle) WaitForHost(ctx context.Context) error {
	return h.wait(ctx, "it has an array in the host's memory, so it waits for the stream")
}

func (h *Handle) wait(ctx context.Context, reason string) error {
	if s := h.stream.Load(); s != nil {
		return s.Wait(ctx, reason)
	}
	return nil
}

// Close waits for what the handle has enqueued, and frees its workspaces.
func (h *Handle) Close() (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		err = errors.Join(err, s.Close())
	}
	return err
}

// Array returns the caller's batch whose element (0, 0, 0) lies at p. Errors begin with the name.
func (h *Handle) Array(room *engine.Loan, name string, t array.DType, p unsafe.Pointer, l array.Layout) (*engine.Array, error) {
	if err := l.Check(); err != nil {
		return nil, engine.Errorf(engine.ErrShape, "%s: %v", name, err)
	}
	d := h.Device()
	switch align := t.Real().Size(); {
	case l.IsEmpty():
	case p == nil:
		return nil, engine.Errorf(ErrArgument, "%s is a null pointer", name)
	case uintptr(p)&uintptr(align-1) != 0:
		return nil, engine.Errorf(ErrArgument, "%s is misaligned: the address of type %v must be a multiple of %d", name, t, align)
	case !d.IsGPU() && OnlyOnGPU(uintptr(p)):
		return nil, engine.Errorf(engine.ErrDevice, "%s is in a GPU's memory, but the handle is of %v: create one of cuda", name, d)
	}
	a, err := d.Borrow(room, t, p, l)
	if errors.Is(err, engine.ErrDevice) {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if err != nil { // A GPU wants complex numbers aligned to their whole size.
		return nil, engine.Errorf(ErrArgument, "%s: %v", name, err)
	}
	return a, nil
}

// Run enqueues a call whose operands are all on the GPU, and reports none of its flagged matrices. Any other call, and
// one that is to wait, comes after the work of the stream and runs to its end. Then they give an *engine.BatchError.
func (h *Handle) Run(ctx context.Context, c *engine.Call, wait bool) (err error) {
	switch s := h.streamFor(c); {
	case s == nil:
		err = h.WaitForHost(ctx)
	case wait:
		err = h.wait(ctx, "it was asked to wait, and to report flagged matrices")
	default:
		c.Stream = s
		return engine.Run(ctx, c)
	}
	if err != nil {
		return err
	}
	c.Device = h.Device()
	return RunPolled(ctx, c)
}

// streamFor returns the current stream if all the operands are on its GPU, and otherwise nil.
func (h *Handle) streamFor(c *engine.Call) *engine.Stream {
	if slices.ContainsFunc(c.Inputs[:], onHost) || slices.ContainsFunc(c.Outputs[:], onHost) || onHost(c.Status) {
		return nil
	}
	return h.Stream()
}

func onHost(a *engine.Array) bool { return a != nil && a.GPU() == nil }

// RunPolled is engine.Run, but never leaves the calling thread waiting for others so long that it misses its polls.
func RunPolled(ctx context.Context, c *engine.Call) error {
	if c.Stream != nil || !slices.ContainsFunc(c.Inputs[:], isLarge) {
		return engine.Run(ctx, c)
	}
	apart := *c // Only this one escapes to the heap.
	err := attend(ctx, func() error { return engine.Run(ctx, &apart) })
	*c = apart
	return err
}

// isLarge reports whether a matrix may keep one thread busy for seconds, while the others wait for it.
func isLarge(a *engine.Array) bool { return a != nil && a.Shape().Rows*a.Shape().Cols >= 512*512 }
