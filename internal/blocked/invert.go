package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// invert does a Gauss-Jordan elimination on a, which is row-major, and returns the move that takes what it leaves there
// to the inverse. As with algo.Invert, it is X·A − I that is small, and rows are divided by their pivots only at the
// end: sooner, they would hold the ratios of the columns' scales, which may be out of range. A zero pivot flags the
// matrix. It may overwrite spare, which has the same shape, and need not have one if it goes solo.
func (m *Machine) invert(a, spare View) Move {
	columns, values := m.New(array.I32, a.Count, a.Rows, 1), m.New(a.DType, a.Count, a.Rows, 1)
	defer m.Release(m.Mark())
	pivots := m.newPivots(a)
	if spare.runsDown() {
		spare = spare.T()
	}
	switch s, fits := m.soloFor(a, leafOrder); {
	case fits:
		m.eliminateSolo(s, a, pivots, values)
	case spare.Col == 1:
		m.sweepPanels(a, pivots, values, spare)
	default: // Panels need adjacent elements, so the two change roles.
		m.Copy(spare, a, Move{})
		m.sweepPanels(spare, pivots, values, a)
		m.Copy(a, spare, Move{})
	}
	m.checkPivots(values)
	m.trace(columns, pivots, forward)
	return Move{Cols: columns, Over: values.spread(a.Rows, a.Cols)}
}

// sweepPanels does the steps of invert. A panel's columns and the rows of its pivots pass through spare.
func (m *Machine) sweepPanels(a View, pivots Pivots, values, spare View) {
	n, width := a.Rows, m.panelWidth(a.Rows)
	spare, allSources := m.padded(spare, 2*width), m.New(array.I32, a.Count, n, 1)
	for k := 0; k < n; k += width {
		end := min(k+width, n)
		panel, rows, sources := spare.RowRange(0, end-k).T(), spare.RowRange(width, width+end-k), allSources.RowRange(k, n)
		m.Copy(panel, a.ColRange(k, end), Move{})
		m.factorPanel(panel.RowRange(k, n), pivots.steps(k, end))
		m.trace(sources, pivots.steps(k, end), backward)
		m.extract(rows, a.RowRange(k, n), sources)

		// The pivots' rows become L⁻¹ times what they were, with the identity in place of the panel. The
		// multipliers are L below them, −diag(U)·U⁻¹ for themselves, and above them the panel times U⁻¹.
		corner, factors := panel.RowRange(k, end), a.Square(k, end)
		m.Copy(factors, corner, Move{})
		m.Fill(rows.ColRange(k, end), 0, 1)
		m.SolveTriangular(Triangle{View: corner, Unit: true}, rows)
		m.run(m.pass(&step{kernel: pivotTaker{a.DType}, operands: operands{corner, values.RowRange(k, end).spread(end-k, end-k)}}))
		m.SolveTriangular(Triangle{View: factors.T()}, panel.RowRange(0, end).T())

		m.Fill(a.RowRange(k, end), 0, 0)
		m.Fill(a.ColRange(k, end), 0, 0)
		m.Multiply(a, -1, panel, rows, 1)
	}
}

// pivotTaker replaces a block by minus its diagonal, and stores the diagonal in its second operand.
type pivotTaker struct{ dtype array.DType }

func (k pivotTaker) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("take_pivots", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, tile.Both, func(p patch) {
			block := c.Operand(0, k.dtype, false)
			p.assign(block, func(i tile.Int) tile.Scalar {
				x, isPivot := p.load(block, i), i.Equals(p.left.Add(c.Lane()))
				c.Operand(1, k.dtype, false).From(i, p.left).Along().Store(x, p.live.And(isPivot))
				return isPivot.Pick(x.Neg(), c.Element(0))
			})
		})
	})
}

// invertLU overwrites the factors of FactorLU with (L·U)⁻¹, a panel at a time. Before each, the rows above it hold
// U₁₁⁻¹·U₁₂, and the columns before it L₂₁·L₁₁⁻¹. It bounds neither residual, and serves for norms.
func (m *Machine) invertLU(a View) {
	n, width := a.Rows, m.panelWidth(a.Rows)
	defer m.Release(m.Mark())
	block := m.New(a.DType, a.Count, width, width)
	for k := 0; k < n; k += width {
		end := min(k+width, n)
		corner, factors := a.Square(k, end), block.Square(0, end-k)
		above, right := a.Block(0, k, k, end-k), a.Block(k, end, end-k, n-end)
		left, below := a.Block(k, 0, end-k, k), a.Block(end, k, n-end, end-k)
		m.Copy(factors, corner, Move{})
		m.SolveTriangular(Triangle{View: factors.T()}, above.T())
		m.SolveTriangular(Triangle{View: factors, Unit: true}, left)
		m.Multiply(a.Square(0, k), 1, above, left, 1)
		m.Multiply(a.Block(0, end, k, n-end), -1, above, right, 1)
		m.Multiply(a.Block(end, 0, n-end, k), -1, below, left, 1)

		m.scaleBy(above, -1)
		m.scaleBy(left, -1)
		m.Fill(corner, 0, 1)
		m.SolveTriangular(Triangle{View: factors, Upper: true}, a.RowRange(k, end))
		m.SolveTriangular(Triangle{View: factors.T(), Upper: true, Unit: true}, a.ColRange(k, end).T())
	}
}

// InvertFactored overwrites the U of Cholesky with the upper triangle of (Uᴴ·U)⁻¹ (LAPACK's potri), and leaves the rest
// undefined. It is algo.InvertFactored for a panel of rows at a time: it solves Uᴴ·M = I, and sums Mᴴ·M in the same
// sweep. Before each panel, the rows above it hold U₁₁⁻¹·U₁₂.
func (m *Machine) InvertFactored(u View) {
	n, width := u.Rows, min(m.panelWidth(u.Rows), u.Rows)
	if s, fits := m.soloFor(u, leafOrder); fits {
		m.run(&step{kernel: soloInverter{s}, operands: operands{u}, sizes: sizes{n, n}, work: n * n * n})
		return
	}
	for k := 0; k < n; k += width {
		end, mark := min(k+width, n), m.Mark()
		corner, factor := u.Square(k, end), m.spareBelow(u, k, width).Square(0, end-k)
		above, left := u.Block(0, k, k, end-k), u.Block(k, 0, end-k, k)
		m.Copy(factor, corner, Move{})
		m.Copy(left, above.H(), Move{})
		m.Fill(corner, 0, 1)
		m.SolveTriangular(Triangle{View: factor.H()}, u.Block(k, 0, end-k, end)) // Left of the corner, that gives −M.
		m.MultiplyTriangle(u.Square(0, k), true, 1, left.H(), left, 1)
		m.Multiply(above, -1, left.H(), corner, 0)
		m.Multiply(u.Block(0, end, k, n-end), -1, left.H(), u.Block(k, end, end-k, n-end), 1)
		m.SolveTriangular(Triangle{View: factor, Upper: true}, u.Block(k, k, end-k, n-k))
		m.Release(mark)
	}
}

// spareBelow returns a square block of the given width, which lies below the diagonal of u and outside the rows of the
// panel at k if there is room.
func (m *Machine) spareBelow(u View, k, width int) View {
	switch {
	case u.Rows < 3*width:
		return m.New(u.DType, u.Count, width, width)
	case k == width:
		return u.Block(2*width, 0, width, width)
	}
	return u.Block(width, 0, width, width)
}
