package algo

import (
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A ring is a tridiagonal system whose last unknowns are followed by its first; an ordinary one has zeros in its
// corners. Any stretch of its rows shares two unknowns with the rows before and two with those after. The
// unknowns between appear in no other row, so their columns are independent if the matrix is not singular,
// even where its square blocks are. Reflections eliminate them, and leave two rows in the four shared unknowns.
// The rows that all stretches leave are a shorter ring. Together this is a QR factorisation of the matrix with
// its columns in another order, and so backward stable.

// The shapes of a tridiagonal ring, and of the rings that Condense makes.
var (
	Ring          = Band{Carried: 2, Width: 2, Unitary: true}
	CondensedRing = Band{Carried: 2, Width: 3, Unitary: true}
)

// RingColumns counts the entries of a row of a CondensedRing, with its right-hand side.
const RingColumns = 5

// boundaryRows returns what is left of the item's rows, by columns: those of the two unknowns before, of the
// two after, and the right-hand side.
func (s BandSystem) boundaryRows(w *tile.Walk) (columns [RingColumns][]tile.Scalar) {
	k, f := w.Kernel(), s.newFront(w, 3)
	f.start(func(i, extra int) tile.Scalar {
		if extra == 1+i {
			return k.Real(-1)
		}
		return k.Real(0)
	})
	w.EachRun(func(t tile.Int) {
		s.eachRow(w, t, false, func(_ int, row bandRow) {
			row.extras = append(row.extras, k.Real(0), k.Real(0))
			f.advance(row, discard)
		})
	})
	for i, j := range [...]int{s.Width + 1, s.Width + 2, 0, 1, s.Width} {
		columns[i] = f.column(k.Int(j))
	}
	return columns
}

// Condense stores the two rows that the item leaves, as rows of a CondensedRing in the link.
func Condense(w *tile.Walk, s BandSystem) {
	k, columns := w.Kernel(), s.boundaryRows(w)
	pivot, apply := reflectionStep(k, columns[0], k.Bool(false))
	w.SetLink(0, 0, pivot)
	w.SetLink(1, CondensedRing.Width, k.Real(0))
	for j := 1; j < RingColumns; j++ {
		top, rest := apply(columns[j])
		w.SetLink(0, j, top)
		if j <= CondensedRing.Width {
			w.SetLink(1, j-1, rest[0])
		} else {
			w.SetLink(1, j, rest[0])
		}
	}
}

// CondensedOutputs returns the outputs through which a CondensedRing answers Expand: they overwrite its first
// two columns.
func CondensedOutputs(column func(j int) tile.Track) []BandOutput {
	return []BandOutput{{Track: column(0)}, {Track: column(1), Position: 2}}
}

// Expand solves for the item's unknowns, once the ring that Condense made is solved.
func Expand(w *tile.Walk, s BandSystem) {
	s.solveBetween(w, []tile.Scalar{w.Link(0, 0), w.Link(1, 0)}, []tile.Scalar{w.Link(0, 1), w.Link(1, 1)})
}

// SolveRing solves a ring that is all in one item, so that the unknowns after it are those before it.
func SolveRing(w *tile.Walk, s BandSystem) {
	k, columns := w.Kernel(), s.boundaryRows(w)
	for j := range 2 {
		for i := range 2 {
			columns[j][i] = columns[j][i].Add(columns[2+j][i])
		}
	}
	pivot, apply := reflectionStep(k, columns[0], k.Bool(false))
	u, lastPivot := apply(columns[1])
	y, lastSide := apply(columns[RingColumns-1])
	k.FailUnless(pivot.NonZero().And(lastPivot[0].NonZero()), status.Singular, tile.At(-1))
	k.CheckResult(taintOf(k, []tile.Scalar{pivot, lastPivot[0]}))
	second := lastPivot[0].Divider()(lastSide[0])
	ends := []tile.Scalar{pivot.Divider()(y.SubMul(u, second)), second}
	s.solveBetween(w, ends, ends)
}

func (s BandSystem) solveBetween(w *tile.Walk, before, after []tile.Scalar) {
	k := w.Kernel()
	from := func(known []tile.Scalar) func(i, _ int) tile.Scalar {
		return func(i, _ int) tile.Scalar {
			if i < len(known) {
				return known[i]
			}
			return k.Real(0)
		}
	}
	k.FailUnless(s.solve(w, from(before), from(after)).Less(k.Int(0)), status.Singular, tile.At(-1))
}
