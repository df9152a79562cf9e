package manymat

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/tuned"
)

// doubledIdentities returns two matrices 2·I.
func doubledIdentities(n int) *Batch[float32] {
	a := must(New[float32](nil, 2, n, n))
	for i := range 2 * n {
		a.Set(i/n, i%n, i%n, 2)
	}
	return a
}

func TestTunedPlansAreUsedAtOnce(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	const n = 5
	cpu, a := must(Open("cpu")), doubledIdentities(n)
	var before, after, other Explanation
	must(Inv(ctx, doubledIdentities(150), On(cpu))) // whose kernels have no cell
	must(Det(ctx, a, On(cpu), Explain(&before)))
	found := must(Tune[float32](ctx, cpu, "det", n))
	det := must(Det(ctx, a.Transpose(), On(cpu.WithThreads(1)), Explain(&after)))
	must(Det(ctx, doubledIdentities(n+1), On(cpu), Explain(&other)))

	if len(found) != 1 || found[0].Order != n || !(found[0].Nanoseconds > 0 && found[0].Nanoseconds <= found[0].Untuned) {
		t.Fatalf("found %+v", found)
	}
	if before.Tuned || other.Tuned || !after.Tuned || after.Plan != found[0].Plan || det.At(1, 0, 0) != 32 {
		t.Errorf("before:\n%v\nafter, with the determinant %v:\n%v\nat another order:\n%v", before, det.At(1, 0, 0), after, other)
	}
}

func TestShortBatchesAreTunedApart(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	gpu := (*Device)(engine.NewGPU(simulator.New(simulator.Config{}))) // which has four multiprocessors
	found := must(TuneForLength[float32](ctx, gpu, "inv", 4, 5))
	var short, longer Explanation
	x := must(Inv(ctx, doubledIdentities(5), On(gpu), Explain(&short)))
	_, _ = Inv(ctx, must(New[float32](nil, 5, 5, 5)), On(gpu), Explain(&longer)) // These are singular.
	if !short.Tuned || short.Plan != found[0].Plan || longer.Tuned || longer.Plan == "" || x.At(1, 4, 4) != 0.5 {
		t.Errorf("found %+v; for two matrices:\n%v\nfor five:\n%v", found, short, longer)
	}
	if _, err := TuneForLength[float32](ctx, gpu, "inv", 0, 5); !errors.Is(err, ErrShape) {
		t.Errorf("a length of 0 gave the error %v", err)
	}
}

func TestTuneRefuses(t *testing.T) {
	t.Setenv(tuned.Variable, t.TempDir())
	for _, c := range []struct {
		device, operation string
		order             int
		want              error
	}{{"auto", "inv", 4, ErrDevice}, {"cpu", "invert", 4, ErrOption}, {"cpu", "tridiag", 4, ErrOption}, {"cpu", "inv", 0, ErrShape}, {"cpu", "inv", 129, ErrShape}} {
		if found, err := Tune[float64](ctx, must(Open(c.device)), c.operation, 3, c.order); !errors.Is(err, c.want) || found != nil {
			t.Errorf("%+v gave %v and the error %v", c, found, err)
		}
	}
}

func TestEveryListedPlanCanBeChosen(t *testing.T) {
	a := doubledIdentities(6)
	for _, d := range []*Device{must(Open("cpu")), (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))} {
		_, err := Inv(ctx, a, On(d), WithPlan("32x32"))
		if !errors.Is(err, ErrOption) {
			t.Fatalf("an unknown plan gave the error %v", err)
		}
		_, list, _ := strings.Cut(err.Error(), "choose from ")
		plans := strings.Split(list, ", ")
		if len(slices.Compact(plans)) < 2 {
			t.Errorf("%v has only the plans %q", d, plans)
		}
		for _, plan := range plans {
			var e Explanation
			x := must(Inv(ctx, a, On(d), WithPlan(plan), Explain(&e)))
			if e.Plan != plan || e.Device != d || (e.Occupancy > 0) != d.IsGPU() || e.Occupancy > 1 || x.At(1, 5, 5) != 0.5 {
				t.Errorf("%s gave %v, with\n%v", plan, x.At(1, 5, 5), e)
			}
		}
	}
	if _, err := Inv(ctx, a, WithPlan("1x1")); !errors.Is(err, ErrOption) {
		t.Errorf("a plan without a device gave the error %v", err)
	}
}

func TestExplainGivesReasons(t *testing.T) {
	gpu := (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))
	a, stream := doubledIdentities(3), must(gpu.NewStream())
	there, scalars, long := must(a.To(gpu)), doubledIdentities(1), must(New[float32](nil, 1, MaxSide+1, 1))
	var e Explanation
	for want, call := range map[string]func() (*Batch[float32], error){
		"too light to gain": func() (*Batch[float32], error) { return Inv(ctx, a, Explain(&e)) },
		"the call names it": func() (*Batch[float32], error) { return Inv(ctx, a, Explain(&e), On(gpu)) },
		"the data is there": func() (*Batch[float32], error) { return Inv(ctx, there, Explain(&e)) },
		"the stream":        func() (*Batch[float32], error) { return Inv(ctx, there, Explain(&e), On(stream)) },
		"only there":        func() (*Batch[float32], error) { return SVDVals[float32](ctx, long, Explain(&e)) },
		"computes on the":   func() (*Batch[float32], error) { return SVDVals[float32](ctx, long, Explain(&e), On(gpu)) },
		"several kernels":   func() (*Batch[float32], error) { return BandSolve(ctx, 0, 0, scalars, scalars, Explain(&e)) },
	} {
		if _, err := call(); err != nil || !strings.Contains(e.String(), want) {
			t.Errorf("no %q in this (error: %v):\n%v", want, err, e)
		}
	}
	if err := stream.Close(); err != nil {
		t.Error(err)
	}
}
