package blocked

import (
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// soloInverter is InvertFactored.
type soloInverter struct{ solo }

func (k soloInverter) Generate(t tile.Target) (*ir.Program, error) {
	return k.generate("solo_inverse", t, func(s *soloCrew) {
		pivots := newDivisors(s.Crew, k.width)
		s.eachPanel(s.Size(0), forward, func() {
			s.shelve(s.Int(0), s.end)
			j := s.Lane().Min(s.Int(k.width - 1))
			pivots.set(j, s.shelf.Get(s.k.Add(j).Times(s.pitch()).Add(j)).Conj(), j.Equals(s.Lane()))
			s.Sync()

			// The lanes up to the end of the panel take −M, and the others the rows of U.
			left, rows := s.Lane().Less(s.end), make([]tile.Scalar, k.width)
			for r := range rows {
				rows[r] = s.own(s.k.Plus(r)).Load(left.Not().And(s.hasColumn()))
			}
			u := newVariables(s.Crew, rows)
			s.IfInSubgroup(left, func() {
				for r, x := range k.solve(s, pivots) {
					u[r].Set(left.Pick(x.Neg(), u[r].Get()))
				}
			})
			s.Sync()
			for r, x := range valuesOf(u) {
				rows[r] = x.Conj().Neg()
			}
			s.Where(left, func() { s.shelf.SetRun(s.Lane().Times(s.pitch()), rows) })
			s.Sync()
			s.update(s.Int(0), s.end.Min(s.Size(0)), valuesOf(u), func(i tile.Int) (written, kept tile.Mask) {
				return s.hasColumn().And(s.Lane().Less(i).Not()), i.Less(s.k).And(s.inPanel(s.Lane()).Not())
			})
		})
	})
}

// solve returns the lane's entries in the panel's rows of M.
func (k soloInverter) solve(s *soloCrew, pivots divisors) []tile.Scalar {
	xs := s.shelved(s.Lane(), 0, k.width)
	for r, x := range xs {
		unit := s.Lane().Equals(s.k.Plus(r)).And(s.hasColumn()).Pick(s.Element(1), s.Element(0))
		xs[r] = s.Lane().Less(s.k).Pick(x.Conj(), unit)
	}
	for j := range xs {
		xs[j] = pivots.divide(xs[j], s.Int(j))
		for r, u := range s.shelved(s.k.Plus(j), j+1, k.width) {
			xs[j+1+r] = xs[j+1+r].SubMul(u.Conj(), xs[j])
		}
	}
	return xs
}
