package gemm

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// largestTile is a multiple of the sides of all tiles.
const largestTile = 128

// nearStride is the longest with which the reals of a tile are within 31 bits of one another.
const nearStride = 1 << 30 / largestTile

// A plan is a shape, and what it costs on an H100: a multiprocessor makes speed multiplications a nanosecond, and
// takes as long to start and store a tile as for overhead terms.
type plan struct {
	shape
	speed, overhead float64
}

// The plans for each size of element, without and with tensor cores. They are few, since each needs a kernel
// for every combination of layouts.
var (
	fmaPlans = map[int][]plan{
		4: {
			{shape{128, 128, 32, 64, 32, 2, 16, 2, false}, 181, 44},
			{shape{128, 64, 32, 64, 16, 3, 8, 3, false}, 171, 51},
			{shape{32, 32, 16, 32, 16, 3, 1, 8, false}, 125, 38},
		},
		8: {
			{shape{64, 64, 32, 32, 8, 3, 4, 3, false}, 49, 15},
			{shape{32, 32, 16, 16, 16, 3, 1, 4, false}, 42, 16},
		},
		16: {{shape{64, 32, 16, 32, 8, 3, 4, 3, false}, 22, 12}},
	}
	tensorPlans = map[int][]plan{
		8: {
			{shape{128, 128, 64, 32, 32, 3, 8, 1, true}, 240, 184},
			{shape{64, 64, 32, 32, 16, 3, 1, 3, true}, 208, 67},
			{shape{32, 32, 16, 16, 16, 4, 1, 5, true}, 125, 41},
		},
		16: {
			{shape{64, 64, 32, 32, 16, 2, 2, 2, true}, 62, 77},
			{shape{32, 32, 16, 16, 8, 4, 1, 4, true}, 47, 53},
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
		blocks := p.C.Count * runs * p.liveTiles(plan.shape)
		elements := ceilDiv(blocks, l.multiprocessors) * plan.Rows * plan.Cols
		if time := float64(elements) * (float64(min(p.A.Cols, l.run)) + plan.overhead) / plan.speed; time < least {
			least, best = time, plan.shape
		}
	}
	return p.kernelFor(a, best).within(max(l.target.SharedBytes, ir.CommonSharedBytes))
}

// liveTiles counts the tiles of one matrix that meet the part, taking the diagonal to start in the corner.
func (p *Product) liveTiles(s shape) (tiles int) {
	rows, cols, height, width := p.C.Rows, p.C.Cols, s.Rows, s.Cols
	switch p.Part {
	case Whole:
		return ceilDiv(rows, height) * ceilDiv(cols, width)
	case Lower:
		rows, cols, height, width = cols, rows, width, height
	}
	for top := 0; top < min(rows, cols); top += height {
		tiles += ceilDiv(cols, width) - top/width
	}
	return tiles
}

// within shortens the kernel's pipeline until it fits the shared memory.
func (k blockKernel) within(sharedBytes int) blockKernel {
	for k.sharedBytes() > sharedBytes {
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
	k.DeepA, k.DeepB = p.A.order() == alongRows, p.B.order() == alongColumns
	k.Paired = s.Tensor && p.DType == array.F64 && !k.Strided && p.A.hasPairs() && p.B.hasPairs()
	return k
}

// hasPairs reports whether all elements of f64 matrices that have an order lie in aligned pairs.
func (m *Matrix) hasPairs() bool {
	l := m.Layout
	if m.order() == alongColumns {
		l = l.Transposed()
	}
	return m.Addr%vectorBytes == 0 && (l.Cols|l.Row|l.Batch)%2 == 0
}
