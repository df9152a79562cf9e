package op_test

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// TestParkedColumnsCatchUp has them change places after every column of slots, at a few, only once, and never.
func TestParkedColumnsCatchUp(t *testing.T) {
	for turn, o := range []*op.Operation{op.Inv, op.Solve, op.LU, op.Det} {
		p := newProblem(o, array.Floats[turn], op.Reproducible|o.Accepts&op.RCond, 23, 2, turn%2 == 0)
		want, err := p.run(gpu, tile.Plan{Rows: 16, Cols: 4})
		if err != nil {
			t.Fatal(err)
		}
		for parked := 1; parked <= 4; parked++ {
			plan := tile.Plan{Rows: 16, Cols: 4, Parked: parked, Shared: (turn+parked)%2 == 0, Unroll: parked == turn}
			if got, err := p.run(gpu, plan); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s %v with the plan %v differs from the one that parks nothing (error: %v)", o.Name, p.dtype, plan, err)
			}
		}
	}
}
