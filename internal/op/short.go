package op

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// This file has the plans for short batches. A long batch is fastest with few lanes to a matrix, since they have the
// least to exchange. A short one would then leave most of a GPU idle, and last as long as those few lanes take.

// A Share is a class of batches by length: the most matrices that each of a GPU's multiprocessors gets. Zero stands
// for a long batch, and for any on a CPU.
type Share uint8

// Shares lists the classes of short batches. They are few, since each may need a kernel of its own.
var Shares = [...]Share{1, 3, 8, 24}

// ShareOf returns the class of a batch.
func ShareOf(length, multiprocessors int) Share {
	for _, s := range Shares {
		if length > 0 && length <= s.Length(multiprocessors) {
			return s
		}
	}
	return 0
}

// IsShort reports whether the batch may leave some of the GPU idle.
func (s Share) IsShort() bool { return s != 0 }

// Length returns that of the longest batch of a short class.
func (s Share) Length(multiprocessors int) int { return int(s) * multiprocessors }

// ForLongBatch returns the same kernel, with the plans for a long batch.
func (s Spec) ForLongBatch() Spec {
	s.Share = 0
	return s
}

// A multiprocessor issues for four subgroups at once.
const multiprocessorLanes = 4 * ir.SubgroupSize

func lanesOf(p tile.Plan) int { return p.Rows * p.Cols }

// side returns the least power of two that holds a row or a column. A block counts as a square of its area.
func (s Spec) side() int {
	n := s.order()
	if s.Op.Reflects() {
		rows, cols, _ := s.generalized().block()
		n = max(int(math.Sqrt(float64(rows*cols))), 1)
	}
	return 1 << bits.Len(uint(n-1))
}

// shortLanes returns how many lanes a matrix should have at least. That is a lane to a row of a tiny matrix, and else a
// subgroup. Barriers make more pay only for a larger matrix that has a multiprocessor nearly to itself.
func (s Spec) shortLanes(long tile.Plan) int {
	const tiny, small, heavyBlockBytes = 8, 16, 12 << 10
	side, o := s.side(), s.Op
	largeFit := s.solves() && side > ir.SubgroupSize
	switch {
	case o.IsProduct() && s.Share > 3 && !o.IsCovariance(), s.Share > 8 && (side > small || o.IsProduct()):
		return 1
	case side <= tiny && o.IsProduct():
		return min(side*side, ir.SubgroupSize)
	case side <= tiny, s.Share > 8, side == small && s.Share > 3 && o.Iterative():
		return side
	case s.Share > 3:
	case o.Iterative():
		return min(max(side, ir.SubgroupSize), multiprocessorLanes)
	case s.Share == 3 && largeFit:
		return cmp.Or(s.oneRunLanes(long, multiprocessorLanes), 2*ir.SubgroupSize)
	case s.Share == 3 && (s.Long || o.IsCovariance() && side > small):
		return 2 * ir.SubgroupSize
	case s.Share == 3:
	case o.Reflects():
		if rows, cols, _ := s.generalized().block(); rows*cols*s.DType.Size() >= heavyBlockBytes {
			return max(s.oneRunLanes(long, mostLanes), multiprocessorLanes)
		} else if largeFit {
			return 2 * ir.SubgroupSize
		}
	case side > small || o.IsCovariance():
		return multiprocessorLanes
	}
	return ir.SubgroupSize
}

// oneRunLanes returns the fewest lanes, from a subgroup up to most, whose plan holds all the rows of a fit at once, or 0.
// Each further run of rows repeats every step, and a short batch has little else to do meanwhile.
func (s Spec) oneRunLanes(long tile.Plan, most int) int {
	for lanes := max(lanesOf(long), ir.SubgroupSize); lanes <= most; lanes *= 2 {
		plan := long
		if lanes > lanesOf(long) {
			plan = s.spreadBlock(long, lanes)
		}
		if plan.Height == s.generalized().M {
			return lanes
		}
	}
	return 0
}

// shortPlan adapts the plan for a long batch.
func (s Spec) shortPlan(t tile.Target, long tile.Plan) tile.Plan {
	if s.Op.IsLarge(s.Options, s.Size) { // Such a kernel is used only for a batch that fills the GPU.
		return long
	}
	// One lane's registers beat any memory for an iteration, and any exchange for a tiny system.
	if lanesOf(long) == 1 && (s.Op.Iterative() && !long.Memory || s.Op.SidesInput() >= 0 && !s.Op.IsFit() && s.N <= 4) {
		return long
	}
	plan := long
	if lanes := s.shortLanes(long); lanes > lanesOf(long) {
		plan = s.spread(t, long, lanes)
	} else if s.Share == 1 {
		plan = inSmallBlocks(s.uncapped(plan))
	}
	// The workspace only makes room for more matrices than there are.
	if matrices := 2 * int(s.Share); plan.Resident > 0 && matrices*s.M*s.N*s.DType.Size() <= t.SharedBytes*7/8 {
		plan.Resident = 0
	}
	return plan
}

// uncapped gives a grid back the registers that it had left to another block.
func (s Spec) uncapped(p tile.Plan) tile.Plan {
	if p.Registers > 0 && !p.Memory {
		p = s.unparked(p)
		p.Registers = 0
	}
	return p
}

// shortCandidates returns the plan for a long batch, and the wider ones around the usual choice.
func (s Spec) shortCandidates(t tile.Target) []tile.Plan {
	long := s.ForLongBatch().Plan(t)
	plans, usual := []tile.Plan{long}, max(s.shortLanes(long), lanesOf(long))
	for lanes := max(2*lanesOf(long), usual/4); lanes <= min(4*usual, mostLanes, s.side()*s.side()); lanes *= 2 {
		plans = append(plans, s.spread(t, long, lanes))
	}
	return distinct(plans)
}

// spread returns a plan with more lanes to a matrix than the given one, or that one if no such grid suits.
func (s Spec) spread(t tile.Target, p tile.Plan, lanes int) tile.Plan {
	switch {
	case s.Op.Reflects():
		return s.spreadBlock(p, lanes)
	case s.Op.Iterative():
		p = tile.Plan{Rows: min(lanes, ir.SubgroupSize), Cols: max(lanes/ir.SubgroupSize, 1), Memory: true, Strip: 4}
		if s.order() > 16 {
			p.Strip = 8
		}
		return p
	case s.Op.IsProduct():
		return inSmallBlocks(s.spreadProduct(t, p, lanes))
	}
	return inSmallBlocks(s.spreadElimination(lanes))
}

// inSmallBlocks gives each block one subgroup, if a matrix needs no more. Plans with memory have that anyway.
func inSmallBlocks(p tile.Plan) tile.Plan {
	if lanesOf(p) <= ir.SubgroupSize && !p.Memory {
		p.Block = ir.SubgroupSize
	}
	return p
}

func (s Spec) spreadBlock(p tile.Plan, lanes int) tile.Plan {
	grids := s.generalized().blockGrids()
	if i := slices.IndexFunc(grids, func(grid tile.Plan) bool { return lanesOf(grid) == lanes }); i >= 0 {
		p = grids[i]
		p.Stage = false
	}
	return p
}

func (s Spec) spreadProduct(t tile.Target, p tile.Plan, lanes int) tile.Plan {
	const shallow, deep = 16, 32
	p = squareGrid(p, lanes)
	if p.Depth = max(p.Depth, shallow); s.Op.IsCovariance() && s.carries(p, 2*deep) {
		p.Depth = deep
	}
	p.Tensor = s.usesTensorCores(t) && p.Rows >= 8
	return p
}

func (s Spec) spreadElimination(lanes int) tile.Plan {
	if s.Op == Getrf {
		s.Size = Order(s.order(), 0)
	}
	// Pivoting favours a row to a lane. A triangle, and the whole rows that an inverse updates, fill a square better.
	p := Widen(tile.Plan{Rows: 1, Cols: 1}, lanes, s.N)
	if s.isTriangular() && lanes > 4 || s.Op.family == gaussJordan && s.N > 16 {
		p = squareGrid(tile.Plan{Rows: 1, Cols: 1}, lanes)
	}
	for s.N > ir.SubgroupSize*p.Cols && p.Rows > 2*p.Cols {
		p.Rows, p.Cols = p.Rows/2, 2*p.Cols
	}
	p.Stage, p.Shared, p.Unroll = s.N > 8, s.N > 8 && !s.isTriangular(), p.Cols > 1 && s.N <= 24
	if s.weight(p) > 1 {
		return s.lightened(p)
	}
	return p
}

// squareGrid widens a grid to the given lanes, along its shorter side.
func squareGrid(p tile.Plan, lanes int) tile.Plan {
	for lanesOf(p) < lanes {
		p = widened(p)
	}
	return p
}
