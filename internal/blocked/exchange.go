package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Exchanges of rows follow one another. They are first turned into a permutation, whose rows can move all at once.

type direction bool

const (
	forward  direction = false // to the place where a row ends up
	backward direction = true  // to the row that ends up in a place
)

const traceLanes = 128

// trace follows each row of a column of I32 through the exchanges. A pivot
// that names no row flags the matrix as status.NonFinite.
func (m *Machine) trace(to View, pivots Pivots, way direction) {
	m.run(&step{
		kernel: tracer{way}, operands: operands{to.T(), pivots.View}, sizes: sizes{to.Rows, pivots.Rows, pivots.First},
		across: ceilDiv(to.Rows, m.lanes(array.I32, traceLanes)), work: to.Rows * pivots.Rows / 8,
	})
}

type tracer struct{ way direction }

func (k tracer) Generate(t tile.Target) (*ir.Program, error) {
	const together = 8
	return tile.GenerateCrew("trace", array.I32, t, traceLanes, func(c *tile.Crew) {
		rows, last := c.Size(0), c.Size(1).Plus(-1)
		c.EachTile(func(_, across tile.Int) {
			first := across.Times(c.Lanes)
			row, stray := c.NewIntVariable(first.Add(c.Lane())), c.NewIntVariable(c.Int(0))
			c.For(c.Int(0), c.Size(1), together, func(done tile.Int) {
				for i := range together {
					j := done.Plus(i).Min(last)
					if k.way == backward {
						j = last.Sub(j)
					}
					given := c.Operand(1, array.I32, false).Down(j).LoadInt(c.Bool(true)).Sub(c.Size(2))
					p := given.Max(c.Int(0)).Min(rows.Plus(-1))
					stray.Set(p.Equals(given).PickInt(stray.Get(), c.Int(1)))
					p = last.Less(done.Plus(i)).PickInt(j, p)
					row.Set(row.Get().Equals(j).PickInt(p, row.Get().Equals(p).PickInt(j, row.Get())))
				}
			})
			c.Fail(c.Int(0).Less(stray.Get()), status.NonFinite, c.Int(-1))
			c.Operand(0, array.I32, true).Right(first).Along().StoreInt(row.Get(), first.Add(c.Lane()).Less(rows))
		})
	})
}

// extract permutes the rows of a, as the steps of a panel did, but puts the first ones in top. Sources is from a
// backward trace.
func (m *Machine) extract(top, a, sources View) {
	m.run(m.pass(&step{kernel: extractor{a.DType, m.isAdjacent(a)}, operands: operands{top, a, sources}}))
}

type extractor struct {
	dtype    array.DType
	adjacent bool
}

// Generate relies on this: a row from further down that comes to the top is replaced by one from the top.
func (k extractor) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("extract", k.dtype, t, passLanes, func(c *tile.Crew) {
		source := func(i tile.Int) tile.Int {
			return c.Common(c.Operand(2, array.I32, false).Down(i).LoadInt(c.Bool(true)))
		}
		eachPatch(c, tile.Both, func(p patch) {
			top, a := c.Operand(0, k.dtype, true).Right(p.left).Along(), c.Operand(1, k.dtype, k.adjacent).Right(p.left).Along()
			from := make([]tile.Int, len(p.rows))
			rising, falling := make([]tile.Scalar, len(p.rows)), make([]tile.Scalar, len(p.rows))
			for r, i := range p.rows {
				from[r] = source(i)
				rising[r], falling[r] = a.Down(from[r]).Load(p.live), a.Down(source(from[r])).Load(p.live)
			}
			for r, i := range p.rows {
				top.Down(i).Store(rising[r], p.live)
				c.Where(from[r].Less(c.Size(0)).Not(), func() { a.Down(from[r]).Store(falling[r], p.live) })
			}
		})
	})
}

// PermuteRows copies b to x, which may be the same memory, times a scale if there is one. The rows are exchanged
// as the pivots say or, if undo is set, the other way round.
func (m *Machine) PermuteRows(x, b View, pivots Pivots, scale View, undo bool) {
	defer m.Release(m.Mark())
	sources := m.New(array.I32, b.Count, b.Rows, 1)
	m.trace(sources, pivots, direction(!undo))
	if x.address() != b.address() {
		m.Copy(x, b, Move{Rows: sources, Scale: scale})
		return
	}
	const leastElements = 1 << 16
	buffer := m.New(b.DType, b.Count, b.Rows, min(b.Cols, max(m.panelWidth(b.Rows), leastElements/b.Rows)))
	for j := 0; j < b.Cols; j += buffer.Cols {
		part := b.ColRange(j, min(j+buffer.Cols, b.Cols))
		m.Copy(buffer.ColRange(0, part.Cols), part, Move{Rows: sources, Scale: scale})
		m.Copy(part, buffer.ColRange(0, part.Cols), Move{})
	}
}
