package amd64

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/simd"
)

// spellings has the assembly of every row. A choice a|b is for 4- and 8-byte lanes, and a/b for AVX2
// and AVX-512. An operand is a role (D: Dst, X, Z, N: Y as a register, M: Y in memory, E: either, G: a
// gather's memory), a kind of register (q, d: general; x: xmm; v: vector; k: mask; m: as the machine keeps
// masks), and the bytes in memory where they differ. I is Imm, and other numbers stand for themselves.
// Where there are variants, for an Imm of 0, 1 and so on, semicolons part them.
var spellings = [simd.Opcodes]string{
	simd.Load: "mov Dq Eq", simd.Load32: "mov Dd Ed", simd.LoadSigned32: "movsxd Dq Ed", simd.Store: "mov Mq Xq", simd.Store32: "mov Md Xd",
	simd.Lea: "lea Dq Mq0", simd.Add: "add Dq Eq", simd.Sub: "sub Dq Eq", simd.Mul: "imul Dq Eq", simd.MulImm: "imul Dq Eq I",
	simd.And: "and Dq Eq", simd.Or: "or Dq Eq", simd.Xor: "xor Dq Eq", simd.Shl: "shl Dq I", simd.Shr: "shr Dq I",
	simd.Cmp: "cmp Xq Eq", simd.CmpImm: "cmp Eq I", simd.BitTest: "bt Nq Xq", simd.Choose: each("cmov%s Dq Eq", "e ne l ge le g b ae"),
	simd.PrefetchLine: "prefetcht1 Mq0",

	simd.VLoad: "vmovups Dv Ev", simd.VStore: "vmovups Mv Xv",
	simd.VAdd: "vaddps|vaddpd Dv Xv Ev", simd.VSub: "vsubps|vsubpd Dv Xv Ev", simd.VMul: "vmulps|vmulpd Dv Xv Ev",
	simd.VDiv: "vdivps|vdivpd Dv Xv Ev", simd.VSqrt: "vsqrtps|vsqrtpd Dv Ev", simd.VMin: "vminps|vminpd Dv Xv Ev",
	simd.VMax: "vmaxps|vmaxpd Dv Xv Ev", simd.VCmp: each("vcmpps|vcmppd Dm Xv Ev %s", "0 4 17 29 18 30"),
	simd.VFMA:  each("vfmadd%sps|vfmadd%[1]spd Dv Xv Ev", "132 213 231"),
	simd.VFNMA: each("vfnmadd%sps|vfnmadd%[1]spd Dv Xv Ev", "132 213 231"),
	simd.VAnd:  "vandps Dv Xv Ev", simd.VAndNot: "vandnps Dv Xv Ev", simd.VOr: "vorps Dv Xv Ev", simd.VXor: "vxorps Dv Xv Ev",
	simd.VIntAdd: "vpaddd|vpaddq Dv Xv Ev", simd.VIntSub: "vpsubd|vpsubq Dv Xv Ev", simd.VIntMul: "vpmulld|-/vpmullq Dv Xv Ev",
	simd.VMulHalves: "vpmuludq Dv Xv Ev", simd.VIntMin: "vpminsd|-/vpminsq Dv Xv Ev", simd.VIntMax: "vpmaxsd|-/vpmaxsq Dv Xv Ev",
	simd.VShl: "vpslld|vpsllq Dv Nv I", simd.VShr: "vpsrld|vpsrlq Dv Nv I", simd.VShl64: "vpsllq Dv Nv I", simd.VShr64: "vpsrlq Dv Nv I",
	simd.VEqual: "vpcmpeqd|vpcmpeqq Dm Xv Ev", simd.VGreater: "vpcmpgtd|vpcmpgtq Dm Xv Ev",
	simd.VIntMax32: "vpmaxsd Dv Xv Ev", simd.VToGeneral32: "vmovd Dd Xx",
	simd.VFromGeneral: "vmovq Dx Nq", simd.VBroadcast: "vpbroadcastd|vpbroadcastq Dv Ex4|Ex8",

	simd.VLoadQuad: "vmovups Dx Mx", simd.VStoreQuad: "vmovups Mx Xx",
	simd.VInsertQuad: "vinsertf128/vinsertf32x4 Dv Xv Ex I", simd.VExtractQuad: "vextractf128/vextractf32x4 Mx Xv I",
	simd.VLoad8: "vmovsd Dx Mq", simd.VLoadHigh8: "vmovhps Dx Xx Mq", simd.VStore8: "vmovlps Mq Xx", simd.VStoreHigh8: "vmovhps Mq Xx",
	simd.VLoad4: "vmovss Dx Md", simd.VInsert4: each("vinsertps Dx Xx Md %s", "0 16 32 48"), simd.VExtract4: "vextractps Md Xx I",
	simd.VUnpackLow: "vunpcklps|vunpcklpd Dv Xv Ev", simd.VUnpackHigh: "vunpckhps|vunpckhpd Dv Xv Ev",
	simd.VEvenWords: "vshufps Dv Xv Ev 0x88", simd.VOddWords: "vshufps Dv Xv Ev 0xdd", simd.VLowHalves: "vshufps Dv Xv Ev 0x44",
	simd.VHighHalves: "vshufps Dv Xv Ev 0xee", simd.VSwapHalves: "vshufps Dv Xv Ev 0x4e", simd.VSwapWords: "vshufps Dv Xv Ev 0xb1",

	simd.VBlend: "vblendvps/-|vblendvpd/- Dv Xv Ev Zv", simd.VTakeLane: each("vblendps/-|vblendpd/- Dv Xv Ev %s", "1 2 4 8"),
	simd.VLoadUnder: "vmaskmovps/-|vmaskmovpd/- Dv Xv Mv", simd.VStoreUnder: "vmaskmovps/-|vmaskmovpd/- Mv Zv Xv",
	simd.VSigns: "vmovmskps/-|vmovmskpd/- Dd Nv", simd.VTest: "vtestps/-|vtestpd/- Xv Ev",

	simd.VBlendMasked: "-/vblendmps|-/vblendmpd Dv Zk Xv Ev",
	simd.VStoreMasked: "-/vmovups|-/vmovupd Mv Zk Xv",
	simd.VGather:      "-/vgatherdps|-/vgatherqpd Dv Zk Gd|Gq", simd.VScatter: "-/vscatterdps|-/vscatterqpd Gd|Gq Zk Xv",
	simd.MaskLoad: "-/kmovw Dk Ek", simd.MaskStore: "-/kmovw Mk Xk", simd.MaskFromGeneral: "-/kmovw Dk Nd", simd.MaskToGeneral: "-/kmovw Dd Nk",
	simd.MaskAnd: "-/kandw Dk Xk Nk", simd.MaskAndNot: "-/kandnw Dk Xk Nk", simd.MaskOr: "-/korw Dk Xk Nk", simd.MaskXor: "-/kxorw Dk Xk Nk",
	simd.MaskTest: "-/kortestw Xk Nk",
}

// each returns the variants that a format gives with each of the words.
func each(format, words string) string {
	variants := strings.Fields(words)
	for i, word := range variants {
		variants[i] = fmt.Sprintf(format, word)
	}
	return strings.Join(variants, ";")
}

// speller makes random operands, both in an instruction and as text.
type speller struct {
	*simd.Machine
	isa int // 1 for AVX-512
	*rand.Rand
	simd.Instruction
}

func (s *speller) pick(kind byte) (simd.Register, string) {
	if kind == 'm' {
		kind = "vk"[s.isa]
	}
	n := s.IntN(16 << s.isa)
	switch kind {
	case 'k':
		return firstMask + simd.Register(1+n%7), fmt.Sprint("k", 1+n%7)
	case 'x':
		return simd.FirstVector + simd.Register(n), fmt.Sprint("xmm", n)
	case 'v':
		return simd.FirstVector + simd.Register(n), fmt.Sprintf("%cmm%d", "yz"[s.isa], n)
	}
	n %= 16
	switch {
	case n == int(rsp) || n == 0: // the first is no index, and the second has short forms of its own
		return s.pick(kind)
	case n >= 8:
		return simd.Register(n), fmt.Sprint("r", n, map[byte]string{'d': "d"}[kind])
	}
	return simd.Register(n), map[byte]string{'d': "e", 'q': "r"}[kind] + strings.Fields("ax cx dx bx sp bp si di")[n]
}

func (s *speller) memory(operand string) string {
	size := map[byte]int{'k': 2, 'd': 4, 'q': 8, 'x': 16, 'v': s.VectorBytes}[operand[1]]
	if len(operand) > 2 {
		size = int(operand[2] - '0')
	}
	text := map[int]string{2: "word", 4: "dword", 8: "qword", 16: "xmmword", 32: "ymmword", 64: "zmmword"}[size]
	if text += " ptr "; size == 0 || operand[0] == 'G' {
		text = ""
	}
	disp := []int{0, 1, -128, 127, 128, -129, 5000}[s.IntN(7)] * []int{1, 4, size, size}[s.IntN(4)]
	s.Y = simd.Place{Kind: simd.InMemory, Base: simd.NoRegister, Index: simd.NoRegister, Disp: int32(disp)}
	shape, parts := s.IntN(8), []string{}
	if operand[0] == 'G' {
		shape = 7
	}
	if shape == 0 {
		s.Y.Kind, parts = simd.InPool, append(parts, "rip")
	}
	if shape > 1 {
		r, name := s.pick('q')
		s.Y.Base, parts = r, append(parts, name)
	}
	if shape == 1 || shape > 4 {
		r, name := s.pick("qv"[bit(operand[0] == 'G')])
		s.Y.Index, s.Y.Shift = r, uint8(s.IntN(4))|bit(shape == 1)
		parts = append(parts, fmt.Sprintf("%s*%d", name, 1<<s.Y.Shift))
	}
	return fmt.Sprintf("%s[%s%+d]", text, strings.Join(parts, "+"), disp)
}

// spell returns an instance of op as text, leaving its operands in s, or "" if the machine lacks op.
func (s *speller) spell(op simd.Opcode) string {
	s.Instruction = simd.Instruction{Op: op, Wide: s.Wide, Dst: simd.NoRegister}
	variants := strings.Split(spellings[op], ";")
	s.Imm = s.Int32N(int32(len(variants)))
	words := strings.Fields(variants[s.Imm])
	if len(words) == 0 {
		return ""
	}
	for i, word := range words {
		byWidth := strings.Split(word, "|")
		byISA := strings.Split(byWidth[int(bit(s.Wide))%len(byWidth)], "/")
		words[i] = byISA[s.isa%len(byISA)]
	}
	if words[0] == "-" {
		return ""
	}
	for i, word := range words[1:] {
		text := &words[i+1]
		switch field := word[0]; {
		case field <= '9':
		case field == 'I':
			if s.Imm = 2 + s.Int32N(30); table[op][0].is(imm32) {
				s.Imm <<= 8
			}
			*text = fmt.Sprint(s.Imm)
		case field == 'D':
			s.Dst, *text = s.pick(word[1])
		case field == 'X':
			s.X, *text = s.pick(word[1])
		case field == 'Z':
			if s.Z, *text = s.pick(word[1]); word[1] == 'k' {
				*text = "{" + *text + "}"
			}
		case field == 'N', field == 'E' && s.IntN(2) == 0:
			s.Y = simd.Direct(0)
			s.Y.Base, *text = s.pick(word[1])
		default:
			*text = s.memory(word)
		}
	}
	if op == simd.VGather && s.Dst == s.Y.Index {
		return s.spell(op)
	}
	text := words[0] + " " + strings.ReplaceAll(strings.Join(words[1:], ", "), ", {", " {")
	if s.Machine == AVX512 && text[0] == 'v' {
		text = "{evex} " + text
	}
	return text
}

func assemble(t *testing.T, lines []string) [][]byte {
	t.Helper()
	return backendtest.Assemble(t, lines, "-triple=x86_64", "-x86-asm-syntax=intel")
}

func TestEveryRowAgainstLLVM(t *testing.T) {
	// Between registers, these have a second encoding that llvm-mc may prefer.
	twoWays := []simd.Opcode{simd.Load, simd.Load32, simd.Add, simd.Sub, simd.And, simd.Or, simd.Xor, simd.Cmp, simd.VLoad}
	var lines []string
	var codes [][]byte
	for i := range 4 {
		s := speller{isa: i / 2, Machine: []*simd.Machine{AVX2, AVX512}[i/2], Rand: rand.New(rand.NewPCG(1, 2))}
		s.Wide = i%2 == 1
		for op := simd.Load; op < simd.Opcodes; op++ {
			if spelled := s.spell(op) != ""; spelled != (s.Form(op, s.Wide) != 0) {
				t.Errorf("%s is wrong about having opcode %d, %q", s.Name, op, spellings[op])
			}
			for range 60 {
				line := s.spell(op)
				if line == "" || s.Y.Kind == simd.InRegister && slices.Contains(twoWays, op) && !strings.Contains(line, "evex") {
					continue
				}
				var c simd.Chunk
				s.Encode(&c, s.Instruction)
				for _, at := range c.PoolRefs {
					s.Resolve(c.Code[at:], len(c.Code)-at)
				}
				lines, codes = append(lines, line), append(codes, c.Code)
			}
		}
	}
	for i, want := range assemble(t, lines) {
		if !bytes.Equal(codes[i], want) {
			t.Errorf("%s: got % x, want % x", lines[i], codes[i], want)
		}
	}
}

func TestReturnsAgainstLLVM(t *testing.T) {
	var c simd.Chunk
	AVX2.Encode(&c, simd.Instruction{Op: simd.Finish})
	AVX2.Encode(&c, simd.Instruction{Op: simd.Pause})
	want := assemble(t, []string{"xor eax, eax", "vzeroupper", "ret", "lea rax, [rip+4]", "vzeroupper", "ret"})
	if !bytes.Equal(c.Code, bytes.Join(want, nil)) {
		t.Errorf("got % x, want % x", c.Code, want)
	}
}
