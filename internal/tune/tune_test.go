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

func TestTableHasFewPlansNearTheFastest(t *testing.T) {
	var rows strings.Builder
	for _, r := range []struct {
		n    int
		plan string
		ns   float64
	}{
		{16, "8x1", 2}, {16, "4x2", 1}, {16, "4x2", 3}, // The fastest run counts.
		{4, "1x1", 0.1}, {4, "2x1", 0.2},
		{8, "1x1", 0.41}, {8, "2x1", 0.4}, {8, "4x2", 0.43}, // Only the first is near enough to save a cell.
		{20, "4x4", 2.02}, {20, "8x2", 2},
	} {
		rows.WriteString(tune.Row{Processor: "gpu", Op: "inv", DType: "f64", M: r.n, N: r.n, Plan: r.plan, Nanoseconds: r.ns}.String() + "\n")
	}
	if got, err := tune.Table(strings.NewReader(rows.String())); err != nil || got != "gpu inv f64 8:1x1 16:4x2 20:8x2\n" {
		t.Errorf("the table is %q (error: %v)", got, err)
	}
	if _, err := tune.Table(strings.NewReader(rows.String() + "gpu inv\n")); err == nil || !strings.Contains(err.Error(), "line 11") {
		t.Errorf("a short line gave the error %v", err)
	}
}

func TestRaceChecksEachPlan(t *testing.T) {
	device, err := engine.Open("cpu")
	if err != nil {
		t.Fatal(err)
	}
	good, illegal := tile.Plan{Rows: 1, Cols: 1, Panel: 2, Strip: 2}, tile.Plan{Rows: 2, Cols: 1}
	run := func(runs int) (heat tune.Heat) {
		race := tune.Race{Device: device, Plans: []tile.Plan{illegal, good}, Runs: runs, Bytes: 100 << 10}
		kernel := op.Cell{Op: op.Solve, DType: array.C64, Order: 5}.Spec()
		if err := race.Run(t.Context(), []op.Spec{kernel}, func(h tune.Heat) error { heat = h; return nil }); err != nil {
			t.Fatal(err)
		}
		return heat
	}
	if h := run(1); len(h.Timings) != 1 || h.Timings[0].Plan != good || len(h.Faults) != 1 || !strings.Contains(h.Faults[0].Error(), "invalid plan") {
		t.Errorf("the heat is %+v", h)
	}
	if h := run(0); len(h.Faults) != 2 || !strings.Contains(h.Faults[1].Error(), "wrong result") {
		t.Errorf("a plan that never ran gave %+v", h)
	}
}
