package cudacpp

import (
	"embed"
	"slices"
	"strings"
	"text/template"

	"github.com/manymat/manymat/internal/ir"
)

//go:embed *.tmpl
var files embed.FS

var templates = template.Must(template.ParseFS(files, "*.tmpl"))

func expand(name string, data any) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		panic(err)
	}
	return text.String()
}

// Macros returns the lines that define the macros which the members use, and those that remove them again.
// MANYMAT_FUNCTION makes a function static and inline, for the device and, with one lane, also for the host.
func (f Function) Macros() (define, undefine string) {
	define = expand("macros", f.Program.Lanes)
	for _, name := range []string{"FUNCTION", "LOOP", "UNROLL", "MATH"} {
		undefine += "#undef MANYMAT_" + name + "\n"
	}
	return define, undefine
}

// needs says which helpers a function calls.
type needs struct {
	Lanes int
	// Reals are the floating-point types in use, and Held the element types of the arrays that are copied.
	Reals, Held []helperType
	Tiles       bool
}

// helperType spells a type in C++ and PTX, and as the constraint of an asm operand.
type helperType struct {
	C, PTX, Constraint string
	Size               int
}

func (g *generator) needs() needs {
	n := needs{Lanes: g.Program.Lanes, Tiles: slices.ContainsFunc(g.code, func(in ir.Instr) bool { return in.Tile != nil })}
	for t := ir.F32; t <= ir.I64; t++ {
		spelt := helperType{TypeName(t), [...]string{ir.F32: "f32", "f64", "s32", "s64"}[t], [...]string{ir.F32: "f", "d", "r", "l"}[t], t.Size()}
		if t.IsFloat() && slices.ContainsFunc(g.values, func(v value) bool { return v.Type == t }) {
			n.Reals = append(n.Reals, spelt)
		}
		if slices.ContainsFunc(g.Arrays, func(a Array) bool { return a.Elem == t && g.Holds(a) }) {
			n.Held = append(n.Held, spelt)
		}
	}
	return n
}
