package manymat

import (
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Real is the real types that operations compute in.
type Real interface{ float32 | float64 }

// Complex is the complex types that operations compute in.
type Complex interface{ complex64 | complex128 }

// Scalar is the types that operations compute in.
type Scalar interface {
	float32 | float64 | complex64 | complex128
}

// Element is the types that a batch can hold. Pivots and statuses are int32.
type Element interface {
	float32 | float64 | complex64 | complex128 | int32
}

// Batch is a sequence of matrices of one size, in the memory of the host or of a GPU.
// Its shape and strides never change; views are further batches on the same memory.
type Batch[T Element] engine.Array

// AnyBatch is a [*Batch] of any element type.
type AnyBatch interface {
	Shape() (count, rows, cols int)
	array() *engine.Array
}

func (b *Batch[T]) array() *engine.Array { return (*engine.Array)(b) }

func typed[T Element](a *engine.Array, err error) (*Batch[T], error) { return (*Batch[T])(a), err }

func dtypeOf[T Element]() array.DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return array.F32
	case *float64:
		return array.F64
	case *complex64:
		return array.C64
	case *complex128:
		return array.C128
	}
	return array.I32
}

// Strides are the distances, in elements, to the next matrix, row and column. They may be negative.
// In an input they may also be zero, or make elements coincide in any other way.
type Strides struct{ Matrix, Row, Col int }

// RowMajor returns the strides of adjacent rows×cols matrices that are stored row by row, as in C.
func RowMajor(rows, cols int) Strides { return Strides{rows * cols, cols, 1} }

// ColumnMajor returns the strides of adjacent rows×cols matrices that are stored column by column,
// as in Fortran.
func ColumnMajor(rows, cols int) Strides { return Strides{rows * cols, 1, rows} }

func shapeOf(count, rows, cols int) array.Shape {
	return array.Shape{Count: count, Rows: rows, Cols: cols}
}

func layoutOf(count, rows, cols int, s Strides) array.Layout {
	return array.Layout{Shape: shapeOf(count, rows, cols), Strides: array.Strides{Batch: s.Matrix, Row: s.Row, Col: s.Col}}
}

// FromSlice returns a batch on data, which holds exactly count row-major matrices of rows×cols.
// It does not copy.
func FromSlice[T Element](data []T, count, rows, cols int) (*Batch[T], error) {
	if shape := shapeOf(count, rows, cols); shape.Check() == nil && shape.Len() != len(data) {
		return nil, fmt.Errorf("%w: %v needs %d elements, and the slice has %d", ErrShape, shape, shape.Len(), len(data))
	}
	return FromStrided(data, count, rows, cols, RowMajor(rows, cols))
}

// FromStrided returns a batch on data, without a copy. Element (i, j) of matrix k is
// data[k*s.Matrix+i*s.Row+j*s.Col], except that an axis with a negative stride starts at its far end:
// the element with the lowest address is always data[0]. The slice may be longer than is needed.
func FromStrided[T Element](data []T, count, rows, cols int, s Strides) (*Batch[T], error) {
	layout := layoutOf(count, rows, cols, s)
	low, _ := layout.Span() // FromBytes refuses a layout whose span means nothing.
	return typed[T](engine.FromBytes(dtypeOf[T](), engine.Bytes(data), -low, layout))
}

// New returns a row-major batch of zeros in the memory of d, which is the host's if d is nil or not a GPU.
//
// A GPU's memory is scarce, so [Batch.Close] a batch there when it is no longer needed. Otherwise the
// garbage collector frees it some time after the batch and its views become unreachable.
func New[T Element](d *Device, count, rows, cols int) (*Batch[T], error) {
	return typed[T](d.engine().New(dtypeOf[T](), shapeOf(count, rows, cols)))
}

// NewPinned returns a row-major batch of zeros in page-locked host memory, which the GPU d reads and writes
// at the full speed of the bus, and which [Stream.Copy] accepts. Only [Batch.Close] frees it; slices from
// [Batch.Data] must not be used after that. If d is not a GPU, NewPinned is [New].
func NewPinned[T Element](d *Device, count, rows, cols int) (*Batch[T], error) {
	return typed[T](d.engine().NewPinned(dtypeOf[T](), shapeOf(count, rows, cols)))
}

// FromPointer returns a batch on memory that other CUDA code has allocated in the primary context of the
// GPU d. The pointer is that of element (0, 0) of matrix 0, and a multiple of the element's size.
// The caller keeps the memory alive while calls use it; Close does not free it.
func FromPointer[T Element](d *Device, pointer uintptr, count, rows, cols int, s Strides) (*Batch[T], error) {
	return typed[T](d.engine().Wrap(dtypeOf[T](), uint64(pointer), layoutOf(count, rows, cols, s)))
}

func (b *Batch[T]) layout() array.Layout {
	if b == nil {
		return array.Layout{}
	}
	return b.array().Layout()
}

// Shape returns the number of matrices and their size.
func (b *Batch[T]) Shape() (count, rows, cols int) {
	l := b.layout()
	return l.Count, l.Rows, l.Cols
}

// Len returns the number of matrices.
func (b *Batch[T]) Len() int { return b.layout().Count }

// Strides returns the distances between elements.
func (b *Batch[T]) Strides() Strides {
	l := b.layout()
	return Strides{l.Batch, l.Row, l.Col}
}

// Device returns the GPU that holds the batch, or nil if it is in host memory.
func (b *Batch[T]) Device() *Device {
	if b == nil {
		return nil
	}
	return (*Device)(b.array().GPU())
}

// Pointer returns the CUDA pointer to element (0, 0) of matrix 0, for other CUDA code. It is valid while
// the batch is open and reachable. It is 0 for a batch that is closed, or neither on a GPU nor pinned.
func (b *Batch[T]) Pointer() uintptr { return uintptr(b.array().Addr()) }

// Data returns the memory of a host batch, from its lowest element to its highest, as [FromStrided] takes
// it. For a row-major batch that is all elements in order. It is nil for a batch that is closed or on a GPU.
func (b *Batch[T]) Data() []T {
	memory, start := b.array().Host()
	if memory == nil {
		return nil
	}
	low, high := b.layout().Span()
	first := start / dtypeOf[T]().Size()
	return engine.Elements[T](memory)[first+low : first+high : first+high]
}

// At returns element (i, j) of matrix k. Like indexing a slice, it panics if an index is out of range, and
// also if the batch is closed or on a GPU: fetch that with [Batch.To].
func (b *Batch[T]) At(k, i, j int) T { return *b.element(k, i, j) }

// Set assigns element (i, j) of matrix k. It panics where [Batch.At] does.
func (b *Batch[T]) Set(k, i, j int, value T) { *b.element(k, i, j) = value }

func (b *Batch[T]) element(k, i, j int) *T {
	if err := b.array().Check(); err != nil {
		panic(fmt.Errorf("manymat: %w", err))
	}
	if d := b.Device(); d != nil {
		panic(fmt.Errorf("manymat: the batch is on %v: copy it to the host with To", d))
	}
	l := b.layout()
	if uint(k) >= uint(l.Count) || uint(i) >= uint(l.Rows) || uint(j) >= uint(l.Cols) {
		panic(fmt.Errorf("manymat: index (%d, %d, %d) is out of range for shape %v", k, i, j, l.Shape))
	}
	memory, start := b.array().Host()
	return &engine.Elements[T](memory)[start/dtypeOf[T]().Size()+l.Offset(k, i, j)]
}

// String describes the batch, without its elements.
func (b *Batch[T]) String() string {
	return fmt.Sprintf("%v batch of %T on %v", b.layout().Shape, *new(T), b.Device())
}

// Close closes the batch and all views of the same memory; calls that use them then fail with [ErrClosed].
// Device and pinned memory is freed as soon as no call or stream is using it. Other batches need no Close.
// Closing twice is harmless.
func (b *Batch[T]) Close() error { return b.array().Close() }
