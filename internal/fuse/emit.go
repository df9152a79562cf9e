package fuse

import (
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// emitter writes one stage of a graph.
type emitter struct {
	maths
	*layout
	index, side tile.Long
	// row and col are the numbers of the item and the right-hand side within the tile, in the second stage.
	row, col tile.Int
	// taken says that the item has come this way.
	taken tile.Mask
	// awaitFactors, unless nil, must come before the substitution.
	awaitFactors func()

	// A node is in one of these, unless it is computed where it is used.
	longs     map[*Node]tile.Long
	scalars   map[*Node]tile.Scalar
	variables map[*Node]tile.Variable
	arrays    map[*Node]tile.Array
	operands  map[*Node]tile.Operand
}

// generate returns the program for one stage.
func (g *Graph) generate(v variant, t tile.Target, report tile.Report) (*ir.Program, error) {
	l := newLayout(g, v, t)
	l.config.Report = report
	return tile.Generate(l.config, func(k *tile.Kernel) {
		e := &emitter{
			maths: maths{k}, layout: l, index: k.Number(), taken: k.Bool(true),
			longs: map[*Node]tile.Long{}, scalars: map[*Node]tile.Scalar{}, variables: map[*Node]tile.Variable{},
			arrays: map[*Node]tile.Array{}, operands: map[*Node]tile.Operand{},
		}
		if v.perSide {
			e.readTable()
			e.write(g.sides.block)
		} else {
			e.write(g.top)
		}
		// Stores come last, since an output may be an input.
		k.Meet()
		for _, n := range l.nodes {
			if n.kind == storeNode {
				e.store(n)
			}
		}
	})
}

// inTable is how a value lies in a row of the table.
var inTable = tile.Storage{Packing: tile.Packed, ColumnMajor: true}

// readTable begins the second stage with all that the first has handed over.
func (e *emitter) readTable() {
	s, real := e.graph.sides, e.graph.real
	e.row, e.col = e.Coordinates(true)
	e.index, e.side = e.LongParam(firstItemParam).Add(e.row.Long()), e.LongParam(firstSideParam).Add(e.col.Long())
	row := e.row.Index(0, maxTile-1)
	e.taken = e.Input(tableBuffer, inTable, real, 1, 1).Common().Shifted(e.Times(row, s.reals)).At(tile.At(0), tile.At(0)).Equals(e.Real(0))
	if e.longRows && !e.Plan.Memory {
		e.awaitFactors = e.shareFactors()
	}
	for _, n := range e.graph.top.nodes {
		offset, handed := s.offsets[n]
		if !handed && n.kind <= constantNode {
			e.node(n)
		} else if handed {
			parts := n.dtype().Size() / real.Size()
			e.read(n, e.Input(tableBuffer, inTable, n.dtype(), n.Rows, n.Cols).Common().Shifted(e.Times(row, s.reals/parts).Plus(offset/parts)))
		}
	}
}

// active reports whether what is written now counts for the item.
func (e *emitter) active() tile.Mask { return e.taken.And(e.Passed()) }

// branch writes a block that the given items take.
func (e *emitter) branch(taken tile.Mask, b *block) {
	outer := e.taken
	e.taken = taken
	e.write(b)
	e.taken = outer
}

func (e *emitter) write(b *block) {
	for _, n := range b.nodes {
		e.node(n)
	}
}

func (e *emitter) node(n *Node) {
	switch {
	case !n.isStatement() && len(e.users[n]) == 0:
	case n.long != nil:
		e.longs[n] = n.long(e)
	case n.do != nil:
		n.do(e)
	case n.kind == callNode:
		e.operate(n)
	case n.kind == inputNode:
		e.input(n)
	case n.kind == filledNode:
		e.arrays[n] = e.filled(n, n.fill)
	case n.at == nil: // a loop's counter, a result or a store
	case n.size() == 1:
		e.scalars[n] = n.at(e, tile.At(0), tile.At(0))
	case e.isHeld(n):
		e.arrays[n] = e.copyOf(n)
	}
}

func (e *emitter) input(n *Node) {
	a := e.buffers[n.port.buffer]
	from := e.Input(n.port.buffer, a.Storage, n.dtype(), n.Rows, n.Cols)
	if a.broadcast {
		from = from.Common()
	} else if e.perSide {
		from = from.Common().Shifted(e.Times(e.col.Index(0, maxTile-1), n.size()))
	}
	if !e.isHeld(n) {
		e.read(n, from)
		return
	}
	e.arrays[n] = e.NewArrayOf(n.dtype(), n.Rows, n.Cols)
	e.arrays[n].Load(from)
}

// read leaves a matrix in its operand.
func (e *emitter) read(n *Node, from tile.Operand) {
	if e.operands[n] = from; n.size() == 1 {
		e.scalars[n] = from.At(tile.At(0), tile.At(0))
	}
}

// at returns an element. The only row or column stands for all.
func (e *emitter) at(n *Node, i, j tile.Index) (x tile.Scalar) {
	if n.Rows == 1 {
		i = tile.At(0)
	}
	if n.Cols == 1 {
		j = tile.At(0)
	}
	if scalar, ok := e.scalars[n]; ok {
		x = scalar
	} else if a, ok := e.arrays[n]; ok {
		x = a.At(i, j)
	} else if from, ok := e.operands[n]; ok {
		x = from.At(i, j)
	} else {
		x = n.at(e, i, j)
	}
	if n.Complex {
		x = e.Complex(x, x.Imag())
	}
	return x.Opaque()
}

func (e *emitter) scalar(n *Node) tile.Scalar { return e.at(n, tile.At(0), tile.At(0)) }

// filled returns a new array like n.
func (e *emitter) filled(n *Node, fill func(*emitter, func(i, j tile.Index, x tile.Scalar))) tile.Array {
	a := e.NewArrayOf(n.dtype(), n.Rows, n.Cols)
	fill(e, func(i, j tile.Index, x tile.Scalar) {
		if n.Complex {
			x = e.Complex(x, x.Imag())
		}
		a.Set(i, j, x)
	})
	return a
}

func (e *emitter) copyOf(n *Node) tile.Array {
	return e.filled(n, func(_ *emitter, set func(i, j tile.Index, x tile.Scalar)) {
		e.Deal(n.Rows, n.Cols, func(i, j tile.Index) { set(i, j, e.at(n, i, j)) })
	})
}

// destination returns the operand of a store.
func (e *emitter) destination(store *Node) tile.Operand {
	x := store.args[0]
	if p := store.port; p != nil {
		return e.Input(p.buffer, e.buffers[p.buffer].Storage, x.dtype(), x.Rows, x.Cols)
	}
	return e.Input(tableBuffer, inTable, x.dtype(), x.Rows, x.Cols).Shifted(tile.At(store.offset * e.graph.real.Size() / x.dtype().Size()))
}

// store writes an output. An item that has failed gets NaN, except that it is left out of a reduction over items.
func (e *emitter) store(n *Node) {
	x, to := n.args[0], e.destination(n)
	substitute, counts := e.nan(), e.active()
	if p := n.port; p != nil && (p.role == reducedToOne || p.role == reducedPerSide) {
		substitute = e.Real(p.reduction.neutral())
	} else if !e.perSide {
		e.Spoil(to)
		counts = e.Bool(true)
	}
	if x.Complex {
		substitute = e.Complex(substitute, substitute)
	}
	if x.kind == resultNode && len(x.args) > 0 && e.direct[x.args[0]] {
		return
	}
	e.StoreColumns(to, func(j tile.Index) func(tile.Index) tile.Scalar {
		return func(i tile.Index) tile.Scalar { return counts.Pick(e.at(x, i, j), substitute) }
	})
}
