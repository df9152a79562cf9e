package blocked

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a thread looks for more work before it sleeps. That spans the steps of an elimination that
// only one thread can do, and is short beside the calls that have threads at all. Waking a thread for each of
// their hundreds of loops would cost more than it brings.
const linger = 2 * time.Millisecond

// A team is the helpers of a machine with several threads. They end with it.
type team struct {
	loop      atomic.Pointer[loop]
	helpers   atomic.Int64
	dismissed atomic.Bool
}

// A loop is one call of Parallel.
type loop struct {
	config   Config
	halt     *halt
	outcomes View
	body     func(*Machine, int)

	n          int64
	next, left atomic.Int64
	done       chan struct{}
}

// Parallel calls f for each i below n, in no order. A CPU spreads the calls over its threads, each of which is
// a machine with one thread and a workspace of its own.
func (m *Machine) Parallel(n int, f func(m *Machine, i int)) {
	if m.Threads <= 1 || n <= 1 {
		for i := 0; i < n && !m.Stopped(); i++ {
			f(m, i)
		}
		return
	}
	l := &loop{config: m.Config, halt: m.halt, outcomes: m.outcomes, body: f, n: int64(n), done: make(chan struct{})}
	l.config.Threads = 1
	l.left.Store(l.n)
	if m.team == nil {
		m.team = new(team)
	}
	m.team.loop.Store(l)
	for range min(n, m.Threads) - 1 - int(m.team.helpers.Load()) {
		m.team.helpers.Add(1)
		go m.team.help()
	}
	// The caller does not wait for helpers that have taken nothing.
	if l.work(); !spinUntil(func() bool { return l.left.Load() == 0 }) {
		<-l.done
	}
}

func (t *team) help() {
	defer t.helpers.Add(-1)
	var last *loop
	for spinUntil(func() bool { return t.loop.Load() != last || t.dismissed.Load() }) && !t.dismissed.Load() {
		last = t.loop.Load()
		last.work()
	}
}

func (l *loop) work() {
	i := l.next.Add(1) - 1
	if i >= l.n {
		return
	}
	m := threadMachines.Get().(*Machine)
	m.Config, m.halt, m.outcomes = l.config, l.halt, l.outcomes
	var finished int64
	for ; i < l.n; i = l.next.Add(1) - 1 {
		if finished++; !m.Stopped() {
			l.body(m, int(i))
		}
	}
	m.retire(&threadMachines)
	if l.left.Add(-finished) == 0 {
		close(l.done)
	}
}

// spinUntil reports whether the condition came to hold within linger. Other goroutines get their turns meanwhile.
func spinUntil(holds func() bool) bool {
	// Reading the clock also leaves most of the core to a sibling thread.
	const turn = 50 * time.Microsecond
	for began, yielded := time.Now(), time.Duration(0); !holds(); {
		switch waited := time.Since(began); {
		case waited > linger:
			return false
		case waited > yielded+turn:
			yielded = waited
			runtime.Gosched()
		}
	}
	return true
}
