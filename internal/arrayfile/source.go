package arrayfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Source is an array in a file. Its header has been checked, and its elements are still to be read.
type Source struct {
	// Name is FILE or FILE:NAME, as plain text.
	Name string
	// Shape has the batch first, whatever the file's convention.
	Shape Shape
	// Convention tells how else the shape may be read.
	Convention Convention
	// Sparse is nil for a dense array. Reading a sparse one fills in the zeros.
	Sparse *Sparse

	strides []int
	*content
}

// Convention is the way in which a format spells batches and vectors.
type Convention uint8

// The conventions.
const (
	NumPy  Convention = iota // the batch is first, and a vector has one axis
	MATLAB                   // the batch is last, and a vector is a matrix of one row or column
	Market                   // one matrix
	Table                    // text: the batch is first, and one row or column is rather a vector than a matrix
)

// content is what all readings of a shape share. It has either elements or load.
type content struct {
	encoding encoding
	elements *cursor
	// verify, unless nil, is called after the last element to check what the format lets it.
	verify func() error
	// load returns all elements in the file's order.
	load func(ctx context.Context) (*Array, error)
	// held is all elements in the file's order, once they are in memory.
	held *Array
	// raw is for elements that need decoding.
	raw  []byte
	file *File
}

// chunkBytes is how much is read or written between two looks at the context.
// It is a multiple of every element's size.
const chunkBytes = 1 << 20

func newSource(shape Shape, fortran bool, e encoding) *Source {
	return &Source{Shape: shape, strides: shape.strides(fortran), content: &content{encoding: e}}
}

// inMemory returns the source of an array without gaps.
func inMemory(a *Array, c Convention) *Source {
	load := func(context.Context) (*Array, error) { return a, nil }
	return &Source{Shape: a.Shape, Convention: c, strides: a.Strides, content: &content{encoding: native(a.DType), load: load}}
}

// InMemory returns a source with NumPy's conventions, for an array that was made from the named file.
func InMemory(name string, a *Array) *Source {
	s := inMemory(a, NumPy)
	s.Name = name
	return s
}

// DType returns the type that the elements are best computed in: their own, except that booleans
// and integers widen to f64 and half to f32.
func (s *Source) DType() array.DType { return s.encoding.dtype() }

// Type names the type that the elements have in the file, such as f64, i32, u8 or bool.
func (s *Source) Type() string { return s.encoding.String() }

// Vectors returns the same array as a batch of vectors. Where that can be done in several ways, it aims at
// the given length and number of batch axes.
func (s *Source) Vectors(length, batchAxes int) *Source {
	v, last := *s, len(s.Shape)-1
	switch {
	case s.Convention == NumPy:
	case last == 1 && s.Shape[0] == length && s.Shape[1] == 1:
		v.Shape, v.strides = s.Shape[:1], s.strides[:1]
	case last == 1 && s.Shape[0] == 1 && s.Shape[1] == length:
		v.Shape, v.strides = s.Shape[1:], s.strides[1:]
	case s.Convention == MATLAB && s.Shape[last] == 1 && last > batchAxes:
		v.Shape, v.strides = s.Shape[:last], s.strides[:last]
	case s.Convention == MATLAB: // The columns join the batch, as its first axis.
		v.Shape = slices.Concat(s.Shape[last:], s.Shape[:last])
		v.strides = slices.Concat(s.strides[last:], s.strides[:last])
	}
	return &v
}

// Padded returns the same array with count axes of length 1 before the given axis.
func (s *Source) Padded(axis, count int) *Source {
	v := *s
	v.Shape = slices.Concat(s.Shape[:axis], slices.Repeat(Shape{1}, count), s.Shape[axis:])
	v.strides = slices.Concat(s.strides[:axis], make([]int, count), s.strides[axis:])
	return &v
}

// Seekable reports whether parts can be read in any order without holding the whole array.
func (s *Source) Seekable() bool { return s.elements != nil && s.elements.at != nil }

// InOrder reports whether the file has the elements with the last axis fastest.
func (s *Source) InOrder() bool { return (&Array{Shape: s.Shape, Strides: s.strides}).isPacked() }

// Read returns all elements as type t, in the order that the file has them, and holds them for later parts.
// Complex numbers do not convert to real ones, and only whole numbers convert to integers.
// All reads of a source must ask for the same type.
func (s *Source) Read(ctx context.Context, t array.DType) (*Array, error) {
	return s.ReadPart(ctx, t, make([]int, len(s.Shape)), s.Shape, nil)
}

// ReadPart is Read for the box of the given shape whose first element has the index start. Unless the source
// is Seekable or was read whole, parts must follow one another with the last axis fastest.
// The part lies in memory that the source holds, or else in *buffer, which grows as needed.
func (s *Source) ReadPart(ctx context.Context, t array.DType, start []int, shape Shape, buffer *[]byte) (*Array, error) {
	a, err := s.part(ctx, t, start, shape, buffer)
	if err != nil {
		return nil, fileError(s.Name, err)
	}
	return a, nil
}

func (s *Source) part(ctx context.Context, t array.DType, start []int, shape Shape, buffer *[]byte) (*Array, error) {
	if err := checkConversion(s.DType(), t); err != nil {
		return nil, err
	}
	if s.held == nil && s.elements != nil && shape.Len() < s.Shape.Len() && (s.InOrder() || s.Seekable()) {
		return s.readBox(ctx, t, start, shape, buffer)
	}
	if err := s.hold(ctx, t); err != nil {
		return nil, err
	}
	offset := min(dot(start, s.strides)*t.Size(), len(s.held.Data))
	return &Array{t, shape, s.strides, s.held.Data[offset:]}, nil
}

func checkConversion(from, to array.DType) error {
	if from.IsComplex() && !to.IsComplex() {
		return fmt.Errorf("the data is complex (%v), and converting it to %v would drop the imaginary parts", from, to)
	}
	return nil
}

func (s *Source) hold(ctx context.Context, t array.DType) (err error) {
	switch {
	case s.held != nil:
	case s.load == nil:
		s.held, err = s.readBox(ctx, t, make([]int, len(s.Shape)), s.Shape, new([]byte))
	default:
		if s.held, err = s.load(ctx); err == nil {
			s.held, err = s.held.as(t)
		}
	}
	return err
}

// readBox reads a part as runs of adjacent elements, and keeps the file's order of the axes.
func (s *Source) readBox(ctx context.Context, t array.DType, start []int, shape Shape, buffer *[]byte) (*Array, error) {
	size, err := shape.bytes(t.Size())
	if err == nil && size > len(*buffer) {
		err = engine.CheckHostMemory(size)
	}
	if err != nil {
		return nil, fmt.Errorf("%v array of shape %v: %w", t, shape, err)
	}
	strides, run, outer, outerStrides := s.runs(shape)
	a := &Array{t, shape, strides, *buffer}
	first, index, step := dot(start, s.strides), make([]int, len(outer)), chunkBytes/s.encoding.size
	end := first // the element after the last one read
	for done := 0; done < shape.Len(); advance(index, outer) {
		end = first + dot(index, outerStrides)
		for left := run; left > 0; left -= step {
			count := min(step, left)
			s.reserve(a, (done+count)*t.Size(), size)
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := s.readRun(a, done, end, count); err != nil {
				return nil, err
			}
			done, end = done+count, end+count
		}
	}
	*buffer, a.Data = a.Data, a.Data[:size]
	if s.verify != nil && end == s.Shape.Len() {
		return a, s.verify()
	}
	return a, nil
}

// runs returns the strides of a part without gaps, how many of its elements at a time are adjacent in the
// file, and the axes that lead from one such run to the next, with the fastest first.
func (s *Source) runs(shape Shape) (strides []int, run int, outer Shape, outerStrides []int) {
	axes := make([]int, len(shape))
	for i := range axes {
		axes[i] = i
	}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(s.strides[a], s.strides[b]) })
	strides, run = make([]int, len(shape)), 1
	step := 1
	for _, axis := range axes {
		strides[axis], step = step, step*max(shape[axis], 1)
		if s.strides[axis] == run && len(outer) == 0 {
			run *= shape[axis]
		} else if shape[axis] > 1 {
			outer, outerStrides = append(outer, shape[axis]), append(outerStrides, s.strides[axis])
		}
	}
	return strides, run, outer, outerStrides
}

// advance steps to the next index, with the first axis fastest.
func advance(index []int, shape Shape) {
	for axis := range index {
		if index[axis]++; index[axis] < shape[axis] {
			return
		}
		index[axis] = 0
	}
}

// reserve gives a at least need of the size bytes that it is to have. Unless the file's length proves that size,
// the memory grows only as fast as elements arrive.
func (s *Source) reserve(a *Array, need, size int) {
	if need <= len(a.Data) {
		return
	}
	if !s.Seekable() {
		size = min(size, 2*need)
	}
	grown := allocate(size)
	copy(grown, a.Data)
	a.Data = grown
}

// readRun reads count elements, from number from in the file on, to offset to in a.
func (s *Source) readRun(a *Array, to, from, count int) (err error) {
	size, offset := count*s.encoding.size, int64(from)*int64(s.encoding.size)
	if s.encoding == native(a.DType) {
		err = s.elements.read(a.Data[to*a.DType.Size():][:size], offset)
	} else {
		s.raw = slices.Grow(s.raw[:0], size)[:size]
		if err = s.elements.read(s.raw, offset); err == nil {
			err = s.encoding.decode(a, to, s.raw)
		}
	}
	if endsEarly(err) {
		return fmt.Errorf("the file is truncated: it ends before the last element of shape %v", s.Shape)
	}
	return err
}

// Close closes the file of a source that Options.Open returned.
func (s *Source) Close() { s.file.Close() }
