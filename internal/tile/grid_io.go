package tile

// loadGrid reads an operand. If source is set, it has the row to read for each slot.
func (k *Kernel) loadGrid(from Operand, part Part, source []Index) *grid {
	g := k.newGrid(from.rows, from.cols, part.Triangle)
	var elements []element
	for r := range g.slots {
		for c := range g.slots[r] {
			e := element{g.down.place(r), g.across.place(c), g.holds(r, c)}
			if source != nil {
				e.i = source[r]
			}
			elements = append(elements, e)
		}
	}
	xs := k.loadElements(from, elements, part.Triangle)
	for n, e := range elements {
		if r, c := n/g.across.slots(), n%g.across.slots(); !e.where.never() {
			diagonal := k.Equal(e.i, e.j).And(e.where)
			g.slots[r][c] = g.newSlot(r, c, diagonal.Pick(part.Diagonal.apply(xs[n]), xs[n]))
		}
	}
	return g
}

func (g *grid) Store(to Operand, part Part) {
	k := g.k
	var elements []element
	var xs []Scalar
	add := func(i, j Index, where Mask, x Scalar) {
		elements, xs = append(elements, element{i, j, where}), append(xs, x)
	}
	for c := range g.across.slots() {
		j := g.across.place(c)
		if g.destination != nil {
			j = g.destination(c)
		}
		for r := range g.slots {
			i, x := g.down.index(r), g.get(r, c)
			if g.rowDestination != nil {
				i = g.rowDestination[r]
			}
			if to.stored.Triangle == Lower && g.triangle == Lower {
				add(i, j, g.holds(r, c), x)
			} else if part == Hermitian {
				add(i, j, g.holds(r, c), k.Equal(i, j).Pick(x.Real(), x))
				add(j, i, g.holds(r, c).And(k.Less(j, i)), x.Conj())
			} else {
				add(i, j, g.down.inside(r).And(g.across.inside(c)), k.holds(g.triangle, i, j).Pick(x, k.Real(0)))
			}
		}
	}
	k.storeElements(to, elements, xs)
}
