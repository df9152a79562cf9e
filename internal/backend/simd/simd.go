// Package simd compiles programs for the vector units of CPUs. It chooses instructions and registers, and
// a Machine, from package amd64 or arm64, encodes them.
//
// A block is one vector, and each lane has an item of its own. The passes are: lower the program to
// machine instructions over virtual registers; fold loads into their readers; sink instructions
// towards theirs; add prefetches; coalesce copies; find what is live; allocate registers and encode
// in one walk; link.
//
// The code is called with the machine's Frame register pointing at a Header, inside a frame that holds
// all its state. It returns 0 when done, or else the address to call, with the same frame, to go on.
// It uses no stack.
package simd

import (
	"fmt"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Alignment is that of a Header, and of the start of Code.Bytes.
const Alignment = 64

// Header is the input of a call, which runs the blocks that start at items First, First+Lanes, ...
// below End. There must be at least one.
type Header struct {
	// Args holds real addresses. Its Count is not read.
	Args       ir.Args
	First, End int64
	// Live is the number of items in each of the blocks.
	Live int64
	// Signal is the address of an int64 that turns negative when the code is to pause.
	Signal uintptr
}

// The frame holds spilled registers below the Header, and private memory and a staging area above it.
const privateStart = (int(unsafe.Sizeof(Header{})) + Alignment - 1) / Alignment * Alignment

// Code is a compiled program. It can run at any aligned address.
type Code struct {
	// Bytes holds instructions, entered at the first, and from Text on constants.
	Bytes []byte
	Text  int
	// Below and Above are the bytes of frame that it needs before and from the start of the Header.
	Below, Above int
}

// longestCode is how far the jumps of every machine reach.
const longestCode = 128 << 20

// Compile translates p, whose lanes must fill a vector and have an item each. Floats, and integers
// that are not uniform, must fit a lane. Shuffles, shared memory and atomics are errors.
func Compile(p *ir.Program, m *Machine) (*Code, error) {
	t := newTarget(m, p.Lanes*8 == m.VectorBytes)
	if p.Lanes != t.lanes() || p.Items != p.Lanes {
		return nil, fmt.Errorf("compiling %s for %s: %d lanes and %d items do not make one vector",
			p.Name, m.Name, p.Lanes, p.Items)
	}
	f, err := lower(p, t)
	if err != nil {
		return nil, fmt.Errorf("compiling %s for %s: %w", p.Name, m.Name, err)
	}
	f.optimize()
	chunks, spilled := allocate(f)
	code := link(m, chunks, f.pool)
	if code.Text >= longestCode {
		return nil, fmt.Errorf("compiling %s for %s: %d bytes of code are too many", p.Name, m.Name, code.Text)
	}
	code.Below, code.Above = roundUp(spilled, Alignment), f.frameBytes
	return code, nil
}

func (f *function) optimize() {
	foldLoads(f)
	sink(f)
	prefetch(f)
	coalesce(f)
	findLive(f)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
