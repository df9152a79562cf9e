package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/workload"
)

type soak struct {
	device *engine.Device
	order  int
	seed   uint64

	started, checked, cancelled atomic.Uint64
}

// round returns when the time is up and all calls have ended, or at the first fault.
func (s *soak) round(ctx context.Context, goroutines int, length time.Duration) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var callers sync.WaitGroup
	end := time.Now().Add(length)
	for caller := range goroutines {
		callers.Go(func() {
			for more := true; more; more = ctx.Err() == nil && time.Now().Before(end) {
				number := s.started.Add(1)
				t := s.draw(number, caller%exploring == 0)
				if err := s.try(ctx, t); err != nil {
					fail(fmt.Errorf("call %d, %v on %d matrices: %w", number, t.Cell, t.count, err))
				}
			}
		})
	}
	callers.Wait()
	return context.Cause(ctx)
}

// trial is a call. Unless its patience is 0, it is first made with that timeout, and then again.
type trial struct {
	op.Cell
	count            int
	resident, stream bool
	patience         time.Duration
}

// One caller in exploring makes ever new calls, whose kernels push others from the cache. They mostly wait for the
// compiler, so the rest repeat the familiar calls, to keep the device busy.
const exploring, familiar = 4, 128

// draw makes every order of magnitude equally likely.
func (s *soak) draw(number uint64, explore bool) trial {
	const mostFlops, mostPatience = 2e7, 20 * time.Millisecond
	kind := number
	if !explore {
		kind %= familiar
	}
	r := rand.New(rand.NewPCG(s.seed, kind))
	upTo := func(most float64) int { return int(math.Pow(most+1, r.Float64())) }
	t := trial{Cell: op.Cell{Op: op.All[r.IntN(len(op.All))], DType: array.Floats[r.IntN(len(array.Floats))], Order: upTo(float64(s.order))}}
	t.count = upTo(max(mostFlops/math.Pow(float64(t.Order+8), 3), 2))
	if r.IntN(len(op.All)) == 0 {
		t.Op, t.Order, t.count = op.Tridiag, upTo(1e4), upTo(50)
	}
	r = rand.New(rand.NewPCG(number, s.seed))
	t.stream = r.IntN(3) == 0
	t.resident = t.stream || r.IntN(2) == 0
	if r.IntN(4) == 0 {
		t.patience = time.Duration(upTo(float64(mostPatience)))
	}
	return t
}

func (s *soak) try(ctx context.Context, t trial) (err error) {
	var home *engine.Device
	if t.resident {
		home = s.device
	}
	operands := make([]*engine.Array, t.Op.Operands(0))
	for i := range operands {
		form, shape := t.Op.Operand(i).Form, array.Shape{Count: t.count, Rows: t.Order, Cols: 1}
		if !t.Op.IsBanded() {
			shape.Rows, shape.Cols = form.Dims(t.Op.UsualSize(t.Order), 0)
		}
		if operands[i], err = home.New(form.DType(t.DType), shape); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, operands[i].Close()) }()
	}
	data, err := workload.New(ctx, t.Op, operands)
	if err != nil {
		return err
	}
	if t.patience > 0 {
		hasty, cancel := context.WithTimeout(ctx, t.patience)
		defer cancel()
		if err := s.call(hasty, t, data); errors.Is(err, context.DeadlineExceeded) {
			s.cancelled.Add(1)
		} else if err != nil {
			return err
		}
	}
	if err := s.call(ctx, t, data); err != nil {
		return err
	}
	s.checked.Add(1)
	return data.Check(ctx)
}

func (s *soak) call(ctx context.Context, t trial, data *workload.Workload) (err error) {
	call := engine.Call{Op: t.Op, Device: s.device}
	copy(call.Inputs[:], data.Inputs)
	copy(call.Outputs[:], data.Outputs)
	if !t.stream {
		return engine.Run(ctx, &call)
	}
	if call.Stream, err = s.device.NewStream(); err != nil {
		return err
	}
	if err = engine.Run(ctx, &call); err == nil {
		err = call.Stream.Wait(ctx)
	}
	return errors.Join(err, call.Stream.Close())
}
