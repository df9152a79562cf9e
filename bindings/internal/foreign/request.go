package foreign

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Operations lists what a Request can name. A generalised operation goes by the name of its plain form.
// Geqrf is here for NumPy's raw QR.
var Operations = slices.DeleteFunc(slices.Concat(op.All, op.Banded, []*op.Operation{op.Geqrf}), func(o *op.Operation) bool {
	return slices.ContainsFunc(op.All, func(plain *op.Operation) bool { return plain.Generalized == o })
})

// Operand is a batch as the caller describes it. It has the layout of C's manymat_array.
type Operand struct {
	Data unsafe.Pointer
	Type int32
	array.Layout
}

// Request is a call of any operation, before any check.
type Request struct {
	Operation    string
	Flags        Flags
	Coefficients op.Coefficients
	Lower, Upper int // bandwidths
	Pattern      *engine.Pattern
	Inputs       []Operand
}

// call returns the engine's call, without operands.
func (r *Request) call() (c engine.Call, err error) {
	index := slices.IndexFunc(Operations, func(o *op.Operation) bool { return o.Name == r.Operation })
	if index < 0 {
		return c, engine.Errorf(ErrArgument, "there is no operation %q", r.Operation)
	}
	o := Operations[index]
	if g := o.Generalized; g != nil && len(r.Inputs) == len(g.Inputs) {
		o = g
	}
	switch {
	case len(r.Inputs) != len(o.Inputs):
		return c, engine.Errorf(ErrArgument, "%s: the call has %d inputs, and the operation takes %d", o.Name, len(r.Inputs), len(o.Inputs))
	case r.Flags>>len(AllFlags) != 0:
		return c, engine.Errorf(engine.ErrOption, "%s: unknown flags in %#x", r.Operation, uint32(r.Flags))
	case r.Flags&Periodic != 0 && o != op.Tridiag:
		return c, engine.Errorf(engine.ErrOption, "%s: the option periodic applies only to tridiag", r.Operation)
	}
	c = engine.Call{Op: o, Coefficients: r.Coefficients, Pattern: r.Pattern}
	c.Band.Periodic = r.Flags&Periodic != 0
	if o == op.BandSolve {
		c.Band.Lower, c.Band.Upper = r.Lower, r.Upper
	}
	if hasPivots(o) && r.Flags&PivotsFromZero == 0 {
		c.Options = op.OneBased
	}
	for rest := uint32(r.Flags); rest != 0; rest &= rest - 1 {
		c.Options |= AllFlags[bits.TrailingZeros32(rest)].Option
	}
	return c, nil
}

func (o *Operand) dtype(name string) (array.DType, error) {
	if o.Type < 0 || o.Type > int32(array.I32) {
		return 0, engine.Errorf(engine.ErrType, "%s has the unknown type %d", name, o.Type)
	}
	return array.DType(o.Type), nil
}

// Outputs checks the request, but for its pointers and strides, and returns the types and shapes of its outputs.
func (r *Request) Outputs() ([]engine.Outline, error) {
	c, err := r.call()
	if err != nil {
		return nil, err
	}
	var inputs [engine.MaxInputs]engine.Outline
	for i, in := range r.Inputs {
		inputs[i].Shape = in.Shape
		if inputs[i].DType, err = in.dtype(c.Op.Inputs[i].Name); err != nil {
			return nil, fmt.Errorf("%s: input %w", r.Operation, err)
		}
	}
	return engine.Outputs(c, inputs[:len(r.Inputs)])
}

// Serve runs the request. Unless status is nil, it points to an int32 for each matrix.
func (h *Handle) Serve(ctx context.Context, r *Request, outputs []Operand, status unsafe.Pointer) error {
	c, err := r.call()
	if err != nil {
		return err
	}
	if want := c.Op.Operands(c.Options) - len(r.Inputs); len(outputs) != want {
		return engine.Errorf(ErrArgument, "%s: the call has %d outputs, and with these options the operation gives %d", r.Operation, len(outputs), want)
	}
	for i := range r.Inputs {
		if c.Inputs[i], err = h.operand(c.Op.Operand(i).Name, &r.Inputs[i]); err != nil {
			return fmt.Errorf("%s: input %w", r.Operation, err)
		}
	}
	for i := range outputs {
		if c.Outputs[i], err = h.operand(c.Op.Operand(len(r.Inputs)+i).Name, &outputs[i]); err != nil {
			return fmt.Errorf("%s: output %w", r.Operation, err)
		}
	}
	if status != nil {
		if c.Status, err = h.Array("status", array.I32, status, array.RowMajor(words(outputs[0].Count))); err != nil {
			return fmt.Errorf("%s: %w", r.Operation, err)
		}
	}
	if r.Flags&Wait != 0 {
		return h.RunNow(ctx, &c)
	}
	return h.Run(ctx, &c)
}

func (h *Handle) operand(name string, o *Operand) (*engine.Array, error) {
	t, err := o.dtype(name)
	if err != nil {
		return nil, err
	}
	return h.Array(name, t, o.Data, o.Layout)
}
