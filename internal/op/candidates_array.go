package op

import (
	"math/bits"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// This file has the candidate plans of the operations that work on a tile.Array.

// reals returns how many real numbers the first input has.
func (s Spec) reals() int { return s.M * s.N * s.DType.Size() / s.DType.Real().Size() }

// fitsRegisters reports whether one lane can keep the matrices, in code that compiles quickly.
func (s Spec) fitsRegisters() bool {
	switch f := s.Op.family; {
	case s.Options.Has(Left):
		return s.N <= 4
	case f == generalVectors:
		return s.reals() <= 50 && (s.N <= 6 || s.DType == array.F32)
	case f == hermitianVectors && len(s.Op.Inputs) == 1, f == hermitianValues, f == singularValuesOnly:
		return s.reals() <= 72
	}
	return s.reals() <= 50
}

func (s Spec) cpuArrayCandidates() (plans []tile.Plan) {
	if s.fitsRegisters() {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Pair: true})
	}
	// A pair must stay in the first cache. Past the second, long strips save trips to memory.
	if s.reals() <= 24*24 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 2, Pair: true})
	}
	plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 4})
	if s.reals() >= 40*40 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 8})
	}
	return plans
}

func (s Spec) gpuArrayCandidates() (plans []tile.Plan) {
	if s.fitsRegisters() {
		if plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Stage: true}); s.reals() >= 16 {
			plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Stage: true, Lockstep: true})
		}
		if s.reals() <= 18 {
			return plans
		}
	}
	// Few lanes waste the least on what all of them compute, and many fill a multiprocessor that has room
	// for few matrices.
	side := 1 << bits.Len(uint(max(s.M, s.N)-1))
	twoMatrices := s.Op.family == generalVectors || s.Op.family == singularVectors
	for _, lanes := range []int{side / 2, side / 4, side} {
		if lanes = min(lanes, 256); lanes == 0 {
			continue
		}
		p := tile.Plan{Rows: min(lanes, ir.SubgroupSize), Cols: max(lanes/ir.SubgroupSize, 1), Memory: true, Strip: 4}
		if side > 32 {
			p.Strip = 8
		}
		if side > 64 && lanes == side {
			// Shared memory leaves the registers to a few blocks, but NVIDIA's compiler would save them at the cost of latency.
			p.Registers = 255
		}
		plans = append(plans, p)
		if side > 64 && lanes == side && !twoMatrices {
			p.Strip = 16
			plans = append(plans, p)
		} else if side <= 8 && lanes < side && s.Op.family != generalVectors {
			p.Unroll = true
			plans = append(plans, p)
		} else if twoMatrices && lanes >= 16 && 2*lanes >= side {
			p.Resident = 1
			plans = append(plans, p)
		}
	}
	// A matrix that outgrows shared memory stays in the caches if its block has a multiprocessor to itself.
	if s.M*s.N*s.DType.Size() > 200<<10 {
		plans = append(plans, tile.Plan{Rows: ir.SubgroupSize, Cols: 8, Memory: true, Strip: 16, Registers: 255})
	}
	return plans
}
