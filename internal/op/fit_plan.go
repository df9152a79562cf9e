package op

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// This file has the plans of the operations that work on a tile.Block.

// streams reports whether the kernel takes its rows a block at a time.
func (s Spec) streams() bool {
	return s.Op.IsFit() && (s.M == tile.ManyRows || s.M >= s.N || s.Options.Has(Ridge))
}

// solves reports whether the kernel also keeps a triangle, and has the SVD in a rare branch.
func (s Spec) solves() bool { return s.Op.IsFit() || s.Op == PInv }

// block returns the size of the matrix that is reflected, whole or in runs of rows, and the number of steps.
// A typical height stands for ManyRows.
func (s Spec) block() (rows, cols, steps int) {
	switch short := min(s.M, s.N); {
	case s.Long:
		return 4 * longRows, s.N + s.window(), s.N
	case s.M == tile.ManyRows:
		return 3 * fewRows, s.N + s.window(), s.N
	case s.streams():
		return s.M, s.N + s.window(), s.N
	case s.solves():
		return max(s.M, s.N), short, short
	case s.Options.Has(Complete):
		return s.M, max(s.M, s.N), short
	default:
		return s.M, s.N, short
	}
}

// timedBlockOrder reports whether the shape is like those that plans are timed on, and at which order.
func (s Spec) timedBlockOrder() (order int, timed bool) {
	rows, cols, steps := s.block()
	order, timed = max(rows, cols), !s.solves() && 3*steps > 2*max(rows, cols)
	if s.streams() {
		order, timed = s.N, s.M > s.N && s.M <= 2*s.N && s.Sides == 1
	} else if s.Op == PInv {
		timed = s.M == s.N
	}
	return order, timed && !s.Options.Has(Reproducible)
}

// blockPlan takes the table's plan for the shapes that were timed, and otherwise the first candidate.
func (s Spec) blockPlan(t tile.Target, rows []planRow) tile.Plan {
	if order, timed := s.timedBlockOrder(); timed {
		for _, row := range rows {
			if order > row.order {
				continue
			}
			if height := row.plan.Height; t.IsGPU() && height > 0 && order < row.order {
				row.plan.Height = ceilDiv(s.M, ceilDiv(s.M, height)) // as many blocks, with the least padding
			}
			return row.plan
		}
	}
	return s.blockCandidates(t)[0]
}

// blockCandidates returns the likeliest first.
func (s Spec) blockCandidates(t tile.Target) (plans []tile.Plan) {
	if s = s.generalized(); s.blockFitsLane() {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Stage: t.IsGPU()})
		if !t.IsGPU() {
			plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Pair: true})
		}
	}
	if t.IsGPU() {
		return append(plans, s.gpuBlockCandidates()...)
	}
	return append(plans, s.cpuBlockCandidates()...)
}

// blockFitsLane reports whether one lane can keep everything in registers, in code that compiles quickly.
func (s Spec) blockFitsLane() bool {
	rows, cols, steps := s.block()
	parts := s.DType.Size() / s.DType.Real().Size()
	if s.solves() {
		return s.Sides != ManySides && steps*steps*parts <= 25 && rows*cols*parts <= 64
	}
	return rows*cols*parts <= 72
}

// heights returns the numbers of rows in a block that are worth trying, of those that are offered. A kernel that
// does not stream has 0.
func (s Spec) heights(offered ...int) (heights []int) {
	switch rows, _, _ := s.block(); {
	case !s.streams():
		return []int{0}
	case s.Options.Has(Reproducible):
		return []int{tile.FixedHeight}
	default:
		for _, height := range offered {
			if height = min(height, rows); !slices.Contains(heights, height) {
				heights = append(heights, height)
			}
		}
		return heights
	}
}

func (s Spec) cpuBlockCandidates() (plans []tile.Plan) {
	rows, cols, _ := s.block()
	for _, height := range s.heights(16, 24, 32, 12, 8) {
		p := tile.Plan{Rows: 1, Cols: 1, Memory: true, Strip: 4, Height: height}
		if p.Unroll = cols <= 9 && cmp.Or(height, rows) <= 32; p.Unroll {
			plans = append(plans, p)
		}
		p.Unroll = false
		plans = append(plans, p)
	}
	return plans
}

func (s Spec) gpuBlockCandidates() []tile.Plan {
	const mostPlans = 7
	if plans := s.blockGrids(); len(plans) > 0 {
		return plans[:min(len(plans), mostPlans)]
	}
	// What no grid holds stays in memory, with a lane to a column.
	_, cols, _ := s.block()
	lanes := min(1<<bits.Len(uint(cols-1)), mostLanes)
	return []tile.Plan{{Rows: min(lanes, ir.SubgroupSize), Cols: max(lanes/ir.SubgroupSize, 1), Memory: true, Strip: 4, Height: s.heights(32)[0]}}
}

// blockGrids returns the grids that hold the block, the cheapest first.
func (s Spec) blockGrids() (plans []tile.Plan) {
	const mostParked = 3
	rows, cols, _ := s.block()
	mostRows := ir.SubgroupSize
	if s.Options.Has(Reproducible) {
		mostRows = tile.FixedWays
	}
	strip := 4
	if s.Sides == ManySides { // whose loops would be slow to compile
		strip = 2
	}
	for down := 1; down <= mostRows && down < 2*rows; down *= 2 {
		for across := 1; down*across <= mostLanes && across < 2*cols; across *= 2 {
			for _, height := range s.heights(rows, (rows+1)/2, (rows+3)/4, 4*down, 8*down, 16*down) {
				p := tile.Plan{Rows: down, Cols: across, Memory: true, Tiled: true, Strip: strip, Height: height}
				p.Stage = s.M != tile.ManyRows && cmp.Or(height, rows) == rows && (down*across == 1 || s.M == s.N && across*s.DType.Size() < 32)
				p.Unroll = max(s.N, cols) <= 9 && rows <= 16
				for down*across == mostLanes && !s.streams() && p.Parked < mostParked && s.blockWords(p) > mostWords+30 {
					p.Parked++
				}
				if s.blockCost(p) > 0 {
					plans = append(plans, p)
				}
			}
		}
	}
	slices.SortStableFunc(plans, func(p, q tile.Plan) int { return cmp.Compare(s.blockCost(p), s.blockCost(q)) })
	return plans
}

// blockWords returns how many 32-bit registers a lane needs for its part of the block, and of another lane's column.
func (s Spec) blockWords(p tile.Plan) int {
	rows, cols, _ := s.block()
	return ceilDiv(cmp.Or(p.Height, rows), p.Rows) * (ceilDiv(cols, p.Cols) - p.Parked + min(p.Cols-1, 1)) * s.DType.Size() / 4
}

// blockCost estimates the instructions that a GPU issues for one matrix on a grid, with penalties for having
// few subgroups to hide latency. It is 0 if the registers do not suffice or the code is too long.
func (s Spec) blockCost(p tile.Plan) float64 {
	const (
		shuffle, stepOverhead, columnOverhead = 3, 70, 10 // instructions
		sharedBytes, fileWords                = 200 << 10, 1 << 16
		enoughLanes, longestCode              = 384, 5000
	)
	rows, cols, steps := s.block()
	lanes, height, words := p.Rows*p.Cols, cmp.Or(p.Height, rows), s.DType.Size()/4
	down, across := ceilDiv(height, p.Rows), ceilDiv(cols, p.Cols)
	held := s.blockWords(p)
	parts := s.DType.Size() / s.DType.Real().Size()
	fma, levels := parts*words, bits.Len(uint(p.Rows))-1

	work, code := 0, 0
	for j := range steps {
		live, later := down, across-j/p.Cols
		if !s.streams() {
			live -= j / p.Rows
		}
		step := stepOverhead + live*(fma+min(p.Cols-1, 1)*shuffle*words) + (later+1)*levels*(shuffle+1)*words + later*(columnOverhead*words+2*live*fma)
		if work += step; p.Unroll || j%p.Cols == 0 || !s.streams() && j%(4*p.Rows) == 0 {
			code += step * parts / words
		}
	}
	if s.Op != QRR && s.Op != Geqrf && !s.streams() {
		code *= 2 // Q is formed
	}
	// The largest grid may spill a little, if the alternative is memory.
	if held > mostWords+30 || held > mostWords-20 && s.streams() || lanes < mostLanes && (held > mostWords-20 || code > longestCode) {
		return 0
	}

	// An access costs a turn for each line of the cache that it touches.
	adjacent := p.Cols * s.DType.Size()
	if p.Stage || cols*s.DType.Size() <= 128 {
		adjacent = max(adjacent, min(lanes*cols, ir.SubgroupSize)*s.DType.Size()/max(cols/p.Cols, 1))
	}
	lines := ceilDiv(ir.SubgroupSize*s.DType.Size(), min(adjacent, 128))
	if p.Stage {
		lines = 3 * words
	}
	work = (work + 4*lines*down*across) * ceilDiv(rows, height)

	resident := fileWords / (held + 50) / lanes
	if s.solves() {
		resident = min(resident, sharedBytes/((steps+1)*(cols+3)*s.DType.Size()))
		work += steps * (stepOverhead + ceilDiv(steps, lanes)*columnOverhead*words)
	}
	work = work * max(code, longestCode) / longestCode
	if s.Long { // such batches are short, and each matrix should have lanes enough
		work *= max(ir.SubgroupSize/lanes, 1)
	}
	return float64(work*lanes) * max(enoughLanes/float64(max(resident, 1)*lanes), 1)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
