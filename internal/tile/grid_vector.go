package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// slotEntries is a vector of a grid. Every lane has the entries of its own rows, or its own columns.
// Those outside the vector's span are arbitrary.
type slotEntries struct {
	axis axis
	xs   []Scalar
}

func (e slotEntries) at(j Index) Scalar {
	a, k := e.axis, e.axis.k
	x := a.own(j, e.xs)
	if !a.isRow || a.lanes == 1 {
		return k.shuffle(x, k.IntOf(a.find(j)), a.lanes)
	}
	owner := k.Equal(k.member, k.times(k.modulo(j, a.lanes), k.Plan.Rows))
	buffer := k.exchange(k.DType, 1, func(buffer Index) { k.storeOne(k.DType, placeAt(ir.Shared, buffer, owner), x) })
	return k.loadOne(k.DType, placeAt(ir.Shared, buffer, k.Bool(true)))
}

// lookup puts a column in shared memory, unless fetching an entry is a single shuffle anyway.
func (e slotEntries) lookup() func(Index) Scalar {
	a, k := e.axis, e.axis.k
	if k.group == 1 || a.slots() == 1 && k.team() != ir.Block {
		return e.at
	}
	t := k.DType
	if e.xs[0].im == ir.None {
		t = t.Real()
	}
	list := a.newSharedList(t)
	k.b.Barrier(k.team())
	for r, x := range e.xs {
		k.storeOne(t, list.place(a.index(r), a.inside(r).And(k.Equal(k.col, At(0)))), x)
	}
	k.b.Barrier(k.team())
	return func(j Index) Scalar { return k.loadOne(t, list.place(j, k.Bool(true))) }
}

// picked returns the entries f(x) in the lanes and slots where the condition holds, and x elsewhere.
func (e slotEntries) picked(where func(slot int) Mask, f func(Scalar) Scalar) slotEntries {
	xs := make([]Scalar, len(e.xs))
	for slot, x := range e.xs {
		if xs[slot] = x; !where(slot).never() {
			xs[slot] = where(slot).Pick(f(x), x)
		}
	}
	return slotEntries{e.axis, xs}
}

// within reports whether the slot is in the span.
func (e slotEntries) within(slot int, s Span) Mask {
	if !e.axis.meets(slot, s) {
		return e.axis.k.Bool(false)
	}
	return e.axis.k.Within(e.axis.index(slot), s)
}

func (e slotEntries) mapped(_, within Span, f func(Scalar) Scalar) entries {
	return e.picked(func(slot int) Mask { return e.within(slot, within) }, f)
}

func (e slotEntries) replaced(_ Span, j Index, x Scalar) entries {
	return e.picked(func(slot int) Mask { return e.axis.is(slot, j) }, func(Scalar) Scalar { return x })
}

// padded returns the entries with zeros outside the span.
func (e slotEntries) padded(s Span) []Scalar {
	xs := make([]Scalar, len(e.xs))
	for slot, x := range e.xs {
		xs[slot] = e.within(slot, s).Pick(x, e.axis.k.Real(0))
	}
	return xs
}

func (e slotEntries) reduce(all Span, op ir.Op, neutral Int, f func(Index, Scalar) Int) Int {
	result := neutral
	for slot, x := range e.xs {
		present := e.within(slot, all).And(e.axis.inside(slot))
		result = result.do(op, present.PickInt(f(e.axis.index(slot), x), neutral))
	}
	return e.axis.k.acrossRows(op, result)
}

func (g *grid) Constant(x Scalar) Vector {
	xs := make([]Scalar, g.down.slots())
	for r := range xs {
		xs[r] = x
	}
	return Vector{slotEntries{g.down, xs}, All}
}

// slotList keeps each step's scalar with that step's row.
type slotList struct {
	g     *grid
	slots []Variable
}

func (g *grid) NewList() List {
	if k := g.k; k.team() == ir.Block || k.group > 1 && g.down.slots()*k.DType.Size() > 8 {
		return g.down.newSharedList(k.DType)
	}
	return g.newList(g.k.Element(0))
}

func (g *grid) newList(initial Scalar) slotList {
	l := slotList{g, make([]Variable, g.down.slots())}
	for r := range l.slots {
		l.slots[r] = g.k.NewVariable(initial)
	}
	return l
}

func (l slotList) Set(j Index, x Scalar) {
	for r, v := range l.slots {
		v.Set(l.g.down.is(r, j).Pick(x, v.Get()))
	}
}

func (l slotList) Vector() Vector {
	xs := make([]Scalar, len(l.slots))
	for r, v := range l.slots {
		xs[r] = v.Get()
	}
	return Vector{slotEntries{l.g.down, xs}, All}
}

// sharedList is a List in shared memory. It spares registers, and a select for each of them in every step.
type sharedList struct {
	axis  *axis // pivoting may yet rename it
	dtype array.DType
	start Index
}

func (a *axis) newSharedList(t array.DType) sharedList {
	k, pitch := a.k, a.length|1
	k.shared.lists++
	start := k.buffer("list", k.shared.lists, t, k.items*pitch)
	return sharedList{a, t, k.add(start, k.times(k.divide(k.lane, k.group), pitch))}
}

func (l sharedList) place(j Index, where Mask) place {
	return placeAt(ir.Shared, l.axis.k.add(l.start, j), where)
}

func (l sharedList) Set(j Index, x Scalar) {
	k := l.axis.k
	k.storeOne(l.dtype, l.place(j, k.Equal(k.member, At(0))), x)
}

func (l sharedList) Vector() Vector {
	l.axis.k.b.Barrier(ir.Subgroup) // a block has met at the end of the steps
	places := make([]place, l.axis.slots())
	for r := range places {
		places[r] = l.place(l.axis.index(r), l.axis.inside(r))
	}
	return Vector{slotEntries{*l.axis, l.axis.k.load(l.dtype, places)}, All}
}
