package arm64

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/simd"
)

// spelling is an instruction and its assembly, in lines that semicolons part. There D, X and Y stand for the
// numbers of those registers, Y being the base if it is in memory, and J for that of the index. T is the
// arrangement of the lanes, and a choice a|b is for lanes of 4 and of 8 bytes.
type spelling struct {
	op   simd.Opcode
	y    simd.Place
	imm  int32
	text string
}

func plain(op simd.Opcode, text string) spelling { return spelling{op: op, text: text} }

func with[T int | simd.Condition](op simd.Opcode, imm T, text string) spelling {
	return spelling{op: op, imm: int32(imm), text: text}
}

// anyRegister, in a place, is replaced by a random one.
const anyRegister simd.Register = 3

func at(op simd.Opcode, disp, imm int32, text string) spelling {
	return spelling{op, simd.Place{Kind: simd.InMemory, Base: anyRegister, Index: simd.NoRegister, Disp: disp}, imm, text}
}

func in(op simd.Opcode, kind simd.PlaceKind, disp int32, text string) spelling {
	return spelling{op: op, y: simd.Place{Kind: kind, Base: frame, Index: simd.NoRegister, Disp: disp}, text: text}
}

func indexed(base simd.Register, shift uint8, disp int32, text string) spelling {
	return spelling{op: simd.Lea, y: simd.Place{Kind: simd.InMemory, Base: base, Index: anyRegister, Shift: shift, Disp: disp}, text: text}
}

const startText = "sub x1, x0, 8, lsl 12; adr x2, 0; movz x16, 0; movk x16, 0, lsl 16; add x2, x2, x16"

var spellings = []spelling{
	plain(simd.Start, startText),
	plain(simd.Pause, "adr x0, 8; ret; "+startText),
	plain(simd.Finish, "mov x0, 0; ret"),

	plain(simd.Load, "mov xD, xY"),
	plain(simd.Load32, "mov wD, wY"),
	plain(simd.LoadSigned32, "sxtw xD, wY"),
	at(simd.Load, 32760, 0, "ldr xD, [xY, 32760]"),
	at(simd.Load, 32768, 0, "add x16, xY, 8, lsl 12; ldr xD, [x16]"),
	at(simd.Load32, 255, 0, "ldur wD, [xY, 255]"),
	at(simd.LoadSigned32, 256, 0, "ldrsw xD, [xY, 256]"),
	at(simd.Store, -256, 0, "stur xX, [xY, -256]"),
	at(simd.Store32, 0, 0, "str wX, [xY]"),
	at(simd.PrefetchLine, 64, 0, "prfm pldl2keep, [xY, 64]"),
	at(simd.PrefetchLine, 3, 0, "prfum pldl2keep, [xY, 3]"),
	in(simd.Load, simd.InPool, 24, "ldr xD, [x2, 24]"),
	in(simd.Load, simd.InMemory, -8, "ldur xD, [x0, -8]"),
	in(simd.Store, simd.InMemory, -264, "str xX, [x1, 32504]"),

	at(simd.Lea, 4095, 0, "add xD, xY, 4095"),
	at(simd.Lea, -4096, 0, "sub xD, xY, 1, lsl 12"),
	at(simd.Lea, 1<<24-1, 0, "add xD, xY, 4095, lsl 12; add xD, xD, 4095"),
	at(simd.Lea, 1<<24, 0, "movz x16, 0; movk x16, 256, lsl 16; add xD, xY, x16"),
	at(simd.Lea, -0x1234_5678, 0, "movn x16, 0x5677; movk x16, 0xedcb, lsl 16; add xD, xY, x16"),
	indexed(anyRegister, 4, 0, "add xD, xY, xJ, lsl 4"),
	indexed(anyRegister, 0, -5, "add xD, xY, xJ; sub xD, xD, 5"),
	indexed(simd.NoRegister, 2, 0, "lsl xD, xJ, 2"),

	plain(simd.Add, "add xD, xX, xY"),
	plain(simd.Sub, "sub xD, xX, xY"),
	plain(simd.Mul, "mul xD, xX, xY"),
	plain(simd.And, "and xD, xX, xY"),
	plain(simd.Or, "orr xD, xX, xY"),
	plain(simd.Xor, "eor xD, xX, xY"),
	with(simd.MulImm, 64, "lsl xD, xY, 6"),
	with(simd.MulImm, 0, "mov x16, 0; mul xD, xY, x16"),
	with(simd.MulImm, -65536, "movn x16, 65535; mul xD, xY, x16"),
	with(simd.Shl, 0, "lsl xD, xX, 0"),
	with(simd.Shl, 63, "lsl xD, xX, 63"),
	with(simd.Shr, 33, "lsr xD, xX, 33"),
	plain(simd.Cmp, "cmp xX, xY"),
	with(simd.CmpImm, 4095, "cmp xY, 4095"),
	with(simd.CmpImm, -4095, "cmn xY, 4095"),
	with(simd.CmpImm, -4096, "mov x16, -4096; cmp xY, x16"),
	plain(simd.BitTest, "lsr x17, xY, xX; ubfx x17, x17, 0, 1; cmp x17, 1"),
	with(simd.Choose, simd.Less, "csel xD, xY, xX, lt"),

	plain(simd.VLoad, "mov vD.16b, vY.16b"),
	at(simd.VLoad, 65520, 0, "ldr qD, [xY, 65520]"),
	at(simd.VLoad, -272, 0, "sub x16, xY, 16, lsl 12; ldr qD, [x16, 65264]"),
	at(simd.VStore, 65552, 0, "add x16, xY, 16, lsl 12; str qX, [x16, 16]"),
	in(simd.VLoad, simd.InPool, 48, "ldr qD, [x2, 48]"),
	in(simd.VStore, simd.InMemory, -32768, "str qX, [x1]"),
	in(simd.VLoad, simd.InMemory, -40000, "sub x16, x1, 16, lsl 12; ldr qD, [x16, 58304]"),
	plain(simd.VAdd, "fadd vD.T, vX.T, vY.T"),
	plain(simd.VSub, "fsub vD.T, vX.T, vY.T"),
	plain(simd.VMul, "fmul vD.T, vX.T, vY.T"),
	plain(simd.VDiv, "fdiv vD.T, vX.T, vY.T"),
	plain(simd.VSqrt, "fsqrt vD.T, vY.T"),
	plain(simd.VNeg, "fneg vD.T, vY.T"),
	plain(simd.VAbs, "fabs vD.T, vY.T"),
	with(simd.VFMA, simd.LastInDst, "fmla vD.T, vX.T, vY.T"),
	with(simd.VFNMA, simd.LastInDst, "fmls vD.T, vX.T, vY.T"),
	with(simd.VCmp, simd.Equal, "fcmeq vD.T, vX.T, vY.T"),
	with(simd.VCmp, simd.NotEqual, "fcmeq vD.T, vX.T, vY.T; not vD.16b, vD.16b"),
	with(simd.VCmp, simd.Less, "fcmgt vD.T, vY.T, vX.T"),
	with(simd.VCmp, simd.LessEqual, "fcmge vD.T, vY.T, vX.T"),
	with(simd.VCmp, simd.Greater, "fcmgt vD.T, vX.T, vY.T"),
	with(simd.VCmp, simd.GreaterEqual, "fcmge vD.T, vX.T, vY.T"),

	plain(simd.VAnd, "and vD.16b, vX.16b, vY.16b"),
	plain(simd.VAndNot, "bic vD.16b, vY.16b, vX.16b"),
	plain(simd.VOr, "orr vD.16b, vX.16b, vY.16b"),
	plain(simd.VXor, "eor vD.16b, vX.16b, vY.16b"),
	plain(simd.VNot, "not vD.16b, vY.16b"),
	plain(simd.VIntAdd, "add vD.T, vX.T, vY.T"),
	plain(simd.VIntSub, "sub vD.T, vX.T, vY.T"),
	plain(simd.VIntMul, "mul vD.4s, vX.4s, vY.4s|"),
	plain(simd.VIntMin, "smin vD.4s, vX.4s, vY.4s|"),
	plain(simd.VIntMax, "smax vD.4s, vX.4s, vY.4s|"),
	plain(simd.VIntMax32, "smax vD.4s, vX.4s, vY.4s"),
	plain(simd.VMulFront, "umull vD.2d, vX.2s, vY.2s"),
	plain(simd.VMulBack, "umull2 vD.2d, vX.4s, vY.4s"),
	with(simd.VShl, 31, "shl vD.T, vY.T, 31"),
	with(simd.VShr, 0, "shl vD.T, vY.T, 0"),
	with(simd.VShr, 1, "ushr vD.T, vY.T, 1"),
	with(simd.VShl64, 32, "shl vD.2d, vY.2d, 32"),
	with(simd.VShr64, 63, "ushr vD.2d, vY.2d, 63"),
	plain(simd.VEqual, "cmeq vD.T, vX.T, vY.T"),
	plain(simd.VGreater, "cmgt vD.T, vX.T, vY.T"),

	at(simd.VBroadcast, 0, 0, "ld1r {vD.T}, [xY]"),
	at(simd.VBroadcast, 8, 0, "add x16, xY, 8; ld1r {vD.T}, [x16]"),
	plain(simd.VSpread, "dup vD.4s, wY|dup vD.2d, xY"),
	plain(simd.VToGeneral32, "umov wD, vX.s[0]"),
	with(simd.VTakeLane, 1, "ins vD.s[1], vY.s[1]|ins vD.d[1], vY.d[1]"),

	at(simd.VLoadQuad, 248, 0, "ldur qD, [xY, 248]"),
	at(simd.VStoreQuad, 264, 0, "add x16, xY, 8; str qX, [x16, 256]"),
	at(simd.VLoad8, 8, 0, "ldr dD, [xY, 8]"),
	at(simd.VStore8, 4, 0, "stur dX, [xY, 4]"),
	at(simd.VLoadHigh8, 0, 0, "ld1 {vD.d}[1], [xY]"),
	at(simd.VStoreHigh8, -8, 0, "sub x16, xY, 8; st1 {vX.d}[1], [x16]"),
	at(simd.VLoad4, 12, 0, "ldr sD, [xY, 12]"),
	at(simd.VInsert4, 0, 1, "ld1 {vD.s}[1], [xY]"),
	at(simd.VInsert4, 4, 2, "add x16, xY, 4; ld1 {vD.s}[2], [x16]"),
	at(simd.VExtract4, 4, 0, "str sX, [xY, 4]"),
	at(simd.VExtract4, 0, 3, "st1 {vX.s}[3], [xY]"),

	plain(simd.VUnpackLow, "zip1 vD.T, vX.T, vY.T"),
	plain(simd.VUnpackHigh, "zip2 vD.T, vX.T, vY.T"),
	plain(simd.VEvenWords, "uzp1 vD.4s, vX.4s, vY.4s"),
	plain(simd.VOddWords, "uzp2 vD.4s, vX.4s, vY.4s"),
	plain(simd.VLowHalves, "zip1 vD.2d, vX.2d, vY.2d"),
	plain(simd.VHighHalves, "zip2 vD.2d, vX.2d, vY.2d"),
	plain(simd.VSwapHalves, "ext vD.16b, vX.16b, vY.16b, 8"),
	plain(simd.VSwapWords, "rev64 vD.4s, vY.4s"),

	with(simd.VBlend, simd.LastInDst, "bsl vD.16b, vY.16b, vX.16b"),
	with(simd.VBlend, simd.LastInY, "bit vD.16b, vX.16b, vY.16b"),
	with(simd.VBlend, simd.LastInX, "bif vD.16b, vY.16b, vX.16b"),
	plain(simd.VTest, "umov x16, vX.d[0]; umov x17, vX.d[1]; cmn x16, x17"),
	plain(simd.VSigns, "umov wD, vY.s[0]; ubfx xD, xD, 0, 1; umov w17, vY.s[1]; bfi xD, x17, 1, 1; "+
		"umov w17, vY.s[2]; bfi xD, x17, 2, 1; umov w17, vY.s[3]; bfi xD, x17, 3, 1|"+
		"umov wD, vY.s[0]; ubfx xD, xD, 0, 1; umov w17, vY.s[2]; bfi xD, x17, 1, 1"),
}

// instance returns the instruction with random registers, and its text, which is empty if there is no such instruction.
func (s spelling) instance(random *rand.Rand, wide bool) (simd.Instruction, string) {
	text, arrangement := s.text, "4s"
	if narrow, broad, differ := strings.Cut(text, "|"); differ {
		text = map[bool]string{false: narrow, true: broad}[wide]
	}
	if wide {
		arrangement = "2d"
	}
	text = strings.ReplaceAll(text, "T", arrangement)
	pick := func(role string) simd.Register {
		r := simd.FirstVector + simd.Register(random.IntN(32))
		for (strings.Contains(text, "x"+role) || strings.Contains(text, "w"+role)) && r.Set()&NEON.General == 0 {
			r = simd.Register(random.IntN(32))
		}
		text = strings.ReplaceAll(text, role, fmt.Sprint(r%32))
		return r
	}
	in := simd.Instruction{Op: s.op, Wide: wide, Dst: pick("D"), X: pick("X"), Y: s.y, Imm: s.imm}
	if s.y.Kind == simd.InRegister || s.y.Base == anyRegister {
		in.Y.Base = pick("Y")
	}
	if s.y.Index == anyRegister {
		in.Y.Index = pick("J")
	}
	return in, text
}

// compare checks each piece of code against its text.
func compare(t *testing.T, codes [][]byte, texts []string) {
	t.Helper()
	words := backendtest.Assemble(t, strings.Split(strings.Join(texts, ";"), ";"), "-triple=aarch64")
	for i, text := range texts {
		n := 1 + strings.Count(text, ";")
		if want := bytes.Join(words[:n], nil); !bytes.Equal(codes[i], want) {
			t.Errorf("%s: got % x, want % x", text, codes[i], want)
		}
		words = words[n:]
	}
}

func TestEveryRowAgainstLLVM(t *testing.T) {
	var codes [][]byte
	var texts []string
	random := rand.New(rand.NewPCG(1, 2))
	for _, wide := range []bool{false, true} {
		var spelled [simd.Opcodes]bool
		for _, s := range spellings {
			for range 20 {
				if in, text := s.instance(random, wide); text != "" {
					var c simd.Chunk
					NEON.Encode(&c, in)
					codes, texts, spelled[s.op] = append(codes, c.Code), append(texts, text), true
				}
			}
		}
		for op, has := range spelled {
			if form := NEON.Form(simd.Opcode(op), wide); has != (form != 0) {
				t.Errorf("opcode %d has the form %b, but a spelling is %v", op, form, has)
			}
		}
	}
	compare(t, codes, texts)
}

func TestReferencesAgainstLLVM(t *testing.T) {
	var codes [][]byte
	var texts []string
	jump := func(when simd.Condition, distance, bound int, text string) {
		code := NEON.AppendJump(nil, when, bound)
		if last := len(code) - 4; bound > 0 {
			NEON.Resolve(code[last:], distance-last)
		}
		codes, texts = append(codes, code), append(texts, text)
	}
	for when, name := range strings.Fields("eq ne lt ge le gt hs lo") {
		jump(simd.Condition(when), 40, 400, "b."+name+" 40")
	}
	jump(simd.Less, 0, 0, "b.lt 0")
	jump(simd.Less, -1<<20, -1<<20, "b.lt -1048576")
	jump(simd.Less, -1<<20-4, -1<<20-4, "b.ge 8; b -1048584")
	jump(simd.Less, 1<<20-4, 1<<20-4, "b.lt 1048572")
	jump(simd.Less, 1<<20, 1<<20, "b.ge 8; b 1048572")
	jump(simd.Always, -12, -12, "b -12")
	jump(simd.Always, 1<<26, 1<<26, "b 67108864")

	var c simd.Chunk
	NEON.Encode(&c, simd.Instruction{Op: simd.Start})
	NEON.Resolve(c.Code[c.PoolRefs[0]:], 0x123_4560)
	compare(t, append(codes, c.Code),
		append(texts, "sub x1, x0, 8, lsl 12; adr x2, 0; movz x16, 0x4560; movk x16, 0x123, lsl 16; add x2, x2, x16"))
}
