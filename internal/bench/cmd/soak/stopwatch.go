package main

import (
	"runtime"
	"sync"
	"time"
)

// stopwatch finds the longest entry into generated code. The collector's own waits cannot judge that: they also include
// the time for which the system gives a thread's core to others.
type stopwatch struct {
	mu      sync.Mutex
	longest time.Duration
}

func (s *stopwatch) time(enter func()) {
	runtime.LockOSThread()
	start := threadTime()
	enter()
	took := threadTime() - start
	runtime.UnlockOSThread()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longest = max(s.longest, took)
}
