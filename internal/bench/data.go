package bench

import (
	"context"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/workload"
)

// runner holds what the cells of a run share.
type runner struct {
	Config
	// buffers has one for each position among a call's operands.
	buffers [tile.MaxOperands]*engine.Array
	stream  *engine.Stream
}

func (r *runner) close() {
	if r.stream != nil {
		_ = r.stream.Close()
	}
	for _, b := range r.buffers {
		_ = b.Close()
	}
}

// allocate returns an array in the memory that the mode calls for.
func (r *runner) allocate(t array.DType, shape array.Shape) (*engine.Array, error) {
	switch r.Mode {
	case Pinned:
		return r.Device.NewPinned(t, shape)
	case Pageable:
		return host.New(t, shape)
	}
	return r.Device.New(t, shape)
}

// host is how the engine names the host's memory.
var host *engine.Device

// buffer returns a row-major view of buffer i, which it replaces if that does not fit.
func (r *runner) buffer(i int, t array.DType, shape array.Shape) (_ *engine.Array, err error) {
	if b := r.buffers[i]; b == nil || b.DType() != t || b.Shape().Len() < shape.Len() {
		_ = b.Close()
		// Batches of different orders differ a little in size. Rounding up lets one buffer serve them all.
		const granule = 1 << 20
		elements := (shape.Len() + granule - 1) / granule * granule
		if r.buffers[i], err = r.allocate(t, array.Shape{Count: elements, Rows: 1, Cols: 1}); err != nil {
			return nil, err
		}
	}
	return r.buffers[i].View(0, array.RowMajor(shape))
}

// problem is a cell's operands.
type problem struct {
	Cell
	*workload.Workload
}

func (r *runner) problem(ctx context.Context, c Cell) (*problem, error) {
	if err := (array.Shape{Count: c.Batch, Rows: c.size.M, Cols: c.size.N}).Check(); err != nil {
		return nil, err
	}
	if !r.Device.IsGPU() || r.Mode.crossesBus() {
		if err := engine.CheckHostMemory(c.bytes(c.Op.Inputs) + c.bytes(c.Op.Outputs)); err != nil {
			return nil, err
		}
	}
	var operands []*engine.Array
	for i, operand := range slices.Concat(c.Op.Inputs, c.Op.Outputs) {
		t, shape := c.shape(operand)
		a, err := r.buffer(i, t, shape)
		if err != nil {
			return nil, err
		}
		operands = append(operands, a)
	}
	w, err := workload.New(ctx, c.Op, operands)
	if err != nil {
		return nil, err
	}
	w.Options = c.options
	return &problem{c, w}, nil
}
