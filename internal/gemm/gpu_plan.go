package gemm

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// largestTile is a multiple of the sides of all tiles.
const largestTile = 256

// nearStride is the longest with which the reals of a tile are within 31 bits of one another.
const nearStride = 1 << 30 / largestTile

// A plan is a shape, and the share of a multiprocessor's peak that it reaches on long runs.
type plan struct {
	shape
	speed float64
}

// The plans for each size of element, without and with tensor cores.
var (
	fmaPlans = map[int][]plan{
		4: {
			{shape{128, 128, 32, 64, 16, 3, 2, false, 2}, 0.7},
			{shape{64, 64, 32, 32, 16, 3, 4, false, 2}, 0.55},
			{shape{32, 32, 16, 32, 16, 3, 8, false, 2}, 0.35},
		},
		8: {
			{shape{64, 64, 32, 32, 16, 2, 3, false, 2}, 0.7},
			{shape{32, 32, 16, 16, 16, 3, 4, false, 2}, 0.4},
		},
		16: {
			{shape{64, 32, 16, 32, 8, 3, 3, false, 2}, 0.7},
			{shape{32, 16, 8, 16, 8, 3, 4, false, 2}, 0.4},
		},
	}
	tensorPlans = map[int][]plan{
		8: {
			{shape{128, 64, 64, 32, 16, 3, 2, true, 2}, 0.8},
			{shape{64, 64, 32, 32, 16, 3, 3, true, 2}, 0.7},
			{shape{32, 32, 16, 16, 16, 4, 5, true, 2}, 0.35},
		},
		16: {
			{shape{64, 64, 32, 32, 8, 3, 2, true, 2}, 0.8},
			{shape{32, 32, 16, 16, 8, 4, 4, true, 2}, 0.5},
		},
	}
)

// choose returns the kernel that is likely to be fastest. All give the same bits.
func (l *launcher) choose(p *Product, a arithmetic, runs int) blockKernel {
	plans := fmaPlans[p.DType.Size()]
	if l.target.TensorCores && p.DType.Real() == array.F64 && !p.Reproducible {
		plans = tensorPlans[p.DType.Size()]
	}
	least, best := math.Inf(1), shape{}
	for _, plan := range plans {
		blocks := p.C.Count * runs * ceilDiv(p.C.Rows, plan.Rows) * ceilDiv(p.C.Cols, plan.Cols)
		if p.Part != Whole {
			blocks = ceilDiv(blocks, 2)
		}
		if time := float64(ceilDiv(blocks, l.multiprocessors)*plan.Rows*plan.Cols) / plan.speed; time < least {
			least, best = time, plan.shape
		}
	}
	k := p.kernelFor(a, best)
	for k.sharedBytes() > max(l.target.SharedBytes, ir.CommonSharedBytes) {
		if k.Stages > 2 {
			k.Stages--
		} else {
			k.Depth /= 2
		}
	}
	return k
}

// kernelFor returns a kernel for the product's layouts.
func (p *Product) kernelFor(a arithmetic, s shape) blockKernel {
	k := blockKernel{arithmetic: a, shape: s, ConjugateB: p.conjugatesB()}
	k.Strided = !p.C.adjacent() || p.A.order() == scattered || p.B.order() == scattered ||
		(p.C.Addr|p.A.Addr|p.B.Addr)%uint64(p.DType.Size()) != 0
	for _, m := range [...]*Matrix{&p.C, &p.A, &p.B} {
		k.Strided = k.Strided || m.Rows > 1 && abs(m.Row) > nearStride || m.Cols > 1 && abs(m.Col) > nearStride
	}
	k.A.Deep, k.B.Deep = p.A.order() == alongRows, p.B.order() == alongColumns
	return k
}
