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

// Borrow returns an array on memory that is not Go's; p points to element (0, 0, 0). A GPU asks its driver whether
// that is the host's memory, pinned or not, or its own, and takes an empty array as its own. For any other
// device it is the host's.
func (d *Device) Borrow(t array.DType, p unsafe.Pointer, l array.Layout) (*Array, error) {
	if err := l.Check(); err != nil {
		return nil, errorf(ErrShape, "%v", err)
	}
	low, high := l.Span()
	if d.IsGPU() {
		addr := uint64(uintptr(p))
		if l.IsEmpty() {
			return d.Wrap(t, 0, l)
		} else if known, found := d.gpu.driver.Locate(addr); found {
			return d.wrap(t, addr, l, known)
		}
	}
	return FromBytes(t, unsafe.Slice((*byte)(unsafe.Add(p, low*t.Size())), (high-low)*t.Size()), -low, l)
}

// Alloc is New, but leaves a GPU's memory undefined.
func (d *Device) Alloc(t array.DType, s array.Shape) (*Array, error) { return d.alloc(t, s) }

// Synchronize waits for every stream of a GPU, whoever owns it.
func (d *Device) Synchronize() error { return d.gpu.driver.SynchronizeAll() }

// Outputs checks a call on inputs with the given types and shapes, in place of c.Inputs, and returns its outputs.
// Neither have memory.
func Outputs(c Call, inputs []Outline) ([]Outline, error) {
	for i, in := range inputs {
		if err := in.Check(); err != nil {
			return nil, describe(&c, errorf(ErrShape, "%v", err))
		}
		c.Inputs[i] = &Array{dtype: in.DType, layout: array.RowMajor(in.Shape), mem: zeros}
	}
	j := newJob()
	defer j.recycle()
	err := j.takeInputs(&c)
	if err == nil {
		err = j.takeOutputs(&c)
	}
	if err != nil {
		return nil, describe(&c, err)
	}
	outputs := make([]Outline, j.operands-j.inputs)
	for i := range outputs {
		outputs[i].DType, outputs[i].Shape = j.want(j.inputs + i)
	}
	return outputs, nil
}

// Outline is the element type and the shape of an array.
type Outline struct {
	DType array.DType
	array.Shape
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

// Wait waits for all that anyone has enqueued. Cancellation ends the wait but not the work.
func (s *BorrowedStream) Wait(ctx context.Context) error {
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
