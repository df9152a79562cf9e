package amd64

// opcode is a machine instruction, whatever the width of vectors and lanes.
type opcode uint8

const (
	// These have no encoding. The markers' imm is the number of their region.
	nop   opcode = iota
	move         // dst = src[0]
	pause        // return to the caller, which will call again
	enter        // marker: a region starts
	exit         // marker: leave the loop unless the flags say notEqual
	leave        // marker: a region ends

	// General registers, 64 bits wide unless the name says otherwise.
	load
	load32
	loadSigned32
	store
	store32
	lea
	add
	sub
	subImm
	mul
	mulImm
	and
	or
	xor
	shl
	shr
	cmp
	cmpImm
	test
	bitTest
	prefetchLine // into the second-level cache
	cmov         // imm is a condition

	// Whole vectors.
	vload
	vstore
	vadd
	vsub
	vmul
	vdiv
	vsqrt
	vmin
	vmax
	vcmp
	vfma // src[0]·src[1] + src[2]; the allocator picks among this form, 132, and the next two
	vfma213
	vfma231
	vfnma
	vfnma213
	vfnma231
	vand
	vandNot // ^src[0] & src[1]
	vor
	vxor
	viadd
	visub
	vimul
	vmulHalves // the 64-bit products of the low halves of 64-bit lanes
	vimin
	vimax
	vimax32
	vshl
	vshr
	vshr64
	vshl64
	vequal
	vgreater
	vfromGeneral
	vtoGeneral32
	vbroadcast

	// Parts of vectors. A quad is 16 bytes.
	vloadQuad
	vstoreQuad
	vinsertQuad
	vextractQuad
	vload8
	vloadHigh8
	vstore8
	vstoreHigh8
	vload4
	vinsert4
	vextract4
	vunpackLow
	vunpackHigh
	vshuffle4

	// AVX2 alone.
	vblend // src[1] where the mask src[2] holds, else src[0]
	vblendImm
	vloadUnder  // the lanes of the mask src[0]; the others get zero
	vstoreUnder // src[0], in the lanes of the mask src[2]
	vsigns
	vtest

	// AVX-512 alone.
	vblendMasked
	vstoreMasked
	vgather
	vscatter
	kload
	kstore
	kfromGeneral
	ktoGeneral
	kand
	kandNot
	kor
	kxor
	ktest

	opcodes
)

// trait is a set of facts about an instruction. Without any, ModRM.reg is dst, VEX.vvvv is src[0],
// ModRM.rm is src[1], which may be in memory, and src[2] is a mask.
type trait uint32

const (
	tied      trait = 1 << iota // dst overwrites src[0]
	reversed                    // reg is src[0], and rm is dst if there is one
	extended                    // reg is part of the opcode; dst is vvvv, or rm if tied
	noMemory                    // rm is never a spilled register
	commutes                    // src[0] and src[1] may change places
	writes                      // it changes memory
	setsFlags                   // its only result is the flags
	imm8
	imm32
	legacy   // no VEX or EVEX prefix
	alwaysV  // a VEX prefix even on AVX-512
	short    // the length bits are zero: 16 bytes
	w1       // the W bit is set
	evexW1   // the W bit is set in an EVEX prefix
	maskByte // src[2] is named by a last byte
	maskVVVV // src[2] is vvvv

	stores   = reversed | writes
	compares = reversed | setsFlags
)

// Mandatory prefixes and opcode maps, numbered as in a VEX prefix.
const (
	p66, pF3, pF2     = 1, 2, 3
	m0F, m0F38, m0F3A = 1, 2, 3
)

// row is the encoding of an instruction.
type row struct {
	prefix, space, code uint8
	digit               uint8 // ModRM.reg, if extended
	memoryBytes         uint8 // the size of a memory operand that is less than a vector
	traits              trait
}

func (r *row) is(t trait) bool { return r.traits&t != 0 }

// rows are the encodings for 4-byte and for 8-byte lanes.
type rows [2]row

func same(r row) rows { return rows{r, r} }

func general(space, code uint8, t trait) rows {
	return same(row{space: space, code: code, traits: t | legacy})
}

func generalDigit(code, digit uint8, t trait) rows {
	return same(row{code: code, digit: digit, traits: t | legacy | extended | w1})
}

// float is a pair such as vaddps and vaddpd.
func float(code uint8, t trait) rows {
	return rows{{space: m0F, code: code, traits: t}, {prefix: p66, space: m0F, code: code, traits: t | evexW1}}
}

// pair is two instructions with the prefix 66, such as vpaddd and vpaddq.
func pair(space4, code4, space8, code8 uint8, t trait) rows {
	return rows{{prefix: p66, space: space4, code: code4, traits: t}, {prefix: p66, space: space8, code: code8, traits: t | evexW1}}
}

func fused(code uint8) rows {
	return rows{{prefix: p66, space: m0F38, code: code}, {prefix: p66, space: m0F38, code: code, traits: w1}}
}

func shift(digit uint8) rows {
	r := pair(m0F, 0x72, m0F, 0x73, extended|noMemory|imm8)
	r[0].digit, r[1].digit = digit, digit
	return r
}

// perLane marks instructions whose memory operand is one lane.
func perLane(r rows) rows {
	r[0].memoryBytes, r[1].memoryBytes = 4, 8
	return r
}

func part(prefix, space, code, bytes uint8, t trait) rows {
	return same(row{prefix: prefix, space: space, code: code, memoryBytes: bytes, traits: t})
}

func plain(code uint8, t trait) rows { return same(row{space: m0F, code: code, traits: t}) }

var table = [opcodes]rows{
	load:         general(0, 0x8b, w1),
	load32:       general(0, 0x8b, 0),
	loadSigned32: general(0, 0x63, w1),
	store:        general(0, 0x89, w1|stores),
	store32:      general(0, 0x89, stores),
	lea:          general(0, 0x8d, w1),
	add:          general(0, 0x03, w1|tied|commutes),
	sub:          general(0, 0x2b, w1|tied),
	subImm:       generalDigit(0x81, 5, imm32|writes),
	mul:          general(m0F, 0xaf, w1|tied|commutes),
	mulImm:       general(0, 0x69, w1|imm32),
	and:          general(0, 0x23, w1|tied|commutes),
	or:           general(0, 0x0b, w1|tied|commutes),
	xor:          general(0, 0x33, w1|tied|commutes),
	shl:          generalDigit(0xc1, 4, tied|imm8),
	shr:          generalDigit(0xc1, 5, tied|imm8),
	cmp:          general(0, 0x3b, w1|compares),
	cmpImm:       generalDigit(0x81, 7, imm32|setsFlags),
	test:         general(0, 0x85, w1|compares),
	bitTest:      general(m0F, 0xa3, w1|compares|noMemory),
	prefetchLine: same(row{space: m0F, code: 0x18, digit: 2, traits: legacy | extended}),
	cmov:         general(m0F, 0x40, w1|tied),

	vload:        plain(0x10, 0),
	vstore:       plain(0x11, stores),
	vadd:         float(0x58, commutes),
	vsub:         float(0x5c, 0),
	vmul:         float(0x59, commutes),
	vdiv:         float(0x5e, 0),
	vsqrt:        float(0x51, 0),
	vmin:         float(0x5d, 0),
	vmax:         float(0x5f, 0),
	vcmp:         float(0xc2, imm8),
	vfma:         fused(0x98),
	vfma213:      fused(0xa8),
	vfma231:      fused(0xb8),
	vfnma:        fused(0x9c),
	vfnma213:     fused(0xac),
	vfnma231:     fused(0xbc),
	vand:         plain(0x54, commutes),
	vandNot:      plain(0x55, 0),
	vor:          plain(0x56, commutes),
	vxor:         plain(0x57, commutes),
	viadd:        pair(m0F, 0xfe, m0F, 0xd4, commutes),
	visub:        pair(m0F, 0xfa, m0F, 0xfb, 0),
	vimul:        pair(m0F38, 0x40, m0F38, 0x40, commutes), // AVX2 lacks this, vimin and vimax for 8 bytes
	vmulHalves:   part(p66, m0F, 0xf4, 0, commutes|evexW1),
	vimin:        pair(m0F38, 0x39, m0F38, 0x39, commutes),
	vimax:        pair(m0F38, 0x3d, m0F38, 0x3d, commutes),
	vimax32:      part(p66, m0F38, 0x3d, 0, commutes),
	vshl:         shift(6),
	vshr:         shift(2),
	vshl64:       same(shift(6)[1]),
	vshr64:       same(shift(2)[1]),
	vequal:       pair(m0F, 0x76, m0F38, 0x29, commutes),
	vgreater:     pair(m0F, 0x66, m0F38, 0x37, 0),
	vfromGeneral: part(p66, m0F, 0x6e, 8, short|w1|noMemory),
	vtoGeneral32: part(p66, m0F, 0x7e, 4, short|reversed),
	vbroadcast:   perLane(pair(m0F38, 0x58, m0F38, 0x59, 0)),

	vloadQuad:    part(0, m0F, 0x10, 16, short),
	vstoreQuad:   part(0, m0F, 0x11, 16, short|stores),
	vinsertQuad:  part(p66, m0F3A, 0x18, 16, imm8),
	vextractQuad: part(p66, m0F3A, 0x19, 16, imm8|reversed),
	vload8:       part(pF2, m0F, 0x10, 8, short|evexW1),
	vloadHigh8:   part(0, m0F, 0x16, 8, short),
	vstore8:      part(0, m0F, 0x13, 8, short|stores),
	vstoreHigh8:  part(0, m0F, 0x17, 8, short|stores),
	vload4:       part(pF3, m0F, 0x10, 4, short),
	vinsert4:     part(p66, m0F3A, 0x21, 4, short|imm8),
	vextract4:    part(p66, m0F3A, 0x17, 4, short|imm8|stores),
	vunpackLow:   float(0x14, 0),
	vunpackHigh:  float(0x15, 0),
	vshuffle4:    plain(0xc6, imm8),

	vblend:      pair(m0F3A, 0x4a, m0F3A, 0x4b, maskByte),
	vblendImm:   pair(m0F3A, 0x0c, m0F3A, 0x0d, imm8),
	vloadUnder:  pair(m0F38, 0x2c, m0F38, 0x2d, 0),
	vstoreUnder: pair(m0F38, 0x2e, m0F38, 0x2f, stores|maskVVVV),
	vsigns:      float(0x50, noMemory),
	vtest:       pair(m0F38, 0x0e, m0F38, 0x0f, compares),

	vblendMasked: pair(m0F38, 0x65, m0F38, 0x65, 0),
	vstoreMasked: float(0x11, stores),
	vgather:      perLane(pair(m0F38, 0x92, m0F38, 0x93, tied)), // it and vscatter clear their mask
	vscatter:     perLane(pair(m0F38, 0xa2, m0F38, 0xa3, stores)),
	kload:        plain(0x90, alwaysV|short),
	kstore:       plain(0x91, alwaysV|short|stores),
	kfromGeneral: plain(0x92, alwaysV|short|noMemory),
	ktoGeneral:   plain(0x93, alwaysV|short|noMemory),
	kand:         plain(0x41, alwaysV|noMemory),
	kandNot:      plain(0x42, alwaysV|noMemory),
	kor:          plain(0x45, alwaysV|noMemory),
	kxor:         plain(0x47, alwaysV|noMemory),
	ktest:        plain(0x98, alwaysV|short|noMemory|compares),
}

func (t target) row(op opcode) *row {
	if t.wide {
		return &table[op][1]
	}
	return &table[op][0]
}

// condition is a test of the flags, numbered as in Jcc and CMOVcc. Flipping its low bit negates it.
type condition uint8

const (
	carry        condition = 0x2
	equal        condition = 0x4
	notEqual     condition = 0x5
	negative     condition = 0x8
	less         condition = 0xc
	greaterEqual condition = 0xd
	lessEqual    condition = 0xe
	greater      condition = 0xf
	always       condition = 0x10
	never        condition = 0x11
)

func (c condition) not() condition { return c ^ 1 }
