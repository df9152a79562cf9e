package filejob

import (
	"context"
	"fmt"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/sparse"
)

// vectorsOf returns the length of an input's vectors, and its batch axes.
func vectorsOf(s *arrayfile.Source) (length, batchAxes int, err error) {
	switch axes := len(s.Shape); {
	case axes == 0:
		return 0, 0, fmt.Errorf("%s is one number, but must hold vectors: (n) or (..., n)", s.Name)
	case isLine(s):
		length = s.Shape.Len()
	case s.Convention == arrayfile.MATLAB:
		length = s.Shape[axes-2]
	default:
		length = s.Shape[axes-1]
	}
	return length, len(s.Vectors(length, 0).Shape) - 1, nil
}

// measureBanded is measureMatrices for op.Banded, whose inputs before b count as matrices of n×n.
func (r Request) measureBanded(sources []*arrayfile.Source) (size op.Size, axes int, err error) {
	if a := sources[0]; r.Op == op.BandSolve {
		rows, axes := r.Band.Lower+r.Band.Upper+1, len(a.Shape)
		if axes < 2 || a.Shape[axes-2] != rows {
			return size, 0, fmt.Errorf("%s has shape %v, but with --bands %d,%d it must have shape (..., %d, n)",
				a.Name, a.Shape, r.Band.Lower, r.Band.Upper, rows)
		}
		return op.Size{M: rows, N: a.Shape[axes-1]}, axes, nil
	}
	var lengths []int
	for _, s := range sources[:len(sources)-1] {
		length, batchAxes, err := vectorsOf(s)
		if err != nil {
			return size, 0, err
		}
		lengths, axes = append(lengths, length), max(axes, batchAxes+2)
	}
	if size.M = lengths[0]; r.Op == op.Tridiag {
		size.N = lengths[1]
	} else if size.N = r.structure.Rows; size.M != len(r.structure.Row) {
		err = fmt.Errorf("%s has %d values for each matrix, but %s has %d entries", sources[0].Name, size.M, r.Inputs[0], len(r.structure.Row))
	}
	return size, axes, err
}

// analyze takes the pattern from the first input of sparsesolve, and returns the values that go with it.
func (j *Job) analyze(ctx context.Context) (*arrayfile.Source, error) {
	a := j.opened[0]
	values, err := j.takeEntries(ctx, a)
	if err != nil {
		return nil, err
	}
	j.structure.Values = make([]float32, len(j.structure.Row))
	if j.Pattern, err = manymat.Analyze(j.structure); err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	if j.Values == "" {
		return arrayfile.InMemory(a.Name, values), nil
	}
	source, err := j.Files.Open(ctx, j.Values)
	if err == nil {
		j.opened = append(j.opened, source)
	}
	return source, err
}

// takeEntries sets the structure and returns its values. That of dense matrices has every position where one of
// them is not zero, row by row.
func (j *Job) takeEntries(ctx context.Context, a *arrayfile.Source) (*arrayfile.Array, error) {
	s, split := &j.structure, len(a.Shape)-2
	if split < 0 {
		return nil, fmt.Errorf("%s has shape %v, but sparsesolve needs a sparse matrix, or dense ones: (n, n) or (..., n, n)", a.Name, a.Shape)
	}
	if s.Rows, s.Cols = a.Shape[split], a.Shape[split+1]; a.Sparse != nil {
		for _, e := range a.Sparse.Entries {
			s.Row, s.Col = append(s.Row, e.Row), append(s.Col, e.Col)
		}
		return a.Sparse.Values(a.DType())
	}
	dense, err := a.Read(ctx, a.DType())
	if err == nil {
		dense, err = dense.Pack()
	}
	if err != nil {
		return nil, err
	}
	size, total := s.Rows*s.Cols, a.Shape.Len()
	for at := range min(size, total) {
		for k := at; k < total; k += size {
			if dense.At(k) != 0 {
				s.Row, s.Col = append(s.Row, at/s.Cols), append(s.Col, at%s.Cols)
				break
			}
		}
	}
	values, err := arrayfile.New(dense.DType, slices.Concat(a.Shape[:split], arrayfile.Shape{len(s.Row)}))
	for k := 0; err == nil && k < values.Shape.Len(); k++ {
		entry := k % len(s.Row)
		values.Set(k, dense.At(k/len(s.Row)*size+s.Row[entry]*s.Cols+s.Col[entry]))
	}
	return values, err
}

// structure is the positions of a sparse matrix's values.
type structure = sparse.COO[float32]

// bandedResidual is verify.Residual for op.Banded.
func (r Request) bandedResidual(t array.DType, inputs []verify.Matrix, x verify.Matrix) float64 {
	a := verify.Sparse{N: x.Rows}
	if r.Op != op.SparseSolve {
		a = verify.Banded(r.Op, r.Band, inputs)
	}
	for k, i := range r.structure.Row {
		a.Entries = append(a.Entries, verify.Entry{Row: i, Col: r.structure.Col[k], Value: inputs[0].Data[k]})
	}
	return a.Residual(t, inputs[len(inputs)-1], x)
}
