package amd64

import "github.com/manymat/manymat/internal/backend/simd"

// trait is a set of facts about an instruction. Without any, ModRM.reg is Dst, VEX.vvvv is X,
// ModRM.rm is Y, which may be in memory, and Z is a mask.
type trait uint32

const (
	tied     trait = 1 << iota // Dst overwrites X
	ternary                    // it has the three forms of a multiply-add
	reversed                   // reg is X, and rm is Dst if there is one
	extended                   // reg is part of the opcode; Dst is vvvv, or rm if tied
	noMemory                   // rm is never a spilled register
	imm8
	imm32
	legacy   // no VEX or EVEX prefix
	alwaysV  // a VEX prefix even on AVX-512
	short    // the length bits are zero: 16 bytes
	w1       // the W bit is set
	evexW1   // the W bit is set in an EVEX prefix
	maskByte // Z is named by a last byte
	maskVVVV // Z is vvvv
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
	pattern             uint8 // the last byte of a shuffle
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
	return rows{{prefix: p66, space: m0F38, code: code, traits: ternary}, {prefix: p66, space: m0F38, code: code, traits: ternary | w1}}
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

func shuffle(pattern uint8) rows {
	return same(row{space: m0F, code: 0xc6, pattern: pattern, traits: imm8})
}

var table = [simd.Opcodes]rows{
	simd.Load:         general(0, 0x8b, w1),
	simd.Load32:       general(0, 0x8b, 0),
	simd.LoadSigned32: general(0, 0x63, w1),
	simd.Store:        general(0, 0x89, w1|reversed),
	simd.Store32:      general(0, 0x89, reversed),
	simd.Lea:          general(0, 0x8d, w1),
	simd.Add:          general(0, 0x03, w1|tied),
	simd.Sub:          general(0, 0x2b, w1|tied),
	simd.Mul:          general(m0F, 0xaf, w1|tied),
	simd.MulImm:       general(0, 0x69, w1|imm32),
	simd.And:          general(0, 0x23, w1|tied),
	simd.Or:           general(0, 0x0b, w1|tied),
	simd.Xor:          general(0, 0x33, w1|tied),
	simd.Shl:          generalDigit(0xc1, 4, tied|imm8),
	simd.Shr:          generalDigit(0xc1, 5, tied|imm8),
	simd.Cmp:          general(0, 0x3b, w1|reversed),
	simd.CmpImm:       generalDigit(0x81, 7, imm32),
	simd.BitTest:      general(m0F, 0xa3, w1|reversed|noMemory),
	simd.PrefetchLine: same(row{space: m0F, code: 0x18, digit: 2, traits: legacy | extended}),
	simd.Choose:       general(m0F, 0x40, w1|tied),

	simd.VLoad:        plain(0x10, 0),
	simd.VStore:       plain(0x11, reversed),
	simd.VAdd:         float(0x58, 0),
	simd.VSub:         float(0x5c, 0),
	simd.VMul:         float(0x59, 0),
	simd.VDiv:         float(0x5e, 0),
	simd.VSqrt:        float(0x51, 0),
	simd.VMin:         float(0x5d, 0),
	simd.VMax:         float(0x5f, 0),
	simd.VCmp:         float(0xc2, imm8),
	simd.VFMA:         fused(0x98),
	simd.VFNMA:        fused(0x9c),
	simd.VAnd:         plain(0x54, 0),
	simd.VAndNot:      plain(0x55, 0),
	simd.VOr:          plain(0x56, 0),
	simd.VXor:         plain(0x57, 0),
	simd.VIntAdd:      pair(m0F, 0xfe, m0F, 0xd4, 0),
	simd.VIntSub:      pair(m0F, 0xfa, m0F, 0xfb, 0),
	simd.VIntMul:      pair(m0F38, 0x40, m0F38, 0x40, 0),
	simd.VMulHalves:   part(p66, m0F, 0xf4, 0, evexW1),
	simd.VIntMin:      pair(m0F38, 0x39, m0F38, 0x39, 0),
	simd.VIntMax:      pair(m0F38, 0x3d, m0F38, 0x3d, 0),
	simd.VIntMax32:    part(p66, m0F38, 0x3d, 0, 0),
	simd.VShl:         shift(6),
	simd.VShr:         shift(2),
	simd.VShl64:       same(shift(6)[1]),
	simd.VShr64:       same(shift(2)[1]),
	simd.VEqual:       pair(m0F, 0x76, m0F38, 0x29, 0),
	simd.VGreater:     pair(m0F, 0x66, m0F38, 0x37, 0),
	simd.VFromGeneral: part(p66, m0F, 0x6e, 8, short|w1|noMemory),
	simd.VToGeneral32: part(p66, m0F, 0x7e, 4, short|reversed),
	simd.VBroadcast:   perLane(pair(m0F38, 0x58, m0F38, 0x59, 0)),

	simd.VLoadQuad:    part(0, m0F, 0x10, 16, short),
	simd.VStoreQuad:   part(0, m0F, 0x11, 16, short|reversed),
	simd.VInsertQuad:  part(p66, m0F3A, 0x18, 16, imm8),
	simd.VExtractQuad: part(p66, m0F3A, 0x19, 16, imm8|reversed),
	simd.VLoad8:       part(pF2, m0F, 0x10, 8, short|evexW1),
	simd.VLoadHigh8:   part(0, m0F, 0x16, 8, short),
	simd.VStore8:      part(0, m0F, 0x13, 8, short|reversed),
	simd.VStoreHigh8:  part(0, m0F, 0x17, 8, short|reversed),
	simd.VLoad4:       part(pF3, m0F, 0x10, 4, short),
	simd.VInsert4:     part(p66, m0F3A, 0x21, 4, short|imm8),
	simd.VExtract4:    part(p66, m0F3A, 0x17, 4, short|imm8|reversed),
	simd.VUnpackLow:   float(0x14, 0),
	simd.VUnpackHigh:  float(0x15, 0),
	simd.VEvenWords:   shuffle(0b10_00_10_00),
	simd.VOddWords:    shuffle(0b11_01_11_01),
	simd.VLowHalves:   shuffle(0b01_00_01_00),
	simd.VHighHalves:  shuffle(0b11_10_11_10),
	simd.VSwapHalves:  shuffle(0b01_00_11_10),
	simd.VSwapWords:   shuffle(0b10_11_00_01),

	simd.VBlend:      pair(m0F3A, 0x4a, m0F3A, 0x4b, maskByte),
	simd.VTakeLane:   pair(m0F3A, 0x0c, m0F3A, 0x0d, imm8),
	simd.VSigns:      float(0x50, noMemory),
	simd.VTest:       pair(m0F38, 0x0e, m0F38, 0x0f, reversed),
	simd.VLoadUnder:  pair(m0F38, 0x2c, m0F38, 0x2d, 0),
	simd.VStoreUnder: pair(m0F38, 0x2e, m0F38, 0x2f, reversed|maskVVVV),

	simd.VBlendMasked:    pair(m0F38, 0x65, m0F38, 0x65, 0),
	simd.VStoreMasked:    float(0x11, reversed),
	simd.VGather:         perLane(pair(m0F38, 0x92, m0F38, 0x93, tied)),
	simd.VScatter:        perLane(pair(m0F38, 0xa2, m0F38, 0xa3, reversed)),
	simd.MaskLoad:        plain(0x90, alwaysV|short),
	simd.MaskStore:       plain(0x91, alwaysV|short|reversed),
	simd.MaskFromGeneral: plain(0x92, alwaysV|short|noMemory),
	simd.MaskToGeneral:   plain(0x93, alwaysV|short|noMemory),
	simd.MaskAnd:         plain(0x41, alwaysV|noMemory),
	simd.MaskAndNot:      plain(0x42, alwaysV|noMemory),
	simd.MaskOr:          plain(0x45, alwaysV|noMemory),
	simd.MaskXor:         plain(0x47, alwaysV|noMemory),
	simd.MaskTest:        plain(0x98, alwaysV|short|noMemory|reversed),
}

// conditions numbers the conditions as in Jcc and CMOVcc.
var conditions = [...]uint8{
	simd.Equal: 0x4, simd.NotEqual: 0x5, simd.Less: 0xc, simd.GreaterEqual: 0xd, simd.LessEqual: 0xe, simd.Greater: 0xf,
	simd.Carry: 0x2, simd.NoCarry: 0x3,
}

// predicates are those of vcmpps. None signals.
var predicates = [...]uint8{
	simd.Equal: 0x00, simd.NotEqual: 0x04, simd.Less: 0x11, simd.GreaterEqual: 0x1d, simd.LessEqual: 0x12, simd.Greater: 0x1e,
}
