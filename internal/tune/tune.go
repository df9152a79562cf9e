// Package tune times the candidate plans of kernels, and saves the fastest.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

const (
	runs = 5
	// leastGain is how many times faster than the built-in plan another must be to win. Less may be noise.
	leastGain = 1.03
)

// Result is the outcome for one cell.
type Result struct {
	op.Cell
	// Timings begin with that of the built-in plan.
	Timings []Timing
	Winner  Timing
}

// Run tunes the cells in turn, for batches of the given length. It saves each winner, and then passes it to visit. A plan that fails, or gives
// a wrong result, ends the run.
func Run(ctx context.Context, d *engine.Device, cells []op.Cell, length int, visit func(Result)) error {
	if err := check(ctx, d, cells, length); err != nil {
		return fmt.Errorf("tune: %w", err)
	}
	var kernels []op.Spec
	for _, c := range cells {
		kernels = append(kernels, c.Spec())
	}
	err := Race{Device: d, Runs: runs, Length: length}.Run(ctx, kernels, func(h Heat) error {
		if err := errors.Join(h.Faults...); err != nil {
			return err
		}
		r := Result{cells[slices.Index(kernels, h.ForLongBatch())], h.Timings, winner(h.Timings)}
		r.Share = h.Share
		if err := d.SavePlan(r.Cell, r.Winner.Plan); err != nil {
			return err
		}
		visit(r)
		return nil
	})
	if err != nil {
		return fmt.Errorf("tune: %w", err)
	}
	return nil
}

func check(ctx context.Context, d *engine.Device, cells []op.Cell, length int) error {
	if err := cmp.Or(engine.CheckContext(ctx), d.Check()); err != nil {
		return err
	}
	if d.IsAuto() {
		return fmt.Errorf("%w: name the CPU or a GPU, not the automatic device", engine.ErrDevice)
	}
	if length < 1 {
		return fmt.Errorf("%w: the length of a batch is %d, and must be at least 1", engine.ErrShape, length)
	}
	for _, c := range cells {
		switch {
		case c.DType == array.I32:
			return fmt.Errorf("%w: use f32, f64, c64 or c128", engine.ErrType)
		case !slices.Contains(op.All, c.Op):
			return fmt.Errorf("%w: %s has no plans to choose from", engine.ErrOption, c.Op.Name)
		case c.Order < 1 || c.Order > op.MaxOrder:
			return fmt.Errorf("%w: the order is %d, and only those from 1 to %d have plans to choose from", engine.ErrShape, c.Order, op.MaxOrder)
		}
	}
	_, err := d.Plans().Prepare()
	return err
}

func winner(timings []Timing) Timing {
	fastest := slices.MinFunc(timings, func(a, b Timing) int { return cmp.Compare(a.Nanoseconds, b.Nanoseconds) })
	if timings[0].Nanoseconds < leastGain*fastest.Nanoseconds {
		return timings[0]
	}
	return fastest
}
