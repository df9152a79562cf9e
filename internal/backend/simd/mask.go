package simd

import "github.com/manymat/manymat/internal/ir"

// maskOpcodes are the instructions for masks, which a machine keeps in vectors or in registers of their own.
type maskOpcodes struct {
	class                             class
	and, andNot, or, xor, test, signs Opcode
	blend, store                      Opcode
}

var (
	vectorMasks   = maskOpcodes{vectorClass, VAnd, VAndNot, VOr, VXor, VTest, VSigns, VBlend, VStoreUnder}
	registerMasks = maskOpcodes{maskClass, MaskAnd, MaskAndNot, MaskOr, MaskXor, MaskTest, MaskToGeneral, VBlendMasked, VStoreMasked}
)

func (t *target) hasMasks() bool { return t.Masks != 0 }

func (t *target) masks() *maskOpcodes {
	if t.hasMasks() {
		return &registerMasks
	}
	return &vectorMasks
}

// allLanes returns an integer with a bit for each lane.
func (t *target) allLanes() int64 { return 1<<t.lanes() - 1 }

func (l *lowerer) constantMask(on bool) vreg {
	ones := -int64(bit(on))
	if l.hasMasks() {
		return l.word(maskClass, ones&l.allLanes())
	}
	return l.splat(ones)
}

func (l *lowerer) compareLanes(op Opcode, x, y vreg, when Condition) vreg {
	return l.value(l.masks().class, inst{op: op, src: [3]vreg{x, y}, imm: int32(when)})
}

func (l *lowerer) not(mask vreg) vreg {
	if l.hasMasks() {
		return l.do(MaskXor, mask, l.constantMask(true))
	}
	return l.bitwise(VNot, mask, VXor, -1)
}

// negation returns the mask of which v is the opposite, if v is made by Not.
func (l *lowerer) negation(v ir.Value) (ir.Value, bool) {
	return l.defs[v].Args[0], l.defs[v].Op == ir.Not
}

func (l *lowerer) maskOp(in *ir.Instr, x, y vreg) vreg {
	ops := l.masks()
	switch in.Op {
	case ir.And:
		if x == l.constantMask(true) {
			return y
		}
		if m, ok := l.negation(in.Args[0]); ok {
			return l.do(ops.andNot, l.vector(m), y)
		}
		if m, ok := l.negation(in.Args[1]); ok {
			return l.do(ops.andNot, l.vector(m), x)
		}
		return l.do(ops.and, x, y)
	case ir.Or:
		return l.do(ops.or, x, y)
	case ir.Xor:
		return l.do(ops.xor, x, y)
	}
	return l.not(x)
}

// testLanes sets the flags, and returns the condition that the mask holds in some lane.
func (l *lowerer) testLanes(mask vreg) Condition {
	l.emit(inst{op: l.masks().test, src: [3]vreg{mask, mask}})
	return NotEqual
}

// laneBits returns a mask as an integer with a bit for each lane.
func (l *lowerer) laneBits(mask vreg) vreg {
	return l.value(generalClass, inst{op: l.masks().signs, src: [3]vreg{none, mask}})
}

func (l *lowerer) selection(mask, yes, no ir.Value) vreg {
	if m, ok := l.negation(mask); ok {
		mask, yes, no = m, no, yes
	}
	return l.blend(l.vector(mask), l.vector(yes), l.vector(no))
}

func (l *lowerer) blend(mask, yes, no vreg) vreg {
	if l.virtuals[mask].fixed {
		if mask == l.constantMask(true) {
			return yes
		}
		return no
	}
	if !l.hasMasks() && (l.virtuals[yes].fixed || l.virtuals[no].fixed) {
		switch l.splat(0) {
		case no:
			return l.do(VAnd, mask, yes)
		case yes:
			return l.do(VAndNot, mask, no)
		}
	}
	return l.value(vectorClass, inst{op: l.masks().blend, src: [3]vreg{no, yes, mask}})
}
