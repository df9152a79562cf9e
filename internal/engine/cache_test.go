package engine

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
)

// Each compilation waits for the other to begin, so the test hangs unless they run in parallel.
func TestKernelsCompileOnceAndInParallel(t *testing.T) {
	var begun sync.WaitGroup
	begun.Add(2)
	d, driver := simulated(simulator.Config{OnCompile: func() error {
		begun.Done()
		begun.Wait()
		return nil
	}})
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			if _, err := Prepare(ctx, &Call{Op: []*op.Operation{op.Inv, op.Det}[i%2], Device: d, Inputs: inputs(diagonals(3))}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if s := driver.Stats(); s.Compiles != 2 || s.Launches != 0 || s.Allocations != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestCancellationEndsTheWaitForAKernel(t *testing.T) {
	waiting, cancel := context.WithCancel(ctx)
	finish := make(chan bool)
	d, driver := simulated(simulator.Config{OnCompile: func() error {
		cancel()
		<-finish
		return nil
	}})
	c := Call{Op: op.Inv, Device: d, Inputs: inputs(diagonals(3))}
	wantError(t, Run(waiting, &c), context.Canceled, "")
	close(finish)
	ok(t, Run(ctx, &c))
	if n := driver.Stats().Compiles; n != 1 {
		t.Errorf("%d compilations", n)
	}
}

func TestCacheEvictsTheIdlestKernel(t *testing.T) {
	d, driver := simulated(simulator.Config{})
	d.kernels.limit = 2
	s, a := newStream(t, d), must(diagonals(3).To(ctx, d))
	for _, o := range []*op.Operation{op.Inv, op.Det, op.Inv, op.Chol, op.Inv, op.LU, op.Inv} {
		ok(t, Run(ctx, &Call{Op: o, Inputs: inputs(a), Stream: s, Whole: 1000}))
		runtime.GC()
	}
	if stats := driver.Stats(); stats.Compiles != 4 || stats.Kernels != 4 || len(d.kernels.entries) != 2 {
		t.Errorf("with all kernels in flight: %+v", stats)
	}
	ok(t, s.Wait(ctx))
	for attempts := 0; driver.Stats().Kernels > 2; attempts++ {
		if runtime.GC(); attempts > 1000 {
			t.Fatal("evicted kernels are never unloaded")
		}
		time.Sleep(time.Millisecond)
	}
	runtime.KeepAlive(d)
}

func TestPlansCanBeForced(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		c := Call{Op: op.Inv, Device: d, Inputs: problem(op.Inv, array.F64, 0, 5, 4, 0)}
		usual := must(Prepare(ctx, &c))
		plans := usual.Spec.Candidates(d.Target())
		c.Plan = &plans[len(plans)-1]
		if forced := must(Prepare(ctx, &c)); forced.Plan != *c.Plan || usual.Plan != usual.Spec.Plan(d.Target()) {
			t.Errorf("the plans are %v and %v", usual.Plan, forced.Plan)
		}
		ok(t, Run(ctx, &c))
		wantSolved(t, &c)
	})
}

// The simulated GPU has four multiprocessors.
func TestTheWholeLengthChoosesThePlan(t *testing.T) {
	d, driver := simulated(simulator.Config{})
	explain := func(o *op.Operation, n, whole int) Explanation {
		return must(Explain(ctx, &Call{Op: o, Device: d, Inputs: problem(o, array.F32, 0, 3, n, 0), Whole: whole}, ""))
	}
	own, longer, long := explain(op.Inv, 16, 0), explain(op.Inv, 16, 32), explain(op.Inv, 16, 97)
	if own.Source != ShortBatchPlan || own.Plan != longer.Plan || long.Source != BuiltInPlan || long.Plan == own.Plan {
		t.Errorf("for 3, 32 and 97 matrices:\n%v\n%v\n%v", own, longer, long)
	}
	for _, want := range []string{"up to 4 matrices", "fill the GPU with " + long.Plan.String(), "3 matrices at a time on 3 of 4 multiprocessors"} {
		if !strings.Contains(own.String(), want) {
			t.Errorf("no %q in this:\n%v", want, own)
		}
	}
	if few, many := explain(op.EigValsH, 3, 0), explain(op.EigValsH, 3, 1<<20); few.Source != BuiltInPlan || few.Plan != many.Plan {
		t.Errorf("a tiny iteration, in a short and a long batch:\n%v\n%v", few, many)
	}
	if compiles := driver.Stats().Compiles; compiles != 3 {
		t.Errorf("three plans took %d compilations", compiles)
	}
}
