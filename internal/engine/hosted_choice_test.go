package engine

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
)

// started returns the task of a call on matrices of m×n, which has a part of a batch.
func started(t *testing.T, c Call, dtype array.DType, m, n int) task {
	home := c.Device
	if c.Stream != nil {
		home = c.Stream.device
	}
	for i := range c.Op.Inputs {
		c.Inputs[i] = must(must(home.New(dtype, shape(1, 1, 1))).View(0, layout(shape(1, m, n), 0, 0, 0)))
	}
	j := newJob()
	defer j.recycle()
	ok(t, j.start(ctx, &c))
	return j.task
}

func TestSpectralMethodFollowsTheBatchAndTheStream(t *testing.T) {
	const most = op.MaxIterativeOrder
	host := must(Open("cpu"))
	gpu, _ := simulated(simulator.Config{})
	stream := newStream(t, gpu)
	for _, c := range []struct {
		call   Call
		m, n   int
		hosted bool
	}{
		{Call{Device: host}, 24, 24, false},
		{Call{Device: host}, 128, 128, true},
		{Call{Device: host}, 1000, 4, false},
		{Call{Device: host, Whole: 1000}, 129, 129, false},
		{Call{Device: host, Whole: 1000}, 145, 145, false},
		{Call{Device: host, Whole: 15}, 145, 145, true},
		{Call{Device: host, Whole: 1000}, op.MaxSide, most, true},
		{Call{Device: host, Whole: 1000}, most + 1, most + 1, true},
		{Call{Device: host, Options: op.Reproducible}, 144, 144, false},
		{Call{Device: gpu, Options: op.Reproducible, Whole: 1000}, 145, 145, true},
		{Call{Stream: stream, Options: op.Reproducible}, 145, 145, true},
		{Call{Device: gpu}, 128, 128, false},
		{Call{Device: gpu, Whole: leastStretchedOnGPU - 1}, 129, 129, true},
		{Call{Device: gpu, Whole: leastStretchedOnGPU}, 144, 144, false},
		{Call{Device: gpu, Whole: leastLargeOnGPU - 1}, 145, 145, true},
		{Call{Device: gpu, Whole: leastLargeOnGPU}, most, most, false},
		{Call{Device: gpu, Whole: 1000}, most + 1, most + 1, true},
		{Call{Stream: stream}, most, op.MaxSide, false},
		{Call{Stream: stream}, most + 1, most + 1, true},
		{Call{Stream: stream}, op.MaxSide + 1, 1, true},
	} {
		c.call.Op = op.SVD
		if got := started(t, c.call, array.F32, c.m, c.n); got.isHosted() != c.hosted {
			t.Errorf("on %v with options %#x, %d×%d in a batch of %d: hosted is %v", got.device, got.options, c.m, c.n, got.whole, !c.hosted)
		}
	}
}

// Values have the same bits with and without vectors, and with any number of threads. And no batch changes its method
// from order 128 to 129.
func TestSpectralMethodIsTheSameForLikeCalls(t *testing.T) {
	host := must(Open("cpu"))
	for with, without := range map[*op.Operation]*op.Operation{op.Eigh: op.EigValsH, op.GenEigh: op.GenEigValsH, op.Eig: op.EigVals, op.SVD: op.SVDVals} {
		for _, dtype := range array.Floats {
			for whole := 1; whole < 100; whole++ {
				isHosted := func(o *op.Operation, d *Device, n int) bool {
					return started(t, Call{Op: o, Device: d, Whole: whole}, dtype, n, n).large
				}
				for _, n := range []int{60, 128, 200} {
					if want := isHosted(with, host, n); isHosted(without, host.WithThreads(7), n) != want || n == 128 && isHosted(with, host, 129) != want {
						t.Fatalf("%s of %v, order %d in a batch of %d: the methods differ", with.Name, dtype, n, whole)
					}
				}
			}
		}
	}
}

func TestLongSpectralBatchesMoveToAGPU(t *testing.T) {
	gpu, _ := simulated(simulator.Config{Properties: typicalGPU})
	auto := newAuto(must(Open("cpu")).WithThreads(4), func() (*Device, error) { return gpu, nil })
	for whole, want := range map[int]bool{1: false, leastLargeOnGPU - 1: false, 100_000: true} {
		a := must(scalar(1, 0).View(0, layout(shape(whole, 200, 200), 0, 0, 0)))
		if k := must(Prepare(ctx, &Call{Op: op.EigValsH, Device: auto, Inputs: inputs(a)})); k.Device.IsGPU() != want {
			t.Errorf("a batch of %d runs on %v", whole, k.Device)
		}
	}
}

func TestSlowKernelsGetShortLaunches(t *testing.T) {
	k := &kernel{KernelInfo: KernelInfo{Wave: 100}}
	for each, want := range map[float64]int{1e-4: 800, 0.9e-3: 200, 1: 100} {
		if got := launchSize(k, 1<<20, each); got != want {
			t.Errorf("items of %g s go %d to a launch, want %d", each, got, want)
		}
	}
}
