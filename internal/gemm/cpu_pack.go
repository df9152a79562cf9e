package gemm

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// order says along which axis the elements of a matrix are adjacent.
type order uint8

const (
	alongRows order = iota
	alongColumns
	scattered
)

func (m *Matrix) order() order {
	switch {
	case m.Col == 1 && m.Cols > 1:
		return alongRows
	case m.Row == 1 || m.Rows == 1:
		return alongColumns
	case m.Cols == 1:
		return alongRows
	}
	return scattered
}

// packKernel copies the matrix in bufferA to bufferC, as a series of panels that each have all the rows and Width
// columns. It fills the last vector of a row with numbers of no meaning. It multiplies imaginary parts by paramSign.
//
// A source with the Order alongRows takes one block. For the others, the items of bufferA are the columns.
type packKernel struct {
	DType array.DType
	Order order
	Width int
	// Split puts the real parts of a panel's row before the imaginary ones.
	Split bool
}

type packWriter struct {
	writer
	packKernel
	lane ir.Value
}

// Generate writes the kernel.
func (k packKernel) Generate(t tile.Target) (*ir.Program, error) {
	lanes := lanesOf(t, k.DType)
	w := packWriter{writer: newWriter("pack", arithmetic{DType: k.DType}, lanes, lanes), packKernel: k}
	if w.lane = w.Position(ir.Lane, w.real.Bits()); k.Order == alongRows {
		w.copyRows(lanes)
	} else {
		w.copyColumns()
	}
	return w.Finish()
}

func (w packWriter) copyRows(lanes int) {
	const ahead = 4 // rows
	cols := w.Param(paramCols)
	full := w.with(ir.And, cols, -lanes)
	w.For(w.long(0), w.Param(paramRows), 1, func(i ir.Value) {
		from := func(i, j ir.Value) ir.Value {
			return w.Do(ir.Add, w.strides(i, rowStride, bufferA), w.with(ir.Mul, j, w.parts))
		}
		copyVector := func(j, mask ir.Value) {
			at := w.global(bufferA, w.with(ir.Mul, w.lane, w.parts), from(i, j), 0)
			at.Mask = mask
			w.put(i, j, w.load(at))
		}
		w.For(w.long(0), full, lanes, func(j ir.Value) {
			w.Prefetch(bufferA, w.with(ir.Mul, from(w.with(ir.Add, i, ahead), j), w.real.Size()))
			copyVector(j, ir.None)
		})
		w.If(ir.Block, w.Do(ir.Lt, full, cols), func() {
			copyVector(full, w.Do(ir.Lt, w.lane, w.Cast(w.real.Bits(), w.Do(ir.Sub, cols, full))))
		})
	})
}

// copyColumns takes several rows at a time if they are adjacent, which the back end transposes in registers.
func (w packWriter) copyColumns() {
	rows, j := w.Param(paramRows), w.Position(ir.First, ir.I64)
	copyRows := func(from, to ir.Value, count int) {
		w.For(from, to, count, func(i ir.Value) {
			at := w.global(bufferA, ir.None, w.strides(i, rowStride, bufferA), 0)
			at.Item = w.Position(ir.OwnItem, w.real.Bits())
			run := w.Load(at, w.real, count*w.parts)
			for r := range count {
				w.put(w.with(ir.Add, i, r), j, run[r*w.parts:][:w.parts])
			}
		})
	}
	done := w.long(0)
	if count := 4 / w.parts; w.Order == alongColumns {
		done = w.with(ir.And, rows, -count)
		copyRows(w.long(0), done, count)
	}
	copyRows(done, rows, 1)
}

// put stores the vector that starts at element (i, j).
func (w packWriter) put(i, j ir.Value, x number) {
	if w.parts == 2 {
		x[1] = w.Do(ir.Mul, x[1], w.realParam(paramSign))
	}
	panel := w.with(ir.And, j, -w.Width)
	row := w.Do(ir.Add, w.Do(ir.Mul, panel, w.Param(paramRows)), w.with(ir.Mul, i, w.Width))
	start, col := w.with(ir.Mul, row, w.parts), w.Do(ir.Sub, j, panel)
	if !w.Split {
		w.Store(w.global(bufferC, w.with(ir.Mul, w.lane, w.parts), w.Do(ir.Add, start, w.with(ir.Mul, col, w.parts)), 0), x...)
		return
	}
	for part, v := range x {
		w.Store(w.global(bufferC, w.lane, w.Do(ir.Add, start, col), part*w.Width), v)
	}
}
