package ir

import "math"

// Builder writes a Program. It folds integer and mask constants, and computes equal expressions once.
// It checks nothing: Finish verifies the whole.
type Builder struct {
	p         Program
	constants map[Value]int64
	sources   map[Value]Value // what each cast that lost nothing was made from
	computed  map[expr]Value
	history   []expr          // the keys of computed, oldest first, so that End can forget a region's
	held      map[Value]Value // what each variable is known to hold since the last region boundary
}

type expr struct {
	op   Op
	typ  Type
	args [3]Value
	imm  int64
}

// NewBuilder starts a program whose blocks have the given numbers of lanes and items.
func NewBuilder(name string, lanes, items int) *Builder {
	return &Builder{
		p:         Program{Name: name, Lanes: lanes, Items: items, Values: []Info{{}}},
		constants: map[Value]int64{},
		sources:   map[Value]Value{},
		computed:  map[expr]Value{},
		held:      map[Value]Value{},
	}
}

// Finish removes dead code, verifies the program and returns it.
func (b *Builder) Finish() (*Program, error) {
	p := &b.p
	removeDead(p)
	renumber(p)
	return p, Verify(p)
}

// Type returns the type of v.
func (b *Builder) Type(v Value) Type { return b.p.Values[v].Type }

// Uniform reports whether v is the same in all lanes.
func (b *Builder) Uniform(v Value) bool { return b.p.Values[v].Uniform }

// Constant returns the Imm of v, if v is a constant.
func (b *Builder) Constant(v Value) (int64, bool) {
	imm, ok := b.constants[v]
	return imm, ok
}

func (b *Builder) newValue(info Info) Value {
	b.p.Values = append(b.p.Values, info)
	return Value(len(b.p.Values) - 1)
}

func (b *Builder) emit(in Instr) { b.p.Code = append(b.p.Code, in) }

// pure returns the value of an operation without effects.
func (b *Builder) pure(op Op, t Type, imm int64, args ...Value) Value {
	e := expr{op: op, typ: t, imm: imm}
	copy(e.args[:], args)
	if v, ok := b.computed[e]; ok {
		return v
	}
	if v := b.fold(e); v != None {
		return v
	}
	uniform := op != Lane && op != OwnItem && !op.CrossesLanes()
	for _, a := range args {
		uniform = uniform && b.Uniform(a)
	}
	v := b.newValue(Info{Type: t, Uniform: uniform || op == Greatest})
	b.emit(Instr{Op: op, Dst: v, Args: e.args, Imm: imm})
	b.computed[e] = v
	b.history = append(b.history, e)
	if op == Const {
		b.constants[v] = imm
	}
	return v
}

// Int returns an integer constant, wrapped to t.
func (b *Builder) Int(t Type, x int64) Value {
	if t == I32 {
		x = int64(int32(x))
	}
	return b.pure(Const, t, x)
}

// Float returns a floating-point constant, rounded to t.
func (b *Builder) Float(t Type, x float64) Value {
	if t == F32 {
		return b.pure(Const, t, int64(math.Float32bits(float32(x))))
	}
	return b.pure(Const, t, int64(math.Float64bits(x)))
}

// Bool returns a constant mask.
func (b *Builder) Bool(x bool) Value {
	if x {
		return b.pure(Const, Mask, 1)
	}
	return b.pure(Const, Mask, 0)
}

// Param returns Args.Params[i].
func (b *Builder) Param(i int) Value { return b.pure(Param, I64, int64(i)) }

// Position returns Lane, First, Live or OwnItem as an integer of type t.
func (b *Builder) Position(op Op, t Type) Value { return b.pure(op, t, 0) }

// Do applies an arithmetic, logical or comparing operation, Select, SubgroupMax or Greatest.
func (b *Builder) Do(op Op, args ...Value) Value {
	t := b.Type(args[len(args)-1])
	if op >= Eq && op <= Le {
		t = Mask
	}
	return b.pure(op, t, 0, args...)
}

// DoImm applies an operation that has an Imm: a shift, a shuffle, or one that is Moderate.
func (b *Builder) DoImm(op Op, imm int, args ...Value) Value {
	return b.pure(op, b.Type(args[0]), int64(imm), args...)
}

// Cast returns v as type t: by Convert between integers, otherwise by Bitcast.
func (b *Builder) Cast(t Type, v Value) Value {
	from, op := b.Type(v), Bitcast
	if from == t {
		return v
	}
	if source, ok := b.sources[v]; ok && b.Type(source) == t {
		return source
	}
	if from.IsInt() && t.IsInt() {
		op = Convert
	}
	cast := b.pure(op, t, 0, v)
	if _, constant := b.constants[cast]; !constant && t.Size() >= from.Size() {
		b.sources[cast] = v
	}
	return cast
}

// LimitRegisters sets Program.Registers.
func (b *Builder) LimitRegisters(n int) { b.p.Registers = n }

// AllowPairs sets Program.Pairable.
func (b *Builder) AllowPairs() { b.p.Pairable = true }

// FollowPointers sets Program.Indirect.
func (b *Builder) FollowPointers(s BufferSet) { b.p.Indirect = s }

// FollowLists sets Program.Listings for the first buffers.
func (b *Builder) FollowLists(l []Listing) { copy(b.p.Listings[:], l) }

// Reserve makes the program's WorkBytes, SharedBytes or PrivateBytes at least the given size.
func (b *Builder) Reserve(s Space, bytes int) {
	size := [...]*int{Global: &b.p.WorkBytes, Shared: &b.p.SharedBytes, Private: &b.p.PrivateBytes}[s]
	*size = max(*size, bytes)
}

// Load reads count consecutive elements as values of type t. It fills in m.Values.
func (b *Builder) Load(m Access, t Type, count int) []Value {
	m.Values = make([]Value, count)
	for i := range m.Values {
		m.Values[i] = b.newValue(Info{Type: t})
	}
	b.access(Load, None, m)
	return append([]Value(nil), m.Values...)
}

// Store writes the values to consecutive elements.
func (b *Builder) Store(m Access, values ...Value) {
	if on, ok := b.constants[m.Mask]; ok && on == 0 {
		return
	}
	m.Values = append([]Value(nil), values...)
	b.access(Store, None, m)
}

// Defer starts a copy of count elements from global to shared memory. Lanes outside from.Mask store zeros.
func (b *Builder) Defer(to, from Access, count int) {
	to.Deferred, from.Deferred = true, true
	b.Store(to, b.Load(from, from.Elem, count)...)
}

// Await ends a group of deferred copies, and waits until at most the given number of groups are unfinished.
func (b *Builder) Await(groups int) { b.emit(Instr{Op: Await, Imm: int64(groups)}) }

// AtomicAdd adds v to an element and returns what it held before.
func (b *Builder) AtomicAdd(m Access, v Value) Value {
	old := b.newValue(Info{Type: b.Type(v)})
	m.Values = []Value{v}
	b.access(AtomicAdd, old, m)
	return old
}

func (b *Builder) access(op Op, dst Value, m Access) {
	for _, term := range []*Value{&m.Index, &m.Offset} {
		if c, ok := b.constants[*term]; ok {
			*term, m.Const = None, m.Const+int(c)
		}
	}
	if on, ok := b.constants[m.Mask]; ok && on != 0 {
		m.Mask = None
	}
	b.emit(Instr{Op: op, Dst: dst, Mem: &m})
}

// TileProduct returns the D that goes with the other operands.
func (b *Builder) TileProduct(t Tiles) [4]Value {
	for i := range t.D {
		t.D[i] = b.newValue(Info{Type: F64})
	}
	b.emit(Instr{Op: TileProduct, Tile: &t})
	return t.D
}

// Barrier waits for the lanes of the scope.
func (b *Builder) Barrier(s Scope) { b.emit(Instr{Op: Barrier, Scope: s}) }

// Prefetch asks for memory that a CPU kernel will soon use.
func (b *Builder) Prefetch(buffer int, bytes Value) {
	b.emit(Instr{Op: Prefetch, Args: [3]Value{bytes}, Imm: int64(buffer)})
}

// Yield marks a loop that may have thousands of turns without showing it. A CPU finds the other places to pause itself.
func (b *Builder) Yield() { b.emit(Instr{Op: Yield}) }
