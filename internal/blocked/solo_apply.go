package blocked

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// applySolo is apply in one launch, if it reports so.
func (f reflections) applySolo(c View, triangular bool) (done bool) {
	s, fits := f.soloFor(c, leafCols)
	if fits {
		f.run(&step{
			kernel: soloApplier{s, triangular}, operands: operands{c, f.tau, f.a}, sizes: sizes{c.Rows, c.Cols, f.steps},
			work: 4 * c.Rows * c.Cols * f.steps,
		})
	}
	return fits
}

// soloApplier has the reflections as its third operand, and otherwise the arguments of soloReflector.
type soloApplier struct {
	solo
	triangular bool
}

func (k soloApplier) Generate(t tile.Target) (*ir.Program, error) {
	return k.generate("solo_apply", t, func(s *soloCrew) {
		gram := s.Scratch(k.dtype, k.width*k.width)
		s.panelOperand, s.panelCols = 2, s.Size(2)
		s.eachPanel(s.Size(2), backward, func() {
			s.shelve(s.k, s.Size(0))
			s.Deal(k.width*k.width, func(at tile.Int, live tile.Mask) {
				i, j := at.DivMod(k.width)
				s.shelf.Set(s.k.Add(i).Times(s.pitch()).Add(j), i.Equals(j).Pick(s.Element(1), s.Element(0)), live.And(j.Less(i).Not()))
			})
			s.Sync()
			k.findGram(s, gram)
			changes := s.hasColumn().And(s.Bool(k.triangular).And(s.Lane().Less(s.k)).Not())
			s.IfInSubgroup(changes, func() {
				products := s.products(changes)
				slices.Reverse(products)
				shares := s.shares(products, gram)
				slices.Reverse(shares)
				s.update(s.k, s.Size(0), shares, func(tile.Int) (written, kept tile.Mask) { return changes, changes })
			})
		})
	})
}

// findGram prepares shares for the reflections on the shelf, from the last to the first.
func (k soloApplier) findGram(s *soloCrew, gram tile.Scratch) {
	s.Deal(k.width*k.width, func(at tile.Int, live tile.Mask) {
		i, j := s.Int(k.width*k.width - 1).Sub(at).Max(s.Int(0)).DivMod(k.width)
		sum := s.NewVariable(s.Element(0))
		s.For(s.k, s.Size(0), soloGroup, func(first tile.Int) {
			for r := range soloGroup {
				row := first.Plus(r).Times(s.pitch())
				sum.Set(sum.Get().AddMul(s.shelf.Get(row.Add(i)).Conj(), s.shelf.Get(row.Add(j))))
			}
		})
		tau := s.Operand(1, k.dtype, false).Down(s.k.Add(i)).Load(s.k.Add(i).Less(s.Size(2)))
		gram.Set(at, i.Equals(j).Pick(tau, sum.Get()), live)
	})
	s.Sync()
}
