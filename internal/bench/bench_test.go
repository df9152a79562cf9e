package bench

import (
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/workload"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openCPU(t *testing.T) *engine.Device {
	t.Helper()
	d, err := engine.Open("cpu")
	must(t, err)
	return d
}

// runAll expects the given number of cells, each with a time and right results.
func runAll(t *testing.T, c Config, cells int) {
	t.Helper()
	must(t, Run(t.Context(), c, func(r Result) {
		if cells--; r.Err != nil || r.Seconds < 0 {
			t.Errorf("%s, %v: %v seconds, error %v", c.Mode, r.Cell, r.Seconds, r.Err)
		}
	}))
	if cells != 0 {
		t.Errorf("%s: %d cells are missing", c.Mode, cells)
	}
}

func TestEveryOperationAndType(t *testing.T) {
	ops := append([]*op.Operation{Copy}, op.All...)
	runAll(t, Config{Device: openCPU(t), Mode: Resident, Ops: ops, DTypes: array.Floats, Sizes: []int{3}, Batch: 9}, len(ops)*len(array.Floats))
}

func TestEveryModeOnAGPU(t *testing.T) {
	gpu := engine.NewGPU(simulator.New(simulator.Config{}))
	for _, mode := range Modes {
		cells := 1
		if mode == Resident {
			cells = 2
		}
		runAll(t, Config{Device: gpu, Mode: mode, Ops: []*op.Operation{Copy, op.LU}, DTypes: []array.DType{array.F32}, Sizes: []int{2}, Batch: 5}, cells)
	}
}

func TestCheckCatchesACallThatDidNothing(t *testing.T) {
	r := &runner{Config: Config{Device: openCPU(t), Mode: Resident}}
	defer r.close()
	for _, o := range []*op.Operation{Copy, op.Solve} {
		cell := Cell{Op: o, DType: array.F64, N: 2, Batch: 3*workload.MostPool + 5, size: o.UsualSize(2)}
		must(t, r.measure(t.Context(), &Result{Cell: cell}))
		// The buffers still hold the right answers.
		p, err := r.problem(t.Context(), cell)
		must(t, err)
		if err := p.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "wrong result") {
			t.Errorf("%s: got %v", o.Name, err)
		}
	}
}

func TestDefaultBatches(t *testing.T) {
	c := Config{Device: openCPU(t).WithThreads(1), Mode: Resident}
	if got := c.batch(3 * 3 * 4); got != 466032 {
		t.Errorf("got %d matrices, want 16 MiB of them in whole vectors", got)
	}
	if c.Mode = Latency; c.batch(8) != 1 {
		t.Error("latency should take one matrix")
	}
}

func TestFigures(t *testing.T) {
	r := Result{Cell: Cell{name: "inv", Op: op.Inv, DType: array.F64, N: 10, Batch: 1000, size: op.Order(10, 1)}, Seconds: 1e-3}
	if got, want := strings.Fields(Resident.Row(r))[:7], strings.Fields("inv f64 10 1000 1000 2 1.6"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := Pinned.TSV(r), "manymat:pinned\tinv\tf64\t10\t1000\t1000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
