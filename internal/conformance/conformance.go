// Package conformance is the one suite that every device must pass, behind go test and manymat selftest.
//
// A case is an operation with an element type, an order, options and a memory layout: about one
// kernel. Its batch mixes dozens of kinds of good and bad matrix, each with a known outcome. The
// answers are judged by their residuals, and must then come out with the same bits whatever the
// neighbours, the layout and the back end. The length of the batch may change them only with the plan or the
// method, and never in a reproducible call.
//
// The files named elimination and spectral hold what is particular to the two families of operations.
package conformance

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// Depth is how many cases a run has.
type Depth int

// The depths.
const (
	// Standard takes the orders at which plans change, each with one or two element types.
	Standard Depth = iota
	// Quick takes four small orders, each with one element type.
	Quick
	// Full takes every order with every element type.
	Full
)

// Config selects cases. Its zero value is the standard suite. A case is the same however it was
// selected, so the filters reproduce a failure.
type Config struct {
	// Ops, DTypes and Sizes, unless empty, replace what Depth would take. Naming types or sizes takes
	// every combination of the two.
	Ops    []*op.Operation
	DTypes []array.DType
	Sizes  []int
	Depth  Depth
	// EveryPlan tries all the candidate plans in every case, and not just in a few.
	EveryPlan bool
	// If Parts is not 0, the cases are dealt into that many parts, and only number Part, from 0, is run.
	Part, Parts int
	// Progress, unless nil, is called after each case, from one goroutine at a time.
	Progress func(r Result, done, total int)
}

// Result is the outcome of one case.
type Result struct {
	Op    *op.Operation
	DType array.DType
	N     int // the order, or the shorter side
	// Name describes the case in full.
	Name string
	// Matrices counts the answers that were checked, and Residual is the largest scaled residual.
	Matrices int
	Residual float64
	// Err says what is wrong, one fault a line, or is nil.
	Err error
}

// Report sums up a run.
type Report struct {
	Cases, Matrices int
	// Residual is the largest scaled residual of the cases that passed.
	Residual float64
	Failures []Result
}

// Run runs the suite on a CPU or a GPU, with as many cases at a time as there are cores. Failed cases
// go in the report. An error means that the configuration is wrong or the context ended.
func Run(ctx context.Context, d *engine.Device, c Config) (Report, error) {
	if err := d.Check(); err != nil {
		return Report{}, err
	}
	for _, n := range c.Sizes {
		if n < 1 || n > MaxOrder {
			return Report{}, fmt.Errorf("order %d is out of range: use 1 to %d", n, MaxOrder)
		}
	}
	for _, t := range c.DTypes {
		if !slices.Contains(array.Floats, t) {
			return Report{}, fmt.Errorf("no operation computes in %v", t)
		}
	}
	var cases []runnable
	for i, next := range c.allCases() {
		if c.Parts == 0 || i%c.Parts == c.Part {
			cases = append(cases, next)
		}
	}
	return runCases(ctx, d, cases, c.Progress)
}

// Count returns the number of cases in all parts.
func (c Config) Count() int { return len(c.allCases()) }

// runnable is a testCase or a bandCase.
type runnable interface {
	run(context.Context, *engine.Device) Result
}

func (c Config) allCases() (cases []runnable) {
	for _, next := range slices.Concat(c.cases(), c.largeCases()) {
		cases = append(cases, next)
	}
	for _, next := range c.bandCases() {
		cases = append(cases, next)
	}
	return cases
}

// Add counts a result.
func (r *Report) Add(result Result) {
	r.Cases++
	if r.Matrices += result.Matrices; result.Err != nil {
		r.Failures = append(r.Failures, result)
	} else {
		r.Residual = max(r.Residual, result.Residual)
	}
}

func runCases[C runnable](ctx context.Context, d *engine.Device, cases []C, progress func(Result, int, int)) (Report, error) {
	var (
		report  Report
		mu      sync.Mutex
		workers sync.WaitGroup
		queue   = make(chan int, len(cases))
	)
	// The slowest go first, so that the cores finish together.
	for i := range slices.Backward(cases) {
		queue <- i
	}
	close(queue)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := range queue {
				result := cases[i].run(ctx, d)
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				if report.Add(result); progress != nil {
					progress(result, report.Cases, len(cases))
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return report, ctx.Err()
}
