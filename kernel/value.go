package kernel

import "github.com/manymat/manymat/internal/fuse"

// Value is a real or complex matrix of an item. A vector is one column, and a scalar is 1×1. Values never change.
//
// Operations on the elements of several values repeat one that has a single row or a single column as the others
// need, as NumPy does. Real and complex values mix freely.
//
// A condition is a real value that holds where it is not zero. Comparisons give 1 and 0, so a sum counts them.
type Value struct{ n *fuse.Node }

func nodes(values []Value) []*fuse.Node {
	all := make([]*fuse.Node, len(values))
	for i, x := range values {
		all[i] = x.n
	}
	return all
}

func each(f *fuse.Function, args ...Value) Value { return Value{fuse.Map(f, nodes(args)...)} }

// Shape returns the numbers of rows and columns.
func (x Value) Shape() (rows, cols int) { return x.n.Check().Rows, x.n.Cols }

// IsComplex reports whether x is complex.
func (x Value) IsComplex() bool { return x.n.Check().Complex }

// Add returns x + y.
func (x Value) Add(y Value) Value { return each(fuse.Add, x, y) }

// Sub returns x − y.
func (x Value) Sub(y Value) Value { return each(fuse.Sub, x, y) }

// Mul returns the products of the elements. [Value.MatMul] is the product of matrices.
func (x Value) Mul(y Value) Value { return each(fuse.Mul, x, y) }

// Div returns the quotients of the elements. A complex divisor that is zero or infinite gives NaN.
func (x Value) Div(y Value) Value { return each(fuse.Div, x, y) }

// Neg returns −x.
func (x Value) Neg() Value { return each(fuse.Neg, x) }

// Scale returns c·x.
func (x Value) Scale(c float64) Value { return x.Mul(Value{fuse.ConstantLike(x.n, c)}) }

// MatMul returns the product of the matrices x and y.
func (x Value) MatMul(y Value) Value { return Value{fuse.MatMul(x.n, y.n)} }

// Dot returns xᴴ·y, which for two vectors is a scalar.
func (x Value) Dot(y Value) Value { return x.H().MatMul(y) }

// Real returns the real parts.
func (x Value) Real() Value { return each(fuse.Real, x) }

// Imag returns the imaginary parts, which for a real x are zero.
func (x Value) Imag() Value { return each(fuse.Imag, x) }

// Conj returns the complex conjugates.
func (x Value) Conj() Value {
	if !x.IsComplex() {
		return x
	}
	return each(fuse.Conj, x)
}

// T returns the transpose.
func (x Value) T() Value { return Value{fuse.Transpose(x.n)} }

// H returns the conjugate transpose.
func (x Value) H() Value { return x.Conj().T() }

// At returns element (i, j), counted from 0.
func (x Value) At(i, j int) Value { return x.Slice(i, i+1, j, j+1) }

// Slice returns rows top to bottom−1 of columns left to right−1.
func (x Value) Slice(top, bottom, left, right int) Value {
	return Value{fuse.Slice(x.n, top, bottom, left, right)}
}

// Column returns column j, or NaNs if there is no such column.
func (x Value) Column(j Int) Value { return Value{fuse.Column(x.n, j.n)} }

// Diagonal returns the diagonal, as a vector.
func (x Value) Diagonal() Value { return Value{fuse.DiagonalOf(x.n)} }

// Less returns the condition x < y, for reals. It does not hold if either is NaN.
func (x Value) Less(y Value) Value { return each(fuse.Less, x, y) }

// LessEqual returns the condition x ≤ y, for reals. It does not hold if either is NaN.
func (x Value) LessEqual(y Value) Value { return each(fuse.AtMost, x, y) }

// Equal returns the condition x = y. It does not hold if either is NaN.
func (x Value) Equal(y Value) Value { return each(fuse.Equal, x, y) }

// And returns the condition that both hold.
func (x Value) And(y Value) Value { return each(fuse.And, x, y) }

// Or returns the condition that either holds.
func (x Value) Or(y Value) Value { return each(fuse.Or, x, y) }

// Not returns the condition that x does not hold.
func (x Value) Not() Value { return each(fuse.Not, x) }

// Sum returns the sum of all elements.
func (x Value) Sum() Value { return x.Reduce(Sum) }

// Reduce combines all elements into a scalar: first those of each row, and then the rows' results.
func (x Value) Reduce(r Reduction) Value { return Value{fuse.ReduceAll(fuse.Reduction(r), x.n)} }

// ReduceRows combines the elements of each row, and returns the vector of the results.
func (x Value) ReduceRows(r Reduction) Value { return Value{fuse.ReduceRows(fuse.Reduction(r), x.n)} }

// Matrix returns the matrix with the given scalars, row by row.
func Matrix(rows, cols int, elements ...Value) Value {
	return Value{fuse.Matrix(rows, cols, nodes(elements)...)}
}

// HStack returns the parts side by side.
func HStack(parts ...Value) Value { return Value{fuse.Join(true, nodes(parts)...)} }

// VStack returns the parts one below the other.
func VStack(parts ...Value) Value { return Value{fuse.Join(false, nodes(parts)...)} }

// Complex returns re + i·im, for two real values.
func Complex(re, im Value) Value { return each(fuse.Complex, re, im) }

// Select returns the elements of x where cond holds, and those of y elsewhere. Both are computed, so an operation
// behind either can flag the item: [Builder.If] avoids that.
func Select(cond, x, y Value) Value { return Value{fuse.Choose(cond.n, x.n, y.n)} }
