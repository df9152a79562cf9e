package filejob

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/show"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// findings is what a job has learnt from the parts so far.
type findings struct {
	ranOn   *engine.Device
	flagged [1 << status.CodeBits]tally
	// doubtful has the nearly singular matrices, whose least rcond is smallest.
	doubtful tally
	smallest float64
	// worst is nil until a matrix has been checked.
	worst *Worst
}

// Label names matrix i by its index in the batch axes.
func (j *Job) Label(i int) string { return show.Label(j.batch, i) }

// tally counts matrices, and remembers the first few.
type tally struct {
	count int
	first []failure
}

// failure is a matrix, and the step at which it failed or -1.
type failure struct{ matrix, step int }

func (t *tally) add(matrix, step int) {
	const mostListed = 10
	if t.count++; t.count <= mostListed {
		t.first = append(t.first, failure{matrix, step})
	}
}

func (j *Job) list(t tally) string {
	names := make([]string, len(t.first))
	for k, f := range t.first {
		if names[k] = j.Label(f.matrix); f.step >= 0 {
			names[k] += fmt.Sprint(" at step ", f.step)
		}
	}
	if more := t.count - len(t.first); more > 0 {
		return fmt.Sprintf("matrices %s and %d more", strings.Join(names, ", "), more)
	}
	return matrices(t.count) + " " + strings.Join(names, ", ")
}

func matrices(count int) string {
	if count == 1 {
		return "matrix"
	}
	return "matrices"
}

// Flagged says how many matrices were flagged, which and why. It is empty if none was.
func (j *Job) Flagged() string {
	var text string
	flagged := 0
	for code, t := range j.flagged {
		if flagged += t.count; t.count > 0 {
			text += fmt.Sprintf("\n  %v (%d): %s", status.Code(code), t.count, j.list(t))
		}
	}
	if flagged == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d %s flagged%s", flagged, j.Count(), matrices(j.Count()), text)
}

func (j *Job) noteRCond(p *part, codes []int32) {
	if !j.options.Has(op.RCond) {
		return
	}
	if rcond := p.results[len(j.Op.Outputs)]; rcond.DType == array.F32 {
		noteDoubtful(j, p.first, arrayfile.Elements[float32](rcond), codes)
	} else {
		noteDoubtful(j, p.first, arrayfile.Elements[float64](rcond), codes)
	}
}

func noteDoubtful[R float32 | float64](j *Job, first int, rconds []R, codes []int32) {
	epsilon := 2 * verify.LimitsOf(j.dtype).Eps()
	for i, code := range codes {
		if r := float64(rconds[i]); r < epsilon && status.Code(code) == status.Done {
			if j.doubtful.add(first+i, -1); j.doubtful.count == 1 || r < j.smallest {
				j.smallest = r
			}
		}
	}
}

// NearlySingular says which unflagged matrices have an rcond below the machine epsilon. It is empty
// if none has, or if the operation gives no rcond.
func (j *Job) NearlySingular() string {
	if j.doubtful.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d %s nearly singular in %v (rcond down to %.2g), so results may be inaccurate: %s",
		j.doubtful.count, j.Count(), matrices(j.Count()), j.dtype, j.smallest, j.list(j.doubtful))
}

// Worst is the largest scaled residual of a job, and the first matrix that has it.
type Worst struct {
	Residual float64
	Matrix   int
}

// Worst returns the finding of the check, or nil if there was no unflagged matrix to check.
func (j *Job) Worst() *Worst { return j.worst }

// noteResiduals computes the scaled residual of every unflagged matrix, in plain Go.
func (j *Job) noteResiduals(ctx context.Context, p *part, codes []int32) error {
	var mutex sync.Mutex
	options := j.options &^ op.RCond
	outputs := p.outputs[:len(Outputs(j.Op, options))]
	return parallel.For(ctx, len(codes), func(i int) error {
		if status.Code(codes[i]) != status.Done {
			return nil
		}
		var r float64
		if in, out := j.load(p.inputs, 0, p.first, i), j.load(outputs, len(p.inputs), p.first, i); j.Op.IsBanded() {
			r = j.bandedResidual(j.dtype, in, out[0])
		} else {
			r = verify.ResidualWith(j.Op, j.dtype, options, j.Coefficients, in, out)
		}
		mutex.Lock()
		defer mutex.Unlock()
		if w := j.worst; w == nil || r > w.Residual || r == w.Residual && p.first+i < w.Matrix {
			j.worst = &Worst{r, p.first + i}
		}
		return nil
	})
}

// load returns matrix i of a part that starts with the given one, for the operands from number from on.
func (j *Job) load(operands []operand, from, first, i int) []verify.Matrix {
	loaded := make([]verify.Matrix, len(operands))
	for k, o := range operands {
		if j.orders != nil {
			o.layout.Rows, o.layout.Cols = j.Op.Operand(from+k).Form.Dims(j.Op.MixedSize(j.size, j.orders[first+i]), j.options)
		}
		loaded[k] = verify.Load(o.Data, o.DType, 0, o.layout, i)
	}
	return loaded
}
