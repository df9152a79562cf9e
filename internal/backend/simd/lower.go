package simd

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// lowerer translates a program. Uniform integers and the masks made from them live in general
// registers, sign-extended, a mask being 0 or -1. Everything else lives in vectors, where an I32 in
// an 8-byte lane is sign-extended too.
type lowerer struct {
	emitter
	p       *ir.Program
	defs    []*ir.Instr
	regs    []vreg // for each value that is not a constant
	holds   []vreg // for each variable, the constant that it is sure to hold, if any
	first   vreg   // the block's first item
	lane    vreg   // the lanes' numbers, once the program has asked for them
	ranges  []interval
	closers []func()
	staging int // the offset in the frame of the vectors through which single lanes are reached
}

func lower(p *ir.Program, t *target) (*function, error) {
	n := len(p.Values)
	l := &lowerer{emitter: newEmitter(t), p: p, defs: make([]*ir.Instr, n), regs: make([]vreg, n), holds: make([]vreg, n)}
	l.ranges = ranges(p)
	l.virtuals = append(make([]virtual, 0, 2*n+64), l.virtuals...)
	l.staging = privateStart + l.privateElements()*t.VectorBytes
	l.frameBytes = l.staging
	if !isSmall(int64(l.staging)) {
		return nil, fmt.Errorf("%d bytes of private memory are too many", p.PrivateBytes)
	}

	var h Header
	l.first = l.openCounted(l.field(unsafe.Offsetof(h.First)), l.field(unsafe.Offsetof(h.End)), p.Lanes, true)
	l.findStreams()
	l.pauseIfAsked()
	lookouts := l.lookouts()
	for i := range p.Code {
		in := &p.Code[i]
		if err := l.check(in); err != nil {
			return nil, fmt.Errorf("instruction %d (%v): %w", i, in.Op, err)
		}
		in.EachDef(func(v ir.Value) { l.defs[v] = in })
		if l.instruction(i); lookouts[i] {
			l.pauseIfAsked()
		}
	}
	l.closeRegion()
	return l.finish(), nil
}

// check returns an error if in is something that a vector cannot do.
func (l *lowerer) check(in *ir.Instr) (err error) {
	switch {
	case in.Op.CrossesLanes() || in.Op == ir.AtomicAdd:
		return errors.New("CPU kernels do not have this operation")
	case in.Mem != nil && in.Mem.Space == ir.Shared:
		return errors.New("CPU kernels have no shared memory")
	case in.Op == ir.For && !isSmall(in.Imm):
		return fmt.Errorf("the step %d is too large", in.Imm)
	case in.Op == ir.Lane || in.Op == ir.OwnItem || in.Op == ir.Convert && l.typeOf(in.Dst) == ir.I32:
		return nil // the result fits any lane
	}
	fits := func(v ir.Value) {
		if t := l.typeOf(v); t.IsFloat() && t.Size() != l.laneBytes() || t.Size() > l.laneBytes() {
			err = fmt.Errorf("%v does not suit lanes of %d bytes", t, l.laneBytes())
		}
	}
	switch {
	case in.Op == ir.Load, in.Op == ir.Store && in.Mem.Space == ir.Private:
		fits(in.Mem.Values[0])
	case in.Dst != ir.None && !l.isScalar(in):
		fits(in.Dst)
		in.EachUse(fits)
	}
	return err
}

func (l *lowerer) typeOf(v ir.Value) ir.Type { return l.p.Values[v].Type }

// isScalar reports whether in is done in general registers.
func (l *lowerer) isScalar(in *ir.Instr) bool {
	return l.p.Values[in.Dst].Uniform && !l.typeOf(in.Dst).IsFloat() && !l.typeOf(in.Args[0]).IsFloat()
}

// known returns the Imm of v, if v is a constant.
func (l *lowerer) known(v ir.Value) (int64, bool) {
	if def := l.defs[v]; def != nil && def.Op == ir.Const {
		return def.Imm, true
	}
	return 0, false
}

func (l *lowerer) instruction(i int) {
	in := &l.p.Code[i]
	if in.Op.Opens() && in.Op != ir.If {
		l.forgetAssigned(i, 1)
	} else if in.Op == ir.End {
		l.forgetAssigned(i, -1)
	}
	switch in.Op {
	case ir.Const, ir.Barrier, ir.Await, ir.Yield:
	case ir.Move:
		l.move(in.Dst, in.Args[0])
	case ir.Load, ir.Store:
		if in.Mem.Space == ir.Private {
			l.private(in)
		} else {
			l.global(in)
		}
	case ir.Greatest:
		l.regs[in.Dst] = l.greatest(l.vector(in.Args[0]))
	case ir.Prefetch:
		block, _ := l.buffer(int(in.Imm))
		x := l.indexOf(&ir.Access{Address: ir.Address{Offset: in.Args[0]}})
		l.emit(inst{op: PrefetchLine, src: [3]vreg{none, memory}, at: address{base: l.advance(block, x.uniform, 1)}.plus(x.constant)})
	case ir.If:
		l.openRegion(&region{again: Never, rare: in.Imm != 0}, l.anyLane(in.Args[0]), nil)
	case ir.For:
		l.regs[in.Dst] = l.openCounted(l.scalar(in.Args[0]), l.scalar(in.Args[1]), int(in.Imm), false)
		l.scopes[l.depth].turns = l.turns(in)
	case ir.Loop:
		l.openRegion(&region{again: Always, turns: float64(in.Imm)}, nil, nil)
	case ir.While:
		l.testLanes(l.vector(in.Args[0]))
		l.emit(inst{op: exit, imm: l.scopes[l.depth].number})
	case ir.End:
		l.closeRegion()
	default:
		if l.isScalar(in) {
			l.regs[in.Dst] = l.scalarOp(in)
		} else {
			l.regs[in.Dst] = l.vectorOp(in)
		}
	}
}

// move reads or assigns a variable. One that is sure to hold a constant is not read.
func (l *lowerer) move(dst, src ir.Value) {
	if l.regs[dst] == none && l.holds[src] != none {
		l.regs[dst] = l.holds[src]
		return
	}
	x := l.vector(src)
	if l.regs[dst] == none {
		l.regs[dst] = l.newVirtual(l.virtuals[x].class)
	}
	l.assign(l.regs[dst], x)
	if l.holds[dst] = none; l.virtuals[x].fixed {
		l.holds[dst] = x
	}
}

// forgetAssigned forgets what the variables hold that a region assigns. It walks in the given
// direction from instruction i, which is one end of the region.
func (l *lowerer) forgetAssigned(i, direction int) {
	for depth := 0; ; i += direction {
		switch in := &l.p.Code[i]; {
		case in.Op == ir.Move:
			l.holds[in.Dst] = none
		case in.Op.Opens():
			depth++
		case in.Op == ir.End:
			depth--
		}
		if depth == 0 {
			return
		}
	}
}

// openRegion starts a region whose last instructions are those of last, unless that is nil.
func (l *lowerer) openRegion(r *region, test func() Condition, last func()) {
	l.open(r, test)
	l.closers = append(l.closers, last)
}

func (l *lowerer) closeRegion() {
	if last := l.closers[len(l.closers)-1]; last != nil {
		last()
	}
	l.closers = l.closers[:len(l.closers)-1]
	l.close()
}

// openCounted starts a loop that is tested at its end, and returns its counter. Unless it is sure
// to run, it is also tested before its start.
func (l *lowerer) openCounted(start, limit vreg, step int, sure bool) vreg {
	r := &region{again: Less}
	if step < 0 {
		r.again = Greater
	}
	if x, ok := l.small(start); ok {
		y, ok := l.small(limit)
		sure = ok && x != y && x < y == (step > 0)
	}
	var counter vreg
	l.openRegion(r, func() Condition {
		counter = l.newVirtual(generalClass)
		if l.assign(counter, start); sure {
			return Always
		}
		l.compare(counter, limit)
		return r.again
	}, func() {
		l.emit(inst{op: Lea, dst: counter, src: [3]vreg{none, memory}, at: address{base: counter}.plus(step)})
		l.compare(counter, limit)
	})
	return counter
}

// anyLane returns a test of whether the mask holds in any lane.
func (l *lowerer) anyLane(mask ir.Value) func() Condition {
	def := l.defs[mask]
	if !l.isScalar(def) {
		v := l.vector(mask)
		return func() Condition { return l.testLanes(v) }
	}
	x, y, when := l.comparison(mask)
	return func() Condition {
		l.compare(x, y)
		return when
	}
}
