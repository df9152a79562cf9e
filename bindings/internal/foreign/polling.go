package foreign

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// pollInterval is how long signals and requests to stop may have to wait.
const pollInterval = 10 * time.Millisecond

// A Poll asks the caller of the library whether to stop. Only on the caller's own thread can it ask.
type Poll func() (asked, stop bool)

// Polling calls f with a context that ends when poll says so. The engine calls Err between chunks of work, on all its
// threads and so on the caller's too, which is when the context polls.
func Polling(poll Poll, f func(context.Context) error) error {
	c := pollings.Get().(*polling)
	c.poll = poll
	c.due.Store(0)
	err := f(c)
	if c.Context.Err() == nil { // Otherwise work may have been left behind, and still ask.
		pollings.Put(c)
	}
	return err
}

// attend runs work on another goroutine, so that the caller's is free to poll.
func attend(ctx context.Context, work func() error) error {
	done := make(chan error)
	go func() { done <- Catch(work) }()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			_ = ctx.Err() // The work sees it too.
		}
	}
}

// Catch calls f, and returns a panic of it as an error.
func Catch(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return f()
}

type polling struct {
	context.Context
	cancel context.CancelFunc
	poll   Poll
	due    atomic.Int64 // the time from loaded to the next poll, or 0 until the context is first asked
}

var (
	loaded   = time.Now()
	pollings = sync.Pool{New: func() any {
		c := new(polling)
		c.Context, c.cancel = context.WithCancel(context.Background())
		return c
	}}
)

func (c *polling) postpone() { c.due.Store(int64(time.Since(loaded) + pollInterval)) }

func (c *polling) Err() error {
	if due := c.due.Load(); due == 0 {
		c.postpone()
	} else if c.Context.Err() == nil && time.Since(loaded) >= time.Duration(due) {
		asked, stop := c.poll()
		if asked {
			c.postpone()
		}
		if stop {
			c.cancel()
		}
	}
	return c.Context.Err()
}
