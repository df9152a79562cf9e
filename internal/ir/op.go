package ir

// Op is an operation. Below, a, b and c are Args[0], Args[1] and Args[2].
type Op uint8

// The operations.
const (
	Const   Op = iota // Imm: a float's bits, a sign-extended integer, or a mask's 0 or 1
	Param             // Args.Params[Imm]; uniform I64
	Lane              // the lane's number in its block; an integer
	First             // the launch's number for the block's first item; uniform I64
	Live              // how many items this block has, 1 to Items; a uniform integer
	OwnItem           // min(Lane/(Lanes/Items), Live-1); an integer
	Move              // Dst = a, where one of them is a variable

	Add
	Sub
	Mul
	Div  // floats; or integers with a ≥ 0 and b a positive constant, both below 2³¹
	FMA  // a·b + c, rounded once
	FNMA // c − a·b, rounded once
	Sqrt
	Neg // flips a float's sign
	Abs // clears a float's sign
	Min // a if a < b, else b
	Max // a if a > b, else b

	// MulWords is the unsigned product of the low 32 bits of the integers a and b: all of it in an I64,
	// and its upper half in an I32.
	MulWords

	And // integers or masks, as are Or, Xor and Not
	Or
	Xor
	Not
	Shl // by Imm bits, fewer than the width
	Shr // by Imm bits, fewer than the width, filling with zeros

	Eq // comparisons give masks; with a NaN, only Ne holds
	Ne
	Lt
	Le
	Select  // b where the mask a holds, else c; numbers only
	Bitcast // between a float and the integer of its width
	Convert // between I32 and I64: sign extension or truncation

	Shuffle     // the number a of lane g+(b mod Imm), g being this lane rounded down to a multiple of Imm; Imm is a power of two up to 32; b is I32
	ShuffleXor  // the number a of lane (this lane xor Imm); Imm < 32
	SubgroupMax // the largest I32 a in the subgroup

	// Greatest is the largest integer a in the subgroup, or in a block that is smaller, as a uniform value.
	// Every a must fit 32 bits, and all the subgroups that get here must find the same.
	Greatest

	TileProduct // Tile.D = Tile.C + Tile.A·Tile.B, by the whole subgroup

	Load      // Mem.Values = memory
	Store     // memory = Mem.Values; lanes may store to one global address only if they store the same
	AtomicAdd // Dst = memory; memory += Mem.Values[0]; global I64
	Barrier   // waits for the Scope's lanes, and orders their shared and global accesses
	Await     // groups the Deferred copies since the last Await; each lane of the block waits for its own in all but the latest Imm groups
	Yield     // says that the region around it may run very many times, so that a CPU must be able to pause it
	Prefetch  // lets a CPU fetch what lies a uniform a bytes after the block's first item in buffer Imm, if anything does

	If    // runs the region if the mask a holds in any lane of the Scope; Imm is 1 if that is rare
	For   // runs the region for uniform Dst = a, a+Imm, ... while Dst < b (Dst > b if Imm < 0)
	Loop  // repeats the region until its While leaves; Imm, unless 0, is how many turns are usual
	While // leaves the Loop directly around it unless the mask a holds in some lane of the Scope
	End
)

// Moderate, as the Imm of a Sqrt or of a Div of 1, promises that the operand is normal, and lies
// within 2^±ModerateExponent or, for Sqrt, above that. Where it does not, the result is arbitrary.
const Moderate = 1

// ModerateExponent returns the bound that goes with Moderate.
func (t Type) ModerateExponent() int {
	if t == F32 {
		return 100
	}
	return 960
}

var opNames = [...]string{
	"const", "param", "lane", "first", "live", "ownitem", "move",
	"add", "sub", "mul", "div", "fma", "fnma", "sqrt", "neg", "abs", "min", "max", "mulwords",
	"and", "or", "xor", "not", "shl", "shr",
	"eq", "ne", "lt", "le", "select", "bitcast", "convert",
	"shuffle", "shufflexor", "subgroupmax", "greatest", "tileproduct",
	"load", "store", "atomicadd", "barrier", "await", "yield", "prefetch",
	"if", "for", "loop", "while", "end",
}

func (op Op) String() string { return opNames[op] }

// Opens reports whether the operation starts a region.
func (op Op) Opens() bool { return op == If || op == For || op == Loop }

// HasEffect reports whether the operation matters even when nothing uses its result.
func (op Op) HasEffect() bool { return op >= Store }

// CrossesLanes reports whether the operation is one of the exchanges between lanes, which only GPUs have.
func (op Op) CrossesLanes() bool { return op >= Shuffle && op <= SubgroupMax || op == TileProduct }
