package tile

// grid keeps a matrix in the registers of Plan.Rows×Plan.Cols lanes. Element (i, j) is in slot
// (i/Rows, j/Cols) of lane (i mod Rows, j mod Cols). Slots past the edge of the matrix hold zeros.
type grid struct {
	k        *Kernel
	down     axis
	across   axis
	triangle Triangle
	slots    [][]slot // those wholly outside the triangle are missing

	// fetched is the column that the lanes last exchanged, until the step ends or the matrix changes.
	fetched struct {
		step    int
		j       Index
		span    Span
		entries []Scalar
	}
	// destination, if set, says which column a slot's elements are to be stored in.
	destination func(slot int) Index
	// rowDestination is the same for rows.
	rowDestination []Index
	// backlog, if there is one, has the updates that the parked columns have missed.
	backlog *backlog
}

// axis is how the rows, or the columns, of a matrix lie over the lanes.
type axis struct {
	k      *Kernel
	length int
	lanes  int
	lane   Index
	isRow  bool // the axis runs along a row
	// order, if set, has given the rows other indices than those of the places where they lie.
	order *renaming
}

func (a axis) slots() int { return (a.length + a.lanes - 1) / a.lanes }

// place returns the index that this lane's slot has before any pivoting.
func (a axis) place(slot int) Index { return a.lane.Plus(slot * a.lanes) }

// slot returns the slot that holds index j. In a loop over steps, only the step's own column and row
// are sure to stay in one slot.
func (a axis) slot(j Index) int {
	if j.lo/a.lanes != j.hi/a.lanes {
		panic("tile: an index that moves between registers needs a plan that is unrolled, or Kernel.Each")
	}
	return j.lo / a.lanes
}

// inside reports whether the slot is within the matrix.
func (a axis) inside(slot int) Mask { return a.k.Less(a.place(slot), At(a.length)) }

// index returns the index of this lane's slot.
func (a axis) index(slot int) Index {
	if a.order != nil {
		return a.order.index(slot)
	}
	return a.place(slot)
}

// is reports whether this lane's slot has index j.
func (a axis) is(slot int, j Index) Mask {
	if a.order != nil && a.order.justChose(j) {
		return a.k.Equal(a.place(slot), a.order.chosen)
	}
	return a.k.Equal(a.index(slot), j)
}

// find returns the place of index j.
func (a axis) find(j Index) Index {
	if a.order != nil {
		return a.order.find(j)
	}
	return j
}

// meets reports whether, in some lane, the slot may be in the span.
func (a axis) meets(slot int, s Span) bool {
	i := a.index(slot)
	return max(i.lo, s.from.lo, 0) < min(i.hi+1, s.to.hi, a.length)
}

// own returns, in the lane that has index j, its entry; xs are the lane's entries by slot.
func (a axis) own(j Index, xs []Scalar) Scalar {
	var x Scalar
	for slot := range xs {
		if here := a.is(slot, j); x.k == nil && !here.never() {
			x = xs[slot]
		} else if x.k != nil {
			x = here.Pick(xs[slot], x)
		}
	}
	return x
}

func (k *Kernel) newGrid(rows, cols int, t Triangle) *grid {
	g := &grid{k: k, triangle: t}
	g.down = axis{k: k, length: rows, lanes: k.Plan.Rows, lane: k.row}
	g.across = axis{k: k, length: cols, lanes: k.Plan.Cols, lane: k.col, isRow: true}
	g.slots = make([][]slot, g.down.slots())
	for r := range g.slots {
		g.slots[r] = make([]slot, g.across.slots())
	}
	g.fetched.step = -1
	return g
}

// holds reports whether this lane's slot is an element of the matrix's triangle.
func (g *grid) holds(r, c int) Mask {
	return g.down.inside(r).And(g.across.inside(c)).And(g.k.holds(g.triangle, g.down.place(r), g.across.place(c)))
}

func (g *grid) has(r, c int) bool { return g.slots[r][c] != nil }

func (g *grid) get(r, c int) Scalar {
	if !g.has(r, c) {
		return g.k.Element(0)
	}
	return g.slots[r][c].Get()
}

// set assigns x to a slot, in the lanes where the condition holds.
func (g *grid) set(r, c int, where Mask, x Scalar) {
	if g.has(r, c) && !where.never() {
		g.slots[r][c].setWhere(where, x)
		g.fetched.step = -1
	}
}

func (g *grid) eachSlot(f func(r, c int)) {
	for r := range g.slots {
		for c := range g.slots[r] {
			if g.has(r, c) {
				f(r, c)
			}
		}
	}
}

func (g *grid) SetColumn(j Index, v Vector) {
	k, column := g.k, v.entries.(slotEntries)
	c := g.across.slot(j)
	for r, x := range column.xs {
		if g.down.meets(r, v.span) {
			g.set(r, c, g.across.is(c, j).And(k.Within(g.down.index(r), v.span)), x)
		}
	}
	if above := k.intersect(v.span, j.Before()); g.triangle == Lower && !k.intersect(above, Below(k.N)).isEmpty() {
		g.SetRow(j, v.Only(above).Adjoint())
	}
}

func (g *grid) SetRow(i Index, v Vector) {
	row := v.entries.(slotEntries)
	g.eachSlot(func(r, c int) {
		if g.across.meets(c, v.span) {
			g.set(r, c, g.down.is(r, i).And(g.k.Within(g.across.index(c), v.span)), row.xs[c])
		}
	})
}

func (g *grid) At(i, j Index) Scalar { return g.Column(j, Span{i, i.Plus(1)}).At(i) }

func (g *grid) Set(i, j Index, x Scalar) {
	g.eachSlot(func(r, c int) { g.set(r, c, g.down.is(r, i).And(g.across.is(c, j)), x) })
}

func (g *grid) SubOuter(l, u Vector) {
	// Zeros outside the spans let all lanes do the same work.
	ls, us := l.entries.(slotEntries).padded(l.span), u.entries.(slotEntries).padded(u.span)
	missed := false
	// Column by column, since the next step starts with the first.
	for c := range us {
		switch {
		case !g.across.meets(c, u.span):
		case g.backlog.holds(c):
			missed = true
		default:
			for r := range ls {
				if g.has(r, c) {
					g.set(r, c, g.k.Bool(true), g.get(r, c).SubMul(ls[r], us[c]))
				}
			}
		}
	}
	if missed {
		g.backlog.note(ls)
	}
}

func (g *grid) Map(f func(Scalar) Scalar) {
	g.eachSlot(func(r, c int) {
		where := g.k.Bool(true) // what lies above a lower triangle is never used
		if g.triangle == Upper {
			where = g.k.holds(Upper, g.down.index(r), g.across.index(c))
		}
		g.set(r, c, where, f(g.get(r, c)))
	})
}

func (g *grid) upper() home {
	view := *g
	view.triangle = Upper
	return &view
}

func (g *grid) ScaleRows(v Vector) {
	scales := v.entries.(slotEntries).xs
	g.eachSlot(func(r, c int) { g.set(r, c, g.k.Bool(true), g.get(r, c).Mul(scales[r])) })
}

func (g *grid) fold(f func(Scalar) Scalar, combine func(x, y Scalar) Scalar) Scalar {
	var terms []Scalar
	g.eachSlot(func(r, c int) { terms = append(terms, g.holds(r, c).Pick(f(g.get(r, c)), g.k.Real(0))) })
	return combineAll(terms, combine)
}
