package amd64

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// vector returns v in a vector register or, for a mask on AVX-512, in a mask register.
func (l *lowerer) vector(v ir.Value) vreg {
	isMask := l.typeOf(v) == ir.Mask
	if x, ok := l.known(v); ok {
		if isMask {
			return l.constantMask(x != 0)
		}
		return l.splat(x)
	}
	r := l.regs[v]
	switch {
	case l.virtuals[r].class != generalClass:
		return r
	case isMask && l.isa == AVX512:
		return l.once(expression{op: kfromGeneral, x: r}, func() vreg {
			return l.value(maskClass, inst{op: kfromGeneral, src: [3]vreg{none, l.do(and, r, l.integer(l.allLanes()))}})
		})
	}
	// Unrolled loops want i, i+1, ...: an addition is cheaper than another broadcast.
	if def := l.defs[v]; def.Op == ir.Add && l.typeOf(v).Size() == l.laneBytes() && l.defs[def.Args[0]].Op == ir.For {
		if c, ok := l.known(def.Args[1]); ok {
			return l.pure(viadd, l.vector(def.Args[0]), l.splat(c), 0)
		}
	}
	return l.broadcast(r)
}

func (l *lowerer) broadcast(x vreg) vreg {
	return l.once(expression{op: vbroadcast, x: x}, func() vreg {
		return l.do(vbroadcast, none, l.value(vectorClass, inst{op: vfromGeneral, src: [3]vreg{none, x}}))
	})
}

var (
	floatOpcodes = [...]opcode{
		ir.Add: vadd, ir.Sub: vsub, ir.Mul: vmul, ir.Div: vdiv, ir.Min: vmin, ir.Max: vmax, ir.FMA: vfma, ir.FNMA: vfnma,
	}
	// The predicates of vcmp, and those for exchanged operands. None signals.
	predicates = [...][2]int{ir.Eq: {0x00, 0x00}, ir.Ne: {0x04, 0x04}, ir.Lt: {0x11, 0x1e}, ir.Le: {0x12, 0x1d}}
)

func (l *lowerer) vectorOp(in *ir.Instr) vreg {
	switch in.Op {
	case ir.Lane:
		l.lane = l.ramp(0, 1)
		return l.lane
	case ir.OwnItem:
		last := l.broadcast(l.sum(l.live(), l.integer(-1)))
		return l.once(expression{op: vimin, x: last}, func() vreg { return l.integerExtreme(vimin, l.ramp(0, 1), last) })
	case ir.Bitcast:
		return l.vector(in.Args[0])
	case ir.Select:
		return l.selection(in.Args[0], in.Args[1], in.Args[2])
	}
	var src [3]vreg
	for i, v := range in.Args {
		if v != ir.None {
			src[i] = l.vector(v)
		}
	}
	switch t := l.typeOf(in.Args[0]); {
	case t == ir.Mask:
		return l.maskOp(in, src[0], src[1])
	case t.IsFloat():
		return l.floatOp(in.Op, src)
	}
	return l.integerOp(in, src[0], src[1])
}

func (l *lowerer) floatOp(op ir.Op, src [3]vreg) vreg {
	x, y := src[0], src[1]
	sign := int64(-1) << (8*l.laneBytes() - 1)
	switch op {
	case ir.Sqrt:
		return l.do(vsqrt, none, x)
	case ir.Neg:
		return l.do(vxor, x, l.splat(sign))
	case ir.Abs:
		return l.do(vand, x, l.splat(^sign))
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		if l.virtuals[x].fixed {
			return l.compareLanes(vcmp, y, x, predicates[op][1])
		}
		return l.compareLanes(vcmp, x, y, predicates[op][0])
	}
	if src[2] == none && l.virtuals[x].fixed && l.virtuals[y].fixed {
		return l.pure(floatOpcodes[op], x, y, 0)
	}
	return l.value(vectorClass, inst{op: floatOpcodes[op], src: src})
}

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
		return wrap(l.do(viadd, x, y))
	case ir.Sub:
		return wrap(l.do(visub, x, y))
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
		return l.integerExtreme(vimin, x, y)
	case ir.Max:
		return l.integerExtreme(vimax, x, y)
	case ir.And:
		return l.do(vand, x, y)
	case ir.Or:
		return l.do(vor, x, y)
	case ir.Xor:
		return l.do(vxor, x, y)
	case ir.Not:
		return l.do(vxor, x, l.splat(-1))
	case ir.Shl:
		return wrap(l.doImm(vshl, none, x, int(in.Imm)))
	case ir.Shr:
		if padded && in.Imm > 0 {
			x = l.do(vand, x, l.splat(1<<32-1))
		}
		return l.doImm(vshr, none, x, int(in.Imm))
	case ir.Eq:
		return l.compareLanes(vequal, x, y, 0)
	case ir.Ne:
		return l.not(l.compareLanes(vequal, x, y, 0))
	case ir.Lt:
		return l.compareLanes(vgreater, y, x, 0)
	}
	return l.not(l.compareLanes(vgreater, x, y, 0))
}

// signExtend widens the low halves of 8-byte lanes.
func (l *lowerer) signExtend(x vreg) vreg {
	sign := l.splat(1 << 31)
	return l.do(visub, l.do(vxor, l.do(vand, x, l.splat(1<<32-1)), sign), sign)
}

// lacksWideIntegers reports whether vimul, vimin and vimax are missing.
func (t target) lacksWideIntegers() bool { return t.wide && t.isa == AVX2 }

func (l *lowerer) scale(x vreg, c int64) vreg {
	if c > 0 && c&(c-1) == 0 {
		return l.doImm(vshl, none, x, bits.TrailingZeros64(uint64(c)))
	}
	return l.product(x, l.splat(c))
}

func (l *lowerer) product(x, y vreg) vreg {
	if !l.lacksWideIntegers() {
		return l.do(vimul, x, y)
	}
	high := func(v vreg) vreg { return l.doImm(vshr64, none, v, 32) }
	cross := l.do(viadd, l.do(vmulHalves, high(x), y), l.do(vmulHalves, x, high(y)))
	return l.do(viadd, l.do(vmulHalves, x, y), l.doImm(vshl64, none, cross, 32))
}

func (l *lowerer) mulWords(x, y vreg, t ir.Type) vreg {
	high := func(v vreg) vreg { return l.doImm(vshr64, none, v, 32) }
	even := l.do(vmulHalves, x, y)
	switch {
	case t == ir.I64:
		return even
	case l.wide:
		return high(even)
	}
	odd := high(l.do(vmulHalves, high(x), high(y)))
	return l.do(vor, high(even), l.doImm(vshl64, none, odd, 32))
}

func (l *lowerer) quotient(x vreg, divisor int64) vreg {
	factor, shift := reciprocal(divisor)
	divide := func(v vreg) vreg { return l.doImm(vshr64, none, l.do(vmulHalves, v, l.splat(factor)), shift) }
	if l.wide {
		return divide(x)
	}
	odd := divide(l.doImm(vshr64, none, x, 32))
	return l.do(vor, divide(x), l.doImm(vshl64, none, odd, 32))
}

// integerExtreme does vimin or vimax.
func (l *lowerer) integerExtreme(op opcode, x, y vreg) vreg {
	switch {
	case !l.lacksWideIntegers():
		return l.do(op, x, y)
	case op == vimin:
		return l.blend(l.do(vgreater, x, y), y, x)
	}
	return l.blend(l.do(vgreater, x, y), x, y)
}

// greatest returns the largest lane of x in a general register. It compares only the low 32 bits.
func (l *lowerer) greatest(x vreg) vreg {
	parts := []vreg{x}
	for quad := 1; quad < l.isa.VectorBytes()/quadBytes; quad++ {
		parts = append(parts, l.doImm(vextractQuad, x, none, quad))
	}
	for len(parts) > 1 {
		parts = append(parts[2:], l.do(vimax32, parts[0], parts[1]))
	}
	x = l.do(vimax32, parts[0], l.doImm(vshuffle4, parts[0], parts[0], 0b01_00_11_10))
	if !l.wide {
		x = l.do(vimax32, x, l.doImm(vshuffle4, x, x, 0b10_11_00_01))
	}
	return l.do(loadSigned32, none, l.value(generalClass, inst{op: vtoGeneral32, src: [3]vreg{x}}))
}
