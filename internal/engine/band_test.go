package engine

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/reorder"
	"github.com/manymat/manymat/internal/status"
)

// doubling returns a call of tridiag, in the memory of d, whose matrices are I/2 but for the singular ones, which
// have a zero in row 2. Its right-hand sides count from 0.
func doubling(d *Device, count, n, sides int, singular ...int) *Call {
	on := func(data []float64, s array.Shape) *Array {
		return must(must(FromBytes(array.F64, Bytes(data), 0, array.RowMajor(s))).To(ctx, d))
	}
	diagonal, b := slices.Repeat([]float64{0.5}, count*n), make([]float64, count*n*sides)
	for _, k := range singular {
		diagonal[k*n+2] = 0
	}
	for i := range b {
		b[i] = float64(i)
	}
	zeros := on(make([]float64, n), shape(1, n, 1))
	return &Call{Op: op.Tridiag, Inputs: [MaxInputs]*Array{zeros, on(diagonal, shape(count, n, 1)), zeros, on(b, shape(count, n, sides))}}
}

func checkDoubled(t *testing.T, c *Call, singular ...int) {
	t.Helper()
	x := must(c.Outputs[0].To(ctx, nil))
	for i, got := range Elements[float64](x.mem.host) {
		if flagged := slices.Contains(singular, i/(x.layout.Rows*x.layout.Cols)); flagged != math.IsNaN(got) || !flagged && got != 2*float64(i) {
			t.Fatalf("element %d of x is %v", i, got)
		}
	}
}

func TestSequencesOnAStream(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		s := must(d.NewStream())
		diagonal := doubling(d, 3, 5, 1, 1)
		analysis := must(reorder.Analyze(5, 5, []reorder.Entry{{}, {Value: 1, Row: 1, Col: 1}, {Value: 2, Row: 2, Col: 2}, {Value: 3, Row: 3, Col: 3}, {Value: 4, Row: 4, Col: 4}}))
		sparse := &Call{Op: op.SparseSolve, Pattern: NewPattern(analysis), Inputs: [MaxInputs]*Array{diagonal.Inputs[1], diagonal.Inputs[3]}}
		calls := []*Call{doubling(d, 40, 20, 1, 1), doubling(d, 2, 9, 30, 1), doubling(d, 2, scale(d, 1100, 40000), 1, 1), sparse}
		for _, c := range calls {
			c.Stream = s
			ok(t, Run(ctx, c))
		}
		flagged, _ := errors.AsType[*BatchError](s.Close())
		if flagged == nil || len(flagged.Failures) != len(calls) || flagged.Total != 47 {
			t.Fatalf("got %v", flagged)
		}
		for i, f := range flagged.Failures {
			if f.Call != i || f.Index != 1 || f.Code != status.Singular || f.Op != calls[i].Op || f.Step != 2 && i != 2 {
				t.Errorf("failure %d is %+v", i, f)
			}
			checkDoubled(t, calls[i], 1)
		}
	})
}

func TestHostSystemsPassThroughASmallGPU(t *testing.T) {
	var config simulator.Config
	config.Memory = 512 << 10
	d, driver := simulated(config)
	c := doubling(nil, 301, 60, 1, 0, 170, 300)
	c.Device = d
	flagged, _ := errors.AsType[*BatchError](Run(ctx, c))
	if flagged == nil || len(flagged.Failures) != 3 || flagged.Failures[1].Index != 170 || driver.Stats().Launches < 4 {
		t.Fatalf("got %v after %d launches", flagged, driver.Stats().Launches)
	}
	checkDoubled(t, c, 0, 170, 300)

	c = doubling(nil, 1, 20000, 1)
	c.Device = d
	wantError(t, Run(ctx, c), ErrOutOfMemory, "no room for the workspace")
}

func TestSequenceEnqueuesNothingUnlessAllCompiles(t *testing.T) {
	compiles, refusal := 0, errors.New("refused")
	d, driver := simulated(simulator.Config{OnCompile: func() error {
		if compiles++; compiles == 2 {
			return refusal
		}
		return nil
	}})
	c := doubling(d, 1, 1100, 1)
	c.Stream = must(d.NewStream())
	before := driver.Stats().Launches
	if err := Run(ctx, c); !errors.Is(err, refusal) || driver.Stats().Launches != before {
		t.Errorf("got %v after %d launches", err, driver.Stats().Launches-before)
	}
	ok(t, c.Stream.Close())
}

func TestSequenceIsCancelled(t *testing.T) {
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	config := simulator.Config{OnLaunch: func() error { cancel(); return nil }}
	config.Memory = 512 << 10
	d, driver := simulated(config)
	c := doubling(nil, 301, 60, 1)
	c.Device = d
	if err := Run(cancellable, c); !errors.Is(err, context.Canceled) || driver.Stats().Launches != 1 {
		t.Errorf("got %v after %d launches", err, driver.Stats().Launches)
	}
}
