package engine

import (
	"context"
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// A wide job has so many right-hand sides in host memory that one matrix would outlast a chunk or
// outgrow the pipeline's buffers. It is solved in panels of columns, each of which factors A again.

const wideBytes = 256 << 10

func (t *task) panelWidth() int { return max(t.size.N, 64) }

func (t *task) isWide() bool {
	if t.op.IsFit() || t.size.Sides < 4*t.panelWidth() || t.size.N*t.size.Sides*t.dtype.Size() < wideBytes || t.op.IsRoutine() {
		return false
	}
	for i := range t.views {
		if t.views[i].GPU() != nil {
			return false
		}
	}
	return true
}

// panelsAsBatch reports whether the panels of one matrix make a longer batch than the matrices do.
func (t *task) panelsAsBatch() bool { return t.size.Sides/t.panelWidth()-1 > t.count }

// columns restricts the task to width right-hand sides, from first on.
func (t *task) columns(first, width int) {
	t.size.Sides = width
	for i := range t.operands {
		if a := &t.views[i]; t.op.Operand(i).Form == op.Sides {
			size, stride := t.sidesAxis(&a.layout)
			*size = width
			a.start += first * stride * a.dtype.Size()
		}
	}
}

// sidesAxis returns the length and the stride of the axis that counts right-hand sides.
func (t *task) sidesAxis(l *array.Layout) (size *int, stride int) {
	if t.options.Has(op.Right) {
		return &l.Rows, l.Row
	}
	return &l.Cols, l.Col
}

// panels turns the task into a batch of the first count panels of matrix k, with A broadcast.
func (t *task) panels(k, count int) {
	t.columns(0, t.panelWidth())
	t.count = count
	for i := range t.operands {
		a := &t.views[i]
		*a = a.matrices(k, count)
		switch _, stride := t.sidesAxis(&a.layout); {
		case t.op.Operand(i).Form == op.Sides:
			a.layout.Batch = t.size.Sides * stride
		case i < t.inputs:
			a.layout.Batch = 0
		default:
			a.layout.Batch = 1
		}
	}
}

// narrow turns a wide task into its first part.
func (t *task) narrow() {
	if t.panelsAsBatch() {
		t.panels(0, t.size.Sides/t.panelWidth()-1)
	} else {
		t.columns(0, t.panelWidth())
	}
}

func (j *job) runWide(ctx context.Context) error {
	part := newJob()
	defer part.recycle()
	flagged := map[int]Failure{}
	// run runs the part. Its failures are those of matrix k, unless k is negative.
	run := func(k int) error {
		part.failures = part.failures[:0]
		err := part.runKernel(ctx)
		j.device = part.device
		for _, f := range part.failures {
			if k >= 0 {
				f.Index = k
			}
			if earlier, ok := flagged[f.Index]; !ok || earlier.Code == status.Overflow || f.Code == status.NonFinite {
				flagged[f.Index] = f
			}
		}
		return err
	}

	// The last panel is left out here: it also takes the remainder, and gives rcond.
	width := j.panelWidth()
	panels := j.size.Sides/width - 1
	if j.panelsAsBatch() {
		unwanted, err := allocHost(panels * j.dtype.Real().Size())
		for k := 0; k < j.count && err == nil; k++ {
			part.task = j.task
			part.panels(k, panels)
			if rcond := &part.views[j.operands-1]; j.options.Has(op.RCond) {
				rcond.mem, rcond.start = unwanted, 0
			}
			err = run(k)
		}
		if err != nil {
			return err
		}
	} else {
		for p := range panels {
			part.task = j.task
			part.columns(p*width, width)
			if err := run(-1); err != nil {
				return err
			}
		}
	}
	part.task = j.task
	part.columns(panels*width, j.size.Sides-panels*width)
	if err := run(-1); err != nil {
		return err
	}

	for _, f := range flagged {
		j.failures = append(j.failures, f)
		for i := j.inputs; i < j.operands; i++ {
			out := j.views[i].matrices(f.Index, 1)
			fill(&out, math.NaN())
		}
	}
	return nil
}
