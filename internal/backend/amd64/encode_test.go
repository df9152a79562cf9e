package amd64

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// spellings has the assembly of every row. A choice a|b is for 4- and 8-byte lanes, and a/b for AVX2
// and AVX-512. An operand is a field (R: reg, V: vvvv, K: mask, I: imm, N: rm as a register, M: rm
// in memory, E: either, G: a gather's memory), a kind of register (q, d: general; x: xmm; v: vector;
// k: mask; m: as the target keeps masks), and the bytes in memory where they differ.
var spellings = [opcodes]string{
	load: "mov Rq Eq", load32: "mov Rd Ed", loadSigned32: "movsxd Rq Ed", store: "mov Mq Rq", store32: "mov Md Rd",
	lea: "lea Rq Mq0", add: "add Rq Eq", sub: "sub Rq Eq", subImm: "sub Mq I", mul: "imul Rq Eq", mulImm: "imul Rq Eq I",
	and: "and Rq Eq", or: "or Rq Eq", xor: "xor Rq Eq", shl: "shl Nq I", shr: "shr Nq I",
	cmp: "cmp Rq Eq", cmpImm: "cmp Eq I", test: "test Eq Rq", bitTest: "bt Nq Rq", cmov: "cmovl Rq Eq",
	prefetchLine: "prefetcht1 Mq0",

	vload: "vmovups Rv Ev", vstore: "vmovups Mv Rv",
	vadd: "vaddps|vaddpd Rv Vv Ev", vsub: "vsubps|vsubpd Rv Vv Ev", vmul: "vmulps|vmulpd Rv Vv Ev",
	vdiv: "vdivps|vdivpd Rv Vv Ev", vsqrt: "vsqrtps|vsqrtpd Rv Ev", vmin: "vminps|vminpd Rv Vv Ev",
	vmax: "vmaxps|vmaxpd Rv Vv Ev", vcmp: "vcmpps|vcmppd Rm Vv Ev I",
	vfma: "vfmadd132ps|vfmadd132pd Rv Vv Ev", vfnma: "vfnmadd132ps|vfnmadd132pd Rv Vv Ev",
	vfma213: "vfmadd213ps|vfmadd213pd Rv Vv Ev", vfnma213: "vfnmadd213ps|vfnmadd213pd Rv Vv Ev",
	vfma231: "vfmadd231ps|vfmadd231pd Rv Vv Ev", vfnma231: "vfnmadd231ps|vfnmadd231pd Rv Vv Ev",
	vand: "vandps Rv Vv Ev", vandNot: "vandnps Rv Vv Ev", vor: "vorps Rv Vv Ev", vxor: "vxorps Rv Vv Ev",
	viadd: "vpaddd|vpaddq Rv Vv Ev", visub: "vpsubd|vpsubq Rv Vv Ev", vimul: "vpmulld|-/vpmullq Rv Vv Ev",
	vmulHalves: "vpmuludq Rv Vv Ev", vimin: "vpminsd|-/vpminsq Rv Vv Ev", vimax: "vpmaxsd|-/vpmaxsq Rv Vv Ev",
	vshl: "vpslld|vpsllq Vv Nv I", vshr: "vpsrld|vpsrlq Vv Nv I", vshl64: "vpsllq Vv Nv I", vshr64: "vpsrlq Vv Nv I",
	vequal: "vpcmpeqd|vpcmpeqq Rm Vv Ev", vgreater: "vpcmpgtd|vpcmpgtq Rm Vv Ev",
	vimax32: "vpmaxsd Rv Vv Ev", vtoGeneral32: "vmovd Nd Rx",
	vfromGeneral: "vmovq Rx Nq", vbroadcast: "vpbroadcastd|vpbroadcastq Rv Ex4|Ex8",

	vloadQuad: "vmovups Rx Mx", vstoreQuad: "vmovups Mx Rx",
	vinsertQuad: "vinsertf128/vinsertf32x4 Rv Vv Ex I", vextractQuad: "vextractf128/vextractf32x4 Ex Rv I",
	vload8: "vmovsd Rx Mq", vloadHigh8: "vmovhps Rx Vx Mq", vstore8: "vmovlps Mq Rx", vstoreHigh8: "vmovhps Mq Rx",
	vload4: "vmovss Rx Md", vinsert4: "vinsertps Rx Vx Md I", vextract4: "vextractps Md Rx I",
	vunpackLow: "vunpcklps|vunpcklpd Rv Vv Ev", vunpackHigh: "vunpckhps|vunpckhpd Rv Vv Ev", vshuffle4: "vshufps Rv Vv Ev I",

	vblend: "vblendvps/-|vblendvpd/- Rv Vv Ev Kv", vblendImm: "vblendps/-|vblendpd/- Rv Vv Ev I",
	vloadUnder: "vmaskmovps/-|vmaskmovpd/- Rv Vv Mv", vstoreUnder: "vmaskmovps/-|vmaskmovpd/- Mv Kv Rv",
	vsigns: "vmovmskps/-|vmovmskpd/- Rd Nv", vtest: "vtestps/-|vtestpd/- Rv Ev",

	vblendMasked: "-/vblendmps|-/vblendmpd Rv Kk Vv Ev",
	vstoreMasked: "-/vmovups|-/vmovupd Mv Kk Rv",
	vgather:      "-/vgatherdps|-/vgatherqpd Rv Kk Gd|Gq", vscatter: "-/vscatterdps|-/vscatterqpd Gd|Gq Kk Rv",
	kload: "-/kmovw Rk Ek", kstore: "-/kmovw Mk Rk", kfromGeneral: "-/kmovw Rk Nd", ktoGeneral: "-/kmovw Rd Nk",
	kand: "-/kandw Rk Vk Nk", kandNot: "-/kandnw Rk Vk Nk", kor: "-/korw Rk Vk Nk", kxor: "-/kxorw Rk Vk Nk",
	ktest: "-/kortestw Rk Nk",
}

// speller makes random operands, both as fields and as text.
type speller struct {
	target
	*rand.Rand
	fields
}

func (s *speller) register(kind byte) (register, string) {
	if kind == 'm' {
		kind = "vk"[s.isa]
	}
	n := s.IntN(16 << s.isa)
	switch kind {
	case 'k':
		return firstMask + register(1+n%7), fmt.Sprint("k", 1+n%7)
	case 'x':
		return firstVector + register(n), fmt.Sprint("xmm", n)
	case 'v':
		return firstVector + register(n), fmt.Sprintf("%cmm%d", "yz"[s.isa], n)
	}
	n %= 16
	switch {
	case n == int(rsp) || n == 0: // the first is no index, and the second has short forms of its own
		return s.register(kind)
	case n >= 8:
		return register(n), fmt.Sprint("r", n, map[byte]string{'d': "d"}[kind])
	}
	return register(n), map[byte]string{'d': "e", 'q': "r"}[kind] + strings.Fields("ax cx dx bx sp bp si di")[n]
}

func (s *speller) memory(operand string) string {
	size := map[byte]int{'k': 2, 'd': 4, 'q': 8, 'x': 16, 'v': s.isa.VectorBytes()}[operand[1]]
	if len(operand) > 2 {
		size = int(operand[2] - '0')
	}
	text := map[int]string{2: "word", 4: "dword", 8: "qword", 16: "xmmword", 32: "ymmword", 64: "zmmword"}[size]
	if text += " ptr "; size == 0 || operand[0] == 'G' {
		text = ""
	}
	disp := []int{0, 1, -128, 127, 128, -129, 5000}[s.IntN(7)] * []int{1, 4, size, size}[s.IntN(4)]
	s.rm = place{kind: inMemory, base: noRegister, index: noRegister, disp: int32(disp)}
	shape, parts := s.IntN(8), []string{}
	if operand[0] == 'G' {
		shape = 7
	}
	if shape == 0 {
		s.rm.kind, parts = inPool, append(parts, "rip")
	}
	if shape > 1 {
		r, name := s.register('q')
		s.rm.base, parts = r, append(parts, name)
	}
	if shape == 1 || shape > 4 {
		r, name := s.register("qv"[bit(operand[0] == 'G')])
		s.rm.index, s.rm.shift = r, uint8(s.IntN(4))|bit(shape == 1)
		parts = append(parts, fmt.Sprintf("%s*%d", name, 1<<s.rm.shift))
	}
	return fmt.Sprintf("%s[%s%+d]", text, strings.Join(parts, "+"), disp)
}

// spell returns an instance of op as text, leaving its fields in s, or "" if the target lacks op.
func (s *speller) spell(op opcode) string {
	s.fields = fields{imm: int32(less)}
	words := strings.Fields(spellings[op])
	for i, word := range words {
		byWidth := strings.Split(word, "|")
		byISA := strings.Split(byWidth[int(bit(s.wide))%len(byWidth)], "/")
		words[i] = byISA[int(s.isa)%len(byISA)]
	}
	if words[0] == "-" {
		return ""
	}
	for i, word := range words[1:] {
		text := &words[i+1]
		switch field := word[0]; {
		case field == 'I':
			if s.imm = 2 + s.Int32N(30); s.row(op).is(imm32) {
				s.imm <<= 8
			}
			*text = fmt.Sprint(s.imm)
		case field == 'R':
			s.reg, *text = s.register(word[1])
		case field == 'V':
			s.vvvv, *text = s.register(word[1])
		case field == 'K':
			if s.mask, *text = s.register(word[1]); word[1] == 'k' {
				*text = "{" + *text + "}"
			}
		case field == 'N', field == 'E' && s.IntN(2) == 0:
			s.rm = direct(0)
			s.rm.base, *text = s.register(word[1])
		default:
			*text = s.memory(word)
		}
	}
	if op == vgather && s.reg == s.rm.index {
		return s.spell(op)
	}
	text := words[0] + " " + strings.ReplaceAll(strings.Join(words[1:], ", "), ", {", " {")
	if s.isa == AVX512 && text[0] == 'v' {
		text = "{evex} " + text
	}
	return text
}

func llvm(t *testing.T, input string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath("llvm-mc"); err != nil && os.Getenv("MANYMAT_REQUIRE_TOOLS") != "1" {
		t.Skip("llvm-mc is not on PATH")
	}
	var complaints strings.Builder
	cmd := exec.Command("llvm-mc", append(flags, "-triple=x86_64")...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("llvm-mc: %v\n%.2000s", err, &complaints)
	}
	return string(out)
}

func disassemble(t *testing.T, code []byte) []string {
	t.Helper()
	out := llvm(t, fmt.Sprintf("% #x", code), "-disassemble")
	return regexp.MustCompile(`(?m)^\t[a-z].*`).FindAllString(out, -1)
}

// assemble returns the encoding of each line.
func assemble(t *testing.T, lines []string) [][]byte {
	t.Helper()
	out := llvm(t, strings.Join(lines, "\n"), "-x86-asm-syntax=intel", "-show-encoding")
	found := regexp.MustCompile(`encoding: \[(.*)\]`).FindAllStringSubmatch(out, -1)
	if len(found) != len(lines) {
		t.Fatalf("llvm-mc encoded %d of %d lines", len(found), len(lines))
	}
	codes := make([][]byte, len(lines))
	for i, match := range found {
		for text := range strings.SplitSeq(match[1], ",") {
			b, err := strconv.ParseUint(text, 0, 8)
			if err != nil {
				t.Fatal(err)
			}
			codes[i] = append(codes[i], byte(b))
		}
	}
	return codes
}

func TestEveryRowAgainstLLVM(t *testing.T) {
	// Between registers, these have a second encoding that llvm-mc may prefer.
	twoWays := []opcode{load, load32, add, sub, and, or, xor, cmp, vload}
	var lines []string
	var codes [][]byte
	for _, target := range targets {
		s := speller{target: target, Rand: rand.New(rand.NewPCG(1, 2))}
		for op := leave + 1; op < opcodes; op++ {
			for range 60 {
				line := s.spell(op)
				if line == "" || s.rm.kind == inRegister && slices.Contains(twoWays, op) && !strings.Contains(line, "evex") {
					continue
				}
				var c chunk
				c.encode(target, op, s.fields)
				for _, at := range c.poolRefs {
					add32(c.code[at:], len(c.code))
				}
				lines, codes = append(lines, line), append(codes, c.code)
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
	var c chunk
	c.finish()
	c.suspend()
	want := assemble(t, []string{"xor eax, eax", "vzeroupper", "ret", "lea rax, [rip+4]", "vzeroupper", "ret"})
	if !bytes.Equal(c.code, bytes.Join(want, nil)) {
		t.Errorf("got % x, want % x", c.code, want)
	}
}
