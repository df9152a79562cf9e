// Package tune times the candidate plans of kernels.
package tune

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/workload"
)

// Cell is a kernel to be tuned: dense, row-major and with one right-hand side.
type Cell struct {
	Op    *op.Operation
	DType array.DType
	N     int
}

// Timing is the speed of one plan.
type Timing struct {
	engine.KernelInfo
	Nanoseconds float64 // a matrix
}

// Workload is a cell's operands on a device.
type Workload struct {
	call engine.Call
	data *workload.Workload
}

// NewWorkload returns a batch whose first input has about the given size.
func NewWorkload(ctx context.Context, d *engine.Device, c Cell, bytes int) (w *Workload, err error) {
	count := max(bytes/(c.N*c.N*c.DType.Size()), 1)
	operands := make([]*engine.Array, len(c.Op.Inputs)+len(c.Op.Outputs))
	for i := 0; i < len(operands) && err == nil; i++ {
		form := c.Op.Operand(i).Form
		rows, cols := form.Dims(op.Order(c.N, 1), 0)
		operands[i], err = d.New(form.DType(c.DType), array.Shape{Count: count, Rows: rows, Cols: cols})
	}
	w = &Workload{call: engine.Call{Op: c.Op, Device: d}}
	copy(w.call.Inputs[:], operands[:len(c.Op.Inputs)])
	copy(w.call.Outputs[:], operands[len(c.Op.Inputs):])
	if err == nil {
		w.data, err = workload.New(ctx, c.Op, operands)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close frees the operands.
func (w *Workload) Close() (err error) {
	for _, a := range append(w.call.Inputs[:], w.call.Outputs[:]...) {
		if a != nil {
			err = errors.Join(err, a.Close())
		}
	}
	return err
}

// Prepare compiles a plan, or the usual one if it is nil. It is safe for concurrent use.
func (w *Workload) Prepare(ctx context.Context, plan *tile.Plan) (engine.KernelInfo, error) {
	call := w.call
	call.Plan = plan
	return engine.Prepare(ctx, &call)
}

// Time returns the fastest of several runs of a plan, and an error if its results are wrong.
func (w *Workload) Time(ctx context.Context, s *engine.Stream, plan tile.Plan, runs int) (Timing, error) {
	info, err := w.Prepare(ctx, &plan)
	if err == nil {
		err = w.data.Spoil(ctx)
	}
	call := w.call
	call.Plan, call.Stream, call.Device = &plan, s, nil
	fastest := time.Duration(math.MaxInt64)
	for ; runs > 0 && err == nil; runs-- {
		var took time.Duration
		took, err = s.Time(ctx, func() error { return engine.Run(ctx, &call) })
		fastest = min(fastest, took)
	}
	if err == nil {
		err = w.data.Check(ctx)
	}
	return Timing{info, float64(fastest.Nanoseconds()) / float64(call.Inputs[0].Shape().Count)}, err
}
