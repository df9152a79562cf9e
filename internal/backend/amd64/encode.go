package amd64

import (
	"encoding/binary"

	"github.com/manymat/manymat/internal/backend/simd"
)

func (e encoder) Encode(c *simd.Chunk, in simd.Instruction) {
	switch in.Op {
	case simd.Start:
	case simd.Pause:
		c.Code = append(c.Code, 0x48, 0x8d, 0x05, 4, 0, 0, 0) // lea rax, [rip+4]
		c.Code = append(c.Code, 0xc5, 0xf8, 0x77, 0xc3)       // vzeroupper; ret
	case simd.Finish:
		c.Code = append(c.Code, 0x31, 0xc0)             // xor eax, eax
		c.Code = append(c.Code, 0xc5, 0xf8, 0x77, 0xc3) // vzeroupper; ret
	default:
		r := &table[in.Op][bit(in.Wide)]
		c.Code = e.appendOperation(c.Code, r, &in)
		disp := len(c.Code) - 4
		c.Code = appendImmediate(c.Code, r, &in)
		if in.Y.Kind == simd.InPool {
			c.PoolRefs = append(c.PoolRefs, disp)
			add32(c.Code[disp:], disp-len(c.Code))
		}
	}
}

// fields returns the operands by where they are encoded.
func (r *row) fields(in *simd.Instruction) (reg, vvvv uint8, rm simd.Place) {
	switch {
	case r.is(maskVVVV):
		return number(in.X), number(in.Z), in.Y
	case r.is(reversed) && in.Dst != simd.NoRegister:
		return number(in.X), 0, simd.Direct(in.Dst)
	case r.is(reversed):
		return number(in.X), 0, in.Y
	case r.is(extended) && r.is(tied):
		return r.digit, 0, simd.Direct(in.Dst)
	case r.is(extended):
		return r.digit, number(in.Dst), in.Y
	case r.is(tied):
		return number(in.Dst), 0, in.Y
	}
	return number(in.Dst), number(in.X), in.Y
}

// appendOperation appends all that precedes the immediate.
func (e encoder) appendOperation(code []byte, r *row, in *simd.Instruction) []byte {
	reg, vvvv, rm := r.fields(in)
	opcode := r.code
	if in.Op == simd.Choose {
		opcode += conditions[in.Imm]
	} else if r.is(ternary) {
		opcode += [...]uint8{simd.LastInX: 0, simd.LastInY: 0x10, simd.LastInDst: 0x20}[in.Imm] // 132, 213 and 231
	}
	base, index := number(rm.Base), number(rm.Index)
	rxb := reg>>3&1<<2 | index>>3&1<<1 | base>>3&1
	w, long, unit := bit(r.is(w1)), bit(!r.is(short)), 1

	switch {
	case r.is(legacy):
		if rex := w<<3 | rxb; rex != 0 {
			code = append(code, 0x40|rex)
		}
		if r.space == m0F {
			code = append(code, 0x0f)
		}
	case e.evex && !r.is(alwaysV):
		if rm.Kind == simd.InRegister {
			rxb |= base >> 4 << 1
		}
		w |= bit(r.is(evexW1))
		high := (vvvv | index) >> 4 // the fifth bit of vvvv, or of a vector index
		code = append(code, 0x62, (rxb<<5|reg>>4<<4)^0xf0|r.space, w<<7|^vvvv&15<<3|4|r.prefix, long<<6|(high^1)<<3|number(in.Z))
		if unit = int(r.memoryBytes); unit == 0 {
			unit = evexBytes
		}
	case rxb&3 == 0 && w == 0 && r.space == m0F:
		code = append(code, 0xc5, rxb<<5^0x80|^vvvv&15<<3|long<<2|r.prefix)
	default:
		code = append(code, 0xc4, rxb<<5^0xe0|r.space, w<<7|^vvvv&15<<3|long<<2|r.prefix)
	}
	return appendOperand(append(code, opcode), reg&7<<3, rm, int32(unit))
}

// appendOperand appends ModRM, SIB and displacement. A one-byte displacement counts in the given unit.
func appendOperand(code []byte, reg uint8, p simd.Place, unit int32) []byte {
	const withSIB, noIndex, noBase = 4, 4, 5
	base, index := number(p.Base)&7, number(p.Index)&7
	switch {
	case p.Kind == simd.InRegister:
		return append(code, 0xc0|reg|base)
	case p.Kind == simd.InPool:
		return append32(append(code, reg|noBase), p.Disp)
	case p.Base == simd.NoRegister:
		return append32(append(code, reg|withSIB, p.Shift<<6|index<<3|noBase), p.Disp)
	}

	mod, small := uint8(0x80), p.Disp/unit
	if p.Disp == 0 && base != noBase {
		mod = 0
	} else if small*unit == p.Disp && small == int32(int8(small)) {
		mod = 0x40
	}
	switch {
	case p.Index != simd.NoRegister:
		code = append(code, mod|reg|withSIB, p.Shift<<6|index<<3|base)
	case base == withSIB:
		code = append(code, mod|reg|withSIB, noIndex<<3|base)
	default:
		code = append(code, mod|reg|base)
	}
	switch mod {
	case 0x40:
		code = append(code, uint8(small))
	case 0x80:
		code = append32(code, p.Disp)
	}
	return code
}

func appendImmediate(code []byte, r *row, in *simd.Instruction) []byte {
	switch {
	case r.is(imm32):
		return append32(code, in.Imm)
	case r.is(maskByte):
		return append(code, number(in.Z)<<4)
	case !r.is(imm8):
		return code
	case r.pattern != 0:
		return append(code, r.pattern)
	case in.Op == simd.VCmp:
		return append(code, predicates[in.Imm])
	case in.Op == simd.VTakeLane:
		return append(code, 1<<in.Imm)
	case in.Op == simd.VInsert4:
		return append(code, uint8(in.Imm)<<4)
	}
	return append(code, uint8(in.Imm))
}

// number returns the register's number among its kind. An absent one is encoded as 0.
func number(r simd.Register) uint8 {
	switch {
	case r >= simd.FirstVector:
		return uint8(r - simd.FirstVector)
	case r >= firstMask:
		return uint8(r - firstMask)
	}
	return uint8(max(r, 0))
}

func append32(code []byte, x int32) []byte { return binary.LittleEndian.AppendUint32(code, uint32(x)) }

func add32(b []byte, x int) {
	binary.LittleEndian.PutUint32(b, binary.LittleEndian.Uint32(b)+uint32(x))
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
