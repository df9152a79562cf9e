package simd

import (
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// bufferFields returns the Addr and the Stride of buffer i.
func (l *lowerer) bufferFields(i int) (addr, stride vreg) {
	at := unsafe.Offsetof(Header{}.Args.Buffers) + uintptr(i)*unsafe.Sizeof(ir.Buffer{})
	stride = l.field(at + unsafe.Offsetof(ir.Buffer{}.Stride))
	return l.field(at + unsafe.Offsetof(ir.Buffer{}.Addr)), stride
}

// buffer returns the address of the block's first item in buffer i, and the buffer's stride.
func (l *lowerer) buffer(i int) (block, stride vreg) {
	addr, stride := l.bufferFields(i)
	if l.isListed(i) {
		return l.pure(Add, l.listed(i, l.integer(0)), addr, 0), stride
	}
	return l.pure(Add, l.pure(Mul, l.first, stride, 0), addr, 0), stride
}

// origin returns the address to which an access adds the distance of its item, and the buffer's stride.
func (l *lowerer) origin(m *ir.Access) (origin, stride vreg) {
	if m.Item != ir.None && l.isListed(m.Buffer) {
		return l.bufferFields(m.Buffer)
	}
	return l.buffer(m.Buffer)
}

// findStreams notes the buffers that are worth prefetching.
func (l *lowerer) findStreams() {
	atOnce, distance := l.lanes(), leastAhead
	if slices.ContainsFunc(l.p.Code, l.visitsItem) { // Such code is quick, and with wide vectors four times as far is better.
		atOnce, distance = 1, max(leastAhead, l.VectorBytes*l.VectorBytes)
	}
	for i, item := range l.extents() {
		if bytes := item * float64(atOnce); l.isListed(i) {
			l.findListedStreams(i)
		} else if l.isList(i) {
			block, _ := l.buffer(i)
			l.addStream(address{base: block}.plus(2*leastAhead), entryBytes*l.lanes())
		} else if bytes >= lineBytes && bytes <= largestStream {
			block, stride := l.buffer(i)
			ahead := (distance + int(bytes) - 1) / int(bytes) * atOnce
			l.addStream(l.indexed(block, term{stride, ahead}, 1), int(item)*l.lanes())
		}
	}
}

// visitsItem reports whether all lanes of an access go to one item that it names.
func (l *lowerer) visitsItem(in ir.Instr) bool {
	return in.Mem != nil && in.Mem.Item != ir.None && !l.isPerLane(in.Mem)
}

// isPerLane reports whether the lanes of a global access may have different items.
func (l *lowerer) isPerLane(m *ir.Access) bool {
	return m.Item != ir.None && !l.p.Values[m.Item].Uniform
}

func (l *lowerer) addStream(start address, bytes int) {
	l.streams = append(l.streams, stream{l.read(generalClass, Lea, none, start, 0), bytes})
}

func (l *lowerer) global(in *ir.Instr) {
	m, size := in.Mem, in.Mem.Elem.Size()
	block, stride := l.origin(m)
	x := l.indexOf(m)
	oneItem := !l.isPerLane(m)
	if oneItem && m.Item != ir.None && l.isListed(m.Buffer) {
		block = l.pure(Add, l.listed(m.Buffer, l.scalar(m.Item)), block, 0)
	} else if oneItem && m.Item != ir.None {
		block = l.pure(Add, l.pure(Mul, l.scalar(m.Item), stride, 0), block, 0)
	}
	var start address
	if oneItem { // Otherwise the index register is for the item.
		start = l.displaced(block, x.uniform, size).plus(x.constant * size)
	} else {
		start = address{base: l.advance(block, x.uniform, size)}.plus(x.constant * size)
	}

	if oneItem && x.varying.value != none && x.varying.value == l.lane && size == l.laneBytes() {
		l.alongLanes(in, start, x.varying.factor)
		return
	}

	ownItem := !oneItem && l.defs[m.Item].Op == ir.OwnItem
	if m.Mask != ir.None || x.varying.value != none || !oneItem && !ownItem || size > l.laneBytes() {
		if oneItem {
			stride = none
		}
		l.laneByLane(in, start, stride, x.varying)
		return
	}

	if oneItem && size == l.laneBytes() {
		l.oneForAll(in, start)
		return
	}

	lanes := make([]address, l.lanes())
	for lane := range lanes {
		if lanes[lane] = start; ownItem && l.isListed(m.Buffer) {
			lanes[lane].index = l.listed(m.Buffer, l.itemOf(l.integer(int64(lane))))
		} else if ownItem && lane > 0 {
			lanes[lane].index = l.pure(Mul, l.itemOf(l.integer(int64(lane))), stride, 0)
		}
	}
	l.runs(in, lanes)
}

// runs does an access in which each lane has an address of its own.
func (l *lowerer) runs(in *ir.Instr, lanes []address) {
	m, size := in.Mem, in.Mem.Elem.Size()
	if in.Op == ir.Load {
		for i, x := range l.loadRun(lanes, size, len(m.Values)) {
			l.regs[m.Values[i]] = x
		}
		return
	}
	values := make([]vreg, len(m.Values))
	for i, v := range m.Values {
		values[i] = l.vector(v)
	}
	l.storeRun(lanes, size, values)
}

// oneForAll does an access in which all lanes have the same address, and so the same values.
func (l *lowerer) oneForAll(in *ir.Instr, start address) {
	for i, v := range in.Mem.Values {
		switch at := start.plus(i * l.laneBytes()); {
		case in.Op == ir.Load:
			l.regs[v] = l.read(vectorClass, VBroadcast, none, at, 0)
		case l.wide:
			l.write(VStore8, at, l.vector(v), 0)
		default:
			l.write(VExtract4, at, l.vector(v), 0)
		}
	}
}

// itemOf returns the item of a lane: spare lanes repeat the last one.
func (l *lowerer) itemOf(lane vreg) vreg {
	return l.extreme(l.sum(l.live(), l.integer(-1)), lane, Greater)
}

// laneByLane does any global access, slowly: a loop over the lanes copies their elements to or
// from the staging area. The stride is none if start is already that of the lanes' one item.
func (l *lowerer) laneByLane(in *ir.Instr, start address, stride vreg, varying term) {
	const itemStage, indexStage, firstStage = 1, 2, 3
	m, size := in.Mem, in.Mem.Elem.Size()
	isScalar := func(v ir.Value) bool { return in.Op == ir.Store && l.isScalar(l.defs[v]) }
	for i, v := range m.Values {
		if in.Op == ir.Load {
			l.write(VStore, l.stage(firstStage+i), l.splat(0), 0)
		} else if !isScalar(v) {
			l.write(VStore, l.stage(firstStage+i), l.vector(v), 0)
		}
	}
	if stride != none {
		l.write(VStore, l.stage(itemStage), l.vector(m.Item), 0)
	}
	if varying.value != none {
		l.write(VStore, l.stage(indexStage), varying.value, 0)
	}
	chosen := l.integer(l.allLanes())
	if m.Mask != ir.None {
		chosen = l.laneBits(l.vector(m.Mask))
	}

	lane := l.openCounted(l.integer(0), l.integer(int64(l.lanes())), 1, true)
	l.openRegion(&region{again: Never}, func() Condition {
		l.emit(inst{op: BitTest, src: [3]vreg{lane, chosen}})
		return Carry
	}, nil)
	staged := func(i int) address {
		at := l.stage(i)
		at.index, at.shift = lane, l.laneShift()
		return at
	}
	if stride != none && l.isListed(m.Buffer) {
		start.base = l.pure(Add, l.listed(m.Buffer, l.readLane(staged(itemStage))), start.base, 0)
	} else if stride != none {
		start.base = l.do(Add, l.do(Mul, l.readLane(staged(itemStage)), stride), start.base)
	}
	if varying.value != none {
		start.base = l.advance(start.base, []term{{l.readLane(staged(indexStage)), varying.factor}}, size)
	}
	for i, v := range m.Values {
		switch element := start.plus(i * size); {
		case in.Op == ir.Load:
			l.writeInteger(staged(firstStage+i), l.readInteger(element, size), l.laneBytes())
		case isScalar(v):
			l.writeInteger(element, l.scalar(v), size)
		default:
			l.writeInteger(element, l.readLane(staged(firstStage+i)), size)
		}
	}
	l.closeRegion()
	l.closeRegion()

	for i, v := range m.Values {
		if in.Op == ir.Load {
			l.regs[v] = l.read(vectorClass, VLoad, none, l.stage(firstStage+i), 0)
		}
	}
}
