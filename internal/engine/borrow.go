package engine

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
)

// This file serves callers in other languages, who own their memory and their streams, and may never call Wait.

// A Loan is the room for an array on memory that someone else owns. The array is valid until the Loan is used again.
type Loan struct {
	array Array
	mem   memory
}

// Borrow returns an array on memory that is not Go's; p points to element (0, 0, 0), and the layout was checked. A GPU
// asks its driver whether that is the host's memory, pinned or not, or its own, and takes an empty array as its own.
// For any other device it is the host's.
func (d *Device) Borrow(room *Loan, t array.DType, p unsafe.Pointer, l array.Layout) (*Array, error) {
	if d.IsGPU() {
		addr := uint64(uintptr(p))
		if l.IsEmpty() {
			return d.wrap(room, t, 0, l, cuda.Allocation{})
		} else if known, found := d.gpu.driver.Locate(addr); found {
			return d.wrap(room, t, addr, l, known)
		}
	}
	low, high := l.Span()
	size := (high - low) * t.Size()
	room.mem = memory{host: unsafe.Slice((*byte)(unsafe.Add(p, low*t.Size())), size), size: size}
	room.array = Array{dtype: t, layout: l, mem: &room.mem, start: -low * t.Size()}
	return &room.array, nil
}

// Block returns a view of the rows×cols block whose first element is (i, j). It must lie in the array's memory.
func (a *Array) Block(i, j, rows, cols int) Array {
	view := *a
	if view.layout.Rows, view.layout.Cols = rows, cols; !view.layout.IsEmpty() {
		view.start += a.layout.Offset(0, i, j) * a.dtype.Size()
	}
	return view
}

// Members returns a view of count matrices, from the given one on. The array must have them.
func (a *Array) Members(first, count int) Array { return a.matrices(first, count) }

// Alloc is New, but leaves the memory undefined.
func (d *Device) Alloc(t array.DType, s array.Shape) (*Array, error) { return d.alloc(t, s) }

// Synchronize waits for every stream of a GPU, whoever owns it.
func (d *Device) Synchronize() error { return d.gpu.driver.SynchronizeAll() }

// Outputs checks a call, but for its outputs, and returns their types and shapes in the given room.
func Outputs(c *Call, room *[MaxOutputs]Outline) ([]Outline, error) {
	j := newJob()
	defer j.recycle()
	err := j.takeInputs(c)
	if err == nil {
		err = j.takeOutputs(&Call{})
	}
	if err != nil {
		return nil, describe(c, err)
	}
	outputs := room[:j.operands-j.inputs]
	for i := range outputs {
		t, shape := j.want(j.inputs + i)
		outputs[i] = Outline{t, j.stored(j.inputs+i, shape)}
	}
	return outputs, nil
}

// Outline is the element type and the shape of an array.
type Outline struct {
	DType array.DType
	array.Shape
}

// Array returns an array without memory, which only Outputs can take.
func (o Outline) Array() (*Array, error) {
	if err := o.Check(); err != nil {
		return nil, errorf(ErrShape, "%v", err)
	}
	return &Array{dtype: o.DType, layout: array.RowMajor(o.Shape), mem: zeros}, nil
}

// BorrowedStream is a Stream on someone else's CUstream, which remembers neither calls nor failures. So it needs no
// Wait, and its kernels and workspaces last until Close, as captured graphs require.
type BorrowedStream struct{ Stream }

// BorrowStream returns a stream that enqueues on a CUstream of the GPU's primary context. Only a GPU's first
// call of it asks anything of the driver, so later ones can be made while a graph is captured.
func (d *Device) BorrowStream(handle uintptr) (*BorrowedStream, error) {
	log, err := d.gpu.emptyLog()
	if err != nil {
		return nil, err
	}
	return &BorrowedStream{Stream{
		device: d, forgetful: true, arrays: map[*memory]bool{}, kernels: map[*kernel]bool{},
		lane: &lane{gpu: d.gpu, stream: cuda.Stream(handle), log: log, ofStream: true},
	}}, nil
}

// emptyLog returns a log without room for records, which any number of streams can share.
func (g *gpu) emptyLog() (buffer, error) {
	if addr := g.counter.Load(); addr != 0 {
		return buffer{addr: addr, size: recordBytes}, nil
	}
	addr, err := g.alloc(recordBytes)
	if err != nil {
		return buffer{}, err
	}
	if err := g.zero(addr, recordBytes); err != nil {
		return buffer{}, errors.Join(err, g.driver.Free(addr))
	}
	if !g.counter.CompareAndSwap(0, addr) {
		err = g.driver.Free(addr)
	}
	return buffer{addr: g.counter.Load(), size: recordBytes}, err
}

// Wait waits for all that anyone has enqueued. Cancellation ends the wait but not the work. The reason is as for
// MayWait.
func (s *BorrowedStream) Wait(ctx context.Context, reason string) error {
	if err := s.MayWait(reason); err != nil {
		return err
	}
	err := poll(ctx, func() (bool, error) { return s.device.gpu.driver.Idle(s.lane.stream) })
	if err != nil && !isCancellation(err) {
		err = fmt.Errorf("work failed on %v: %w", s.device, err)
	}
	return err
}

// Close frees what the stream has kept. The CUstream may be gone by now, so it waits for the whole GPU.
func (s *BorrowedStream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Swap(true) || len(s.kernels) == 0 {
		return nil
	}
	l := s.lane
	err := errors.Join(l.gpu.driver.SynchronizeAll(), l.free(&l.work))
	for i := range l.outgrown {
		err = errors.Join(err, l.free(&l.outgrown[i]))
	}
	for m := range s.arrays {
		m.release()
	}
	return err
}
