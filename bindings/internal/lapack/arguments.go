package lapack

import (
	"math/cmplx"
	"strings"
	"unicode"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Batch is an argument that has a column-major matrix, or a vector, for each member of the batch.
type Batch struct {
	Data unsafe.Pointer
	// LD is the elements from one column of a matrix to the next, and Stride those from one member to the next.
	LD, Stride int
	// Pointers says that Data is a table with a pointer to each member, and Stride means nothing.
	Pointers bool
}

// Info is the argument that gets a number for each matrix.
type Info struct {
	Data unsafe.Pointer
	// Optional allows Data to be nil.
	Optional bool
}

// sizes refuses negative numbers. The names are separated by spaces.
func (c *Call) sizes(names string, values ...int) {
	for i, v := range values {
		if v < 0 {
			c.refuse(strings.Fields(names)[i], engine.ErrShape, "is %d, but cannot be negative", v)
		}
	}
}

// letter returns an option in upper case, and refuses it unless it is among the given ones.
func (c *Call) letter(name string, given byte, among string) byte {
	upper := unicode.ToUpper(rune(given))
	if !strings.ContainsRune(among, upper) {
		c.refuse(name, engine.ErrOption, "is %q, but must be one of %s", given, strings.Join(strings.Split(among, ""), ", "))
	}
	return byte(upper)
}

// option returns the options if an argument is the second of two letters.
func (c *Call) option(name string, given byte, pair string, opts op.Options) op.Options {
	if c.letter(name, given, pair) == pair[1] {
		return opts
	}
	return 0
}

func (c *Call) uplo(given byte) op.Options { return c.option("uplo", given, "LU", op.Upper) }

// trans returns the options for N, T or C, given those that transpose and conjugate the operand.
func (c *Call) trans(name string, given byte, transpose, conjugate op.Options) op.Options {
	switch c.letter(name, given, "NTC") {
	case 'T':
		return transpose
	case 'C':
		return transpose | conjugate
	}
	return 0
}

// adjoint is for the routines that take no plain transpose of a complex matrix.
func (c *Call) adjoint(given byte) bool {
	if c.dtype.IsComplex() {
		return c.letter("trans", given, "NC") != 'N'
	}
	return c.letter("trans", given, "NTC") != 'N'
}

// single is the layout of one number.
var single = array.RowMajor(array.Shape{Count: 1, Rows: 1, Cols: 1})

// isOnHost reports whether p points to a number in the host's memory, and refuses it otherwise.
func (c *Call) isOnHost(name string, t array.DType, p unsafe.Pointer) bool {
	if a, err := c.handle.Array(&c.spare, name, t, p, single); err != nil {
		c.fail(&ArgumentError{name, err})
	} else if a.GPU() != nil {
		c.refuse(name, engine.ErrDevice, "is in the GPU's memory, but must be in the host's")
	}
	return c.err == nil
}

// scalar reads a number of the given type, which must be finite.
func (c *Call) scalar(name string, t array.DType, p unsafe.Pointer) (x complex128) {
	switch {
	case !c.isOnHost(name, t, p):
	case t == array.F32:
		x = complex(float64(*(*float32)(p)), 0)
	case t == array.F64:
		x = complex(*(*float64)(p), 0)
	case t == array.C64:
		x = complex128(*(*complex64)(p))
	default:
		x = *(*complex128)(p)
	}
	if cmplx.IsInf(x) || cmplx.IsNaN(x) {
		c.refuse(name, foreign.ErrArgument, "is %v, but must be finite", x)
	}
	return x
}

// matrices adds an operand of the call's type.
func (c *Call) matrices(name string, b Batch, rows, cols int, use usage) *operand {
	if b.LD < max(rows, 1) {
		c.refuse("ld"+name, engine.ErrShape, "is %d, but must be at least %d", b.LD, max(rows, 1))
	}
	return c.add(name, c.dtype, b, rows, cols, use)
}

// vectors adds an operand that has one column.
func (c *Call) vectors(name string, t array.DType, b Batch, length int, use usage) *operand {
	b.LD = max(length, 1)
	return c.add(name, t, b, length, 1, use)
}

// report adds info, for matrices of order n.
func (c *Call) report(info Info, n int) {
	if info.Data != nil || !info.Optional {
		c.info, c.order = c.vectors("info", array.I32, Batch{Data: info.Data, Stride: 1}, 1, written), n
	}
}
