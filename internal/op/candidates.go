package op

import (
	"slices"

	"github.com/manymat/manymat/internal/tile"
)

// Candidates returns the plans that are worth timing on the target. There is at least one, and all
// are valid.
func (s Spec) Candidates(t tile.Target) []tile.Plan {
	switch {
	case s.Share.IsShort():
		return s.shortCandidates(t)
	case s.Op.Reflects():
		return s.blockCandidates(t)
	case s.Op.IsProduct() && t.IsGPU():
		return s.gpuProductCandidates(t)
	case s.Op.IsProduct():
		return s.cpuProductCandidates(t)
	case s.Op.Iterative() && t.IsGPU():
		return s.gpuArrayCandidates()
	case s.Op.Iterative():
		return s.cpuArrayCandidates()
	case t.IsGPU():
		return s.gpuCandidates()
	}
	return s.cpuCandidates(t)
}

func (s Spec) isTriangular() bool {
	return s.Op.family == cholesky || s.Op.family == sweep || s.Op.IsCovariance()
}

func (s Spec) cpuCandidates(t tile.Target) []tile.Plan {
	var plans []tile.Plan
	if s.N <= 12 || s.N <= 16 && !s.DType.IsComplex() {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1})
	}
	if s.N <= 6 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Pair: true})
	}
	// A strip's multipliers and its running sums must fit in the registers.
	room := t.Registers * s.DType.Real().Size() / s.DType.Size()
	for _, panel := range []int{2, 3, 4, 6, 8} {
		strip := min(room/(panel+1), 4)
		if strip > 0 && 2*panel <= max(s.N, 4) {
			plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Panel: panel, Strip: strip})
		}
	}
	return plans
}

// words returns how many 32-bit registers a lane of the grid needs for its part of the matrix.
func (s Spec) words(rows, cols int) int {
	slots := 0
	for i := 0; i < s.N; i += rows {
		width := s.N
		if s.isTriangular() {
			width = min(i+rows, s.N)
		}
		slots += (width + cols - 1) / cols
	}
	return slots * s.DType.Size() / 4
}

// A lane holds up to mostWords of a matrix without spilling. More than mostLanes bring no more registers.
const mostWords, mostLanes = 200, 256

// mostCode is the codeSize that NVIDIA's compiler gets through in one to two seconds.
const mostCode = 10000

// codeSize estimates the instructions of a factorization on a grid. A step is written out once for
// each column of slots.
func (s Spec) codeSize(p tile.Plan) int {
	updates := s.words(p.Rows, p.Cols) * 4 / s.DType.Size()
	if s.DType.IsComplex() {
		updates *= 4
	}
	return (s.N + p.Cols - 1) / p.Cols * (updates + 150 + 30*((s.N+p.Rows-1)/p.Rows))
}

// gpuGrids returns the smallest grids that hold the matrix: few lanes have the least to exchange.
func (s Spec) gpuGrids() []tile.Plan {
	const mostGrids = 6
	var grids []tile.Plan
	for rows := 1; rows <= 32 && rows < 2*s.N; rows *= 2 {
		for cols := 1; cols <= rows && rows*cols <= mostLanes; cols *= 2 {
			// Pivoting favours tall grids, unless they overhang the matrix; a triangle fills square ones better.
			shaped := cols <= max(rows/2, 1) || rows >= 16 || rows >= 4 && s.N%(2*rows) != 0
			if s.isTriangular() {
				shaped = rows <= 4*cols || rows <= 8
			}
			p := tile.Plan{Rows: rows, Cols: cols, Stage: true}
			fits := s.words(rows, cols) <= mostWords && s.N <= 32*cols && (s.isTriangular() || s.codeSize(p) <= mostCode)
			// The largest grids spill or park what does not fit.
			if shaped && (fits || rows*cols == mostLanes) {
				grids = append(grids, p)
			}
		}
	}
	slices.SortStableFunc(grids, func(p, q tile.Plan) int { return lanesOf(p) - lanesOf(q) })
	fewest := lanesOf(grids[0])
	grids = slices.DeleteFunc(grids, func(p tile.Plan) bool { return lanesOf(p) > 4*fewest })
	return grids[:min(len(grids), mostGrids)]
}

func (s Spec) gpuCandidates() []tile.Plan {
	var plans []tile.Plan
	add := func(p tile.Plan) {
		// Longer code than this no longer stays in the instruction cache. One column is always unrolled.
		if p.Cols > 1 && s.N <= 24 {
			plans = append(plans, tile.Plan{Rows: p.Rows, Cols: p.Cols, Stage: true, Shared: p.Shared, Unroll: true})
		}
		plans = append(plans, p)
		plans = append(plans, s.thrifty(p)...)
	}
	for _, p := range s.gpuGrids() {
		// Shuffles take a word at a time, and need a select for each row of slots.
		pivots := !s.isTriangular() && p.Rows > 1
		if !pivots || p.Cols == 1 || s.N <= 16 || s.DType.Size() == 4 {
			add(p)
		}
		if p.Shared = true; pivots && s.N > 12 {
			add(p)
		}
	}
	return plans
}

// thrifty returns the forms of a large grid that need fewer registers: to spill less, or to let another block run.
func (s Spec) thrifty(p tile.Plan) []tile.Plan {
	words, lanes := s.words(p.Rows, p.Cols), p.Rows*p.Cols
	parked := p
	parked.Parked = (3*ceilDiv(s.N, p.Cols) + 4) / 8
	switch {
	case lanes < mostLanes/2 || words <= 72:
	case words <= 104:
		p.Registers = 128
		return []tile.Plan{p}
	case words <= 136 && lanes < mostLanes:
		p.Registers = 168
		return []tile.Plan{p}
	case words <= 136 && !s.isTriangular():
		parked.Registers = 128
		return []tile.Plan{parked}
	case words > mostWords-10 && lanes == mostLanes:
		// Staging needs registers too, and large elements coalesce well enough.
		unstaged := parked
		p.Stage, unstaged.Stage = false, false
		return []tile.Plan{p, parked, unstaged}
	}
	return nil
}
