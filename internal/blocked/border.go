package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// transposeBorder exchanges the first rows of a square row-major matrix with its first columns.
func (m *Machine) transposeBorder(a View, width int) {
	rows := a.RowRange(0, width)
	m.run(m.pass(&step{kernel: transposer{a.DType}, operands: operands{rows, a.T()}, slab: m.slabFor(a.T())}))
}

type transposer struct{ dtype array.DType }

func (k transposer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("transpose", k.dtype, t, passLanes, func(c *tile.Crew) {
		rows, columns := c.Operand(0, k.dtype, true), c.Operand(1, k.dtype, false)
		exchange := func(p patch, where func(i tile.Int) tile.Mask) {
			var stores []func()
			for _, i := range p.rows {
				here, there, live := rows.From(i, p.left).Along(), columns.From(i, p.left).Along(), p.live.And(where(i))
				x, y := here.Load(live), there.Load(live)
				stores = append(stores, func() {
					here.Store(y, live)
					there.Store(x, live)
				})
			}
			runAll(stores)
		}
		eachPatch(c, tile.Upper, func(p patch) {
			crosses := p.meets(c, tile.Lower)
			c.If(crosses, func() { exchange(p, func(i tile.Int) tile.Mask { return p.holds(c, tile.Upper, i) }) })
			c.If(crosses.Not(), func() { exchange(p, func(tile.Int) tile.Mask { return c.Bool(true) }) })
		})
	})
}

// exchangeRows does the exchanges of a panel in other columns, which are in two parts of any layouts: the rows of the
// pivots, and those below. Sources is from a backward trace, which only a GPU needs.
func (m *Machine) exchangeRows(top, below View, pivots Pivots, sources View) {
	if top.IsEmpty() {
		return
	}
	k := exchanger{top.DType, m.lanes(top.DType, roundUp(top.Rows, 64)), m.isAdjacent(below)}
	m.run(&step{
		kernel: k, operands: operands{top, below, pivots.View, sources}, sizes: sizes{top.Rows, top.Cols, pivots.First},
		across: ceilDiv(top.Cols, k.cols(m.Target)), work: 2 * top.Rows * top.Cols,
	})
}

type exchanger struct {
	dtype    array.DType
	lanes    int
	adjacent bool
}

// cols returns the width of a tile.
func (k exchanger) cols(t tile.Target) int {
	if t.IsGPU() {
		return 64 / k.dtype.Size()
	}
	return k.lanes
}

func (k exchanger) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("exchange", k.dtype, t, k.lanes, func(c *tile.Crew) {
		c.EachTile(func(_, across tile.Int) {
			left := across.Times(k.cols(t))
			top, below := c.Operand(0, k.dtype, false).Right(left), c.Operand(1, k.dtype, k.adjacent).Right(left)
			if t.IsGPU() {
				k.together(c, top, below, c.Size(1).Sub(left))
				return
			}
			c.Across(left, c.Size(1), func(live tile.Mask) { k.inTurn(c, top.Along(), below.Along(), live) })
		})
	})
}

// inTurn has a column in each lane.
func (k exchanger) inTurn(c *tile.Crew, top, below tile.Sheet, live tile.Mask) {
	c.For(c.Int(0), c.Size(0), 1, func(j tile.Int) {
		pivot := c.Common(c.Operand(2, array.I32, false).Down(j).LoadInt(c.Bool(true))).Sub(c.Size(2))
		inTop := pivot.Less(c.Size(0))
		c.If(inTop, func() { swap(top.Down(j), top.Down(pivot), live) })
		c.If(inTop.Not(), func() { swap(top.Down(j), below.Down(pivot.Sub(c.Size(0))), live) })
	})
}

func swap(a, b tile.Sheet, live tile.Mask) {
	x, y := a.Load(live), b.Load(live)
	a.Store(y, live)
	b.Store(x, live)
}

// together has one of the first rows in each lane. A row from below that comes there is replaced by one from the top.
func (k exchanger) together(c *tile.Crew, top, below tile.Sheet, cols tile.Int) {
	exists := c.Lane().Less(c.Size(0))
	sourceOf := func(i tile.Int) tile.Int { return c.Operand(3, array.I32, false).Down(i).LoadInt(exists) }
	source := sourceOf(c.Lane())
	inTop, replacement, far := source.Less(c.Size(0)), sourceOf(source), below.Down(source.Sub(c.Size(0)))
	var stores []func()
	for col := range k.cols(c.Target) {
		j := c.Int(col)
		live := exists.And(j.Less(cols))
		rises := live.And(inTop.Not())
		near, rising := top.From(inTop.PickInt(source, replacement), j).Load(live), far.Right(j).Load(rises)
		stores = append(stores, func() {
			top.From(c.Lane(), j).Store(inTop.Pick(near, rising), live)
			far.Right(j).Store(near, rises)
		})
	}
	c.Sync()
	runAll(stores)
}
