package tune_test

import (
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tune"
)

func TestTableKeepsTheFastestAndMergesRuns(t *testing.T) {
	var rows strings.Builder
	for _, r := range []struct {
		n    int
		plan string
		ns   float64
	}{{16, "8x1", 2}, {16, "4x2", 1}, {4, "1x1", 0.1}, {4, "2x1", 0.2}, {8, "1x1", 0.4}} {
		rows.WriteString(tune.Row{Processor: "gpu", Op: "inv", DType: "f64", M: r.n, N: r.n, Plan: r.plan, Nanoseconds: r.ns}.String() + "\n")
	}
	if got, err := tune.Table(strings.NewReader(rows.String())); err != nil || got != "gpu inv f64 8:1x1 16:4x2\n" {
		t.Errorf("the table is %q (error: %v)", got, err)
	}
	if _, err := tune.Table(strings.NewReader(rows.String() + "gpu inv\n")); err == nil || !strings.Contains(err.Error(), "line 6") {
		t.Errorf("a short line gave the error %v", err)
	}
}

func TestWorkloadChecksEachPlan(t *testing.T) {
	device, err := engine.Open("cpu")
	if err != nil {
		t.Fatal(err)
	}
	stream, err := device.NewStream()
	if err != nil {
		t.Fatal(err)
	}
	work, err := tune.NewWorkload(t.Context(), device, tune.Cell{Op: op.Solve, DType: array.C64, Size: op.Order(5, 1)}, 100<<10)
	if err != nil {
		t.Fatal(err)
	}
	plan := tile.Plan{Rows: 1, Cols: 1, Panel: 2, Strip: 2}
	if timing, err := work.Time(t.Context(), stream, plan, 1); err != nil || timing.Plan != plan {
		t.Errorf("timed %v (error: %v), want %v", timing.Plan, err, plan)
	}
	// Without a run, the results of the last plan must not pass as this one's.
	if _, err := work.Time(t.Context(), stream, plan, 0); err == nil || !strings.Contains(err.Error(), "wrong result") {
		t.Errorf("a plan that never ran gave the error %v", err)
	}
}
