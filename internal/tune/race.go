package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/tile"
)

// Race times plans against one another, on a GPU or on one core.
type Race struct {
	Device *engine.Device
	// Plans, unless nil, take the place of each kernel's choices.
	Plans []tile.Plan
	// The fastest of so many Runs counts, each on so many Bytes of input. Zero bytes are enough to outgrow the caches.
	Runs, Bytes int
}

// Heat is the outcome for one kernel.
type Heat struct {
	op.Spec
	// Timings are those of the plans that gave right results, in their order. Faults tell of the others.
	Timings []Timing
	Faults  []error
}

// Run compiles all plans of the kernels on all cores, and then times them one at a time. So all must fit the
// device's cache of kernels.
func (r Race) Run(ctx context.Context, kernels []op.Spec, visit func(Heat) error) (err error) {
	r.Device = r.Device.WithThreads(1)
	if err := r.compile(ctx, kernels); err != nil {
		return err
	}
	stream, err := r.Device.NewStream()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stream.Close()) }()
	for _, spec := range kernels {
		heat, err := r.heat(ctx, stream, spec)
		if err == nil {
			err = visit(heat)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Race) plans(spec op.Spec) []tile.Plan {
	if r.Plans != nil {
		return r.Plans
	}
	return spec.Choices(r.Device.Target())
}

// compile leaves the errors of single plans for heat to find.
func (r Race) compile(ctx context.Context, kernels []op.Spec) (err error) {
	var benches []*bench
	defer func() {
		for _, b := range benches {
			err = errors.Join(err, b.close())
		}
	}()
	var jobs []func()
	for _, spec := range slices.Backward(kernels) { // the largest first
		b, err := newBench(ctx, r.Device, spec, 0)
		if err != nil {
			return err
		}
		benches = append(benches, b)
		for _, plan := range r.plans(spec) {
			jobs = append(jobs, func() { _, _ = b.prepare(ctx, plan) })
		}
	}
	return parallel.For(ctx, len(jobs), func(i int) error { jobs[i](); return nil })
}

func (r Race) inputBytes() int {
	switch {
	case r.Bytes > 0:
		return r.Bytes
	case r.Device.IsGPU():
		return min(256<<20, r.Device.Info().GPU.Memory/16)
	}
	return 16 << 20
}

func (r Race) heat(ctx context.Context, s *engine.Stream, spec op.Spec) (Heat, error) {
	b, err := newBench(ctx, r.Device, spec, r.inputBytes())
	if err != nil {
		return Heat{}, err
	}
	heat := Heat{Spec: spec}
	for _, plan := range r.plans(spec) {
		if timing, err := b.time(ctx, s, plan, r.Runs); err != nil {
			heat.Faults = append(heat.Faults, fmt.Errorf("%s %v %dx%d with the plan %v: %w", spec.Op.Name, spec.DType, spec.M, spec.N, plan, err))
		} else {
			heat.Timings = append(heat.Timings, timing)
		}
	}
	return heat, errors.Join(ctx.Err(), b.close())
}
