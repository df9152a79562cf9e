package foreign

import (
	"context"
	"sync/atomic"
	"time"
)

// pollInterval is how long signals and requests to stop may have to wait.
const pollInterval = 10 * time.Millisecond

// A Poll asks the caller of the library whether to stop. Only on the caller's own thread can it ask.
type Poll func() (asked, stop bool)

// Polling returns a context that ends when poll says so. The engine calls Err between chunks of work, on all its
// threads and so on the caller's too, which is when the context polls.
func Polling(poll Poll) context.Context {
	c := &polling{poll: poll, began: time.Now()}
	c.Context, c.cancel = context.WithCancel(context.Background())
	return c
}

type polling struct {
	context.Context
	cancel context.CancelFunc
	poll   Poll
	began  time.Time
	last   atomic.Int64 // the time from began to the last poll
}

func (c *polling) Err() error {
	if c.Context.Err() == nil && time.Since(c.began) >= time.Duration(c.last.Load())+pollInterval {
		asked, stop := c.poll()
		if asked {
			c.last.Store(int64(time.Since(c.began)))
		}
		if stop {
			c.cancel()
		}
	}
	return c.Context.Err()
}
