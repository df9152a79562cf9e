package engine

import (
	"context"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A Rider is a direct kernel that runs just before or after a call, on as many items and where the call's operands lie.
// If a GPU's stream does the call in one kernel, the Code becomes part of that. Otherwise the Launch is made.
type Rider struct {
	Launch
	Code *tile.Rider
}

// runWith is run for a job that may have a rider.
func (j *job) runWith(ctx context.Context, r *Rider) error {
	if r == nil || j.stream != nil && j.device.IsGPU() && j.hasOneKernel() {
		j.rider = r
		return j.run(ctx)
	}
	if r.Code.First {
		if err := j.launchApart(ctx, r); err != nil {
			return err
		}
	}
	if err := j.run(ctx); err != nil || r.Code.First {
		return err
	}
	return j.launchApart(ctx, r)
}

func (j *job) launchApart(ctx context.Context, r *Rider) error {
	if j.stream != nil {
		return j.stream.Launch(ctx, &r.Launch, nil)
	}
	host, err := j.device.Host()
	if err != nil {
		return err
	}
	return host.Launch(ctx, &r.Launch, nil)
}

// aim adds the rider's arguments to those of its call, for the matrices from first on.
func (r *Rider) aim(args *ir.Args, first int) {
	copy(args.Params[tile.FreeParam:tile.InfoParam], r.Params[tile.FreeParam:])
	r.aimBuffers(args, first)
}
