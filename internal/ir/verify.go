package ir

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The limits of a block.
const (
	MaxLanes = 1024
	// CommonSharedBytes is the shared memory that every GPU gives, and MaxSharedBytes the most that any does.
	CommonSharedBytes = 48 << 10
	MaxSharedBytes    = 227 << 10
)

// Verify returns an error that names the first instruction that breaks the IR's rules. Rules that
// depend on data, such as bounds and races, are left to a checked run in package interp.
func Verify(p *Program) error {
	if err := verifyShape(p); err != nil {
		return fmt.Errorf("kernel %s: %w", p.Name, err)
	}
	v := verifier{
		Program: p,
		defs:    make([]definition, len(p.Values)),
		regions: []openRegion{{start: -1}},
	}
	for v.at = range p.Code {
		in := &p.Code[v.at]
		if v.instruction(in); v.problem != "" {
			return fmt.Errorf("kernel %s: instruction %d (%s): %s", p.Name, v.at, p.format(in), v.problem)
		}
	}
	if start := v.top().start; start >= 0 {
		return fmt.Errorf("kernel %s: instruction %d (%v) has no end", p.Name, start, p.Code[start].Op)
	}
	return nil
}

func verifyShape(p *Program) error {
	switch {
	case p.Lanes < 1 || p.Lanes > MaxLanes:
		return fmt.Errorf("a block has 1 to %d lanes, not %d", MaxLanes, p.Lanes)
	case p.Items < 1 || p.Lanes%p.Items != 0:
		return fmt.Errorf("%d items do not divide %d lanes", p.Items, p.Lanes)
	case p.SharedBytes < 0 || p.SharedBytes > MaxSharedBytes:
		return fmt.Errorf("a block has up to %d bytes of shared memory, not %d", MaxSharedBytes, p.SharedBytes)
	case p.PrivateBytes < 0 || p.PrivateBytes%4 != 0:
		return fmt.Errorf("%d bytes of private memory are not a whole number of elements", p.PrivateBytes)
	case p.WorkBytes < 0 || p.WorkBytes%16 != 0:
		return fmt.Errorf("%d bytes of workspace are not a multiple of 16", p.WorkBytes)
	case p.Registers < 0:
		return fmt.Errorf("the limit of %d registers is negative", p.Registers)
	case len(p.Values) == 0 || p.Values[None] != Info{}:
		return errors.New("value 0 must be void")
	}
	for i, l := range p.Listings {
		if list := l.List; list != 0 && (list >= MaxBuffers || p.Listings[list].List != 0 || p.Indirect.Has(i)) {
			return fmt.Errorf("buffer %d cannot have buffer %d as its list", i, list)
		}
	}
	for v, info := range p.Values[1:] {
		if info.Type == Void || info.Type > Mask {
			return fmt.Errorf("value %d has no type", v+1)
		}
	}
	return nil
}

type verifier struct {
	*Program
	at          int // the position of the instruction in hand
	problem     string
	defs        []definition
	regions     []openRegion // the program itself first
	privateSize int          // of the elements in private memory, once known
}

type definition struct {
	made      bool
	at, depth int32
}

type openRegion struct {
	start    int
	perLane  bool // it is a PerLane If, or lies in one
	hasWhile bool
}

func (v *verifier) top() *openRegion { return &v.regions[len(v.regions)-1] }

// require notes the problem, if it is the first, unless ok.
func (v *verifier) require(ok bool, problem string) {
	if !ok && v.problem == "" {
		v.problem = problem
	}
}

func (v *verifier) typeOf(x Value) Type { return v.Values[x].Type }

func (v *verifier) instruction(in *Instr) {
	if v.form(in); v.problem != "" {
		return
	}
	in.EachUse(func(x Value) { v.use(in, x) })
	if v.problem != "" {
		return
	}
	switch {
	case in.Mem != nil:
		v.access(in)
	case in.Op.HasEffect():
		v.control(in)
	default:
		v.operation(in)
	}
	in.EachDef(func(x Value) { v.define(in, x) })
}

// arity is the number of Args of each operation.
var arity = [End + 1]int{
	Move: 1, Add: 2, Sub: 2, Mul: 2, Div: 2, FMA: 3, FNMA: 3, Sqrt: 1, Neg: 1, Abs: 1, Min: 2, Max: 2,
	MulWords: 2, And: 2, Or: 2, Xor: 2, Not: 1, Shl: 1, Shr: 1,
	Eq: 2, Ne: 2, Lt: 2, Le: 2, Select: 3, Bitcast: 1, Convert: 1,
	Shuffle: 2, ShuffleXor: 1, SubgroupMax: 1, Greatest: 1, Prefetch: 1, If: 1, For: 2, While: 1,
}

// form checks that the instruction has the fields that its operation uses, and that they name values.
func (v *verifier) form(in *Instr) {
	if in.Op > End || in.Scope > Block {
		v.problem = "unknown operation or scope"
		return
	}
	for i, x := range in.Args {
		v.require((x != None) == (i < arity[in.Op]), "wrong number of operands")
	}
	hasResult := in.Op < TileProduct || in.Op == AtomicAdd || in.Op == For
	v.require((in.Dst != None) == hasResult, "wrong number of results")
	if (in.Mem != nil) != (in.Op == Load || in.Op == Store || in.Op == AtomicAdd) {
		v.require(false, "loads, stores and atomics have a memory operand, and nothing else does")
		return
	}
	if (in.Tile != nil) != (in.Op == TileProduct) {
		v.require(false, "a tile product has tiles, and nothing else does")
		return
	}
	exists := func(x Value) { v.require(x > None && int(x) < len(v.Values), "no such value") }
	in.EachUse(exists)
	in.EachDef(exists)
}

func (v *verifier) use(in *Instr, x Value) {
	switch d := v.defs[x]; {
	case !d.made:
		v.require(false, v.name(x)+" is used before it is defined")
	case v.Values[x].Variable:
		v.require(in.Op == Move, "only move reads a variable")
	case int(d.depth) >= len(v.regions) || v.regions[d.depth].start > int(d.at):
		v.require(false, v.name(x)+" is used outside its region")
	}
}

func (v *verifier) define(in *Instr, x Value) {
	info := v.Values[x]
	if info.Variable {
		v.require(in.Op == Move, "only move assigns a variable")
	} else {
		v.require(!v.defs[x].made, "a value is defined only once")
	}
	v.require(info.Uniform == v.isUniform(in), "the result's uniformity does not follow from the operands")
	v.defs[x] = definition{made: true, at: int32(v.at), depth: int32(len(v.regions) - 1)}
}

func (v *verifier) isUniform(in *Instr) bool {
	if in.Op == Lane || in.Op == OwnItem || in.Op == Move || in.Op.CrossesLanes() || in.Mem != nil {
		return false
	}
	if in.Op == Greatest {
		return true
	}
	for _, x := range in.Args[:arity[in.Op]] {
		if !v.Values[x].Uniform {
			return false
		}
	}
	return true
}

func (v *verifier) operation(in *Instr) {
	v.require(v.wellTyped(in), "wrong types")
	t, imm := v.typeOf(in.Dst), in.Imm
	switch in.Op {
	case Const:
		v.require(fits(t, imm), "the constant does not fit its type")
	case Param:
		v.require(imm >= 0 && imm < MaxParams, "no such parameter")
	case Move:
		v.require(v.Values[in.Dst].Variable != v.Values[in.Args[0]].Variable, "exactly one side must be a variable")
	case Div:
		by := &v.Code[v.defs[in.Args[1]].at]
		v.require(t.IsFloat() || by.Op == Const && by.Imm > 0 && by.Imm <= math.MaxInt32,
			"an integer divisor must be a positive constant below 2³¹")
	case Shl, Shr:
		v.require(imm >= 0 && imm < int64(8*t.Size()), "the shift must be less than the width")
	case Shuffle:
		v.require(imm > 0 && imm <= SubgroupSize && imm&(imm-1) == 0, "the width must be a power of two up to 32")
	case ShuffleXor:
		v.require(imm >= 0 && imm < SubgroupSize, "the other lane must be in the subgroup")
	case Greatest:
		v.requireTogether()
	}
	if in.Op.CrossesLanes() {
		v.require(v.Lanes%SubgroupSize == 0, "the block must consist of whole subgroups")
		v.requireTogether()
	}
}

func (v *verifier) requireTogether() {
	v.require(!v.top().perLane, "a per-lane region holds no shuffle, vote or barrier")
}

func isNumber(t Type) bool { return t.IsFloat() || t.IsInt() }

func fits(t Type, imm int64) bool {
	switch t {
	case F32:
		return imm == int64(uint32(imm))
	case I32:
		return imm == int64(int32(imm))
	case Mask:
		return imm == 0 || imm == 1
	}
	return true
}

func (v *verifier) wellTyped(in *Instr) bool {
	t, a, b, c := v.typeOf(in.Dst), v.typeOf(in.Args[0]), v.typeOf(in.Args[1]), v.typeOf(in.Args[2])
	alike := a == t && (b == t || b == Void) && (c == t || c == Void)
	switch in.Op {
	case Param, First:
		return t == I64
	case Lane, Live, OwnItem:
		return t.IsInt()
	case Move:
		return alike
	case Add, Sub, Mul, Div, Min, Max, ShuffleXor:
		return alike && isNumber(t)
	case FMA, FNMA, Sqrt, Neg, Abs:
		return alike && t.IsFloat()
	case And, Or, Xor, Not:
		return alike && !t.IsFloat()
	case MulWords, Shl, Shr, Greatest:
		return alike && t.IsInt()
	case Eq, Ne, Lt, Le:
		return t == Mask && a == b && isNumber(a)
	case Select:
		return a == Mask && b == t && c == t && isNumber(t)
	case Bitcast:
		return a != t && a.Size() == t.Size()
	case Convert:
		return a != t && a.IsInt() && t.IsInt()
	case Shuffle:
		return a == t && b == I32 && isNumber(t)
	case SubgroupMax:
		return alike && t == I32
	case TileProduct:
		return !slices.ContainsFunc(append(in.Tile.operands(), in.Tile.D[:]...), func(x Value) bool { return v.typeOf(x) != F64 })
	}
	return in.Op == Const
}

func (v *verifier) access(in *Instr) {
	m := in.Mem
	if m.Space > Private || !isNumber(m.Elem) || len(m.Values) == 0 {
		v.problem = "an access needs a space, a numeric element type and at least one value"
		return
	}
	t := v.typeOf(m.Values[0])
	for _, x := range m.Values {
		v.require(v.typeOf(x) == t && (t == m.Elem || t == I64 && m.Elem == I32), "the values do not match the element type")
	}
	for _, x := range [...]Value{m.Item, m.Index, m.Offset} {
		v.require(x == None || v.typeOf(x).IsInt(), "an address is made of integers")
	}
	v.require(m.Offset == None || v.Values[m.Offset].Uniform, "the offset must be uniform")
	v.require(m.Mask == None || v.typeOf(m.Mask) == Mask, "the mask must be a mask")
	run := len(m.Values) * m.Elem.Size()
	v.require(!m.Aligned || run == 8 || run == 16, "an aligned run has 8 or 16 bytes")
	v.require(m.Space == Global || m.Item == None, "only global memory has items")

	switch m.Space {
	case Global:
		v.require(m.Buffer >= 0 && m.Buffer < MaxBuffers, "no such buffer")
	case Shared:
		v.require(run <= v.SharedBytes, "too little shared memory is reserved")
	case Private:
		v.require(run <= v.PrivateBytes, "too little private memory is reserved")
		v.require(v.privateSize == 0 || v.privateSize == m.Elem.Size(), "private elements must all have one size")
		v.privateSize = m.Elem.Size()
	}
	if m.Deferred {
		v.deferred(in)
	}
	if in.Op == AtomicAdd {
		v.require(m.Space == Global && m.Elem == I64 && len(m.Values) == 1 && v.typeOf(in.Dst) == I64,
			"an atomic works on one global i64")
	}
}

// deferred checks one half of a deferred copy. After its Store, the values count as undefined.
func (v *verifier) deferred(in *Instr) {
	m, space, other, at := in.Mem, Global, Store, v.at+1
	if in.Op != Load {
		space, other, at = Shared, Load, v.at-1
		v.require(m.Mask == None, "the store of a deferred copy has no mask")
		for _, x := range m.Values {
			v.defs[x].made = false
		}
	}
	paired := at >= 0 && at < len(v.Code) && v.Code[at].Op == other && v.Code[at].Mem != nil
	v.require(v.typeOf(m.Values[0]) == m.Elem && (len(m.Values) == 1 || m.Aligned), "a deferred copy takes one element or an aligned run, as it is")
	v.require(paired && m.Space == space && v.Code[at].Mem.Deferred && slices.Equal(v.Code[at].Mem.Values, m.Values),
		"a deferred copy is a global load, and then a shared store of its values")
}

func (v *verifier) control(in *Instr) {
	top, a := v.top(), v.Values[in.Args[0]]
	inLoop := top.start >= 0 && v.Code[top.start].Op == Loop
	if in.Op == If || in.Op == While {
		v.require(a.Type == Mask, "the condition must be a mask")
		if in.Scope != PerLane && !a.Uniform {
			v.requireTogether()
		}
	}
	switch in.Op {
	case Barrier:
		v.require(in.Scope != PerLane, "only if may be per lane")
		v.requireTogether()
	case Await:
		v.require(in.Imm >= 0, "the number of groups cannot be negative")
		v.requireTogether()
	case Prefetch:
		v.require(a.Type == I64 && a.Uniform && in.Imm >= 0 && in.Imm < MaxBuffers, "a prefetch needs a buffer and a uniform i64")
	case For:
		b, t := v.Values[in.Args[1]], v.typeOf(in.Dst)
		v.require(t.IsInt() && a.Type == t && b.Type == t, "the counter and its bounds must be integers of one type")
		v.require(a.Uniform && b.Uniform, "the bounds must be uniform")
		v.require(in.Imm != 0 && fits(t, in.Imm), "the step must be a non-zero integer of the counter's type")
	case While:
		v.require(in.Scope != PerLane, "only if may be per lane")
		v.require(inLoop && !top.hasWhile, "a while lies directly in a loop, and a loop has one")
		top.hasWhile = true
	case End:
		v.require(top.start >= 0, "no region is open")
		v.require(!inLoop || top.hasWhile, "the loop has no while")
		v.regions = v.regions[:len(v.regions)-1]
	}
	if in.Op.Opens() {
		v.regions = append(v.regions, openRegion{start: v.at, perLane: top.perLane || in.Op == If && in.Scope == PerLane})
	}
}
