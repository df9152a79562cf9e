package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A kernel's arguments. Operand i is ir.Args.Buffers[i], and its row and column strides, in
// elements, are Params[2i] and Params[2i+1].
const (
	MaxOperands = 6
	// StatusBuffer holds an int32 for each matrix, and LogBuffer, whose stride is 0, int64s. See Report.
	StatusBuffer = MaxOperands
	LogBuffer    = MaxOperands + 1
	// WorkBuffer, whose stride is ir.Program.WorkBytes, is scratch memory for the items of whole blocks.
	WorkBuffer = MaxOperands + 2
	// ListBuffer is the first of those that Config.Listings may name.
	ListBuffer = MaxOperands + 3

	// ColumnsParam is the number of right-hand sides, or the length of a Series.
	ColumnsParam = 2 * MaxOperands
	// TagParam is added to a matrix's index in a log record.
	TagParam = ColumnsParam + 1
	// CapacityParam is the number of records that the log has room for.
	CapacityParam = ColumnsParam + 2
	// CoefficientsParam is the first of four that hold the bits of reals.
	CoefficientsParam = ColumnsParam + 3
	// RowsParam is the height of the operands that have ManyRows.
	RowsParam = CoefficientsParam + 4
	// InfoParam is the order for LogAndInfo.
	InfoParam = ir.MaxParams - 1
)

// Report is the way in which a kernel tells of flagged matrices.
type Report uint8

// The ways to report.
const (
	// Mark stores a status.Word in StatusBuffer for flagged matrices, and for any other either
	// nothing or zero. If one is flagged, the first int32 of LogBuffer becomes non-zero. It is for CPUs.
	Mark Report = iota
	// Log counts flagged matrices in LogBuffer[0], atomically, and stores a status.Record for each in
	// LogBuffer[1:] while there is room. It is for GPUs.
	Log
	// LogAndStatus is Log, and also stores every matrix's status.Code in StatusBuffer.
	LogAndStatus
	// Return is Mark without LogBuffer, and all lanes of a matrix store its word. It is for exported functions.
	Return
	// LogAndInfo is LogAndStatus with status.Info in place of the code.
	LogAndInfo
)

// Packing says how much of an operand's strides is a constant of the kernel. A line is a row, or a
// column in a column-major operand.
type Packing uint8

// Each packing promises all that the one before it does.
const (
	Strided Packing = iota // nothing
	Lines                  // the elements of a line are adjacent
	Packed                 // the lines of a matrix are adjacent
	Dense                  // the matrices are adjacent
)

// Storage is what a kernel knows of an operand's layout.
type Storage struct {
	Packing     Packing
	ColumnMajor bool
}

// StorageOf returns the most that a kernel may assume about l.
func StorageOf(l array.Layout) Storage {
	var s Storage
	if l.Rows > 1 && (l.Cols == 1 || max(l.Row, -l.Row) < max(l.Col, -l.Col)) {
		s.ColumnMajor, l = true, l.Transposed()
	}
	switch {
	case l.Cols > 1 && l.Col != 1:
		s.Packing = Strided
	case l.Rows > 1 && l.Row != l.Cols:
		s.Packing = Lines
	case l.Batch != l.Rows*l.Cols:
		s.Packing = Packed
	default:
		s.Packing = Dense
	}
	return s
}
