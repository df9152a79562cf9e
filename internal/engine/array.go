package engine

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
)

// Array is a batch of matrices in the memory of the host or of a GPU. Its description never changes;
// views are further arrays on the same memory.
type Array struct {
	dtype  array.DType
	layout array.Layout
	mem    *memory
	start  int // the byte offset of element (0, 0, 0) in mem
}

// FromBytes returns a host array on data, without a copy. Element (0, 0, 0) is element number first of data.
func FromBytes(t array.DType, data []byte, first int, l array.Layout) (*Array, error) {
	whole := Array{dtype: t, mem: &memory{host: data, size: len(data)}}
	if align := t.Real().Size(); len(data) > 0 && whole.mem.address()%uint64(align) != 0 {
		return nil, fmt.Errorf("data of type %v is misaligned: its address must be a multiple of %d", t, align)
	}
	return whole.View(first, l)
}

// New returns a row-major array of zeros in the device's memory: the host's unless it is a GPU.
// A GPU's memory is freed by Close, or else some time after the array and its views become unreachable.
func (d *Device) New(t array.DType, s array.Shape) (*Array, error) {
	a, err := d.allocWith(allocHost, t, s)
	if err == nil && a.mem.onGPU() {
		if err = d.gpu.zero(a.mem.addr, a.mem.size); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, err
}

// alloc is New, but leaves the memory undefined. A nil device stands for the host.
func (d *Device) alloc(t array.DType, s array.Shape) (*Array, error) {
	return d.allocWith(allocHostUndefined, t, s)
}

func (d *Device) allocWith(onHost func(bytes int) (*memory, error), t array.DType, s array.Shape) (*Array, error) {
	if err := s.Check(); err != nil {
		return nil, errorf(ErrShape, "%v", err)
	}
	a := &Array{dtype: t, layout: array.RowMajor(s)}
	bytes := s.Len() * t.Size()
	if !d.IsGPU() {
		var err error
		if a.mem, err = onHost(bytes); err != nil {
			return nil, err
		}
		return a, nil
	}
	a.mem = &memory{gpu: d, size: bytes}
	if bytes > 0 {
		addr, err := d.gpu.alloc(bytes)
		if err != nil {
			return nil, err
		}
		free := func() error { return d.gpu.driver.Free(addr) }
		a.mem.addr, a.mem.free = addr, free
		a.mem.cleanup = runtime.AddCleanup(a.mem, func(free func() error) { _ = free() }, free)
	}
	return a, nil
}

// NewPinned returns a row-major host array of zeros that the GPU reaches without staging. Only Close
// frees it, since slices of it may outlive it. For any other device it is ordinary memory.
func (d *Device) NewPinned(t array.DType, s array.Shape) (*Array, error) {
	if !d.IsGPU() || s.Check() != nil {
		return d.New(t, s)
	}
	m := &memory{gpu: d, size: s.Len() * t.Size(), pinned: true}
	if m.size > 0 {
		var err error
		if m.host, m.addr, err = d.gpu.allocPinned(m.size); err != nil {
			return nil, err
		}
		clear(m.host)
		m.free = func() error { return d.gpu.driver.FreePinned(m.addr) }
	}
	return &Array{dtype: t, layout: array.RowMajor(s), mem: m}, nil
}

// Wrap returns an array on memory of the GPU that someone else owns; addr is that of element (0, 0, 0).
func (d *Device) Wrap(t array.DType, addr uint64, l array.Layout) (*Array, error) {
	if !d.IsGPU() {
		return nil, errorf(ErrDevice, "a device pointer needs a GPU, not %v", d)
	}
	if err := l.Check(); err != nil {
		return nil, errorf(ErrShape, "%v", err)
	}
	return d.wrap(new(Loan), t, addr, l, cuda.Allocation{})
}

// wrap is Wrap after its first checks, and asks the driver nothing if the array lies in the known allocation.
func (d *Device) wrap(room *Loan, t array.DType, addr uint64, l array.Layout, known cuda.Allocation) (*Array, error) {
	size := t.Size()
	if addr%uint64(size) != 0 {
		return nil, fmt.Errorf("device pointer %#x is misaligned: type %v needs a multiple of %d", addr, t, size)
	}
	low, high := l.Span()
	m := &room.mem
	*m = memory{gpu: d, addr: addr + uint64(low*size), size: (high - low) * size}
	if m.size > 0 && (known.Ordinal != d.gpu.Ordinal || m.addr < known.Start || m.addr+uint64(m.size) > known.End) {
		if err := d.gpu.driver.CheckRange(m.addr, m.size); err != nil {
			return nil, errorf(ErrDevice, "the %s at %#x are not memory of %v: %v", formatBytes(m.size), m.addr, d, err)
		}
	}
	room.array = Array{dtype: t, layout: l, mem: m, start: -low * size}
	return &room.array, nil
}

// View returns an array on the same memory whose element (0, 0, 0) lies offset elements after a's.
// It may reach anywhere in the allocation.
func (a *Array) View(offset int, l array.Layout) (*Array, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	if err := l.Check(); err != nil {
		return nil, errorf(ErrShape, "%v", err)
	}
	if l.IsEmpty() {
		return &Array{a.dtype, l, a.mem, a.start}, nil
	}
	size := a.dtype.Size()
	first, length := a.start/size, a.mem.size/size
	if low, high := l.Span(); offset < -first-low || offset > length-first-high {
		return nil, errorf(ErrShape, "shape %v is out of bounds: it spans elements %d to %d of %d",
			l, first+offset+low, first+offset+high-1, length)
	}
	return &Array{a.dtype, l, a.mem, a.start + offset*size}, nil
}

// Slice returns a view of matrices from to to-1.
func (a *Array) Slice(from, to int) (*Array, error) {
	if err := a.Check(); err != nil {
		return nil, err
	}
	if from < 0 || to < from || to > a.layout.Count {
		return nil, errorf(ErrShape, "slice [%d:%d] is out of range for %d matrices", from, to, a.layout.Count)
	}
	view := a.matrices(from, to-from)
	return &view, nil
}

// Transposed returns a view with rows and columns exchanged.
func (a *Array) Transposed() *Array {
	return &Array{a.dtype, a.layout.Transposed(), a.mem, a.start}
}

// matrices is Slice without checks or allocation.
func (a Array) matrices(first, count int) Array {
	if a.layout.Count = count; !a.layout.IsEmpty() {
		a.start += first * a.BatchBytes()
	}
	return a
}

// DType returns the element type.
func (a *Array) DType() array.DType { return a.dtype }

// Layout returns the shape and the strides.
func (a *Array) Layout() array.Layout { return a.layout }

// Shape returns the shape.
func (a *Array) Shape() array.Shape { return a.layout.Shape }

// GPU returns the device that holds the array, or nil if it is in host memory.
func (a *Array) GPU() *Device {
	if a.mem == nil || !a.mem.onGPU() {
		return nil
	}
	return a.mem.gpu
}

// IsPinned reports whether the array is in host memory that a GPU reaches directly.
func (a *Array) IsPinned() bool { return a.mem != nil && a.mem.pinned }

// Host returns the whole allocation behind a host array, and the byte offset of element (0, 0, 0).
// The data is nil for an array that is on a GPU or closed.
func (a *Array) Host() (data []byte, start int) {
	if a.Check() != nil || a.mem.onGPU() {
		return nil, 0
	}
	return a.mem.host, a.start
}

// Addr returns the GPU's address of element (0, 0, 0), or 0 for an array in ordinary host memory or closed.
func (a *Array) Addr() uint64 {
	if a.Check() != nil || a.mem.gpu == nil {
		return 0
	}
	return a.addr()
}

func (a *Array) addr() uint64 { return a.mem.addr + uint64(a.start) }

func (a *Array) host() array.Host {
	return array.Host{Layout: a.layout, Memory: a.mem.host, Start: a.start}
}

func (a *Array) region() array.Region {
	return array.Region{Layout: a.layout, Addr: a.mem.address() + uint64(a.start), ElemSize: a.dtype.Size()}
}

// overlaps reports whether a and b share memory, and whether they are the very same elements in the same order.
func (a *Array) overlaps(b *Array) (overlap, same bool) {
	if a.GPU() != b.GPU() || a.mem.endsBefore(b.mem) || b.mem.endsBefore(a.mem) {
		return false, false
	}
	r, s := a.region(), b.region()
	if a.IsIndirect() || b.IsIndirect() { // Only the GPU can read where they point.
		same = r.Addr == s.Addr && r.Canonical() == s.Canonical()
		return same, same
	}
	if r.Addr == s.Addr && a.dtype == b.dtype && r.Canonical() == s.Canonical() {
		return !r.IsEmpty(), true
	}
	return r.Overlaps(&s), false
}

var (
	errNilArray    = errors.New("the batch is nil or was never initialised")
	errClosedArray = errorf(ErrClosed, "the batch is closed")
)

// Check returns an error if the array is nil, a zero value or closed.
func (a *Array) Check() error {
	switch {
	case a == nil || a.mem == nil:
		return errNilArray
	case a.mem.isClosed():
		return errClosedArray
	}
	return nil
}

// acquire is Check, and on success keeps the memory until a.mem.release.
func (a *Array) acquire() error {
	if a != nil && a.mem != nil && a.mem.acquire() {
		return nil
	}
	return a.Check()
}

// Close closes the array and every view of its memory. Memory that a device allocated is freed as soon
// as no call or stream uses it. Closing twice is harmless.
func (a *Array) Close() error {
	if a == nil || a.mem == nil {
		return nil
	}
	return a.mem.close()
}

func (a *Array) matrixBytes() int { return a.layout.Rows * a.layout.Cols * a.dtype.Size() }

// bytes returns the size of the elements, without any gaps between them.
func (a *Array) bytes() int { return a.layout.Len() * a.dtype.Size() }
