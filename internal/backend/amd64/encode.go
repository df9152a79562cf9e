package amd64

import "encoding/binary"

// register is a physical register: general from 0, mask from 16, vector from 32.
type register int8

const (
	noRegister  register = -1
	rsp         register = 4
	rbp         register = 5
	rdi         register = 7
	firstMask   register = 16
	firstVector register = 32
	registers            = 64
)

// number returns the register's number among its kind. An absent one is encoded as 0.
func (r register) number() uint8 {
	switch {
	case r >= firstVector:
		return uint8(r - firstVector)
	case r >= firstMask:
		return uint8(r - firstMask)
	}
	return uint8(max(r, 0))
}

// place is a register or a memory operand.
type place struct {
	kind        placeKind
	base, index register // base is the register itself, if inRegister
	shift       uint8    // the index counts 1<<shift bytes
	disp        int32
}

type placeKind uint8

const (
	inRegister placeKind = iota
	inMemory
	inPool // disp counts from the start of the constants
)

func direct(r register) place { return place{base: r, index: noRegister} }

func inFrame(offset int) place {
	return place{kind: inMemory, base: rdi, index: noRegister, disp: int32(offset)}
}

// fields are the operands of an instruction, by where they are encoded.
type fields struct {
	reg, vvvv, mask register
	rm              place
	imm             int32
}

// chunk is machine code that is entered only at its start and left only at its end.
type chunk struct {
	code     []byte
	poolRefs []int // where displacements lie that still lack the distance from this chunk to the pool
	when     condition
	jump     *chunk // where to go if when holds; nil to go on
	cold     bool
	start    int // set by link
}

// encode appends an instruction.
func (c *chunk) encode(t target, op opcode, f fields) {
	r := t.row(op)
	reg, vvvv, code := f.reg.number(), f.vvvv.number(), r.code
	if r.is(extended) {
		reg = r.digit
	}
	if r.is(maskVVVV) {
		vvvv = f.mask.number()
	}
	if op == cmov {
		code += uint8(f.imm)
	}
	base, index := f.rm.base.number(), f.rm.index.number()
	rxb := reg>>3&1<<2 | index>>3&1<<1 | base>>3&1
	w, long, unit := bit(r.is(w1)), bit(!r.is(short)), 1

	switch {
	case r.is(legacy):
		if rex := w<<3 | rxb; rex != 0 {
			c.put(0x40 | rex)
		}
		if r.space == m0F {
			c.put(0x0f)
		}
	case t.isa == AVX512 && !r.is(alwaysV):
		if f.rm.kind == inRegister {
			rxb |= base >> 4 << 1
		}
		w |= bit(r.is(evexW1))
		high := (vvvv | index) >> 4 // the fifth bit of vvvv, or of a vector index
		c.put(0x62, (rxb<<5|reg>>4<<4)^0xf0|r.space, w<<7|^vvvv&15<<3|4|r.prefix, long<<6|(high^1)<<3|f.mask.number())
		if unit = int(r.memoryBytes); unit == 0 {
			unit = AVX512.VectorBytes()
		}
	case rxb&3 == 0 && w == 0 && r.space == m0F:
		c.put(0xc5, rxb<<5^0x80|^vvvv&15<<3|long<<2|r.prefix)
	default:
		c.put(0xc4, rxb<<5^0xe0|r.space, w<<7|^vvvv&15<<3|long<<2|r.prefix)
	}
	c.put(code)
	c.operand(reg&7<<3, f.rm, int32(unit))
	afterDisp := len(c.code)

	switch {
	case r.is(imm8):
		c.put(uint8(f.imm))
	case r.is(imm32):
		c.put32(f.imm)
	case r.is(maskByte):
		c.put(f.mask.number() << 4)
	}
	if f.rm.kind == inPool {
		c.poolRefs = append(c.poolRefs, afterDisp-4)
		add32(c.code[afterDisp-4:], -len(c.code))
	}
}

// operand appends ModRM, SIB and displacement. A one-byte displacement counts in the given unit.
func (c *chunk) operand(reg uint8, p place, unit int32) {
	const withSIB, noIndex, noBase = 4, 4, 5
	base, index := p.base.number()&7, p.index.number()&7
	switch {
	case p.kind == inRegister:
		c.put(0xc0 | reg | base)
		return
	case p.kind == inPool:
		c.put(reg | noBase)
		c.put32(p.disp)
		return
	case p.base == noRegister:
		c.put(reg|withSIB, p.shift<<6|index<<3|noBase)
		c.put32(p.disp)
		return
	}

	mod, small := uint8(0x80), p.disp/unit
	if p.disp == 0 && base != noBase {
		mod = 0
	} else if small*unit == p.disp && small == int32(int8(small)) {
		mod = 0x40
	}
	switch {
	case p.index != noRegister:
		c.put(mod|reg|withSIB, p.shift<<6|index<<3|base)
	case base == withSIB:
		c.put(mod|reg|withSIB, noIndex<<3|base)
	default:
		c.put(mod | reg | base)
	}
	switch mod {
	case 0x40:
		c.put(uint8(small))
	case 0x80:
		c.put32(p.disp)
	}
}

func (c *chunk) put(b ...byte) { c.code = append(c.code, b...) }

func (c *chunk) put32(x int32) { c.code = binary.LittleEndian.AppendUint32(c.code, uint32(x)) }

// finish appends the return of a call that is done.
func (c *chunk) finish() {
	c.put(0x31, 0xc0)             // xor eax, eax
	c.put(0xc5, 0xf8, 0x77, 0xc3) // vzeroupper; ret
}

// suspend appends a return that asks to be resumed just after itself.
func (c *chunk) suspend() {
	c.put(0x48, 0x8d, 0x05, 4, 0, 0, 0) // lea rax, [rip+4]
	c.put(0xc5, 0xf8, 0x77, 0xc3)       // vzeroupper; ret
}

func add32(b []byte, x int) {
	binary.LittleEndian.PutUint32(b, binary.LittleEndian.Uint32(b)+uint32(x))
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
