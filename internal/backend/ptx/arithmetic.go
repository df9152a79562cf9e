package ptx

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// byType holds a piece of PTX for each type.
type byType [ir.Mask + 1]string

var (
	typed   = byType{ir.F32: ".f32", ir.F64: ".f64", ir.I32: ".s32", ir.I64: ".s64"}
	untyped = byType{ir.F32: ".b32", ir.F64: ".b64", ir.I32: ".b32", ir.I64: ".b64", ir.Mask: ".pred"}
)

func numeric(float, integer string) (m byType) {
	for t := ir.F32; t <= ir.I64; t++ {
		if t.IsFloat() && float != "" {
			m[t] = float + typed[t]
		} else if t.IsInt() && integer != "" {
			m[t] = integer + typed[t]
		}
	}
	return m
}

func bitwise(stem string) (m byType) {
	for t := ir.F32; t <= ir.Mask; t++ {
		m[t] = stem + untyped[t]
	}
	return m
}

// mnemonics has the operations that are one instruction, by the type of their first operand.
var mnemonics = [ir.End + 1]byType{
	ir.Move:    bitwise("mov"),
	ir.Add:     numeric("add.rn", "add"),
	ir.Sub:     numeric("sub.rn", "sub"),
	ir.Mul:     numeric("mul.rn", "mul.lo"),
	ir.Div:     numeric("div.rn", ""),
	ir.FMA:     numeric("fma.rn", ""),
	ir.Sqrt:    numeric("sqrt.rn", ""),
	ir.Neg:     numeric("neg", ""),
	ir.Abs:     numeric("abs", ""),
	ir.Min:     numeric("", "min"),
	ir.Max:     numeric("", "max"),
	ir.And:     bitwise("and"),
	ir.Or:      bitwise("or"),
	ir.Xor:     bitwise("xor"),
	ir.Not:     bitwise("not"),
	ir.Shl:     bitwise("shl"),
	ir.Shr:     bitwise("shr"),
	ir.Eq:      numeric("setp.eq", "setp.eq"),
	ir.Ne:      numeric("setp.neu", "setp.ne"),
	ir.Lt:      numeric("setp.lt", "setp.lt"),
	ir.Le:      numeric("setp.le", "setp.le"),
	ir.Convert: {ir.I32: "cvt.s64.s32", ir.I64: "cvt.u32.u64"},
}

func (g *generator) instruction(in *ir.Instr) {
	switch {
	case in.Mem != nil:
		g.access(in)
	case in.Tile != nil:
		g.tileProduct(in.Tile)
	case in.Op.HasEffect():
		g.control(in)
	case in.Op == ir.Move:
		g.emit(mnemonics[ir.Move][g.typeOf(in.Dst)], g.name(in.Dst), g.name(in.Args[0]))
	default:
		g.names[in.Dst], g.defs[in.Dst] = g.evaluate(in), in
	}
}

// evaluate returns the operand that holds the result of an operation without effects.
func (g *generator) evaluate(in *ir.Instr) string {
	t, from := g.typeOf(in.Dst), g.typeOf(in.Args[0])
	a, b, c := g.names[in.Args[0]], g.names[in.Args[1]], g.names[in.Args[2]]
	switch in.Op {
	case ir.Const:
		if t == ir.Mask {
			return g.compute(t, "setp.ne.s32", decimal(in.Imm), "0")
		}
		return literal(t, in.Imm)
	case ir.Param:
		return g.argument(unsafe.Offsetof(ir.Args{}.Params) + 8*uintptr(in.Imm))
	case ir.First:
		return g.first()
	case ir.Lane:
		return g.widen(t, g.lane())
	case ir.Live:
		return g.widen(t, g.live())
	case ir.OwnItem:
		return g.widen(t, g.ownItem())
	case ir.Div:
		if t.IsInt() {
			divisor, _ := g.constant(in.Args[1])
			return g.widen(t, g.quotient(g.narrow(in.Args[0]), uint32(divisor)))
		}
		if a == one[t] && in.Imm == ir.Moderate {
			return newton{g, t}.reciprocal(g.register(in.Args[1]))
		} else if a == one[t] {
			return g.compute(t, "rcp.rn"+typed[t], b)
		}
	case ir.Sqrt:
		if in.Imm == ir.Moderate {
			return newton{g, t}.root(g.register(in.Args[0]))
		}
	case ir.FNMA:
		return g.compute(t, mnemonics[ir.FMA][t], g.compute(t, mnemonics[ir.Neg][t], a), b, c)
	case ir.Min, ir.Max:
		if t.IsFloat() { // PTX's min and max treat NaNs and zeros differently
			less, more := a, b
			if in.Op == ir.Max {
				less, more = b, a
			}
			return g.compute(t, "selp"+typed[t], a, b, g.compute(ir.Mask, mnemonics[ir.Lt][t], less, more))
		}
	case ir.MulWords:
		return g.compute(t, byType{ir.I32: "mul.hi.u32", ir.I64: "mul.wide.u32"}[t], g.narrow(in.Args[0]), g.narrow(in.Args[1]))
	case ir.Eq, ir.Ne:
		// NVIDIA's ptxas 13.2 inverts the comparison with 1 of a variable that is either 0 or 1.
		if x, y := in.Args[0], in.Args[1]; from.IsInt() && (g.isFlagTest(x, y) || g.isFlagTest(y, x)) {
			return g.compute(t, mnemonics[in.Op][from], g.compute(from, mnemonics[ir.Xor][from], a, b), "0")
		}
	case ir.Shl, ir.Shr:
		return g.compute(t, mnemonics[in.Op][t], a, decimal(in.Imm))
	case ir.Select:
		return g.compute(t, "selp"+typed[t], b, c, a)
	case ir.Bitcast:
		return g.bitsOf(in.Args[0])
	case ir.Shuffle:
		return g.shuffle(in.Args[0], "shfl.sync.idx.b32", b, int(in.Imm))
	case ir.ShuffleXor:
		return g.shuffle(in.Args[0], "shfl.sync.bfly.b32", decimal(in.Imm), ir.SubgroupSize)
	case ir.SubgroupMax:
		return g.subgroupMax(a)
	case ir.Greatest:
		x := g.subgroupMax(g.narrow(in.Args[0]))
		if t == ir.I64 {
			x = g.compute(t, mnemonics[ir.Convert][ir.I32], x)
		}
		return x
	}
	operands := []string{a, b, c}
	for operands[len(operands)-1] == "" {
		operands = operands[:len(operands)-1]
	}
	return g.compute(t, mnemonics[in.Op][from], operands...)
}

// isFlagTest reports whether x may come from a variable, and y is a constant other than 0.
func (g *generator) isFlagTest(x, y ir.Value) bool {
	imm, _ := g.constant(y)
	return imm != 0 && g.defs[x] == nil && !g.Values[x].Uniform
}

var one = byType{
	ir.F32: literal(ir.F32, int64(math.Float32bits(1))),
	ir.F64: literal(ir.F64, int64(math.Float64bits(1))),
}

func literal(t ir.Type, imm int64) string {
	switch {
	case t == ir.F32:
		return fmt.Sprintf("0f%08X", uint32(imm))
	case t == ir.F64:
		return fmt.Sprintf("0d%016X", uint64(imm))
	case imm == math.MinInt64: // its magnitude is not an int64
		return "0x8000000000000000"
	}
	return decimal(imm)
}

// bitsOf returns a register with the bits of v. It redoes an Abs or a Neg with integers: that is
// cheaper, and the floating-point instructions leave the sign of a NaN unspecified.
func (g *generator) bitsOf(v ir.Value) string {
	def, t := g.defs[v], g.typeOf(v).Bits()
	if def == nil || def.Op != ir.Abs && def.Op != ir.Neg {
		return g.register(v)
	}
	sign := int64(-1) << (8*t.Size() - 1)
	if def.Op == ir.Abs {
		return g.compute(t, mnemonics[ir.And][t], g.bitsOf(def.Args[0]), literal(t, ^sign))
	}
	return g.compute(t, mnemonics[ir.Xor][t], g.bitsOf(def.Args[0]), literal(t, sign))
}

// narrow returns the low 32 bits of an integer.
func (g *generator) narrow(v ir.Value) string {
	if g.typeOf(v) == ir.I32 {
		return g.name(v)
	}
	return g.compute(ir.I32, "cvt.u32.u64", g.register(v))
}

// widen returns a 32-bit integer that is not negative as type t.
func (g *generator) widen(t ir.Type, x string) string {
	if t == ir.I32 {
		return x
	}
	return g.compute(t, "cvt.u64.u32", x)
}

// quotient divides x by a constant. Since x is below 2³¹, a rounded-up reciprocal of 32 bits is exact.
func (g *generator) quotient(x string, divisor uint32) string {
	shift := bits.Len32(divisor - 1)
	if divisor&(divisor-1) != 0 {
		reciprocal := int64(1)<<(31+shift)/int64(divisor) + 1
		x = g.compute(ir.I32, "mul.hi.u32", x, decimal(reciprocal))
		shift--
	}
	if shift == 0 {
		return x
	}
	return g.compute(ir.I32, "shr.u32", x, decimal(shift))
}
