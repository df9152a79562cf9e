package tile

import "github.com/manymat/manymat/internal/array"

// Array is a matrix for algorithms that work element by element, as the eigenvalue methods do. Any
// element may be read anywhere, also at an index that differs between matrices. Elements are written
// only inside ForAll, Pass and Alone (each.go), and must be written before they are read.
//
// With Plan.Memory it lives in memory that all lanes of the matrix reach (array_memory.go), and
// otherwise in the registers of one lane (array_registers.go).
type Array struct {
	Rows, Cols int
	k          *Kernel
	cells      cells
	// locate turns a position in this view into one among the cells.
	locate func(i, j Index) (Index, Index)
}

// cells is the part of an Array that depends on where it lives.
type cells interface {
	get(i, j Index) Scalar
	set(i, j Index, x Scalar)
}

// NewArray returns a matrix of the kernel's element type. Where fast memory is short, those that are
// made first get it. One that is made inside a loop other than Repeat may take the place of any that is not
// used after that point, so no later turn may need those.
func (k *Kernel) NewArray(rows, cols int) Array { return k.newArray(k.DType, rows, cols) }

func (k *Kernel) newArray(t array.DType, rows, cols int) Array {
	a := Array{Rows: rows, Cols: cols, k: k, locate: func(i, j Index) (Index, Index) { return i, j }}
	if k.Plan.Memory {
		a.cells = k.newMemoryCells(t, rows, cols)
	} else {
		a.cells = k.newRegisterCells(t, rows, cols)
	}
	return a
}

// At returns element (i, j).
func (a Array) At(i, j Index) Scalar { return a.cells.get(a.locate(i, j)) }

// Set overwrites element (i, j).
func (a Array) Set(i, j Index, x Scalar) {
	if !a.k.apart {
		panic("tile: an array is written only inside ForAll, Pass or Alone")
	}
	i, j = a.locate(i, j)
	a.cells.set(i, j, x)
}

func (a Array) view(rows, cols int, f func(i, j Index) (Index, Index)) Array {
	outer := a.locate
	a.Rows, a.Cols, a.locate = rows, cols, func(i, j Index) (Index, Index) { return outer(f(i, j)) }
	return a
}

// T returns a view of the transpose, which is not conjugated.
func (a Array) T() Array {
	return a.view(a.Cols, a.Rows, func(i, j Index) (Index, Index) { return j, i })
}

// Reversed returns a view with the columns in the opposite order.
func (a Array) Reversed() Array {
	return a.view(a.Rows, a.Cols, func(i, j Index) (Index, Index) { return i, a.k.Mirror(j, a.Cols) })
}

// Column returns a view of column j.
func (a Array) Column(j Index) Slice {
	return Slice{a.view(a.Rows, 1, func(i, _ Index) (Index, Index) { return i, j })}
}

// Diagonal returns a view of the elements (i+below, i) of a square array.
func (a Array) Diagonal(below int) Slice {
	return Slice{a.view(a.Rows-below, 1, func(i, _ Index) (Index, Index) { return i.Plus(below), i })}
}

// Slice is an Array with one index.
type Slice struct{ column Array }

// NewSlice returns a vector whose type has the kernel's precision.
func (k *Kernel) NewSlice(t array.DType, length int) Slice { return Slice{k.newArray(t, length, 1)} }

// Array returns the slice as one column.
func (s Slice) Array() Array { return s.column }

// Len returns the number of entries.
func (s Slice) Len() int { return s.column.Rows }

// At returns entry i.
func (s Slice) At(i Index) Scalar { return s.column.At(i, At(0)) }

// Set overwrites entry i.
func (s Slice) Set(i Index, x Scalar) { s.column.Set(i, At(0), x) }

// From returns a view whose entry 0 is entry first of s. The earlier ones have negative indices.
func (s Slice) From(first int) Slice {
	return Slice{s.column.view(s.Len()-first, 1, func(i, j Index) (Index, Index) { return i.Plus(first), j })}
}

// Ints is a Slice of integers.
type Ints struct{ bits Slice }

// NewInts returns a vector of integers.
func (k *Kernel) NewInts(length int) Ints { return Ints{k.NewSlice(k.DType.Real(), length)} }

// At returns entry i.
func (s Ints) At(i Index) Int { return s.bits.At(i).bits().as(s.bits.column.k.integer) }

// Set overwrites entry i.
func (s Ints) Set(i Index, x Int) { s.bits.Set(i, x.asBits()) }
