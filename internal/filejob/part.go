package filejob

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// A part's inputs and outputs take about partBytes, which the caches hold. It grows to have enough matrices
// for all cores or a GPU, but not past mostPartBytes unless one matrix needs more.
const (
	partBytes     = 1 << 20
	mostPartBytes = 32 << 20
	// An iterative method keeps a GPU waiting on its slowest matrices, so it needs more. So do mixed orders.
	enoughItems, enoughIterative = 512, 4096
)

// box is matrices that follow one another in the batch, and that span a range on each of its axes.
type box struct {
	first int
	shape arrayfile.Shape
}

// part is the memory for one box at a time.
type part struct {
	box
	buffers         [engine.MaxInputs][]byte
	inputs, outputs []operand
	// memory has an array for each of the job's results, and results has the box's share of that.
	memory, results []*arrayfile.Array
}

// itemsPerPart returns the most matrices that a part has, or an error if the parts do not fit in memory.
func (j *Job) itemsPerPart() (int, error) {
	if err := j.batch.Check(); err != nil {
		return 0, fmt.Errorf("the batches are too large to broadcast: %w", err)
	}
	var bytes float64 // A wide matrix can overflow an int.
	empty := false
	for i, s := range j.sources {
		form := j.Op.Inputs[i].Form
		if empty = empty || s.Shape.Len() == 0; s.Shape.Len() > j.item(form).Len() {
			bytes += float64(form.DType(j.dtype).Size()) * float64(j.item(form).Len())
		}
	}
	for _, h := range j.results {
		bytes += float64(h.DType.Size()) * float64(h.Item().Len())
	}
	enough, most := float64(enoughItems), float64(mostPartBytes)
	if j.Op.Iterative() || j.orders != nil {
		enough = enoughIterative
	}
	// In Fortran order, a small box on several axes is scattered all over the file. A large one is copied.
	if len(j.batch) > 1 && slices.ContainsFunc(j.sources, func(s *arrayfile.Source) bool { return s.Seekable() && !s.InOrder() }) {
		enough, most = math.Inf(1), mostPartBytes/2
	}
	items := max(partBytes/bytes, min(enough, most/bytes), 1)
	if j.partItems > 0 {
		items = float64(j.partItems)
	}
	// No file vouches for the batch of an empty array, which could keep the job busy for ever.
	if count := float64(j.Count()); empty || items > count {
		items = count
	}
	if err := engine.CheckHostMemory(int(min(bytes*min(partsInFlight*items, float64(j.Count())), math.MaxInt/2))); err != nil {
		return 0, fmt.Errorf("the inputs and outputs do not fit together: %w", err)
	}
	return int(items), nil
}

// boxes covers a batch in order, with boxes of at most the given number of items. An empty batch is one box.
func boxes(batch arrayfile.Shape, items int) iter.Seq[box] {
	return func(yield func(box) bool) {
		if batch.Len() <= items {
			yield(box{0, batch})
			return
		}
		// The axes after this one are taken whole, and those before it one index at a time.
		axis := 0
		for batch[axis+1:].Len() > items {
			axis++
		}
		inner := batch[axis+1:].Len()
		for first := 0; first < batch.Len(); {
			length := min(items/inner, batch[axis]-first/inner%batch[axis])
			if !yield(box{first, slices.Concat(slices.Repeat(arrayfile.Shape{1}, axis), arrayfile.Shape{length}, batch[axis+1:])}) {
				return
			}
			first += length * inner
		}
	}
}

// read fills p with the inputs of a box, and makes room for its results. No box has more than the given items.
func (j *Job) read(ctx context.Context, p *part, b box, items int) error {
	g := j.geometry
	g.batch, p.box = b.shape, b
	p.inputs, p.outputs, p.results = p.inputs[:0], p.outputs[:0], p.results[:0]
	for i := range j.sources {
		a, err := j.readInput(ctx, i, b, &p.buffers[i])
		if err != nil {
			return err
		}
		view, err := g.view(a, j.Op.Inputs[i].Form)
		if err != nil {
			return err
		}
		p.inputs = append(p.inputs, view)
	}
	for k, h := range j.results {
		if k == len(p.memory) {
			a, err := arrayfile.New(h.DType, slices.Concat(arrayfile.Shape{items}, h.Item()))
			if err != nil {
				return err
			}
			p.memory = append(p.memory, a)
		}
		p.results = append(p.results, p.memory[k].Reshaped(slices.Concat(b.shape, h.Item())))
	}
	for k, out := range Outputs(j.Op, j.options) {
		view, err := g.view(p.results[k], out.Form)
		if err != nil {
			return err
		}
		p.outputs = append(p.outputs, view)
	}
	return nil
}

// readInput reads the items of input i that a box needs.
func (j *Job) readInput(ctx context.Context, i int, b box, buffer *[]byte) (*arrayfile.Array, error) {
	s, form := j.sources[i], j.Op.Inputs[i].Form
	own := s.Shape[:len(s.Shape)-len(j.item(form))]
	// Items that are broadcast are needed again.
	if b.shape.Len() == j.Count() || own.Len() < j.Count() && !s.Seekable() {
		if all, err := s.Read(ctx, form.DType(j.dtype)); err != nil || b.shape.Len() == j.Count() {
			return all, err
		}
	}
	start, shape := make([]int, len(s.Shape)), slices.Clone(s.Shape)
	corner, missing := j.batch.Index(b.first), len(j.batch)-len(own)
	for axis, length := range own {
		if length > 1 {
			start[axis], shape[axis] = corner[missing+axis], b.shape[missing+axis]
		}
	}
	return s.ReadPart(ctx, form.DType(j.dtype), start, shape, buffer)
}

// compute fills in the results of a part. Flagged matrices are not an error. The first part sets the call's device and
// plan for all.
func (j *Job) compute(ctx context.Context, p *part, call *engine.Call) error {
	if err := errors.Join(wrap(call.Inputs[:], p.inputs), wrap(call.Outputs[:], p.outputs), j.mix(p, call)); err != nil {
		return err
	}
	codes, steps := arrayfile.Elements[int32](p.results[j.result(Status)]), arrayfile.Elements[int32](p.results[j.result(Step)])
	for i := range steps {
		codes[i], steps[i] = 0, -1
	}
	if p.first == 0 {
		var err error
		if j.Explanation, err = engine.Explain(ctx, call, j.Plan); err != nil {
			return err
		}
	}
	err := engine.Run(ctx, call)
	if flagged, ok := errors.AsType[*engine.BatchError](err); ok {
		for _, f := range flagged.Failures {
			codes[f.Index], steps[f.Index] = int32(f.Code), int32(f.Step)
			j.flagged[f.Code].add(p.first+f.Index, f.Step)
		}
	} else if err != nil && p.first > 0 {
		return fmt.Errorf("counting from matrix %s: %w", j.Label(p.first), err)
	} else if err != nil {
		return err
	}
	j.ranOn, call.Device = call.RanOn, call.RanOn
	j.noteRCond(p, codes)
	if j.Check {
		return j.noteResiduals(ctx, p, codes)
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
