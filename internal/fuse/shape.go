package fuse

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// This file has the nodes that make, cut and join matrices.

// Constant returns a real, rounded to the kernel's precision.
func (g *Graph) Constant(x float64) *Node {
	if g.checkUsable(nil); g.overflows(x) {
		failType("the constant %v is too large for %v", x, g.real)
	}
	return g.add(scalarOf(func(e *emitter) tile.Scalar { return e.Real(x) }))
}

// ConstantLike returns a real of the same kernel as n.
func ConstantLike(n *Node, x float64) *Node { return graphOf(n).Constant(x) }

func (g *Graph) overflows(x float64) bool {
	return g.real == array.F32 && !math.IsInf(x, 0) && math.IsInf(float64(float32(x)), 0)
}

// Range returns the column 0, 1, ..., n−1.
func (g *Graph) Range(n int) *Node {
	return g.add(&Node{kind: constantNode, Rows: n, Cols: 1, at: func(e *emitter, i, _ tile.Index) tile.Scalar {
		return e.IntOf(i).Float()
	}})
}

// Diagonal returns a matrix with x on its diagonal and zeros elsewhere.
func (g *Graph) Diagonal(rows, cols int, x float64) *Node {
	return g.add(&Node{kind: constantNode, Rows: rows, Cols: cols, at: func(e *emitter, i, j tile.Index) tile.Scalar {
		return e.Equal(i, j).Pick(e.Real(x), e.Real(0))
	}})
}

func view(k kind, x *Node, rows, cols int, locate func(i, j tile.Index) (tile.Index, tile.Index)) *Node {
	return x.graph.add(&Node{
		kind: k, Rows: rows, Cols: cols, Complex: x.Complex, args: []*Node{x},
		at: func(e *emitter, i, j tile.Index) tile.Scalar {
			i, j = locate(i, j)
			return e.at(x, i, j)
		},
	})
}

// Transpose returns the transpose, which is not conjugated.
func Transpose(x *Node) *Node {
	return view(viewNode, x.Check(), x.Cols, x.Rows, func(i, j tile.Index) (tile.Index, tile.Index) { return j, i })
}

// Slice returns rows top to bottom−1 of columns left to right−1.
func Slice(x *Node, top, bottom, left, right int) *Node {
	if x.Check(); top < 0 || bottom <= top || bottom > x.Rows || left < 0 || right <= left || right > x.Cols {
		failShape("rows [%d:%d] and columns [%d:%d] are empty or out of range for %s", top, bottom, left, right, x.shape())
	}
	return view(partNode, x, bottom-top, right-left, func(i, j tile.Index) (tile.Index, tile.Index) {
		return i.Plus(top), j.Plus(left)
	})
}

// DiagonalOf returns the diagonal, as a column.
func DiagonalOf(x *Node) *Node {
	return view(partNode, x.Check(), min(x.Rows, x.Cols), 1, func(i, _ tile.Index) (tile.Index, tile.Index) { return i, i })
}

// Band returns x with zeros outside a band, which has the elements whose column less row is from lowest to highest.
func Band(x *Node, lowest, highest int) *Node {
	return graphOf(x).add(&Node{
		kind: formulaNode, Rows: x.Rows, Cols: x.Cols, Complex: x.Complex, args: []*Node{x}, readsOnce: always,
		at: func(e *emitter, i, j tile.Index) tile.Scalar {
			return e.Within(j, tile.Between(i.Plus(lowest), i.Plus(highest+1))).Pick(e.at(x, i, j), e.Real(0))
		},
	})
}

// Column returns the column whose number is an integer, or NaNs if there is none.
func Column(x, number *Node) *Node {
	return graphOf(x, number).add(&Node{
		kind: partNode, Rows: x.Rows, Cols: 1, Complex: x.Complex, args: []*Node{x, number},
		at: func(e *emitter, i, _ tile.Index) tile.Scalar {
			j, inside := e.longs[number].Index(x.Cols)
			missing := e.nan()
			if x.Complex {
				missing = e.Complex(missing, missing)
			}
			return inside.Pick(e.at(x, i, j), missing)
		},
	})
}

// Join returns the parts side by side, or one below the other.
func Join(sideBySide bool, parts ...*Node) *Node {
	g := graphOf(parts...)
	n := &Node{kind: filledNode, args: parts, readsOnce: always}
	tops, lefts := make([]int, len(parts)), make([]int, len(parts))
	for t, x := range parts {
		switch n.Complex = n.Complex || x.Complex; {
		case sideBySide && x.Rows == parts[0].Rows:
			lefts[t], n.Rows, n.Cols = n.Cols, x.Rows, n.Cols+x.Cols
		case !sideBySide && x.Cols == parts[0].Cols:
			tops[t], n.Rows, n.Cols = n.Rows, n.Rows+x.Rows, x.Cols
		case sideBySide:
			failShape("values side by side need equally many rows, unlike %s and %s", parts[0].shape(), x.shape())
		default:
			failShape("stacked values need equally many columns, unlike %s and %s", parts[0].shape(), x.shape())
		}
	}
	return g.add(n.from(tops, lefts))
}

// Matrix returns the matrix with the given scalars, row by row.
func Matrix(rows, cols int, elements ...*Node) *Node {
	if checkShape(rows, cols); len(elements) != rows*cols {
		failShape("a matrix of %d×%d needs %d elements, not %d", rows, cols, rows*cols, len(elements))
	}
	g := graphOf(elements...)
	n := &Node{kind: filledNode, Rows: rows, Cols: cols, args: elements}
	tops, lefts := make([]int, len(elements)), make([]int, len(elements))
	for t, x := range elements {
		x.checkScalar("an element of a matrix")
		tops[t], lefts[t], n.Complex = t/cols, t%cols, n.Complex || x.Complex
	}
	return g.add(n.from(tops, lefts))
}

// from fills the node with its arguments, whose corners go to the given places.
func (n *Node) from(tops, lefts []int) *Node {
	n.fill = func(e *emitter, set func(i, j tile.Index, x tile.Scalar)) {
		place := func(t int, i, j tile.Index) { set(i.Plus(tops[t]), j.Plus(lefts[t]), e.at(n.args[t], i, j)) }
		var scalars []int
		for t, x := range n.args {
			if x.size() == 1 {
				scalars = append(scalars, t)
			} else {
				e.Deal(x.Rows, x.Cols, func(i, j tile.Index) { place(t, i, j) })
			}
		}
		e.Alone(func() {
			for _, t := range scalars {
				place(t, tile.At(0), tile.At(0))
			}
		})
	}
	return n
}

func (n *Node) checkScalar(what string) {
	if n.Check().size() != 1 {
		failShape("%s must be a scalar, not %s", what, n.shape())
	}
}
