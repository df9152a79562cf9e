package algo

import "github.com/manymat/manymat/internal/tile"

// rowOperation turns a column into its entry in the pivot row and those in the other rows.
type rowOperation func(column []tile.Scalar) (top tile.Scalar, rest []tile.Scalar)

// largestFirst returns the operation that swaps a column's first largest entry to the top, except where fixed holds.
func largestFirst(column []tile.Scalar, fixed tile.Mask) rowOperation {
	larger, chosen := make([]tile.Mask, len(column)), make([]tile.Mask, len(column))
	largest := column[0].Abs1()
	for i := 1; i < len(column); i++ {
		larger[i] = largest.Less(column[i].Abs1()).And(fixed.Not())
		largest = largest.Max(column[i].Abs1())
	}
	for i, settled := len(column)-1, fixed; i > 0; i-- {
		chosen[i], settled = larger[i].And(settled.Not()), settled.Or(larger[i])
	}
	return func(c []tile.Scalar) (top tile.Scalar, rest []tile.Scalar) {
		top = c[0]
		for i := 1; i < len(c); i++ {
			top, rest = chosen[i].Pick(c[i], top), append(rest, chosen[i].Pick(c[0], c[i]))
		}
		return top, rest
	}
}

// subtract takes multiples of a pivot row's entry from the others.
func subtract(rest, multipliers []tile.Scalar, entry tile.Scalar) []tile.Scalar {
	for i, l := range multipliers {
		rest[i] = rest[i].SubMul(l, entry)
	}
	return rest
}

func quotients(xs []tile.Scalar, divisor tile.Scalar) []tile.Scalar {
	divide := divisor.Divider()
	for i, x := range xs {
		xs[i] = divide(x)
	}
	return xs
}

// gaussStep returns the step of Gaussian elimination with partial pivoting that clears a column.
func gaussStep(k *tile.Kernel, column []tile.Scalar) (pivot tile.Scalar, apply rowOperation) {
	swap := largestFirst(column, k.Bool(false))
	pivot, below := swap(column)
	multipliers := quotients(below, pivot)
	return pivot, func(c []tile.Scalar) (tile.Scalar, []tile.Scalar) {
		top, rest := swap(c)
		return top, subtract(rest, multipliers, top)
	}
}

// reflectionStep is gaussStep by a unitary operation: the same exchange, and then Householder's reflection.
// With the multipliers l and σ² = 1 + lᴴ·l, the pivot row becomes u = (top + lᴴ·rest)/σ, and the others lose
// l·(top + u)/(1 + σ). No square leaves the range, and a row of zeros stays one.
//
// Where known holds, the top row says what the column's unknown is, and is merely substituted.
func reflectionStep(k *tile.Kernel, column []tile.Scalar, known tile.Mask) (pivot tile.Scalar, apply rowOperation) {
	swap, one := largestFirst(column, known), k.Real(1)
	pivot, below := swap(column)
	multipliers := quotients(below, pivot.NonZero().Pick(pivot, one))
	weights, square := make([]tile.Scalar, len(multipliers)), one
	for i, l := range multipliers {
		weights[i] = known.Pick(k.Real(0), l.Conj())
		square = square.Add(weights[i].AbsSquared())
	}
	sigma := square.ModerateRoot()
	both := sigma.Add(square).ModerateReciprocal()
	overSigma, overSum := both.AddMul(both, sigma), both.Mul(sigma)
	return pivot.Mul(sigma), func(c []tile.Scalar) (tile.Scalar, []tile.Scalar) {
		top, rest := swap(c)
		u := top
		for i, weight := range weights {
			u = u.AddMul(weight, rest[i])
		}
		u = u.Mul(overSigma)
		return u, subtract(rest, multipliers, top.Mul(overSum).AddMul(u, overSum))
	}
}

// front holds the rows that an elimination along a band has reached but not yet used as pivots. Its first
// Width columns move with the elimination, and its extra ones, such as right-hand sides, stay.
type front struct {
	Band
	w      *tile.Walk
	extras int
	cells  tile.Table // transposed
}

func (b Band) newFront(w *tile.Walk, extras int) front {
	return front{b, w, extras, w.NewTable(b.Width+extras, b.Carried)}
}

func (f front) column(j tile.Int) []tile.Scalar {
	c := make([]tile.Scalar, f.Carried, f.Carried+1)
	for i := range c {
		c[i] = f.cells.At(j, f.w.Kernel().Int(i))
	}
	return c
}

// start fills the front with rows which say that the unknowns before the first have the given values.
func (f front) start(value func(i, extra int) tile.Scalar) {
	k := f.w.Kernel()
	for i := range f.Carried {
		f.w.Across(0, f.Width, func(j tile.Int) { f.cells.Set(j, k.Int(i), j.Equals(k.Int(i)).Pick(k.Real(1), k.Real(0))) })
		for e := range f.extras {
			f.cells.Set(k.Int(f.Width+e), k.Int(i), value(i, e))
		}
	}
}

// eachCell calls body with the indices of every cell, and its number.
func (f front) eachCell(body func(j, i, number tile.Int)) {
	f.w.Across(0, f.Width+f.extras, func(j tile.Int) {
		for i := range f.Carried {
			i := f.w.Kernel().Int(i)
			body(j, i, f.cells.Flat(j, i))
		}
	})
}

// bandRow is a row on its way into the front.
type bandRow struct {
	entry  func(j tile.Int) tile.Scalar // for 0 ≤ j ≤ Width
	extras []tile.Scalar
	// known is that of reflectionStep. Where absent holds, the row does not exist and nothing changes.
	known, absent tile.Mask
}

// advance takes in a row and eliminates the first column. It hands the pivot row to keep, extras last.
func (f front) advance(row bandRow, keep func(j tile.Int, u tile.Scalar)) {
	k := f.w.Kernel()
	width := k.Int(f.Width)
	last := func() []tile.Scalar { // only the new row reaches that far
		c := make([]tile.Scalar, f.Carried)
		for i := range c {
			c[i] = k.Real(0)
		}
		return append(c, row.entry(width))
	}
	first := append(f.column(k.Int(0)), row.entry(k.Int(0)))
	pivot, apply := gaussStep(k, first)
	if f.Unitary {
		pivot, apply = reflectionStep(k, first, row.known)
	}
	keep(k.Int(0), pivot)
	update := func(j tile.Int, column []tile.Scalar) {
		top, rest := apply(column)
		keep(j.Plus(1), top)
		for i, x := range rest {
			f.cells.Set(j, k.Int(i), row.absent.Pick(f.cells.At(j, k.Int(i)), x))
		}
	}
	f.w.Across(1, f.Width, func(j tile.Int) { update(j.Plus(-1), append(f.column(j), row.entry(j))) })
	if f.Width > 0 {
		update(width.Plus(-1), last())
	}
	for e, x := range row.extras {
		update(width.Plus(e), append(f.column(width.Plus(e)), x))
	}
}
