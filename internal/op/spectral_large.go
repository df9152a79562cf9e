package op

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// The kernels of Spectral keep their arrays in memory, so they also take orders at which IsLarge holds. The engine
// chooses them there if they are faster.

// MaxIterativeOrder is the largest order, or shorter side, of such a kernel. At twice that an H100 is no faster than the
// cores of its host, and a launch can take seconds.
const MaxIterativeOrder = 256

// CanIterate reports whether a kernel takes the size, for an operation of Spectral.
func (o *Operation) CanIterate(s Size) bool {
	return min(s.M, s.N) <= MaxIterativeOrder && max(s.M, s.N) <= MaxSide
}

// largeArrayPlan returns the plan for a shorter side above MaxOrder.
func (s Spec) largeArrayPlan(t tile.Target, rows []planRow) tile.Plan {
	if !t.IsGPU() || s.order() <= stretchedOrder {
		return rows[slices.IndexFunc(rows, func(row planRow) bool { return row.order >= MaxOrder })].plan
	}
	// A lane for each row, and longer strips where there are registers for them.
	p := tile.Plan{Rows: ir.SubgroupSize, Cols: MaxIterativeOrder / ir.SubgroupSize, Memory: true, Strip: 8}
	if len(s.Op.Outputs) == 1 && !s.DType.IsComplex() {
		p.Strip = 16
	}
	return p
}
