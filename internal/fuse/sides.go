package fuse

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// A kernel with generated right-hand sides runs in two stages. The first does each item's own work, and
// leaves the factors, and all else that the second uses, in a row of a table. In the second, every pair of an
// item and a right-hand side is an item of the launch. So either number alone can fill a GPU, whose lanes
// read the same row through its cache.

// sides describes the second stage.
type sides struct {
	block *block
	count *Node
	site  string
	// offsets has where each value lies in a row of the table, in reals. The first real is NaN if the item failed.
	offsets map[*Node]int
	reals   int
	// factors are the operands of the substitution, which lie together.
	factors []*Node
}

// tableAlignment, in reals, lets a GPU read 16 bytes at a time.
const tableAlignment = 4

// Solution is what is known about one right-hand side.
type Solution struct{ Side, B, X, LogAbsDet *Node }

var (
	divisorScale = simple("", func(_ maths, x ...tile.Scalar) tile.Scalar {
		scale, _ := x[0].Divisor()
		return scale
	}, alwaysReal)
	divisorReciprocal = simple("", func(_ maths, x ...tile.Scalar) tile.Scalar {
		_, reciprocal := x[0].Divisor()
		return reciprocal
	}, asArguments)
)

// factorization is a matrix that is ready for substitution.
type factorization struct {
	solver     *op.Operation
	operands   []*Node
	logAbsDet  *Node
	substitute func(k *tile.Kernel, b tile.Operand, operands []tile.Operand) tile.Matrix
}

func entries(column tile.Operand) func(tile.Index) tile.Scalar {
	return func(i tile.Index) tile.Scalar { return column.At(i, tile.At(0)) }
}

func factorDefinite(a *Node) factorization {
	l := Operate(op.Chol, 0, a)[0]
	diagonal, indices := Map(Real, DiagonalOf(l)), a.graph.Range(a.Rows)
	halfLog := ReduceAll(Sum, Map(Log, diagonal))
	// With Lᴴ above the diagonal, both substitutions go down columns. The reciprocal of a root is in range.
	both := Choose(Map(Less, indices, Transpose(indices)), Map(Conj, Transpose(l)), l)
	reciprocals := Map(Div, a.graph.Constant(1), diagonal)
	return factorization{op.CholSolve, []*Node{both, reciprocals}, Map(Add, halfLog, halfLog),
		func(k *tile.Kernel, from tile.Operand, o []tile.Operand) tile.Matrix {
			b := k.Load(from, tile.General)
			k.CheckInput(b)
			one := func(tile.Index) tile.Scalar { return k.Real(1) }
			algo.PreparedFactor(k, k.InPlace(o[0]), one, entries(o[1])).SolveCholesky(b)
			return b
		}}
}

func factorGeneral(a *Node) factorization {
	factors := Operate(op.LU, 0, a)
	diagonal := DiagonalOf(factors[0])
	operands := []*Node{factors[0], Map(divisorScale, diagonal), Map(divisorReciprocal, diagonal), sourceRows(factors[1])}
	return factorization{op.LUSolve, operands, ReduceAll(Sum, Map(Log, Map(Abs, diagonal))),
		func(k *tile.Kernel, from tile.Operand, o []tile.Operand) tile.Matrix {
			b := k.LoadRows(from, func(i tile.Index) tile.Index {
				_, source := entries(o[3])(i).Max(k.Real(0)).Nearest() // it is NaN if the item failed
				return source.Index(0, a.Rows-1)
			})
			k.CheckInput(b)
			algo.PreparedFactor(k, k.InPlace(o[0]), entries(o[1]), entries(o[2])).SolveLU(b)
			return b
		}}
}

// sourceRows returns the row that a series of exchanges brings to each place.
func sourceRows(pivots *Node) *Node {
	n := pivots.Rows
	return pivots.graph.add(&Node{
		kind: formulaNode, Rows: n, Cols: 1, args: []*Node{pivots}, work: 4 * n,
		at: func(e *emitter, i, _ tile.Index) tile.Scalar {
			return e.Fold(tile.Below(n), e.IntOf(i).Float(), func(t tile.Index, row tile.Scalar) tile.Scalar {
				step := e.Mirror(t, n)
				here, there := e.IntOf(step).Float(), e.at(pivots, step, tile.At(0))
				return row.Equals(here).Pick(there, row.Equals(there).Pick(here, row))
			})
		},
	})
}

// SolveEach factors a, by Cholesky's method if it is definite. For j from 0 to count−1 it then solves
// for the column side(j), and calls use.
func (g *Graph) SolveEach(definite bool, a, count *Node, side func(j *Node) *Node, use func(Solution)) {
	switch g.checkUsable([]*Node{a, count}); {
	case g.sides != nil:
		failUse("a kernel can generate right-hand sides only once, and does at %s", g.sides.site)
	case g.open != g.top:
		failUse("right-hand sides cannot be generated in a branch or a loop")
	case count.known == nil:
		failUse("the number of right-hand sides must be the same for all items: make it of constants and parameters")
	}
	factor := factorGeneral
	if definite {
		factor = factorDefinite
	}
	f, first := factor(a), len(g.nodes)
	s := &sides{block: &block{perSide: true}, count: count, site: site(), offsets: map[*Node]int{}, factors: f.operands}
	g.sides = s
	g.within(s.block, func() {
		j := g.add(&Node{long: func(e *emitter) tile.Long { return e.side }})
		b := side(j)
		use(Solution{j, b, g.solve(f, a, b), f.logAbsDet})
	})

	g.hand(g.Constant(0))
	for _, n := range g.nodes[first:] {
		for _, x := range n.args {
			if _, done := s.offsets[x]; n.block.perSide && !x.block.perSide && x.kind > constantNode && !done {
				s.offsets[x] = g.hand(x)
			}
		}
	}
}

func (n *Node) realsInTable() int {
	reals := n.size() * n.dtype().Size() / n.graph.real.Size()
	return (reals + tableAlignment - 1) / tableAlignment * tableAlignment
}

// shareFactors starts to bring the factors to shared memory, and returns what finishes that.
func (e *emitter) shareFactors() (finish func()) {
	s := e.graph.sides
	first, last := s.factors[0], s.factors[len(s.factors)-1]
	arrive := e.ShareRows(tableBuffer, s.reals, s.offsets[first], s.offsets[last]+last.realsInTable()-s.offsets[first])
	return func() {
		find := arrive()
		for _, x := range s.factors {
			e.operands[x] = find(x.dtype(), x.Rows, x.Cols, s.offsets[x])
		}
	}
}

// hand stores x in the table, and returns its offset.
func (g *Graph) hand(x *Node) int {
	offset := g.sides.reals
	g.add(&Node{kind: storeNode, args: []*Node{x}, readsOnce: always, offset: offset})
	g.sides.reals += x.realsInTable()
	return offset
}

func (g *Graph) solve(f factorization, a, b *Node) *Node {
	switch g.checkUsable([]*Node{b}); {
	case b.Rows != a.Rows || b.Cols != 1:
		failShape("the right-hand side is %s, but must be %d×1 since the matrix is %s", b.shape(), a.Rows, a.shape())
	case b.Complex && !a.Complex:
		failType("a complex right-hand side needs a complex matrix")
	case a.Complex:
		b = toComplex(b)
	}
	c := &call{op: f.solver, dtype: a.dtype(), size: op.Order(a.Rows, 1)}
	c.substitute = func(e *emitter, o []tile.Operand) {
		x := f.substitute(e.Kernel, o[0], o[1:])
		e.CheckResults(x)
		x.Store(o[len(o)-1], tile.General)
	}
	return g.addCall(c, append([]*Node{b}, f.operands...))[0]
}
