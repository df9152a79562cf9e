// Package status defines what a kernel says about each matrix, and how it is packed.
package status

import "fmt"

// Code is the outcome for one matrix. The numbers are part of the public interface.
type Code int32

// The outcomes.
const (
	Done Code = iota
	Singular
	NotPositiveDefinite
	NonFinite
	Overflow
	NoConvergence
)

var names = [...]string{"done", "singular", "not positive definite", "non-finite input", "overflow", "no convergence"}

func (c Code) String() string {
	if c < 0 || int(c) >= len(names) {
		return fmt.Sprintf("status %d", int32(c))
	}
	return names[c]
}

// The widths of a Word's code, and of the whole Word.
const (
	CodeBits = 3
	WordBits = 16
)

// MaxSteps is the number of steps that a Word can name. A later one counts as none.
const MaxSteps = 1<<(WordBits-CodeBits) - 1

// Word is a Code in the low CodeBits and, above it, one more than the failing step.
// A failure that belongs to no step has zero there.
type Word int32

// Code returns the outcome.
func (w Word) Code() Code { return Code(w & (1<<CodeBits - 1)) }

// Step returns the failing step, from 0, or -1 if the failure belongs to none.
func (w Word) Step() int { return int(w>>CodeBits) - 1 }

// Info returns LAPACK's info for a failure of a matrix of order n: its step, from 1, or n plus its code if it belongs
// to no step.
func Info(c Code, step, n int) int32 {
	if step >= 0 {
		return int32(step + 1)
	}
	return int32(n) + int32(c)
}

// Record is an entry of a failure log: a Word in the low WordBits and a matrix number above it.
type Record uint64

// Word returns what went wrong.
func (r Record) Word() Word { return Word(r & (1<<WordBits - 1)) }

// Matrix returns the launch's tag plus the matrix's index in the launch.
func (r Record) Matrix() int64 { return int64(r >> WordBits) }
