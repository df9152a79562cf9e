// Package filejob runs an operation on arrays in files. It applies NumPy's conventions for batch axes,
// broadcasting and element types, and says in words what went wrong with which matrix.
// The batch passes through in parts, so that the files may be larger than memory.
package filejob

import (
	"context"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Request describes a job.
type Request struct {
	Op      *op.Operation
	Options op.Options
	// Coefficients has the numbers for the options of a product or a fit.
	Coefficients op.Coefficients
	Band         op.Band
	// Values, unless empty, is the FILE or FILE:NAME that replaces the values of a sparse matrix.
	Values    string
	structure structure
	// Orders, unless empty, is the FILE or FILE:NAME that has each matrix's order. The inputs and outputs are then padded.
	Orders string
	// Inputs has a FILE or FILE:NAME for each of the operation's inputs.
	Inputs []string
	Files  arrayfile.Options
	// Shapes has arrayfile.Text.Shape for the first inputs. The last serves the other inputs too, where it fits.
	Shapes []arrayfile.Shape
	// DType is the type to work in. If it is nil, the inputs' types are promoted.
	DType *array.DType
	RHS   RHS
	// Check asks for the scaled residual of every unflagged matrix.
	Check bool
	// Plan, unless empty, names the plan to use.
	Plan string
}

// The names of the results that every job has, besides its operation's outputs.
const (
	Status = "status" // each matrix's status.Code
	Step   = "step"   // the step at which it failed, from 0, or -1
)

// Job is an operation whose inputs are open, and whose shapes are known.
type Job struct {
	Request
	// Explanation is that of the first part, once it has run.
	Explanation engine.Explanation
	geometry
	// Pattern is that of sparsesolve.
	Pattern *manymat.Pattern
	orders  []int
	dtype   array.DType
	// results has the outputs, then the status, then the step.
	results []arrayfile.Header
	opened  []*arrayfile.Source
	// stop ends any wait for an input.
	stop context.CancelFunc
	// partItems, unless 0, replaces the usual size of a part.
	partItems int
	findings
}

// Open opens the inputs and checks their shapes. An operation that can give rcond always does, so that
// NearlySingular can tell. The caller must close the job.
func Open(ctx context.Context, r Request) (*Job, error) {
	r.Options |= r.Op.Accepts & op.RCond
	j := &Job{Request: r}
	ctx, j.stop = context.WithCancel(ctx)
	err := j.open(ctx)
	sources := slices.Clone(j.opened)
	if err == nil && r.Op == op.SparseSolve {
		sources[0], err = j.analyze(ctx)
	}
	if err == nil {
		j.geometry, err = measure(j.Request, sources)
	}
	if err == nil && r.Orders != "" {
		err = j.readOrders(ctx)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	j.dtype = workingType(r, j.sources)
	for _, out := range Outputs(r.Op, r.Options) {
		j.addResult(out.Name, out.Form.DType(j.dtype), j.item(out.Form))
	}
	j.addResult(Status, array.I32, nil)
	j.addResult(Step, array.I32, nil)
	return j, nil
}

func (j *Job) open(ctx context.Context) error {
	for i, spec := range j.Inputs {
		options := j.Files
		if count := len(j.Shapes); count > 0 {
			options.Shape, options.Lenient = j.Shapes[min(i, count-1)], i >= count
		}
		source, err := options.Open(ctx, spec)
		if err != nil {
			return err
		}
		j.opened = append(j.opened, source)
	}
	return nil
}

func (j *Job) addResult(name string, t array.DType, item arrayfile.Shape) {
	j.results = append(j.results, arrayfile.Header{Name: name, DType: t, Shape: slices.Concat(j.batch, item), ItemAxes: len(item)})
}

// Close closes the inputs.
func (j *Job) Close() {
	j.stop()
	for _, source := range j.opened {
		source.Close()
	}
}

func workingType(r Request, sources []*arrayfile.Source) array.DType {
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

// Count returns the number of matrices.
func (j *Job) Count() int { return j.batch.Len() }

// result returns the position in results of an output, or of Status or Step.
func (j *Job) result(name string) int {
	return slices.IndexFunc(j.results, func(h arrayfile.Header) bool { return h.Name == name })
}
