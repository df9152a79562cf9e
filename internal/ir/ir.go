// Package ir is the kernel language that every back end compiles.
//
// A Program is run by a block of lanes in step. A launch divides Args.Count items (matrices) among
// blocks, Program.Items to each; blocks are independent. Lanes 32k to 32k+31 form a subgroup.
// On a GPU a lane is a thread and a subgroup a warp; on a CPU a block is one vector.
//
// Code is a flat list with structured control flow: If, For and Loop each open a region that End
// closes. A value is defined once and used only later in its region or regions inside it. A variable
// is a value that Move may assign again; only Move reads it.
//
// Floating-point arithmetic is IEEE, rounded to nearest, with subnormals. Nothing is fused except
// FMA and FNMA, so a program gives the same bits on every back end, all NaNs counting as one value.
// Integers are signed and wrap. Package interp is the definition wherever this text is silent.
package ir

import "slices"

// SubgroupSize is the number of lanes that can exchange values without memory.
const SubgroupSize = 32

// Type is the type of a value in one lane.
type Type uint8

// The types.
const (
	Void Type = iota
	F32
	F64
	I32
	I64
	Mask
)

func (t Type) String() string { return [...]string{"void", "f32", "f64", "i32", "i64", "mask"}[t] }

// Size returns the bytes that a number of this type takes in memory.
func (t Type) Size() int { return [...]int{0, 4, 8, 4, 8, 0}[t] }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// IsInt reports whether t is I32 or I64.
func (t Type) IsInt() bool { return t == I32 || t == I64 }

// Bits returns the integer type as wide as t.
func (t Type) Bits() Type {
	if t.Size() == 8 {
		return I64
	}
	return I32
}

// Value names a value or a variable: an index into Program.Values.
type Value int32

// None is the absent operand.
const None Value = 0

// Info describes a value.
type Info struct {
	Type Type
	// Uniform values are the same in all lanes of a block. Variables are never uniform.
	Uniform  bool
	Variable bool
}

// Scope says which lanes take part in a vote or a barrier.
type Scope uint8

// The scopes.
const (
	// PerLane is for If alone: just the lanes whose condition holds run the region, which has no shuffle,
	// vote or barrier. On a CPU the others run it too, so there it must change nothing for them.
	PerLane Scope = iota
	Subgroup
	Block
)

func (s Scope) String() string { return [...]string{"lane", "subgroup", "block"}[s] }

// Instr is one instruction. Op's documentation says which fields it uses.
type Instr struct {
	Op    Op
	Scope Scope
	Dst   Value
	Args  [3]Value
	Imm   int64
	Mem   *Access
	Tile  *Tiles
}

// Tiles holds the operands of TileProduct, which are matrices of F64 spread over a subgroup. A is 16×4, B is
// 4×8, and C and D are 16×8. Lane 4g+q has element (g+8h, q) as A[h], element (q, g) as B, and element
// (g+8h, 2q+s) as C[2h+s] and D[2h+s].
//
// The interpreter adds the four terms in order, by FMA. Tensor cores do not promise to, so this is the
// one operation whose bits may depend on the back end.
type Tiles struct {
	A    [2]Value
	B    Value
	C, D [4]Value
}

func (t *Tiles) operands() []Value { return slices.Concat(t.A[:], []Value{t.B}, t.C[:]) }

// Space is a kind of memory.
type Space uint8

// The spaces. Shared and private memory start undefined in every block.
const (
	// Global memory is the launch's buffers.
	Global Space = iota
	// Shared memory is one array for the block. A Barrier must separate two lanes' accesses to the
	// same bytes, unless both are loads.
	Shared
	// Private memory is one array for each lane. All accesses of a program have the same Elem size.
	Private
)

func (s Space) String() string { return [...]string{"global", "shared", "private"}[s] }

// Address locates an element: number Index+Offset+Const, counted in units of the access's Elem. In
// global memory the count starts at Buffer's Addr + (First+Item)·Stride. The sums, products and left
// shifts that lead straight to an Index or an Offset must not overflow their type.
type Address struct {
	Space  Space
	Buffer int
	Item   Value // an integer below Live; None is 0
	Index  Value // any integer; None is 0
	Offset Value // a uniform integer; None is 0
	Const  int
}

// Access is the memory operand of Load, Store and AtomicAdd: len(Values) consecutive elements.
type Access struct {
	Address
	// Elem is the type in memory. It is that of Values, except that I64 values may be kept as I32.
	Elem Type
	// Aligned promises that the address is a multiple of the size of the whole run, which is 8 or 16 bytes.
	Aligned bool
	// Final hints that global memory will not be read again soon, so that caches may drop it first.
	Final bool
	// Deferred marks a Load from global memory, and the Store to shared memory that follows it and alone uses its
	// values. Together they are a copy of one element or an aligned run, which may go on until an Await ends it.
	Deferred bool
	// Mask, unless None, picks the lanes that touch memory. The others load zero.
	Mask   Value
	Values []Value
}

// Program is a kernel.
type Program struct {
	Name string
	// Lanes is the size of a block. Items divides it: item i belongs to Lanes/Items adjacent lanes.
	Lanes, Items int
	// SharedBytes is per block and PrivateBytes per lane.
	SharedBytes, PrivateBytes int
	// WorkBytes is the global memory that each item of a block, live or not, needs as scratch. It is a
	// multiple of 16. Which buffer that is, the program and its caller agree.
	WorkBytes int
	// Registers, unless 0, asks a GPU to spend at most that many 32-bit registers on a lane.
	Registers int
	// Pairable invites a CPU to use Pair. It promises that an item's results do not depend on which other
	// items take part in its votes and in Greatest.
	Pairable bool
	// Indirect, which only GPUs have, lists the buffers whose items are pointers. Addresses in such a buffer
	// count from where the item points. A launch does not write the pointers.
	Indirect BufferSet
	Listings [MaxBuffers]Listing
	// PartItems has the Items of the parts, in the result of Merge.
	PartItems []int
	Values    []Info
	Code      []Instr
}

// The sizes of Args.
const (
	MaxBuffers = 16
	MaxParams  = 42
)

// Buffer is a global array: the address of item 0, and the bytes from one item to the next.
type Buffer struct {
	Addr   uint64
	Stride int64
}

// BufferSet has a bit for each buffer.
type BufferSet uint16

// Has reports whether buffer i is in the set.
func (s BufferSet) Has(i int) bool { return s>>i&1 != 0 }

// Args is what a launch passes to a program. Generated code reads this very memory layout.
type Args struct {
	Count   int64
	Buffers [MaxBuffers]Buffer
	Params  [MaxParams]int64
}

// EachUse calls f for every value or variable that the instruction reads.
func (in *Instr) EachUse(f func(Value)) {
	visit := func(values ...Value) {
		for _, v := range values {
			if v != None {
				f(v)
			}
		}
	}
	visit(in.Args[:]...)
	if m := in.Mem; m != nil {
		visit(m.Item, m.Index, m.Offset, m.Mask)
		if in.Op != Load {
			visit(m.Values...)
		}
	}
	if in.Tile != nil {
		visit(in.Tile.operands()...)
	}
}

// EachDef calls f for every value or variable that the instruction writes.
func (in *Instr) EachDef(f func(Value)) {
	if in.Dst != None {
		f(in.Dst)
	}
	if in.Op == Load {
		for _, v := range in.Mem.Values {
			f(v)
		}
	}
	if in.Tile != nil {
		for _, v := range in.Tile.D {
			f(v)
		}
	}
}

// rename replaces every value that the instruction mentions, None included, by f of it.
func (in *Instr) rename(f func(Value) Value) {
	in.Args, in.Dst = [3]Value{f(in.Args[0]), f(in.Args[1]), f(in.Args[2])}, f(in.Dst)
	if m := in.Mem; m != nil {
		m.Item, m.Index, m.Offset, m.Mask = f(m.Item), f(m.Index), f(m.Offset), f(m.Mask)
		for i, v := range m.Values {
			m.Values[i] = f(v)
		}
	}
	if t := in.Tile; t != nil {
		t.A, t.B = [2]Value{f(t.A[0]), f(t.A[1])}, f(t.B)
		for i := range t.C {
			t.C[i], t.D[i] = f(t.C[i]), f(t.D[i])
		}
	}
}
