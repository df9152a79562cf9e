package blocked

import (
	"unsafe"

	"github.com/manymat/manymat/internal/array"
)

// View is a batch of matrices, or of parts of matrices, in the memory of a machine's device. The zero View is absent.
type View struct {
	array.Layout
	DType array.DType
	// Host is nil on a GPU, where Addr is the address of element (0, 0, 0). On a CPU, Addr is its byte offset in Host.
	Host []byte
	Addr uint64
	// Conj says that the view stands for the conjugates of what is stored. Such a view can only be read.
	Conj bool
}

func (v View) isAbsent() bool { return v.Count == 0 }

func (v View) moved(elements int) View {
	v.Addr += uint64(elements * v.DType.Size())
	return v
}

// Block returns the rows×cols block whose first element is (i, j).
func (v View) Block(i, j, rows, cols int) View {
	if v.Rows, v.Cols = rows, cols; v.IsEmpty() {
		return v
	}
	return v.moved(v.Offset(0, i, j))
}

// RowRange returns the rows from ≤ i < to.
func (v View) RowRange(from, to int) View { return v.Block(from, 0, to-from, v.Cols) }

// ColRange returns the columns from ≤ j < to.
func (v View) ColRange(from, to int) View { return v.Block(0, from, v.Rows, to-from) }

// Square returns the block on the diagonal whose rows and columns are from ≤ i < to.
func (v View) Square(from, to int) View { return v.Block(from, from, to-from, to-from) }

// Matrices returns count matrices of the batch.
func (v View) Matrices(first, count int) View {
	v.Count = count
	return v.moved(first * v.Batch)
}

// T returns the transpose.
func (v View) T() View {
	v.Layout = v.Transposed()
	return v
}

// Conjugate returns the complex conjugate.
func (v View) Conjugate() View {
	v.Conj = !v.Conj && v.DType.IsComplex()
	return v
}

// H returns the conjugate transpose.
func (v View) H() View { return v.T().Conjugate() }

// Diagonal returns the diagonal, as a column.
func (v View) Diagonal() View {
	v.Rows, v.Cols, v.Row = min(v.Rows, v.Cols), 1, v.Row+v.Col
	return v
}

// spread repeats a single row, column or element to fill the given shape.
func (v View) spread(rows, cols int) View {
	if v.Rows == 1 {
		v.Rows, v.Row = rows, 0
	}
	if v.Cols == 1 {
		v.Cols, v.Col = cols, 0
	}
	return v
}

// upsideDown returns the rows in reverse order.
func (v View) upsideDown() View {
	v = v.moved((v.Rows - 1) * v.Row)
	v.Row = -v.Row
	return v
}

// runsDown reports whether neighbours in memory lie in a column rather than in a row.
func (v View) runsDown() bool {
	return v.Rows > 1 && (v.Cols == 1 || max(v.Row, -v.Row) < max(v.Col, -v.Col))
}

// address returns where element (0, 0, 0) lies.
func (v View) address() uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(v.Host)))) + v.Addr
}

// Elements returns a CPU's memory from element (0, 0, 0) on. T must be the element type or its real type.
func Elements[T any](v View) []T {
	data := v.Host[v.Addr:]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(*new(T))))
}
