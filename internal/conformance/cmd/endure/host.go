package main

import (
	"context"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/verify"
)

func newOnHost(t array.DType, s array.Shape) (*engine.Array, error) {
	if err := engine.CheckHostMemory(s.Len() * t.Size()); err != nil {
		return nil, err
	}
	return engine.FromBytes(t, make([]byte, s.Len()*t.Size()), 0, array.RowMajor(s))
}

// fetch copies some matrices of each array to the host.
func fetch(ctx context.Context, arrays []*engine.Array, first, count int) ([]*engine.Array, error) {
	copies := make([]*engine.Array, len(arrays))
	for i, a := range arrays {
		part, err := a.Slice(first, first+count)
		if err != nil {
			return nil, err
		}
		if copies[i], err = part.To(ctx, nil); err != nil {
			return nil, err
		}
	}
	return copies, nil
}

// load returns matrix k of each host array, or its only one.
func load(arrays []*engine.Array, k int) []verify.Matrix {
	matrices := make([]verify.Matrix, len(arrays))
	for i, a := range arrays {
		data, start := a.Host()
		matrices[i] = verify.Load(data[start:], a.DType(), 0, a.Layout(), k%a.Shape().Count)
	}
	return matrices
}

// store assigns matrix k of a host array.
func store(a *engine.Array, k int, m verify.Matrix) {
	data, start := a.Host()
	m.Store(data[start:], a.DType(), 0, a.Layout(), k)
}
