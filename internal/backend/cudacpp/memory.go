package cudacpp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/ir"
)

// pointer is scratch memory, seen as elements of one type. Its space is Global for the workspace.
type pointer struct {
	space ir.Space
	elem  ir.Type
}

var scratchNames = [...]string{ir.Global: "work", ir.Shared: "shared", ir.Private: "private"}

func (p pointer) name() string { return scratchNames[p.space] + "_" + p.elem.String() }

// scratchDeclarations declares the pointers that were used. What no other lane needs is a local array. Each
// type has its own, since no program reads an element as another type than it was written.
func (g *generator) scratchDeclarations() (lines []string) {
	bytes := [...]int{ir.Global: g.Program.WorkBytes, ir.Shared: g.Program.SharedBytes, ir.Private: g.Program.PrivateBytes}
	for p := range g.pointers {
		if t := TypeName(p.elem); g.alone() || p.space == ir.Private {
			lines = append(lines, fmt.Sprintf("%s %s[%d];", t, p.name(), bytes[p.space]/p.elem.Size()))
		} else {
			lines = append(lines, fmt.Sprintf("%s* const %s = static_cast<%[1]s*>(%[3]s);", t, p.name(), scratchNames[p.space]))
		}
	}
	slices.Sort(lines)
	return lines
}

// element returns element i of an access.
func (g *generator) element(m *ir.Access, i int) string {
	var array string
	switch {
	case m.Space == ir.Global && m.Buffer == g.Result:
		return "result"
	case m.Space == ir.Global && m.Buffer != g.Work:
		array = g.Arrays[m.Buffer].Name
	default:
		p := pointer{m.Space, m.Elem}
		array, g.pointers[p] = p.name(), true
	}
	var terms []string
	for _, v := range []ir.Value{m.Index, m.Offset} {
		if v != ir.None {
			terms = append(terms, g.term(v))
		}
	}
	switch index, constant := strings.Join(terms, " + "), m.Const+i; {
	case index == "":
		return fmt.Sprintf("%s[%d]", array, constant)
	case constant == 0:
		return fmt.Sprintf("%s[%s]", array, index)
	default: // Apart, the constant goes into the instruction. In a sum, it may cost an address of its own.
		return fmt.Sprintf("(%s + %s)[%d]", array, index, constant)
	}
}

// vectorType returns CUDA's type for the whole run of an access, or "" if it goes element by element. A
// thread's memory may be registers, or a host's, and has no alignment.
func (g *generator) vectorType(m *ir.Access) string {
	if !m.Aligned || len(m.Values) == 1 || g.alone() {
		return ""
	}
	return strings.ReplaceAll(TypeName(m.Elem), " ", "") + strconv.Itoa(len(m.Values))
}

func (g *generator) load(m *ir.Access) {
	masked := func(text, zero string) string {
		if m.Mask == ir.None {
			return text
		}
		return g.term(m.Mask) + " ? " + text + " : " + zero
	}
	vector, run := g.vectorType(m), ""
	if vector != "" {
		run = g.name("run")
		g.line("const %s %s = %s;", vector, run, masked(fmt.Sprintf("reinterpret_cast<const %s&>(%s)", vector, g.element(m, 0)), vector+"()"))
	}
	for i, v := range m.Values {
		switch x := &g.values[v]; {
		case x.uses == 0:
		case vector == "":
			g.define(v, masked(g.element(m, i), literal(m.Elem, 0)))
		case x.Type != m.Elem:
			x.text = cast(x.Type, run+"."+"xyzw"[i:i+1])
		default:
			x.text = run + "." + "xyzw"[i:i+1]
		}
	}
}

func (g *generator) store(m *ir.Access) {
	guard, texts := "", g.texts(m.Values...)
	if m.Mask != ir.None {
		guard = "if (" + g.text(m.Mask) + ") "
	}
	for i, v := range m.Values {
		if g.values[v].Type != m.Elem {
			texts[i] = cast(m.Elem, texts[i])
		}
	}
	if vector := g.vectorType(m); vector != "" {
		g.line("%sreinterpret_cast<%s&>(%s) = %[2]s{%[4]s};", guard, vector, g.element(m, 0), strings.Join(texts, ", "))
		return
	}
	for i, text := range texts {
		g.line("%s%s = %s;", guard, g.element(m, i), text)
	}
}
