package main

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
)

// stopwatch finds the longest stretch in which a kernel cannot pause. The collector's own waits cannot judge that: they
// also include the time for which the system gives a thread's core to others.
type stopwatch struct {
	mu      sync.Mutex
	longest time.Duration
}

// watch is for cpu.Watch. It takes only a sample of the work, which it slows down.
func (s *stopwatch) watch(step func() bool) bool {
	const oneIn = 64
	if rand.N(oneIn) != 0 {
		return false
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var longest time.Duration
	for more, before := true, threadTime(); more; {
		more = step()
		now := threadTime()
		longest, before = max(longest, now-before), now
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longest = max(s.longest, longest)
	return true
}
