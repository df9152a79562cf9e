// Package amd64 encodes the instructions of package simd for AVX2 and AVX-512.
//
// The code takes its Header in RDI and returns in RAX. It keeps RSP, RBP and RDI, and may overwrite
// every other register. MXCSR must have its default modes.
package amd64

import "github.com/manymat/manymat/internal/backend/simd"

// The machines. AVX2 includes FMA, and AVX512 has the extensions F, DQ, VL and BW.
var (
	AVX2 = &simd.Machine{
		Name: "avx2", VectorBytes: 32, Frame: rdi, General: generalRegisters, Vectors: 0xffff << simd.FirstVector,
		LargestShift: 3, Trap: int3, Encoder: encoder{},
	}
	AVX512               = avx512(encoder{evex: true, gathers: true})
	AVX512WithoutGathers = avx512(encoder{evex: true})
)

func avx512(e encoder) *simd.Machine {
	return &simd.Machine{
		Name: "avx512", VectorBytes: evexBytes, Frame: rdi, General: generalRegisters, Vectors: 0xffff_ffff << simd.FirstVector,
		Masks:        0xfe << firstMask, // k0 cannot be a predicate
		LargestShift: 3, Trap: int3, Encoder: e,
	}
}

// General registers are numbered from 0, and masks after them.
const (
	rsp       simd.Register = 4
	rbp       simd.Register = 5
	rdi       simd.Register = 7
	firstMask simd.Register = 16

	generalRegisters simd.RegisterSet = 0xffff &^ (1<<rsp | 1<<rbp | 1<<rdi)
)

const (
	evexBytes = 64
	int3      = 0xcc
)

// encoder writes AVX-512 if evex is set, and otherwise AVX2.
type encoder struct{ evex, gathers bool }

func (e encoder) Form(op simd.Opcode, wide bool) simd.Form {
	if e.lacks(op, wide) {
		return 0
	}
	r, form := &table[op][bit(wide)], simd.Present
	if !r.is(noMemory) {
		form |= simd.FromMemory
	}
	if r.memoryBytes != 0 {
		form |= simd.Partial
	}
	if r.is(tied) {
		form |= simd.OverX
	}
	if r.is(ternary) {
		form |= simd.OverAny
	}
	return form
}

func (e encoder) lacks(op simd.Opcode, wide bool) bool {
	switch op {
	case simd.Start, simd.Pause, simd.Finish:
		return false
	case simd.VIntMul, simd.VIntMin, simd.VIntMax:
		return wide && !e.evex
	case simd.VTakeLane, simd.VBlend, simd.VSigns, simd.VTest, simd.VLoadUnder, simd.VStoreUnder:
		return e.evex
	case simd.VGather, simd.VScatter:
		return !e.gathers
	}
	return table[op] == rows{} || op >= simd.VBlendMasked && !e.evex
}

func (encoder) Reach(_ simd.Opcode, disp int32) (index bool, near int32) { return true, disp }

func (encoder) AppendJump(code []byte, when simd.Condition, distance int) []byte {
	const shortBytes = 2
	if near := distance - shortBytes; distance <= 0 && near >= -128 {
		if when == simd.Always {
			return append(code, 0xeb, uint8(near))
		}
		return append(code, 0x70+conditions[when], uint8(near))
	}
	target := len(code) + distance
	if when == simd.Always {
		code = append(code, 0xe9)
	} else {
		code = append(code, 0x0f, 0x80+conditions[when])
	}
	if distance > 0 {
		return append32(code, -4)
	}
	return append32(code, int32(target-(len(code)+4)))
}

// Resolve adds to a displacement, which already allows for the distance to the end of its instruction.
func (encoder) Resolve(code []byte, distance int) { add32(code, distance) }
