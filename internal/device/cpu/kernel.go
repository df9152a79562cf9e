package cpu

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/backend/simd"
	"github.com/manymat/manymat/internal/ir"
)

// Kernel is a compiled program. It is safe for concurrent use.
type Kernel struct {
	backend     Backend
	interpreted *interp.Kernel

	code  *simd.Code
	entry uintptr
	lanes int64
	// twins lists, if the program was paired, each buffer and the second block's.
	twins    [][2]int
	listings [ir.MaxBuffers]ir.Listing
	// frames holds *simd.Header, each inside its frame. It is apart from the Kernel because the
	// runtime keeps pools alive for a while.
	frames *sync.Pool
}

// Compile prepares p to run on b, which must be available. If the system refuses executable
// memory, the kernel is interpreted, with the same results.
func Compile(p *ir.Program, b Backend) (*Kernel, error) { return compile(p, b, mapCode) }

func compile(p *ir.Program, b Backend, mapCode func([]byte) (uintptr, func(), error)) (*Kernel, error) {
	if !slices.Contains(Available(), b) {
		return nil, fmt.Errorf("compiling %s: this processor lacks %v", p.Name, b)
	}
	if b == Interp {
		return interpret(p), nil
	}
	native, twins := ir.Pair(p)
	if native == nil {
		native = p
	}
	code, err := simd.Compile(native, b.Machine())
	if err != nil {
		return nil, err
	}
	entry, unmap, refusal := mapCode(code.Bytes)
	if refusal != nil {
		return interpret(p), nil //nolint:nilerr // the interpreter needs no executable memory
	}
	k := &Kernel{
		backend: b, code: code, entry: entry, lanes: int64(p.Lanes), listings: p.Listings,
		frames: &sync.Pool{New: func() any { return newFrame(code) }},
	}
	for buffer, twin := range twins {
		k.twins = append(k.twins, [2]int{buffer, twin})
	}
	runtime.AddCleanup(k, func(unmap func()) { unmap() }, unmap)
	return k, nil
}

func interpret(p *ir.Program) *Kernel {
	return &Kernel{backend: Interp, interpreted: interp.Compile(p, false)}
}

// Code returns the kernel's instructions, or nil if it is interpreted. To read them:
// objdump -D -b binary -m i386:x86-64 -M intel FILE, or -m aarch64.
func (k *Kernel) Code() []byte {
	if k.code == nil {
		return nil
	}
	return slices.Clone(k.code.Bytes[:k.code.Text])
}

func newFrame(code *simd.Code) *simd.Header {
	frame := make([]byte, code.Below+code.Above+simd.Alignment)
	padding := -uintptr(unsafe.Pointer(&frame[0])) % simd.Alignment
	return (*simd.Header)(unsafe.Pointer(&frame[int(padding)+code.Below]))
}

// Backend returns what really runs the kernel: Interp if the system refused executable memory.
func (k *Kernel) Backend() Backend { return k.backend }

// Run runs the kernel on the calling goroutine. Buffer i's Addr is a byte offset into memory[i].
// The caller must have checked that every access is in bounds.
func (k *Kernel) Run(args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
	if k.interpreted != nil {
		return k.interpreted.Run(args, memory)
	}
	if args.Count <= 0 {
		return nil
	}
	keepOffStack(memory)
	h := k.frames.Get().(*simd.Header)
	h.Args = *args
	for i := range memory {
		h.Args.Buffers[i].Addr += uint64(uintptr(unsafe.Pointer(unsafe.SliceData(memory[i]))))
	}
	if k.twins == nil {
		k.runItems(h, args.Count)
	} else {
		k.runPairs(h, args.Count)
	}
	k.frames.Put(h)
	runtime.KeepAlive(memory)
	runtime.KeepAlive(k)
	return nil
}

// runPairs gives the first half of the items to one block of each pair, and the second half to the
// other. Both take an odd item at the end; they load it before either stores.
func (k *Kernel) runPairs(h *simd.Header, count int64) {
	half := count / 2
	for _, t := range k.twins {
		b := h.Args.Buffers[t[0]]
		if k.listings[t[0]].List == 0 { // Otherwise its list moves on.
			b.Addr += uint64(half * b.Stride)
		}
		h.Args.Buffers[t[1]] = b
	}
	k.runItems(h, half)
	for _, t := range k.twins {
		h.Args.Buffers[t[1]] = h.Args.Buffers[t[0]]
	}
	k.runBlocks(h, 2*half, count, 1)
}

func (k *Kernel) runItems(h *simd.Header, count int64) {
	spare := count & (k.lanes - 1)
	k.runBlocks(h, 0, count-spare, k.lanes)
	k.runBlocks(h, count-spare, count, spare)
}

func (k *Kernel) runBlocks(h *simd.Header, first, end, live int64) {
	h.First, h.End, h.Live = first, end, live
	if first >= end || Watch != nil && Watch(k.stretches(h)) {
		return
	}
	h.Signal = stackGuard()
	for next := k.entry; next != 0; {
		next = call(next, h) // its stack check lets the scheduler in
	}
}

// Watch, unless nil, is offered all work on generated code, so that a tool can time the stretches between the places
// where that can pause. If it returns true, it must have called step until that returned false. It is set only
// while no kernel runs.
var Watch func(step func() (more bool)) (done bool)

// always is a Signal that asks for every pause.
var always = int64(-1)

func (k *Kernel) stretches(h *simd.Header) (step func() bool) {
	next := k.entry
	h.Signal = uintptr(unsafe.Pointer(&always))
	return func() bool {
		next = call(next, h)
		return next != 0
	}
}

var escape struct {
	happens bool
	memory  [ir.MaxBuffers][]byte
}

// keepOffStack makes the compiler allocate the buffers on the heap. Generated code holds their
// addresses as integers, which would go stale if a stack moved.
func keepOffStack(memory *[ir.MaxBuffers][]byte) {
	if escape.happens {
		escape.memory = *memory
	}
}
