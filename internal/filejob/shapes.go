package filejob

import (
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// RHS says how to read the shape of the right-hand sides.
type RHS uint8

// The readings.
const (
	Infer  RHS = iota // a vector if b has one axis, or one fewer than a
	Vector            // (..., n)
	Matrix            // (..., n, k), or (..., k, n) on the right
)

// geometry is what the shapes of a job's inputs come to.
type geometry struct {
	batch   arrayfile.Shape
	size    op.Size
	vector  bool
	options op.Options
	// sources are the inputs, each with its batch axes and then those of its item.
	sources []*arrayfile.Source
}

// item returns the shape that one item of an operand has in a file.
func (g geometry) item(form op.Form) arrayfile.Shape {
	switch {
	case form == op.Number || form == op.RealNumber || form == op.Count || form == op.Residuals && g.vector:
		return arrayfile.Shape{}
	case form == op.Residuals:
		return arrayfile.Shape{g.size.Sides}
	case form == op.Diagonal || form == op.Sides && g.vector:
		return arrayfile.Shape{g.size.N}
	case form == op.Weights || form == op.Entries:
		return arrayfile.Shape{g.size.M}
	case form == op.Pivots || form == op.RealValues || form == op.ComplexValues:
		return arrayfile.Shape{min(g.size.M, g.size.N)}
	case form == op.RightFactor && g.vector:
		return arrayfile.Shape{g.size.N}
	case form == op.Product && g.vector:
		return arrayfile.Shape{g.size.M}
	}
	rows, cols := form.Dims(g.size, g.options)
	return arrayfile.Shape{rows, cols}
}

// checkMatrices checks the shape of the first input.
func checkMatrices(o *op.Operation, options op.Options, a *arrayfile.Source) error {
	axes, square := len(a.Shape), o.Inputs[0].Form == op.Square
	switch {
	case square && (axes < 2 || a.Shape[axes-1] != a.Shape[axes-2]):
		return fmt.Errorf("%s has shape %v, but %s needs square matrices: (n, n) or (..., n, n)", a.Name, a.Shape, o.PublicName())
	case axes < 2:
		return fmt.Errorf("%s has shape %v, but %s needs matrices: (m, n) or (..., m, n)", a.Name, a.Shape, o.PublicName())
	}
	m, n := a.Shape[axes-2], a.Shape[axes-1]
	if err := engine.CheckSize(o, options, m, n); err != nil {
		return fmt.Errorf("%s %w", a.Name, err)
	}
	if min(m, n) < 1 {
		return fmt.Errorf("%s has matrices of %d×%d, but needs at least one row and one column", a.Name, m, n)
	}
	return nil
}

// measure checks the shapes of the inputs against each other.
func measure(r Request, sources []*arrayfile.Source) (geometry, error) {
	if r.Op.IsProduct() {
		return measureProduct(r, sources)
	}
	a := sources[0]
	size, axes, err := r.measureMatrices(sources)
	if err != nil {
		return geometry{}, err
	}
	i := r.Op.SidesInput()
	if i < 0 || r.RHS != Infer {
		return fit(r, sources, size, r.RHS == Vector)
	}

	b := sources[i]
	vectors, vectorErr := fit(r, sources, size, true)
	matrices, matrixErr := fit(r, sources, size, false)
	meantAsVector := len(b.Shape) <= 1 || len(b.Shape) == axes-1
	switch line := isLine(b); {
	case line && vectorErr == nil && (b.Convention == arrayfile.Table || matrixErr != nil):
		return vectors, vectorErr
	case !line && meantAsVector && vectorErr == nil && matrixErr == nil:
		return geometry{}, fmt.Errorf("%s has shape %v, which fits %s %v both as vectors and as a matrix: add --rhs vector or --rhs matrix",
			b.Name, b.Shape, a.Name, a.Shape)
	case meantAsVector && matrixErr != nil:
		return vectors, vectorErr
	case matrixErr != nil && vectorErr == nil:
		return geometry{}, fmt.Errorf("%w; if it holds vectors, add --rhs vector", matrixErr)
	}
	return matrices, matrixErr
}

// fit tries one reading of the right-hand sides.
func fit(r Request, sources []*arrayfile.Source, size op.Size, vector bool) (geometry, error) {
	size.Sides = 1
	return geometry{size: size, vector: vector, options: r.Options}.join(r, sources)
}

// measureMatrices returns the size of the matrices A, and their axes with those of the batch.
func (r Request) measureMatrices(sources []*arrayfile.Source) (size op.Size, axes int, err error) {
	if r.Op.IsBanded() {
		return r.measureBanded(sources)
	}
	a := sources[0]
	if err := checkMatrices(r.Op, r.Options, a); err != nil {
		return size, 0, err
	}
	axes = len(a.Shape)
	return op.Size{M: a.Shape[axes-2], N: a.Shape[axes-1]}, axes, nil
}

// join checks each input's items, and broadcasts the batches.
func (g geometry) join(r Request, sources []*arrayfile.Source) (geometry, error) {
	g.sources = g.arrange(r.Op, sources)
	a := g.sources[0]
	for i, s := range g.sources {
		in := r.Op.Inputs[i]
		split := len(s.Shape) - len(g.item(in.Form))
		if i == r.Op.SidesInput() && !g.vector && split >= 0 {
			if g.size.Sides = s.Shape[split+1]; r.Options.Has(op.Right) {
				g.size.Sides = s.Shape[split]
			}
		}
		if split < 0 || !slices.Equal(s.Shape[split:], g.item(in.Form)) {
			return g, fmt.Errorf("%s has shape %v, but with %s of shape %v, %s must have shape %s",
				s.Name, s.Shape, a.Name, a.Shape, in.Name, g.pattern(r.Op, in.Form))
		}
		batch, ok := broadcast(g.batch, s.Shape[:split])
		if !ok {
			return g, fmt.Errorf("the batches do not match: %s of shape %v has a batch of %v, and %s of shape %v has %v",
				a.Name, a.Shape, g.batch, s.Name, s.Shape, s.Shape[:split])
		}
		g.batch = batch
	}
	return g, nil
}

// pattern describes the shapes that an input after the first may have.
func (g geometry) pattern(o *op.Operation, form op.Form) string {
	switch {
	case len(g.item(form)) == 1:
		return fmt.Sprintf("(..., %d)", g.item(form)[0])
	case o.IsFit():
		return fmt.Sprintf("(..., %d, k)", g.size.M)
	case form == op.Product:
		return fmt.Sprintf("(..., %d, %d)", g.size.M, g.size.Sides)
	case form == op.Square:
		return fmt.Sprintf("(..., %d, %[1]d)", g.size.N)
	case g.options&(op.Right|op.TransposeB) != 0:
		return fmt.Sprintf("(..., k, %d)", g.size.N)
	}
	return fmt.Sprintf("(..., %d, k)", g.size.N)
}

// broadcast joins two batch shapes by NumPy's rule: from the last axis, lengths are equal or one is 1.
func broadcast(a, b arrayfile.Shape) (joined arrayfile.Shape, ok bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	joined = slices.Clone(a)
	tail := joined[len(a)-len(b):]
	for axis, length := range b {
		if tail[axis] == 1 {
			tail[axis] = length
		} else if length != 1 && length != tail[axis] {
			return nil, false
		}
	}
	return joined, true
}

// operand is an array that has a part's batch axes, and the same memory as the engine sees it.
type operand struct {
	*arrayfile.Array
	layout array.Layout
}

// view returns a as the batch of matrices. It copies only if no single stride leads from one
// matrix to the next: with several batch axes that are in Fortran order, or of which only some broadcast.
func (g geometry) view(a *arrayfile.Array, form op.Form) (operand, error) {
	item := g.item(form)
	split := len(a.Shape) - len(item)
	strides := make([]int, len(g.batch), len(g.batch)+len(item))
	for axis, length := range a.Shape[:split] {
		if length != 1 {
			strides[len(g.batch)-split+axis] = a.Strides[axis]
		}
	}
	a = &arrayfile.Array{
		DType: a.DType, Data: a.Data,
		Shape: slices.Concat(g.batch, item), Strides: append(strides, a.Strides[split:]...),
	}
	stride, ok := flatten(g.batch, a.Strides)
	if !ok {
		packed, err := a.Pack()
		if err != nil {
			return operand{}, err
		}
		a, stride = packed, item.Len()
	}

	rows, cols := form.Dims(g.size, g.options)
	layout := array.RowMajor(array.Shape{Count: g.batch.Len(), Rows: rows, Cols: cols})
	if layout.Count > 1 {
		layout.Batch = stride
	}
	switch own := a.Strides[len(g.batch):]; {
	case len(own) == 2:
		layout.Row, layout.Col = own[0], own[1]
	case len(own) == 1 && cols == 1:
		layout.Row = own[0]
	case len(own) == 1:
		layout.Col = own[0]
	}
	return operand{a, layout}, nil
}

// flatten returns the one stride that walks the axes of shape with the last fastest, if there is one.
func flatten(shape arrayfile.Shape, strides []int) (stride int, ok bool) {
	inner := 1
	for axis, length := range slices.Backward(shape) {
		if inner == 1 {
			stride = strides[axis]
		} else if length > 1 && strides[axis] != stride*inner {
			return 0, false
		}
		inner *= length
	}
	return stride, true
}

// promote returns the smallest type that holds both, as in NumPy.
func promote(a, b array.DType) array.DType {
	wide := a.Real() == array.F64 || b.Real() == array.F64
	switch isComplex := a.IsComplex() || b.IsComplex(); {
	case isComplex && wide:
		return array.C128
	case isComplex:
		return array.C64
	case wide:
		return array.F64
	}
	return array.F32
}
