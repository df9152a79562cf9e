//go:build cgo && simulator

package main

import (
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
)

// With this build tag the first GPU is simulated, so that the bindings' device paths can be tested on any machine.
func init() {
	gpu := engine.NewGPU(simulator.New(simulator.Config{}))
	open = func(name string) (*engine.Device, error) {
		if name == "cuda" || name == gpu.String() {
			return gpu, nil
		}
		return engine.Open(name)
	}
}
