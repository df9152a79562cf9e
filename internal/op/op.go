// Package op is the table of operations: their names, operands, costs and kernels.
package op

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

const (
	// MaxOrder is the largest order of a square matrix, and the largest shorter side of any other.
	MaxOrder = 128
	// MaxSide is the largest longer side of a matrix that need not be square.
	MaxSide = 1024
)

// Operation is one row of the table.
type Operation struct {
	Name    string
	Summary string // one line for help texts
	LAPACK  string // the nearest routines, if any
	// Inputs[0] is always the matrix that sets the Size and the element type.
	Inputs, Outputs []Operand
	// Accepts holds the options that apply, besides the Universal ones.
	Accepts Options
	// Definite says that Inputs[0] is positive definite, or the Cholesky factor of such a matrix.
	Definite bool
	// Hermitian says that all inputs are Hermitian matrices, each given by one triangle.
	Hermitian bool
	// Generalized, unless nil, is the operation that takes one more input: the positive definite B of an
	// eigenvalue problem, the C that is added to a product, or the weights of a fit.
	Generalized *Operation
	// Parts lists what can fail in a fused kernel, which has no other field but a Name.
	Parts []*Operation

	// cubic·n³ + square·n²·k is the count of real floating-point operations, to leading order. Here k is
	// the number of right-hand sides, or the longer side of a Rectangle whose shorter is n. For a product it
	// is cubic·m³ + square·m·n·rhs.
	cubic, square float64
	family        family
	build         func(*job)
	// half says that only one triangle of the first output is written.
	half bool
}

// Operand describes an input or an output.
type Operand struct {
	Name string
	Form Form
}

// Form gives an operand's shape and element type, in terms of the call's.
type Form uint8

// The forms, for a first input of m×n, where k is the smaller of the two.
const (
	Square        Form = iota // n×n
	Sides                     // n×rhs, or rhs×n with the option Right
	Pivots                    // n×1 of int32
	Number                    // 1×1
	RealNumber                // 1×1, real also when the call is complex
	Rectangle                 // m×n
	Tall                      // m×k, where k is m with the option Complete
	Wide                      // k×n, likewise
	RealValues                // k×1, real also when the call is complex
	ComplexValues             // n×1, complex also when the call is real
	ComplexSquare             // n×n, complex also when the call is real
	LeftFactor                // m×n, or n×m with the option Transpose
	RightFactor               // n×rhs, or rhs×n with the option TransposeB
	Product                   // m×rhs
	Weights                   // m×1, real also when the call is complex
	Residuals                 // 1×rhs, likewise
	Count                     // 1×1 of int32
	Transposed                // n×m
	Diagonal                  // n×1
	Entries                   // m×1: the other diagonals of a tridiagonal matrix, or the values of a sparse one
	Scales                    // k×1: the factors of reflections
)

// DType returns the operand's element type in a call on elements of type t.
func (f Form) DType(t array.DType) array.DType {
	switch f {
	case Pivots, Count:
		return array.I32
	case RealNumber, RealValues, Weights, Residuals:
		return t.Real()
	case ComplexValues, ComplexSquare:
		return t.Complex()
	default:
		return t
	}
}

// Size holds the numbers from which the shapes of all operands follow.
type Size struct {
	M, N  int // the rows and columns of the first input
	Sides int // the number of right-hand sides
}

// Order returns the Size of a call on square matrices.
func Order(n, sides int) Size { return Size{n, n, sides} }

// MixedSize returns the Size of the matrices that have order n, in a mixed batch whose places have the given Size. The
// order of a fit counts its rows, and that of a covariance its samples.
func (o *Operation) MixedSize(places Size, n int) Size {
	switch {
	case o.IsFit():
		return Size{n, places.N, places.Sides}
	case o.IsCovariance():
		return Size{places.M, n, places.Sides}
	}
	return Order(n, places.Sides)
}

// Dims returns the size of one of the operand's matrices.
func (f Form) Dims(s Size, opts Options) (rows, cols int) {
	k := min(s.M, s.N)
	if opts.Has(Complete) {
		k = s.M
	}
	switch f {
	case Square, ComplexSquare:
		return s.N, s.N
	case Sides:
		if opts.Has(Right) {
			return s.Sides, s.N
		}
		return s.N, s.Sides
	case Pivots, RealValues, ComplexValues, Scales:
		return k, 1
	case Diagonal:
		return s.N, 1
	case Entries:
		return s.M, 1
	case Rectangle:
		return s.M, s.N
	case Tall:
		return s.M, k
	case Wide:
		return k, s.N
	case LeftFactor:
		if opts.Has(Transpose) {
			return s.N, s.M
		}
		return s.M, s.N
	case RightFactor:
		if opts.Has(TransposeB) {
			return s.Sides, s.N
		}
		return s.N, s.Sides
	case Product:
		return s.M, s.Sides
	case Weights:
		return s.M, 1
	case Residuals:
		return 1, s.Sides
	case Transposed:
		return s.N, s.M
	default:
		return 1, 1
	}
}

// Options is a set of variations on an operation.
type Options uint32

// The options.
const (
	Upper        Options = 1 << iota // the matrix is given by its upper triangle; chol returns U = Lᴴ
	Right                            // solve X·A = B
	Transpose                        // use Aᵀ; with Conjugate, Aᴴ
	Conjugate                        // use the complex conjugate of A
	UnitDiagonal                     // take the diagonal of A as ones, without reading it
	RCond                            // append the output RCondOperand
	Left                             // append the output LeftOperand
	Reproducible                     // give the same bits on every device
	TransposeB                       // as Transpose, for the B of a product
	ConjugateB                       // as Conjugate, likewise
	Alpha                            // multiply a product by Coefficients.Alpha
	Beta                             // multiply what is added to it by Coefficients.Beta
	Uncentered                       // leave the mean in the samples of a covariance
	DDoF                             // divide by the samples less Coefficients.DDoF, in place of less 1
	Loading                          // add Coefficients.Loading to the diagonal
	Complete                         // give a square Q
	Ridge                            // add Coefficients.Ridge·‖x‖² to what a fit minimises
	Cutoff                           // take singular values up to Coefficients.Cutoff times the largest as zero
	OneBased                         // count pivots from 1, as LAPACK does
)

// Universal has the options that every operation takes. No Accepts lists them.
const Universal = Reproducible | OneBased

// OptionNames follows the bits of Options.
var OptionNames = [...]string{
	"upper", "right", "transpose", "conjugate", "unit diagonal", "rcond", "left", "reproducible",
	"transpose b", "conjugate b", "alpha", "beta", "uncentered", "ddof", "loading", "complete", "ridge", "cutoff",
	"one based",
}

// Has reports whether o includes all of want.
func (o Options) Has(want Options) bool { return o&want == want }

// FirstPivot returns the number by which pivots name the first row.
func (o Options) FirstPivot() int {
	if o.Has(OneBased) {
		return 1
	}
	return 0
}

// The outputs that the options RCond and Left add after the others. No operation accepts both.
var (
	RCondOperand = Operand{"rcond", RealNumber}
	LeftOperand  = Operand{"left", ComplexSquare}
)

// Operands returns the number of inputs and outputs of a call with the given options.
func (o *Operation) Operands(opts Options) int {
	if opts&(RCond|Left) != 0 {
		return len(o.Inputs) + len(o.Outputs) + 1
	}
	return len(o.Inputs) + len(o.Outputs)
}

// Operand returns operand i of a call: an input, an output, or the output that an option adds.
func (o *Operation) Operand(i int) Operand {
	switch in := len(o.Inputs); {
	case i < in:
		return o.Inputs[i]
	case i < in+len(o.Outputs):
		return o.Outputs[i-in]
	case o.Accepts.Has(Left):
		return LeftOperand
	}
	return RCondOperand
}

// SidesInput returns the number of the input that holds right-hand sides, or −1.
func (o *Operation) SidesInput() int {
	if o.IsFit() {
		return 1
	}
	return slices.IndexFunc(o.Inputs, func(in Operand) bool { return in.Form == Sides })
}

// Fits reports whether a single kernel takes the size, for an operation of All.
func (o *Operation) Fits(opts Options, s Size) bool {
	switch {
	case o.IsProduct():
		return max(s.M, s.Sides) <= MaxOrder
	case o.IsFit():
		return s.N <= MaxOrder
	case opts.Has(Complete) && s.M > MaxOrder, o == Getrf && max(s.M, s.N) > MaxOrder:
		return false
	}
	return min(s.M, s.N) <= MaxOrder && max(s.M, s.N) <= MaxSide
}

// stretchedOrder is the largest order at which a kernel serves any batch on any device. That of an elimination or of QR
// still beats a blocked algorithm there.
const stretchedOrder = 144

// IsLarge reports whether a call of this size is for a blocked algorithm.
func (o *Operation) IsLarge(opts Options, s Size) bool {
	switch {
	case o.Inputs[0].Form == Square:
		return s.N > stretchedOrder
	case o.Iterative():
		return min(s.M, s.N) > stretchedOrder || max(s.M, s.N) > MaxSide
	case (o == QR || o == QRR) && max(s.M, s.N) <= stretchedOrder, o.IsFit() && s.N <= stretchedOrder && s.M <= MaxSide:
		return false
	}
	return !o.Fits(opts, s)
}

// Flops returns the real floating-point operations for one matrix, to leading order.
func (o *Operation) Flops(t array.DType, s Size) float64 {
	n, k := float64(min(s.M, s.N)), s.Sides
	if o.Inputs[0].Form == Rectangle || o.IsBanded() {
		k = max(s.M, s.N)
	}
	flops := (o.cubic*n + o.square*float64(k)) * n * n
	if o.IsFit() {
		flops += (4*float64(k) - n) * n * float64(s.Sides)
	}
	if m := float64(s.M); o.IsProduct() {
		flops = (o.cubic*m + o.square*float64(s.N)) * m * float64(s.Sides)
	}
	if t.IsComplex() {
		return 4 * flops
	}
	return flops
}

// Spec is everything that is a constant of a kernel. It is the key of the kernel cache.
type Spec struct {
	Op    *Operation
	DType array.DType
	// Size may have ManySides, and that of a product tile.ManyColumns as N, and that of a fit tile.ManyRows as M.
	Size
	Long    bool // N is more than tile.BlockColumns, or the M of a fit more than longRows
	Options Options
	Storage [tile.MaxOperands]tile.Storage
	// Indirect lists the operands that a GPU reaches through tables of pointers.
	Indirect ir.BufferSet
	Rider    *tile.Rider
	Listings [tile.StatusBuffer + 1]ir.Listing // for the groups of a mixed batch
	Report   tile.Report
	Band     BandKernel // zero but for the operations of Banded
	// Share steers the choice of plan, and nothing else.
	Share Share
}

// ManySides stands for any number of right-hand sides above fewSides: the kernel loops over them.
const (
	ManySides = tile.ManyColumns
	fewSides  = 4
)
