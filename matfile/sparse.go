package matfile

import (
	"context"
	"errors"
	"fmt"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// Sparse is a matrix as a list of entries, in any order. Entries at one place add up.
type Sparse[T manymat.Scalar] struct {
	Rows, Cols int
	Entries    []Entry[T]
}

// Entry is a value with its row and column, which count from 0.
type Entry[T manymat.Scalar] struct {
	Row, Col int
	Value    T
}

// ReadSparse is [Read] for a sparse matrix of any size: a Matrix Market file of coordinates, a SciPy archive,
// or a sparse variable in a .mat file. Stored zeros and repeated places are kept. A symmetric matrix gets both
// its triangles.
func ReadSparse[T manymat.Scalar](ctx context.Context, name string) (*Sparse[T], error) {
	source, err := open(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	stored := source.Sparse
	if stored == nil {
		return nil, fmt.Errorf("%s: the array is dense: use Read", source.Name)
	}
	values, err := stored.Values(dtypeOf[T]())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	s := &Sparse[T]{stored.Rows, stored.Cols, make([]Entry[T], len(stored.Entries))}
	for i, value := range arrayfile.Elements[T](values) {
		s.Entries[i] = Entry[T]{stored.Entries[i].Row, stored.Entries[i].Col, value}
	}
	return s, nil
}

// WriteSparse writes a sparse matrix to a .mtx, .npz or .mat file. In a .mat file it is called a, has double
// precision, and has no zeros or repeated places.
func WriteSparse[T manymat.Scalar](ctx context.Context, path string, s *Sparse[T]) error {
	if s == nil {
		return errors.New("the sparse matrix is nil")
	}
	stored := &arrayfile.Sparse{DType: dtypeOf[T](), Rows: s.Rows, Cols: s.Cols, Entries: make([]arrayfile.Entry, len(s.Entries))}
	value := make([]T, 1)
	untyped := arrayfile.Array{DType: stored.DType, Data: engine.Bytes(value)}
	for i, e := range s.Entries {
		value[0] = e.Value
		stored.Entries[i] = arrayfile.Entry{Row: e.Row, Col: e.Col, Value: untyped.At(0)}
	}
	target, err := arrayfile.NewTarget(path, "")
	if err != nil {
		return err
	}
	return arrayfile.SaveSparse(ctx, target, defaultName, stored)
}
