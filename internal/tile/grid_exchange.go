package tile

import "github.com/manymat/manymat/internal/ir"

// This file moves rows and columns of a grid to the lanes that need them. The lanes that share a
// column of the grid are in one subgroup, so a row travels by shuffles or a subgroup's barrier. A
// column may have to cross subgroups.

func (g *grid) Column(j Index, rows Span) Vector {
	f := &g.fetched
	if f.step != g.k.step || !f.j.same(j) || !f.span.from.atMost(rows.from) || !rows.to.atMost(f.span.to) {
		g.remember(j, rows, g.fetchColumn(j, rows))
	}
	return Vector{slotEntries{g.down, f.entries}, rows}
}

func (g *grid) remember(j Index, rows Span, column []Scalar) {
	g.fetched.step, g.fetched.j, g.fetched.span, g.fetched.entries = g.k.step, j, rows, column
}

func (g *grid) fetchColumn(j Index, rows Span) []Scalar {
	k, c := g.k, g.across.slot(j)
	mirrored := g.triangle == Lower && j.hi > 0 && !j.atMost(rows.from)
	xs := g.slotsOfColumn(c)
	switch {
	case k.group == 1:
		for r := 0; mirrored && r < j.off; r++ {
			xs[r] = g.get(j.off, r).Conj()
		}
	case mirrored || k.team() == ir.Block:
		return g.shareColumn(j, rows, xs, mirrored)
	case g.across.lanes > 1:
		owner := k.IntOf(k.add(k.times(k.modulo(j, g.across.lanes), g.down.lanes), k.row))
		for r, x := range xs {
			xs[r] = k.shuffle(x, owner, k.group)
		}
	}
	return xs
}

// shareColumn sends column j, of which xs are the owners' entries, through shared memory. If it is
// mirrored, the entries above the diagonal come from row j.
func (g *grid) shareColumn(j Index, rows Span, xs []Scalar, mirrored bool) []Scalar {
	k := g.k
	slots := func(buffer Index, where func(r int) Mask) []place {
		places := make([]place, len(xs))
		for r := range places {
			places[r] = placeAt(ir.Shared, k.add(buffer, g.down.place(r)), k.Bool(g.down.meets(r, rows)).And(where(r)))
		}
		return places
	}
	buffer := k.exchange(k.DType, len(xs)*g.down.lanes, func(buffer Index) {
		owner := g.across.is(g.across.slot(j), j)
		k.store(k.DType, slots(buffer, func(r int) Mask {
			if mirrored {
				return owner.And(k.Within(g.down.place(r), j.From()))
			}
			return owner
		}), xs)
		for c := 0; mirrored && c < g.across.slots(); c++ {
			r, column := g.down.slot(j), g.across.place(c)
			where := g.down.is(r, j).And(k.Less(column, j))
			k.storeOne(k.DType, placeAt(ir.Shared, k.add(buffer, column), where), g.get(r, c).Conj())
		}
	})
	return k.load(k.DType, slots(buffer, func(int) Mask { return k.Bool(true) }))
}

func (g *grid) Diagonal() Vector {
	k := g.k
	xs := make([]Scalar, g.down.slots())
	for r := range xs {
		xs[r] = k.Element(0)
		for c := range g.slots[r] {
			xs[r] = k.Equal(g.down.index(r), g.across.place(c)).Pick(g.get(r, c), xs[r])
		}
	}
	for r := 0; g.across.lanes > 1 && r < len(xs); r++ {
		owner := k.IntOf(g.down.index(r)).with(ir.And, int64(g.across.lanes-1)).Equals(k.IntOf(k.col))
		buffer := k.exchange(k.DType, g.down.lanes, func(buffer Index) {
			k.storeOne(k.DType, placeAt(ir.Shared, k.add(buffer, k.row), owner), xs[r])
		})
		xs[r] = k.loadOne(k.DType, placeAt(ir.Shared, k.add(buffer, k.row), k.Bool(true)))
	}
	return Vector{slotEntries{g.down, xs}, All}
}

func (g *grid) Row(i Index, cols Span) Vector {
	k := g.k
	wanted := make([]bool, g.across.slots())
	for c := range wanted {
		wanted[c] = g.across.meets(c, cols) && !g.backlog.holds(c)
	}
	var xs []Scalar
	switch {
	case k.Plan.Shared && len(wanted) > 1:
		xs = g.shareRow(i, wanted)
	case g.down.order != nil && k.group >= ir.SubgroupSize && g.down.slots() > 2 && len(wanted) > 2:
		xs = g.shuffleFromSlot(i, wanted)
	default:
		xs = make([]Scalar, len(wanted))
		for c := range xs {
			xs[c] = slotEntries{g.down, g.slotsOfColumn(c)}.at(i)
		}
	}
	return Vector{slotEntries{g.across, xs}, cols}
}

func (g *grid) slotsOfColumn(c int) []Scalar {
	xs := make([]Scalar, g.down.slots())
	for r := range xs {
		xs[r] = g.get(r, c)
	}
	return xs
}

func (g *grid) shareRow(i Index, wanted []bool) []Scalar {
	k := g.k
	return k.shareRow(wanted, func(at func(Index, Mask) place) {
		for r := range g.slots {
			places, xs := make([]place, len(wanted)), make([]Scalar, len(wanted))
			for c := range places {
				places[c] = at(At(c), k.Bool(wanted[c]))
			}
			k.b.If(ir.PerLane, g.down.is(r, i).v, func() {
				for c := range xs {
					xs[c] = g.get(r, c)
				}
				k.store(k.DType, places, xs)
			})
		}
	})
}

// shuffleFromSlot fetches a row whose slot is known only at run time, but is the same in the whole
// subgroup: a branch is then cheaper than a select for each slot and column.
func (g *grid) shuffleFromSlot(i Index, wanted []bool) []Scalar {
	k := g.k
	owner := k.IntOf(g.down.find(i))
	row := make([]Variable, len(wanted))
	for c := range row {
		row[c] = k.NewVariable(k.Element(0))
	}
	for r := range g.slots {
		k.b.If(ir.Subgroup, g.down.is(r, i).v, func() {
			for c := range row {
				if wanted[c] {
					row[c].Set(k.shuffle(g.get(r, c), owner, g.down.lanes))
				}
			}
		})
	}
	xs := make([]Scalar, len(row))
	for c := range xs {
		xs[c] = row[c].Get()
	}
	return xs
}

// adjoint needs no other subgroup: each column of the grid has the whole of a column vector.
func (e slotEntries) adjoint(all Span) entries {
	down := e.axis
	k := down.k
	across := axis{k: k, length: down.length, lanes: k.Plan.Cols, lane: k.col, isRow: true}
	per := down.lanes / across.lanes // column slots to a row slot
	xs := make([]Scalar, across.slots())
	if k.Plan.Shared && !e.isConstant() {
		wanted := make([]bool, down.slots()*per)
		for c := range xs {
			wanted[c] = across.meets(c, all)
		}
		copy(xs, k.shareRow(wanted, func(at func(Index, Mask) place) {
			for r, x := range e.xs {
				ours := k.Equal(k.modulo(k.row, across.lanes), k.col).And(k.Bool(down.meets(r, all)))
				k.storeOne(k.DType, at(k.divide(k.row, across.lanes).Plus(r*per), ours), x)
			}
		}))
	} else {
		for c := range xs {
			xs[c] = k.shuffle(e.xs[c/per], k.IntOf(k.col.Plus(c%per*across.lanes)), down.lanes)
		}
	}
	for c, x := range xs {
		xs[c] = x.Conj()
	}
	return slotEntries{across, xs}
}

func (e slotEntries) isConstant() bool {
	for _, x := range e.xs {
		for _, part := range x.parts() {
			if _, constant := e.axis.k.b.Constant(part); !constant {
				return false
			}
		}
	}
	return true
}
