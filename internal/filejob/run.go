package filejob

import (
	"context"
	"sync"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
)

// partsInFlight lets one part be read, one computed and one written, with one to spare.
const partsInFlight = 4

// Delivery sends the results with the given names, which may include Status and Step, to a sink.
type Delivery struct {
	Names []string
	arrayfile.Sink
}

// Run computes the results and delivers them. It calls progress with the number of matrices that are done.
// Flagged matrices are not an error: see Flagged.
func (j *Job) Run(ctx context.Context, device *engine.Device, progress func(done int), deliveries ...Delivery) error {
	items, err := j.itemsPerPart()
	if err != nil {
		return err
	}
	for _, d := range deliveries {
		if err := d.Begin(pick(j, j.results, d.Names)...); err != nil {
			return err
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer context.AfterFunc(ctx, j.stop)()

	// Every channel has room for all parts, and every stage passes them on even after a failure.
	free, read, computed := make(chan *part, partsInFlight), make(chan *part, partsInFlight), make(chan *part, partsInFlight)
	for range partsInFlight {
		free <- new(part)
	}
	var stages sync.WaitGroup
	stage := func(from, to chan *part, work func(p *part) error) {
		defer close(to)
		for p := range from {
			if ctx.Err() == nil {
				if err := work(p); err != nil {
					fail(err)
				}
			}
			to <- p
		}
	}
	call := engine.Call{
		Op: j.Op, Options: j.options, Coefficients: j.Coefficients, Band: j.Band, Pattern: (*engine.Pattern)(j.Pattern),
		Device: device, Whole: j.Count(),
	}
	stages.Go(func() {
		stage(read, computed, func(p *part) error { return j.compute(ctx, p, &call) })
	})
	stages.Go(func() {
		stage(computed, free, func(p *part) error {
			for _, d := range deliveries {
				if err := d.Append(ctx, pick(j, p.results, d.Names)...); err != nil {
					return err
				}
			}
			progress(p.first + p.shape.Len())
			return nil
		})
	})
	for b := range boxes(j.batch, items) {
		p := <-free
		if err := j.read(ctx, p, b, items); err != nil || ctx.Err() != nil {
			fail(err)
			break
		}
		read <- p
	}
	close(read)
	stages.Wait()
	return context.Cause(ctx)
}

// pick returns those of a list, which has something for each of the job's results, that have the given names.
func pick[T any](j *Job, all []T, names []string) (picked []T) {
	for _, name := range names {
		picked = append(picked, all[j.result(name)])
	}
	return picked
}
