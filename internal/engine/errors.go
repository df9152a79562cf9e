package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// The kinds of error, for errors.Is.
var (
	ErrShape       = errors.New("wrong shape")
	ErrType        = errors.New("wrong element type")
	ErrOption      = errors.New("unsupported option")
	ErrOverlap     = errors.New("overlapping memory")
	ErrDevice      = errors.New("wrong device")
	ErrClosed      = errors.New("closed")
	ErrNoGPU       = errors.New("no usable GPU")
	ErrOutOfMemory = cuda.ErrOutOfMemory
)

// kindError matches its kind, whose text it does not repeat.
type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}

// Failure is one flagged matrix.
type Failure struct {
	Index int // in the batch
	Code  status.Code
	Step  int // from 0, or -1 if the failure belongs to no step
	// Call counts the operations enqueued on a stream since the last Wait, from 0. It is 0 without a stream.
	Call int
	Op   *op.Operation
}

func newFailure(o *op.Operation, index int, w status.Word) Failure {
	if part, within := w.Part(); len(o.Parts) > 0 {
		o, w = o.Parts[part], within
	}
	return Failure{Index: index, Code: w.Code(), Step: w.Step(), Op: o}
}

// BatchError says that some matrices were flagged. The outputs of all others are valid.
type BatchError struct {
	// Failures is ordered by call and index. It is complete, but for a stream's, which stops at MaxListed.
	Failures []Failure
	Flagged  int // the exact count
	Total    int // the matrices in the call, or in all calls since the last Wait
	Stream   bool
}

// newBatchError returns nil if nothing was flagged.
func newBatchError(failures []Failure, flagged, total int, stream bool) error {
	if flagged == 0 {
		return nil
	}
	slices.SortFunc(failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.Call, b.Call), cmp.Compare(a.Index, b.Index))
	})
	return &BatchError{failures, flagged, total, stream}
}

// ShownFailures is the most failures that a BatchError's text mentions.
const ShownFailures = 3

func (e *BatchError) Error() string {
	shown := min(ShownFailures, len(e.Failures))
	var text strings.Builder
	if !e.Stream && shown > 0 {
		fmt.Fprintf(&text, "%s: ", e.Failures[0].Op.PublicName())
	}
	fmt.Fprintf(&text, "%d of %d matrices flagged", e.Flagged, e.Total)
	separator := ": "
	for _, f := range e.Failures[:shown] {
		fmt.Fprintf(&text, "%smatrix %d", separator, f.Index)
		if e.Stream {
			fmt.Fprintf(&text, " of call %d, %s", f.Call, f.Op.PublicName())
		}
		if f.Step >= 0 {
			fmt.Fprintf(&text, " (%v at step %d)", f.Code, f.Step)
		} else {
			fmt.Fprintf(&text, " (%v)", f.Code)
		}
		separator = "; "
	}
	if e.Flagged > shown && shown > 0 {
		fmt.Fprintf(&text, "; and %d more", e.Flagged-shown)
	}
	return text.String()
}

func formatSize(s op.Size) string {
	if s.M == s.N {
		return fmt.Sprintf("order %d", s.N)
	}
	return fmt.Sprintf("%d×%d", s.M, s.N)
}

func formatBytes(n int) string {
	if n < 1024 {
		return fmt.Sprintf("%d bytes", n)
	}
	size, unit := float64(n)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}
