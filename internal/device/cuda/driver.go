// Package cuda binds NVIDIA's driver, without cgo and without the CUDA toolkit.
package cuda

import (
	"errors"
	"fmt"
	"time"

	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/ir"
)

// MinSM is the oldest supported architecture.
const MinSM = 70

// ErrOutOfMemory matches the error of a call for which the driver found no memory.
var ErrOutOfMemory = errors.New("out of memory")

// Properties describes a GPU.
type Properties struct {
	Ordinal         int
	Name            string
	SM              int // ten times the compute capability
	Memory          int // bytes
	SharedBytes     int // the most shared memory that a block can ask for
	Multiprocessors int
	ClockHz         float64
	Float64Ratio    int // how many times faster float32 is than float64
	DriverVersion   int // the CUDA version that the driver supports: 12040 is 12.4
}

// HasTensorCores reports whether the GPU has ir.TileProduct, and gains by it. Those with few float64
// units take the instruction, but are no faster with it.
func (p Properties) HasTensorCores() bool { return p.SM >= ptx.TileProductSM && p.Float64Ratio <= 2 }

// ResidentLanes returns the most threads that a multiprocessor holds.
func (p Properties) ResidentLanes() int {
	switch p.SM {
	case 70, 72, 80, 90, 100, 103:
		return 2048
	case 75:
		return 1024
	}
	return 1536
}

// Architecture returns what all GPUs of a compute capability have in common.
func Architecture(sm int) Properties {
	p := Properties{Name: fmt.Sprint("sm_", sm), SM: sm, SharedBytes: ir.MaxSharedBytes, Float64Ratio: 32}
	switch {
	case sm < 75:
		p.SharedBytes = 96 << 10
	case sm < 80:
		p.SharedBytes = 64 << 10
	case sm == 80 || sm == 87:
		p.SharedBytes = 163 << 10
	case sm < 90 || sm >= 120:
		p.SharedBytes = 99 << 10
	}
	if sm == 70 || sm == 80 || sm == 90 || sm == 100 {
		p.Float64Ratio = 2
	}
	return p
}

// Check returns an error if a program needs more than the GPU has.
func (p Properties) Check(program *ir.Program) error {
	if program.SharedBytes > p.SharedBytes {
		return fmt.Errorf("kernel %s needs %d bytes of shared memory, and %s gives a block %d",
			program.Name, program.SharedBytes, p.Name, p.SharedBytes)
	}
	return nil
}

// Stream is a CUstream. Zero is the legacy default stream.
type Stream uintptr

// Event is a CUevent.
type Event uintptr

// Kernel is a compiled program.
type Kernel struct {
	Module, Function uintptr
	Lanes, Items     int
	// Registers and LocalBytes, which counts spills and private memory, are per lane.
	Registers, LocalBytes int

	dynamicSharedBytes int
}

// Allocation is memory of a GPU, from Start up to End.
type Allocation struct {
	Ordinal    int
	Start, End uint64
}

// Driver is one GPU. Package simulator has the other implementation. All methods are safe for
// concurrent use from any goroutine. Those that take a stream only enqueue work, and allocate nothing.
//
// Addresses are unified: copies and kernels accept device memory and pinned memory alike. There is
// no way to name Go's memory, which must never meet an asynchronous copy.
type Driver interface {
	Properties() Properties

	Alloc(bytes int) (addr uint64, err error)
	Free(addr uint64) error
	AllocPinned(bytes int) (host []byte, addr uint64, err error)
	FreePinned(addr uint64) error
	// CheckRange returns an error unless both ends of the range are memory of this GPU.
	CheckRange(addr uint64, bytes int) error
	// Locate returns the allocation of any GPU that holds an address. Pinned memory is in none.
	Locate(addr uint64) (a Allocation, found bool)

	Compile(p *ir.Program) (*Kernel, error)
	Unload(k *Kernel) error

	// NewStream returns a stream that is ordered with the legacy default stream, and with no other.
	NewStream() (Stream, error)
	DestroyStream(s Stream) error
	Launch(s Stream, k *Kernel, args *ir.Args) error
	Copy(s Stream, dst, src uint64, bytes int) error
	Zero(s Stream, addr uint64, bytes int) error
	// Synchronize waits for all that was enqueued on s.
	Synchronize(s Stream) error
	// Idle reports, without waiting, whether Synchronize would return at once.
	Idle(s Stream) (bool, error)
	// Capturing reports whether s, or a stream that it is ordered with, is being captured in a graph. A wait for it,
	// even Idle, would then fail and spoil the capture.
	Capturing(s Stream) (bool, error)
	// SynchronizeAll waits for every stream of the GPU.
	SynchronizeAll() error

	NewEvent() (Event, error)
	DestroyEvent(e Event) error
	Record(s Stream, e Event) error
	// Reached reports, without waiting, whether the stream has passed the last Record of e.
	Reached(e Event) (bool, error)
	// Elapsed returns the time between two events that were reached.
	Elapsed(start, end Event) (time.Duration, error)
}
