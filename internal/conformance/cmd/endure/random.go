package main

import (
	"context"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/verify"
)

// random tries matrices of independent normal elements. No host could draw them as fast as a GPU takes
// them, so they are views of one pool of numbers: element e of matrix k is number k + e·stride. The
// stride is at least the size of the batch, so the matrices of a pass share nothing. It grows with
// each pass, so that none comes twice. The B of a generalised problem is always the same.
func (e *endurance) random(ctx context.Context, count, batch int, seed uint64) error {
	// The pool grows with the number of passes too.
	batch = min(count, max(batch, int(math.Sqrt(float64(count)))))
	passes := (count + batch - 1) / batch
	pool, err := normalPool(ctx, e.dtype, e.n*e.n*(batch+passes), seed)
	if err != nil {
		return err
	}
	onHost := []*engine.Array{pool}
	for _, b := range verify.NewGenerator(e.dtype, seed, math.MaxUint64).Inputs(e.op, 0, op.Order(e.n, 0))[1:] {
		a, err := newOnHost(e.dtype, array.Shape{Count: 1, Rows: e.n, Cols: e.n})
		if err != nil {
			return err
		}
		store(a, 0, b)
		onHost = append(onHost, a)
	}
	p := pass{inputs: slices.Clone(onHost), onHost: onHost}
	for i := 0; e.device.IsGPU() && i < len(onHost); i++ {
		if p.inputs[i], err = onHost[i].To(ctx, e.device); err != nil {
			return err
		}
	}
	if p.outputs, err = e.newOutputs(e.device.New, batch); err != nil {
		return err
	}
	for stride := batch; e.tried < count; stride++ {
		l := array.Layout{
			Shape:   array.Shape{Count: min(batch, count-e.tried), Rows: e.n, Cols: e.n},
			Strides: array.Strides{Batch: 1, Row: e.n * stride, Col: stride},
		}
		for _, inputs := range [][]*engine.Array{p.inputs, p.onHost} {
			if inputs[0], err = inputs[0].View(0, l); err != nil {
				return err
			}
		}
		if err := e.run(ctx, p, nil); err != nil {
			return err
		}
	}
	return nil
}

// normalPool returns at least size normal numbers in host memory.
func normalPool(ctx context.Context, t array.DType, size int, seed uint64) (*engine.Array, error) {
	const block = 1024
	shape := array.Shape{Count: (size + block - 1) / block, Rows: 1, Cols: block}
	pool, err := newOnHost(t, shape)
	if err != nil {
		return nil, err
	}
	return pool, parallel.For(ctx, shape.Count, func(k int) error {
		store(pool, k, verify.NewGenerator(t, seed, uint64(k)).Normal(1, block))
		return nil
	})
}
