// Package ptx renders IR programs as PTX, which NVIDIA's driver compiles for the device.
//
// A lane is a thread and a subgroup a warp. All floating-point instructions name their rounding,
// which keeps the driver from fusing or approximating them.
package ptx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Entry is the name of the kernel in every module. Its one parameter is an ir.Args, by value. It
// is launched with Program.Lanes threads a block and ⌈Count/Items⌉ blocks, both along x, and with
// DynamicSharedBytes.
const Entry = "manymat"

// DynamicSharedBytes returns the shared memory that a launch must ask for: a module can declare no
// more than every GPU has.
func DynamicSharedBytes(p *ir.Program) int {
	if p.SharedBytes > ir.CommonSharedBytes {
		return p.SharedBytes
	}
	return 0
}

// target is an architecture and the first version of PTX that has it.
type target struct {
	sm      int
	version string
}

var targets = []target{
	{70, "6.0"}, {72, "6.1"}, {75, "6.3"}, {80, "7.0"}, {86, "7.1"}, {87, "7.4"}, {89, "7.8"},
	{90, "7.8"}, {100, "8.6"}, {103, "8.8"}, {110, "9.0"}, {120, "8.7"}, {121, "8.8"},
}

// TileProductSM is the first architecture that has ir.TileProduct.
const TileProductSM = 80

// The registers that a thread has at least and at most, and that a block has at most.
const (
	leastRegisters  = 24
	threadRegisters = 255
	blockRegisters  = 64 << 10
)

// Generate returns a module for a program that has passed ir.Verify. The compute capability sm is
// 90 for 9.0; for one that it does not know, it targets the newest below it.
func Generate(p *ir.Program, sm int) (string, error) {
	switch {
	case sm < targets[0].sm:
		return "", fmt.Errorf("compute capability %d.%d is too old: 7.0 or later is needed", sm/10, sm%10)
	case p.Lanes%ir.SubgroupSize != 0:
		return "", fmt.Errorf("kernel %s: %d lanes are not a whole number of warps", p.Name, p.Lanes)
	case sm < TileProductSM && slices.ContainsFunc(p.Code, func(in ir.Instr) bool { return in.Tile != nil }):
		return "", fmt.Errorf("kernel %s needs float64 tensor cores, which compute capability %d.%d lacks", p.Name, sm/10, sm%10)
	}
	g := &generator{
		Program: p,
		names:   make([]string, len(p.Values)),
		defs:    make([]*ir.Instr, len(p.Values)),
		bases:   map[base]string{},
	}
	for _, t := range targets {
		if t.sm <= sm {
			g.target = t
		}
	}
	g.out.Grow(40 * len(p.Code))
	for i := range p.Code {
		g.instruction(&p.Code[i])
	}
	g.emit("ret")
	return g.header() + g.out.String() + "}\n", nil
}

type generator struct {
	*ir.Program
	target
	names     []string    // each value's register, or the constant itself
	defs      []*ir.Instr // what gives each value its Dst
	registers [len(classes)]int
	labels    int

	regions []region
	bases   map[base]string // the registers that hold addresses here
	history []base          // their keys, oldest first, so that a region's can be forgotten
	source  *ir.Access      // of the deferred copy in hand

	out strings.Builder
}

// Registers are untyped, so there is a class for each size: predicates, 32 bits and 64 bits.
var classes = [...]struct{ prefix, typ string }{{"%p", ".pred"}, {"%r", ".b32"}, {"%d", ".b64"}}

func (g *generator) header() string {
	var h strings.Builder
	fmt.Fprintf(&h, "// %+q\n.version %s\n.target sm_%d\n.address_size 64\n\n", g.Name, g.version, g.sm)
	dynamic := DynamicSharedBytes(g.Program) > 0
	if dynamic {
		fmt.Fprintf(&h, ".extern .shared .align 16 .b8 %s[];\n\n", arrays[ir.Shared])
	}
	fmt.Fprintf(&h, ".visible .entry %s(.param .align 8 .b8 args[%d])\n", Entry, unsafe.Sizeof(ir.Args{}))
	fmt.Fprintf(&h, ".reqntid %d, 1, 1\n", g.Lanes)
	if g.Registers > 0 {
		fmt.Fprintf(&h, ".maxnreg %d\n", g.registerLimit())
	}
	h.WriteString("{\n")
	for i, class := range classes {
		if g.registers[i] > 0 {
			fmt.Fprintf(&h, "\t.reg %s %s<%d>;\n", class.typ, class.prefix, g.registers[i])
		}
	}
	if g.SharedBytes > 0 && !dynamic {
		fmt.Fprintf(&h, "\t.shared .align 16 .b8 %s[%d];\n", arrays[ir.Shared], g.SharedBytes)
	}
	if g.PrivateBytes > 0 {
		fmt.Fprintf(&h, "\t.local .align 16 .b8 %s[%d];\n", arrays[ir.Private], g.PrivateBytes)
	}
	return h.String() + "\n"
}

// registerLimit brings the program's limit within what a block can be launched with. Each quarter
// of a multiprocessor has a quarter of the registers, and gives them to threads eight at a time.
func (g *generator) registerLimit() int {
	const quarters = 4
	warps := (g.Lanes/ir.SubgroupSize + quarters - 1) / quarters
	return min(max(g.Registers, leastRegisters), threadRegisters, blockRegisters/quarters/(warps*ir.SubgroupSize)&^7)
}

func (g *generator) typeOf(v ir.Value) ir.Type { return g.Values[v].Type }

// temporary returns a new register.
func (g *generator) temporary(t ir.Type) string {
	class := t.Size() / 4
	g.registers[class]++
	return classes[class].prefix + strconv.Itoa(g.registers[class]-1)
}

// name returns the operand for v, and gives it a register if it has none.
func (g *generator) name(v ir.Value) string {
	if g.names[v] == "" {
		g.names[v] = g.temporary(g.typeOf(v))
	}
	return g.names[v]
}

// register is name for the places that take no constant.
func (g *generator) register(v ir.Value) string {
	if _, ok := g.constant(v); ok {
		return g.compute(g.typeOf(v), "mov"+untyped[g.typeOf(v)], g.name(v))
	}
	return g.name(v)
}

func (g *generator) constant(v ir.Value) (imm int64, ok bool) {
	if def := g.defs[v]; def != nil && def.Op == ir.Const {
		return def.Imm, true
	}
	return 0, false
}

// emit writes an instruction.
func (g *generator) emit(mnemonic string, operands ...string) {
	g.out.WriteByte('\t')
	g.out.WriteString(mnemonic)
	separator := " "
	for _, operand := range operands {
		g.out.WriteString(separator)
		g.out.WriteString(operand)
		separator = ", "
	}
	g.out.WriteString(";\n")
}

// compute writes an instruction whose result goes to a new register, and returns the register.
func (g *generator) compute(t ir.Type, mnemonic string, operands ...string) string {
	all := [5]string{g.temporary(t)}
	g.emit(mnemonic, append(all[:1], operands...)...)
	return all[0]
}

func decimal[T int | int64](x T) string { return strconv.FormatInt(int64(x), 10) }
