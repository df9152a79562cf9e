package engine

import (
	"errors"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
)

// TestCaptureSurvivesCallsThatNeedTheHost asks twice, since a GPU remembers its rehearsals.
func TestCaptureSurvivesCallsThatNeedTheHost(t *testing.T) {
	capturing := false
	driver := simulator.New(simulator.Config{Captures: func(cuda.Stream) bool { return capturing }})
	d := NewGPU(driver)
	s := must(d.BorrowStream(0))
	const n = 1100
	a := must(d.New(array.F32, array.Shape{Count: 1, Rows: n, Cols: n}))
	capturing = true
	for _, o := range []*op.Operation{op.EigVals, op.PInv, op.PInv} {
		before := driver.Stats()
		err := Run(t.Context(), &Call{Op: o, Inputs: [MaxInputs]*Array{a}, Stream: &s.Stream})
		if after := driver.Stats(); !errors.Is(err, ErrCapture) || after.Launches != before.Launches || after.Waits != before.Waits {
			t.Errorf("%s gives %v, and changes the driver's counts from %+v to %+v", o.Name, err, before, after)
		}
	}
}
