package conformance

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// TestLargeSpectra runs every operation on the few hard matrices of a larger order, and the long shapes on all kinds.
// With -wide it also gives every operation all kinds of square matrix, and takes higher orders.
func TestLargeSpectra(t *testing.T) {
	t.Parallel()
	var long, square []testCase
	for i, shape := range longShapes {
		if shape.M*shape.N < 4096 || *wide {
			p := problem{op: op.SVD, dtype: array.Floats[(i+1)%len(array.Floats)], m: shape.M, n: shape.N}
			long = append(long, testCase{problem: p, storage: storage{layout: layouts[i], withStatus: true}, otherStorage: true, broadcast: true})
		}
	}
	add := func(o *op.Operation, t array.DType, n, mostSamples int) {
		cases := spectral{}.cases(o, t, n)
		c := cases[slices.IndexFunc(cases, func(c testCase) bool { return c.order() == n })]
		c.opts, c.mostSamples = o.Accepts, mostSamples
		square = append(square, c)
	}
	for i, o := range op.Spectral {
		if *wide {
			add(o, array.Floats[(i+1)%len(array.Floats)], 151, 0)
		}
		// An operation with vectors holds the one without them to its bits.
		if len(o.Outputs) > 1 && !testing.Short() {
			add(o, array.Floats[i%len(array.Floats)], mostThorough+1, 0)
		}
	}
	for _, c := range (Config{Ops: op.Spectral}).largeCases() {
		if *wide && mostThorough < c.order() && c.order() < 500 {
			square = append(square, c)
		}
	}
	if !testing.Short() {
		add(op.Eig, array.C64, mostThorough+2, 3)
		add(op.EigValsH, array.F32, op.MaxIterativeOrder, 0)
	}
	eachDevice(t, func(t *testing.T, d testDevice) {
		switch {
		case d.device.Info().Backend == nativeCPU().Info().Backend && !isInterpreted(d.device), d.name == "cuda":
			mustPass(t, d.device, slices.Concat(long, square))
		case !testing.Short():
			mustPass(t, d.device, long)
		}
	})
}

// TestLoneSpectra gives all kinds of matrix to the hosted solver, at the least orders that a CPU has it for.
func TestLoneSpectra(t *testing.T) {
	t.Parallel()
	if isInterpreted(nativeCPU()) || testing.Short() {
		t.Skip("the interpreter is slow at these orders")
	}
	var cases []testCase
	for i, p := range []problem{{op: op.GenEigh, m: 67, n: 67}, {op: op.Eig, m: 79, n: 79, opts: op.Left}, {op: op.SVD, m: 8, n: 900}} {
		p.dtype = []array.DType{array.C64, array.C128, array.F32}[i]
		cases = append(cases, testCase{problem: p, storage: storage{layout: layouts[i]}, otherShare: 1})
	}
	mustPass(t, nativeCPU(), cases)
}

// TestLargeSpectralKernels assembles the largest for the oldest GPU and a recent one, and simulates one.
func TestLargeSpectralKernels(t *testing.T) {
	if !*wide {
		t.Skip("needs -wide")
	}
	for i, o := range op.Spectral {
		c := testCase{problem: problem{op: o, dtype: array.C128, m: op.MaxIterativeOrder, n: op.MaxIterativeOrder, opts: o.Accepts}}
		if c.layout = rowMajor; c.isSVD() {
			c.m = op.MaxSide
		}
		sm := []int{cuda.MinSM, 90}[i%2]
		spec, gpu := c.gpuSpec(), engine.GPUTarget(cuda.Architecture(sm))
		mustAssemble(t, spec, gpu, spec.Plan(gpu), sm)
	}
	c := call{problem: problem{op: op.Eigh, dtype: array.F32, m: 145, n: 145}, storage: storage{layout: rowMajor}, device: interpretedGPU(), whole: longLength}
	trial := trial{ctx: t.Context(), samples: spectral{}.samples(c.problem)[:1]}
	if _, kernel := trial.judge("", c); !isKernel(kernel) || len(trial.faults) > 0 {
		t.Errorf("the plan is %v, and the faults are %v", kernel.Plan, trial.faults)
	}
}
