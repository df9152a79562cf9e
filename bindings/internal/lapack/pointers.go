package lapack

import (
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// A GPU's kernel follows a table of pointers itself, if it does the whole routine. Otherwise the matrices are gathered
// into scratch memory and scattered back, as they are on the host unless they lie at equal distances.

// hostTable points to matrices in the host's memory.
type hostTable []unsafe.Pointer

// follow makes the operand the matrices that a table points to.
func (o *operand) follow(h *foreign.Handle, p unsafe.Pointer) error {
	count := o.layout.Count
	pointers, err := h.Array(&o.loan, o.name, engine.PointerType, p, array.RowMajor(array.Shape{Count: count, Rows: 1, Cols: 1}))
	if err != nil {
		return err
	}
	if pointers.GPU() != nil {
		o.whole = o.loan.Indirect(pointers, o.dtype, o.layout)
		return nil
	}
	table, size := hostTable(unsafe.Slice((*unsafe.Pointer)(p), count)), o.dtype.Size()
	step, even, lowBits := int(uintptr(table[min(1, count-1)])-uintptr(table[0])), true, uintptr(o.dtype.Real().Size()-1)
	for k, matrix := range table {
		if matrix == nil || uintptr(matrix)&lowBits != 0 {
			return engine.Errorf(foreign.ErrArgument, "pointer %d of %s is null or misaligned", k, o.name)
		}
		even = even && int(uintptr(matrix)-uintptr(table[0])) == k*step
	}
	if h.Device().IsGPU() {
		if first, err := h.Array(&o.loan, o.name, array.I32, table[0], single); err != nil || first.GPU() != nil {
			return engine.Errorf(engine.ErrDevice, "%s points to a GPU's memory, so it must be there too", o.name)
		}
	}
	if !even || step%size != 0 {
		o.table = table
		return nil
	}
	o.layout.Batch = step / size
	o.whole, err = h.Array(&o.loan, o.name, o.dtype, table[0], o.layout)
	return err
}

// stageUnlessFits prepares for an operation that is one kernel only up to some size.
func (c *Call) stageUnlessFits(o *op.Operation, s op.Size) { c.staged = !o.Fits(0, s) }

// gather fills the operand's piece, which starts with the given member.
func (c *Call) gather(o *operand, first int) {
	if o.table == nil {
		c.copy(now, o.Array, c.keep(o.whole.Members(first, o.Shape().Count)), tile.Both)
		return
	}
	o.eachColumn(first, tile.Both, func(own, callers []byte) { copy(own, callers) })
}

// scatter returns what the routine has overwritten of the piece.
func (c *Call) scatter(o *operand, first int) {
	if o.table == nil {
		c.copy(now, c.keep(o.whole.Members(first, o.Shape().Count)), o.Array, o.triangle)
	} else if c.err == nil {
		o.eachColumn(first, o.triangle, func(own, callers []byte) { copy(callers, own) })
	}
}

// eachColumn calls f with each column of a triangle of the piece, and its place in the host's table.
func (o *operand) eachColumn(first int, t tile.Triangle, f func(own, callers []byte)) {
	data, start := o.Host()
	l, size := o.Layout(), o.dtype.Size()
	for k, matrix := range o.table[first:][:l.Count] {
		for j := range l.Cols {
			from, to := 0, l.Rows
			switch t {
			case tile.Lower:
				from = j
			case tile.Upper:
				to = j + 1
			}
			column := (*byte)(unsafe.Add(matrix, o.layout.Offset(0, from, j)*size))
			f(data[start+l.Offset(k, from, j)*size:][:(to-from)*size], unsafe.Slice(column, (to-from)*size))
		}
	}
}
