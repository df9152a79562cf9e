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

// Timing is the speed of one plan.
type Timing struct {
	engine.KernelInfo
	Nanoseconds float64 // a matrix
}

// callLength is the time of a run of an iterative method, whose batch is shortened to fit.
const callLength = 15 * time.Millisecond

// bench has a kernel's operands on a device: dense, row-major and with one right-hand side.
type bench struct {
	op       *op.Operation
	short    bool
	device   *engine.Device
	operands []*engine.Array
	data     *workload.Workload
}

// newBench returns a batch of count matrices.
func newBench(ctx context.Context, d *engine.Device, c op.Spec, count int) (b *bench, err error) {
	b = &bench{op: c.Op, short: c.Share.IsShort(), device: d, operands: make([]*engine.Array, c.Op.Operands(0))}
	for i := 0; i < len(b.operands) && err == nil; i++ {
		form := c.Op.Operand(i).Form
		rows, cols := form.Dims(c.Size, 0)
		b.operands[i], err = d.New(form.DType(c.DType), array.Shape{Count: count, Rows: rows, Cols: cols})
	}
	if err == nil {
		b.data, err = workload.New(ctx, c.Op, b.operands)
	}
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

// close frees the operands.
func (b *bench) close() (err error) {
	for _, a := range b.operands {
		err = errors.Join(err, a.Close())
	}
	return err
}

func (b *bench) call(data *workload.Workload, plan *tile.Plan) *engine.Call {
	call := &engine.Call{Op: b.op, Device: b.device, Plan: plan}
	copy(call.Inputs[:], data.Inputs)
	copy(call.Outputs[:], data.Outputs)
	return call
}

// prepare compiles a plan. It is safe for concurrent use.
func (b *bench) prepare(ctx context.Context, plan tile.Plan) (engine.KernelInfo, error) {
	return engine.Prepare(ctx, b.call(b.data, &plan))
}

// time returns the fastest of several runs of a plan, and an error if its results are wrong.
func (b *bench) time(ctx context.Context, c *clock, plan tile.Plan, runs int) (Timing, error) {
	info, err := b.prepare(ctx, plan)
	if err != nil {
		return Timing{}, err
	}
	data, run := b.data, c.timeShort
	if b.short {
		err = data.Spoil(ctx)
	} else {
		run = c.time
		data, err = data.Shorten(ctx, b.device, info, callLength, func(part *workload.Workload) error {
			_, err := run(ctx, b.call(part, &plan))
			return err
		})
	}
	if err != nil {
		return Timing{}, err
	}
	fastest := time.Duration(math.MaxInt64)
	for range runs {
		took, err := run(ctx, b.call(data, &plan))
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
