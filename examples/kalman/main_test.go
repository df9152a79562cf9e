package main

import (
	"errors"
	"math"
	"testing"

	"github.com/manymat/manymat"
)

// TestFiltersAreConsistent uses that eᵀ·P⁻¹·e has a χ² distribution.
func TestFiltersAreConsistent(t *testing.T) {
	for name, objects := range map[string]int{"cpu": 10000, "cuda": 1e6} {
		t.Run(name, func(t *testing.T) {
			device, err := manymat.Open(name)
			if errors.Is(err, manymat.ErrNoGPU) {
				t.Skip(err)
			}
			rms, normalized, err := track(t.Context(), device, objects, 30)
			if err != nil {
				t.Fatal(err)
			}
			if !(rms < 0.7*noise && math.Abs(normalized-states) < 4*math.Sqrt(2*states/float64(objects))) {
				t.Errorf("the error is %v, and the normalised one %v", rms, normalized)
			}
		})
	}
}
