package simd

import "github.com/manymat/manymat/internal/ir"

// vector returns v in a vector register or, for a mask, wherever the machine keeps those.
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
	case isMask && l.hasMasks():
		return l.once(expression{op: MaskFromGeneral, x: r}, func() vreg {
			return l.value(maskClass, inst{op: MaskFromGeneral, src: [3]vreg{none, l.do(And, r, l.integer(l.allLanes()))}})
		})
	}
	// Unrolled loops want i, i+1, ...: an addition is cheaper than another broadcast.
	if def := l.defs[v]; def.Op == ir.Add && l.typeOf(v).Size() == l.laneBytes() && l.defs[def.Args[0]].Op == ir.For {
		if c, ok := l.known(def.Args[1]); ok {
			return l.pure(VIntAdd, l.vector(def.Args[0]), l.splat(c), 0)
		}
	}
	return l.broadcast(r)
}

func (l *lowerer) broadcast(x vreg) vreg {
	return l.once(expression{op: VBroadcast, x: x}, func() vreg {
		if l.has(VSpread) {
			return l.value(vectorClass, inst{op: VSpread, src: [3]vreg{none, x}})
		}
		return l.do(VBroadcast, none, l.value(vectorClass, inst{op: VFromGeneral, src: [3]vreg{none, x}}))
	})
}

var (
	floatOpcodes = [...]Opcode{
		ir.Add: VAdd, ir.Sub: VSub, ir.Mul: VMul, ir.Div: VDiv, ir.Min: VMin, ir.Max: VMax, ir.FMA: VFMA, ir.FNMA: VFNMA,
	}
	// The conditions for exchanged operands.
	mirrored = [...]Condition{ir.Eq: Equal, ir.Ne: NotEqual, ir.Lt: Greater, ir.Le: GreaterEqual}
)

func (l *lowerer) vectorOp(in *ir.Instr) vreg {
	switch in.Op {
	case ir.Lane:
		l.lane = l.ramp(0, 1)
		return l.lane
	case ir.OwnItem:
		last := l.broadcast(l.sum(l.live(), l.integer(-1)))
		return l.once(expression{op: VIntMin, x: last}, func() vreg { return l.integerExtreme(VIntMin, l.ramp(0, 1), last) })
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
		return l.do(VSqrt, none, x)
	case ir.Neg:
		return l.bitwise(VNeg, x, VXor, sign)
	case ir.Abs:
		return l.bitwise(VAbs, x, VAnd, ^sign)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		if l.virtuals[x].fixed {
			return l.compareLanes(VCmp, y, x, mirrored[op])
		}
		return l.compareLanes(VCmp, x, y, conditions[op])
	}
	switch {
	case op == ir.Min && !l.has(VMin):
		return l.blend(l.compareLanes(VCmp, x, y, Less), x, y)
	case op == ir.Max && !l.has(VMax):
		return l.blend(l.compareLanes(VCmp, x, y, Greater), x, y)
	}
	if src[2] == none && l.virtuals[x].fixed && l.virtuals[y].fixed {
		return l.pure(floatOpcodes[op], x, y, 0)
	}
	return l.value(vectorClass, inst{op: floatOpcodes[op], src: src})
}

// bitwise does op on x if the machine has it, and otherwise the equivalent with a constant.
func (l *lowerer) bitwise(op Opcode, x vreg, equivalent Opcode, constant int64) vreg {
	if l.has(op) {
		return l.do(op, none, x)
	}
	return l.do(equivalent, x, l.splat(constant))
}
