//go:build linux || darwin

package main

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime returns how long the calling thread has run.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Both systems have that clock.
	return time.Duration(now.Nano())
}
