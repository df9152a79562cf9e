package simd

import (
	"encoding/binary"
	"slices"
)

// emitter builds a function. It computes equal expressions once, and outside the loops that do not
// change them.
type emitter struct {
	*function
	scopes []*scope // the open regions, after one for the code outside them all
	depth  int      // the scope that gets new instructions: the last, except while hoisting
	known  map[expression]result
	pooled map[constant]vreg
}

// scope is the code so far of an open region.
type scope struct {
	*region
	number int32
	done   [][]inst // what precedes code
	code   []inst
	closed bool
}

// expression names a computation by its chief instruction and its inputs.
type expression struct {
	op   Opcode
	x, y vreg
	imm  int64
}

type result struct {
	value vreg
	scope *scope
}

type constant struct {
	class class
	bytes string
}

func newEmitter(t *target) emitter {
	return emitter{
		function: &function{target: t, virtuals: make([]virtual, frame+1)},
		scopes:   []*scope{{region: &region{again: Never}, code: []inst{{op: nop}}}},
		known:    map[expression]result{},
		pooled:   map[constant]vreg{},
	}
}

// finish returns the function, once all regions are closed.
func (e *emitter) finish() *function {
	e.setCode(slices.Concat(append(e.scopes[0].done, e.scopes[0].code)...))
	return e.function
}

func (e *emitter) newVirtual(c class) vreg {
	e.virtuals = append(e.virtuals, virtual{class: c, depth: int32(e.depth)})
	return vreg(len(e.virtuals) - 1)
}

func (e *emitter) emit(in inst) {
	const blockSize = 1024 // long code is kept in pieces, since growing a slice copies it
	s := e.scopes[e.depth]
	if len(s.code) == blockSize {
		s.done, s.code = append(s.done, s.code), make([]inst, 0, blockSize)
	}
	s.code = append(s.code, in)
}

// value emits an instruction with a new register of class c as its result.
func (e *emitter) value(c class, in inst) vreg {
	in.dst = e.newVirtual(c)
	e.emit(in)
	return in.dst
}

// do emits an instruction whose result is of the class of its last source.
func (e *emitter) do(op Opcode, x, y vreg) vreg { return e.doImm(op, x, y, 0) }

func (e *emitter) doImm(op Opcode, x, y vreg, imm int) vreg {
	last := y
	if y == none {
		last = x
	}
	return e.value(e.virtuals[last].class, inst{op: op, src: [3]vreg{x, y}, imm: int32(imm)})
}

// read emits an instruction whose second source is in memory.
func (e *emitter) read(c class, op Opcode, x vreg, at address, imm int) vreg {
	return e.value(c, inst{op: op, src: [3]vreg{x, memory}, at: e.withinReach(op, at), imm: int32(imm)})
}

// write emits a store of x.
func (e *emitter) write(op Opcode, at address, x vreg, imm int) {
	e.emit(inst{op: op, src: [3]vreg{x, memory}, at: e.withinReach(op, at), imm: int32(imm)})
}

// withinReach returns an equal address that op can encode. What it cannot goes into a base that
// neighbouring accesses share.
func (e *emitter) withinReach(op Opcode, at address) address {
	index, near := e.Reach(op, at.disp)
	if !index && at.index != none {
		at = address{base: e.pointer(address{base: at.base, index: at.index, shift: at.shift}), disp: at.disp}
	}
	if near != at.disp {
		at.base, at.disp = e.pointer(address{base: at.base, disp: at.disp - near}), near
	}
	return at
}

// pointer returns the value of an address.
func (e *emitter) pointer(at address) vreg {
	if at == (address{base: at.base}) {
		return at.base
	}
	return e.once(expression{Lea, at.base, at.index, int64(at.disp)<<8 | int64(at.shift)}, func() vreg {
		return e.value(generalClass, inst{op: Lea, src: [3]vreg{none, memory}, at: at})
	})
}

func (e *emitter) assign(dst, src vreg) { e.emit(inst{op: move, dst: dst, src: [3]vreg{src}}) }

// once returns the result of compute, which must depend on nothing but key and have no effect.
// It must not be called between a comparison and its use.
func (e *emitter) once(key expression, compute func() vreg) vreg {
	if r, ok := e.known[key]; ok && !r.scope.closed && int(e.virtuals[r.value].depth) <= e.depth {
		return r.value
	}
	inner := e.depth
	e.depth = e.hoisted(int(max(e.virtuals[key.x].depth, e.virtuals[key.y].depth)))
	v := compute()
	e.known[key] = result{v, e.scopes[e.depth]}
	e.depth = inner
	return v
}

// hoisted returns the depth for a computation whose inputs are known at the given one: just outside
// the outermost loop that it can leave without leaving a rare region.
func (e *emitter) hoisted(inputs int) int {
	depth := e.depth
	for d := e.depth; d > inputs && !e.scopes[d].rare; d-- {
		if e.scopes[d].isLoop() {
			depth = d - 1
		}
	}
	return depth
}

// open starts a region. Its test, which may be nil, sets the flags and returns the condition to run it.
func (e *emitter) open(r *region, test func() Condition) {
	s := &scope{region: r, number: int32(len(e.regions))}
	e.regions = append(e.regions, r)
	// The test goes into the new scope, so that nothing hoisted comes between it and the marker.
	e.scopes = append(e.scopes, s)
	e.depth++
	if r.begin = Always; test != nil {
		r.begin = test()
	}
	e.emit(inst{op: enter, imm: s.number})
}

func (e *emitter) close() {
	s, outer := e.scopes[e.depth], e.scopes[e.depth-1]
	e.emit(inst{op: leave, imm: s.number})
	outer.done = append(append(append(outer.done, outer.code), s.done...), s.code)
	outer.code, s.closed = nil, true
	e.scopes = e.scopes[:e.depth]
	e.depth--
}

// fixed returns a register that stands for memory which never changes.
func (e *emitter) fixed(c class, home Place) vreg {
	e.virtuals = append(e.virtuals, virtual{class: c, fixed: true, home: home})
	return vreg(len(e.virtuals) - 1)
}

// field returns the word of the Header at the given offset.
func (e *emitter) field(offset uintptr) vreg {
	key := expression{op: Load, imm: int64(offset)}
	if _, ok := e.known[key]; !ok {
		e.known[key] = result{e.fixed(generalClass, e.inFrame(int(offset))), e.scopes[0]}
	}
	return e.known[key].value
}

func (e *emitter) constant(c class, bytes []byte) vreg {
	v, ok := e.pooled[constant{c, string(bytes)}]
	if !ok {
		at := roundUp(len(e.pool), len(bytes))
		e.pool = append(append(e.pool, make([]byte, at-len(e.pool))...), bytes...)
		v = e.fixed(c, Place{Kind: InPool, Base: NoRegister, Index: NoRegister, Disp: int32(at)})
		e.pooled[constant{c, string(bytes)}] = v
	}
	return v
}

func (e *emitter) word(c class, x int64) vreg {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], uint64(x))
	return e.constant(c, bytes[:])
}

func (e *emitter) integer(x int64) vreg { return e.word(generalClass, x) }

// small returns the value of v, if it is an integer constant that fits an immediate with room to spare.
func (e *emitter) small(v vreg) (int, bool) {
	info := e.virtuals[v]
	if info.class != generalClass || info.home.Kind != InPool {
		return 0, false
	}
	x := int64(binary.LittleEndian.Uint64(e.pool[info.home.Disp:]))
	return int(x), isSmall(x)
}

func isSmall(x int64) bool { return -1<<30 < x && x < 1<<30 }

// ramp returns the vector whose lane i is first + i·step.
func (e *emitter) ramp(first, step int64) vreg {
	var bytes [64 + 4]byte
	for i := range e.lanes() {
		binary.LittleEndian.PutUint64(bytes[i*e.laneBytes():], uint64(first+int64(i)*step))
	}
	return e.constant(vectorClass, bytes[:e.VectorBytes])
}

func (e *emitter) splat(x int64) vreg { return e.ramp(x, 0) }
