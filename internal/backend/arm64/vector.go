package arm64

import "github.com/manymat/manymat/internal/backend/simd"

// vector expands the special instructions on vectors.
func (a assembler) vector(in *simd.Instruction) {
	d, x, y := in.Dst, in.X, in.Y.Base
	size := laneBytes(in.Wide)
	switch in.Op {
	case simd.VCmp:
		a.compare(in)
	case simd.VBlend:
		switch in.Imm {
		case simd.LastInDst:
			a.put(bsl, d, y, x)
		case simd.LastInY:
			a.put(bit, d, x, y)
		default:
			a.put(bif, d, y, x)
		}
	case simd.VBroadcast:
		a.accessLane(ld1r|size/8<<10, d, in.Y)
	case simd.VSpread:
		a.put(dup|element(size, 0), d, y, 0)
	case simd.VToGeneral32:
		a.put(umov32|element(4, 0), d, x, 0)
	case simd.VTakeLane:
		a.put(ins|element(size, uint32(in.Imm))|size*uint32(in.Imm)<<11, d, y, 0)
	case simd.VLoadHigh8:
		a.accessLane(ld1High, d, in.Y)
	case simd.VStoreHigh8:
		a.accessLane(st1High, x, in.Y)
	case simd.VInsert4:
		a.accessLane(ld1Word|wordNumber(in.Imm), d, in.Y)
	case simd.VExtract4:
		if in.Imm == 0 {
			a.access(&row{word: sturWord, bytes: 4}, x, in.Y)
		} else {
			a.accessLane(st1Word|wordNumber(in.Imm), x, in.Y)
		}
	case simd.VSigns:
		a.put(umov32|element(4, 0), d, y, 0)
		a.bitField(ubfm, d, d, 0, 0)
		for lane := uint32(1); lane < 16/size; lane++ {
			a.put(umov32|element(4, lane*size/4), spare, y, 0)
			a.bitField(bfm, d, spare, -int(lane), 0)
		}
	case simd.VTest:
		// No two halves of a mask add up to zero, unless both are.
		a.put(umov64|element(8, 0), scratch, x, 0)
		a.put(umov64|element(8, 1), spare, x, 0)
		a.put(addsRegister, zero, scratch, spare)
	}
}

func laneBytes(wide bool) uint32 {
	if wide {
		return 8
	}
	return 4
}

// element returns the field that names one element of the given size, in a move.
func element(bytes, i uint32) uint32 { return (2*i + 1) * bytes << 16 }

// wordNumber returns the fields that name one word of a vector, in an access.
func wordNumber(i int32) uint32 { return uint32(i/2<<30 | i%2<<12) }

func (a assembler) compare(in *simd.Instruction) {
	when, x, y := simd.Condition(in.Imm), in.X, in.Y.Base
	if when == simd.Less || when == simd.LessEqual {
		x, y = y, x
	}
	word := [...]uint32{
		simd.Equal: fcmeq, simd.NotEqual: fcmeq, simd.Less: fcmgt, simd.Greater: fcmgt, simd.LessEqual: fcmge, simd.GreaterEqual: fcmge,
	}[when]
	if in.Wide {
		word |= sizeBit
	}
	if a.put(word, in.Dst, x, y); when == simd.NotEqual {
		a.put(not, in.Dst, in.Dst, 0)
	}
}

func (a assembler) shiftLanes(r *row, in *simd.Instruction) {
	width, by := 8*laneBytes(in.Wide || r.lanes == asIfWide), uint32(in.Imm)
	if r.shape == shiftLeft || by == 0 { // a shift to the right cannot be by nothing
		a.put(shl|(width+by)<<16, in.Dst, in.Y.Base, 0)
	} else {
		a.put(ushr|(2*width-by)<<16, in.Dst, in.Y.Base, 0)
	}
}
