package foreign

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// Operand is a batch as the caller describes it. It has the layout of C's manymat_array.
type Operand struct {
	Data unsafe.Pointer
	Type int32
	array.Layout
}

// Unwanted is the Type of an output, other than the first, that the caller has no use for.
const Unwanted = -2

func (o *Operand) dtype(name string) (array.DType, error) {
	if o.Type < 0 || o.Type > int32(array.I32) {
		return 0, engine.Errorf(engine.ErrType, "%s has the unknown type %d", name, o.Type)
	}
	return array.DType(o.Type), nil
}

// A room holds the arrays of one call. Rooms are pooled, so that calls do not allocate.
type room struct {
	loans    [engine.MaxInputs + engine.MaxOutputs + 1]engine.Loan
	taken    int
	unwanted [engine.MaxOutputs]engine.Array
}

var rooms = sync.Pool{New: func() any { return new(room) }}

func newRoom() *room { return rooms.Get().(*room) }

// release forgets the caller's addresses, which might become Go's own.
func (r *room) release() {
	clear(r.loans[:r.taken])
	r.taken, r.unwanted = 0, [engine.MaxOutputs]engine.Array{}
	rooms.Put(r)
}

func (r *room) operand(h *Handle, name string, o *Operand) (*engine.Array, error) {
	t, err := o.dtype(name)
	if err != nil {
		return nil, err
	}
	r.taken++
	return h.Array(&r.loans[r.taken-1], name, t, o.Data, o.Layout)
}

// take gives a call its operands, but for the outputs that are unwanted.
func (r *room) take(h *Handle, c *engine.Call, inputs, outputs []Operand, status unsafe.Pointer) (err error) {
	if want := c.Op.Operands(c.Options) - len(inputs); len(outputs) != want {
		return engine.Errorf(ErrArgument, "the call has %d outputs, and with these options the operation gives %d", len(outputs), want)
	}
	for i := range inputs {
		if c.Inputs[i], err = r.operand(h, c.Op.Operand(i).Name, &inputs[i]); err != nil {
			return fmt.Errorf("input %w", err)
		}
	}
	for i := range outputs {
		if i > 0 && outputs[i].Type == Unwanted {
			continue
		}
		if c.Outputs[i], err = r.operand(h, c.Op.Operand(len(inputs)+i).Name, &outputs[i]); err != nil {
			return fmt.Errorf("output %w", err)
		}
	}
	if count := outputs[0].Count; status != nil {
		if c.Packed {
			count = c.Orders.Count()
		}
		c.Status, err = r.operand(h, "status", &Operand{status, int32(array.I32), array.RowMajor(words(count))})
	}
	return err
}

// withUnwanted calls run while the outputs that the call lacks are in scratch memory, beside its other operands.
func (r *room) withUnwanted(h *Handle, c *engine.Call, run func() error) error {
	if c.Orders != nil {
		return engine.Errorf(engine.ErrOption, "%s: with mixed orders, no output can be unwanted", c.Op.PublicName())
	}
	var all [engine.MaxOutputs]engine.Outline
	outlines, err := engine.Outputs(c, &all)
	if err != nil {
		return err
	}
	bytes := 0
	for i, o := range outlines {
		if c.Outputs[i] == nil {
			bytes += engine.ScratchBytes(o.DType, o.Shape)
		}
	}
	return h.streamFor(c).WithScratch(max(bytes, 1), func(s engine.Scratch) error {
		for i, o := range outlines {
			if c.Outputs[i] == nil {
				r.unwanted[i] = *s.New(o.DType, o.Shape)
				c.Outputs[i] = &r.unwanted[i]
			}
		}
		return run()
	})
}
