package engine

import "github.com/manymat/manymat/internal/array"

// PointerType stands for a pointer in an array that Indirect is to take.
const PointerType = array.F64

// Indirect returns the batch whose matrices lie where the elements of a point, on the GPU that holds a: a
// count×1×1 array of PointerType without gaps, which someone else owns. Only a kernel that does a whole operation, or
// a Program that expects it, can follow the pointers. Nothing can check them, and the only views are Slice and
// Transposed.
func (a *Array) Indirect(t array.DType, l array.Layout) *Array { return new(Loan).Indirect(a, t, l) }

// Indirect is that of the table, which may be the Loan's own array, without allocation.
func (room *Loan) Indirect(table *Array, t array.DType, l array.Layout) *Array {
	low, high := array.Layout{Shape: array.Shape{Count: 1, Rows: l.Rows, Cols: l.Cols}, Strides: l.Strides}.Span()
	l.Batch = high - low // so that the matrices count as apart
	room.mem = memory{gpu: table.mem.gpu, addr: table.addr(), size: table.bytes(), pointers: true}
	room.array = Array{dtype: t, layout: l, mem: &room.mem}
	return &room.array
}

// IsIndirect reports whether the array is from Indirect.
func (a *Array) IsIndirect() bool { return a.mem != nil && a.mem.pointers }

// BatchBytes returns the distance from one matrix, or its pointer, to the next.
func (a *Array) BatchBytes() int {
	if a.IsIndirect() {
		return PointerType.Size()
	}
	return a.layout.Batch * a.dtype.Size()
}
