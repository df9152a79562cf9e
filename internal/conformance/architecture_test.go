package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
)

// architectures has one for each size of shared memory and each set of instructions.
var architectures = []int{70, 75, 80, 86, 89, 90, 100, 120}

// TestPlansFitEveryGPU takes the orders at which memory runs short. With -wide it takes every type and plan, each on
// the GPU with the least shared memory and on another.
func TestPlansFitEveryGPU(t *testing.T) {
	if testing.Short() {
		t.Skip("large kernels are slow to generate")
	}
	for turn, o := range op.All {
		t.Run(o.Name, func(t *testing.T) {
			t.Parallel()
			if !*wide {
				mustFit(t, op.Cell{Op: o, DType: array.C128, Order: op.MaxOrder, Share: op.Share(turn % 2)}, 75, 1)
				return
			}
			for _, dtype := range array.Floats {
				for _, n := range []int{64, 100, op.MaxOrder} {
					turn++
					mustFit(t, op.Cell{Op: o, DType: dtype, Order: n}, []int{75, architectures[turn/2%len(architectures)]}[turn%2], 99)
					mustFit(t, op.Cell{Op: o, DType: dtype, Order: n/2 + turn%2, Share: op.Shares[turn/2%2]}, 75, 2+turn%3)
				}
			}
		})
	}
}

// mustFit generates up to so many of a cell's plans.
func mustFit(t *testing.T, c op.Cell, sm, plans int) {
	gpu, size := cuda.Architecture(sm), c.Op.UsualSize(c.Order)
	call := testCase{problem: problem{op: c.Op, dtype: c.DType, m: size.M, n: size.N, rhs: size.Sides}, storage: storage{layout: rowMajor}}
	spec, target := call.gpuSpec(), engine.GPUTarget(gpu)
	spec.Share = c.Share
	choices := spec.Choices(target)
	for _, plan := range choices[:min(plans, len(choices))] {
		program, err := spec.Generate(target, plan)
		if err == nil {
			err = gpu.Check(program)
		}
		if err != nil {
			t.Errorf("%v with the plan %v on sm_%d: %v", c, plan, sm, err)
		}
	}
}

// assembling is a simulated GPU whose kernels must also pass NVIDIA's assembler.
type assembling struct {
	*simulator.GPU
	t     *testing.T
	ptxas string
}

func (a assembling) Compile(p *ir.Program) (*cuda.Kernel, error) {
	k, err := a.GPU.Compile(p)
	return k, errors.Join(err, assemble(a.t, a.ptxas, p, a.Properties().SM))
}

// TestSuiteOnEveryGPU deals cases among the architectures, and gives each some whose arrays outgrow 48 KiB.
func TestSuiteOnEveryGPU(t *testing.T) {
	if !*wide {
		t.Skip("needs -wide")
	}
	all := Config{Depth: Quick}.allCases()
	for turn, sm := range architectures {
		t.Run(fmt.Sprint("sm_", sm), func(t *testing.T) {
			t.Parallel()
			properties := cuda.Architecture(sm)
			properties.Name = interpretedGPU().Info().GPU.Name
			gpu := engine.NewGPU(assembling{simulator.New(simulator.Config{Properties: properties}), t, assembler(t, sm)})
			cases := []runnable{roomyCase([]*op.Operation{op.GenEigh, op.Eig, op.SVD}[turn%3])}
			for part := range slices.Chunk(all, len(architectures)) {
				next := part[turn%len(part)]
				if c, ok := next.(testCase); ok {
					c.otherStorage, c.broadcast, c.everyPlan, c.largeBatch = false, false, false, false
					next = c
				}
				cases = append(cases, next)
			}
			mustPass(t, gpu, cases)
		})
	}
}
