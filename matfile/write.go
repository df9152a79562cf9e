package matfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// defaultName is the name of a lone array in an archive.
const defaultName = "a"

// Write writes a batch, which may be on a GPU, in the format of the path's extension: .npy, .npz, .mat, .mtx,
// .csv, .tsv or .txt, each perhaps with .gz.
//
// The array has the shape (count, rows, cols), or rows×cols×count in a .mat file, and in an archive its name is a.
// Text has a blank line between matrices, and a .mtx file holds only one.
func Write(ctx context.Context, path string, batch manymat.AnyBatch) error {
	return WriteAll(ctx, path, map[string]manymat.AnyBatch{defaultName: batch})
}

// WriteAll is [Write] for any number of batches in an .npz or .mat file, by name.
func WriteAll(ctx context.Context, path string, batches map[string]manymat.AnyBatch) error {
	target, err := arrayfile.NewTarget(path, "")
	if err != nil {
		return err
	}
	var headers []arrayfile.Header
	var arrays []*arrayfile.Array
	for _, name := range slices.Sorted(maps.Keys(batches)) {
		a, err := onHost(ctx, batches[name])
		if err != nil {
			return fmt.Errorf("cannot write %s: batch %q: %w", arrayfile.Plain(path), name, err)
		}
		headers, arrays = append(headers, a.Header(name, 2)), append(arrays, a)
	}
	return arrayfile.Save(ctx, target, headers, arrays...)
}

// onHost copies a batch only if it is not row-major in ordinary memory.
func onHost(ctx context.Context, batch manymat.AnyBatch) (_ *arrayfile.Array, err error) {
	var a *engine.Array
	switch b := batch.(type) {
	case *manymat.Batch[float32]:
		a = (*engine.Array)(b)
	case *manymat.Batch[float64]:
		a = (*engine.Array)(b)
	case *manymat.Batch[complex64]:
		a = (*engine.Array)(b)
	case *manymat.Batch[complex128]:
		a = (*engine.Array)(b)
	case *manymat.Batch[int32]:
		a = (*engine.Array)(b)
	default:
		return nil, errors.New("it is not a *manymat.Batch")
	}
	if err := a.Check(); err != nil {
		return nil, err
	}
	if a.GPU() != nil || a.IsPinned() || !a.Layout().IsRowMajor() {
		if a, err = a.To(ctx, nil); err != nil {
			return nil, err
		}
	}
	data, start := a.Host()
	shape, memory := a.Shape(), arrayfile.Array{DType: a.DType(), Data: data[min(start, len(data)):]}
	return memory.Reshaped(arrayfile.Shape{shape.Count, shape.Rows, shape.Cols}), nil
}
