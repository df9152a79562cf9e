package simd

import (
	"math/bits"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// scalar returns the uniform value v in a general register.
func (l *lowerer) scalar(v ir.Value) vreg {
	if x, ok := l.known(v); ok {
		if l.typeOf(v) == ir.Mask {
			x = -x
		}
		return l.integer(x)
	}
	r := l.regs[v]
	switch {
	case l.virtuals[r].class == generalClass:
		return r
	case l.typeOf(v) == ir.Mask:
		return l.once(expression{op: VSigns, x: r}, func() vreg {
			no, yes := l.integer(0), l.integer(-1)
			return l.doImm(Choose, no, yes, int(l.testLanes(r)))
		})
	}
	return l.once(expression{op: VStore, x: r}, func() vreg {
		l.write(VStore, l.stage(0), r, 0)
		return l.readLane(l.stage(0))
	})
}

// stage returns the address of vector i of the staging area. Number 0 is for hoisted code.
func (l *lowerer) stage(i int) address {
	offset := l.staging + i*l.VectorBytes
	l.frameBytes = max(l.frameBytes, offset+l.VectorBytes)
	return address{base: frame}.plus(offset)
}

// readLane loads an integer as wide as a lane.
func (l *lowerer) readLane(at address) vreg { return l.readInteger(at, l.laneBytes()) }

func (l *lowerer) readInteger(at address, size int) vreg {
	if size == 8 {
		return l.read(generalClass, Load, none, at, 0)
	}
	return l.read(generalClass, LoadSigned32, none, at, 0)
}

func (l *lowerer) writeInteger(at address, x vreg, size int) {
	if size == 8 {
		l.write(Store, at, x, 0)
	} else {
		l.write(Store32, at, x, 0)
	}
}

func (l *lowerer) live() vreg { return l.field(unsafe.Offsetof(Header{}.Live)) }

var (
	scalarOpcodes = map[ir.Op]Opcode{ir.And: And, ir.Or: Or, ir.Xor: Xor}
	conditions    = map[ir.Op]Condition{ir.Eq: Equal, ir.Ne: NotEqual, ir.Lt: Less, ir.Le: LessEqual}
)

func (l *lowerer) scalarOp(in *ir.Instr) vreg {
	var x, y vreg
	if in.Args[0] != ir.None {
		x = l.scalar(in.Args[0])
	}
	if in.Args[1] != ir.None {
		y = l.scalar(in.Args[1])
	}
	narrow := l.typeOf(in.Dst) == ir.I32
	wrap := func(v vreg) vreg {
		if narrow {
			return l.pure(LoadSigned32, none, v, 0)
		}
		return v
	}

	switch in.Op {
	case ir.Param:
		return l.field(unsafe.Offsetof(Header{}.Args.Params) + 8*uintptr(in.Imm))
	case ir.First:
		return wrap(l.first)
	case ir.Live:
		return l.live()
	case ir.Convert:
		return wrap(x)
	case ir.Add:
		return wrap(l.sum(x, y))
	case ir.Sub:
		return wrap(l.pure(Sub, x, y, 0))
	case ir.Mul:
		if c, ok := l.small(y); ok {
			return wrap(l.pure(MulImm, none, x, c))
		}
		return wrap(l.pure(Mul, x, y, 0))
	case ir.MulWords:
		product := l.pure(Mul, l.pure(Load32, none, x, 0), l.pure(Load32, none, y, 0), 0)
		if narrow {
			return wrap(l.pure(Shr, product, none, 32))
		}
		return product
	case ir.Div:
		divisor, _ := l.known(in.Args[1])
		factor, shift := reciprocal(divisor)
		return l.pure(Shr, l.pure(Mul, x, l.integer(factor), 0), none, shift)
	case ir.Min:
		return l.extreme(x, y, Greater)
	case ir.Max:
		return l.extreme(x, y, Less)
	case ir.And, ir.Or, ir.Xor:
		return l.pure(scalarOpcodes[in.Op], x, y, 0)
	case ir.Not:
		return l.pure(Xor, x, l.integer(-1), 0)
	case ir.Shl:
		return wrap(l.pure(Shl, x, none, int(in.Imm)))
	case ir.Shr:
		if narrow && in.Imm > 0 {
			x = l.pure(Load32, none, x, 0)
		}
		return l.pure(Shr, x, none, int(in.Imm))
	case ir.Select:
		no := l.scalar(in.Args[2])
		p, q, when := l.comparison(in.Args[0])
		l.compare(p, q)
		return l.doImm(Choose, no, y, int(when))
	}
	when := conditions[in.Op]
	return l.once(expression{Cmp, x, y, int64(when)}, func() vreg {
		l.compare(x, y)
		return l.doImm(Choose, l.integer(0), l.integer(-1), int(when))
	})
}

// reciprocal returns numbers for which x/d = x·factor >> shift whenever 0 ≤ x < 2³¹. The factor is below 2³².
func reciprocal(d int64) (factor int64, shift int) {
	shift = 31 + bits.Len64(uint64(d-1))
	return (1<<shift + d - 1) / d, shift
}

// pure is doImm, hoisted and done once.
func (l *lowerer) pure(op Opcode, x, y vreg, imm int) vreg {
	return l.once(expression{op, x, y, int64(imm)}, func() vreg { return l.doImm(op, x, y, imm) })
}

func (l *lowerer) sum(x, y vreg) vreg {
	if c, ok := l.small(y); ok {
		return l.pointer(address{base: x}.plus(c))
	}
	if c, ok := l.small(x); ok {
		return l.pointer(address{base: y}.plus(c))
	}
	return l.pure(Add, x, y, 0)
}

// extreme returns y if x compares to it as the condition says, and else x.
func (l *lowerer) extreme(x, y vreg, replace Condition) vreg {
	return l.once(expression{Choose, x, y, int64(replace)}, func() vreg {
		l.compare(x, y)
		return l.doImm(Choose, x, y, int(replace))
	})
}

func (l *lowerer) compare(x, y vreg) {
	if c, ok := l.small(y); ok {
		l.emit(inst{op: CmpImm, src: [3]vreg{none, x}, imm: int32(c)})
	} else {
		l.emit(inst{op: Cmp, src: [3]vreg{x, y}})
	}
}

// comparison returns two integers, and the condition on them that a uniform mask stands for.
func (l *lowerer) comparison(mask ir.Value) (x, y vreg, when Condition) {
	def := l.defs[mask]
	if when, ok := conditions[def.Op]; ok && l.isScalar(def) {
		return l.scalar(def.Args[0]), l.scalar(def.Args[1]), when
	}
	return l.scalar(mask), l.integer(0), NotEqual
}
