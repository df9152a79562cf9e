package simd

import "math"

// state says what the physical registers hold. A live value that is in none is at its home.
type state struct {
	holds [registers]vreg
	used  RegisterSet
	dirty RegisterSet // those whose value is not also at its home
}

// allocator assigns registers and encodes instructions in one forward walk. When registers run
// out, it evicts the value whose next read is furthest away.
type allocator struct {
	*function
	state
	usable        [classes]RegisterSet
	where         []Register // for each virtual register, or NoRegister
	lastIn        []Register // where it last was, which is where a region's end will want it
	next          [registers]int
	pinned        RegisterSet // those that the current instruction reads
	pos           int
	reads, writes [][]int32
	rareAround    []*region // for each position, the innermost rare region
	open          []*visit
	slots         spillSlots
	chunks        []*Chunk
	out           *Chunk
}

// allocate returns the machine code of f, and the bytes that it needs for spilled registers.
func allocate(f *function) ([]*Chunk, int) {
	a := &allocator{
		function:   f,
		usable:     [classes]RegisterSet{generalClass: f.General, vectorClass: f.Vectors, maskClass: f.Masks},
		where:      make([]Register, len(f.virtuals)),
		lastIn:     make([]Register, len(f.virtuals)),
		rareAround: make([]*region, len(f.code)),
		slots:      spillSlots{vectorBytes: f.VectorBytes, spans: f.spans()},
	}
	a.reads, a.writes = f.accesses()
	for v := range a.where {
		a.where[v] = NoRegister
	}
	a.where[frame] = f.Frame
	for _, r := range f.regions { // outer regions come first
		for pos := r.start; r.rare && pos < r.end; pos++ {
			a.rareAround[pos] = r
		}
	}

	a.startChunk(&Chunk{})
	a.encode(a.out, Instruction{Op: Start})
	for a.pos = range f.code {
		a.pinned = 0
		switch in := &f.code[a.pos]; in.op {
		case nop:
		case enter:
			a.enter(f.regions[in.imm])
		case exit:
			a.exit()
		case leave:
			a.leave()
		case Pause:
			a.evictAll(a.used)
			a.encode(a.out, Instruction{Op: Pause})
		default:
			a.instruction(in)
		}
	}
	a.encode(a.out, Instruction{Op: Finish})
	return a.chunks, a.slots.bytes
}

// define records that in has left its result in r.
func (a *allocator) define(in *inst, r Register) {
	a.releaseDead(in)
	a.bind(in.dst, r)
	a.dirty |= r.Set()
}

func (a *allocator) releaseDead(in *inst) {
	for i, v := range in.reads() {
		if in.dies>>i&1 != 0 && a.where[v] != NoRegister {
			a.release(a.where[v])
		}
	}
}

// take returns a free register for v, evicting a value if it must.
func (a *allocator) take(v vreg) Register {
	class := a.virtuals[v].class
	free := a.usable[class] &^ a.used &^ a.pinned
	switch {
	case free.has(a.lastIn[v]):
		return a.lastIn[v]
	case free != 0:
		return free.first()
	}
	r := a.victim(class)
	a.evictAll(r.Set())
	return r
}

// victim returns the register that is cheapest to give up. A clean one saves a store, and counts
// as twice as far from its next read.
func (a *allocator) victim(c class) Register {
	victim, furthest := NoRegister, -1
	for s := a.usable[c] &^ a.pinned; s != 0; s &= s - 1 {
		r := s.first()
		distance := a.next[r] - a.pos
		if !a.dirty.has(r) {
			distance *= 2
		}
		if victim == NoRegister || distance > furthest {
			victim, furthest = r, distance
		}
	}
	return victim
}

func (a *allocator) evictAll(s RegisterSet) {
	for ; s != 0; s &= s - 1 {
		a.save(s.first())
		a.release(s.first())
	}
}

func (a *allocator) bind(v vreg, r Register) {
	a.holds[r], a.where[v], a.lastIn[v] = v, r, r
	a.used |= r.Set()
	a.next[r] = a.nextRead(v)
}

func (a *allocator) release(r Register) {
	a.where[a.holds[r]], a.holds[r] = NoRegister, none
	a.used &^= r.Set()
	a.dirty &^= r.Set()
}

// loopPenalty is added to the distance of a read for each loop that must end before it.
const loopPenalty = 1 << 22

// nextRead returns the position of the next read of v, counting on past the end of a loop for
// reads in its next turn. It ignores rare regions, but for those that the walk is in.
func (a *allocator) nextRead(v vreg) int {
	next, penalty := a.firstRead(v, a.pos+1), 0
	for i := len(a.open) - 1; i >= 0 && next > a.open[i].end; i-- {
		if loop := a.open[i]; loop.isLoop() {
			if early := a.firstRead(v, loop.start); early <= a.pos {
				return penalty + loop.end + early - loop.start
			}
			penalty += loopPenalty
		}
	}
	return penalty + next
}

func (a *allocator) firstRead(v vreg, start int) int {
	for _, pos := range from(a.reads[v], start) {
		if r := a.rareAround[pos]; r == nil || r.start <= a.pos && a.pos < r.end {
			return int(pos)
		}
	}
	return math.MaxInt32 / 4
}

// horizon returns the end of the current region, where registers return to an earlier state.
func (a *allocator) horizon() int {
	if len(a.open) == 0 {
		return len(a.code)
	}
	return a.open[len(a.open)-1].end
}

// home returns the place of v in memory, finding it one if it has none.
func (a *allocator) home(v vreg) Place {
	info := &a.virtuals[v]
	if info.home.Kind == InRegister {
		info.home = a.inFrame(a.slots.assign(v, info.class))
	}
	return info.home
}

// copy and spill leave the flags alone, so they may come between a comparison and its use.
func (a *allocator) copy(r Register, source Place) {
	op := [classes]Opcode{Load, VLoad, MaskLoad}[a.classOf(r)]
	a.encode(a.out, Instruction{Op: op, Dst: r, X: NoRegister, Y: source, Z: NoRegister})
}

func (a *allocator) spill(out *Chunk, r Register, v vreg) {
	op := [classes]Opcode{Store, VStore, MaskStore}[a.classOf(r)]
	a.encode(out, Instruction{Op: op, Dst: NoRegister, X: r, Y: a.home(v), Z: NoRegister})
}

func (a *allocator) encode(out *Chunk, in Instruction) {
	in.Wide = a.wide
	a.Encode(out, in)
}
