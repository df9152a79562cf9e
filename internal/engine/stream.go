package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// MaxListed is the most failures that one Wait lists. It counts all of them.
const MaxListed = 1 << 16

// maxTag bounds the matrices between two Waits, since a record must hold the number of any of them.
const maxTag = 1 << (64 - status.WordBits)

// Stream runs calls and copies in order. A GPU's stream returns as soon as they are enqueued, and keeps
// their memory and kernels alive until Wait or Close. A CPU's does the work at once, and defers only the report.
type Stream struct {
	device *Device
	closed atomic.Bool
	// waiter admits one Wait or Close at a time. It owns the event, and keeps the lane from being destroyed.
	waiter chan struct{}
	event  cuda.Event
	// forgetful says that this is a BorrowedStream.
	forgetful bool
	// scratch is lent to one caller at a time, who may make a mixed call. That has gathered for its large groups.
	scratch, gathered scratch

	mu sync.Mutex
	// Since the last Wait:
	calls    int
	matrices int64
	series   []series
	mixed    map[int]*Orders // by the number of the call
	arrays   map[*memory]bool
	kernels  map[*kernel]bool
	lane     *lane
	failures []Failure // of the calls that ran on the host
	flagged  int       // likewise
}

// A series is a run of calls of one operation on equally many matrices. Matrices are numbered through
// all calls, and a launch's tag is the number of its first.
type series struct {
	op        *op.Operation
	count     int
	firstCall int
	firstTag  int64
}

// NewStream returns a stream of the device, or of its CPU if it is automatic. It lasts until Close.
func (d *Device) NewStream() (*Stream, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if !d.IsGPU() {
		return &Stream{device: d.host(), waiter: make(chan struct{}, 1)}, nil
	}
	handle, err := d.gpu.driver.NewStream()
	if err != nil {
		return nil, fmt.Errorf("cannot create a stream on %v: %w", d, err)
	}
	return d.newStream(&lane{gpu: d.gpu, stream: handle})
}

// WrapStream returns a stream that enqueues on a CUstream of the GPU's primary context; 0 is the default
// stream. The handle must stay valid until Close, which does not destroy it.
func (d *Device) WrapStream(handle uintptr) (*Stream, error) {
	if !d.IsGPU() {
		return nil, errorf(ErrDevice, "a CUDA stream needs a GPU, not %v", d)
	}
	return d.newStream(&lane{gpu: d.gpu, stream: cuda.Stream(handle), foreign: true})
}

func (d *Device) newStream(l *lane) (*Stream, error) {
	s := &Stream{device: d, waiter: make(chan struct{}, 1), lane: l, arrays: map[*memory]bool{}, kernels: map[*kernel]bool{}, mixed: map[int]*Orders{}}
	g := d.gpu
	l.ofStream = true
	err := l.reserveLog(MaxListed)
	if errors.Is(err, ErrOutOfMemory) {
		g.reclaim()
		err = l.reserveLog(MaxListed)
	}
	if err == nil {
		s.event, err = g.driver.NewEvent()
	}
	if err != nil {
		_ = l.destroy() // The first error says more.
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.streams[s] = true
	return s, nil
}

// Device returns the CPU or the GPU that the stream belongs to.
func (s *Stream) Device() *Device { return s.device }

// Handle returns the CUstream, or 0 for a stream that is a CPU's or closed.
func (s *Stream) Handle() uintptr {
	if s.Check() != nil || s.lane == nil {
		return 0
	}
	return uintptr(s.lane.stream)
}

var (
	errNilStream    = errors.New("the stream is nil or was never initialised")
	errClosedStream = errorf(ErrClosed, "the stream is closed")
)

// Check returns an error if the stream is nil, a zero value or closed.
func (s *Stream) Check() error {
	switch {
	case s == nil || s.device == nil:
		return errNilStream
	case s.closed.Load():
		return errClosedStream
	}
	return nil
}

func (s *Stream) enqueue(ctx context.Context, j *job) (err error) {
	if s.lane != nil && j.count > 0 && j.orders != nil {
		return s.enqueueMixed(ctx, j)
	}
	var k *kernel
	if s.lane != nil && j.count > 0 && j.order() > 0 && !j.isHosted() {
		if j.isSequence() {
			return s.enqueueSequence(ctx, j)
		}
		if k, err = s.device.kernel(ctx, j.bind(s.device), j.plan); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Check(); err != nil {
		return err
	}
	if k == nil {
		return s.runNow(ctx, j)
	}
	s.holdAll(j)
	return s.launch(k, j.op, j.count, j.aimed)
}

func (s *Stream) holdAll(j *job) {
	for _, a := range j.arrays {
		if a != nil {
			s.hold(a.mem)
		}
	}
}

// checkRoom returns an error unless that many more matrices can have tags.
func (s *Stream) checkRoom(count int) error {
	if s.matrices+int64(count) > maxTag {
		return fmt.Errorf("a stream takes at most %d matrices between two calls of Wait", int64(maxTag))
	}
	return nil
}

// launch enqueues a kernel on count items, whose memory is held.
func (s *Stream) launch(k *kernel, o *op.Operation, count int, args func(first int) *ir.Args) error {
	if err := s.checkRoom(count); err != nil {
		return err
	}
	size, err := s.lane.reserveWork(k, min(count, maxLaunch))
	if err != nil {
		return err
	}
	s.kernels[k] = true
	tag := s.matrices
	for first := 0; first < count; first += size {
		if err := s.lane.launch(k, args(first), min(size, count-first), tag+int64(first)); err != nil {
			return err
		}
		if first == 0 {
			s.record(o, count)
		}
	}
	return nil
}

// runNow runs a job that the host does, after all that came before it.
func (s *Stream) runNow(ctx context.Context, j *job) error {
	if s.lane != nil && j.count > 0 {
		if err := s.MayWait(needsHost); err != nil {
			return err
		}
		if err := s.drain(ctx); err != nil {
			return err
		}
	}
	if err := j.runNow(ctx); err != nil {
		return err
	}
	s.note(j.op, j.count, j.failures)
	return nil
}

// note records a call that is done.
func (s *Stream) note(o *op.Operation, count int, failures []Failure) {
	if s.forgetful {
		return
	}
	s.flagged += len(failures)
	for _, f := range failures[:min(len(failures), MaxListed-len(s.failures))] {
		f.Call = s.calls
		s.failures = append(s.failures, f)
	}
	s.record(o, count)
}

func (s *Stream) record(o *op.Operation, count int) {
	if s.forgetful {
		return
	}
	if last := len(s.series) - 1; s.lane != nil && (last < 0 || s.series[last].op != o || s.series[last].count != count) {
		s.series = append(s.series, series{o, count, s.calls, s.matrices})
	}
	s.calls++
	s.matrices += int64(count)
}

// hold keeps memory that the caller has acquired until the next Wait.
func (s *Stream) hold(m *memory) {
	if m.free != nil && !s.arrays[m] {
		m.retain()
		s.arrays[m] = true
	}
}

// Copy enqueues a copy, under the rules of the function Copy. For a GPU's stream, each array must be on
// that GPU or pinned by it; for a CPU's, on the host.
func (s *Stream) Copy(dst, src *Array) error {
	if err := s.Check(); err != nil {
		return err
	}
	same, err := acquireForCopy(dst, src)
	if err != nil {
		return err
	}
	defer dst.mem.release()
	defer src.mem.release()
	for _, a := range [...]*Array{dst, src} {
		switch holder := a.GPU(); {
		case holder != nil && holder != s.device:
			return errorf(ErrDevice, "copy: mixed devices: a batch is on %v, but the stream belongs to %v", holder, s.device)
		case s.lane != nil && a.mem.gpu != s.device:
			return errorf(ErrDevice, "copy: an asynchronous copy needs host memory that is pinned by %v", s.device)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch err := s.Check(); {
	case err != nil || same || dst.layout.IsEmpty():
		return err
	case s.lane == nil:
		copyOnHost(dst, src)
		return nil
	}
	s.hold(dst.mem)
	s.hold(src.mem)
	return s.device.enqueueCopy(s.lane, dst.dtype, dst.place(), src.place())
}
