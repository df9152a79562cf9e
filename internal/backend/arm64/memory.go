package arm64

import "github.com/manymat/manymat/internal/backend/simd"

// An access adds to its base either a displacement below unscaled, of either sign, or a multiple of
// its own size that is not negative and is below scaled.
const unscaled, scaled = 1 << 8, 1 << 12

// reach returns the part of disp that an access of the given size can encode. Neighbours are left
// with equal rests, if they are aligned alike.
func reach(disp, bytes int32) int32 {
	if -unscaled <= disp && disp < unscaled {
		return disp
	}
	return disp & (scaled*bytes - bytes)
}

// locate returns the base and the displacement of a place in memory that has no index.
func locate(at simd.Place) (simd.Register, int32) {
	switch {
	case at.Kind == simd.InPool:
		return pool, at.Disp
	case at.Base == frame && at.Disp < -unscaled:
		return spills, at.Disp + spillBias
	}
	return at.Base, at.Disp
}

// access loads or stores the register t.
func (a assembler) access(r *row, t simd.Register, at simd.Place) {
	const isScaled = 1 << 24
	base, disp := locate(at)
	near := reach(disp, r.bytes)
	base = a.pointer(base, disp-near)
	if near >= 0 && near%r.bytes == 0 {
		a.put(r.word|isScaled|uint32(near/r.bytes)<<10, t, base, 0)
	} else {
		a.put(r.word|uint32(near&(2*unscaled-1))<<12, t, base, 0)
	}
}

// accessLane does an access that takes no displacement.
func (a assembler) accessLane(word uint32, t simd.Register, at simd.Place) {
	a.put(word, t, a.pointer(locate(at)), 0)
}

// pointer returns a register that holds base + disp.
func (a assembler) pointer(base simd.Register, disp int32) simd.Register {
	if disp == 0 {
		return base
	}
	a.add(scratch, base, disp)
	return scratch
}

func (a assembler) lea(d simd.Register, at simd.Place) {
	switch {
	case at.Index == simd.NoRegister:
		a.add(d, at.Base, at.Disp)
		return
	case at.Base == simd.NoRegister:
		a.shiftLeft(d, at.Index, int(at.Shift))
	default:
		a.put(addShifted|uint32(at.Shift)<<10, d, at.Base, at.Index)
	}
	a.add(d, d, at.Disp)
}
