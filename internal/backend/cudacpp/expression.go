package cudacpp

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/ir"
)

// calls has the operations that are a call of a helper on their operands.
var calls = map[ir.Op]string{
	ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul", ir.Div: "div", ir.FMA: "fma", ir.FNMA: "fnma", ir.Sqrt: "sqrt",
	ir.Neg: "neg", ir.Abs: "abs", ir.Min: "lesser", ir.Max: "greater",
	ir.Eq: "eq", ir.Ne: "ne", ir.Lt: "lt", ir.Le: "le", ir.Select: "pick",
	ir.SubgroupMax: "warp_max", ir.Greatest: "warp_max",
}

// operators has those that C++ can be trusted with. Masks have no && or ||, which would be branches.
var operators = map[ir.Op]string{ir.And: " & ", ir.Or: " | ", ir.Xor: " ^ "}

// wholeWarp is the member mask of every warp-wide function.
const wholeWarp = "0xffffffff"

func call(function string, operands ...string) string {
	return function + "(" + strings.Join(operands, ", ") + ")"
}

func (g *generator) text(v ir.Value) string { return g.values[v].text }

func (g *generator) texts(values ...ir.Value) (texts []string) {
	for _, v := range values {
		if v != ir.None {
			texts = append(texts, g.text(v))
		}
	}
	return texts
}

// term is text for the operand of an operator.
func (g *generator) term(v ir.Value) string {
	if g.values[v].compound {
		return "(" + g.text(v) + ")"
	}
	return g.text(v)
}

// expression returns the result of an operation without effects.
func (g *generator) expression(in *ir.Instr) (string, error) {
	t, a, b := g.values[in.Dst].Type, g.text(in.Args[0]), g.text(in.Args[1])
	switch imm := strconv.FormatInt(in.Imm, 10); {
	case in.Op == ir.Const:
		return literal(t, in.Imm), nil
	case in.Op == ir.Lane:
		return "lane()", nil
	case in.Op == ir.Live:
		return "live", nil
	case in.Op == ir.Move, in.Op == ir.Greatest && g.alone():
		return g.term(in.Args[0]), nil
	case in.Op == ir.Div && in.Imm == ir.Moderate:
		return call("moderate_reciprocal", b), nil
	case in.Op == ir.Sqrt && in.Imm == ir.Moderate:
		return call("moderate_sqrt", a), nil
	case in.Op == ir.Not && t == ir.Mask:
		return "!" + g.term(in.Args[0]), nil
	case in.Op == ir.Not:
		return "~" + g.term(in.Args[0]), nil
	case in.Op == ir.Shl, in.Op == ir.Shr:
		return call(in.Op.String(), a, imm), nil
	case in.Op == ir.Bitcast && t.IsInt():
		return call("bits_of", a), nil
	case in.Op == ir.Bitcast:
		return call("from_bits", a), nil
	case in.Op == ir.MulWords:
		product := "1ULL * " + call("static_cast<unsigned>", a) + " * " + call("static_cast<unsigned>", b)
		return cast(t, product+map[ir.Type]string{ir.I32: " >> 32"}[t]), nil
	case in.Op == ir.Convert:
		return cast(t, a), nil
	case in.Op == ir.Shuffle:
		return call("__shfl_sync", wholeWarp, a, b, imm), nil
	case in.Op == ir.ShuffleXor:
		return call("__shfl_xor_sync", wholeWarp, a, imm), nil
	case operators[in.Op] != "" && t == ir.Mask: // the operators give an int
		return call("bool", g.term(in.Args[0])+operators[in.Op]+g.term(in.Args[1])), nil
	case operators[in.Op] != "":
		return g.term(in.Args[0]) + operators[in.Op] + g.term(in.Args[1]), nil
	case calls[in.Op] != "":
		return call(calls[in.Op], g.texts(in.Args[:]...)...), nil
	}
	return "", fmt.Errorf("the operation %v has no C++", in.Op)
}

func cast(t ir.Type, text string) string { return call("static_cast<"+TypeName(t)+">", text) }

// literal returns a constant. Floats are decimal, since hexadecimal ones need C++17.
func literal(t ir.Type, imm int64) string {
	switch {
	case t == ir.Mask:
		return strconv.FormatBool(imm != 0)
	case t.IsInt():
		suffix := map[ir.Type]string{ir.I64: "LL"}[t]
		if imm == -1<<(8*t.Size()-1) { // its magnitude does not fit the type
			return fmt.Sprintf("(%d%s - 1)", imm+1, suffix)
		} else if imm >= 1<<20 {
			return fmt.Sprintf("%#x%s", imm, suffix)
		}
		return fmt.Sprint(imm, suffix)
	}
	x, least, suffix := math.Float64frombits(uint64(imm)), 0x1p-1022, ""
	if t == ir.F32 {
		x, least, suffix = float64(math.Float32frombits(uint32(imm))), 0x1p-126, "f"
		imm = int64(int32(imm))
	}
	if size := math.Abs(x); size != 0 && !(least <= size && size <= math.MaxFloat64) {
		return call("from_bits", literal(t.Bits(), imm))
	}
	digits := strconv.FormatFloat(x, 'g', -1, 8*t.Size())
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return digits + suffix
}
