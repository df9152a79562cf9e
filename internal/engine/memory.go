package engine

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"unsafe"
)

// memory is an allocation, which all views of an array share.
type memory struct {
	host []byte // nil for a GPU's memory
	// gpu is nil for ordinary host memory. Otherwise addr is where that GPU sees byte 0.
	gpu    *Device
	addr   uint64
	size   int
	pinned bool
	// pointers says that the memory holds a pointer to each matrix of its arrays: see Indirect.
	pointers bool

	// state counts the calls and streams that use the memory, and has closedBit set after Close.
	state   atomic.Int64
	free    func() error // nil if the memory is Go's or the caller's
	cleanup runtime.Cleanup
}

const closedBit = 1 << 62

func (m *memory) onGPU() bool { return m.gpu != nil && !m.pinned }

func (m *memory) isClosed() bool { return m.state.Load()&closedBit != 0 }

// address returns a number that is comparable with that of any memory on the same side of the bus.
func (m *memory) address() uint64 {
	if m.onGPU() {
		return m.addr
	}
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(m.host))))
}

// endsBefore reports whether all of m, which is not empty, lies before other memory on its side of the bus.
func (m *memory) endsBefore(other *memory) bool {
	return m.size > 0 && m.address()+uint64(m.size) <= other.address()
}

// acquire keeps the memory from being freed until release. It fails if the memory is closed.
func (m *memory) acquire() bool {
	for {
		state := m.state.Load()
		if closed := state&closedBit != 0; closed || m.free == nil {
			return !closed
		}
		if m.state.CompareAndSwap(state, state+1) {
			return true
		}
	}
}

// retain is acquire for memory that the caller has acquired already.
func (m *memory) retain() {
	if m.free != nil {
		m.state.Add(1)
	}
}

func (m *memory) release() {
	if m.free != nil && m.state.Add(-1) == closedBit {
		_ = m.free() // Close has returned, so there is nobody to tell.
	}
}

// close frees the memory now, or when its last user releases it.
func (m *memory) close() error {
	before := m.state.Or(closedBit)
	if m.free == nil || before&closedBit != 0 {
		return nil
	}
	m.cleanup.Stop()
	if before != 0 {
		return nil
	}
	return m.free()
}

// probeBytes is the size from which the system is asked first: when Go's allocator fails, it ends the process.
const probeBytes = 64 << 20

// CheckHostMemory returns an error that matches ErrOutOfMemory if the host cannot supply that many more bytes.
func CheckHostMemory(bytes int) error {
	if bytes < probeBytes || probeHost(bytes) == nil {
		return nil
	}
	debug.FreeOSMemory() // The system counts garbage as memory in use.
	if err := probeHost(bytes); err != nil {
		return errorf(ErrOutOfMemory, "out of memory: cannot allocate %s on the host: %v", formatBytes(bytes), err)
	}
	return nil
}

// allocHost returns zeroed memory of Go's.
func allocHost(bytes int) (*memory, error) {
	if err := CheckHostMemory(bytes); err != nil {
		return nil, err
	}
	words := make([]uint64, (bytes+7)/8)
	return &memory{host: Bytes(words)[:bytes], size: bytes}, nil
}

// allocHostUndefined is allocHost for memory that is about to be overwritten. One thread would take longer to clear
// much of it than all threads take to fill it with inverses.
func allocHostUndefined(bytes int) (*memory, error) {
	if bytes < parallelBytes {
		return allocHost(bytes)
	}
	if err := CheckHostMemory(bytes); err != nil {
		return nil, err
	}
	// Only a Builder gets memory from Go without clearing it. No string of it outlives this function.
	var b strings.Builder
	b.Grow(bytes)
	b.WriteByte(0)
	return &memory{host: unsafe.Slice(unsafe.StringData(b.String()), bytes), size: bytes}, nil
}

// Bytes returns the memory of a slice.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}

// Elements is the inverse of Bytes.
func Elements[T any](b []byte) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if len(b) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/size)
}
