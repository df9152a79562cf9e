package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// This file has the arrays of fused kernels, and the operands that are not an item's own part of a batch.

// NewArrayOf is NewArray for any type of the kernel's precision.
func (k *Kernel) NewArrayOf(t array.DType, rows, cols int) Array { return k.newArray(t, rows, cols) }

// Deal calls body for each position of a rows×cols matrix, as ForAll does.
func (k *Kernel) Deal(rows, cols int, body func(i, j Index)) {
	k.ForAll(Below(rows*cols), func(e Index) { body(k.Position(e, rows)) })
}

// Position returns where element e of a matrix with the given rows lies, counting column by column.
func (k *Kernel) Position(e Index, rows int) (i, j Index) {
	if rows == 1 {
		return At(0), e
	}
	return k.modulo(e, rows), k.divide(e, rows)
}

// Times returns i·c.
func (k *Kernel) Times(i Index, c int) Index { return k.times(i, c) }

// Operand returns a whole array as an operand of a Call that sees elements of type t. If that is
// array.I32, the array holds the integers as reals.
func (a Array) Operand(t array.DType) Operand {
	return Operand{k: a.k, dtype: t, rows: a.Rows, cols: a.Cols, storage: Storage{ColumnMajor: true}, local: a.cells}
}

// Wide returns an array's operand with ManyColumns.
func (o Operand) Wide() Operand {
	o.cols, o.manyColumns = ManyColumns, true
	return o
}

// Shifted returns the operand that starts the given number of elements later in its buffer.
func (o Operand) Shifted(elements Index) Operand {
	o.origin = o.k.add(o.origin, elements)
	return o
}

// Common returns the operand whose place does not depend on the item. Its buffer's stride must be 0.
func (o Operand) Common() Operand {
	o.common = true
	return o
}

// Spoil adds an output to those that are replaced by NaN if the item is flagged.
func (k *Kernel) Spoil(o Operand) { k.outputs = append(k.outputs, o) }

// At reads one element.
func (o Operand) At(i, j Index) Scalar { return o.k.loadOne(o.dtype, o.place(i, j, o.k.Bool(true))) }

// isOwn reports whether the operand is just the item's matrix of a batch.
func (o Operand) isOwn() bool { return o.local == nil && !o.common && o.origin == Index{} }

// cell is an element of an Array that takes more than a load or a store.
type cell struct {
	of   cells
	i, j Index
}

// localPlace is place for an Array.
func (o Operand) localPlace(i, j Index, where Mask) place {
	k := o.k
	if o.runStart != ir.None {
		i = k.add(Int{k, o.runStart}.as(k.integer).Index(0, All.to.hi), i)
	}
	if o.transposed == 1 {
		i, j = j, i
	}
	if o.firstColumn != ir.None {
		cols := int(k.call.Params[ColumnsParam])
		j = k.add(Int{k, o.firstColumn}.as(k.integer).Index(0, cols-1), j)
		where = where.And(k.Less(j, At(cols)))
	}
	p := place{where: where}
	memory, inMemory := o.local.(*memoryCells)
	if inMemory {
		p.Address = memory.address(i, j)
	}
	if !inMemory || o.dtype == array.I32 {
		p.cell = &cell{o.local, i, j}
	}
	return p
}

// localStride is stride for an Array in memory.
func (o Operand) localStride(axis int) int {
	if axis == o.transposed {
		return 1
	}
	return o.local.(*memoryCells).pitch
}

func (k *Kernel) loadCells(t array.DType, places []place) []Scalar {
	xs := make([]Scalar, len(places))
	for n, p := range places {
		c, x := p.cell, k.Real(0)
		if memory, ok := c.of.(*memoryCells); ok {
			x = k.loadOne(memory.dtype, place{Address: p.Address, where: p.where})
		} else if !p.where.never() {
			x = p.where.Pick(c.of.get(c.i, c.j), x)
		}
		if t == array.I32 {
			x = x.WholeBelow(1 << 20).asBits()
		} else if t.IsComplex() {
			x = k.Complex(x, x.Imag())
		}
		xs[n] = x
	}
	return xs
}

func (k *Kernel) storeCells(t array.DType, places []place, xs []Scalar) {
	for n, p := range places {
		c, x := p.cell, xs[n]
		if t == array.I32 {
			x = x.bits().as(k.integer).Float()
		}
		if memory, ok := c.of.(*memoryCells); ok {
			k.storeOne(memory.dtype, place{Address: p.Address, where: p.where}, x)
			continue
		}
		if t.IsComplex() {
			x = k.Complex(x, x.Imag())
		}
		c.of.(registerCells).each(c.i, c.j, func(slot Variable, here Mask) { slot.setWhere(here.And(p.where), x.Opaque()) })
	}
}

// InPlace returns a square matrix that stays in its operand. All that it gives is its columns, which it reads
// each time. The operand is column-major, and starts at a multiple of 16 bytes.
func (k *Kernel) InPlace(from Operand) Matrix { return k.matrix(inPlace{from: from}, from, General) }

type inPlace struct {
	home
	from Operand
}

func (m inPlace) Column(j Index, rows Span) Vector {
	k, n := m.from.k, m.from.rows
	if k.Plan.Panel > 0 {
		column := k.newLine(n)
		column.fill(rows, func(i Index) Scalar { return m.from.At(i, j) })
		return Vector{column, rows}
	}
	down := k.newGrid(n, 1, Both).down
	places := make([]place, down.slots())
	for r := range places {
		places[r] = m.from.place(down.place(r), j, down.inside(r).And(k.Bool(down.meets(r, rows))))
		places[r].aligned = k.group == 1 && k.Target.IsGPU()
	}
	return Vector{slotEntries{down, k.load(m.from.dtype, places)}, rows}
}

// LoadRows is Load for a column whose entry i is entry source(i) of the operand.
func (k *Kernel) LoadRows(from Operand, source func(i Index) Index) Matrix {
	entry := func(i Index) Scalar { return from.At(source(i), At(0)) }
	if _, inRegisters := from.local.(registerCells); inRegisters { // each entry would take a chain of selects
		spare := k.newLine(from.rows)
		for i := range from.rows {
			spare.set(At(i), from.At(At(i), At(0)))
		}
		entry = func(i Index) Scalar { return spare.at(source(i)) }
	}
	if k.Plan.Panel > 0 {
		p := k.newPanel(from.rows, 1, Both)
		p.column(At(0)).fill(All, entry)
		return k.matrix(p, from, General)
	}
	g := k.newGrid(from.rows, 1, Both)
	for r := range g.slots {
		x := entry(k.Clamp(g.down.place(r), 0, from.rows-1))
		g.slots[r][0] = k.NewVariable(g.holds(r, 0).Pick(x, k.Element(0)))
	}
	return k.matrix(g, from, General)
}
