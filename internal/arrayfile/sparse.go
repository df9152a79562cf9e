package arrayfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Sparse is a matrix as a list of entries, in any order. Entries at one place add up.
type Sparse struct {
	DType      array.DType
	Rows, Cols int
	Entries    []Entry
}

// Entry is a value with its row and column, which count from 0.
type Entry struct {
	Row, Col int
	Value    complex128
}

const (
	// MaxDense is the most elements that a sparse matrix may have when its zeros are filled in.
	MaxDense = 1 << 24
	// maxSide is the most rows or columns of a sparse matrix.
	maxSide = math.MaxInt32
)

// Check returns an error if the size is wrong or an entry lies outside it.
func (s *Sparse) Check() error {
	if min(s.Rows, s.Cols) < 0 || max(s.Rows, s.Cols) > maxSide {
		return fmt.Errorf("a sparse matrix of %d×%d: its sides must be from 0 to %d", s.Rows, s.Cols, maxSide)
	}
	for _, e := range s.Entries {
		if uint(e.Row) >= uint(s.Rows) || uint(e.Col) >= uint(s.Cols) {
			return fmt.Errorf("entry (%d, %d) lies outside the sparse matrix of %d×%d", e.Row, e.Col, s.Rows, s.Cols)
		}
	}
	return nil
}

// Values returns the entries' values as type t, under the rules of Source.Read.
func (s *Sparse) Values(t array.DType) (*Array, error) {
	if err := checkConversion(s.DType, t); err != nil {
		return nil, err
	}
	a, err := New(s.DType, Shape{len(s.Entries)})
	if err != nil {
		return nil, err
	}
	for i, e := range s.Entries {
		a.Set(i, e.Value)
	}
	return a.as(t)
}

// reserve makes room for entries whose parts have been read.
func (s *Sparse) reserve(count int) (err error) {
	s.Entries, err = makeList[Entry](count)
	return err
}

// makeList returns an empty list with room for count elements, or an error if memory would run out.
func makeList[T any](count int) ([]T, error) {
	if err := engine.CheckHostMemory(count * int(reflect.TypeFor[T]().Size())); err != nil {
		return nil, err
	}
	return make([]T, 0, count), nil
}

func (s *Sparse) source(c Convention) (*Source, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	source := newSource(Shape{s.Rows, s.Cols}, false, native(s.DType))
	source.Convention, source.Sparse, source.load = c, s, s.dense
	return source, nil
}

func (s *Sparse) dense(context.Context) (*Array, error) {
	if s.Rows*s.Cols > MaxDense {
		return nil, fmt.Errorf("the sparse matrix of %d×%d is too large to make dense: the limit is %d elements", s.Rows, s.Cols, MaxDense)
	}
	a, err := New(s.DType, Shape{s.Rows, s.Cols})
	if err != nil {
		return nil, err
	}
	for _, e := range s.Entries {
		offset := e.Row*s.Cols + e.Col
		a.Set(offset, a.At(offset)+e.Value)
	}
	return a, nil
}

var errSparseParts = errors.New("the sparse matrix is damaged: its parts do not fit together")

// indices returns the elements of a, which must be whole numbers that can count rows or entries.
func indices(a *Array) ([]int, error) {
	list, err := makeList[int](a.Shape.Len())
	if err != nil {
		return nil, err
	}
	for i := range cap(list) {
		x := a.At(a.Offset(i))
		if list = append(list, int(real(x))); !(math.Abs(real(x)) < 1<<53) || complex(float64(list[i]), 0) != x {
			return nil, fmt.Errorf("the sparse matrix is damaged: %v is not an index", real(x))
		}
	}
	return list, nil
}

// eachCompressed walks a compressed matrix of the given number of lines, which are its rows or its columns.
// The entries of line i are those from starts[i] up to starts[i+1], among the given number that are stored.
func eachCompressed(starts []int, lines, stored int, visit func(line, entry int)) error {
	if lines < 0 || len(starts) != lines+1 || starts[0] != 0 {
		return errSparseParts
	}
	for line := range lines {
		if starts[line+1] < starts[line] || starts[line+1] > stored {
			return errSparseParts
		}
		for entry := starts[line]; entry < starts[line+1]; entry++ {
			visit(line, entry)
		}
	}
	return nil
}
