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
	return t.TensorCores && s.DType.Real() == array.F64 && !s.Options.Has(Reproducible) && s.Op != CovInv
}

// productPlan adapts the table's plan, which was timed with square factors or a few samples a variable.
func (s Spec) productPlan(t tile.Target) tile.Plan {
	rows := planRows(s.planKey(t))
	i := slices.IndexFunc(rows, func(row planRow) bool { return row.order >= s.order() })
	if i < 0 {
		return s.Candidates(t)[0]
	}
	p := rows[i].plan
	p.Tensor = p.Tensor && s.usesTensorCores(t)
	if s.N == tile.ManyColumns && t.IsGPU() && !s.Op.IsCovariance() {
		p.Depth = max(p.Depth, 16)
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
	return plans
}

// productGrids returns the smallest grids whose lanes have room for their sums, and for their part of a slab
// of the given depth.
func (s Spec) productGrids(depth int) (grids []tile.Plan) {
	const mostGrids, mostSlabWords, wholeFile = 4, 32, 256
	n, mostLanes := s.order(), 2*wholeFile
	if s.Op == CovInv {
		mostLanes = wholeFile // as for spdinv
	}
	held, slabWords := Spec{Op: s.Op, DType: s.DType, Size: Order(n, 0)}, n*depth*s.DType.Size()/4
	if !s.Op.IsCovariance() {
		slabWords = n * min(n, depth) * s.DType.Size() / 4
	}
	for p := (tile.Plan{Rows: 1, Cols: 1}); p.Rows*p.Cols <= mostLanes && len(grids) < mostGrids; {
		lanes, mostWords := p.Rows*p.Cols, 136
		if lanes >= wholeFile {
			mostWords = 200
		}
		if held.words(p.Rows, p.Cols) <= mostWords && slabWords <= mostSlabWords*lanes || lanes == mostLanes {
			grids = append(grids, p)
		}
		if p.Cols < p.Rows {
			p.Cols *= 2
		} else {
			p.Rows *= 2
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
