package cpu

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/internal/backend/simd"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tooling"
)

// Many machines lack AVX-512, and so does qemu. This emulator runs objdump's listing of a kernel,
// so it shares nothing with the encoder. It also catches any access outside the frame and the buffers.

// statement is a line of the listing.
type statement struct {
	text, name string
	operands   []string
	mask       string
	next       int64
}

type emulator struct {
	statement
	registers map[string]*[64]byte
	terms     map[string][][]string // of memory operands
	segments  [][]byte              // the high half of an address picks one: the code, the frame, then the buffers
	// The flags, as the two numbers last compared, and the carry.
	left, right int64
	carry       bool
}

var (
	listingLine = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t(?:\{evex\} )?(\S+) *([^#\n]*)`)
	maskSuffix  = regexp.MustCompile(`\{(k\d)\}`)
	addressTerm = regexp.MustCompile(`([+-]?)(\w+)(?:\*(\d))?`)
	widths      = map[string]int{"WORD": 2, "DWORD": 4, "QWORD": 8, "XMMWORD": 16, "ZMMWORD": 64}
)

func listing(t *testing.T, code []byte) map[int64]*statement {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kernel")
	if err := os.WriteFile(file, code, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("objdump", "-D", "-bbinary", "-mi386:x86-64", "-Mintel", "--no-show-raw-insn", file).Output()
	tooling.Need(t, "GNU objdump for x86-64", err)
	statements, last := map[int64]*statement{}, &statement{}
	for _, m := range listingLine.FindAllStringSubmatch(string(out), -1) {
		last.next = number("0x" + m[1])
		s := &statement{text: m[0], name: m[2]}
		if mask := maskSuffix.FindStringSubmatch(m[3]); mask != nil {
			s.mask, m[3] = mask[1], strings.Replace(m[3], mask[0], "", 1)
		}
		s.operands = strings.Split(strings.TrimSpace(m[3]), ",")
		statements[last.next], last = s, s
	}
	return statements
}

func number(text string) int64 {
	x, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		panic(err)
	}
	return int64(x)
}

// emulated returns a kernel that runs p's AVX-512 code in the emulator, pausing at every Yield.
func emulated(t *testing.T, p *ir.Program) runner {
	t.Helper()
	code, err := simd.Compile(p, AVX512.Machine())
	if err != nil {
		t.Fatal(err)
	}
	statements := listing(t, code.Bytes[:code.Text])
	return func(args *ir.Args, memory *[ir.MaxBuffers][]byte) (err error) {
		frame := bytes.Repeat([]byte{0x55}, code.Below+code.Above)
		signal := bytes.Repeat([]byte{0xff}, 8)
		e := &emulator{segments: slices.Concat([][]byte{code.Bytes, frame}, memory[:], [][]byte{signal}), terms: map[string][][]string{}}
		defer func() {
			if problem := recover(); problem != nil {
				err = fmt.Errorf("%s: %v", e.text, problem)
			}
		}()
		for first := int64(0); first < args.Count; first = min(first+int64(p.Lanes), args.Count) {
			h := simd.Header{Args: *args, First: first, End: args.Count, Live: min(args.Count-first, int64(p.Lanes))}
			if h.Signal = uintptr(len(e.segments)-1) << 32; h.Live == int64(p.Lanes) {
				h.End -= h.End % h.Live
				first = h.End - h.Live
			}
			for i := range h.Args.Buffers {
				h.Args.Buffers[i].Addr += uint64(2+i) << 32
			}
			copy(frame[code.Below:], unsafe.Slice((*byte)(unsafe.Pointer(&h)), unsafe.Sizeof(h)))
			for pc := e.call(statements, 0, code.Below); pc != 0; {
				pc = e.call(statements, pc, code.Below)
			}
		}
		return nil
	}
}

func (e *emulator) call(statements map[int64]*statement, pc int64, header int) int64 {
	e.registers = map[string]*[64]byte{}
	putInteger(e.register("rdi"), 1<<32+int64(header))
	for ; statements[pc].name != "ret"; pc = e.next {
		if e.statement = *statements[pc]; e.name[0] == 'v' {
			e.vectorStep()
		} else {
			e.scalarStep()
		}
	}
	return integer(e.register("rax"))
}

// register returns the bytes that a name stands for. Registers start full of rubbish.
func (e *emulator) register(name string) []byte {
	size := 8
	switch {
	case name[0] == 'x':
		name, size = "z"+name[1:], 16
	case name[0] == 'z':
		size = 64
	case name[0] == 'k':
		size = 2
	case name[0] == 'e':
		name, size = "r"+name[1:], 4
	case strings.HasSuffix(name, "d"):
		name, size = name[:len(name)-1], 4
	}
	if e.registers[name] == nil {
		e.registers[name] = (*[64]byte)(bytes.Repeat([]byte{0xa7}, 64))
	}
	return e.registers[name][:size]
}

// address evaluates a memory operand, taking the given lane of a vector index.
func (e *emulator) address(operand string, lane, size int) (sum int64) {
	if e.terms[operand] == nil {
		e.terms[operand] = addressTerm.FindAllStringSubmatch(operand[strings.Index(operand, "["):], -1)
	}
	for _, m := range e.terms[operand] {
		x := e.next
		switch {
		case m[2][0] == '0':
			x = number(m[2])
		case m[2][0] == 'z':
			x = integer(e.register(m[2])[lane*size:][:size])
		case m[2] != "rip":
			x = integer(e.register(m[2]))
		}
		if m[3] != "" {
			x *= number(m[3])
		}
		if m[1] == "-" {
			x = -x
		}
		sum += x
	}
	return sum
}

func (e *emulator) bytesAt(address int64, size int) []byte {
	return slices.Clip(e.segments[address>>32])[uint32(address):][:size]
}

// operand returns the bytes of operand i, in place.
func (e *emulator) operand(i int) []byte {
	text := e.operands[i]
	if width, _, ok := strings.Cut(text, " PTR "); ok {
		return e.bytesAt(e.address(text, 0, 0), widths[width])
	}
	if text[0] <= '9' {
		return binary.LittleEndian.AppendUint64(nil, uint64(number(text)))
	}
	return e.register(text)
}

// result writes operand 0. Writing a register clears the rest of it.
func (e *emulator) result(value []byte) {
	value, to := bytes.Clone(value), e.operand(0)
	if !strings.Contains(e.operands[0], "PTR") {
		clear(to[:64])
	}
	copy(to, value)
}

// integer sign-extends 4 bytes, but not the 2 of a mask.
func integer(b []byte) int64 {
	switch len(b) {
	case 2:
		return int64(binary.LittleEndian.Uint16(b))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	}
	return int64(binary.LittleEndian.Uint64(b))
}

func putInteger(b []byte, x int64) { copy(b, binary.LittleEndian.AppendUint64(nil, uint64(x))) }

func float(b []byte) float64 {
	if len(b) == 4 {
		return float64(math.Float32frombits(uint32(integer(b))))
	}
	return math.Float64frombits(uint64(integer(b)))
}

func floatBits(x float64, size int) int64 {
	if size == 4 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

func (e *emulator) holds(condition string) bool {
	x, y := e.left, e.right
	holds, ok := map[string]bool{
		"mp": true, "e": x == y, "ne": x != y, "l": x < y, "ge": x >= y, "g": x > y, "le": x <= y,
		"b": e.carry, "ae": !e.carry,
	}[condition]
	if !ok {
		panic("unknown condition")
	}
	return holds
}

func (e *emulator) scalarStep() {
	last := len(e.operands) - 1
	if e.name[0] == 'j' {
		if e.holds(e.name[1:]) {
			e.next = number(e.operands[0])
		}
		return
	}
	if e.name == "prefetcht1" {
		return
	}
	if e.name == "lea" {
		putInteger(e.operand(0), e.address(e.operands[1], 0, 0))
		return
	}
	x, y := integer(e.operand(last-1)), integer(e.operand(last))
	flags := [2]int64{0x3c, -0x77} // arithmetic leaves rubbish
	switch e.name {
	case "cmp":
		e.left, e.right = x, y
		return
	case "kortestw":
		e.left, e.right = x|y, 0
		return
	case "bt":
		e.carry = x>>y&1 != 0
		return
	case "add":
		x += y
	case "sub":
		x, flags = x-y, [2]int64{x, y}
	case "imul":
		x *= y
	case "shl":
		x <<= y
	case "shr":
		x = int64(uint64(x) >> y)
	case "and", "kandw":
		x &= y
	case "kandnw":
		x = ^x & y
	case "or", "korw":
		x |= y
	case "xor", "kxorw":
		x ^= y
	default:
		if e.name == "mov" || e.name == "movsxd" || e.name == "kmovw" || e.holds(strings.TrimPrefix(e.name, "cmov")) {
			x = y
		}
		flags = [2]int64{e.left, e.right}
	}
	if e.name[0] != 'k' {
		e.left, e.right = flags[0], flags[1]
	}
	e.result(binary.LittleEndian.AppendUint64(nil, uint64(x)))
}
