package gemm

import (
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// The parameters of blockKernel. A block's number counts, from the slowest to the fastest: matrices, runs of terms,
// bands of tiles, columns of tiles, and the rows of tiles in a band. Bands keep the blocks that run together on
// few rows and columns, which then stay in the cache. Each count is a divisor, and takes two parameters.
const (
	paramRuns = ownParams + 2*iota
	paramBands
	paramAcross
	paramHeight
	// paramRun is the number of terms in a run, and paramRunStride the distance between the results of two in bufferC.
	paramRun
	paramRunStride = paramRun + 1
)

// shape says how a GPU's block makes its tile of C.
type shape struct {
	Rows, Cols         int // of the tile
	TeamRows, TeamCols int // of a subgroup's part
	// The factors pass through shared memory in slabs of Depth terms, of which Stages are there or on their way.
	Depth, Stages int
	// Spread is the number of steps between which the copies of a slab start.
	Spread int
	// Blocks is how many must fit in the registers of a multiprocessor.
	Blocks int
	Tensor bool
}

func (s shape) stepTerms() int {
	if s.Tensor {
		return tileTerms
	}
	return 1
}

func (s shape) lanes() int { return s.Rows / s.TeamRows * s.Cols / s.TeamCols * ir.SubgroupSize }

// registers returns how many a lane can have.
func (s shape) registers() int { return min(256, 1<<16/s.Blocks/s.lanes()) }

// blockKernel makes one tile of C in each block of a GPU, from one run of terms.
type blockKernel struct {
	arithmetic
	shape
	// DeepA and DeepB say that the terms of a factor are adjacent in memory. Otherwise its lines are: the rows of A,
	// or the columns of B. Paired says that two such elements can be copied at once.
	DeepA, DeepB, Paired bool
	// Strided allows any strides. Otherwise those, and the elements of C's rows, are exactly adjacent and aligned,
	// and no stride is above nearStride.
	Strided    bool
	ConjugateB bool
}

type blockWriter struct {
	writer
	k    blockKernel
	lane ir.Value
	// The first row and column of the tile, and the run.
	i, j, matrix, run ir.Value
}

// Generate writes the kernel.
func (k blockKernel) Generate(tile.Target) (*ir.Program, error) {
	w := &blockWriter{writer: newWriter("blocks", k.arithmetic, k.lanes(), 1), k: k}
	w.LimitRegisters(k.registers())
	w.lane = w.Position(ir.Lane, ir.I32)
	rest, down := w.divide(w.Cast(ir.I32, w.Position(ir.First, ir.I64)), paramHeight)
	rest, across := w.divide(rest, paramAcross)
	rest, band := w.divide(rest, paramBands)
	w.matrix, w.run = w.divide(rest, paramRuns)
	w.i = w.with(ir.Mul, w.Do(ir.Add, w.Do(ir.Mul, band, w.size(paramHeight)), down), k.Rows)
	w.j = w.with(ir.Mul, across, k.Cols)

	corner := w.Do(ir.Sub, w.j, w.i)
	least, most := w.with(ir.Sub, corner, k.Rows-1), w.with(ir.Add, corner, k.Cols-1)
	touched := w.all(w.Do(ir.Lt, w.i, w.size(paramRows)), w.Do(ir.Le, w.size(paramLow), most), w.Do(ir.Le, least, w.size(paramHigh)))
	w.If(ir.Block, touched, func() {
		t := w.newTeam()
		w.eachStep(t.addStep)
		whole := w.all(w.Do(ir.Le, w.with(ir.Add, w.i, k.Rows), w.size(paramRows)), w.Do(ir.Le, w.with(ir.Add, w.j, k.Cols), w.size(paramCols)),
			w.Do(ir.Le, w.size(paramLow), least), w.Do(ir.Le, most, w.size(paramHigh)))
		w.If(ir.Block, whole, func() { t.update(false) })
		w.If(ir.Block, w.Do(ir.Not, whole), func() { t.update(true) })
	})
	return w.Finish()
}

// eachStep calls body with the shelves of every slab of the block's run, and the first term of each step in it.
// Between the steps it starts the copies of a later slab.
func (w *blockWriter) eachStep(body func(a, b *shelf, p int)) {
	k := w.k
	a, b := k.shelves()
	a.writer, b.writer = w.writer, w.writer
	stageReals := a.reals() + b.reals()
	w.Reserve(ir.Shared, k.Stages*stageReals*w.real.Size())

	first := w.Do(ir.Mul, w.run, w.size(paramRun))
	terms := w.Do(ir.Min, w.size(paramRun), w.Do(ir.Sub, w.size(paramTerms), first))
	fetchA := a.fetcher(w, w.i, w.size(paramRows), first)
	fetchB := b.fetcher(w, w.j, w.size(paramCols), first)
	fetch := func(stage, p ir.Value) []func() { return append(fetchA(stage, p, terms), fetchB(stage, p, terms)...) }
	// The first slabs are fetched by a loop too, which keeps the code short.
	ahead := (k.Stages - 1) * k.Depth
	w.For(w.Int(ir.I32, 0), w.Int(ir.I32, int64(k.Stages-1)), 1, func(n ir.Value) {
		w.If(ir.Block, w.with(ir.Ne, n, 0), func() { w.Await(k.Stages) })
		for _, start := range fetch(w.with(ir.Mul, n, stageReals), w.with(ir.Mul, n, k.Depth)) {
			start()
		}
	})
	reading, filling := w.NewVar(w.Int(ir.I32, 0)), w.NewVar(w.Int(ir.I32, int64((k.Stages-1)*stageReals)))
	w.For(w.Int(ir.I32, 0), terms, k.Depth, func(p ir.Value) {
		w.Await(k.Stages - 2)
		w.Barrier(ir.Block)
		copies, stage := fetch(w.Get(filling), w.with(ir.Add, p, ahead)), w.Get(reading)
		a.stage, b.stage = stage, stage
		share := ceilDiv(len(copies), min(k.Spread, k.Depth/k.stepTerms()))
		for p := 0; p < k.Depth; p += k.stepTerms() {
			body(&a, &b, p)
			for n := min(share, len(copies)); n > 0; n, copies = n-1, copies[1:] {
				copies[0]()
			}
		}
		next := w.with(ir.Add, stage, stageReals)
		w.Set(filling, stage)
		w.Set(reading, w.Do(ir.Select, w.with(ir.Lt, next, k.Stages*stageReals), next, w.Int(ir.I32, 0)))
	})
	w.Await(0)
}

// step returns a stride, which is a constant if it is between adjacent elements.
func (w *blockWriter) step(param int, adjacent bool) ir.Value {
	if adjacent && !w.k.Strided {
		return w.long(w.parts)
	}
	return w.Param(param)
}

// near returns the element that lies a few steps along two axes from index. Unless the kernel is Strided, the
// distance fits 32 bits, which saves instructions.
func (w *blockWriter) near(buffer int, index, m, mStride, n, nStride ir.Value) ir.Access {
	if w.k.Strided {
		return w.global(buffer, index, w.Do(ir.Add, w.times(m, mStride), w.times(n, nStride)), 0)
	}
	first, second := w.Do(ir.Mul, m, w.Cast(ir.I32, mStride)), w.Do(ir.Mul, n, w.Cast(ir.I32, nStride))
	if _, known := w.Constant(second); !known {
		first, second = second, first
	}
	known, _ := w.Constant(second)
	return w.global(buffer, index, first, int(known))
}
