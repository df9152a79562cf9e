package op_test

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
)

func TestSharesFollowTheMultiprocessors(t *testing.T) {
	for length, want := range map[int]op.Share{0: 0, 1: 1, 132: 1, 133: 3, 300: 3, 1000: 8, 1057: 24, 3168: 24, 3169: 0} {
		if got := op.ShareOf(length, 132); got != want {
			t.Errorf("%d matrices have the share %d, want %d", length, got, want)
		}
	}
}

// TestShortBatchesFillTheGPU wants a block, and so a multiprocessor, for each of a hundred matrices.
func TestShortBatchesFillTheGPU(t *testing.T) {
	for turn, o := range op.All {
		spec := newProblem(o, array.Floats[turn%4], 0, 16, 1, false).bind(gpu, new(ir.Args))
		spec.Share = op.ShareOf(100, 132)
		plan := spec.Plan(gpu)
		program, err := spec.Generate(gpu, plan)
		if err != nil || program.Items != 1 {
			t.Errorf("%s with the plan %v has several matrices in a block (error: %v)", o.Name, plan, err)
		}
	}
}

// TestShortPlansAgree is TestPlansAgree for one of the plans of a short batch, at orders that leave lanes over.
func TestShortPlansAgree(t *testing.T) {
	for turn, o := range op.All {
		t.Run(o.Name, func(t *testing.T) {
			t.Parallel()
			options := op.Reproducible | o.Accepts&op.Options(turn*37)&^(op.Alpha|op.Beta|op.DDoF|op.Ridge|op.Cutoff)
			p := newProblem(o, array.Floats[turn%4], options, []int{5, 9, 17}[turn%3], []int{1, 3, 9}[turn/3%3], turn%5 < 2)
			spec := p.bind(gpu, new(ir.Args))
			spec.Share = op.Shares[turn/4%len(op.Shares)]
			plans := spec.Candidates(gpu)
			plan := plans[len(plans)-1-turn%min(len(plans), 3)]
			want, err := p.run(avx2, p.bind(avx2, new(ir.Args)).Plan(avx2))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := p.run(gpu, plan); err != nil || !slices.Equal(got, want) {
				t.Errorf("%v with the options %b and the plan %v differs from the CPU (error: %v)", p.dtype, options, plan, err)
			}
			if got := spec.TunedPlan(gpu, plan); options == op.Reproducible && spec.Sides <= 1 && !o.Reflects() && got != plan {
				t.Errorf("%v won, and %v is used", plan, got)
			}
		})
	}
}

func TestShortFitsTakeTheirRowsAtOnce(t *testing.T) {
	for _, dtype := range array.Floats {
		for _, n := range []int{23, 29, 36} {
			for _, length := range []int{100, 300} {
				spec := op.Spec{Op: op.LstSq, DType: dtype, Size: op.LstSq.UsualSize(n), Share: op.ShareOf(length, 132)}
				if plan := spec.Plan(gpu); plan.Height != spec.M {
					t.Errorf("%d fits of %dx%d in %v take their rows in runs: %v", length, spec.M, n, dtype, plan)
				}
			}
		}
	}
}
