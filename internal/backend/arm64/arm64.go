// Package arm64 encodes the instructions of package simd for NEON, as every 64-bit Arm processor has it.
//
// The code takes its Header in X0 and returns in X0. It keeps SP, X18, which the platform may reserve, and
// X28 to X30, which are Go's goroutine, frame and link. It may overwrite every other register. FPCR must be 0.
package arm64

import "github.com/manymat/manymat/internal/backend/simd"

// NEON is the machine.
var NEON = &simd.Machine{
	Name: "neon", VectorBytes: 16, Frame: frame, Vectors: 0xffff_ffff << simd.FirstVector,
	General:      (1<<28 - 1) &^ (1<<frame | 1<<spills | 1<<pool | 1<<scratch | 1<<spare | 1<<platform),
	LargestShift: 63, Encoder: encoder{},
}

// The general registers that are not allocated.
const (
	frame simd.Register = 0
	// Displacements reach far only upwards, so spilled registers have a base of their own, spillBias below the frame.
	spills simd.Register = 1
	pool   simd.Register = 2 // the address of the constants
	// These two last only through the expansion of one instruction. Addresses and constants use the first.
	scratch  simd.Register = 16
	spare    simd.Register = 17
	platform simd.Register = 18
	zero     simd.Register = 31
)

const spillBias = 32 << 10

type encoder struct{}

func (encoder) Form(op simd.Opcode, wide bool) simd.Form {
	switch op {
	case simd.VFMA, simd.VFNMA:
		return simd.Present | simd.OverZ
	case simd.VBlend:
		return simd.Present | simd.OverAny
	case simd.VTakeLane, simd.VLoadHigh8, simd.VInsert4:
		return simd.Present | simd.OverX
	}
	if r := &table[op]; r.shape == absent || wide && r.lanes == onlyNarrow {
		return 0
	}
	return simd.Present
}

func (encoder) Reach(op simd.Opcode, disp int32) (index bool, near int32) {
	if r := &table[op]; r.bytes != 0 {
		return false, reach(disp, r.bytes)
	}
	return op == simd.Lea, disp // The others take no displacement at all, so nothing could be shared.
}

func (encoder) Encode(c *simd.Chunk, in simd.Instruction) {
	assembler{c}.instruction(&in)
}
