// Package algo holds the algorithms, one to a file. Each is written once, on package tile, and serves
// every element type, order and device.
package algo

import "github.com/manymat/manymat/internal/tile"

// LU overwrites a with L and U, where P·A = L·U and L has a unit diagonal, which is not stored
// (LAPACK's getrf). A zero pivot flags the matrix as singular, and the factors are still valid.
func LU(k *tile.Kernel, a tile.Matrix) tile.Pivots {
	pivots := a.Pivoting(tile.FirstLargest)
	eliminate(a, pivots, wholeRows, func(s step) {
		k.CheckPivot(s.pivot, s.j)
		a.SetColumn(s.j, s.multipliers)
	})
	return pivots
}

// LUCarrying is LU, and also overwrites b with L⁻¹·P·B.
func LUCarrying(k *tile.Kernel, a, b tile.Matrix) tile.Pivots {
	pivots := a.Pivoting(tile.FirstLargest)
	pivots.Carry(b)
	eliminate(a, pivots, wholeRows, func(s step) {
		k.CheckPivot(s.pivot, s.j)
		b.SubOuter(s.multipliers, b.Row(s.j, tile.All))
		a.SetColumn(s.j, s.multipliers)
	})
	return pivots
}

// LUUnpivoted is LU without exchanges. After a zero pivot the factors mean nothing.
func LUUnpivoted(k *tile.Kernel, a tile.Matrix) {
	a.EachStep(func(j tile.Index) {
		column := a.Column(j, j.From())
		pivot := column.At(j)
		k.CheckPivot(pivot, j)
		l := column.Only(j.After()).Div(pivot.Divisor())
		a.SetColumn(j, l)
		a.SubOuter(l, a.Row(j, j.After()))
	})
}

// Triangulate overwrites the upper triangle of a with the U of LU, and b with L⁻¹·P·B. L is not kept.
func Triangulate(k *tile.Kernel, a, b tile.Matrix, rule tile.PivotRule) {
	pivots := a.Pivoting(rule)
	pivots.Carry(b)
	eliminate(a, pivots, tile.Index.From, func(s step) {
		k.CheckPivot(s.pivot, s.j)
		b.SubOuter(s.multipliers, b.Row(s.j, tile.All))
	})
}

func wholeRows(tile.Index) tile.Span { return tile.All }

// step is one step of an elimination.
type step struct {
	j           tile.Index
	pivot       tile.Scalar
	moved       tile.Mask // rows were exchanged
	multipliers tile.Vector
}

// eliminate is Gaussian elimination with partial pivoting, which exchanges rows in the given columns. It
// shows each step to visit, which need check only the pivots: an overflow anywhere spreads to a later one.
func eliminate(a tile.Matrix, pivots tile.Pivots, exchanged func(j tile.Index) tile.Span, visit func(step)) {
	a.EachStep(func(j tile.Index) {
		pivot, moved := pivots.Choose(j, exchanged(j))
		u := a.Row(j, j.After())
		l := a.Column(j, j.After()).Div(pivot.Divisor())
		visit(step{j, pivot, moved, l})
		a.SubOuter(l, u)
	})
}
