package op_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// TestTunedPlansServeEveryOption lets each plan win its cell, and then runs a call that is unlike the one that was timed.
func TestTunedPlansServeEveryOption(t *testing.T) {
	for turn, o := range op.All {
		t.Run(o.Name, func(t *testing.T) {
			t.Parallel()
			cell := op.Cell{Op: o, DType: array.Floats[turn%4], Order: 5 + turn%3}
			for _, target := range []tile.Target{avx2, gpu} {
				for i, winner := range cell.Spec().Choices(target) {
					if got := cell.Spec().TunedPlan(target, winner); got != winner {
						t.Errorf("%v won, and %v is used", winner, got)
					}
					options := o.Accepts & op.Options((turn+i)*37) &^ (op.Alpha | op.Beta | op.DDoF | op.Ridge | op.Cutoff)
					p := newProblem(o, cell.DType, options, cell.Order, []int{1, 3, 9}[i%3], i%2 == 0)
					spec := p.bind(target, new(ir.Args))
					if c, ok := spec.Cell(); !ok || c != cell || testing.Short() && i > 0 {
						continue
					}
					if _, err := p.run(target, spec.TunedPlan(target, winner)); err != nil {
						t.Errorf("%v with the options %b and the winner %v: %v", cell, options, winner, err)
					}
				}
			}
		})
	}
}

// TestGeneratorFollowsTheKernels fails when kernels change, so that the plans which users tuned for the old ones lapse.
func TestGeneratorFollowsTheKernels(t *testing.T) {
	hash := sha256.New()
	for turn, o := range op.All {
		for _, target := range []tile.Target{avx2, gpu} {
			for _, n := range []int{3, 20} {
				p := newProblem(o, array.Floats[turn%4], 0, n, 1, false)
				spec := p.bind(target, new(ir.Args))
				program, err := spec.Generate(target, spec.Plan(target))
				if err != nil {
					t.Fatal(err)
				}
				_, _ = fmt.Fprintln(hash, spec.AllChoices(target), program)
			}
		}
	}
	if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != op.Generator {
		t.Errorf("kernels have changed: set op.Generator to %q", got)
	}
}
