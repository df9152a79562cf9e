package simd

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

func (l *lowerer) integerOp(in *ir.Instr, x, y vreg) vreg {
	padded := l.wide && l.typeOf(in.Dst) == ir.I32
	wrap := func(v vreg) vreg {
		if padded {
			return l.signExtend(v)
		}
		return v
	}
	switch in.Op {
	case ir.Convert:
		return wrap(x)
	case ir.Add:
		return wrap(l.do(VIntAdd, x, y))
	case ir.Sub:
		return wrap(l.do(VIntSub, x, y))
	case ir.Mul:
		if c, ok := l.known(in.Args[1]); ok {
			return wrap(l.scale(x, c))
		}
		return wrap(l.product(x, y))
	case ir.MulWords:
		return wrap(l.mulWords(x, y, l.typeOf(in.Dst)))
	case ir.Div:
		divisor, _ := l.known(in.Args[1])
		return l.quotient(x, divisor)
	case ir.Min:
		return l.integerExtreme(VIntMin, x, y)
	case ir.Max:
		return l.integerExtreme(VIntMax, x, y)
	case ir.And:
		return l.do(VAnd, x, y)
	case ir.Or:
		return l.do(VOr, x, y)
	case ir.Xor:
		return l.do(VXor, x, y)
	case ir.Not:
		return l.bitwise(VNot, x, VXor, -1)
	case ir.Shl:
		return wrap(l.doImm(VShl, none, x, int(in.Imm)))
	case ir.Shr:
		if padded && in.Imm > 0 {
			x = l.do(VAnd, x, l.splat(1<<32-1))
		}
		return l.doImm(VShr, none, x, int(in.Imm))
	case ir.Eq:
		return l.compareLanes(VEqual, x, y, 0)
	case ir.Ne:
		return l.not(l.compareLanes(VEqual, x, y, 0))
	case ir.Lt:
		return l.compareLanes(VGreater, y, x, 0)
	}
	return l.not(l.compareLanes(VGreater, x, y, 0))
}

// signExtend widens the low halves of 8-byte lanes.
func (l *lowerer) signExtend(x vreg) vreg {
	sign := l.splat(1 << 31)
	return l.do(VIntSub, l.do(VXor, l.do(VAnd, x, l.splat(1<<32-1)), sign), sign)
}

func (l *lowerer) scale(x vreg, c int64) vreg {
	if c > 0 && c&(c-1) == 0 {
		return l.doImm(VShl, none, x, bits.TrailingZeros64(uint64(c)))
	}
	return l.product(x, l.splat(c))
}

func (l *lowerer) product(x, y vreg) vreg {
	if l.has(VIntMul) {
		return l.do(VIntMul, x, y)
	}
	high := func(v vreg) vreg { return l.doImm(VShr64, none, v, 32) }
	cross := l.do(VIntAdd, l.mulHalves(high(x), y), l.mulHalves(x, high(y)))
	return l.do(VIntAdd, l.mulHalves(x, y), l.doImm(VShl64, none, cross, 32))
}

// mulHalves does VMulHalves.
func (l *lowerer) mulHalves(x, y vreg) vreg {
	if l.has(VMulHalves) {
		return l.do(VMulHalves, x, y)
	}
	return l.do(VMulFront, l.pure(VEvenWords, x, x, 0), l.pure(VEvenWords, y, y, 0))
}

func (l *lowerer) mulWords(x, y vreg, t ir.Type) vreg {
	if !l.wide && l.has(VMulFront) {
		return l.do(VOddWords, l.do(VMulFront, x, y), l.do(VMulBack, x, y))
	}
	high := func(v vreg) vreg { return l.doImm(VShr64, none, v, 32) }
	even := l.mulHalves(x, y)
	switch {
	case t == ir.I64:
		return even
	case l.wide:
		return high(even)
	}
	odd := high(l.mulHalves(high(x), high(y)))
	return l.do(VOr, high(even), l.doImm(VShl64, none, odd, 32))
}

func (l *lowerer) quotient(x vreg, divisor int64) vreg {
	factor, shift := reciprocal(divisor)
	divide := func(v vreg) vreg { return l.doImm(VShr64, none, l.mulHalves(v, l.splat(factor)), shift) }
	if l.wide {
		return divide(x)
	}
	odd := divide(l.doImm(VShr64, none, x, 32))
	return l.do(VOr, divide(x), l.doImm(VShl64, none, odd, 32))
}

// integerExtreme does VIntMin or VIntMax.
func (l *lowerer) integerExtreme(op Opcode, x, y vreg) vreg {
	switch {
	case l.has(op):
		return l.do(op, x, y)
	case op == VIntMin:
		return l.blend(l.do(VGreater, x, y), y, x)
	}
	return l.blend(l.do(VGreater, x, y), x, y)
}

// greatest returns the largest lane of x in a general register. It compares only the low 32 bits.
func (l *lowerer) greatest(x vreg) vreg {
	parts := []vreg{x}
	for quad := 1; quad < l.VectorBytes/quadBytes; quad++ {
		parts = append(parts, l.doImm(VExtractQuad, x, none, quad))
	}
	for len(parts) > 1 {
		parts = append(parts[2:], l.do(VIntMax32, parts[0], parts[1]))
	}
	x = l.do(VIntMax32, parts[0], l.do(VSwapHalves, parts[0], parts[0]))
	if !l.wide {
		x = l.do(VIntMax32, x, l.do(VSwapWords, x, x))
	}
	return l.do(LoadSigned32, none, l.value(generalClass, inst{op: VToGeneral32, src: [3]vreg{x}}))
}
