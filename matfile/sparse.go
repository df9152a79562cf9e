package matfile

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/sparse"
)

// ReadSparse is [Read] for a sparse matrix of any size: a Matrix Market file of coordinates, a SciPy archive,
// or a sparse variable in a .mat file. Stored zeros and repeated positions are kept. A symmetric matrix gets both
// its triangles.
func ReadSparse[T sparse.Scalar](ctx context.Context, name string) (m sparse.COO[T], err error) {
	source, err := open(ctx, name, nil)
	if err != nil {
		return m, err
	}
	defer source.Close()
	stored := source.Sparse
	if stored == nil {
		return m, fmt.Errorf("%s: the array is dense: use Read", source.Name)
	}
	values, err := stored.Values(dtypeOf[T]())
	if err != nil {
		return m, fmt.Errorf("%s: %w", source.Name, err)
	}
	count := len(stored.Entries)
	m = sparse.COO[T]{Rows: stored.Rows, Cols: stored.Cols, Row: make([]int, count), Col: make([]int, count), Values: arrayfile.Elements[T](values)}
	for i, e := range stored.Entries {
		m.Row[i], m.Col[i] = e.Row, e.Col
	}
	return m, nil
}

// WriteSparse writes a sparse matrix to a .mtx, .npz or .mat file, with one entry for each position.
// In a .mat file it is called a, has double precision, and has no stored zeros.
func WriteSparse[T sparse.Scalar](ctx context.Context, path string, m sparse.Matrix[T]) error {
	target, err := arrayfile.NewTarget(path, "")
	if err != nil {
		return err
	}
	coo, err := sparse.ToCOO(m)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", arrayfile.Plain(path), err)
	}
	values := arrayfile.Array{DType: dtypeOf[T](), Data: engine.Bytes(coo.Values)}
	stored := &arrayfile.Sparse{DType: values.DType, Rows: coo.Rows, Cols: coo.Cols, Entries: make([]arrayfile.Entry, len(coo.Values))}
	for i := range stored.Entries {
		stored.Entries[i] = arrayfile.Entry{Row: coo.Row[i], Col: coo.Col[i], Value: values.At(i)}
	}
	return arrayfile.SaveSparse(ctx, target, defaultName, stored)
}
