package amd64

import "github.com/manymat/manymat/internal/ir"

// maskOpcodes are the instructions for masks. AVX2 keeps a mask in a vector, as lanes of all zeros
// or all ones. AVX-512 keeps it in a mask register, whose bits beyond the last lane are zero.
type maskOpcodes struct {
	class                             class
	and, andNot, or, xor, test, signs opcode
	blend, store                      opcode
}

var masksOf = [...]maskOpcodes{
	AVX2:   {vectorClass, vand, vandNot, vor, vxor, vtest, vsigns, vblend, vstoreUnder},
	AVX512: {maskClass, kand, kandNot, kor, kxor, ktest, ktoGeneral, vblendMasked, vstoreMasked},
}

func (t target) masks() *maskOpcodes { return &masksOf[t.isa] }

// allLanes returns an integer with a bit for each lane.
func (t target) allLanes() int64 { return 1<<t.lanes() - 1 }

func (l *lowerer) constantMask(on bool) vreg {
	ones := -int64(bit(on))
	if l.isa == AVX512 {
		return l.word(maskClass, ones&l.allLanes())
	}
	return l.splat(ones)
}

func (l *lowerer) compareLanes(op opcode, x, y vreg, predicate int) vreg {
	return l.value(l.masks().class, inst{op: op, src: [3]vreg{x, y}, imm: int32(predicate)})
}

func (l *lowerer) not(mask vreg) vreg { return l.do(l.masks().xor, mask, l.constantMask(true)) }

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
func (l *lowerer) testLanes(mask vreg) condition {
	l.emit(inst{op: l.masks().test, src: [3]vreg{mask, mask}})
	return notEqual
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
	if l.isa == AVX2 && (l.virtuals[yes].fixed || l.virtuals[no].fixed) {
		switch l.splat(0) {
		case no:
			return l.do(vand, mask, yes)
		case yes:
			return l.do(vandNot, mask, no)
		}
	}
	return l.value(vectorClass, inst{op: l.masks().blend, src: [3]vreg{no, yes, mask}})
}
