package engine

import (
	"context"
	"errors"
	"runtime"
	"sort"
	"time"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/status"
)

// Wait waits for all that was enqueued, and returns a *BatchError if matrices were flagged since the
// last Wait. Cancellation ends the wait but not the work, whose failures the next Wait reports.
func (s *Stream) Wait(ctx context.Context) error {
	if err := s.Check(); err != nil {
		return err
	}
	if err := CheckContext(ctx); err != nil {
		return err
	}
	select {
	case s.waiter <- struct{}{}:
		defer func() { <-s.waiter }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.Check(); err != nil {
		return err
	}
	// The long wait comes first and without the lock, so that other goroutines can go on enqueueing.
	// If the driver fails here, it does so again in report.
	if s.lane != nil {
		if err := s.await(ctx, s.event); isCancellation(err) {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.report()
}

func (s *Stream) await(ctx context.Context, event cuda.Event) error {
	driver := s.device.gpu.driver
	if err := driver.Record(s.lane.stream, event); err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) { return driver.Reached(event) })
}

// poll waits until the driver says yes, since its own waits cannot be cancelled. It spins, as they do, until a nap
// would add little to the time that has passed.
func poll(ctx context.Context, ask func() (bool, error)) error {
	const spin, nap = 100 * time.Millisecond, time.Millisecond
	for began := time.Now(); ; {
		if done, err := ask(); done || err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(began) > spin {
			time.Sleep(nap)
		} else {
			runtime.Gosched()
		}
	}
}

// report finishes the work, and forgets it.
func (s *Stream) report() (err error) {
	if s.lane != nil {
		var logged int
		logged, err = s.lane.collect(s.list)
		if s.flagged += logged; err != nil {
			_ = s.device.gpu.driver.Synchronize(s.lane.stream) // No work may outlive its memory.
		}
		for m := range s.arrays {
			m.release()
		}
		clear(s.arrays)
		clear(s.kernels)
		clear(s.mixed)
	}
	if err == nil {
		err = newBatchError(s.failures, s.flagged, int(s.matrices), true)
	}
	s.calls, s.matrices, s.series, s.failures, s.flagged = 0, 0, s.series[:0], nil, 0
	return err
}

// list finds the call behind a record.
func (s *Stream) list(r status.Record) {
	tag := r.Matrix()
	if tag >= s.matrices {
		return // A captured graph has replayed a call from before the last Wait.
	}
	if len(s.failures) == MaxListed {
		return
	}
	run := s.series[sort.Search(len(s.series), func(i int) bool { return s.series[i].firstTag > tag })-1]
	number := int(tag - run.firstTag)
	f := newFailure(run.op, number%run.count, r.Word())
	f.Call = run.firstCall + number/run.count
	if o := s.mixed[f.Call]; o != nil {
		f.Index = o.index(f.Index)
	}
	s.failures = append(s.failures, f)
}

// Time calls enqueue, waits as Wait does, and returns how long the device took for what was enqueued
// in between. A GPU measures that with events. The time is valid also with a *BatchError.
func (s *Stream) Time(ctx context.Context, enqueue func() error) (time.Duration, error) {
	if err := s.Check(); err != nil {
		return 0, err
	}
	if s.lane == nil {
		began := time.Now()
		if err := enqueue(); err != nil {
			return 0, err
		}
		return time.Since(began), s.Wait(ctx)
	}
	driver := s.device.gpu.driver
	var events [2]cuda.Event
	for i := range events {
		e, err := driver.NewEvent()
		if err != nil {
			return 0, err
		}
		defer func() { _ = driver.DestroyEvent(e) }() // Any error has shown up before.
		events[i] = e
	}
	err := s.mark(events[0])
	if err == nil {
		err = enqueue()
	}
	if err == nil {
		err = s.mark(events[1])
	}
	if err != nil {
		return 0, err
	}
	outcome := s.Wait(ctx)
	if _, flagged := errors.AsType[*BatchError](outcome); outcome != nil && !flagged {
		return 0, outcome
	}
	elapsed, err := driver.Elapsed(events[0], events[1])
	if err != nil {
		return 0, err
	}
	return elapsed, outcome
}

func (s *Stream) mark(e cuda.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.Check(); err != nil {
		return err
	}
	return s.device.gpu.driver.Record(s.lane.stream, e)
}

// Close waits for the stream, returns what Wait would, and frees it. Closing twice is harmless.
func (s *Stream) Close() error {
	if s.Check() != nil {
		return nil
	}
	s.waiter <- struct{}{}
	defer func() { <-s.waiter }()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed.Swap(true) {
		return nil
	}
	outcome := s.report()
	if s.lane == nil {
		return outcome
	}
	g := s.device.gpu
	g.mu.Lock()
	delete(g.streams, s)
	g.mu.Unlock()
	if err := errors.Join(s.lane.destroy(), g.driver.DestroyEvent(s.event)); outcome == nil {
		return err
	}
	return outcome
}
