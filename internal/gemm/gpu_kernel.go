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

// setDivisor sets two parameters: d, and its reciprocal in 32 bits.
func setDivisor(args *ir.Args, param, d int) { setParams(args, param, d, min(1<<32/d, 1<<32-1)) }

// divide divides an I32 that is not negative by a divisor among the parameters.
func (w writer) divide(x ir.Value, param int) (quotient, remainder ir.Value) {
	d := w.Cast(ir.I32, w.Param(param))
	quotient = w.Do(ir.MulWords, x, w.Cast(ir.I32, w.Param(param+1)))
	short := w.Do(ir.Le, d, w.Do(ir.Sub, x, w.Do(ir.Mul, quotient, d)))
	quotient = w.Do(ir.Select, short, w.with(ir.Add, quotient, 1), quotient)
	return quotient, w.Do(ir.Sub, x, w.Do(ir.Mul, quotient, d))
}

// shape says how a GPU's block makes its tile of C.
type shape struct {
	Rows, Cols         int // of the tile
	TeamRows, TeamCols int // of a subgroup's part
	// The factors pass through shared memory in slabs of Depth terms, of which Stages are there or on their way.
	Depth, Stages int
	// Blocks is how many must fit in the registers of a multiprocessor.
	Blocks int
	Tensor bool
}

func (s shape) lanes() int { return s.Rows / s.TeamRows * s.Cols / s.TeamCols * ir.SubgroupSize }

// blockKernel makes one tile of C in each block of a GPU, from one run of terms.
type blockKernel struct {
	arithmetic
	shape
	// A and B say whether the terms of each factor are adjacent in memory, rather than its rows or columns.
	A, B reach
	// Strided says that nothing is exactly adjacent. Otherwise the elements of C's rows are, too.
	Strided    bool
	ConjugateB bool
}

// reach says how a factor is copied to shared memory.
type reach struct {
	// Deep says that its terms are adjacent in memory. Otherwise its lines are: the rows of A, or the columns of B.
	Deep bool
	// Paired says that two elements that are adjacent can be copied at once.
	Paired bool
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
	const fileWords = 1 << 16
	w := &blockWriter{writer: newWriter("blocks", k.arithmetic, k.lanes(), 1), k: k}
	w.LimitRegisters(fileWords / k.Blocks / k.lanes())
	w.lane = w.Position(ir.Lane, ir.I32)
	rest, down := w.divide(w.Cast(ir.I32, w.Position(ir.First, ir.I64)), paramHeight)
	rest, across := w.divide(rest, paramAcross)
	rest, band := w.divide(rest, paramBands)
	w.matrix, w.run = w.divide(rest, paramRuns)
	w.i = w.with(ir.Mul, w.Do(ir.Add, w.Do(ir.Mul, band, w.size(paramHeight)), down), k.Rows)
	w.j = w.with(ir.Mul, across, k.Cols)

	corner := w.Do(ir.Sub, w.j, w.i)
	touched := w.all(w.Do(ir.Lt, w.i, w.size(paramRows)),
		w.Do(ir.Lt, w.size(paramLow), w.with(ir.Add, corner, k.Cols)), w.Do(ir.Lt, w.with(ir.Sub, corner, k.Rows), w.size(paramHigh)))
	w.If(ir.Block, touched, func() {
		t := w.newTeam()
		w.eachSlab(t.addSlab)
		w.update(t)
	})
	return w.Finish()
}

// size returns a parameter as an I32.
func (w writer) size(param int) ir.Value { return w.Cast(ir.I32, w.Param(param)) }

// eachSlab calls body for each slab of the block's run, once it is on the shelves. Later slabs are on their way meanwhile.
func (w *blockWriter) eachSlab(body func(a, b shelf)) {
	k := w.k
	a, b := k.shelves()
	a.writer, b.writer = w.writer, w.writer
	stageReals := a.reals() + b.reals()
	w.Reserve(ir.Shared, k.Stages*stageReals*w.real.Size())

	first := w.Do(ir.Mul, w.run, w.size(paramRun))
	terms := w.Do(ir.Min, w.size(paramRun), w.Do(ir.Sub, w.size(paramTerms), first))
	fetchA := a.fetcher(w, w.i, w.size(paramRows), first)
	fetchB := b.fetcher(w, w.j, w.size(paramCols), first)
	fetch := func(stage, p ir.Value) {
		fetchA(stage, p, terms)
		fetchB(stage, p, terms)
	}
	// The first slabs are fetched by a loop too, which keeps the code short.
	ahead := (k.Stages - 1) * k.Depth
	w.For(w.Int(ir.I32, 0), w.Int(ir.I32, int64(k.Stages-1)), 1, func(n ir.Value) {
		w.If(ir.Block, w.with(ir.Ne, n, 0), func() { w.Await(k.Stages) })
		fetch(w.with(ir.Mul, n, stageReals), w.with(ir.Mul, n, k.Depth))
	})
	reading, filling := w.NewVar(w.Int(ir.I32, 0)), w.NewVar(w.Int(ir.I32, int64((k.Stages-1)*stageReals)))
	w.For(w.Int(ir.I32, 0), terms, k.Depth, func(p ir.Value) {
		w.Await(k.Stages - 2)
		w.Barrier(ir.Block)
		fetch(w.Get(filling), w.with(ir.Add, p, ahead))
		stage := w.Get(reading)
		a.stage, b.stage = stage, stage
		body(a, b)
		next := w.with(ir.Add, stage, stageReals)
		w.Set(filling, stage)
		w.Set(reading, w.Do(ir.Select, w.with(ir.Lt, next, k.Stages*stageReals), next, w.Int(ir.I32, 0)))
	})
	w.Await(0)
}

// update adds the team's sums to C. It loads many elements before it stores any, so that their waits overlap.
func (w *blockWriter) update(t *team) {
	const groupWords = 64
	type element struct {
		at  ir.Access
		c   number
		sum sum
	}
	var group []element
	flush := func() {
		for _, e := range group {
			w.Store(e.at, w.updated(w.coefficient(paramBeta), e.c, w.get(e.sum))...)
		}
		group = nil
	}
	adds := w.adds()
	row0, col0 := w.Do(ir.Add, w.i, t.down.first), w.Do(ir.Add, w.j, t.across.first)
	start := w.Do(ir.Add, w.strides(w.matrix, batchStride, bufferC), w.Do(ir.Mul, w.Cast(ir.I64, w.run), w.Param(paramRunStride)))
	step := w.step(colStride+bufferC, true)
	start = w.Do(ir.Add, start, w.Do(ir.Mul, w.Cast(ir.I64, col0), step))
	for r, sums := range t.sums {
		row := w.with(ir.Add, row0, t.down.offsets[r])
		first, end := w.columns(row)
		end = w.Do(ir.Select, w.Do(ir.Lt, row, w.size(paramRows)), end, w.Int(ir.I32, 0))
		first, end = w.Do(ir.Sub, first, col0), w.Do(ir.Sub, end, col0)
		for c, s := range sums {
			col := w.Int(ir.I32, int64(t.across.offsets[c]))
			at := w.global(bufferC, w.Do(ir.Add, start, w.strides(row, rowStride, bufferC)), w.Do(ir.Mul, w.Cast(ir.I64, col), step), 0)
			at.Mask, at.Aligned = w.all(w.Do(ir.Le, first, col), w.Do(ir.Lt, col, end)), w.parts == 2 && !w.k.Strided
			old := at
			old.Mask = w.all(at.Mask, adds)
			group = append(group, element{at, w.load(old), s})
		}
		if len(group)*w.DType.Size() >= 4*groupWords/min(w.k.Blocks, 2) {
			flush()
		}
	}
	flush()
}

// adds returns whether β is not 0.
func (w writer) adds() ir.Value {
	return w.with(ir.Ne, w.Do(ir.Or, w.Param(paramBeta), w.Param(paramBeta+1)), 0)
}

// step returns a stride, which is a constant if it is between adjacent elements.
func (w *blockWriter) step(param int, adjacent bool) ir.Value {
	if adjacent && !w.k.Strided {
		return w.long(w.parts)
	}
	return w.Param(param)
}
