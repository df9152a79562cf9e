package engine

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
)

func TestMethodFollowsTheLengthOfTheBatch(t *testing.T) {
	host := must(Open("cpu"))
	gpu, _ := simulated(simulator.Config{})
	for _, c := range []struct {
		device   *Device
		opts     op.Options
		n, whole int
		blocked  bool
	}{
		{host, 0, 16, 1, false},
		{host, 0, 144, 1, true},
		{host.WithThreads(1), 0, 144, 1, true},
		{host, 0, 144, 1000, false},
		{host, 0, 145, 1000, false},
		{host, 0, 257, 1000, true},
		{host, op.Reproducible, 144, 1, false},
		{host, op.Reproducible, 145, 1000, true},
		{gpu, 0, 128, 1, false},
		{gpu, 0, 145, 1000, true},
	} {
		j, a := newJob(), must(scalar(1, 0).View(0, layout(shape(1, c.n, c.n), 0, 0, 0)))
		ok(t, j.start(ctx, &Call{Op: op.Inv, Options: c.opts, Device: c.device, Whole: c.whole, Inputs: inputs(a)}))
		if j.large != c.blocked {
			t.Errorf("on %v with options %#x, order %d in a batch of %d: blocked is %v", c.device, c.opts, c.n, c.whole, j.large)
		}
		j.recycle()
	}
}

func TestLongBatchesOnAGPUTakeKernelsFurther(t *testing.T) {
	gpu, _ := simulated(simulator.Config{Unchecked: true})
	for o, n := range map[*op.Operation]int{op.Chol: 256, op.QRR: 208, op.Cov: 176} {
		for _, more := range []int{0, 1} {
			k := must(Prepare(ctx, &Call{Op: o, Device: gpu, Whole: 1 << 20, Inputs: inputs(scalar(n+more, 1))}))
			if blocked := k.Source == NoPlan; blocked != (more == 1) {
				t.Errorf("%s of order %d: blocked is %v", o.Name, n+more, blocked)
			}
		}
	}
}

func TestLongBatchesOnACPUTakeKernelsPastOrder128(t *testing.T) {
	for _, c := range []struct {
		op         *op.Operation
		rows, cols int
		blocked    bool
	}{
		{op.Cov, 129, 4096, false},
		{op.Cov, 129, 4097, true},
		{op.CovInv, 129, 300, false},
		{op.CovInv, 257, 300, true},
		{op.PInv, 129, 200, false},
		{op.PInv, 161, 161, true},
		{op.LstSq, 300, 145, false},
		{op.LstSq, 300, 161, true},
		{op.LstSq, 1025, 145, true},
	} {
		call := Call{Op: c.op, Device: must(Open("cpu")), Whole: 1000}
		for i, cols := range []int{c.cols, 1}[:len(c.op.Inputs)] {
			call.Inputs[i] = must(scalar(1, 0).View(0, layout(shape(1, c.rows, cols), 0, 0, 0)))
		}
		j := newJob()
		ok(t, j.start(ctx, &call))
		if j.large != c.blocked {
			t.Errorf("%s of %d×%d: blocked is %v", c.op.Name, c.rows, c.cols, j.large)
		}
		j.recycle()
	}
}

func TestAPlanKeepsALoneMatrixOnItsKernel(t *testing.T) {
	const n = 128
	c := Call{Op: op.Inv, Device: must(Open("cpu")), Inputs: inputs(scalar(n, 2))}
	plan := op.Spec{Op: op.Inv, DType: array.F32, Size: op.Order(n, 0)}.Plan(c.Device.Target())
	if e := must(Explain(ctx, &c, plan.String())); e.Source != GivenPlan {
		t.Errorf("the call runs as: %v", e)
	}
}
