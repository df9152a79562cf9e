package simd

import "github.com/manymat/manymat/internal/ir"

// alongLanes does a global access whose lanes lie a constant number of elements apart, as they do when a
// vector runs along a row.
func (l *lowerer) alongLanes(in *ir.Instr, start address, step int) {
	m := in.Mem
	if step == 1 && len(m.Values) == 1 && (m.Mask == ir.None || l.has(l.masks().store)) {
		l.wholeVector(in, start)
		return
	}
	lanes := make([]address, l.lanes())
	for lane := range lanes {
		lanes[lane] = start.plus(lane * step * l.laneBytes())
	}
	if m.Mask != ir.None {
		l.divert(in, lanes)
	}
	l.runs(in, lanes)
	for _, v := range m.Values {
		if in.Op == ir.Load && m.Mask != ir.None {
			l.regs[v] = l.blend(l.vector(m.Mask), l.regs[v], l.splat(0))
		}
	}
}

// divert sends the lanes outside the mask of an access to the staging area.
func (l *lowerer) divert(in *ir.Instr, lanes []address) {
	l.stage(len(in.Mem.Values))
	chosen, spare := l.laneBits(l.vector(in.Mem.Mask)), l.pointer(l.stage(1))
	for lane, at := range lanes {
		wanted := l.read(generalClass, Lea, none, at, 0)
		l.emit(inst{op: BitTest, src: [3]vreg{l.integer(int64(lane)), chosen}})
		lanes[lane] = address{base: l.doImm(Choose, wanted, spare, int(NoCarry))}
	}
}

func (l *lowerer) wholeVector(in *ir.Instr, at address) {
	v, mask := in.Mem.Values[0], none
	if in.Mem.Mask != ir.None {
		mask = l.vector(in.Mem.Mask)
	}
	switch {
	case in.Op == ir.Store && mask == none:
		l.write(VStore, at, l.vector(v), 0)
	case in.Op == ir.Store:
		l.emit(inst{op: l.masks().store, src: [3]vreg{l.vector(v), memory, mask}, at: at})
	case mask == none:
		l.regs[v] = l.read(vectorClass, VLoad, none, at, 0)
	case l.has(VLoadUnder):
		l.regs[v] = l.read(vectorClass, VLoadUnder, mask, at, 0)
	default: // A blend does not touch the memory of the lanes that it leaves out.
		l.regs[v] = l.value(vectorClass, inst{op: VBlendMasked, src: [3]vreg{l.splat(0), memory, mask}, at: at})
	}
}
