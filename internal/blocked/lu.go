package blocked

import (
	"github.com/manymat/manymat/internal/array"
)

// isFreeGPU reports whether matrices can be cut as suits a GPU. Reproducible results need a CPU's cuts.
func (m *Machine) isFreeGPU() bool { return m.Target.IsGPU() && !m.Reproducible }

// panelWidth returns how many steps of an elimination of order n are applied together.
func (m *Machine) panelWidth(n int) int {
	switch {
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

// An elimination is Gaussian elimination with partial pivoting, a panel of columns at a time.
type elimination struct {
	*Machine
	a      View
	pivots Pivots
	width  int
	// columns, which is column-major, has room for a panel. The rows of its pivots go to rows.
	columns, rows View
	sources       View
}

func (m *Machine) newElimination(a View, pivots Pivots) elimination {
	width := m.panelWidth(pivots.Rows)
	return elimination{
		m, a, pivots, width,
		m.New(a.DType, a.Count, width, a.Rows).T(), m.New(a.DType, a.Count, width, a.Cols), m.New(array.I32, a.Count, a.Rows, 1),
	}
}

// factor does the steps from k to end within a copy of their columns, whose rows from k on are in place. It then
// exchanges the rows of the whole matrix, but leaves those of the pivots in a buffer, which it returns.
func (e elimination) factor(panel View, k, end int) (pivotRows View) {
	pivots, sources := e.pivots.steps(k, end), e.sources.RowRange(k, e.a.Rows)
	e.factorPanel(panel, pivots)
	e.trace(sources, pivots, backward)
	pivotRows = e.rows.RowRange(0, end-k)
	e.extract(pivotRows, e.a.RowRange(k, e.a.Rows), sources)
	return pivotRows
}

// FactorLU overwrites a, which need not be square, with L and U, where P·A = L·U (LAPACK's getrf).
// It flags nothing, and is quickest if a is row-major.
func (m *Machine) FactorLU(a View, pivots Pivots) {
	defer m.Release(m.Mark())
	e := m.newElimination(a, pivots)
	for k := 0; k < pivots.Rows; k += e.width {
		end := min(k+e.width, pivots.Rows)
		own, panel := a.Block(k, k, a.Rows-k, end-k), e.columns.Block(0, 0, a.Rows-k, end-k)
		m.Copy(panel, own, Move{})
		rows := e.factor(panel, k, end)
		l, u := panel.RowRange(end-k, panel.Rows), rows.ColRange(end, a.Cols)
		m.SolveTriangular(Triangle{View: panel.Square(0, end-k), Unit: true}, u)
		m.Copy(a.RowRange(k, end), rows, Move{})
		m.Copy(own, panel, Move{})
		m.Multiply(a.Block(end, end, l.Rows, u.Cols), -1, l, u, 1)
	}
}

// invert overwrites a with the inverse of P·A, by Gauss-Jordan elimination, and returns the columns of that which
// make up the inverse of A. As with algo.Invert, it is X·A − I that is small. A zero pivot flags the matrix.
func (m *Machine) invert(a View) (columns View) {
	n := a.Rows
	columns = m.New(array.I32, a.Count, n, 1)
	defer m.Release(m.Mark())
	e := m.newElimination(a, m.newPivots(a))
	for k := 0; k < n; k += e.width {
		end := min(k+e.width, n)
		panel := e.columns.ColRange(0, end-k)
		m.Copy(panel, a.ColRange(k, end), Move{})
		rows := e.factor(panel.RowRange(k, n), k, end)

		// The pivots' rows become L⁻¹ times what they were, with the identity in place of the panel. The
		// multipliers are L below them, −U⁻¹ for themselves, and above them the panel times U⁻¹.
		corner, factors := panel.RowRange(k, end), a.Square(k, end)
		m.Copy(factors, corner, Move{})
		m.checkPivots(factors.Diagonal(), k)
		m.Fill(rows.ColRange(k, end), 0, 1)
		m.SolveTriangular(Triangle{View: corner, Unit: true}, rows)
		m.Fill(corner, 0, -1)
		m.SolveTriangular(Triangle{View: factors.T()}, panel.RowRange(0, end).T())

		m.Fill(a.RowRange(k, end), 0, 0)
		m.Fill(a.ColRange(k, end), 0, 0)
		m.Multiply(a, -1, panel, rows, 1)
	}
	m.trace(columns, e.pivots, forward)
	return columns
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
