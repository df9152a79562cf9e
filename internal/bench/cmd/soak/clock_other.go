//go:build !linux && !darwin

package main

import "time"

var began = time.Now()

// threadTime makes do with the time that has passed, where a thread has no fine clock of its own.
func threadTime() time.Duration { return time.Since(began) }
