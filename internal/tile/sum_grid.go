package tile

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// reader returns, for the given rows of a slab, the entries of count columns from t on: by column, and
// then by row. Rows past the end give zeros.
type reader func(rows []Index, t Index, count int) [][]Scalar

// usualDepth is the columns that are taken at a time if the plan has no Depth.
const usualDepth = 16

// sumGrid keeps the sums in registers. Each lane reads the entries of a column that match its slots.
func (k *Kernel) sumGrid(t terms, s stretch) *grid {
	g := k.newSumGrid(t)
	if n, known := s.length(); known && n == 0 {
		return g
	}
	if k.Plan.Depth > 0 {
		k.eachSharedSlab(g, t, s, func(count Index, left, right reader) {
			if k.Plan.Tensor && !t.right.ones {
				g.addTiles(count, left, right)
			} else {
				g.addColumns(count, left, right)
			}
		})
		return g
	}
	s.eachSlab(usualDepth, func(s slab) { g.addColumns(s.count, t.left.direct(s), t.right.direct(s)) })
	return g
}

// newSumGrid returns zeros.
func (k *Kernel) newSumGrid(t terms) *grid {
	g := k.newGrid(t.left.rows, t.right.rows, t.triangle())
	switch to := t.target; {
	case k.Plan.Tensor:
		g.down.lane, g.across.lane = k.tensorLanes()
	case to != nil && !to.storage.ColumnMajor && !k.stages(*to):
		// Neighbouring lanes are to store neighbouring elements.
		g.down.lanes, g.down.lane, g.across.lanes, g.across.lane = g.across.lanes, g.across.lane, g.down.lanes, g.down.lane
	}
	g.slots = make([][]slot, g.down.slots())
	for r := range g.slots {
		g.slots[r] = make([]slot, g.across.slots())
		for c := range g.slots[r] {
			if !g.holds(r, c).never() {
				g.slots[r][c] = k.NewVariable(k.Element(0))
			}
		}
	}
	return g
}

// places returns the indices of all of this lane's slots.
func (a axis) places() []Index {
	places := make([]Index, a.slots())
	for slot := range places {
		places[slot] = a.place(slot)
	}
	return places
}

// direct returns a reader of global memory.
func (c Series) direct(s slab) reader {
	return c.reader(func(elements []element) []Scalar { return c.read(s, elements) })
}

// reader makes a reader of a function that finds elements.
func (c Series) reader(find func([]element) []Scalar) reader {
	k := c.k
	return func(rows []Index, t Index, count int) (columns [][]Scalar) {
		var elements []element
		for n := range count {
			for _, i := range rows {
				elements = append(elements, element{i, t.Plus(n), k.Less(i, At(c.rows))})
			}
		}
		if c.ones {
			return slices.Repeat([][]Scalar{{k.Real(1)}}, count)
		}
		return slices.Collect(slices.Chunk(find(elements), len(rows)))
	}
}

// addColumns adds the outer products of a slab's columns, one after another.
func (g *grid) addColumns(count Index, left, right reader) {
	k := g.k
	k.eachRun(Between(At(0), count), g.turnColumns(count), func(first Index, count int) {
		ls, us := left(g.down.places(), first, count), right(g.across.places(), first, count)
		for n := range count {
			g.eachSlot(func(r, c int) { g.set(r, c, k.Bool(true), g.get(r, c).AddMul(ls[n][r], us[n][c])) })
		}
	})
}

// turnColumns returns how many columns one turn of addColumns's loop takes: all, if they make short code,
// and otherwise whole vectors of them, enough that the loop itself costs little.
func (g *grid) turnColumns(count Index) int {
	const shortCode, longTurn = 1024, 128 // multiplications
	k := g.k
	parts := k.DType.Size() / k.real.Size()
	each := g.down.slots() * g.across.slots() * parts * parts
	if count.isConstant() && count.off*each <= shortCode {
		return count.off
	}
	columns := vectorBytes / k.DType.Size()
	for columns*each < longTurn && 4*columns <= count.hi && columns < 8 {
		columns *= 2
	}
	return columns
}

// The lanes of a subgroup lie like this over the tiles of ir.TileProduct, whose C has two slots each way.
const tileRows, tileCols = 8, 4

// tensorLanes returns this lane's row and column in a grid of whole tiles.
func (k *Kernel) tensorLanes() (row, col Index) {
	within, tile, down := k.modulo(k.member, ir.SubgroupSize), k.divide(k.member, ir.SubgroupSize), k.Plan.Rows/tileRows
	row = k.add(k.divide(within, tileCols), k.times(k.modulo(tile, down), tileRows))
	col = k.add(k.modulo(within, tileCols), k.times(k.divide(tile, down), tileCols))
	return row, col
}

// addTiles is addColumns on tensor cores. It takes four columns at a time, so the slab must end in zeros.
func (g *grid) addTiles(count Index, left, right reader) {
	k := g.k
	within := k.modulo(k.member, ir.SubgroupSize)
	term, column := k.modulo(within, tileCols), k.divide(within, tileCols)
	// A tile's column 2q+s is slot s of the lane that is q'th across.
	first := k.times(k.divide(g.across.lane, tileCols), tileCols)
	first = k.add(first, k.add(k.divide(column, 2), k.times(k.modulo(column, 2), g.across.lanes)))
	var cols []Index
	for c := 0; c < g.across.slots(); c += 2 {
		cols = append(cols, first.Plus(c*g.across.lanes))
	}
	k.b.For(k.Int(0).v, k.IntOf(count).v, tileCols, func(v ir.Value) {
		t := k.add(Index{base: v, hi: count.hi}, term)
		ls, us := append(left(g.down.places(), t, 1)[0], k.Element(0)), right(cols, t, 1)[0]
		for r := 0; r < g.down.slots(); r += 2 {
			for c, u := range us {
				g.addTile(r, 2*c, [2]Scalar(ls[r:]), u)
			}
		}
	})
}

// addTile adds a product to the four slots from (r, c) on, as far as the grid has them.
func (g *grid) addTile(r, c int, l [2]Scalar, u Scalar) {
	k := g.k
	var slots [4]slot
	var re, im [4]ir.Value
	for n := range slots {
		x := k.Element(0)
		if r, c := r+n/2, c+n%2; r < g.down.slots() && c < g.across.slots() {
			slots[n], x = g.slots[r][c], g.get(r, c)
		}
		re[n], im[n] = x.re, x.im
	}
	add := func(sums [4]ir.Value, part func(Scalar) Scalar, u Scalar) [4]ir.Value {
		return k.b.TileProduct(ir.Tiles{A: [2]ir.Value{part(l[0]).re, part(l[1]).re}, B: u.re, C: sums})
	}
	if re = add(re, Scalar.Real, u.Real()); k.DType.IsComplex() {
		re = add(re, Scalar.Imag, u.Imag().Neg())
		im = add(add(im, Scalar.Real, u.Imag()), Scalar.Imag, u.Real())
	}
	for n, s := range slots {
		if s != nil {
			s.setWhere(k.Bool(true), Scalar{k, re[n], im[n]})
		}
	}
}

func (g *grid) eachElement(f func(i, j Index, held Mask, x Scalar) Scalar) {
	g.eachSlot(func(r, c int) {
		g.set(r, c, g.k.Bool(true), f(g.down.place(r), g.across.place(c), g.holds(r, c), g.get(r, c)))
	})
}

func (g *grid) eachDiagonal(f func(Scalar) Scalar) {
	g.eachElement(func(i, j Index, held Mask, x Scalar) Scalar { return held.And(g.k.Equal(i, j)).Pick(f(x), x) })
}

func (g *grid) merge(from Operand, f func(x, y Scalar) Scalar) {
	var elements []element
	g.eachSlot(func(r, c int) {
		elements = append(elements, element{g.down.place(r), g.across.place(c), g.holds(r, c)})
	})
	ys := g.k.loadElements(from, elements, Both)
	g.eachElement(func(_, _ Index, _ Mask, x Scalar) Scalar {
		y := ys[0]
		ys = ys[1:]
		return f(x, y)
	})
}

func (g *grid) own(i, j Index) Scalar { return g.get(g.down.slot(i), g.across.slot(j)) }
