package arm64

import "github.com/manymat/manymat/internal/backend/simd"

// shape says where the operands of an instruction go. The three register fields of a word are d, n and m.
type shape uint8

const (
	absent     shape = iota
	binaryOp         // d, n and m are Dst, X and Y
	exchanged        // d, n and m are Dst, Y and X
	unaryOp          // d and n are Dst and Y
	load             // Dst from memory, or from a register
	store            // X to memory
	shiftLeft        // d and n are Dst and Y, and Imm goes with the width of a lane
	shiftRight       // likewise
	special          // it has a case of its own, and may take several words
)

// lanes says how a word depends on the width of lanes.
type lanes uint8

const (
	anyWidth   lanes = iota
	sized            // sizeBit is set for 8 bytes
	onlyNarrow       // there is no such instruction for 8 bytes
	asIfWide         // it treats lanes as 8 bytes
)

const sizeBit = 1 << 22

// row is the encoding of an instruction. That of an access has an unscaled displacement.
type row struct {
	shape shape
	word  uint32
	lanes lanes
	bytes int32 // of an access that takes a displacement
}

func access(s shape, word uint32, bytes int32) row { return row{shape: s, word: word, bytes: bytes} }

// Words that the expansions use, with 64-bit or full-width operands.
const (
	addShifted   = 0x8b000000
	addImmediate = 0x91000000
	subImmediate = 0xd1000000
	addsRegister = 0xab000000
	subsRegister = 0xeb000000
	addsImm      = 0xb1000000
	subsImm      = 0xf1000000
	orr          = 0xaa000000
	orr32        = 0x2a000000
	mul          = 0x9b007c00
	lsrv         = 0x9ac02400
	csel         = 0x9a800000
	sbfm         = 0x93400000
	bfm          = 0xb3400000
	ubfm         = 0xd3400000
	movn         = 0x92800000
	movz         = 0xd2800000
	movk         = 0xf2800000
	adr          = 0x10000000
	branch       = 0x14000000
	branchIf     = 0x54000000
	ret          = 0xd65f03c0

	fcmeq, fcmge, fcmgt = 0x4e20e400, 0x6e20e400, 0x6ea0e400
	bsl, bit, bif       = 0x6e601c00, 0x6ea01c00, 0x6ee01c00
	orrVectors, not     = 0x4ea01c00, 0x6e205800
	shl, ushr           = 0x4f005400, 0x6f000400
	umov32, umov64      = 0x0e003c00, 0x4e003c00
	dup, ins            = 0x4e000c00, 0x6e000400
	ld1r                = 0x4d40c800
	ld1Word, st1Word    = 0x0d408000, 0x0d008000
	ld1High, st1High    = 0x4d408400, 0x4d008400
	sturWord            = 0xbc000000
)

var table = [simd.Opcodes]row{
	simd.Start:  {shape: special},
	simd.Pause:  {shape: special},
	simd.Finish: {shape: special},

	simd.Load:         access(load, 0xf8400000, 8),
	simd.Load32:       access(load, 0xb8400000, 4),
	simd.LoadSigned32: access(load, 0xb8800000, 4),
	simd.Store:        access(store, 0xf8000000, 8),
	simd.Store32:      access(store, 0xb8000000, 4),
	simd.PrefetchLine: access(special, 0xf8800000, 8),
	simd.Lea:          {shape: special},
	simd.Add:          {shape: binaryOp, word: addShifted},
	simd.Sub:          {shape: binaryOp, word: 0xcb000000},
	simd.Mul:          {shape: binaryOp, word: mul},
	simd.MulImm:       {shape: special},
	simd.And:          {shape: binaryOp, word: 0x8a000000},
	simd.Or:           {shape: binaryOp, word: orr},
	simd.Xor:          {shape: binaryOp, word: 0xca000000},
	simd.Shl:          {shape: special},
	simd.Shr:          {shape: special},
	simd.Cmp:          {shape: special},
	simd.CmpImm:       {shape: special},
	simd.BitTest:      {shape: special},
	simd.Choose:       {shape: special},

	// There is no VMin or VMax: fmin and fmax treat NaNs and zeros otherwise than the IR.
	simd.VLoad:  access(load, 0x3cc00000, 16),
	simd.VStore: access(store, 0x3c800000, 16),
	simd.VAdd:   {shape: binaryOp, word: 0x4e20d400, lanes: sized},
	simd.VSub:   {shape: binaryOp, word: 0x4ea0d400, lanes: sized},
	simd.VMul:   {shape: binaryOp, word: 0x6e20dc00, lanes: sized},
	simd.VDiv:   {shape: binaryOp, word: 0x6e20fc00, lanes: sized},
	simd.VSqrt:  {shape: unaryOp, word: 0x6ea1f800, lanes: sized},
	simd.VNeg:   {shape: unaryOp, word: 0x6ea0f800, lanes: sized},
	simd.VAbs:   {shape: unaryOp, word: 0x4ea0f800, lanes: sized},
	simd.VCmp:   {shape: special},
	simd.VFMA:   {shape: binaryOp, word: 0x4e20cc00, lanes: sized},
	simd.VFNMA:  {shape: binaryOp, word: 0x4ea0cc00, lanes: sized},

	simd.VAnd:      {shape: binaryOp, word: 0x4e201c00},
	simd.VAndNot:   {shape: exchanged, word: 0x4e601c00},
	simd.VOr:       {shape: binaryOp, word: orrVectors},
	simd.VXor:      {shape: binaryOp, word: 0x6e201c00},
	simd.VNot:      {shape: unaryOp, word: not},
	simd.VIntAdd:   {shape: binaryOp, word: 0x4ea08400, lanes: sized},
	simd.VIntSub:   {shape: binaryOp, word: 0x6ea08400, lanes: sized},
	simd.VIntMul:   {shape: binaryOp, word: 0x4ea09c00, lanes: onlyNarrow},
	simd.VIntMin:   {shape: binaryOp, word: 0x4ea06c00, lanes: onlyNarrow},
	simd.VIntMax:   {shape: binaryOp, word: 0x4ea06400, lanes: onlyNarrow},
	simd.VIntMax32: {shape: binaryOp, word: 0x4ea06400},
	simd.VMulFront: {shape: binaryOp, word: 0x2ea0c000},
	simd.VMulBack:  {shape: binaryOp, word: 0x6ea0c000},
	simd.VShl:      {shape: shiftLeft},
	simd.VShr:      {shape: shiftRight},
	simd.VShl64:    {shape: shiftLeft, lanes: asIfWide},
	simd.VShr64:    {shape: shiftRight, lanes: asIfWide},
	simd.VEqual:    {shape: binaryOp, word: 0x6ea08c00, lanes: sized},
	simd.VGreater:  {shape: binaryOp, word: 0x4ea03400, lanes: sized},

	simd.VBroadcast:   {shape: special},
	simd.VSpread:      {shape: special},
	simd.VToGeneral32: {shape: special},
	simd.VTakeLane:    {shape: special},

	simd.VLoadQuad:   access(load, 0x3cc00000, 16),
	simd.VStoreQuad:  access(store, 0x3c800000, 16),
	simd.VLoad8:      access(load, 0xfc400000, 8),
	simd.VLoadHigh8:  {shape: special},
	simd.VStore8:     access(store, 0xfc000000, 8),
	simd.VStoreHigh8: {shape: special},
	simd.VLoad4:      access(load, 0xbc400000, 4),
	simd.VInsert4:    {shape: special},
	simd.VExtract4:   {shape: special},

	simd.VUnpackLow:  {shape: binaryOp, word: 0x4e803800, lanes: sized},
	simd.VUnpackHigh: {shape: binaryOp, word: 0x4e807800, lanes: sized},
	simd.VEvenWords:  {shape: binaryOp, word: 0x4e801800},
	simd.VOddWords:   {shape: binaryOp, word: 0x4e805800},
	simd.VLowHalves:  {shape: binaryOp, word: 0x4ec03800},
	simd.VHighHalves: {shape: binaryOp, word: 0x4ec07800},
	simd.VSwapHalves: {shape: binaryOp, word: 0x6e004000},
	simd.VSwapWords:  {shape: unaryOp, word: 0x4ea00800},

	simd.VBlend: {shape: special},
	simd.VSigns: {shape: special},
	simd.VTest:  {shape: special},
}

// conditions numbers the conditions as in B.cond and CSEL.
var conditions = [...]uint32{
	simd.Equal: 0, simd.NotEqual: 1, simd.Carry: 2, simd.NoCarry: 3,
	simd.GreaterEqual: 10, simd.Less: 11, simd.Greater: 12, simd.LessEqual: 13,
}
