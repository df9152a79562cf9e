//go:build cgo && simulator

package main

import (
	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
)

// With this build tag the first GPU is simulated, so that the bindings' device paths can be tested on any machine.
func init() {
	driver := simulator.New(simulator.Config{})
	gpu := engine.NewGPU(driver)
	foreign.OnlyOnGPU = func(addr uintptr) bool {
		_, found := driver.Locate(uint64(addr))
		return found
	}
	open = func(name string) (*engine.Device, error) {
		if name == "cuda" || name == gpu.String() {
			return gpu, nil
		}
		return engine.Open(name)
	}
}
