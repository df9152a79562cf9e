package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// takeInputs acquires and checks the inputs, and derives the job's sizes from them.
func (j *job) takeInputs(c *Call) error {
	o := c.Op
	if o == nil {
		return errors.New("the call has no operation")
	}
	if err := CheckOptions(o, c.Options); err != nil {
		return err
	}
	j.op, j.options, j.plan, j.stream = o, c.Options, c.Plan, c.Stream
	j.infoOrder = c.InfoOrder
	j.inputs, j.operands = len(o.Inputs), o.Operands(c.Options)
	if c.Orders != nil {
		if err := j.takeOrders(c); err != nil {
			return err
		}
	}
	j.count = 1
	for i, a := range c.Inputs {
		if i >= j.inputs {
			if a != nil {
				return errorf(ErrShape, "too many inputs: the operation takes %d", j.inputs)
			}
			continue
		}
		if err := j.take(i, a); err != nil {
			return err
		}
		if j.count == 1 {
			j.count = j.views[i].layout.Count
		}
		if o.Inputs[i].Form == op.Sides {
			if j.size.Sides = a.layout.Cols; c.Options.Has(op.Right) {
				j.size.Sides = a.layout.Rows
			}
		}
	}
	j.whole = cmp.Or(c.Whole, j.count)
	if o.IsBanded() {
		return j.measureBanded(c)
	}
	first := &j.views[0]
	j.dtype, j.size.M, j.size.N = first.dtype, first.layout.Rows, first.layout.Cols
	if j.dtype == array.I32 {
		return errorf(ErrType, "%s has type %v: use f32, f64, c64 or c128", j.name(0), j.dtype)
	}
	if o.IsProduct() {
		j.size, j.coefficients = o.ProductSize(c.Options, first.layout.Shape, j.views[1].layout.Shape), c.Coefficients.Resolved(c.Options)
		if err := CheckProduct(o, j.dtype, c.Options, c.Coefficients, j.size); err != nil {
			return err
		}
	} else if err := CheckSize(o, c.Options, j.size.M, j.size.N); err != nil {
		return fmt.Errorf("%s %w", j.name(0), err)
	}
	j.large = o.IsLarge(c.Options, j.size)
	if o == op.Trsm {
		j.coefficients = c.Coefficients.Resolved(c.Options)
	}
	if o.Accepts.Has(op.Cutoff) {
		if err := j.takeFit(c); err != nil {
			return err
		}
	}
	for i := range j.inputs {
		if err := j.broadcast(i); err != nil {
			return err
		}
		if err := j.checkOperand(i); err != nil {
			return err
		}
	}
	return nil
}

// takeFit resolves and checks what only a fit or a pseudo-inverse has.
func (j *job) takeFit(c *Call) error {
	if j.op.IsFit() {
		if j.size.Sides = j.views[1].layout.Cols; j.size.Sides == 0 {
			return errorf(ErrShape, "%s has no columns", j.name(1))
		}
	}
	if j.coefficients = c.Coefficients.ForFit(j.dtype, j.size, c.Options); j.coefficients.Ridge == 0 {
		j.options &^= op.Ridge
	}
	if err := j.coefficients.CheckFit(j.dtype); err != nil {
		return errorf(ErrOption, "%v", err)
	}
	return nil
}

// broadcast gives input i the job's count, if it has that or one matrix.
func (j *job) broadcast(i int) error {
	l := &j.views[i].layout
	if l.Count == 1 && j.count != 1 {
		l.Count, l.Batch = j.count, 0
	}
	if l.Count != j.count {
		return errorf(ErrShape, "%s has %d matrices, and another input has %d: counts must be equal or 1", j.name(i), l.Count, j.count)
	}
	return nil
}

func (j *job) take(i int, a *Array) error {
	if err := a.acquire(); err != nil {
		return fmt.Errorf("%s: %w", j.name(i), err)
	}
	j.arrays[i], j.views[i] = a, *a
	j.views[i].layout = a.layout.Canonical()
	if j.packed {
		return j.unpack(i)
	}
	return nil
}

func (j *job) checkOperand(i int) error {
	a := &j.views[i]
	switch t, shape := j.want(i); {
	case a.IsIndirect() && j.isSequence():
		return errorf(ErrShape, "%s is a table of pointers, which only an operation of one kernel can follow", j.name(i))
	case a.dtype != t:
		return errorf(ErrType, "%s has type %v, but must have %v since %s has %v", j.name(i), a.dtype, t, j.name(0), j.dtype)
	case a.layout.Shape != shape:
		return errorf(ErrShape, "%s has shape %v, but must have %v", j.name(i), j.arrays[i].layout.Shape, j.stored(i, shape))
	}
	return nil
}

// takeOutputs acquires and checks the outputs that were given, and the status.
func (j *job) takeOutputs(c *Call) error {
	for k, a := range c.Outputs {
		switch i := j.inputs + k; {
		case a != nil && i >= j.operands:
			return errorf(ErrShape, "too many outputs: the operation gives %d", j.operands-j.inputs)
		case a != nil:
			if err := j.takeOutput(i, a); err != nil {
				return err
			}
		case i < j.operands:
			t, shape := j.want(i)
			if err := shape.Check(); err != nil {
				return errorf(ErrShape, "%s: %v", j.name(i), err)
			}
			j.views[i] = Array{dtype: t, layout: array.RowMajor(shape)}
		}
	}
	if c.Status != nil {
		return j.takeOutput(statusSlot, c.Status)
	}
	return nil
}

func (j *job) takeOutput(i int, a *Array) error {
	if err := j.take(i, a); err != nil {
		return err
	}
	if err := j.checkOperand(i); err != nil {
		return err
	}
	if a.layout.OverlapsItself() {
		return errorf(ErrOverlap, "%s overlaps itself: its shape is %v", j.name(i), a.layout)
	}
	for k, other := range j.arrays[:i] {
		if other == nil {
			continue
		}
		switch overlap, same := a.overlaps(other); {
		case !overlap:
		case k >= j.inputs || i == statusSlot || j.op.Operand(k).Form != j.op.Operand(i).Form:
			return errorf(ErrOverlap, "%s overlaps %s", j.name(i), j.name(k))
		case j.count > 1 && j.views[k].layout.Batch == 0:
			return errorf(ErrOverlap, "%s overlaps %s, which is broadcast and so cannot be overwritten in place", j.name(i), j.name(k))
		case !same:
			return errorf(ErrOverlap, "%s overlaps %s: to work in place they must be the same elements with the same strides", j.name(i), j.name(k))
		}
	}
	return nil
}

// checkPivots refuses pivots in host memory that name no row. Kernels flag those on a GPU.
func (j *job) checkPivots() error {
	for i, operand := range j.op.Inputs {
		if a := j.arrays[i]; operand.Form == op.Pivots && !a.mem.onGPU() && j.order() > 0 {
			pivots, base := j.views[i], j.options.FirstPivot()
			if pivots.layout.Batch == 0 {
				pivots.layout.Count = min(pivots.layout.Count, 1)
			}
			if pivots.layout.Len() < parallelBytes/4 || anyBadPivot(pivots, base) {
				return findBadPivot(&pivots, 0, base)
			}
		}
	}
	return nil
}

func anyBadPivot(pivots Array, base int) bool {
	var found atomic.Bool
	inParallel(pivots.layout.Count, 4*pivots.layout.Rows, func(first, count int) {
		if part := pivots.matrices(first, count); findBadPivot(&part, first, base) != nil {
			found.Store(true)
		}
	})
	return found.Load()
}

// findBadPivot searches the matrices of a batch from number first on.
func findBadPivot(pivots *Array, first, base int) error {
	all, l := Elements[int32](pivots.mem.host), pivots.layout
	for k := range l.Count {
		at := pivots.start/4 + k*l.Batch
		for i := range l.Rows {
			if p := all[at+i*l.Row]; uint32(p)-uint32(base) >= uint32(l.Rows) {
				return errorf(ErrShape, "pivot %d of matrix %d is %d, which is out of range: rows count from %d to %d", base+i, first+k, p, base, base+l.Rows-1)
			}
		}
	}
	return nil
}

// CheckOptions returns an error unless the operation takes all the options.
func CheckOptions(o *op.Operation, opts op.Options) error {
	if extra := opts &^ (o.Accepts | op.Universal); extra != 0 {
		if bit := bits.TrailingZeros(uint(extra)); bit < len(op.OptionNames) {
			return errorf(ErrOption, "the option %s does not apply to this operation", op.OptionNames[bit])
		}
		return errorf(ErrOption, "unknown options %#x", uint(extra))
	}
	return nil
}
