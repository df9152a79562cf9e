package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/manymat/manymat"
)

// Options says where and how a sweep runs. None of it changes the results for a matrix.
type Options struct {
	// Devices share the work. By default they are all usable GPUs, or the CPU if there is none or the job is short.
	Devices []*manymat.Device
	// State, unless empty, is a directory for checkpoints. A run goes on from where the last one there stopped.
	State string
	// Shards, unless 0, cuts the job into that many parts, of which number Shard is run, counting from 0.
	Shard, Shards int
	// Checkpoint is the time between checkpoints. By default it grows from a second to a minute, and is at least
	// 200 times what one takes.
	Checkpoint time.Duration
	// MixNumerics allows going on with a state that another version of the arithmetic began.
	MixNumerics bool
	// Progress, unless nil, is told at the start and then ten times a second how many of the shard's matrices are done.
	Progress func(done, total int64)
}

func (o *Options) check() error {
	if o.Shards == 0 {
		o.Shards = 1
	}
	if o.Shards < 1 || o.Shards > MaxShards {
		return fmt.Errorf("a job can have from 1 to %d shards, not %d", MaxShards, o.Shards)
	}
	if o.Shard < 0 || o.Shard >= o.Shards {
		return fmt.Errorf("there is no shard %d/%d: they count from 0", o.Shard, o.Shards)
	}
	return nil
}

// Run does the job, or one shard of it, and reports on that. Failed matrices are no error.
//
// If the context ends, Run writes a checkpoint and returns the context's error.
func (s *Sweep) Run(ctx context.Context, o Options) (*Report, error) {
	st, err := s.openState(ctx, &o)
	if err != nil {
		return nil, err
	}
	sh, err := st.resume(o.Shard, o.MixNumerics)
	if err != nil {
		return nil, err
	}
	if !sh.complete() {
		if err := s.finish(ctx, o, st, sh); err != nil {
			return nil, err
		}
	}
	return st.reportOn(sh), nil
}

// finish does the rest of a shard, in stretches between checkpoints.
func (s *Sweep) finish(ctx context.Context, o Options, st *state, sh *shard) error {
	il, err := s.newIllustrator()
	if err != nil {
		return err
	}
	c, err := s.newCrew(o, st.Bins, sh)
	if err != nil {
		return err
	}
	defer c.close()
	began, cost := time.Now(), time.Duration(0)
	for !sh.complete() {
		if err := ctx.Err(); err != nil {
			return err
		}
		length := o.Checkpoint
		if length <= 0 {
			length = max(min(time.Since(began)/2, time.Minute), time.Second, 200*cost)
		}
		idleSince, err := c.work(ctx, length)
		for i := 0; i < len(sh.Summary.Tallies) && err == nil; i++ {
			err = il.fill(context.WithoutCancel(ctx), sh.Summary.Tallies[i].Examples)
		}
		if err != nil {
			return err
		}
		if err := st.save(sh); err != nil {
			return err
		}
		cost = time.Since(idleSince)
	}
	return nil
}

// Estimate works for about a second, after compiling, and returns how many matrices a second Run would do with the
// same options. It leaves no state.
func (s *Sweep) Estimate(ctx context.Context, o Options) (rate float64, err error) {
	o.State, o.Progress = "", nil
	st, err := s.openState(ctx, &o)
	if err != nil {
		return 0, err
	}
	sh := st.newShard(o.Shard)
	if sh.complete() {
		return 0, errors.New("the shard has no matrices")
	}
	c, err := s.newCrew(o, st.Bins, sh)
	if err != nil {
		return 0, err
	}
	defer c.close()
	for _, length := range []time.Duration{time.Second / 10, time.Second} { // The first warms up.
		var done int64
		began := time.Now()
		for time.Since(began) < length {
			if sh.complete() {
				*sh = *st.newShard(o.Shard)
			}
			from := sh.Next
			_, err := c.work(ctx, length-time.Since(began))
			if err := errors.Join(err, ctx.Err()); err != nil {
				return 0, err
			}
			done += sh.Next - from
		}
		rate = float64(done) / time.Since(began).Seconds()
	}
	return rate, nil
}

// Prepare sets up the state directory for the given number of shards, and returns those that are not complete.
// Run needs no such call. It lets a program that hands shards to a scheduler find mistakes first, and submit no more
// than is missing.
func (s *Sweep) Prepare(ctx context.Context, o Options) (pending []int, err error) {
	if o.State == "" {
		return nil, errors.New("there is no state directory to prepare")
	}
	st, err := s.openState(ctx, &o)
	if err != nil {
		return nil, err
	}
	if err := st.checkNames(); err != nil {
		return nil, err
	}
	for number := range o.Shards {
		sh, err := st.resume(number, o.MixNumerics)
		if err != nil {
			return nil, err
		}
		if !sh.complete() {
			pending = append(pending, number)
		}
	}
	return pending, nil
}
