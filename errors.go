package manymat

import (
	"errors"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// Errors name their cause in their text, and match one of these under [errors.Is] where it applies.
var (
	// ErrShape is for sizes, counts and strides that are wrong or do not fit each other.
	ErrShape = engine.ErrShape
	// ErrType is for a batch of the wrong element type.
	ErrType = engine.ErrType
	// ErrOption is for an option that does not apply to the operation.
	ErrOption = engine.ErrOption
	// ErrOverlap is for an output that shares memory with itself, another output, or an input other than in place.
	ErrOverlap = engine.ErrOverlap
	// ErrDevice is for a batch or a stream that is not on the device that needs it.
	ErrDevice = engine.ErrDevice
	// ErrClosed is for a batch or a stream that was closed.
	ErrClosed = engine.ErrClosed
	// ErrNoGPU is for a GPU that is absent, too old or without a driver.
	ErrNoGPU = engine.ErrNoGPU
	// ErrOutOfMemory is for exhausted memory, of the host or of a GPU.
	ErrOutOfMemory = engine.ErrOutOfMemory
)

// Status is the outcome for one matrix.
type Status int32

// The outcomes.
const (
	Done                Status = 0 // the outputs are finite
	Singular            Status = 1 // a computed pivot is exactly zero
	NotPositiveDefinite Status = 2 // a computed pivot is not positive
	NonFinite           Status = 3 // the input holds a NaN or an infinity
	Overflow            Status = 4 // the result is too large for the element type
	NoConvergence       Status = 5 // an iteration reached its limit
)

func (s Status) String() string { return status.Code(s).String() }

// Failure is one flagged matrix.
type Failure struct {
	// Index is the matrix's position in its batch.
	Index  int
	Status Status
	// Step is the step of the factorisation that failed, from 0, or -1 if the failure belongs to none.
	Step int
	// Call counts the operations that a stream accepted since the last Wait, from 0; copies do not count.
	// It is 0 without a stream.
	Call int
	// Op names the operation in lower case, such as "spdinv".
	Op string
}

// BatchError says that some matrices were flagged. The outputs are valid for all the others.
type BatchError struct {
	// Failures is ordered by call and index. It is complete, except that [Stream.Wait] has a limit.
	Failures []Failure
	// Flagged is the number of flagged matrices, listed or not, and Total that of all matrices.
	Flagged, Total int

	stream bool
}

func (e *BatchError) Error() string {
	inner := engine.BatchError{Flagged: e.Flagged, Total: e.Total, Stream: e.stream}
	for _, f := range e.Failures[:min(len(e.Failures), engine.ShownFailures)] {
		inner.Failures = append(inner.Failures, engine.Failure{
			Index: f.Index, Code: status.Code(f.Status), Step: f.Step, Call: f.Call, Op: &op.Operation{Name: f.Op},
		})
	}
	return inner.Error()
}

// publish turns the engine's BatchError into ours, and leaves other errors alone.
func publish(err error) error {
	inner, ok := errors.AsType[*engine.BatchError](err)
	if !ok {
		return err
	}
	failures := make([]Failure, len(inner.Failures))
	for i, f := range inner.Failures {
		failures[i] = Failure{f.Index, Status(f.Code), f.Step, f.Call, f.Op.PublicName()}
	}
	return &BatchError{failures, inner.Flagged, inner.Total, inner.Stream}
}
