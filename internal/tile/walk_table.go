package tile

import "github.com/manymat/manymat/internal/ir"

// Table is an item's own array of elements. All lanes use the same indices.
type Table struct {
	w    *Walk
	cols int
	// It is in registers, whose indices must be constants, or else in a space from element start on.
	cells []Variable
	space ir.Space
	start int
}

// NewTable returns a table for loops that are Across a row.
func (w *Walk) NewTable(rows, cols int) Table {
	if !w.Unroll {
		return w.inMemory(rows, cols)
	}
	t := Table{w: w, cols: cols, cells: make([]Variable, rows*cols)}
	for i := range t.cells {
		t.cells[i] = w.k.NewVariable(w.k.Element(0))
	}
	return t
}

// NewSegmentTable returns a table with a row for each row of a segment.
func (w *Walk) NewSegmentTable(cols int) Table {
	switch w.Segment {
	case w.Run:
		return w.NewTable(w.Run, cols)
	case MaxLength:
		return w.NewLongTable(cols)
	}
	if k := w.k; k.Target.IsGPU() {
		return Table{w: w, cols: cols, space: ir.Shared, start: k.buffer("segment", 0, k.DType, w.Segment*cols*k.lanes).off}
	}
	return w.inMemory(w.Segment, cols)
}

// NewLongTable returns a table that takes the rest of the item's ScratchBuffer. It must be made last.
func (w *Walk) NewLongTable(cols int) Table {
	return Table{w: w, cols: cols, space: ir.Global, start: w.scratch}
}

// inMemory avoids a GPU's private memory, which the driver would reserve for every lane that the GPU can hold.
func (w *Walk) inMemory(rows, cols int) Table {
	k := w.k
	if k.Target.IsGPU() {
		t := w.NewLongTable(cols)
		w.scratch += rows * cols
		return t
	}
	t := Table{w: w, cols: cols, space: ir.Private, start: k.private}
	k.private += rows * cols
	k.b.Reserve(ir.Private, k.private*k.DType.Size())
	return t
}

func (t Table) number(i, j Int) Int {
	return i.as(ir.I64).with(ir.Mul, int64(t.cols)).Add(j).Plus(t.start)
}

func (t Table) cell(i, j Int) Variable { return t.cells[t.number(i, j).Constant()] }

func (t Table) place(i, j Int) place {
	w, k := t.w, t.w.k
	p := place{Address: ir.Address{Space: t.space, Offset: t.number(i, j).v}, where: w.exists(w.item())}
	switch {
	case t.space == ir.Private:
	case t.space == ir.Shared:
		number := i.with(ir.Mul, int64(t.cols*k.lanes))
		p.Index, p.Offset, p.Const, p.where = w.item().v, number.v, t.start+j.Constant()*k.lanes, k.Bool(true)
	case k.Target.IsGPU(): // The items of a block are interleaved.
		p.Buffer, p.Index, p.Offset = ScratchBuffer, w.item().v, t.number(i, j).do(ir.Mul, w.live).v
	default:
		p.Buffer, p.Item = ScratchBuffer, w.address(w.item())
	}
	return p
}

// At returns element (i, j).
func (t Table) At(i, j Int) Scalar {
	if t.cells != nil {
		return t.cell(i, j).Get()
	}
	return t.w.k.loadOne(t.w.k.DType, t.place(i, j))
}

// Set assigns element (i, j).
func (t Table) Set(i, j Int, x Scalar) {
	if t.cells != nil {
		t.cell(i, j).Set(x)
	} else {
		t.w.k.storeOne(t.w.k.DType, t.place(i, j), x)
	}
}

// Flat returns i·cols + j, the position of an element among all of the table's.
func (t Table) Flat(i, j Int) Int { return i.with(ir.Mul, int64(t.cols)).Add(j) }

// Constant returns an integer that is known while the kernel is written, as those of an unrolled loop are.
func (x Int) Constant() int {
	c, constant := x.k.b.Constant(x.v)
	if !constant {
		panic("tile: the integer is not a constant")
	}
	return int(c)
}
