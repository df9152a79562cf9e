package foreign

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Operations lists what a Request can name. A generalised operation goes by the name of its plain form.
// Geqrf is here for NumPy's raw QR.
var Operations = slices.DeleteFunc(slices.Concat(op.All, op.Banded, []*op.Operation{op.Geqrf}), func(o *op.Operation) bool {
	return slices.ContainsFunc(op.All, func(plain *op.Operation) bool { return plain.Generalized == o })
})

// Request is a call of any operation, before any check.
type Request struct {
	Operation    string
	Flags        Flags
	Coefficients op.Coefficients
	Lower, Upper int // bandwidths
	Pattern      *engine.Pattern
	Orders       *engine.Orders // with the flag Packed or Padded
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
	case r.Flags&Packed != 0 && r.Flags&Padded != 0:
		return c, engine.Errorf(engine.ErrOption, "%s: a batch cannot be both packed and padded", o.Name)
	}
	c = engine.Call{Op: o, Coefficients: r.Coefficients, Pattern: r.Pattern, Orders: r.Orders, Packed: r.Flags&Packed != 0}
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

// Outputs checks the request, but for its pointers and strides, and returns the types and shapes of its outputs.
func (r *Request) Outputs() ([]engine.Outline, error) {
	c, err := r.call()
	if err != nil {
		return nil, err
	}
	for i, in := range r.Inputs {
		t, err := in.dtype(c.Op.Inputs[i].Name)
		if err != nil {
			return nil, fmt.Errorf("%s: input %w", c.Op.PublicName(), err)
		}
		if c.Inputs[i], err = (engine.Outline{DType: t, Shape: in.Shape}).Array(); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Op.PublicName(), err)
		}
	}
	return engine.Outputs(&c, new([engine.MaxOutputs]engine.Outline))
}

// Serve runs the request. Unless status is nil, it points to an int32 for each matrix.
func (h *Handle) Serve(ctx context.Context, r *Request, outputs []Operand, status unsafe.Pointer) error {
	c, err := r.call()
	if err != nil {
		return err
	}
	room := newRoom()
	defer room.release()
	if err := room.take(h, &c, r.Inputs, outputs, status); err != nil {
		return fmt.Errorf("%s: %w", c.Op.PublicName(), err)
	}
	run := func() error { return h.Run(ctx, &c, r.Flags&Wait != 0) }
	if slices.Contains(c.Outputs[:len(outputs)], nil) {
		return room.withUnwanted(h, &c, run)
	}
	return run()
}
