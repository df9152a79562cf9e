package conformance

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
)

// TestLarge gives each operation one of its first cases on a CPU, and fewer to interpreters. The rest take selftest.
func TestLarge(t *testing.T) {
	eachDevice(t, func(t *testing.T, d testDevice) {
		t.Parallel()
		var cases []testCase
		seen := map[*op.Operation]bool{}
		for _, c := range (Config{}).largeCases() {
			switch rare := isInterpreted(d.device) || testing.Short(); {
			case c.op.Iterative(): // See TestLargeSpectra.
				continue
			case *wide && !rare && c.order() <= 600:
			case !c.isLarge() || seen[c.op] || rare && c.op != op.Solve && c.op != op.SPDInv:
				continue
			}
			cases, seen[c.op] = append(cases, c), true
		}
		mustPass(t, d.device, cases)
	})
}

// idle is a GPU that runs no kernel.
type idle struct{ assembling }

func (idle) Launch(cuda.Stream, *cuda.Kernel, *ir.Args) error { return nil }

// TestLargeKernelsAssemble takes the oldest GPU, with the least shared memory.
func TestLargeKernelsAssemble(t *testing.T) {
	if !*wide {
		t.Skip("needs -wide")
	}
	oldest := simulator.New(simulator.Config{Properties: cuda.Architecture(cuda.MinSM)})
	d := engine.NewGPU(idle{assembling{oldest, t, assembler(t, cuda.MinSM)}})
	for _, p := range []problem{
		{op: op.Inv, dtype: array.C128, n: 144}, {op: op.SLogDet, dtype: array.C128, n: 150},
		{op: op.Solve, dtype: array.F32, n: 300, opts: op.RCond}, {op: op.SPDInv, dtype: array.C128, n: 640},
		{op: op.LU, dtype: array.F64, n: 150, opts: op.Reproducible},
	} {
		c := engine.Call{Op: p.op, Options: p.opts}
		for i, in := range p.op.Inputs {
			rows, cols := in.Form.Dims(op.Order(p.n, 1), 0)
			var err error
			if c.Inputs[i], err = d.New(p.dtype, array.Shape{Count: 1, Rows: rows, Cols: cols}); err != nil {
				t.Fatal(err)
			}
		}
		if err := engine.Run(t.Context(), &c); err != nil {
			t.Errorf("%v of order %d: %v", p.dtype, p.n, err)
		}
	}
}
