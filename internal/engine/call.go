// Package engine runs the operations of package op on untyped arrays. It checks a call, chooses its
// device, compiles and caches its kernel, moves its data and gathers its failures.
//
// Everything here is safe for concurrent use, except that a Call belongs to one Run at a time.
package engine

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// The most inputs and outputs that a call can have.
const (
	MaxInputs  = 4
	MaxOutputs = 3
)

// Call is a request to run an operation. Its operands are arrays, not slices, so that it can live on the stack.
type Call struct {
	Op      *op.Operation
	Options op.Options
	// Coefficients has the numbers for the options of a product or a fit.
	Coefficients op.Coefficients
	// Band and Pattern describe the matrices of the operations in op.Banded.
	Band    op.Band
	Pattern *Pattern
	// Orders, unless nil, makes the batch a mixed one, whose operands are packed or else padded.
	Orders *Orders
	Packed bool
	// Inputs and Outputs are in the table's order; the output that an option adds comes last. An input
	// with one matrix is broadcast. Run allocates the outputs that are nil, row-major, on the GPU if an
	// input is there or the stream is a GPU's, and otherwise on the host. An output may be the very
	// memory of an input of its form, in the same layout; no other overlap is allowed.
	Inputs  [MaxInputs]*Array
	Outputs [MaxOutputs]*Array
	// Status, unless nil, is count×1×1 of I32 and receives each matrix's status.Code.
	Status *Array
	// InfoOrder, unless 0, makes Status receive LAPACK's info for matrices of that order: see status.Info.
	InfoOrder int
	// Rider, unless nil, is further work on each matrix.
	Rider *Rider

	// Device runs the call. If it is nil or automatic, the call runs where its operands are, and host
	// operands run wherever that is fastest. A GPU takes any mix of its own arrays and host arrays.
	Device *Device
	// Stream, unless nil, makes the call asynchronous: flagged matrices are reported by Wait.
	// All operands of a GPU's stream must be on that GPU.
	Stream *Stream
	// Plan, unless nil, replaces the usual plan. It keeps automatic placement off the GPU.
	Plan *tile.Plan

	// Whole, unless 0, is the length of the batch of which the call has a part. The device, the plan and the method
	// are chosen for that length, so a matrix has the same result however the batch is cut.
	Whole int

	// RanOn is set by Run to the CPU or GPU that did the work.
	RanOn *Device
}

// Run runs the call and stores the outputs that it allocates in c.Outputs. If matrices are flagged,
// the error is a *BatchError and the outputs are valid. After any other error, nothing is stored in
// c.Outputs, and if the call was refused, no memory was written either.
//
// Once warm, a call with all its outputs given allocates nothing, unless it passes host arrays to a GPU or takes a
// blocked algorithm.
func Run(ctx context.Context, c *Call) error {
	j := newJob()
	defer j.recycle()
	err := j.start(ctx, c)
	if err == nil {
		err = j.allocate()
	}
	if err == nil {
		err = j.runWith(ctx, c.Rider)
	}
	if err != nil {
		j.discard()
		return describe(c, err)
	}
	c.RanOn = j.device
	copy(c.Outputs[:], j.arrays[j.inputs:j.operands])
	if c.Stream != nil {
		return nil
	}
	return newBatchError(j.failures, len(j.failures), j.count, false)
}

// Prepare checks the call and compiles its kernel, but neither runs it nor allocates outputs.
// A call on no matrices, or on empty ones, has no kernel, and one of op.Banded or on large matrices has no single one.
func Prepare(ctx context.Context, c *Call) (KernelInfo, error) {
	j := newJob()
	defer j.recycle()
	if err := j.start(ctx, c); err != nil {
		return KernelInfo{}, describe(c, err)
	}
	info, err := j.prepare(ctx)
	if err != nil {
		return KernelInfo{}, describe(c, err)
	}
	return info, nil
}

func (t *task) hasOneKernel() bool {
	return t.count > 0 && t.order() > 0 && !t.isSequence() && t.orders == nil
}

// spec returns the job's one kernel.
func (j *job) spec() op.Spec {
	if j.isWide() {
		defer func(whole task) { j.task = whole }(j.task)
		j.narrow()
	}
	return j.bind(j.device)
}

func (j *job) prepare(ctx context.Context) (KernelInfo, error) {
	if !j.hasOneKernel() {
		return KernelInfo{Device: j.device}, nil
	}
	k, err := j.device.kernel(ctx, j.spec(), j.plan)
	if err != nil {
		return KernelInfo{}, err
	}
	return k.KernelInfo, nil
}

// describe puts the operation's name before an error, but leaves the context's errors as they are.
func describe(c *Call, err error) error {
	if c.Op == nil || isCancellation(err) {
		return err
	}
	return fmt.Errorf("%s: %w", c.Op.PublicName(), err)
}
