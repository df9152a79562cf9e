package conformance

import (
	"context"
	"errors"
	"fmt"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// call is one run of an operation on guarded operands.
type call struct {
	problem
	storage
	device *engine.Device
	// plan, unless nil, replaces the device's own.
	plan *tile.Plan
	// whole, unless 0, is the length of a batch that the samples stand for a part of.
	whole int
}

// alias is an output and an input of one form, which may be the same memory.
type alias struct{ output, input int }

func (p problem) aliases() []alias {
	var all []alias
	for k, out := range p.op.Outputs {
		for i, in := range p.op.Inputs {
			if out.Form == in.Form {
				all = append(all, alias{k, i})
			}
		}
	}
	return all
}

// affords reports whether there is time for a batch of this many matrices.
func (c call) affords(count int) bool {
	return !isInterpreted(c.device) || count <= familyOf(c.op).mostInterpreted(c.problem)
}

// affordable returns as many of the first samples as there is time for.
func (c call) affordable(samples []*sample) []*sample {
	if c.affords(len(samples)) {
		return samples
	}
	return samples[:familyOf(c.op).mostInterpreted(c.problem)]
}

// run returns the answer for each sample, and the kernel that gave them. It fails if the call does, or
// writes where it should not.
func (c call) run(ctx context.Context, samples []*sample) (answers []answer, kernel engine.KernelInfo, err error) {
	request := engine.Call{Op: c.op, Options: c.opts, Coefficients: c.numbers, Device: c.device, Plan: c.plan, Whole: c.whole}
	var gpu *engine.Device
	if c.device.IsGPU() && !c.onHost {
		gpu = c.device
	}
	operands, inputs := c.operands(samples), len(c.op.Inputs)
	var buffers []*buffer
	arrays := map[*buffer]*engine.Array{}
	defer func() {
		for _, b := range buffers {
			err = errors.Join(err, b.close())
		}
	}()
	for i, b := range operands {
		if arrays[b] == nil {
			buffers = append(buffers, b)
			if arrays[b], err = b.open(ctx, gpu); err != nil {
				return nil, kernel, err
			}
		}
		switch {
		case i < inputs:
			request.Inputs[i] = arrays[b]
		case i < inputs+c.outputs():
			request.Outputs[i-inputs] = arrays[b]
		default:
			request.Status = arrays[b]
		}
	}

	if kernel, err = engine.Prepare(ctx, &request); err != nil {
		return nil, kernel, err
	}
	flagged := new(engine.BatchError)
	if err := engine.Run(ctx, &request); err != nil && !errors.As(err, &flagged) {
		return nil, kernel, err
	}
	for _, b := range buffers {
		if err := b.fetch(ctx); err != nil {
			return nil, kernel, err
		}
		if err := b.checkUntouched(); err != nil {
			return nil, kernel, err
		}
	}
	answers, err = c.collect(operands[inputs:], flagged, len(samples))
	return answers, kernel, err
}

// operands returns the inputs, the outputs and perhaps the status, ready for the call.
func (c call) operands(samples []*sample) []*buffer {
	var operands []*buffer
	add := func(name string, t array.DType, shape array.Shape) *buffer {
		l := array.Layout{Shape: shape, Strides: c.layout.strides(shape, len(operands))}
		operands = append(operands, newBuffer(name, t, l, c.layout.margin))
		return operands[len(operands)-1]
	}
	shapeOf := func(o op.Operand, count int) array.Shape {
		rows, cols := o.Form.Dims(c.size(), c.opts)
		return array.Shape{Count: count, Rows: rows, Cols: cols}
	}
	for i, in := range c.op.Inputs {
		given := samples
		if c.shared>>i&1 != 0 {
			given = samples[:1]
		}
		b := add("input "+in.Name, in.Form.DType(c.dtype), shapeOf(in, len(given)))
		for k, s := range given {
			b.store(k, s.inputs[i])
		}
		// A batch of one broadcasts only against another input. A stride of 0 does so alone.
		if len(given) < len(samples) && len(c.op.Inputs) == 1 {
			b.layout.Count, b.layout.Batch = len(samples), 0
		}
	}
	for k := range c.outputs() {
		if out := c.output(k); c.inPlace != nil && k == c.inPlace.output {
			operands = append(operands, operands[c.inPlace.input])
		} else {
			add("output "+out.Name, out.Form.DType(c.dtype), shapeOf(out, len(samples))).clear()
		}
	}
	if c.withStatus {
		add("status", array.I32, array.Shape{Count: len(samples), Rows: 1, Cols: 1}).clear()
	}
	for _, b := range operands[len(c.op.Inputs):] {
		b.output = true
	}
	return operands
}

// collect reads the outputs, and checks that the two accounts of the failures agree.
func (c call) collect(outputs []*buffer, flagged *engine.BatchError, count int) ([]answer, error) {
	answers := make([]answer, count)
	for k := range answers {
		answers[k].outcome = done
		for _, b := range outputs[:c.outputs()] {
			answers[k].outputs = append(answers[k].outputs, b.load(k))
		}
	}
	if flagged.Flagged != len(flagged.Failures) {
		return nil, fmt.Errorf("%d matrices are flagged, but %d are listed", flagged.Flagged, len(flagged.Failures))
	}
	previous := -1
	for _, f := range flagged.Failures {
		if f.Index <= previous || f.Index >= count || f.Code == status.Done {
			return nil, fmt.Errorf("the list of failures has matrix %d of %d as %q after matrix %d", f.Index, count, f.Code, previous)
		}
		answers[f.Index].outcome, previous = outcome{f.Code, f.Step}, f.Index
	}
	for k := 0; c.withStatus && k < count; k++ {
		if code := status.Code(real(outputs[c.outputs()].load(k).Data[0])); code != answers[k].code {
			return nil, fmt.Errorf("matrix %d is %q in the status array, but %q in the list of failures", k, code, answers[k].code)
		}
	}
	return answers, nil
}
