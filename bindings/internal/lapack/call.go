// Package lapack is the LAPACK-style routines of libmanymat, without cgo. A routine checks its arguments, describes
// its operands, and then runs one operation of the engine, or a few with direct kernels between them.
package lapack

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Call is one call of a routine. Its methods are the routines, and Do runs one of them. Errors are sticky: after the
// first, nothing more is done.
type Call struct {
	state
	// The rest is room, which is enough for any routine. The state says how much of it is in use.
	room  [mostOperands]operand
	added [mostOperands]*operand
	views [mostViews]engine.Array
	// direct is the kernel that runs now. The rider, unless it has no Code, waits for the next operation.
	direct engine.Launch
	rider  engine.Rider
}

type state struct {
	ctx    context.Context
	handle *foreign.Handle
	dtype  array.DType
	count  int
	err    error

	operands []*operand // those that have elements
	// info is nil if the routine has none, or the caller wants none. Its codes start after the order.
	info  *operand
	order int
	// staged says that the routine cannot follow tables of pointers.
	staged bool

	stream *engine.Stream // nil if the operands are on the host
	device *engine.Device // for kernels that must run where the operands are

	taken, viewed int // of room, and of views in the current piece
	launched      bool
	spare         engine.Loan // for a number that is read at once
}

const mostOperands, mostViews = 10, 10

var calls = sync.Pool{New: func() any { return new(Call) }}

// release forgets the caller's addresses, which might become Go's own. Clearing all the room would slow small calls.
func (c *Call) release() {
	clear(c.room[:c.taken])
	clear(c.views[:c.viewed])
	if c.launched {
		c.direct, c.rider = engine.Launch{}, engine.Rider{}
	}
	c.state = state{}
	calls.Put(c)
}

// Do runs a routine on count matrices of the given type. Flagged matrices are no error, since info tells of them.
func Do(ctx context.Context, h *foreign.Handle, name string, t array.DType, count int, routine func(*Call)) error {
	c := calls.Get().(*Call)
	c.ctx, c.handle, c.dtype, c.count, c.operands = ctx, h, t, count, c.added[:0]
	c.sizes("count", count)
	routine(c)
	err := c.err
	c.release()
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%c%s: %w", "sdcz"[t], name, err)
}

// ArgumentError says which argument of a routine is wrong.
type ArgumentError struct {
	Name string
	error
}

func (e *ArgumentError) Unwrap() error { return e.error }

func (c *Call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// refuse blames an argument. The text continues its name.
func (c *Call) refuse(name string, kind error, format string, args ...any) {
	c.fail(&ArgumentError{name, engine.Errorf(kind, "%s %s", name, fmt.Sprintf(format, args...))})
}

// run runs an operation on arrays of the current piece: its inputs and then its outputs. It reports in info.
func (c *Call) run(o *op.Operation, opts op.Options, arrays ...*engine.Array) {
	c.runCall(engine.Call{Op: o, Options: opts}, c.info, arrays)
}

// runQuietly is run without info.
func (c *Call) runQuietly(o *op.Operation, opts op.Options, arrays ...*engine.Array) {
	c.runCall(engine.Call{Op: o, Options: opts}, nil, arrays)
}

func (c *Call) runCall(call engine.Call, info *operand, arrays []*engine.Array) {
	if c.err != nil {
		return
	}
	inputs := copy(call.Inputs[:len(call.Op.Inputs)], arrays)
	copy(call.Outputs[:], arrays[inputs:])
	if info != nil {
		call.Status, call.InfoOrder = info.Array, c.order
	}
	if call.Stream, call.Device = c.stream, c.handle.Device(); call.Op.Preserves() {
		call.Device = c.device
	}
	if c.rider.Code != nil {
		call.Rider = &c.rider
	}
	err := foreign.RunPolled(c.ctx, &call)
	c.rider.Code = nil
	if _, flagged := errors.AsType[*engine.BatchError](err); !flagged {
		c.fail(err)
	}
}

// view returns another view of an array's memory. After an error that is the array itself, which nothing will use.
func (c *Call) view(a *engine.Array, offset int, l array.Layout) *engine.Array {
	view, err := a.View(offset, l)
	if c.fail(err); err != nil {
		return a
	}
	return view
}

// keep holds a view for as long as the piece lasts.
func (c *Call) keep(view engine.Array) *engine.Array {
	c.views[c.viewed] = view
	c.viewed++
	return &c.views[c.viewed-1]
}

// block returns the rows×cols block whose first element is (i, j).
func (c *Call) block(a *engine.Array, i, j, rows, cols int) *engine.Array {
	return c.keep(a.Block(i, j, rows, cols))
}

func (c *Call) transposed(a *engine.Array) *engine.Array { return c.keep(*a.Transposed()) }
