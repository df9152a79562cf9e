// Package cudacpp renders an IR program as a CUDA C++ function, for other people's kernels to call.
//
// One call is one block of the program. So a program of one lane is called by a thread, and also compiles
// for the host; one of a subgroup is called by a warp, which may be any in its block; and a larger one by a
// whole block. Arithmetic is inline PTX, which no compiler flag fuses, approximates or flushes to zero.
package cudacpp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/ir"
)

// Array is a buffer that the function takes as a pointer. Its items lie one after another.
type Array struct {
	// Name is that of the parameter. It must not end in a digit, as the function's own names do.
	Name string
	Elem ir.Type
	// Length is the elements of one item.
	Length int
	// Output says that the program writes all of the array, and reads none. Otherwise it only reads.
	Output bool
}

// Function is a program, and what its buffers and parameters are to become.
type Function struct {
	Program *ir.Program
	// Params become constants.
	Params [ir.MaxParams]int64
	// Arrays are the first buffers.
	Arrays []Array
	// Work is the buffer of the workspace. Result is one of an I32 for each item: a thread returns what
	// its lane stores there, or 0.
	Work, Result int
}

// mostHeld is the size of the largest array that a thread copies to registers, in bytes.
const mostHeld = 2 << 10

// Holds reports whether a thread works on a copy of the array. It then reads or writes the original once,
// at constant indices, so that an array in its caller's registers can stay there.
func (f Function) Holds(a Array) bool {
	return f.Program.Lanes == 1 && a.Length*a.Elem.Size() <= mostHeld
}

// Generate returns members of a class, which stands between the halves of Macros: some helpers, and then
//
//	int compute(ARRAYS, void* shared, void* work, int live)
//
// Shared and work are there if several lanes use them, and live, which is ir.Live, if there are several
// items. Several lanes wait for each other on entry and on exit. One keeps all scratch in local arrays.
func Generate(f Function) (string, error) {
	if lanes := f.Program.Lanes; lanes != 1 && lanes%ir.SubgroupSize != 0 {
		return "", fmt.Errorf("kernel %s: %d lanes are neither a thread nor whole warps", f.Program.Name, lanes)
	}
	p, err := specialize(f)
	if err != nil {
		return "", err
	}
	g := &generator{Function: f, code: p.Code, values: analyze(p), depth: 2, pointers: map[pointer]bool{}}
	for i := range g.code {
		if err := g.statement(i); err != nil {
			return "", fmt.Errorf("kernel %s: %w", p.Name, err)
		}
	}
	return expand("helpers", g.needs()) + g.function(), nil
}

type generator struct {
	Function
	code   []ir.Instr // of the specialized program
	values []value

	named    int              // how many names were given out
	hoisted  []string         // the declarations of the variables that outlive the region of their first assignment
	pointers map[pointer]bool // the scratch memory that is used

	body  strings.Builder
	depth int // of the indentation
}

// line writes a statement.
func (g *generator) line(format string, args ...any) {
	g.body.WriteString(strings.Repeat("  ", g.depth))
	fmt.Fprintf(&g.body, format, args...)
	g.body.WriteByte('\n')
}

func (g *generator) alone() bool { return g.Program.Lanes == 1 }

// function puts the body between its signature and prologue, and its epilogue.
func (g *generator) function() string {
	var parameters, before, after []string
	for _, a := range g.Arrays {
		name, t := a.Name, TypeName(a.Elem)
		if g.Holds(a) {
			name = "given_" + name
			before = append(before, fmt.Sprintf("%s %s[%d];", t, a.Name, a.Length))
			if a.Output {
				after = append(after, fmt.Sprintf("copy<%d>(%s, %s, write());", a.Length, name, a.Name))
			} else {
				before = append(before, fmt.Sprintf("copy<%d>(%s, %s, read());", a.Length, name, a.Name))
			}
		}
		if !a.Output {
			t = "const " + t
		}
		parameters = append(parameters, t+"* "+name)
	}
	if g.Program.SharedBytes > 0 && !g.alone() {
		parameters = append(parameters, "void* shared")
	}
	if g.Program.WorkBytes > 0 && !g.alone() {
		parameters = append(parameters, "void* work")
	}
	if g.Program.Items > 1 {
		parameters = append(parameters, "int live")
	}
	before = slices.Concat(before, g.scratchDeclarations(), g.hoisted, []string{"int result = 0;"})
	if !g.alone() {
		before, after = append(before, g.barrier(ir.Block)), append(after, g.barrier(ir.Block))
	}
	const indent = "\n    "
	return fmt.Sprintf("  MANYMAT_FUNCTION int compute(%s) {%s\n\n%s%s\n  }\n", strings.Join(parameters, ", "),
		indent+strings.Join(before, indent), &g.body, indent+strings.Join(append(after, "return result;"), indent))
}

// TypeName returns the C++ for a type.
func TypeName(t ir.Type) string {
	return [...]string{ir.F32: "float", ir.F64: "double", ir.I32: "int", ir.I64: "long long", ir.Mask: "bool"}[t]
}
