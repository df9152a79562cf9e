package conformance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tooling"
)

// gpuSpec returns the kernel that the case needs on a GPU.
func (c testCase) gpuSpec() op.Spec {
	var all []array.Layout
	for i := range len(c.op.Inputs) + c.outputs() {
		rows, cols := c.op.Operand(i).Form.Dims(c.size(), c.opts)
		shape := array.Shape{Count: 2, Rows: rows, Cols: cols}
		all = append(all, array.Layout{Shape: shape, Strides: c.layout.strides(shape, i)}.Canonical())
	}
	report := tile.Log
	if c.withStatus {
		report = tile.LogAndStatus
	}
	return c.op.Bind(c.dtype, c.opts, report, all, new(ir.Args))
}

// traitsOf lists the choices of a plan that change which instructions a kernel uses.
func traitsOf(p tile.Plan) []string {
	grid := "one lane"
	switch lanes := p.Rows * p.Cols; {
	case lanes > ir.SubgroupSize:
		grid = "block"
	case lanes > 1:
		grid = "subgroup"
	}
	return []string{
		fmt.Sprint(grid, " shared ", p.Shared), fmt.Sprint(grid, " stage ", p.Stage), fmt.Sprint(grid, " unroll ", p.Unroll),
		fmt.Sprint(grid, " memory ", p.Memory), fmt.Sprint("panel ", p.Panel > 0), fmt.Sprint(grid, " depth ", p.Depth > 0),
	}
}

// TestKernelsAssemble takes the smallest kernels that cover every elimination with every type, every
// spectral operation with real and complex numbers and on several lanes, and every trait of a plan with both
// precisions. They go to ptxas for two generations of GPU in turn.
func TestKernelsAssemble(t *testing.T) {
	assembler(t, 90)
	seen, turn := map[string]bool{}, 0
	for _, c := range (Config{}).cases() {
		if c.n == 1 {
			continue
		}
		spec, gpu := c.gpuSpec(), tile.Target{}
		for _, plan := range spec.Choices(gpu) {
			known := len(seen)
			if testing.Short() {
				seen[c.op.Name] = true
			} else {
				if c.op.Iterative() {
					seen[fmt.Sprint(c.op.Name, c.dtype.IsComplex(), plan.Rows > 1 && !c.dtype.IsComplex())] = true
				} else {
					seen[fmt.Sprint(c.op.Name, c.dtype)] = true
				}
				// Complex numbers and rcond make a large kernel slow to assemble, and add no instruction.
				for _, trait := range traitsOf(plan) {
					if !c.dtype.IsComplex() && !c.opts.Has(op.RCond) {
						seen[fmt.Sprint(trait, c.dtype)] = true
					}
				}
			}
			if len(seen) == known {
				continue
			}
			turn++
			sm := []int{75, 90}[turn%2]
			t.Run(fmt.Sprintf("%v %v sm_%d", c, plan, sm), func(t *testing.T) {
				t.Parallel()
				mustAssemble(t, spec, gpu, plan, sm)
			})
		}
	}
	// This matrix is in the workspace of the one GPU, and in the large shared memory of the other.
	spec := roomyCase(op.GenEigh).gpuSpec()
	for sm, gpu := range map[int]tile.Target{75: {}, 90: interpretedGPU().Target()} {
		t.Run(fmt.Sprintf("large matrix sm_%d", sm), func(t *testing.T) {
			t.Parallel()
			mustAssemble(t, spec, gpu, spec.Plan(gpu), sm)
		})
	}
}

func mustAssemble(t *testing.T, spec op.Spec, gpu tile.Target, plan tile.Plan, sm int) {
	program, err := spec.Generate(gpu, plan)
	if err == nil {
		err = assemble(t, assembler(t, sm), program, sm)
	}
	if err != nil {
		t.Error(err)
	}
}

// assembler returns a ptxas that knows the architecture. Version 12 is the last for those before sm_75.
func assembler(t *testing.T, sm int) string {
	if sm < 75 {
		return tooling.Path(t, "ptxas-12")
	}
	return tooling.Path(t, "ptxas")
}

func assemble(t *testing.T, ptxas string, program *ir.Program, sm int) error {
	module, err := ptx.Generate(program, sm)
	if err != nil {
		return err
	}
	command := exec.CommandContext(t.Context(), ptxas, fmt.Sprint("--gpu-name=sm_", sm), "--output-file", filepath.Join(t.TempDir(), "kernel.cubin"), "-")
	command.Stdin = strings.NewReader(module)
	if report, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("ptxas: %w\n%s", err, report)
	}
	return nil
}
