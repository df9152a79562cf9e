// Package arrayfile reads and writes arrays in the files that users keep matrices in.
// It is the untyped core of package matfile, and the command works on it directly.
//
// Reading has two steps. [Options.Open] checks a file's header against its size; the [Source] then delivers
// the elements, at once or in parts, in whichever type the caller works in. An [Output] takes its arrays in
// parts too, and appears whole or not at all. A format joins by adding a row to the table in format.go.
package arrayfile

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Shape is the length of each axis of an array.
type Shape []int

// Len returns the number of elements.
func (s Shape) Len() int {
	n := 1
	for _, length := range s {
		n *= length
	}
	return n
}

// String spells the shape as a Python tuple.
func (s Shape) String() string {
	parts := make([]string, len(s))
	for i, length := range s {
		parts[i] = strconv.Itoa(length)
	}
	if len(s) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Index returns the position on each axis of element i, counted with the last axis fastest.
func (s Shape) Index(i int) []int {
	index := make([]int, len(s))
	for axis := len(s) - 1; axis >= 0; axis-- {
		i, index[axis] = i/s[axis], i%s[axis]
	}
	return index
}

// Check returns an error if the elements are too many to count.
func (s Shape) Check() error {
	_, err := s.bytes(1)
	return err
}

// bytes returns the size of an array of this shape. It fails if any stride would overflow,
// which an axis of length 0 does not prevent.
func (s Shape) bytes(elementSize int) (int, error) {
	size := elementSize
	for _, length := range s {
		if length < 0 || length > math.MaxInt/size {
			return 0, fmt.Errorf("shape %v is too large for any computer", s)
		}
		size *= max(length, 1)
	}
	return s.Len() * elementSize, nil
}

// strides returns the gapless strides with the last axis fastest or, in Fortran order, the first.
func (s Shape) strides(fortran bool) []int {
	strides, step := make([]int, len(s)), 1
	for i := range s {
		axis := len(s) - 1 - i
		if fortran {
			axis = i
		}
		strides[axis] = step
		step *= max(s[axis], 1)
	}
	return strides
}

// Array is an array in memory, with any number of axes.
type Array struct {
	DType array.DType
	Shape Shape
	// Strides are the distances along each axis, in elements. None is negative.
	Strides []int
	Data    []byte
}

// New returns a zeroed array with the last axis fastest, or an error if memory would run out.
func New(t array.DType, shape Shape) (*Array, error) {
	size, err := shape.bytes(t.Size())
	if err != nil {
		return nil, err
	}
	if err := engine.CheckHostMemory(size); err != nil {
		return nil, fmt.Errorf("%v array of shape %v: %w", t, shape, err)
	}
	return &Array{t, shape, shape.strides(false), allocate(size)}, nil
}

// allocate returns memory that is aligned for every element type.
func allocate(size int) []byte { return engine.Bytes(make([]uint64, (size+7)/8))[:size] }

// Reshaped returns an array with the last axis fastest on the start of a's memory, which is large enough.
func (a *Array) Reshaped(shape Shape) *Array {
	return &Array{a.DType, shape, shape.strides(false), a.Data[:shape.Len()*a.DType.Size()]}
}

// Offset returns where element i, counted with the last axis fastest, lies in the memory of a.
func (a *Array) Offset(i int) (offset int) {
	for axis, length := range slices.Backward(a.Shape) {
		i, offset = i/length, offset+i%length*a.Strides[axis]
	}
	return offset
}

func dot(index, strides []int) (offset int) {
	for axis, position := range index {
		offset += position * strides[axis]
	}
	return offset
}

// as returns a, which has no gaps, with elements of type t.
func (a *Array) as(t array.DType) (*Array, error) {
	if t == a.DType {
		return a, nil
	}
	converted, err := New(t, a.Shape)
	if err != nil {
		return nil, err
	}
	converted.Strides = a.Strides
	return converted, native(a.DType).decode(converted, 0, a.Data)
}

// Element is the Go type of an array's elements.
type Element interface {
	float32 | float64 | complex64 | complex128 | int32 | int64
}

// Elements returns the memory of a as a slice of T, which is its element type.
func Elements[T Element](a *Array) []T { return engine.Elements[T](a.Data) }

// At returns the element that lies offset elements into the memory of a.
func (a *Array) At(offset int) complex128 {
	switch a.DType {
	case array.F32:
		return complex(float64(Elements[float32](a)[offset]), 0)
	case array.F64:
		return complex(Elements[float64](a)[offset], 0)
	case array.C64:
		return complex128(Elements[complex64](a)[offset])
	case array.C128:
		return Elements[complex128](a)[offset]
	case array.I64:
		return complex(float64(Elements[int64](a)[offset]), 0)
	default:
		return complex(float64(Elements[int32](a)[offset]), 0)
	}
}

// Set rounds x to the element type and stores it offset elements into the memory of a.
// A real array takes the real part.
func (a *Array) Set(offset int, x complex128) {
	switch a.DType {
	case array.F32:
		Elements[float32](a)[offset] = float32(real(x))
	case array.F64:
		Elements[float64](a)[offset] = real(x)
	case array.C64:
		Elements[complex64](a)[offset] = complex64(x)
	case array.C128:
		Elements[complex128](a)[offset] = x
	case array.I64:
		Elements[int64](a)[offset] = int64(real(x))
	default:
		Elements[int32](a)[offset] = int32(real(x))
	}
}

// Pack returns the elements of a without gaps and with the last axis fastest: a itself if they are so.
func (a *Array) Pack() (*Array, error) {
	if a.isPacked() {
		return a, nil
	}
	packed, err := New(a.DType, a.Shape)
	if err != nil {
		return nil, err
	}
	a.gather(packed.Data, 0, 0)
	return packed, nil
}

func (a *Array) isPacked() bool {
	for axis, stride := range a.Shape.strides(false) {
		if a.Shape[axis] > 1 && a.Strides[axis] != stride {
			return a.Shape.Len() == 0
		}
	}
	return true
}

// gather copies the part of a that starts at offset and spans the axes from the given one on.
// It returns the rest of dst.
func (a *Array) gather(dst []byte, axis, offset int) []byte {
	size := a.DType.Size()
	if axis == len(a.Shape) {
		return dst[copy(dst, a.Data[offset*size:][:size]):]
	}
	for i := range a.Shape[axis] {
		dst = a.gather(dst, axis+1, offset+i*a.Strides[axis])
	}
	return dst
}

// Header describes an array that is to be written or printed.
type Header struct {
	Name  string
	DType array.DType
	Shape Shape
	// ItemAxes is 2 for a batch of matrices, 1 for vectors and 0 for numbers. The axes before them are the batch.
	ItemAxes int
}

// Batch returns the lengths of the axes that count items.
func (h Header) Batch() Shape { return h.Shape[:len(h.Shape)-h.ItemAxes] }

// Item returns the shape of one item.
func (h Header) Item() Shape { return h.Shape[len(h.Shape)-h.ItemAxes:] }

// Header describes a under the given name.
func (a *Array) Header(name string, itemAxes int) Header {
	return Header{name, a.DType, a.Shape, itemAxes}
}

// Sink takes arrays in parts.
type Sink interface {
	// Begin announces the arrays.
	Begin(headers ...Header) error
	// Append takes the next items of each array, counted with the last axis fastest. It keeps no memory of theirs.
	Append(ctx context.Context, parts ...*Array) error
}
