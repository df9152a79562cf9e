package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// renaming pivots a grid of several lanes. Rows never move: an exchange gives them new indices, which
// take effect when the matrix is stored.
type renaming struct {
	g    *grid
	rule PivotRule
	// indices has the index of each slot's row, and −1 past the edge of the matrix. Except under the
	// rule FirstLargest, all rows that are yet to be chosen have the last index.
	indices   []IntVariable
	exchanges List

	// The latest choice: row j lies in the place chosen.
	step      int
	j, chosen Index
	// table is where the place of every index is listed in shared memory, after publish.
	table Index
}

func (g *grid) Pivoting(rule PivotRule) Pivots {
	k := g.k
	if k.group == 1 {
		return &swapping{k: k, a: g, n: g.down.length, exchanges: g.newList(k.Real(0))}
	}
	o := &renaming{g: g, rule: rule, step: -1, exchanges: g.newList(k.Real(0))}
	if k.team() == ir.Block {
		o.exchanges = g.down.newSharedList(array.I32)
	}
	for r := range g.slots {
		index := g.down.place(r)
		if rule != FirstLargest {
			index = At(g.down.length - 1)
		}
		o.indices = append(o.indices, k.NewIntVariable(g.down.inside(r).PickInt(k.IntOf(index), k.Int(-1))))
	}
	g.down.order = o
	g.backlog = o.newBacklog()
	k.afterSteps = append(k.afterSteps, o.publish)
	return o
}

func (o *renaming) index(slot int) Index {
	return Index{base: o.indices[slot].Get().v, lo: -1, hi: o.g.down.length - 1}
}

func (o *renaming) justChose(j Index) bool { return o.step == o.g.k.step && o.j.same(j) }

func (o *renaming) find(j Index) Index {
	if o.justChose(j) {
		return o.chosen
	}
	return o.lookUp(j, o.g.k.Bool(true))
}

func (o *renaming) lookUp(j Index, where Mask) Index {
	k := o.g.k
	place := k.loadOne(array.I32, placeAt(ir.Shared, k.add(o.table, j), where))
	return place.bits().as(k.integer).Index(0, o.g.down.length-1)
}

// publish lists the place of every index, once all rows are chosen.
func (o *renaming) publish() {
	k, down := o.g.k, o.g.down
	pitch := down.length | 1
	o.table = k.add(k.buffer("order", 0, array.I32, k.items*pitch), k.times(k.divide(k.lane, k.group), pitch))
	k.b.Barrier(ir.Subgroup) // a block has just met at the end of the steps
	for r := range o.indices {
		at := placeAt(ir.Shared, k.add(o.table, o.index(r)), down.inside(r).And(k.Equal(k.col, At(0))))
		k.storeOne(array.I32, at, k.IntOf(down.place(r)).asBits())
	}
	k.b.Barrier(k.team())
}

func (o *renaming) Choose(j Index, _ Span) (Scalar, Mask) {
	k := o.g.k
	choose := o.chooseTogether
	if k.team() == ir.Block {
		choose = o.chooseAndTell
	}
	pivot, from := choose(j)
	for r, v := range o.indices {
		index := v.Get()
		if o.rule == FirstLargest {
			index = k.Equal(o.index(r), j).PickInt(from, index)
		}
		v.Set(o.g.down.is(r, j).PickInt(k.IntOf(j), index))
	}
	if o.rule == FirstLargest {
		o.exchanges.Set(j, from.asBits())
	}
	return pivot, k.IntOf(j).Less(from)
}

func (o *renaming) remember(j Index, place Int) {
	o.step, o.j, o.chosen = o.g.k.step, j, place.Index(0, o.g.down.length-1)
}

// formerIndex returns, in the lane of the row just chosen, the index that it had.
func (o *renaming) formerIndex() Int {
	index := o.indices[0].Get()
	for r, v := range o.indices[1:] {
		index = o.g.down.is(r+1, o.j).PickInt(v.Get(), index)
	}
	return index
}

// chooseTogether sends column j to all lanes, which then make the same search.
func (o *renaming) chooseTogether(j Index) (pivot Scalar, from Int) {
	k, column := o.g.k, o.g.Column(j, All).entries.(slotEntries)
	o.remember(j, o.search(j, column.xs, k.Bool(true)))
	return column.at(j), Int{k, k.b.DoImm(ir.Shuffle, k.Plan.Rows, o.formerIndex().v, k.IntOf(o.chosen).v)}
}

// chooseAndTell leaves the search to the subgroup that has column j. The choice travels with the column.
func (o *renaming) chooseAndTell(j Index) (pivot Scalar, from Int) {
	g, k, yes := o.g, o.g.k, o.g.k.Bool(true)
	c, length := g.across.slot(j), g.down.slots()*g.down.lanes
	owner, column := g.across.is(c, j), g.slotsOfColumn(c)
	entries := func(buffer Index, where Mask) (places []place) {
		for r := range column {
			places = append(places, placeAt(ir.Shared, k.add(buffer, g.down.place(r)), where))
		}
		return places
	}
	// After the column come the place of the choice and, if the rule keeps a record, the index that it had.
	notes := func(buffer Index, where Mask) []place {
		chosen := placeAt(ir.Shared, k.times(buffer.Plus(length), k.DType.Size()/4), where)
		if chosen.aligned = true; o.rule != FirstLargest {
			return []place{chosen}
		}
		former := chosen
		former.Const++
		return []place{chosen, former}
	}
	buffer := k.exchange(k.DType, length+vectorBytes/k.DType.Size(), func(buffer Index) {
		k.b.If(ir.Subgroup, owner.v, func() {
			k.store(k.DType, entries(buffer, owner), column)
			chosen := o.search(j, column, owner)
			o.remember(j, chosen)
			teller := k.Int(0)
			if o.rule == FirstLargest {
				teller = chosen.with(ir.And, int64(g.down.lanes-1))
			}
			k.store(array.I32, notes(buffer, owner.And(teller.Equals(k.IntOf(k.row)))), []Scalar{chosen.asBits(), o.formerIndex().asBits()})
		})
	})
	told := k.load(array.I32, notes(buffer, yes))
	o.remember(j, told[0].bits().as(k.integer))
	g.remember(j, All, k.load(k.DType, entries(buffer, yes)))
	return k.loadOne(k.DType, placeAt(ir.Shared, k.add(buffer, o.chosen), yes)), told[len(told)-1].bits().as(k.integer)
}

func (o *renaming) UndoOnColumns() {
	across := o.g.across
	o.g.destination = func(slot int) Index { return o.lookUp(across.place(slot), across.inside(slot)) }
}

func (o *renaming) Carry(b Matrix) { b.home.(*grid).down.order = o }

func (o *renaming) Load(from Operand) Matrix {
	b := o.g.k.Load(from, General)
	o.Carry(b)
	return b
}

func (o *renaming) Store(to Operand) {
	k := o.g.k
	if unchosen := o.g.down.length - to.rows; unchosen > 0 { // The list is read whole.
		k.count(to.rows, unchosen, 1, func(j Index) { o.exchanges.Set(j, k.Real(0)) })
		k.b.Barrier(k.team())
	}
	for r, x := range o.exchanges.Vector().entries.(slotEntries).xs {
		where := o.g.down.inside(r).And(k.Equal(k.col, At(0))).And(k.isLive()).And(k.Less(o.index(r), At(to.rows)))
		k.storeOne(array.I32, to.place(o.index(r), At(0), where), x.bits().as(k.integer).Plus(to.firstPivot).asBits())
	}
}

// gathering applies stored exchanges to a grid of several lanes, by loading each row from where it was.
type gathering struct {
	g      *grid
	source []Index
}

func (g *grid) LoadPivots(from Operand) Exchanges {
	k, n := g.k, g.down.length
	if k.group == 1 {
		return k.loadSwaps(g, from, g.newList(k.Real(0)))
	}
	sources := make([]IntVariable, g.down.slots())
	for r := range sources {
		sources[r] = k.NewIntVariable(k.IntOf(g.down.place(r)))
	}
	k.count(n-1, n, -1, func(j Index) {
		p := k.loadPivot(from, j)
		for _, v := range sources {
			i := v.Get()
			v.Set(i.Equals(p).PickInt(k.IntOf(j), i.Equals(k.IntOf(j)).PickInt(p, i)))
		}
	})
	p := gathering{g: g}
	for _, v := range sources {
		p.source = append(p.source, Index{base: v.Get().v, hi: n - 1})
	}
	return p
}

func (p gathering) Load(from Operand) Matrix {
	k := p.g.k
	return k.matrix(k.loadGrid(from, General, p.source), from, General)
}

func (p gathering) UndoOnRows(b Matrix) { b.home.(*grid).rowDestination = p.source }

// UndoOnColumns passes the sources to the lanes that have the matching columns.
func (p gathering) UndoOnColumns() {
	g, k := p.g, p.g.k
	list := g.down.newSharedList(array.I32)
	for r, source := range p.source {
		k.storeOne(array.I32, list.place(g.down.place(r), g.down.inside(r).And(k.Equal(k.col, At(0)))), k.IntOf(source).asBits())
	}
	k.b.Barrier(k.team())
	g.destination = func(slot int) Index {
		source := k.loadOne(array.I32, list.place(g.across.place(slot), g.across.inside(slot)))
		return source.bits().as(k.integer).Index(0, g.across.length-1)
	}
}
