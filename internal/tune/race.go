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
	// Length, if it is short for the device, is that of the batch, and chooses the candidates.
	Length int
}

// Heat is the outcome for one kernel.
type Heat struct {
	op.Spec
	// Timings are those of the plans that gave right results, in their order. Faults tell of the others.
	Timings []Timing
	Faults  []error
}

// kernelsAtOnce have fewer plans than a device keeps kernels, and enough to keep many cores compiling.
const kernelsAtOnce = 8

// Run takes a few kernels at a time. It compiles their plans on all cores, and then times them one by one.
func (r Race) Run(ctx context.Context, kernels []op.Spec, visit func(Heat) error) error {
	r.Device, kernels = r.Device.WithThreads(1), slices.Clone(kernels)
	for i := range kernels {
		kernels[i].Share = r.Device.ShareOf(r.Length)
	}
	for group := range slices.Chunk(kernels, kernelsAtOnce) {
		if err := r.runGroup(ctx, group, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r Race) runGroup(ctx context.Context, kernels []op.Spec, visit func(Heat) error) (err error) {
	if err := r.compile(ctx, kernels); err != nil {
		return err
	}
	stream, err := r.Device.NewStream()
	if err != nil {
		return err
	}
	c := &clock{stream: stream}
	defer func() { err = errors.Join(err, c.close()) }()
	for _, spec := range kernels {
		heat, err := r.heat(ctx, c, spec)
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
		b, err := newBench(ctx, r.Device, spec, r.count(spec, 0))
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

// count returns the length of a batch whose first input has about the given size, unless it is to be shorter. Two
// matrices have the kernels of any more.
func (r Race) count(spec op.Spec, bytes int) int {
	count := max(bytes/(spec.M*spec.N*spec.DType.Size()), 2)
	if spec.Share.IsShort() {
		return min(count, r.Length)
	}
	return count
}

func (r Race) heat(ctx context.Context, c *clock, spec op.Spec) (Heat, error) {
	b, err := newBench(ctx, r.Device, spec, r.count(spec, r.inputBytes()))
	if err != nil {
		return Heat{}, err
	}
	heat := Heat{Spec: spec}
	for _, plan := range r.plans(spec) {
		if timing, err := b.time(ctx, c, plan, r.Runs); err != nil {
			heat.Faults = append(heat.Faults, fmt.Errorf("%s %v %dx%d with the plan %v: %w", spec.Op.Name, spec.DType, spec.M, spec.N, plan, err))
		} else {
			heat.Timings = append(heat.Timings, timing)
		}
	}
	return heat, errors.Join(ctx.Err(), b.close())
}
