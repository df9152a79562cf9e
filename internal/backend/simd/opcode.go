package simd

// Opcode is a machine instruction, whatever the width of vectors and lanes. Its sources are called X, Y
// and Z. One with a single source has it as Y, unless a comment says otherwise; a store puts X at Y.
type Opcode uint8

// These never reach a Machine. The markers' imm is the number of their region.
const (
	nop   Opcode = iota
	move         // dst = src[0]
	enter        // marker: a region starts
	exit         // marker: leave the loop unless the flags say NotEqual
	leave        // marker: a region ends
)

// The instructions. Every machine has those that are not said to be optional.
const (
	Start  Opcode = leave + 1 + iota // the first of a kernel
	Pause                            // return to the caller, which will call again; no register is in use
	Finish                           // return to the caller for good

	// General registers, 64 bits wide unless the name says otherwise. A load may also read a register.

	Load
	Load32
	LoadSigned32
	Store
	Store32
	Lea // the address Y
	Add
	Sub
	Mul
	MulImm
	And
	Or
	Xor
	Shl // X by Imm
	Shr // X by Imm
	Cmp
	CmpImm
	BitTest      // sets Carry to bit X of Y
	PrefetchLine // into the second-level cache
	Choose       // Y if the flags meet the Condition Imm, else X

	// Whole vectors of floats.

	VLoad // also of a register
	VStore
	VAdd
	VSub
	VMul
	VDiv
	VSqrt
	VNeg // optional
	VAbs // optional
	VMin // optional; as the IR defines it
	VMax // optional; as the IR defines it
	VCmp // whether X and Y meet the Condition Imm, from Equal to Greater
	VFMA // X·Y + Z
	VFNMA

	// Whole vectors of integers.

	VAnd
	VAndNot // ^X & Y
	VOr
	VXor
	VNot // optional
	VIntAdd
	VIntSub
	VIntMul    // optional for 8-byte lanes
	VIntMin    // optional for 8-byte lanes
	VIntMax    // optional for 8-byte lanes
	VIntMax32  // as if lanes had 4 bytes
	VMulHalves // the 64-bit products of the low halves of 64-bit lanes; or else a machine has the next two
	VMulFront  // the 64-bit products of the first two 32-bit words
	VMulBack   // and of the last two
	VShl
	VShr
	VShl64
	VShr64
	VEqual
	VGreater

	// Single lanes.

	VBroadcast   // the first lane, or one in memory, to all lanes
	VSpread      // a general register to all lanes; or else a machine has the next one
	VFromGeneral // a general register to the first lane
	VToGeneral32 // the first word of X
	VTakeLane    // optional; X with lane Imm of Y

	// Parts of vectors. A quad is 16 bytes, and a word 4.

	VLoadQuad
	VStoreQuad
	VInsertQuad  // X with Y as quad Imm; only where there are several
	VExtractQuad // quad Imm of X; only where there are several
	VLoad8
	VLoadHigh8 // X with the second half of its first quad loaded
	VStore8
	VStoreHigh8
	VLoad4
	VInsert4  // X with word Imm loaded
	VExtract4 // stores word Imm

	// Shuffles inside each quad. The last two are given one register as both X and Y.

	VUnpackLow  // the lanes of the low halves of X and Y, in turn
	VUnpackHigh // and of the high halves
	VEvenWords  // those of X, then those of Y
	VOddWords
	VLowHalves // that of X, then that of Y
	VHighHalves
	VSwapHalves
	VSwapWords // inside each half

	// For a machine that keeps masks in vectors, as lanes of all zeros or all ones.

	VBlend      // Y where the mask Z holds, else X
	VSigns      // a bit for each lane, in a general register
	VTest       // sets NotEqual if X, which is also Y, holds in some lane
	VLoadUnder  // optional; the lanes of the mask X, the others getting zero
	VStoreUnder // optional; the lanes of the mask Z

	// For a machine with mask registers, whose bits beyond the last lane are zero.

	VBlendMasked
	VStoreMasked
	VGather  // optional; the index of Y is a vector, and the mask Z is cleared
	VScatter // likewise
	MaskLoad
	MaskStore
	MaskFromGeneral
	MaskToGeneral
	MaskAnd
	MaskAndNot
	MaskOr
	MaskXor
	MaskTest

	// Opcodes is one more than the last.
	Opcodes
)

// commutes reports whether X and Y may change places.
func (op Opcode) commutes() bool {
	switch op {
	case Add, Mul, And, Or, Xor, VAdd, VMul, VAnd, VOr, VXor, VIntAdd, VIntMul, VIntMin, VIntMax, VIntMax32, VMulHalves, VEqual:
		return true
	}
	return false
}

// isTest reports whether the flags are the only result.
func (op Opcode) isTest() bool {
	return op == Cmp || op == CmpImm || op == BitTest || op == VTest || op == MaskTest
}

// Condition is a test of the flags. Integers compare as signed.
type Condition uint8

// The conditions, each beside its opposite.
const (
	Equal Condition = iota
	NotEqual
	Less
	GreaterEqual
	LessEqual
	Greater
	Carry
	NoCarry
	Always
	Never
)

// Not returns the opposite condition.
func (c Condition) Not() Condition { return c ^ 1 }
