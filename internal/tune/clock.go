package tune

import (
	"context"
	"errors"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
)

// A call on a short batch may take a GPU less time than it takes to enqueue. So several are timed together,
// and they queue up behind a copy.
const (
	shortCalls = 8
	// ballastBytes, for each multiprocessor, take longer to copy than that many calls take to enqueue.
	ballastBytes = 1 << 20
	// steadyLength is a time that a GPU's events measure well.
	steadyLength = 500 * time.Microsecond
)

// clock times calls on a device.
type clock struct {
	stream *engine.Stream
	// ballast has two items, once a short batch was timed.
	ballast *engine.Array
}

func (c *clock) close() error {
	err := c.stream.Close()
	if c.ballast != nil {
		err = errors.Join(err, c.ballast.Close())
	}
	return err
}

// time returns how long the device takes for a call.
func (c *clock) time(ctx context.Context, call *engine.Call) (time.Duration, error) {
	return c.timeEach(ctx, call, 1)
}

// timeShort is time for a short batch on a GPU.
func (c *clock) timeShort(ctx context.Context, call *engine.Call) (time.Duration, error) {
	took, err := c.time(ctx, call)
	if err != nil || took > steadyLength {
		return took, err
	}
	if err := c.delay(); err != nil {
		return 0, err
	}
	return c.timeEach(ctx, call, shortCalls)
}

func (c *clock) timeEach(ctx context.Context, call *engine.Call, calls int) (time.Duration, error) {
	call.Stream = c.stream
	took, err := c.stream.Time(ctx, func() (err error) {
		for i := 0; i < calls && err == nil; i++ {
			err = engine.Run(ctx, call)
		}
		return err
	})
	return took / time.Duration(calls), err
}

// delay enqueues the copy.
func (c *clock) delay() (err error) {
	if d := c.stream.Device(); c.ballast == nil {
		shape := array.Shape{Count: 2, Rows: d.Info().GPU.Multiprocessors, Cols: ballastBytes / array.F32.Size()}
		if c.ballast, err = d.New(array.F32, shape); err != nil {
			return err
		}
	}
	from, errFrom := c.ballast.Slice(0, 1)
	to, errTo := c.ballast.Slice(1, 2)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	return c.stream.Copy(to, from)
}
