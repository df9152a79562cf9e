package filejob

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/manymat/manymat/internal/matfile"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/show"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// Label names matrix i by its index in the batch axes.
func (j *Job) Label(i int) string { return show.Label(j.batch, i) }

func (j *Job) code(i int) status.Code { return status.Code(matfile.Elements[int32](j.status.Array)[i]) }

// tally counts matrices, and remembers the first few.
type tally struct {
	count int
	first []int
}

func (t *tally) add(i int) {
	const mostListed = 10
	if t.count++; t.count <= mostListed {
		t.first = append(t.first, i)
	}
}

func (t *tally) list(describe func(i int) string) string {
	names := make([]string, len(t.first))
	for k, i := range t.first {
		names[k] = describe(i)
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
	var byCode [1 << status.CodeBits]tally
	for i := range j.Count() {
		byCode[j.code(i)].add(i)
	}
	flagged := j.Count() - byCode[status.Done].count
	if flagged == 0 {
		return ""
	}
	text := fmt.Sprintf("%d of %d %s flagged", flagged, j.Count(), matrices(j.Count()))
	for code, t := range byCode {
		if code := status.Code(code); code != status.Done && t.count > 0 {
			text += fmt.Sprintf("\n  %v (%d): %s", code, t.count, t.list(j.labelWithStep))
		}
	}
	return text
}

func (j *Job) labelWithStep(i int) string {
	if step := matfile.Elements[int32](j.step.Array)[i]; step >= 0 {
		return fmt.Sprintf("%s at step %d", j.Label(i), step)
	}
	return j.Label(i)
}

// NearlySingular says which unflagged matrices have an rcond below the machine epsilon. It is empty
// if none has, or if the operation gives no rcond.
func (j *Job) NearlySingular() string {
	if !j.options.Has(op.RCond) {
		return ""
	}
	rcond, epsilon := j.outputs[len(j.op.Outputs)], 2*verify.LimitsOf(j.dtype).Eps()
	var doubtful tally
	smallest := epsilon
	for i := range j.Count() {
		if r := real(rcond.At(i)); j.code(i) == status.Done && r < epsilon {
			doubtful.add(i)
			smallest = min(smallest, r)
		}
	}
	if doubtful.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d %s nearly singular in %v (rcond down to %.2g), so results may be inaccurate: %s",
		doubtful.count, j.Count(), matrices(j.Count()), j.dtype, smallest, doubtful.list(j.Label))
}

// Worst is the largest scaled residual of a job, and the first matrix that has it.
type Worst struct {
	Residual float64
	// Matrix is -1 if there was none to check.
	Matrix int
}

// Check computes the scaled residual of every unflagged matrix, in plain Go.
func (j *Job) Check(ctx context.Context) (Worst, error) {
	var mutex sync.Mutex
	worst, options := Worst{Matrix: -1}, j.options&^op.RCond
	outputs := j.outputs[:len(Outputs(j.op, options))]
	err := parallel.For(ctx, j.Count(), func(i int) error {
		if j.code(i) != status.Done {
			return nil
		}
		r := verify.ResidualWith(j.op, j.dtype, options, j.coefficients, load(j.inputs, i), load(outputs, i))
		mutex.Lock()
		defer mutex.Unlock()
		if worst.Matrix < 0 || r > worst.Residual || r == worst.Residual && i < worst.Matrix {
			worst = Worst{r, i}
		}
		return nil
	})
	return worst, err
}

func load(operands []operand, i int) []verify.Matrix {
	loaded := make([]verify.Matrix, len(operands))
	for k, o := range operands {
		loaded[k] = verify.Load(o.Data, o.DType, 0, o.layout, i)
	}
	return loaded
}
