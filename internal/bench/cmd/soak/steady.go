package main

import "github.com/manymat/manymat/internal/engine"

// The first half of the rounds fills caches and pools. The rest may take growth times as much memory.
const rounds, growth = 10, 1.2

// steady runs the rounds, and fails if usage grows. It prolongs the first half while a GPU's cache of kernels is filling,
// which takes the driver's compiler minutes.
func steady(round func() (usage, error)) (err error) {
	var early, late usage
	for n, filling := 0, false; n < rounds/2 || filling; n++ {
		if late, err = round(); err != nil {
			return err
		}
		filling = early.kernels() < late.kernels() && late.kernels() < engine.CacheSize
		early = early.max(late)
	}
	for range rounds / 2 {
		if late, err = round(); err != nil {
			return err
		}
	}
	return late.within(growth, early)
}
