package bench

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/workload"
)

// callLength is the time of a call on a batch that was shortened.
const callLength = 40 * time.Millisecond

// measure sets the seconds for one call, and the batch that it had.
func (r *runner) measure(ctx context.Context, result *Result) (err error) {
	if r.stream == nil && r.Device.IsGPU() && !r.Mode.crossesBus() {
		if r.stream, err = r.Device.NewStream(); err != nil {
			return err
		}
	}
	p, err := r.problem(ctx, result.Cell)
	if err == nil && r.Batch == 0 {
		p.Workload, err = p.Shorten(ctx, r.Device, result.Kernel, callLength, func(w *workload.Workload) error {
			_, err := timer{ctx, r.stream, r.caller(ctx, &problem{p.Cell, w})}.onHost(1)
			return err
		})
	}
	if err != nil {
		return err
	}
	if count := p.Inputs[0].Shape().Count; count < result.Batch { // which may take another plan
		result.Batch = count
		if r.compile(ctx, result); result.Err != nil {
			return result.Err
		}
	}
	t := timer{ctx, r.stream, r.caller(ctx, p)}
	// The first call touches the output's pages and loads the kernel.
	if _, err := t.onHost(1); err != nil {
		return err
	}
	switch {
	case r.Mode == Latency:
		result.Seconds, err = t.latency()
	case r.stream != nil:
		result.Seconds, err = t.enqueued()
	default:
		result.Seconds, err = t.fastest(1)
	}
	if err != nil {
		return err
	}
	return p.Check(ctx)
}

// timer times a call, which is asynchronous if there is a stream. Every result is in seconds for one
// call, and a flagged matrix is an error.
type timer struct {
	ctx    context.Context
	stream *engine.Stream
	call   func() error
}

func (t timer) repeat(calls int) error {
	for range calls {
		if err := t.call(); err != nil {
			return err
		}
	}
	return nil
}

// onHost returns the time that the caller spends in a call. It waits for the stream afterwards.
func (t timer) onHost(calls int) (float64, error) {
	start := time.Now()
	err := t.repeat(calls)
	elapsed := time.Since(start)
	if t.stream != nil {
		err = errors.Join(err, t.stream.Wait(t.ctx))
	}
	return max(elapsed, 1).Seconds() / float64(calls), err
}

// onDevice returns the time that the stream's GPU spends on a call.
func (t timer) onDevice(calls int) (float64, error) {
	elapsed, err := t.stream.Time(t.ctx, func() error { return t.repeat(calls) })
	return max(elapsed, 1).Seconds() / float64(calls), err
}

// mostCalls fit in a GPU's queue, so that enqueueing never waits for the device.
const mostCalls = 200

// callsIn returns how many calls of the given length fill a pass.
func callsIn(pass, call float64) int { return int(min(math.Ceil(pass/call), mostCalls)) }

// fastest returns the best of at least 3 passes, and of as many as 30 that fit in a tenth of a second.
func (t timer) fastest(calls int) (float64, error) {
	best, start := math.Inf(1), time.Now()
	for pass := 0; pass < 3 || pass < 30 && time.Since(start) < 100*time.Millisecond; pass++ {
		seconds, err := t.onHost(calls)
		if err != nil {
			return 0, err
		}
		best = min(best, seconds)
	}
	return best, nil
}

// latency puts enough calls in a pass that reading the clock does not count.
func (t timer) latency() (float64, error) {
	one, err := t.onHost(1)
	if err != nil {
		return 0, err
	}
	return t.fastest(callsIn(2e-3, one))
}

// enqueued returns the median of three passes, each long enough that its first launch does not count.
func (t timer) enqueued() (float64, error) {
	one, err := t.onDevice(1)
	passes := make([]float64, 3)
	for i := 0; i < len(passes) && err == nil; i++ {
		passes[i], err = t.onDevice(callsIn(10e-3, one))
	}
	slices.Sort(passes)
	return passes[1], err
}
