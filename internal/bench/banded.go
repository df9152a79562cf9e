package bench

import (
	"cmp"
	"context"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/sparse"
)

// UsualBandwidth is the default of Config.Bandwidth.
const UsualBandwidth = 2

// bandedCells returns those of an operation in op.Banded. The M of a cell's size counts its diagonals.
func (c Config) bandedCells(o *op.Operation, t array.DType) (cells []Result) {
	if c.Mode == Compile { // A call has no single kernel.
		return nil
	}
	diagonals, lengths := 3, c.Sizes
	if o != op.Tridiag {
		diagonals = 2*cmp.Or(c.Bandwidth, UsualBandwidth) + 1
	}
	if len(c.Lengths) > 0 {
		lengths = c.Lengths
	}
	for _, n := range lengths {
		size := op.Size{M: diagonals, N: n, Sides: 1}
		cell := Cell{Op: o, DType: t, N: n, Batch: c.batch(diagonals * n * t.Size()), name: o.Name, size: size, options: c.Options & op.Reproducible}
		cells = append(cells, Result{Cell: cell})
	}
	return cells
}

// bandedDims returns the size of an operand's matrices.
func (c Cell) bandedDims(operand op.Operand) (rows, cols int) {
	switch {
	case operand.Form == op.Sides || c.Op == op.Tridiag:
		return c.N, 1
	case c.Op == op.BandSolve:
		return c.size.M, c.N
	}
	return c.size.M * c.N, 1
}

// bandedCaller is typedCaller for op.Banded. A sparse matrix is a band in the format DIA.
func bandedCaller[T manymat.Scalar](ctx context.Context, p *problem, options []manymat.Option) func() error {
	in := func(i int) *manymat.Batch[T] { return (*manymat.Batch[T])(p.Inputs[i]) }
	width := p.size.M / 2
	var pattern *manymat.Pattern
	if p.Op == op.SparseSolve {
		a := sparse.DIA[T]{Rows: p.N, Cols: p.N, Values: make([]T, p.size.M*p.N)}
		for d := range p.size.M {
			a.Offsets = append(a.Offsets, width-d)
		}
		var err error
		if pattern, err = manymat.Analyze(a); err != nil {
			return func() error { return err }
		}
	}
	return func() (err error) {
		switch p.Op {
		case op.Tridiag:
			_, err = manymat.Tridiag(ctx, in(0), in(1), in(2), in(3), options...)
		case op.BandSolve:
			_, err = manymat.BandSolve(ctx, width, width, in(0), in(1), options...)
		default:
			_, err = manymat.SparseSolve(ctx, pattern, in(0), in(1), options...)
		}
		return err
	}
}
