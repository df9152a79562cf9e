package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// String returns a listing with one numbered instruction a line. Uniform values are named u1, u2,
// and so on, other values v1, and variables x1.
func (p *Program) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "kernel %s: lanes %d, items %d", p.Name, p.Lanes, p.Items)
	resource := func(name string, amount int) {
		if amount != 0 {
			fmt.Fprintf(&out, ", %s %d", name, amount)
		}
	}
	resource("shared bytes", p.SharedBytes)
	resource("private bytes", p.PrivateBytes)
	resource("work bytes", p.WorkBytes)
	resource("registers", p.Registers)
	for i, l := range p.Listings {
		resource(fmt.Sprintf("buffer %d listed in", i), int(l.List))
	}
	out.WriteByte('\n')

	depth := 0
	for i := range p.Code {
		in := &p.Code[i]
		if in.Op == End {
			depth = max(depth-1, 0)
		}
		fmt.Fprintf(&out, "%5d  %*s%s\n", i, 2*depth, "", p.format(in))
		if in.Op.Opens() {
			depth++
		}
	}
	return out.String()
}

// format returns an instruction as text. It takes malformed ones too, since Verify quotes them.
func (p *Program) format(in *Instr) string {
	if in.Op > End || in.Scope > Block {
		return fmt.Sprintf("operation %d, scope %d", in.Op, in.Scope)
	}
	var results, operands []string
	result := func(v Value) { results = append(results, p.name(v)+":"+p.info(v).Type.String()) }
	if in.Dst != None {
		result(in.Dst)
	}
	for _, v := range in.Args {
		if v != None {
			operands = append(operands, p.name(v))
		}
	}
	if imm := p.immediate(in); imm != "" {
		operands = append(operands, imm)
	}
	if m := in.Mem; m != nil {
		operands = append(operands, p.formatAccess(m))
		for _, v := range m.Values {
			if in.Op == Load {
				result(v)
			} else {
				operands = append(operands, p.name(v))
			}
		}
	}
	if t := in.Tile; t != nil {
		for _, v := range t.operands() {
			operands = append(operands, p.name(v))
		}
		for _, v := range t.D {
			result(v)
		}
	}

	text := in.Op.String()
	if in.Op == If || in.Op == While || in.Op == Barrier {
		text += "." + in.Scope.String()
	}
	if len(operands) > 0 {
		text += " " + strings.Join(operands, ", ")
	}
	if in.Mem != nil && in.Mem.Mask != None {
		text += " where " + p.name(in.Mem.Mask)
	}
	if len(results) > 0 {
		text = strings.Join(results, ", ") + " = " + text
	}
	return text
}

// immediate returns the text of the instruction's Imm, if it has one.
func (p *Program) immediate(in *Instr) string {
	switch in.Op {
	case Const:
		switch p.info(in.Dst).Type {
		case F32:
			return fmt.Sprint(math.Float32frombits(uint32(in.Imm)))
		case F64:
			return fmt.Sprint(math.Float64frombits(uint64(in.Imm)))
		case Mask:
			return fmt.Sprint(in.Imm != 0)
		}
		return fmt.Sprint(in.Imm)
	case Param, Shl, Shr, Shuffle, ShuffleXor, Await:
		return fmt.Sprint(in.Imm)
	case For:
		return fmt.Sprint("step ", in.Imm)
	case If:
		if in.Imm != 0 {
			return "rarely"
		}
	}
	return ""
}

// formatAccess writes, for example, "aligned f64 global2(v3)[v4 + u5 + 6]"; v3 is the item.
func (p *Program) formatAccess(m *Access) string {
	if m.Space > Private || m.Elem > Mask {
		return fmt.Sprintf("space %d, type %d", m.Space, m.Elem)
	}
	text := m.Elem.String() + " " + m.Space.String()
	if m.Aligned {
		text = "aligned " + text
	}
	if m.Deferred {
		text = "deferred " + text
	}
	if m.Space == Global {
		text += strconv.Itoa(m.Buffer)
	}
	if m.Item != None {
		text += "(" + p.name(m.Item) + ")"
	}
	var terms []string
	for _, v := range [...]Value{m.Index, m.Offset} {
		if v != None {
			terms = append(terms, p.name(v))
		}
	}
	if m.Const != 0 || terms == nil {
		terms = append(terms, strconv.Itoa(m.Const))
	}
	return text + "[" + strings.Join(terms, " + ") + "]"
}

func (p *Program) name(v Value) string {
	prefix := "v"
	if info := p.info(v); info.Variable {
		prefix = "x"
	} else if info.Uniform {
		prefix = "u"
	}
	return prefix + strconv.Itoa(int(v))
}

// info describes v, or None if there is no such value.
func (p *Program) info(v Value) Info {
	if v < 0 || int(v) >= len(p.Values) {
		return Info{}
	}
	return p.Values[v]
}
