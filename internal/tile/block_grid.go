package tile

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// gridBlock keeps a Block in a grid. A line goes to all lanes, and sums stay within a column of the grid, which
// is in one subgroup. So a step needs one exchange.
type gridBlock struct{ g *grid }

// gridLine has a lane's entries by slot.
type gridLine struct {
	gridBlock
	xs []Scalar
}

func (k *Kernel) loadGridBlock(rows Rows, cols int, from []Operand) gridBlock {
	g, left := k.newGrid(rows.Height, cols, Both), 0
	for r := range g.slots {
		for c := range g.slots[r] {
			g.slots[r][c] = g.newSlot(r, c, k.Element(0))
		}
	}
	for _, o := range from {
		var elements []element
		g.eachSlot(func(r, c int) {
			i, j := g.down.place(r), g.across.place(c).Plus(-left)
			elements = append(elements, element{i, j, k.Less(i, rows.count).And(k.Within(j, Below(o.cols)))})
		})
		for n, x := range k.loadElements(rows.of(o), elements, Both) {
			r, c := n/g.across.slots(), n%g.across.slots()
			if !elements[n].where.never() {
				g.set(r, c, k.Less(At(left-1), g.across.place(c)), x)
			}
		}
		left += o.cols
	}
	return gridBlock{g}
}

func (b gridBlock) steps(n, direction int, shrinks bool, body func(j Index)) {
	// A loop needs selects for every slot that its diagonal passes through.
	const slotsToALoop = 4
	k, width := b.g.k, b.g.across.lanes
	if shrinks {
		width = min(width, slotsToALoop*b.g.down.lanes)
	}
	k.settle()
	k.synchronize()
	k.gridSteps(n, direction, width, func(j Index) {
		k.shared.beginStep(j)
		body(j)
		k.shared.endStep()
		k.settle()
	})
	k.synchronize()
}

func (b gridBlock) Column(j Index) Line {
	return gridLine{b, b.g.Column(j, All).entries.(slotEntries).xs}
}

func (b gridBlock) Split(j Index) (head Scalar, tail Line) {
	column := b.g.Column(j, j.From())
	return column.At(j), gridLine{b, column.entries.(slotEntries).padded(j.After())}
}

func (b gridBlock) SetDiagonal(j Index, x Scalar) { b.g.Set(j, j, x) }

// position returns the indices of a slot, or the nearest ones within the given size.
func (b gridBlock) position(r, c, rows, cols int) (i, j Index, inside Mask) {
	k, i, j := b.g.k, b.g.down.place(r), b.g.across.place(c)
	return k.Clamp(i, 0, rows-1), k.Clamp(j, 0, cols-1), k.Less(i, At(rows)).And(k.Less(j, At(cols)))
}

// eachWithin calls f for the slots of which some lane's is within the given size, column by column.
func (b gridBlock) eachWithin(rows, cols int, f func(r, c int, i, j Index, inside Mask)) {
	for c := range b.g.across.slots() {
		for r := range b.g.slots {
			if i, j, inside := b.position(r, c, rows, cols); !inside.never() {
				f(r, c, i, j, inside)
			}
		}
	}
}

func (b gridBlock) Map(f Elementwise) {
	g := b.g
	b.eachWithin(g.down.length, g.across.length, func(r, c int, i, j Index, inside Mask) {
		g.set(r, c, inside, f(i, j, g.get(r, c)))
	})
}

func (b gridBlock) Store(to Operand, f Elementwise) {
	g := b.g
	var elements []element
	var xs []Scalar
	b.eachWithin(to.rows, to.cols, func(r, c int, i, j Index, inside Mask) {
		elements = append(elements, element{g.down.place(r), g.across.place(c), inside})
		xs = append(xs, f(i, j, g.get(r, c)))
	})
	g.k.storeElements(to, elements, xs)
}

func (b gridBlock) CopyTo(to Array, f Elementwise) {
	k := b.g.k
	k.split(func() {
		b.eachWithin(to.Rows, to.Cols, func(r, c int, i, j Index, inside Mask) {
			x := f(i, j, b.g.get(r, c))
			k.If(inside, func() { to.Set(i, j, x) })
		})
	})
}

// sum returns, in all lanes of a column of the grid, the total of what add makes of their slots.
func (b gridBlock) sum(add func(total Scalar, r int) Scalar, combine func(x, y Scalar) Scalar) Scalar {
	k, down := b.g.k, b.g.down
	partial := slices.Repeat([]Scalar{k.Real(0)}, k.ways(down.length)/down.lanes)
	for r := range down.slots() {
		partial[r%len(partial)] = add(partial[r%len(partial)], r)
	}
	return byHalves(partial, combine).each(func(v ir.Value) ir.Value {
		return k.butterfly(v, down.lanes, func(x, y ir.Value) ir.Value {
			return combine(Scalar{k: k, re: x}, Scalar{k: k, re: y}).re
		})
	})
}

// eachColumn calls f for the slots of which some lane's is in a span.
func (b gridBlock) eachColumn(cols Span, f func(c int, j Index, wanted Mask)) {
	k, across := b.g.k, b.g.across
	for c := range across.slots() {
		if j := across.place(c); across.meets(c, cols) {
			f(c, k.Clamp(j, 0, across.length-1), k.Within(j, cols).And(across.inside(c)))
		}
	}
}

// once runs body in one of the lanes that share a column, if that is wanted.
func (b gridBlock) once(wanted Mask, body func()) {
	k := b.g.k
	k.apart = true
	k.If(wanted.And(k.Equal(k.row, At(0))), body)
	k.apart = false
}

func (b gridBlock) Measure(cols Span, add, combine func(total, x Scalar) Scalar, use func(j Index, total Scalar)) {
	k := b.g.k
	k.synchronize()
	b.eachColumn(cols, func(c int, j Index, wanted Mask) {
		total := b.sum(func(total Scalar, r int) Scalar { return add(total, b.g.get(r, c)) }, combine)
		b.once(wanted, func() { use(j, total) })
	})
	k.synchronize()
}

func (u gridLine) Squares() Scalar {
	return u.sum(func(total Scalar, r int) Scalar { return total.AddSquare(u.xs[r]) }, Scalar.Add)
}

func (u gridLine) With(j Index, x Scalar) Line {
	return gridLine{u.gridBlock, slotEntries{u.g.down, u.xs}.replaced(All, j, x).(slotEntries).xs}
}

func (u gridLine) Replace(j Index, f func(i Index, x Scalar) Scalar) {
	g, c := u.g, u.g.across.slot(j)
	for r, x := range u.xs {
		g.set(r, c, g.across.is(c, j).And(g.down.inside(r)), f(g.down.place(r), x))
	}
}

func (u gridLine) Subtract(cols Span, f func(product Scalar) Scalar) {
	u.subtract(cols, func(_ Index, _ Mask, product Scalar) Scalar { return f(product) })
}

func (u gridLine) subtract(cols Span, f func(j Index, wanted Mask, product Scalar) Scalar) {
	g := u.g
	u.eachColumn(cols, func(c int, j Index, wanted Mask) {
		product := u.sum(func(total Scalar, r int) Scalar { return total.AddMul(u.xs[r].Conj(), g.get(r, c)) }, Scalar.Add)
		multiple := wanted.Pick(f(j, wanted, product), g.k.Real(0))
		for r, x := range u.xs {
			g.set(r, c, g.k.Bool(true), g.get(r, c).SubMul(x, multiple))
		}
	})
}

func (u gridLine) SubtractUnder(tops []Slice, j Index, corners []Scalar, f func(product Scalar, above []Scalar) Scalar) {
	k := u.g.k
	stores := []func(){func() { u.once(k.Equal(k.col, At(0)), func() { setEntries(tops, j, corners) }) }}
	u.subtract(j.After(), func(c Index, wanted Mask, product Scalar) Scalar {
		above := make([]Scalar, len(tops))
		for n, top := range tops {
			above[n] = top.read(c, wanted)
		}
		stores = append(stores, func() { u.once(wanted, func() { setEntries(tops, c, above) }) })
		return f(product, above)
	})
	if k.group > 1 {
		k.b.Barrier(ir.Subgroup) // the other lanes have read what is overwritten
	}
	for _, store := range stores {
		store()
	}
}

// read is At, except that where it is not wanted it touches no memory that another subgroup may be writing.
func (s Slice) read(i Index, wanted Mask) Scalar {
	k := s.column.k
	cells, inMemory := s.column.cells.(*memoryCells)
	if !inMemory || k.team() != ir.Block {
		return s.At(i)
	}
	return k.loadOne(cells.dtype, place{Address: cells.address(s.column.locate(i, At(0))), where: wanted})
}
