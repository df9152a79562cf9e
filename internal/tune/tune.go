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
	op.Size
}

// Timing is the speed of one plan.
type Timing struct {
	engine.KernelInfo
	Nanoseconds float64 // a matrix
}

// callLength is the time of a run of an iterative method, whose batch is shortened to fit.
const callLength = 15 * time.Millisecond

// Workload is a cell's operands on a device.
type Workload struct {
	op       *op.Operation
	device   *engine.Device
	operands []*engine.Array
	data     *workload.Workload
}

// NewWorkload returns a batch whose first input has about the given size. It has at least two matrices,
// and so the kernels of any longer batch.
func NewWorkload(ctx context.Context, d *engine.Device, c Cell, bytes int) (w *Workload, err error) {
	count := max(bytes/(c.M*c.N*c.DType.Size()), 2)
	w = &Workload{op: c.Op, device: d, operands: make([]*engine.Array, c.Op.Operands(0))}
	for i := 0; i < len(w.operands) && err == nil; i++ {
		form := c.Op.Operand(i).Form
		rows, cols := form.Dims(c.Size, 0)
		w.operands[i], err = d.New(form.DType(c.DType), array.Shape{Count: count, Rows: rows, Cols: cols})
	}
	if err == nil {
		w.data, err = workload.New(ctx, c.Op, w.operands)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close frees the operands.
func (w *Workload) Close() (err error) {
	for _, a := range w.operands {
		err = errors.Join(err, a.Close())
	}
	return err
}

func (w *Workload) call(data *workload.Workload, plan *tile.Plan) *engine.Call {
	call := &engine.Call{Op: w.op, Device: w.device, Plan: plan}
	copy(call.Inputs[:], data.Inputs)
	copy(call.Outputs[:], data.Outputs)
	return call
}

// Prepare compiles a plan, or the usual one if it is nil. It is safe for concurrent use.
func (w *Workload) Prepare(ctx context.Context, plan *tile.Plan) (engine.KernelInfo, error) {
	return engine.Prepare(ctx, w.call(w.data, plan))
}

// Time returns the fastest of several runs of a plan, and an error if its results are wrong. The stream
// is of the workload's device.
func (w *Workload) Time(ctx context.Context, s *engine.Stream, plan tile.Plan, runs int) (Timing, error) {
	run := func(data *workload.Workload) (time.Duration, error) {
		call := w.call(data, &plan)
		call.Stream = s
		return s.Time(ctx, func() error { return engine.Run(ctx, call) })
	}
	info, err := w.Prepare(ctx, &plan)
	if err != nil {
		return Timing{}, err
	}
	data, err := w.data.Shorten(ctx, w.device, info, callLength, func(part *workload.Workload) error {
		_, err := run(part)
		return err
	})
	if err != nil {
		return Timing{}, err
	}
	fastest := time.Duration(math.MaxInt64)
	for range runs {
		took, err := run(data)
		if err != nil {
			return Timing{}, err
		}
		// A run this long is steady, and not worth repeating.
		if fastest = min(fastest, took); took > 10*callLength {
			break
		}
	}
	return Timing{info, float64(fastest.Nanoseconds()) / float64(data.Inputs[0].Shape().Count)}, data.Check(ctx)
}
