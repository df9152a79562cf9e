package workload

import (
	"context"
	"runtime"
	"time"

	"github.com/manymat/manymat/internal/engine"
)

// Shorten returns the part of an iterative method's workload on which a call takes about the given time,
// with its outputs spoilt. It tries growing parts with call, which must wait for its results. The part
// keeps every core of a CPU busy, and fills a GPU several times over, even if that takes longer.
// Other methods are quick, and keep their whole workload.
func (w *Workload) Shorten(ctx context.Context, d *engine.Device, k engine.KernelInfo, length time.Duration, call func(*Workload) error) (*Workload, error) {
	const leastWaves, mostGrowth = 4, 64
	count := leastWaves * k.Wave
	if !d.IsGPU() { // Fewer waves might go to the hosted solver.
		count = max(count, d.Info().Threads*max(k.Wave, 1))
	} else if k.Wave == 0 { // Large matrices have no kernel, and go to the host's cores.
		count = runtime.GOMAXPROCS(0)
	}
	// The first call may be slow only because it loads the kernel, so it never ends the search.
	for warm := false; w.op.Iterative() && count < w.shape().Count; warm = true {
		trial, began := w.first(count), time.Now()
		if err := call(trial); err != nil {
			return nil, err
		}
		growth := int(min(length/max(time.Since(began), 1), mostGrowth))
		if growth < 2 && warm {
			return trial, trial.Spoil(ctx)
		}
		count *= max(growth, 1)
	}
	return w, w.Spoil(ctx)
}

// first returns the workload of the first count matrices, on the same memory.
func (w *Workload) first(count int) *Workload {
	cut := func(operands []*engine.Array) (parts []*engine.Array) {
		for _, a := range operands {
			parts = append(parts, part(a, 0, count))
		}
		return parts
	}
	return &Workload{Inputs: cut(w.Inputs), Outputs: cut(w.Outputs), Options: w.Options, op: w.op, pool: w.pool}
}
