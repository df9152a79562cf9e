// Package export writes an operation as a CUDA C++ header, whose function other people's kernels can call.
package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/backend/cudacpp"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Team says which threads make a call together.
type Team string

// The teams.
const (
	Thread Team = "thread"
	Warp   Team = "warp"
	Block  Team = "block"
)

// Request describes a function. The caller has checked that the operation takes its options, coefficients and size.
type Request struct {
	Op           *op.Operation
	Options      op.Options
	Coefficients op.Coefficients
	DType        array.DType
	op.Size
	ColumnMajor bool

	// Team, unless empty, replaces the one that suits the size.
	Team Team
	// Threads, unless 0, is how many threads share a matrix.
	Threads int
	// SharedBytes, unless 0, is the most shared memory that a call may take, in place of what every GPU gives.
	SharedBytes int
	// Name, unless empty, replaces the one that is made from the fields above.
	Name string
}

// HasSides reports whether the number of right-hand sides, or of a product's columns, can be chosen.
func HasSides(o *op.Operation) bool {
	return o.SidesInput() >= 0 || o.IsProduct() && !o.IsCovariance()
}

// Header is an exported function.
type Header struct {
	Request // with its Team, Threads and Name
	Plan    tile.Plan
	Program *ir.Program
	Text    string
}

// mostElements keeps the indices of a warp's matrices within an int.
const mostElements = 1 << 24

// Generate writes the header. An error says why the request cannot be met.
func Generate(r Request) (*Header, error) {
	operands := r.Operands()
	for _, o := range operands {
		if o.Len() > mostElements {
			return nil, fmt.Errorf("%s has %d elements, and an exported function takes at most %d", o.Name, o.Len(), mostElements)
		}
	}
	h, f := &Header{Request: r}, cudacpp.Function{Work: tile.WorkBuffer, Result: tile.StatusBuffer}
	layouts, args := make([]array.Layout, len(operands)), new(ir.Args)
	for i, o := range operands {
		layouts[i] = o.Batch(2)
		f.Arrays = append(f.Arrays, o.array())
	}
	if r.Op.HasCoefficients() {
		r.Op.BindCoefficients(r.DType, r.Size, r.Coefficients.Resolved(r.Options).ForFit(r.DType, r.Size, r.Options), args)
	}
	opts := r.Options
	if r.Coefficients.Ridge == 0 {
		opts &^= op.Ridge // as in the library
	}
	if err := h.compile(r.Op.Bind(r.DType, opts, tile.Return, layouts, args)); err != nil {
		return nil, err
	}
	f.Program, f.Params = h.Program, args.Params
	members, err := cudacpp.Generate(f)
	if err != nil {
		return nil, err
	}
	define, undefine := f.Macros()
	v := view{h, f, define, members, undefine}
	h.Name = r.usualName()
	if h.Text, err = v.text(); err != nil || r.Name == "" {
		return h, err
	}
	if err := checkName(r.Name, strings.ReplaceAll(h.Text, h.Name, "")); err != nil {
		return nil, err
	}
	h.Name = r.Name
	h.Text, err = v.text()
	return h, err
}

// Operand is a parameter of the function.
type Operand struct {
	op.Operand
	DType       array.DType
	Rows, Cols  int
	Output      bool
	columnMajor bool
}

// Operands returns the inputs and the outputs. No two have one name.
func (r Request) Operands() (operands []Operand) {
	for i := range r.Op.Operands(r.Options) {
		o := Operand{Operand: r.Op.Operand(i), Output: i >= len(r.Op.Inputs), columnMajor: r.ColumnMajor}
		o.DType = o.Form.DType(r.DType)
		o.Rows, o.Cols = o.Form.Dims(r.Size, r.Options)
		if slices.ContainsFunc(operands, func(other Operand) bool { return other.Name == o.Name }) {
			o.Name += "_out"
		}
		operands = append(operands, o)
	}
	return operands
}

// Len returns the elements of one matrix.
func (o Operand) Len() int { return o.Rows * o.Cols }

// Batch returns the layout of count matrices.
func (o Operand) Batch(count int) array.Layout {
	l := array.RowMajor(array.Shape{Count: count, Rows: o.Rows, Cols: o.Cols})
	if o.columnMajor {
		l.Row, l.Col = 1, o.Rows
	}
	return l
}

func (o Operand) array() cudacpp.Array {
	elem := [...]ir.Type{array.F32: ir.F32, array.F64: ir.F64, array.I32: ir.I32}[o.DType.Real()]
	return cudacpp.Array{Name: o.Name, Elem: elem, Length: o.Len() * o.DType.Size() / elem.Size(), Output: o.Output}
}
