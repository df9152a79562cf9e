package conformance

import (
	"context"
	"errors"
	"flag"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

var wide = flag.Bool("wide", false, "run three times the cases on each device, and more on the architectures of other GPUs")

// testDevice is a device and its share of the standard cases.
type testDevice struct {
	name   string
	device *engine.Device
	// The shares of the families.
	elimination, spectral, products, reflections share
}

// share says that one case in so many runs, at orders up to 9, up to 33, up to 65 and above. None of these
// numbers may have a factor in common with the count of cases at an order, or some operations would never run.
type share [4]int

func (s share) of(cases []testCase) []testCase {
	var taken []testCase
	for i, c := range cases {
		if band, _ := slices.BinarySearch([]int{9, 33, 65}, c.order()); i%s[band] == 0 {
			taken = append(taken, c)
		}
	}
	return taken
}

// eachDevice runs a subtest on every CPU back end, the simulated GPU and a real one.
func eachDevice(t *testing.T, test func(*testing.T, testDevice)) {
	devices := []testDevice{{"simulated", interpretedGPU(), share{1, 1, 5, 17}, share{7, 7, 13, 127}, share{3, 3, 5, 7}, share{7, 7, 97, 97}}}
	for _, backend := range cpu.Available() {
		d := testDevice{backend.String(), engine.NewCPU(backend, 0), share{1, 1, 3, 9}, share{1, 2, 7, 13}, share{1, 3, 3, 5}, share{3, 3, 7, 11}}
		if backend == cpu.Interp {
			d.elimination, d.spectral, d.products = share{3, 3, 7, 19}, share{11, 11, 29, 199}, share{5, 5, 7, 19}
			d.reflections = share{11, 23, 97, 97}
		}
		devices = append(devices, d)
	}
	for _, d := range devices {
		t.Run(d.name, func(t *testing.T) { test(t, d) })
	}
	t.Run("cuda", func(t *testing.T) {
		gpu, err := engine.Open("cuda")
		if errors.Is(err, engine.ErrNoGPU) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		test(t, testDevice{"cuda", gpu, share{1, 1, 3, 5}, share{1, 2, 5, 5}, share{1, 1, 1, 3}, share{1, 2, 3, 7}})
	})
}

func (d testDevice) cases() []testCase {
	var cases []testCase
	if testing.Short() {
		for i, c := range (Config{Depth: Quick}).cases() {
			if c.largeBatch = false; c.n < 12 || c.n == 12 && i%5 == 0 || c.op == op.LU {
				cases = append(cases, c)
			}
		}
		return cases
	}
	only := func(f family) []testCase {
		return slices.DeleteFunc(Config{}.cases(), func(c testCase) bool { return familyOf(c.op) != f })
	}
	cases = slices.Concat(d.elimination.of(only(elimination{})), d.spectral.of(only(spectral{})), d.products.of(only(products{})),
		d.reflections.of(only(reflections{})))
	turns := map[*op.Operation]int{}
	return slices.DeleteFunc(cases, func(c testCase) bool {
		turns[c.op]++
		return !*wide && turns[c.op]%3 != 1
	})
}

func TestSuite(t *testing.T) {
	eachDevice(t, func(t *testing.T, d testDevice) {
		// Side by side, no core waits for another device's last case.
		t.Parallel()
		mustPass(t, d.device, d.cases())
	})
}

func mustPass[C runnable](t *testing.T, d *engine.Device, cases []C) {
	report, err := runCases(t.Context(), d, cases, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Failures {
		t.Errorf("%s:\n%v", f.Name, f.Err)
	}
	t.Logf("%d cases, %d matrices, largest residual %.2f", report.Cases, report.Matrices, report.Residual)
}

func TestRun(t *testing.T) {
	config := Config{Ops: []*op.Operation{op.Det, op.Chol}, DTypes: []array.DType{array.C64}, Sizes: []int{11, 6, 11}, EveryPlan: true}
	var seen []int
	config.Progress = func(r Result, done, total int) {
		if r.DType != array.C64 || r.N != 6 && r.N != 11 || total != 4 {
			t.Errorf("progress of %d cases has %s", total, r.Name)
		}
		seen = append(seen, done)
	}
	report, err := Run(t.Context(), interpretedCPU(), config)
	if err != nil || report.Cases != 4 || len(report.Failures) > 0 || !slices.Equal(seen, []int{1, 2, 3, 4}) {
		t.Errorf("got %+v, %v, with progress %v", report, err, seen)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := Run(ctx, interpretedCPU(), Config{}); !errors.Is(err, context.Canceled) || report.Cases != 0 {
		t.Errorf("a cancelled run gave %+v, %v", report, err)
	}
	for _, bad := range []Config{{Sizes: []int{0}}, {Sizes: []int{MaxOrder + 1}}, {DTypes: []array.DType{array.I32}}} {
		if _, err := Run(t.Context(), interpretedCPU(), bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestStandardCasesCoverEveryVariation(t *testing.T) {
	type variation struct {
		op    *op.Operation
		value any
	}
	type rhs int
	type order int
	seen := map[variation]bool{}
	for _, c := range (Config{}).cases() {
		values := []any{c.dtype, order(c.order()), c.opts &^ op.Reproducible, rhs(c.rhs), c.layout.name}
		for name, on := range map[string]bool{
			"status": c.withStatus, "other storage": c.otherStorage, "broadcast": c.broadcast,
			"every plan": c.everyPlan, "large batch": c.largeBatch, "reproducible": c.opts.Has(op.Reproducible),
			"square": c.m == c.n, "tall": c.m == c.n+1, "wide": c.m == c.n-1,
		} {
			if on {
				values = append(values, name)
			}
		}
		for _, v := range values {
			seen[variation{c.op, v}] = true
		}
	}
	for _, o := range op.All {
		want := []any{"status", "other storage", "broadcast", "every plan", "large batch", "reproducible"}
		if (problem{op: o}).isSVD() {
			want = append(want, "square", "tall", "wide")
		}
		for _, t := range array.Floats {
			want = append(want, t)
		}
		for _, n := range familyOf(o).orders() {
			want = append(want, order(n))
		}
		for _, l := range layouts {
			want = append(want, l.name)
		}
		for opts := range op.Reproducible {
			if o.Accepts.Has(opts) && !o.IsProduct() { // which have too many sets
				want = append(want, opts)
			}
		}
		for _, count := range sideCounts {
			if (problem{op: o}).hasSides() {
				want = append(want, rhs(count))
			}
		}
		for _, v := range want {
			if !seen[variation{o, v}] {
				t.Errorf("no case of %s has the %T %v", o.Name, v, v)
			}
		}
	}
}

func TestFullDepthTakesEveryOrderAndType(t *testing.T) {
	names := map[string]bool{}
	for _, c := range (Config{Depth: Full}).cases() {
		names[c.String()] = true
	}
	want := 0
	for _, o := range op.All {
		if want += len(array.Floats) * op.MaxOrder; o.Iterative() && (problem{op: o}).isSVD() {
			want += len(array.Floats) * len(fixedShapes)
		}
	}
	if len(names) != want {
		t.Errorf("%d cases, want %d", len(names), want)
	}
	for _, c := range slices.Concat(Config{}.cases(), Config{Depth: Quick}.cases()) {
		if !names[c.String()] {
			t.Errorf("%v is not among the full cases", c)
		}
	}
}
