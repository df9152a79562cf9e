package engine

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// mixture is what a task has if its batch is mixed, or if it is one group of such a batch.
//
// The size and the views of a mixed task are those of padded operands, even if these are packed. The batch stride of a view
// is the unit of the list that it follows.
type mixture struct {
	orders *Orders
	packed bool
	// byColumns says how the first input's matrices are packed, and squareSides that the B of a product is square too.
	byColumns, squareSides bool
	selection              *selection // of a group
}

// takeOrders is the part of takeInputs that comes before the operands.
func (j *job) takeOrders(c *Call) error {
	switch {
	case c.Orders.onGPU == nil:
		return errorf(ErrOption, "the orders must come from NewOrders")
	case j.op.IsBanded():
		return errorf(ErrOption, "banded and sparse systems cannot have mixed orders")
	case c.Plan != nil:
		return errorf(ErrOption, "a call with mixed orders takes no plan")
	}
	j.orders, j.packed = c.Orders, c.Packed
	a, b, totals := c.Inputs[0], c.Inputs[1], c.Orders.totals
	if j.byColumns = a != nil && a.layout.Rows > 1; j.packed && j.op.IsProduct() && b != nil {
		// If all orders are 1, a square B has the length of a vector, and differs from one only in being like A.
		l := b.layout
		j.squareSides = min(l.Rows, l.Cols) == 1 && max(l.Rows, l.Cols) == totals[2] && (totals[2] > totals[1] || l.Rows > 1 == j.byColumns)
	}
	return nil
}

// sizeAt returns the size of the matrices that have order n.
func (t *task) sizeAt(n int) op.Size {
	if t.squareSides {
		return op.Order(n, n)
	}
	return t.op.MixedSize(t.size, n)
}

// dimsAt returns the rows and columns that operand i has at order n.
func (t *task) dimsAt(i, n int) (rows, cols int) {
	if i == statusSlot {
		return 1, 1
	}
	return t.op.Operand(i).Form.Dims(t.sizeAt(n), t.options)
}

// varies reports which sides of operand i are the order.
func (t *task) varies(i int) (rows, cols bool) {
	fewRows, fewCols := t.dimsAt(i, 1)
	moreRows, moreCols := t.dimsAt(i, 2)
	return fewRows != moreRows, fewCols != moreCols
}

// power returns which list operand i follows.
func (t *task) power(i int) int {
	switch rows, cols := t.varies(i); {
	case !t.packed || !rows && !cols:
		return 0
	case rows && cols:
		return 2
	}
	return 1
}

// stored returns the shape that the caller's operand i has if its view has the given one.
func (t *task) stored(i int, view array.Shape) array.Shape {
	if !t.packed {
		return view
	}
	totals := t.orders.totals
	switch rows, cols := t.varies(i); {
	case rows && cols && t.byColumns:
		return array.Shape{Count: 1, Rows: totals[2], Cols: 1}
	case rows && cols:
		return array.Shape{Count: 1, Rows: 1, Cols: totals[2]}
	case rows:
		return array.Shape{Count: 1, Rows: totals[1], Cols: view.Cols}
	case cols:
		return array.Shape{Count: 1, Rows: view.Rows, Cols: totals[1]}
	}
	return view
}

// unpack checks the shape of a packed operand, and turns its layout into that of a view.
func (t *task) unpack(i int) error {
	l, n, totals := &t.views[i].layout, t.orders.largest().order, t.orders.totals
	switch rows, cols := t.varies(i); {
	case !rows && !cols:
		return nil
	case l.Count == 1 && rows && cols && l.Rows == 1 && l.Cols == totals[2]:
		l.Rows, l.Cols, l.Batch, l.Row = n, n, l.Col, n*l.Col
	case l.Count == 1 && rows && cols && l.Cols == 1 && l.Rows == totals[2]:
		l.Rows, l.Cols, l.Batch, l.Col = n, n, l.Row, n*l.Row
	case rows && cols:
		return errorf(ErrShape, "%s has shape %v, but packed matrices of these orders are 1×1×%d", t.name(i), l.Shape, totals[2])
	case l.Count == 1 && rows && l.Rows == totals[1]:
		l.Rows, l.Batch = n, l.Row
	case l.Count == 1 && cols && l.Cols == totals[1]:
		l.Cols, l.Batch = n, l.Col
	default:
		return errorf(ErrShape, "%s has shape %v, but packed for these orders it must have %v", t.name(i), l.Shape, t.stored(i, l.Shape))
	}
	l.Count = t.orders.Count()
	return nil
}

// newOutput allocates operand i, whose view has the given shape.
func (t *task) newOutput(i int, dtype array.DType, shape array.Shape) (*Array, error) {
	if t.orders == nil {
		return t.home.alloc(dtype, shape)
	}
	if !t.packed { // The call writes only a part.
		return t.home.New(dtype, shape)
	}
	shape = t.stored(i, shape)
	t.views[i].layout = array.RowMajor(shape)
	if err := t.unpack(i); err != nil {
		return nil, err
	}
	return t.home.alloc(dtype, shape)
}

// viewOf returns operand i as a group sees it.
func (t *task) viewOf(i int, g group) Array {
	a := t.views[i]
	l := &a.layout
	unit := l.Batch
	l.Rows, l.Cols = t.dimsAt(i, g.order)
	if square := t.power(i) == 2; square && l.Col == unit {
		l.Row = g.order * unit
	} else if square {
		l.Col = g.order * unit
	}
	l.Count = g.count
	*l = l.Canonical()
	l.Batch = unit
	return a
}

// checkMixed is the rest of start for a call with Orders.
func (j *job) checkMixed(c *Call) error {
	o, largest := j.orders, j.orders.largest()
	switch size := j.sizeAt(largest.order); {
	case !j.op.IsFit() && !j.op.IsCovariance() && j.size.M != j.size.N:
		return errorf(ErrShape, "%s has matrices of %d×%d, but with mixed orders they must be square", j.name(0), j.size.M, j.size.N)
	case o.Count() != j.count:
		return errorf(ErrShape, "there are %d orders for %d matrices", o.Count(), j.count)
	case j.count > 0 && (size.M > j.size.M || size.N > j.size.N):
		place := j.views[0].layout
		return errorf(ErrShape, "matrix %d has order %d, but its place in the batch is only %d×%d", o.index(largest.first), largest.order, place.Rows, place.Cols)
	}
	if err := j.checkMixedPivots(); err != nil {
		return err
	}
	return j.place(c)
}

func (j *job) checkMixedPivots() error {
	i := slices.IndexFunc(j.op.Inputs, func(in op.Operand) bool { return in.Form == op.Pivots })
	if i < 0 || j.views[i].GPU() != nil {
		return nil
	}
	list := j.orders.lists[j.power(i)]
	for _, g := range j.orders.groups {
		pivots := j.viewOf(i, g)
		for entry := g.first; entry < g.first+g.count; entry++ {
			one := pivots.matrices(int(list[entry]), 1)
			if err := findBadPivot(&one, j.orders.index(entry), j.options.FirstPivot()); err != nil {
				return err
			}
		}
	}
	return nil
}
