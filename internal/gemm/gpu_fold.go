package gemm

import (
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// The parameters of foldKernel, besides paramRuns and paramRunStride: the rows and the columns of C as divisors, and
// the elements of the batch.
const paramFoldRows, paramFoldCols, paramElements = paramBands, paramAcross, paramHeight

// foldKernel adds to C the sums of several runs, which were made side by side, in their order. The sums of the
// first are the matrices of bufferA, and the others follow at paramRunStride. Each lane has an element.
type foldKernel struct{ arithmetic }

const foldLanes = 128

// Generate writes the kernel.
func (k foldKernel) Generate(tile.Target) (*ir.Program, error) {
	const together = 8 // runs whose loads overlap
	w := newWriter("fold", k.arithmetic, foldLanes, foldLanes)
	n := w.Do(ir.Add, w.Cast(ir.I32, w.Position(ir.First, ir.I64)), w.Position(ir.Lane, ir.I32))
	rest, col := w.divide(n, paramFoldCols)
	matrix, row := w.divide(rest, paramFoldRows)
	first, end := w.columns(row)
	touched := w.all(w.Do(ir.Lt, n, w.size(paramElements)), w.Do(ir.Le, first, col), w.Do(ir.Lt, col, end))
	at := func(buffer int, offset, mask ir.Value) ir.Access {
		index := w.Do(ir.Add, w.strides(row, rowStride, buffer), w.strides(col, colStride, buffer))
		m := w.global(buffer, w.Do(ir.Add, index, w.strides(matrix, batchStride, buffer)), offset, 0)
		m.Mask = w.all(touched, mask)
		return m
	}

	runs := w.size(paramRuns)
	c, beta := w.newSum(w.load(at(bufferC, ir.None, w.adds()))), w.newSum(w.coefficient(paramBeta))
	w.For(w.Int(ir.I32, 0), runs, together, func(run ir.Value) {
		for r := range together {
			run := w.with(ir.Add, run, r)
			exists := w.Do(ir.Lt, run, runs)
			s := w.load(at(bufferA, w.Do(ir.Mul, w.Cast(ir.I64, run), w.Param(paramRunStride)), exists))
			for part, x := range w.updated(w.get(beta), w.get(c), s) {
				w.Set(c[part], w.Do(ir.Select, exists, x, w.Get(c[part])))
			}
			w.set(beta, number{w.Float(w.real, 1), w.Float(w.real, 0)})
		}
	})
	w.Store(at(bufferC, ir.None, touched), w.get(c)...)
	return w.Finish()
}
