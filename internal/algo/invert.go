package algo

import "github.com/manymat/manymat/internal/tile"

// Invert overwrites a with its inverse, by Gauss-Jordan elimination with partial pivoting. As with
// LAPACK's getri, it is X·A − I that is small. A zero pivot flags the matrix as singular.
func Invert(k *tile.Kernel, a tile.Matrix, rule tile.PivotRule) {
	pivots, reciprocals := a.Pivoting(rule), a.NewList()
	a.EachStep(func(j tile.Index) {
		pivot, _ := pivots.Choose(j, tile.All)
		k.CheckPivot(pivot, j)
		u := a.Row(j, tile.All).With(j, k.Real(1))
		// The pivot row is scaled only at the end, so that a step is one rank-one update.
		reciprocal := pivot.Reciprocal()
		reciprocals.Set(j, reciprocal)
		l := a.Column(j, tile.All).Mul(reciprocal).With(j, k.Real(0))
		a.SetColumn(j, a.Unit(j))
		a.SubOuter(l, u)
	})
	a.ScaleRows(reciprocals.Vector())
	pivots.UndoOnColumns()
}

// InvertLU overwrites the factors of LU with (L·U)⁻¹ (LAPACK's getri, before its exchanges). It is the sweep of
// Invert with the elimination of the trailing part done. A zero on the diagonal flags the matrix as singular.
func InvertLU(k *tile.Kernel, a tile.Matrix) {
	factors, reciprocals := a.Spare(), a.NewList()
	a.EachStep(func(j tile.Index) {
		factors.Begin(j)
		column := a.Column(j, tile.All)
		pivot := column.At(j)
		k.CheckPivot(pivot, j)
		u := a.Row(j, tile.All).With(j, k.Real(1))
		reciprocal := pivot.Reciprocal()
		reciprocals.Set(j, reciprocal)
		l := column.MapIn(j.Before(), reciprocal.Mul).With(j, k.Real(0))
		a.SetColumn(j, a.Unit(j))
		factors.SubOuter(l, u, j)
	})
	a.ScaleRows(reciprocals.Vector())
}
