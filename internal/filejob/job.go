// Package filejob runs an operation on arrays in files. It applies NumPy's conventions for batch axes,
// broadcasting and element types, and says in words what went wrong with which matrix.
package filejob

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/matfile"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/show"
)

// Request describes a job.
type Request struct {
	Op      *op.Operation
	Options op.Options
	// Coefficients has the numbers for the options of a product or a fit.
	Coefficients op.Coefficients
	// Inputs has a FILE or FILE:NAME for each of the operation's inputs.
	Inputs []string
	// DType is the type to work in. If it is nil, the inputs' types are promoted.
	DType *array.DType
	RHS   RHS
}

// The names of the results that every job has, besides its operation's outputs.
const (
	Status = "status" // each matrix's status.Code
	Step   = "step"   // the step at which it failed, from 0, or -1
)

// Job is an operation with its operands in memory.
type Job struct {
	op           *op.Operation
	dtype        array.DType
	coefficients op.Coefficients
	geometry
	inputs, outputs []operand
	status, step    show.Batch
}

// operand is an array that has the job's batch axes, and the same memory as the engine sees it.
type operand struct {
	show.Batch
	layout array.Layout
}

// Load reads the inputs and allocates the outputs. It checks every header, the shapes and the need
// for memory before it reads any elements. An operation that can give rcond always does, so that
// NearlySingular can tell.
func Load(ctx context.Context, r Request) (*Job, error) {
	r.Options |= r.Op.Accepts & op.RCond
	var sources []*matfile.Source
	for _, spec := range r.Inputs {
		source, err := matfile.Open(spec)
		if err != nil {
			return nil, err
		}
		defer func() { _ = source.Close() }()
		sources = append(sources, source)
	}
	g, err := measure(r, sources)
	if err != nil {
		return nil, err
	}
	j := &Job{op: r.Op, dtype: workingType(r, sources), coefficients: r.Coefficients, geometry: g}
	if err := j.checkMemory(sources); err != nil {
		return nil, err
	}
	if err := j.allocate(); err != nil {
		return nil, err
	}
	for i, source := range sources {
		in := r.Op.Inputs[i]
		a, err := source.Read(ctx, in.Form.DType(j.dtype))
		if err != nil {
			return nil, err
		}
		view, err := j.view(matfile.Named{Name: in.Name, Array: a}, in.Form)
		if err != nil {
			return nil, err
		}
		j.inputs = append(j.inputs, view)
	}
	return j, nil
}

func workingType(r Request, sources []*matfile.Source) array.DType {
	if r.DType != nil {
		return *r.DType
	}
	t := array.F32
	for i, s := range sources {
		if r.Op.Inputs[i].Form != op.Pivots {
			t = promote(t, s.DType())
		}
	}
	return t
}

// Outputs returns the outputs of an operation, with the one that an option adds.
func Outputs(o *op.Operation, options op.Options) (outputs []op.Operand) {
	for i := len(o.Inputs); i < o.Operands(options); i++ {
		outputs = append(outputs, o.Operand(i))
	}
	return outputs
}

// checkMemory adds up all arrays, since each may fit although together they do not.
func (j *Job) checkMemory(sources []*matfile.Source) error {
	var total float64 // A broadcast batch can overflow an int.
	add := func(t array.DType, shape matfile.Shape) {
		size := float64(t.Size())
		for _, length := range shape {
			size *= float64(length)
		}
		total += size
	}
	for i, s := range sources {
		add(j.op.Inputs[i].Form.DType(j.dtype), s.Shape)
	}
	for _, out := range Outputs(j.op, j.options) {
		add(out.Form.DType(j.dtype), slices.Concat(j.batch, j.item(out.Form)))
	}
	add(array.I32, j.batch) // status
	add(array.I32, j.batch) // step
	if err := engine.CheckHostMemory(int(min(total, math.MaxInt/2))); err != nil {
		return fmt.Errorf("the inputs and outputs do not fit together, so split the batch: %w", err)
	}
	return nil
}

func (j *Job) allocate() (err error) {
	j.status.Name, j.step.Name = Status, Step
	if j.status.Array, err = matfile.New(array.I32, j.batch); err != nil {
		return err
	}
	if j.step.Array, err = matfile.New(array.I32, j.batch); err != nil {
		return err
	}
	for _, out := range Outputs(j.op, j.options) {
		a, err := matfile.New(out.Form.DType(j.dtype), slices.Concat(j.batch, j.item(out.Form)))
		if err != nil {
			return err
		}
		view, err := j.view(matfile.Named{Name: out.Name, Array: a}, out.Form)
		if err != nil {
			return err
		}
		j.outputs = append(j.outputs, view)
	}
	return nil
}

// Count returns the number of matrices.
func (j *Job) Count() int { return j.batch.Len() }

// Run computes the outputs. Flagged matrices are not an error: see Flagged.
func (j *Job) Run(ctx context.Context, device *engine.Device) error {
	call := engine.Call{Op: j.op, Options: j.options, Coefficients: j.coefficients, Device: device}
	if err := errors.Join(wrap(call.Inputs[:], j.inputs), wrap(call.Outputs[:], j.outputs)); err != nil {
		return err
	}
	codes, steps := matfile.Elements[int32](j.status.Array), matfile.Elements[int32](j.step.Array)
	for i := range steps {
		steps[i] = -1
	}
	err := engine.Run(ctx, &call)
	flagged, ok := errors.AsType[*engine.BatchError](err)
	if !ok {
		return err
	}
	for _, f := range flagged.Failures {
		codes[f.Index], steps[f.Index] = int32(f.Code), int32(f.Step)
	}
	return nil
}

func wrap(arrays []*engine.Array, operands []operand) (err error) {
	for i, o := range operands {
		if arrays[i], err = engine.FromBytes(o.DType, o.Data, 0, o.layout); err != nil {
			return err
		}
	}
	return nil
}

// Result returns the output with the given name, which may also be Status or Step.
func (j *Job) Result(name string) show.Batch {
	switch name {
	case Status:
		return j.status
	case Step:
		return j.step
	}
	return j.outputs[slices.IndexFunc(j.outputs, func(o operand) bool { return o.Name == name })].Batch
}
