package op_test

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// TestUsualPlansAreValid generates the kernels that hold the most, at every order where a plan ends.
// That is where one would overflow shared memory.
func TestUsualPlansAreValid(t *testing.T) {
	avx512, neon := tile.Target{VectorBytes: 64, Registers: 32}, tile.Target{VectorBytes: 16, Registers: 32}
	for _, o := range []*op.Operation{op.Inv, op.Solve, op.Det, op.SPDSolve, op.SPDInv} {
		t.Run(o.Name, func(t *testing.T) {
			t.Parallel()
			for turn, dtype := range array.Floats {
				s := op.Spec{Op: o, DType: dtype, Options: o.Accepts & op.RCond, Report: tile.Log}
				if len(o.Inputs) > 1 {
					s.Sides = []int{4, op.ManySides}[turn%2]
				}
				for n := 1; n <= op.MaxOrder; n++ {
					next := s
					s.Size, next.Size = op.Order(n, s.Sides), op.Order(n+1, s.Sides)
					if testing.Short() && s.N > 8 || s.N < op.MaxOrder && next.Plan(gpu) == s.Plan(gpu) {
						continue
					}
					if _, err := s.Generate(gpu, s.Plan(gpu)); err != nil {
						t.Errorf("%v n=%d %v: %v", dtype, s.N, s.Plan(gpu), err)
					}
				}
				s.Report = tile.Mark
				for _, target := range []tile.Target{avx2, avx512, neon} {
					if plan := s.Plan(target); plan.Panel == 0 {
						t.Errorf("%v on %s keeps the largest matrix in registers: %v", dtype, op.Processor(target), plan)
					}
				}
			}
		})
	}
}

func TestPlansSurviveAsText(t *testing.T) {
	for _, target := range []tile.Target{gpu, avx2} {
		for _, n := range []int{3, 20, 128} {
			for _, plan := range (op.Spec{Op: op.Inv, DType: array.F32, Size: op.Order(n, 0)}).Candidates(target) {
				if parsed, err := tile.ParsePlan(plan.String()); err != nil || parsed != plan {
					t.Errorf("%+v came back from %q as %+v (error: %v)", plan, plan, parsed, err)
				}
			}
		}
	}
	for _, text := range []string{"", "8", "8x4x2", "8x4+", "8x4+stage2", "8x4+panel", "8x4+fast"} {
		if plan, err := tile.ParsePlan(text); err == nil {
			t.Errorf("%q was taken as %v", text, plan)
		}
	}
}

func TestImpossiblePlansAreRefused(t *testing.T) {
	s := op.Spec{Op: op.Inv, DType: array.F64, Size: op.Order(4, 0)}
	for text, target := range map[string]tile.Target{
		"3x1": gpu, "2x4": gpu, "64x1": gpu, "1x1+shared": gpu, "2x1+panel2+strip2": gpu, "1x1+block16": gpu,
		"2x1": avx2, "1x1+stage": avx2, "1x1+panel2": avx2, "1x1+block32": avx2,
		"2x1+lockstep": gpu, "1x1+memory+strip4+lockstep": gpu, "1x1+lockstep": avx2,
	} {
		plan, err := tile.ParsePlan(text)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Generate(target, plan); err == nil {
			t.Errorf("%s was accepted for %s", text, op.Processor(target))
		}
	}
}

// TestCrowdedKernelsClaimAllRegisters covers the orders at which c128 outgrows the register file.
func TestCrowdedKernelsClaimAllRegisters(t *testing.T) {
	for n, want := range map[int]int{90: 0, 91: 256, 128: 256} {
		p, err := op.Spec{Op: op.Inv, DType: array.C128, Size: op.Order(n, 0), Report: tile.Log}.Generate(gpu, tile.Plan{Rows: 16, Cols: 16})
		if err != nil {
			t.Fatal(err)
		}
		if p.Registers != want {
			t.Errorf("order %d asks for %d registers, want %d", n, p.Registers, want)
		}
	}
}
