package main

import (
	"testing"
	"time"

	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
)

// TestBriefSoak is mostly for the race detector.
func TestBriefSoak(t *testing.T) {
	cpu, err := engine.Open("cpu")
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range []*engine.Device{cpu, engine.NewGPU(simulator.New(simulator.Config{}))} {
		const goroutines = 16
		s := soak{device: device, order: 5}
		if err := s.round(t.Context(), goroutines, 200*time.Millisecond); err != nil || s.checked.Load() < goroutines {
			t.Errorf("%v: %d calls were checked: %v", device, s.checked.Load(), err)
		}
	}
}
