package gemm

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// GPU is where OnGPU enqueues its work.
type GPU interface {
	// Launch enqueues a kernel, which does about the given number of operations.
	Launch(k Kernel, args *ir.Args, flops float64)
	// Reserve returns workspace, aligned to 16 bytes, which lasts until the product is done.
	Reserve(bytes int) uint64
}

const (
	// launchSide and launchElements keep the numbers of a launch within 32 bits.
	launchSide, launchElements = 1 << 20, 1 << 30
	// These bound the runs that are summed side by side.
	mostRuns, mostWorkBytes = 512, 16 << 20
)

// OnGPU enqueues the product. Its workspace has at most the given number of elements for each matrix.
func (p *Product) OnGPU(g GPU, t tile.Target, multiprocessors, workspace int) {
	if p.isEmpty() {
		return
	}
	q := *p
	if !q.C.adjacent() && abs(q.C.Row) < abs(q.C.Col) {
		q.transpose()
	}
	l := launcher{GPU: g, target: t, multiprocessors: multiprocessors, arithmetic: q.arithmetic(), run: q.runLength(multiprocessors)}
	runs := min(ceilDiv(q.A.Cols, l.run), mostRuns, workspace/(q.C.Rows*q.C.Cols), mostWorkBytes/(q.C.Len()*q.DType.Size()))
	if runs > 1 && q.isSmall(multiprocessors, q.C.Count) {
		l.sideBySide(&q, runs)
	} else {
		l.inTurn(&q)
	}
}

func abs(x int) int { return max(x, -x) }

// tileElements is the size of a middling tile.
const tileElements = 64 * 64

// isSmall reports whether the given number of matrices of C are too few elements to keep a GPU busy.
func (p *Product) isSmall(multiprocessors, count int) bool {
	return count*p.C.Rows*p.C.Cols < multiprocessors*tileElements
}

// runLength returns the terms in a run. It does not depend on the size of the batch, so that the bits do not.
func (p *Product) runLength(multiprocessors int) int {
	const (
		leastTerms, leastRun = 512, 128
		thinnest             = 32 // a narrower matrix still takes whole tiles
	)
	if p.Reproducible {
		return shortRun(p.DType)
	}
	if p.A.Cols < leastTerms || !p.isSmall(multiprocessors, 1) {
		return tile.BlockColumns
	}
	// A run is long beside the sides of C, so that a batch, which needs no runs, loses little by them.
	elements := max(p.C.Rows, thinnest) * max(p.C.Cols, thinnest)
	runs := ceilDiv(2*multiprocessors*tileElements, elements)
	return min(roundUp(max(p.A.Cols/runs, leastRun, 2*int(math.Sqrt(float64(elements)))), leastRun/2), tile.BlockColumns)
}

type launcher struct {
	GPU
	target          tile.Target
	multiprocessors int
	arithmetic
	run  int
	args ir.Args
}

// mostFlops keeps a launch to a fraction of a second, so that a job can be cancelled.
func (l *launcher) mostFlops() int {
	if l.DType.Real() == array.F64 && !l.target.TensorCores { // Such a GPU may have few units for it.
		return 1 << 34
	}
	return 1 << 38
}

// inTurn adds one run after another to C.
func (l *launcher) inTurn(p *Product) {
	elements := min(launchElements, l.mostFlops()/(2*partsOf(p.DType)*partsOf(p.DType)*max(min(l.run, p.A.Cols), 1)))
	cols := min(p.C.Cols, launchSide)
	rows := min(p.C.Rows, launchSide, roundUp(ceilDiv(elements, cols), largestTile))
	count := max(elements/(rows*cols), 1)
	for n := 0; n < p.C.Count; n += count {
		for i := 0; i < p.C.Rows; i += rows {
			for j := 0; j < p.C.Cols; j += cols {
				block := p.matrices(n, count).block(i, j, rows, cols)
				for first := 0; first < max(p.A.Cols, 1) && !block.isEmpty(); first += l.run {
					l.blocks(block.terms(first, l.run), l.arithmetic, 0)
				}
			}
		}
	}
}

// sideBySide sums the given number of runs at once, into the workspace, and then adds those to C.
func (l *launcher) sideBySide(p *Product, runs int) {
	sums := Matrix{Layout: array.RowMajor(p.C.Shape), Addr: l.Reserve(runs * p.C.Len() * p.DType.Size())}
	runStride := p.C.Len() * partsOf(p.DType)
	for first := 0; first < p.A.Cols; first += runs * l.run {
		round := p.terms(first, runs*l.run)
		plain := round
		plain.C, plain.Alpha, plain.Beta = sums, 1, 0
		plain.A.Conjugate, plain.B.Conjugate = false, p.conjugatesB()
		l.blocks(plain, plain.arithmetic(), runStride)

		round.bind(&l.args)
		sums.bind(p.DType, bufferA, &l.args)
		setDivisor(&l.args, paramFoldCols, p.C.Cols)
		setDivisor(&l.args, paramFoldRows, p.C.Rows)
		setParams(&l.args, paramElements, p.C.Len())
		l.args.Count = int64(p.C.Len())
		l.Launch(foldKernel{l.arithmetic}, &l.args, float64(runs*runStride))
	}
}

// blocks launches a block for every tile and run.
func (l *launcher) blocks(p Product, a arithmetic, runStride int) {
	runs := max(ceilDiv(p.A.Cols, l.run), 1)
	l.launchBlocks(&p, l.choose(&p, a, runs), runs, runStride)
}

func (l *launcher) launchBlocks(p *Product, k blockKernel, runs, runStride int) {
	const bandRows = 1024
	down, across := ceilDiv(p.C.Rows, k.Rows), ceilDiv(p.C.Cols, k.Cols)
	bands := ceilDiv(p.C.Rows, bandRows)
	height := ceilDiv(down, bands)
	p.bind(&l.args)
	for i, count := range [...]int{runs, bands, across, height} {
		setDivisor(&l.args, paramRuns+2*i, count)
	}
	setParams(&l.args, paramRun, l.run, runStride)
	l.args.Count = int64(p.C.Count * runs * bands * across * height)
	l.Launch(k, &l.args, p.Flops())
}
