// Package simulator is a GPU for machines without one. It implements cuda.Driver, and runs the GPU's
// programs in the checking interpreter.
//
// It is as unkind as CUDA allows: fresh memory holds NaNs, enqueued work runs only when the host waits
// for it, and work on memory or kernels that were freed meanwhile fails.
package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
)

// Config describes a simulated GPU. The zero value is a small one with 1 GiB.
type Config struct {
	// Properties gives the memory size, among others. Fields that are zero get defaults.
	cuda.Properties
	// Unchecked runs kernels faster, without looking for races and unwritten scratch memory.
	Unchecked bool
	// OnCompile and OnLaunch, unless nil, are called first by Compile and Launch, and can make them fail.
	OnCompile, OnLaunch func() error
	// OnRun, unless nil, is called when a kernel's turn comes. Its error is the stream's at the next wait.
	OnRun func() error
	// Stalled, unless nil, keeps events from being reached while it returns true.
	Stalled func() bool
	// Captures, unless nil, says which streams are being captured in a graph. They run as ever, but a wait for one fails.
	Captures func(cuda.Stream) bool
}

// Stats counts what a GPU has been asked to do.
type Stats struct {
	DeviceBytes, PinnedBytes int // in use now
	PeakDeviceBytes          int
	Kernels, Streams         int // alive now
	Allocations, Compiles    int
	Launches                 int
	Waits                    int // calls of Synchronize, Idle and Reached
}

// GPU is a simulated GPU.
type GPU struct {
	config Config

	mu      sync.Mutex
	stats   Stats
	blocks  []block // by address
	next    uint64  // addresses and handles are never reused
	kernels map[uintptr]*interp.Kernel
	streams map[cuda.Stream]*stream
	events  map[cuda.Event]*event
}

type block struct {
	addr   uint64
	data   []byte
	pinned bool
}

var _ cuda.Driver = (*GPU)(nil)

// New returns a simulated GPU.
func New(c Config) *GPU {
	c.Name = cmp.Or(c.Name, "simulated GPU")
	c.SM = cmp.Or(c.SM, 90)
	c.Memory = cmp.Or(c.Memory, 1<<30)
	c.SharedBytes = cmp.Or(c.SharedBytes, ir.MaxSharedBytes)
	c.Multiprocessors = cmp.Or(c.Multiprocessors, 4)
	c.ClockHz = cmp.Or(c.ClockHz, 1e6)
	c.Float64Ratio = cmp.Or(c.Float64Ratio, 1)
	return &GPU{
		config: c, next: 1 << 40,
		kernels: map[uintptr]*interp.Kernel{},
		streams: map[cuda.Stream]*stream{0: {}},
		events:  map[cuda.Event]*event{},
	}
}

// Properties implements cuda.Driver, as do all methods but Stats.
func (g *GPU) Properties() cuda.Properties { return g.config.Properties }

// Stats returns the counts so far.
func (g *GPU) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.stats
	s.Kernels, s.Streams = len(g.kernels), len(g.streams)-1
	return s
}

const pageBytes = 256

// take returns an unused range of addresses, with a gap after it.
func (g *GPU) take(bytes int) uint64 {
	addr := g.next
	g.next += uint64(bytes/pageBytes+2) * pageBytes
	return addr
}

func (g *GPU) Alloc(bytes int) (uint64, error) {
	b, err := g.alloc(bytes, false)
	return b.addr, err
}

func (g *GPU) AllocPinned(bytes int) ([]byte, uint64, error) {
	b, err := g.alloc(bytes, true)
	return b.data, b.addr, err
}

func (g *GPU) alloc(bytes int, pinned bool) (block, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case bytes <= 0:
		return block{}, fmt.Errorf("allocation of %d bytes", bytes)
	case pinned:
		g.stats.PinnedBytes += bytes
	case bytes > g.config.Memory-g.stats.DeviceBytes:
		return block{}, cuda.ErrOutOfMemory
	default:
		g.stats.DeviceBytes += bytes
		g.stats.PeakDeviceBytes = max(g.stats.PeakDeviceBytes, g.stats.DeviceBytes)
	}
	g.stats.Allocations++
	const aligned = 16 // Go aligns allocations whose size is a multiple of this.
	data := slices.Repeat([]byte{0xff}, (bytes+aligned-1)/aligned*aligned)
	b := block{g.take(bytes), data[:bytes:bytes], pinned}
	g.blocks = append(g.blocks, b)
	return b, nil
}

func (g *GPU) Free(addr uint64) error { return g.free(addr, false) }

func (g *GPU) FreePinned(addr uint64) error { return g.free(addr, true) }

func (g *GPU) free(addr uint64, pinned bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := g.find(addr)
	if i < 0 || g.blocks[i].addr != addr || g.blocks[i].pinned != pinned {
		return fmt.Errorf("no such allocation at %#x", addr)
	}
	if pinned {
		g.stats.PinnedBytes -= len(g.blocks[i].data)
	} else {
		g.stats.DeviceBytes -= len(g.blocks[i].data)
	}
	g.blocks = slices.Delete(g.blocks, i, i+1)
	return nil
}

// find returns the index of the block that holds addr, or -1.
func (g *GPU) find(addr uint64) int {
	i, found := slices.BinarySearchFunc(g.blocks, addr, func(b block, addr uint64) int { return cmp.Compare(b.addr, addr) })
	if !found {
		i--
	}
	if i < 0 || addr-g.blocks[i].addr >= uint64(len(g.blocks[i].data)) {
		return -1
	}
	return i
}

// resolve returns the allocation that holds addr, or nil, and the offset of addr in it.
func (g *GPU) resolve(addr uint64) ([]byte, uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := g.find(addr); i >= 0 {
		return g.blocks[i].data, addr - g.blocks[i].addr
	}
	return nil, 0
}

func (g *GPU) bytes(addr uint64, n int) ([]byte, error) {
	data, offset := g.resolve(addr)
	if n <= 0 || n > len(data)-int(offset) {
		return nil, fmt.Errorf("the %d bytes at %#x are not in one allocation", n, addr)
	}
	return data[offset:][:n], nil
}

func (g *GPU) CheckRange(addr uint64, bytes int) error {
	_, err := g.bytes(addr, bytes)
	return err
}

func (g *GPU) Locate(addr uint64) (cuda.Allocation, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := g.find(addr)
	if i < 0 || g.blocks[i].pinned {
		return cuda.Allocation{}, false
	}
	b := g.blocks[i]
	return cuda.Allocation{Ordinal: g.config.Ordinal, Start: b.addr, End: b.addr + uint64(len(b.data))}, true
}

func (g *GPU) Compile(p *ir.Program) (*cuda.Kernel, error) {
	if err := cmp.Or(hook(g.config.OnCompile), g.config.Check(p)); err != nil {
		return nil, err
	}
	code := interp.Compile(p, !g.config.Unchecked)
	g.mu.Lock()
	defer g.mu.Unlock()
	handle := uintptr(g.take(0))
	g.kernels[handle] = code
	g.stats.Compiles++
	return &cuda.Kernel{Module: handle, Function: handle, Lanes: p.Lanes, Items: p.Items, LocalBytes: p.PrivateBytes}, nil
}

func (g *GPU) Unload(k *cuda.Kernel) error { return remove(g, g.kernels, k.Module) }

func hook(f func() error) error {
	if f == nil {
		return nil
	}
	return f()
}

// get looks up a handle in one of g's tables.
func get[H ~uintptr, T any](g *GPU, table map[H]*T, handle H) (*T, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if value := table[handle]; value != nil {
		return value, nil
	}
	return nil, fmt.Errorf("invalid handle %#x", uintptr(handle))
}

func add[H ~uintptr, T any](g *GPU, table map[H]*T) H {
	g.mu.Lock()
	defer g.mu.Unlock()
	handle := H(g.take(0))
	table[handle] = new(T)
	return handle
}

func remove[H ~uintptr, T any](g *GPU, table map[H]*T, handle H) error {
	_, err := get(g, table, handle)
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(table, handle)
	return err
}
