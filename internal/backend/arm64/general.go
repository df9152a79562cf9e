package arm64

import (
	"math/bits"

	"github.com/manymat/manymat/internal/backend/simd"
)

// immediates is the bound on the constant of an addition, which may also be shifted by its own 12 bits.
const immediates = 1 << 12

// general expands the special instructions on general registers.
func (a assembler) general(in *simd.Instruction) {
	d, x, y := in.Dst, in.X, in.Y.Base
	switch in.Op {
	case simd.Start:
		a.start()
	case simd.Pause:
		a.put(adr|2<<5, frame, 0, 0) // two words on
		a.put(ret, 0, 0, 0)
		a.start()
	case simd.Finish:
		a.constant(frame, 0)
		a.put(ret, 0, 0, 0)
	case simd.PrefetchLine:
		const keepInL2 = 2 // pldl2keep
		a.access(&table[in.Op], keepInL2, in.Y)
	case simd.Lea:
		a.lea(d, in.Y)
	case simd.MulImm:
		if in.Imm > 0 && in.Imm&(in.Imm-1) == 0 {
			a.shiftLeft(d, y, bits.TrailingZeros32(uint32(in.Imm)))
		} else {
			a.constant(scratch, in.Imm)
			a.put(mul, d, y, scratch)
		}
	case simd.Shl:
		a.shiftLeft(d, x, int(in.Imm))
	case simd.Shr:
		a.bitField(ubfm, d, x, int(in.Imm), 63)
	case simd.Cmp:
		a.put(subsRegister, zero, x, y)
	case simd.CmpImm:
		a.subtract(zero, y, in.Imm)
	case simd.BitTest:
		a.put(lsrv, spare, y, x)
		a.bitField(ubfm, spare, spare, 0, 0)
		a.subtract(zero, spare, 1)
	case simd.Choose:
		a.put(csel|conditions[in.Imm]<<12, d, y, x)
	}
}

// bitField rotates n right, and takes its bits up to the given one.
func (a assembler) bitField(word uint32, d, n simd.Register, rotation, top int) {
	a.put(word|uint32(rotation&63)<<16|uint32(top)<<10, d, n, 0)
}

func (a assembler) shiftLeft(d, n simd.Register, by int) { a.bitField(ubfm, d, n, -by, 63-by) }

// constant sets d to x, sign-extended.
func (a assembler) constant(d simd.Register, x int32) {
	word, low := uint32(movz), uint16(x)
	if x < 0 {
		word, low = movn, ^low
	}
	a.put(word|uint32(low)<<5, d, 0, 0)
	if x>>16 != x>>31 {
		a.put(movk|upperHalf|uint32(x)>>16<<5, d, 0, 0)
	}
}

// upperHalf makes a movk set bits 16 to 31.
const upperHalf = 1 << 21

// subtract sets d to n − x, and the flags with it.
func (a assembler) subtract(d, n simd.Register, x int32) {
	switch {
	case 0 <= x && x < immediates:
		a.put(subsImm|uint32(x)<<10, d, n, 0)
	case -immediates < x && x < 0:
		a.put(addsImm|uint32(-x)<<10, d, n, 0)
	default:
		a.constant(scratch, x)
		a.put(subsRegister, d, n, scratch)
	}
}

// add sets d to n + x, and leaves the flags alone. Of the two, only d may be the scratch register.
func (a assembler) add(d, n simd.Register, x int32) {
	const shifted = 1 << 22
	word, size := uint32(addImmediate), uint32(x)
	if x < 0 {
		word, size = subImmediate, -size
	}
	high, low := size/immediates, size%immediates
	if high >= immediates {
		a.constant(scratch, x)
		a.put(addShifted, d, n, scratch)
		return
	}
	if high != 0 {
		a.put(word|shifted|high<<10, d, n, 0)
		n = d
	}
	if low != 0 || n != d {
		a.put(word|low<<10, d, n, 0)
	}
}
