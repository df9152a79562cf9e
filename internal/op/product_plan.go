package op

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// order returns the longest side of a matrix that the kernel holds.
func (s Spec) order() int {
	if s.Op.IsProduct() {
		return max(s.M, s.Sides)
	}
	return max(s.M, s.N)
}

func (s Spec) usesTensorCores(t tile.Target) bool {
	return t.TensorCores && s.DType.Real() == array.F64 && !s.Options.Has(Reproducible) && s.Op.IsProduct() && s.Op != CovInv
}

// productPlan adapts the table's plan, which was timed with square factors or a few samples a variable.
func (s Spec) productPlan(t tile.Target, rows []planRow) tile.Plan {
	if s.order() > MaxOrder && t.IsGPU() {
		p := stretchedGrid
		p.Depth = 16
		return p
	}
	i := slices.IndexFunc(rows, func(row planRow) bool { return row.order >= min(s.order(), MaxOrder) })
	p := rows[i].plan
	p.Tensor = p.Tensor && s.usesTensorCores(t)
	if longer := s.N == tile.ManyColumns || s.N > s.order(); longer && t.IsGPU() && !s.Op.IsCovariance() {
		const depth = 16
		for p.Depth = max(p.Depth, depth); !s.carries(p, depth); {
			p = widened(p)
		}
	}
	return p
}

func (s Spec) cpuProductCandidates(t tile.Target) (plans []tile.Plan) {
	n, depths := s.order(), []int{32, 128}
	if n <= 8 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1})
	}
	if n <= 4 {
		plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Pair: true})
	}
	if n <= 16 {
		depths = []int{64}
	}
	// A tile's sums, the terms for one of its rows and one more must fit in the registers.
	room := t.Registers * s.DType.Real().Size() / s.DType.Size()
	for _, width := range []int{2, 3, 4, 6} {
		height := min((room-1)/width-1, 4)
		for _, depth := range depths {
			if height >= 2 && width <= max(n, 2) {
				plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Panel: width, Strip: height, Depth: depth})
			}
		}
	}
	return append(plans, s.alongCandidates(t)...)
}

// alongCandidates returns the plans whose tiles have vectors for columns.
func (s Spec) alongCandidates(t tile.Target) (plans []tile.Plan) {
	n := s.order()
	line := n * s.DType.Size()
	if s.DType.IsComplex() || s.Op.IsCovariance() || line < tile.ShortestLine {
		return nil
	}
	for width := 2; width <= min(max(line/t.VectorBytes, 2), 4); width++ {
		tallest := min((t.Registers-1-width)/width, n, 8)
		for _, height := range slices.Compact([]int{min(tallest, 4), tallest}) {
			plans = append(plans, tile.Plan{Rows: 1, Cols: 1, Panel: width, Strip: height, Depth: 64, Along: true})
		}
	}
	return plans
}

// carries reports whether the grid has lanes enough to fetch a slab of the given depth ahead.
func (s Spec) carries(p tile.Plan, depth int) bool {
	const mostWords = 32 // of a factor, in a lane
	if s.N != tile.ManyColumns {
		depth = min(depth, s.N)
	}
	return s.order()*depth*s.DType.Size()/4 <= mostWords*p.Rows*p.Cols
}

// widened returns the next grid, which has twice the lanes.
func widened(p tile.Plan) tile.Plan {
	if p.Cols < p.Rows {
		p.Cols *= 2
	} else {
		p.Rows *= 2
	}
	return p
}

// productGrids returns the smallest grids that have room for the sums, and carry a slab of the given depth.
// It adds some that take a large product in parts.
func (s Spec) productGrids(depth int) (grids []tile.Plan) {
	const mostGrids, wholeFile = 4, 256
	held, mostLanes := Spec{Op: s.Op, DType: s.DType, Size: Order(s.order(), 0)}, 2*wholeFile
	if s.Op == CovInv {
		mostLanes = wholeFile // as for spdinv
	}
	for p := (tile.Plan{Rows: 1, Cols: 1}); p.Rows*p.Cols <= mostLanes && len(grids) < mostGrids; p = widened(p) {
		lanes, mostWords := p.Rows*p.Cols, 136
		if lanes >= wholeFile {
			mostWords = 200
		}
		if held.words(p.Rows, p.Cols) <= mostWords && s.carries(p, depth) || lanes == mostLanes {
			grids = append(grids, p)
		}
	}
	// In parts, a large product leaves registers for another block, or at least needs no more than there are.
	for _, p := range []tile.Plan{{Rows: 16, Cols: 8}, {Rows: 16, Cols: 16}} {
		if words := held.words(p.Rows, p.Cols); words > 72 && !s.Op.IsCovariance() {
			if p.Parts = 2; words > 2*128 {
				p.Parts = 4
			}
			grids = append(grids, p)
		}
	}
	return grids
}

func (s Spec) gpuProductCandidates(t tile.Target) (plans []tile.Plan) {
	const tiny, small = 8, 16
	n, depths := s.order(), []int{16, 32}
	if !s.Op.IsCovariance() && n <= small {
		depths = depths[:1]
	} else if s.DType == array.C128 {
		depths = []int{8, 16}
	}
	for _, p := range s.productGrids(depths[0]) {
		if n <= tiny && !s.Op.IsCovariance() {
			plans = append(plans, p)
		}
		// A triangle is also stored across, and a small matrix fills few cache lines.
		p.Stage = s.Op.IsCovariance() || n < small
		for _, p.Depth = range depths {
			tensor := p
			if tensor.Tensor = s.usesTensorCores(t) && p.Rows >= 8; tensor.Tensor {
				plans = append(plans, tensor)
			}
			if !tensor.Tensor || p.Depth == depths[0] {
				plans = append(plans, p)
			}
		}
	}
	return plans
}
