package simd

import "math/bits"

// Machine describes an instruction set.
type Machine struct {
	Name        string
	VectorBytes int
	// Frame holds the address of the Header.
	Frame Register
	// The registers that may be allocated. A machine without Masks keeps masks in vectors.
	General, Masks, Vectors RegisterSet
	// LargestShift bounds the Shift of an address.
	LargestShift uint8
	// Trap fills the gap between the instructions and the constants.
	Trap byte
	Encoder
}

// Encoder writes the instructions of a Machine.
type Encoder interface {
	// Form describes op, for lanes of 8 bytes if wide and otherwise of 4.
	Form(op Opcode, wide bool) Form
	// Reach returns the part of an address that op encodes at no cost: whether that has an index, and
	// how much of the displacement. The compiler adds the rest to the base beforehand, except for
	// the displacements of spills, constants and prefetches.
	Reach(op Opcode, disp int32) (index bool, near int32)
	// Encode appends an instruction. A Load, VLoad or MaskLoad, and their stores, must leave the flags alone.
	Encode(c *Chunk, in Instruction)
	// AppendJump appends a jump to the given distance from its own start. A positive distance is only a
	// bound, and the last four bytes are then a reference.
	AppendJump(code []byte, when Condition, distance int) []byte
	// Resolve completes the reference at the start of code, given the distance from there to its target.
	Resolve(code []byte, distance int)
}

// Form says what a machine allows the operands of an instruction to be. It is 0 if the machine lacks it.
type Form uint8

// The facts that make up a Form.
const (
	Present Form = 1 << iota
	// FromMemory lets Y stay in memory where the instruction asks for a register.
	FromMemory
	// Partial says that such a Y is less than a vector.
	Partial
	// OverX says that the result overwrites X.
	OverX
	// OverZ says that it overwrites the last of three sources, and OverAny whichever the compiler likes.
	OverZ
	OverAny
)

func (f Form) is(facts Form) bool { return f&facts != 0 }

// Instruction is an Opcode with its registers chosen. Absent ones are NoRegister.
//
// If the form is OverZ or OverAny, the three sources are in Dst, X and Y, and Imm says where the last one is.
// The other two follow it cyclically, except that the factors of a product may be exchanged.
type Instruction struct {
	Op        Opcode
	Wide      bool // lanes have 8 bytes, not 4
	Dst, X, Z Register
	Y         Place
	Imm       int32
}

// Where the last of three sources is.
const (
	LastInX = iota
	LastInY
	LastInDst
)

// Register is a physical register. A machine numbers its general and mask registers below FirstVector.
type Register int8

// The bounds of Register.
const (
	NoRegister  Register = -1
	FirstVector Register = 32
	registers            = 64
)

// RegisterSet has a bit for each Register.
type RegisterSet uint64

// Set returns the set of r alone.
func (r Register) Set() RegisterSet { return 1 << uint8(r) }

func (s RegisterSet) first() Register { return Register(bits.TrailingZeros64(uint64(s))) }

func (s RegisterSet) has(r Register) bool { return s&r.Set() != 0 }

// Len returns the number of registers in s.
func (s RegisterSet) Len() int { return bits.OnesCount64(uint64(s)) }

// Place is a register, or memory at Base + Index<<Shift + Disp.
type Place struct {
	Kind        PlaceKind
	Base, Index Register
	Shift       uint8
	Disp        int32
}

// PlaceKind says what the fields of a Place mean.
type PlaceKind uint8

// The kinds of place.
const (
	InRegister PlaceKind = iota // which is Base
	InMemory
	InPool // Disp counts from the start of the constants
)

// Direct returns the place that is r itself.
func Direct(r Register) Place { return Place{Base: r, Index: NoRegister} }

// Chunk is machine code that is entered only at its start and left only at its end.
type Chunk struct {
	Code []byte
	// PoolRefs lists where references to the start of the constants lie.
	PoolRefs []int

	when  Condition
	jump  *Chunk // where to go if when holds; nil to go on
	cold  bool
	start int // set by link
}

// target is a machine and a width of lane.
type target struct {
	*Machine
	wide  bool
	forms [Opcodes]Form
}

func newTarget(m *Machine, wide bool) *target {
	t := &target{Machine: m, wide: wide}
	for op := Start; op < Opcodes; op++ {
		t.forms[op] = m.Form(op, wide)
	}
	return t
}

func (t *target) has(op Opcode) bool { return t.forms[op] != 0 }

func (t *target) laneShift() uint8 { return 2 + bit(t.wide) }

func (t *target) laneBytes() int { return 1 << t.laneShift() }

func (t *target) lanes() int { return t.VectorBytes / t.laneBytes() }

func (t *target) inFrame(offset int) Place {
	return Place{Kind: InMemory, Base: t.Frame, Index: NoRegister, Disp: int32(offset)}
}

func (t *target) classOf(r Register) class {
	switch {
	case r >= FirstVector:
		return vectorClass
	case t.Masks.has(r):
		return maskClass
	}
	return generalClass
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
