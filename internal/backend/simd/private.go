package simd

import "github.com/manymat/manymat/internal/ir"

// privateElements returns the length of the private array. Element e of all lanes is one vector.
func (l *lowerer) privateElements() int {
	for i := range l.p.Code {
		if m := l.p.Code[i].Mem; m != nil && m.Space == ir.Private {
			return l.p.PrivateBytes / m.Elem.Size()
		}
	}
	return 0
}

// column is where each lane finds the first element of a run in private memory.
type column struct {
	at address
	// If lanes differ, a machine with VGather has indices: the lanes that each lane adds. Another has
	// a register for each lane, numbered on from offsets: the bytes that it adds.
	indices, offsets vreg
}

func (l *lowerer) private(in *ir.Instr) {
	m, mask := in.Mem, none
	if m.Mask != ir.None {
		mask = l.vector(m.Mask)
	}
	c := l.locate(l.indexOf(m), mask, len(m.Values))
	for _, v := range m.Values {
		if in.Op == ir.Load {
			l.regs[v] = l.gather(c)
			if mask != none {
				l.regs[v] = l.blend(mask, l.regs[v], l.splat(0))
			}
		} else {
			x := l.vector(v)
			if m.Elem.Size() < l.typeOf(v).Size() {
				x = l.signExtend(x)
			}
			if mask != none {
				x = l.blend(mask, x, l.gather(c))
			}
			l.scatter(c, x)
		}
		c.at = c.at.plus(l.VectorBytes)
	}
}

// locate finds a run of count elements. Lanes outside the mask, whose index may be wild, get a
// place that exists.
func (l *lowerer) locate(x index, mask vreg, count int) column {
	size := l.VectorBytes
	start := address{base: frame}.plus(privateStart)
	if x.varying.value != none && mask != none {
		rest := l.pointer(address{base: l.advance(l.integer(0), x.uniform, 1)}.plus(x.constant))
		whole := l.do(VIntAdd, l.scale(x.varying.value, int64(x.varying.factor)), l.broadcast(rest))
		return l.spread(start, term{l.blend(mask, whole, l.splat(0)), 1})
	}

	at := start.plus(x.constant * size)
	switch {
	case x.varying.value == none:
	case len(x.uniform) > 0 && l.has(VGather) && !l.wide:
		// These indices wrap at 32 bits and the base does not, so terms that may cancel must meet in the indices.
		c := l.spread(at, x.varying)
		c.indices = l.pure(VIntAdd, c.indices, l.broadcast(l.advance(l.integer(0), x.uniform, l.lanes())), 0)
		return c
	default:
		at.base = l.advance(frame, x.uniform, size)
		return l.spread(at, x.varying)
	}

	at = l.displaced(frame, x.uniform, size).plus(int(at.disp))
	if mask != none && (len(x.uniform) > 0 || x.constant < 0 || int(at.disp)+count*size > l.staging) {
		wanted, safe := l.pointer(at), l.pointer(start)
		return column{at: address{base: l.doImm(Choose, safe, wanted, int(l.testLanes(mask)))}}
	}
	return column{at: at}
}

// spread returns the column in which each lane adds its own t to at.
func (l *lowerer) spread(at address, t term) column {
	c := column{at: at}
	if l.has(VGather) {
		c.indices = l.once(expression{op: VGather, x: t.value, imm: int64(t.factor)}, func() vreg {
			return l.do(VIntAdd, l.scale(t.value, int64(t.factor*l.lanes())), l.ramp(0, 1))
		})
		return c
	}
	// perLane returns the first of the consecutive registers that f gives for the lanes.
	perLane := func(f func(lane int) vreg) vreg {
		first := f(0)
		for lane := 1; lane < l.lanes(); lane++ {
			f(lane)
		}
		return first
	}
	numbers := l.once(expression{op: LoadSigned32, x: t.value}, func() vreg {
		l.write(VStore, l.stage(0), t.value, 0)
		return perLane(func(lane int) vreg { return l.readLane(l.stage(0).plus(lane * l.laneBytes())) })
	})
	c.offsets = l.once(expression{op: MulImm, x: t.value, imm: int64(t.factor)}, func() vreg {
		return perLane(func(lane int) vreg { return l.doImm(MulImm, none, numbers+vreg(lane), t.factor*l.VectorBytes) })
	})
	return c
}

func (l *lowerer) gather(c column) vreg {
	switch {
	case c.indices != none:
		return l.value(vectorClass, l.eachLane(VGather, c, l.splat(0)))
	case c.offsets == none:
		return l.read(vectorClass, VLoad, none, c.at, 0)
	case !l.has(VTakeLane):
		return l.loadRun(l.elementsOf(c), l.laneBytes(), 1)[0]
	}
	x := l.read(vectorClass, VLoad, none, c.of(0), 0)
	for lane := 1; lane < l.lanes(); lane++ {
		x = l.doImm(VTakeLane, x, l.read(vectorClass, VLoad, none, c.of(lane), 0), lane)
	}
	return x
}

func (l *lowerer) scatter(c column, x vreg) {
	switch {
	case c.indices != none:
		l.emit(l.eachLane(VScatter, c, x))
	case c.offsets == none:
		l.write(VStore, c.at, x, 0)
	default:
		l.storeRun(l.elementsOf(c), l.laneBytes(), []vreg{x})
	}
}

// elementsOf returns the address of each lane's element.
func (l *lowerer) elementsOf(c column) []address {
	lanes := make([]address, l.lanes())
	for lane := range lanes {
		lanes[lane] = c.of(lane).plus(lane * l.laneBytes())
	}
	return lanes
}

// of returns the address of the vector in which a lane's element lies.
func (c column) of(lane int) address {
	c.at.index = c.offsets + vreg(lane)
	return c.at
}

// eachLane returns a VGather or VScatter, with a fresh mask for it to clear.
func (l *lowerer) eachLane(op Opcode, c column, x vreg) inst {
	c.at.index, c.at.shift = c.indices, l.laneShift()
	return inst{op: op, src: [3]vreg{x, memory, l.do(MaskLoad, none, l.constantMask(true))}, at: c.at}
}
