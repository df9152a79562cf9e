package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/verify"
)

// mostShown is the number of failed matrices that are printed.
const mostShown = 5

// endurance is a run of one kernel over many batches, with its tally.
type endurance struct {
	device    *engine.Device
	op        *op.Operation
	dtype     array.DType
	n, sample int
	out       *log.Logger

	tried, flagged, judged, wrong, shown int
	worst                                float64
}

// pass is one batch.
type pass struct {
	// inputs are what the device is given, and onHost the same matrices in host memory.
	inputs, onHost []*engine.Array
	// outputs may have room for more matrices than the inputs have.
	outputs []*engine.Array
}

// newOutputs returns the outputs for a batch in the memory that allocate gives.
func (e *endurance) newOutputs(allocate func(array.DType, array.Shape) (*engine.Array, error), count int) ([]*engine.Array, error) {
	var outputs []*engine.Array
	for _, operand := range e.op.Outputs {
		rows, cols := operand.Form.Dims(op.Order(e.n, 0), 0)
		a, err := allocate(operand.Form.DType(e.dtype), array.Shape{Count: count, Rows: rows, Cols: cols})
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, a)
	}
	return outputs, nil
}

// run runs a pass and judges a sample of it. If check is not nil, it gives a scaled error for every answer.
func (e *endurance) run(ctx context.Context, p pass, check func(k int) float64) error {
	count := p.inputs[0].Shape().Count
	call := engine.Call{Op: e.op, Device: e.device}
	copy(call.Inputs[:], p.inputs)
	for i, a := range p.outputs {
		var err error
		if call.Outputs[i], err = a.Slice(0, count); err != nil {
			return err
		}
	}
	batch := new(engine.BatchError)
	if err := engine.Run(ctx, &call); err != nil && !errors.As(err, &batch) {
		return err
	}
	flagged := map[int]bool{}
	for _, f := range batch.Failures {
		flagged[f.Index] = true
		e.show(p, f.Index, f.Code.String())
	}

	// The sample moves from pass to pass, since neighbouring matrices may be alike.
	size := min(e.sample, count)
	first := e.judged * 7919 % (count - size + 1)
	sample, err := fetch(ctx, p.outputs, first, size)
	if err != nil {
		return err
	}
	from, to := first, first+size
	if check != nil {
		from, to = 0, count
	}
	ratios := make([]float64, to-from)
	err = parallel.For(ctx, len(ratios), func(i int) error {
		k := from + i
		if check != nil && !flagged[k] {
			ratios[i] = check(k)
		}
		if first <= k && k < first+size && !flagged[k] {
			ratios[i] = max(ratios[i], verify.Residual(e.op, e.dtype, 0, load(p.onHost, k), load(sample, k-first)))
		}
		return nil
	})
	for i, ratio := range ratios {
		if e.worst = max(e.worst, ratio); !(ratio < verify.Threshold) {
			e.show(p, from+i, fmt.Sprintf("scaled error %.3g", ratio))
			e.wrong++
		}
	}
	e.tried, e.flagged, e.judged = e.tried+count, e.flagged+batch.Flagged, e.judged+size
	return err
}

// show prints matrix k of the pass with all its digits, if it is among the first to fail.
func (e *endurance) show(p pass, k int, fault string) {
	if e.shown++; e.shown > mostShown {
		return
	}
	e.out.Printf("matrix %d: %s", e.tried+k, fault)
	for i, m := range load(p.onHost, k) {
		e.out.Printf("  %s =", e.op.Inputs[i].Name)
		for row := range m.Rows {
			var elements []any
			for _, z := range m.Row(row) {
				if e.dtype.IsComplex() {
					elements = append(elements, z)
				} else {
					elements = append(elements, real(z))
				}
			}
			e.out.Print("    ", fmt.Sprintln(elements...))
		}
	}
}

// report prints the tally, and returns an error if any matrix failed.
func (e *endurance) report(elapsed time.Duration) error {
	e.out.Printf("%s %v n=%d on %v: %d matrices in %.1f s, %d flagged, %d wrong; %d residuals taken; worst scaled error %.2g",
		e.op.Name, e.dtype, e.n, e.device, e.tried, elapsed.Seconds(), e.flagged, e.wrong, e.judged, e.worst)
	if failed := e.flagged + e.wrong; failed > 0 {
		return fmt.Errorf("%d matrices failed", failed)
	}
	return nil
}
