package op

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// arrayCandidates is Candidates for the operations that work on a tile.Array.
func (s Spec) arrayCandidates(t tile.Target) (plans []tile.Plan) {
	words := s.M * s.N * s.DType.Size() / s.DType.Real().Size()
	inMemory := tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 4}
	if !t.IsGPU() {
		for _, pair := range []bool{true, false} {
			if words <= 36 {
				plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Pair: pair})
			}
			for _, inMemory.Strip = range []int{4, 2} {
				if inMemory.Pair = pair; !pair || words <= 32*32 {
					plans = append(plans, inMemory)
				}
			}
		}
		return plans
	}
	if words <= 50 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Stage: true})
	}
	if words <= 9 {
		return plans
	}
	// Few lanes waste the least on what all of them compute, and many fill a multiprocessor that has room
	// for few matrices.
	side := 1 << bits.Len(uint(max(s.M, s.N)-1))
	for _, lanes := range []int{side / 2, side / 4, side} {
		if lanes = min(lanes, 256); lanes > 0 {
			inMemory.Rows, inMemory.Cols = min(lanes, ir.SubgroupSize), max(lanes/ir.SubgroupSize, 1)
			plans = append(plans, inMemory)
		}
	}
	return plans
}
