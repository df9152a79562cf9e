package blocked

import (
	"github.com/manymat/manymat/internal/array"
)

// isFreeGPU reports whether matrices can be cut as suits a GPU. Reproducible results need a CPU's cuts.
func (m *Machine) isFreeGPU() bool { return m.Target.IsGPU() && !m.Reproducible }

// panelWidth returns how many steps of an elimination of order n are applied together.
func (m *Machine) panelWidth(n int) int {
	switch {
	case n < 64:
		return narrowStrip
	case n <= 128:
		return 16
	case n <= 256:
		return 32
	case n <= 512:
		return 64
	case n <= 4096:
		return 128
	}
	return 256
}

// Pivots is a column of I32: step i exchanges row i with the one that entry i names.
type Pivots struct {
	View
	// First is the name of row 0.
	First int
}

func (m *Machine) newPivots(a View) Pivots { return Pivots{View: m.New(array.I32, a.Count, a.Rows, 1)} }

// steps returns the pivots of the steps from ≤ i < to, for the rows from the first of them on.
func (p Pivots) steps(from, to int) Pivots { return Pivots{p.RowRange(from, to), p.First + from} }

// newFactors returns room for a matrix that FactorLU is to take.
func (m *Machine) newFactors(like View) View {
	if like.Rows == like.Cols {
		return m.New(like.DType, like.Count, like.Rows, like.Cols)
	}
	return m.New(like.DType, like.Count, like.Cols, like.Rows).T()
}

// FactorLU returns L and U, where P·A = L·U (LAPACK's getrf), in the memory of a, which is from newFactors. It flags
// nothing.
//
// A panel is factored quickest by columns, and the rest exchanges its rows quickest by rows. So a square matrix
// becomes column-major one panel and its rows at a time, and needs no other room.
func (m *Machine) FactorLU(a View, pivots Pivots) (factors View) {
	square := a.Rows == a.Cols
	if s, fits := m.soloFor(a, leafOrder); fits && square {
		m.eliminateSolo(s, a, pivots, View{})
		return a
	}
	if factors = a; square {
		factors = a.T()
	}
	defer m.Release(m.Mark())
	width, allSources := m.panelWidth(pivots.Rows), m.New(array.I32, a.Count, a.Rows, 1)
	for k := 0; k < pivots.Rows; k += width {
		end := min(k+width, pivots.Rows)
		if square {
			m.transposeBorder(a.Square(k, a.Rows), end-k)
		}
		top, below, rest := factors.RowRange(k, end), factors.RowRange(end, a.Rows), a.Block(end, end, a.Rows-end, a.Cols-end)
		steps, sources, u := pivots.steps(k, end), allSources.RowRange(k, a.Rows), top.ColRange(end, a.Cols)
		if m.factorPanel(factors.Block(k, k, a.Rows-k, end-k), steps); m.Target.IsGPU() {
			m.trace(sources, steps, backward)
		}
		m.exchangeRows(top.ColRange(0, k), below.ColRange(0, k), steps, sources)
		m.exchangeRows(u, rest, steps, sources)
		m.SolveTriangular(Triangle{View: factors.Square(k, end), Unit: true}, u)
		m.Multiply(rest, -1, below.ColRange(k, end), u, 1)
	}
	return factors
}

// A tallPanel is a few columns that are being factored.
type tallPanel struct {
	*Machine
	a      View
	pivots Pivots
	strip  strip
	// flat is the most columns that are not halved, but taken one strip after another.
	flat int
}

// factorPanel is FactorLU for a column-major panel.
func (m *Machine) factorPanel(a View, pivots Pivots) {
	p := tallPanel{m, a, pivots, m.stripFor(a), leafOrder}
	if m.isFreeGPU() { // It minds launches more than passes over the panel.
		p.flat = a.Cols
	}
	p.factor(0, a.Cols)
}

// factor does the steps from ≤ j < to within those columns. Rows are exchanged in the whole panel.
func (p tallPanel) factor(from, to int) {
	for from < to {
		end := min(from+p.strip.width, to)
		switch {
		case to-from > p.flat:
			end = from + firstHalf(to-from, p.flat)
			p.factor(from, end)
			p.solveRows(from, end, to)
		case p.strip.rows > 0:
			p.factorInRegisters(from, end, to)
		default:
			p.factorInMemory(from, end)
			p.solveRows(from, end, to)
		}
		below := p.a.RowRange(end, p.a.Rows)
		p.Multiply(below.ColRange(end, to), -1, below.ColRange(from, end), p.a.Block(from, end, end-from, to-end), 1)
		from = end
	}
}

// solveRows finds the rows from ≤ i < end of U, in the columns after those and before to.
func (p tallPanel) solveRows(from, end, to int) {
	p.SolveTriangular(Triangle{View: p.a.Square(from, end), Unit: true}, p.a.Block(from, end, end-from, to-end))
}
