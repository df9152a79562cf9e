package gemm

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

const (
	// stripRows is the height of a tile of C on a CPU. With two vectors a row, or four, its sums and their
	// factors just fill 16 or 32 registers.
	stripRows = 6
	lineBytes = 64
)

func lanesOf(t tile.Target, d array.DType) int { return t.VectorBytes / d.Real().Size() }

// panelWidth returns the columns in a tile of C on a CPU.
func panelWidth(t tile.Target, d array.DType) int {
	return t.Registers / 8 / partsOf(d) * lanesOf(t, d)
}

// stripKernel multiplies strips of A, whose rows have adjacent elements, by the panels of a packed B. It keeps a
// tile of C in registers, with the vectors along its rows. The rows of C are a multiple of Rows; the last vector
// of each row may be partly used. It runs as one block.
type stripKernel struct {
	arithmetic
	Rows, Vectors int
	// Adds says that β is not 0.
	Adds bool
	// Strided says that the elements of a row of C are not adjacent. Its buffer's items are then the columns.
	Strided bool
}

type stripWriter struct {
	writer
	stripKernel
	lanes, pitch int // in a vector, and in a row of a panel
}

// Generate writes the kernel.
func (k stripKernel) Generate(t tile.Target) (*ir.Program, error) {
	lanes := lanesOf(t, k.DType)
	w := stripWriter{newWriter("strips", k.arithmetic, lanes, lanes), k, lanes, panelWidth(t, k.DType)}
	w.For(w.long(0), w.Param(paramRows), k.Rows, func(i ir.Value) {
		w.For(w.long(0), w.Param(paramCols), k.Vectors*lanes, func(j ir.Value) { w.tile(i, j) })
	})
	return w.Finish()
}

func (w stripWriter) tile(i, j ir.Value) {
	width, corner := w.Vectors*w.lanes, w.Do(ir.Sub, j, i)
	least, most := w.with(ir.Sub, corner, w.Rows-1), w.with(ir.Add, corner, width-1)
	low, high := w.Param(paramLow), w.Param(paramHigh)
	w.If(ir.Block, w.all(w.Do(ir.Le, low, most), w.Do(ir.Le, least, high)), func() {
		w.prefetch(i, j)
		sums := w.sum(i, j)
		whole := w.all(w.Do(ir.Le, low, least), w.Do(ir.Le, most, high), w.Do(ir.Le, w.with(ir.Add, j, width), w.Param(paramCols)))
		w.If(ir.Block, whole, func() { w.update(i, j, sums, false) })
		w.If(ir.Block, w.Do(ir.Not, whole), func() { w.update(i, j, sums, true) })
	})
}

// prefetch asks for the tile of C, which arrives while the sums are made.
func (w stripWriter) prefetch(i, j ir.Value) {
	for r := 0; r < w.Rows && !w.Strided; r++ {
		start := w.with(ir.Mul, w.offsetInC(i, j, r, 0), w.real.Size())
		for at := 0; at <= w.Vectors*w.lanes*w.parts*w.real.Size(); at += lineBytes {
			w.Prefetch(bufferC, w.with(ir.Add, start, at))
		}
	}
}

func (w stripWriter) sum(i, j ir.Value) [][]sum {
	sums, reals := w.newSums(w.Rows, w.Vectors), w.with(ir.Mul, w.Param(paramTerms), w.parts)
	lane, panel := w.Position(ir.Lane, w.real.Bits()), w.Do(ir.Mul, j, reals)
	w.For(w.long(0), reals, w.parts, func(p ir.Value) {
		b := make([]number, w.Vectors)
		for v := range b {
			for part := range w.parts {
				at := w.global(bufferB, lane, w.Do(ir.Add, panel, w.with(ir.Mul, p, w.pitch)), part*w.pitch+v*w.lanes)
				b[v] = append(b[v], w.Load(at, w.real, 1)...)
			}
		}
		for r := range sums {
			a := w.load(w.global(bufferA, p, w.strides(w.with(ir.Add, i, r), rowStride, bufferA), 0))
			w.addOuter(sums[r:r+1], []number{a}, b, false)
		}
	})
	return sums
}

// offsetInC returns where vector v of row r of a tile starts.
func (w stripWriter) offsetInC(i, j ir.Value, r, v int) ir.Value {
	step := w.long(w.parts)
	if w.Strided {
		step = w.Param(colStride + bufferC)
	}
	return w.Do(ir.Add, w.strides(w.with(ir.Add, i, r), rowStride, bufferC), w.Do(ir.Mul, w.with(ir.Add, j, v*w.lanes), step))
}

func (w stripWriter) update(i, j ir.Value, sums [][]sum, partly bool) {
	integer := w.real.Bits()
	lane := w.Position(ir.Lane, integer)
	for r, row := range sums {
		for v, s := range row {
			at := w.global(bufferC, w.with(ir.Mul, lane, w.parts), w.offsetInC(i, j, r, v), 0)
			if w.Strided {
				at.Item, at.Index = w.Position(ir.OwnItem, integer), ir.None
			}
			if partly {
				first, end := w.columns(w.Cast(integer, w.with(ir.Add, i, r)))
				col := w.Do(ir.Add, lane, w.Cast(integer, w.with(ir.Add, j, v*w.lanes)))
				at.Mask = w.all(w.Do(ir.Le, first, col), w.Do(ir.Lt, col, end))
			}
			var c number
			if w.Adds {
				c = w.load(at)
			}
			w.Store(at, w.updated(w.coefficient(paramBeta), c, w.get(s))...)
		}
	}
}
