package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// leastLarge is an order that takes a blocked algorithm.
const leastLarge = 145

// scalar returns the float32 matrix x·I.
func scalar(n int, x float32) *Array {
	data := make([]float32, n*n)
	for i := range n {
		data[i*(n+1)] = x
	}
	return must(FromBytes(array.F32, Bytes(data), 0, layout(shape(1, n, n), 0, n, 1)))
}

func TestLargeSolveWithoutRightHandSides(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		none := must(onHost(array.F32, shape(1, leastLarge, 0)))
		err := Run(ctx, &Call{Op: op.SPDSolve, Device: d, Inputs: inputs(scalar(leastLarge, -1), none)})
		wantError(t, err, nil, "not positive definite at step 0")
		ok(t, Run(ctx, &Call{Op: op.Solve, Device: d, Inputs: inputs(scalar(leastLarge, 1), none)}))
	})
}

func TestLargeResultsDoNotDependOnThreads(t *testing.T) {
	host := must(Open("cpu"))
	n := scale(host, leastLarge, 401)
	for _, o := range []*op.Operation{op.Inv, op.SPDSolve} {
		c := Call{Op: o, Device: host.WithThreads(1), Inputs: problem(o, array.F32, 0, 1, n, n)}
		shared := c
		shared.Device = host.WithThreads(5)
		ok(t, errors.Join(Run(ctx, &c), Run(ctx, &shared)))
		if !bytes.Equal(contents(c.Outputs[0]), contents(shared.Outputs[0])) {
			t.Errorf("%s has other bits on five threads than on one", o.Name)
		}
	}
}

func TestLargeCallsOnAStreamNeverWait(t *testing.T) {
	d, driver := simulated(simulator.Config{Unchecked: true})
	s := must(d.NewStream())
	defer func() { ok(t, s.Close()) }()
	regular := Call{Op: op.Chol, Stream: s, Inputs: inputs(must(scalar(leastLarge, 4).To(ctx, d)))}
	singular := Call{Op: op.Det, Stream: s, Inputs: inputs(must(scalar(leastLarge, float32(math.Inf(1))).To(ctx, d)))}
	before := driver.Stats().Waits
	ok(t, errors.Join(Run(ctx, &regular), Run(ctx, &singular)))
	if waits := driver.Stats().Waits - before; waits != 0 {
		t.Errorf("the host waited %d times", waits)
	}
	failed, _ := errors.AsType[*BatchError](s.Wait(ctx))
	if failed == nil || failed.Flagged != 1 || failed.Failures[0].Call != 1 || failed.Failures[0].Code != status.NonFinite {
		t.Errorf("got %v, want the second call flagged", failed)
	}
	if !bytes.Equal(contents(regular.Outputs[0]), contents(scalar(leastLarge, 2))) {
		t.Error("the factor of 4·I is not 2·I")
	}
}

// rehearsed returns the workspace of a call on one matrix in a GPU's memory.
func rehearsed(t *testing.T, o *op.Operation, opts op.Options, n int) int {
	d, _ := simulated(simulator.Config{Unchecked: true})
	c := Call{Op: o, Options: opts}
	for i, in := range o.Inputs {
		rows, cols := in.Form.Dims(op.Order(n, n), 0)
		c.Inputs[i] = must(must(d.New(in.Form.DType(array.F32), shape(1, 1, 1))).View(0, layout(shape(1, rows, cols), 0, 0, 0)))
	}
	j := newJob()
	defer j.recycle()
	ok(t, errors.Join(j.start(ctx, &c), j.allocate()))
	q := j.beginSequence(ctx)
	defer q.end()
	must(q.rehearse())
	return q.peak
}

func TestLargeWorkspaceIsOneCopy(t *testing.T) {
	const n = 2000
	for _, o := range []*op.Operation{op.Inv, op.Solve, op.SPDInv} {
		if copies := float64(rehearsed(t, o, op.RCond, n)) / (4 * n * n); copies > 1.01 {
			t.Errorf("%s takes %.2f copies of its matrix", o.Name, copies)
		}
	}
}

// expiring is a context that is cancelled once it has been asked often enough.
type expiring struct {
	context.Context
	left int
}

func (c *expiring) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestLargeCallsStopBetweenLaunches(t *testing.T) {
	c := Call{Op: op.Inv, Device: must(Open("cpu")).WithThreads(1), Inputs: inputs(scalar(1000, 2))}
	asked := &expiring{ctx, 20}
	if err := Run(asked, &c); !errors.Is(err, context.Canceled) || c.Outputs[0] != nil {
		t.Errorf("the CPU gave %v", err)
	}

	running, cancel := context.WithCancel(ctx)
	launches, runs := 0, 0
	c.Device, _ = simulated(simulator.Config{
		Unchecked: true,
		OnLaunch: func() error {
			if launches++; launches == 6 {
				cancel()
			}
			return nil
		},
		OnRun: func() error { runs++; return nil },
	})
	c.Inputs[0] = must(scalar(leastLarge, 2).To(ctx, c.Device))
	if err := Run(running, &c); !errors.Is(err, context.Canceled) || launches != 6 || runs != launches {
		t.Errorf("the GPU gave %v after %d launches, of which %d have run", err, launches, runs)
	}
}

func TestLargePlacement(t *testing.T) {
	var fast simulator.Config
	fast.Properties = typicalGPU
	gpu, _ := simulated(fast)
	auto := newAuto(must(Open("cpu")).WithThreads(4), func() (*Device, error) { return gpu, nil })
	place := func(n int) *Device {
		j := newJob()
		defer j.recycle()
		a := must(scalar(1, 0).View(0, layout(shape(1, n, n), 0, 0, 0)))
		ok(t, j.start(ctx, &Call{Op: op.Inv, Device: auto, Inputs: inputs(a)}))
		return j.device
	}
	if place(30_000) != gpu || place(600) == gpu {
		t.Error("a huge matrix stays on the CPU, or a middling one pays for compilation")
	}
	calls := 1
	for ; place(600) != gpu; calls++ {
		if calls > 1e5 {
			t.Fatal("a call that is repeated never moves to the GPU")
		}
	}
}

func TestLargeCallsSurviveAFullGPU(t *testing.T) {
	var small simulator.Config
	small.Memory = 100 << 10
	gpu, _ := simulated(small)
	c := Call{Op: op.Chol, Device: gpu, Inputs: inputs(scalar(leastLarge, 4))}
	wantError(t, Run(ctx, &c), ErrOutOfMemory, "workspace")

	j := newJob()
	defer j.recycle()
	ok(t, errors.Join(j.start(ctx, &c), j.allocate()))
	j.fallback = must(Open("cpu")) // as if the GPU had been chosen automatically
	if ok(t, j.run(ctx)); !bytes.Equal(contents(j.arrays[1]), contents(scalar(leastLarge, 2))) {
		t.Error("the CPU did not take over")
	}
}
