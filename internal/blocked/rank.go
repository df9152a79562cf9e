package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/spectrum"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// What a bound on the condition number says of the rank.
const (
	fullRank = iota
	inDoubt
	// noInverse is inDoubt for a matrix on which substitution would fail.
	noInverse
)

// solveTriangle overwrites C with the least-squares solution of T·X = C that has the least norm, and sets the rank.
// T must have zeros outside its triangle, and is destroyed.
//
// Substitution is right if the rank is full, and only an upper bound on the condition number can show that. The
// SVD decides on the other matrices, on the host.
func (p fit) solveTriangle(t Triangle, c View) {
	verdicts := p.judge(t)
	p.onHostWhere(verdicts, []View{t.View, c, p.misfit.RowRange(1, 2), p.rank}, func(h *Machine, verdict int32, v []View) {
		h.truncate(v[0], v[1], v[2], v[3], p.Cutoff, verdict)
	})
	p.SolveTriangular(t, c)
}

// judge returns a verdict for each matrix. For the Gram matrix G of the triangle, ‖G‖₁·‖G⁻¹‖₁ is never less than
// the square of its condition number.
func (p fit) judge(t Triangle) (verdicts View) {
	r, n := t.View, t.Rows
	if !t.Upper {
		r = r.H()
	}
	verdicts = p.New(array.I32, r.Count, 1, 1)
	defer p.Release(p.Mark())
	g, rcond := p.New(r.DType, r.Count, n, n), p.New(r.DType.Real(), r.Count, 1, 1)
	p.MultiplyTriangle(g, true, 1, r.H(), r, 0)
	norm := p.normOf(g, upperHermitian)
	p.Copy(g, r, Move{})
	p.InvertFactored(g)
	p.storeCondition(rcond, norm, p.normOf(g, upperHermitian))

	// The margin is for the rounding errors in the inverse.
	const margin = 2
	limit := margin * max(p.Cutoff, op.Coefficients{}.ForFit(r.DType, op.Order(n, 0), 0).Cutoff)
	p.run(&step{
		kernel:   judger{r.DType},
		operands: operands{r.Diagonal().T(), rcond, p.constant(rcond.DType, r.Count, min(limit*limit, 2)), verdicts, p.rank},
		sizes:    sizes{n},
	})
	return verdicts
}

// judger gives verdicts, and the rank that goes with fullRank. It flags a matrix in doubt that is too large for the SVD.
type judger struct{ dtype array.DType }

func (k judger) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("judge", k.dtype, t, 256, func(c *tile.Crew) {
		n, rcond, least := c.Size(0), c.Operand(1, k.dtype.Real(), false).Get(), c.Operand(2, k.dtype.Real(), false).Get()
		worst := c.NewIntVariable(least.Less(rcond).PickInt(c.Int(fullRank), rcond.Positive().PickInt(c.Int(inDoubt), c.Int(noInverse))))
		sweep(c, c.Int(0), n, func(first tile.Int, live tile.Mask) {
			pivot := c.Operand(0, k.dtype, false).Right(first).Along().Load(live)
			worst.Set(live.And(pivot.NonZero().Not()).PickInt(c.Int(noInverse), worst.Get()))
		})
		verdict := c.Greatest(c.Outcome().Equals(c.Int(0)).PickInt(worst.Get(), c.Int(fullRank)))
		undecidable := c.Int(fullRank).Less(verdict).And(c.Int(spectrum.MaxOrder).Less(n))
		c.Fail(undecidable, status.Singular, c.Int(-1))
		c.Operand(3, array.I32, false).StoreInt(undecidable.PickInt(c.Int(fullRank), verdict), c.Bool(true))
		c.Operand(4, array.I32, false).StoreInt(n, c.Bool(true))
	})
}

// truncate is solveTriangle by the SVD, for one matrix on a CPU. It leaves the identity in T, and the squares of
// what it cuts off in misfit. But where the rank is full after all it changes nothing, since substitution is the more
// accurate: it minds no scaling of the columns.
func (m *Machine) truncate(t, c, misfit, rank View, cutoff float64, verdict int32) {
	defer m.Release(m.Mark())
	n := t.Rows
	u, values, vh := m.New(t.DType, 1, n, n), m.New(t.DType.Real(), 1, n, 1), m.New(t.DType, 1, n, n)
	copied := m.New(t.DType, t.Count, t.Rows, t.Cols)
	m.Copy(copied, t, Move{})
	solveSpectral(m, &Call{Op: op.SVD, Size: op.Order(n, 0), In: []View{copied}, Out: []View{u, values, vh}})
	if m.Stopped() {
		return
	}
	kept := 0
	for kept < n && realAt(values, kept) > cutoff*realAt(values, 0) && realAt(values, kept) > leastValue(t.DType) {
		kept++
	}
	if kept == n && verdict != noInverse {
		return
	}
	Elements[int32](rank)[0] = int32(kept)
	parts := m.New(c.DType, 1, n, c.Cols)
	m.Multiply(parts, 1, u.H(), c, 0)
	m.Copy(misfit, m.reduce(parts.RowRange(kept, n), totalSquares, View{}), Move{})
	m.Fill(t, 0, 1)
	for i := range kept {
		mark, row := m.Mark(), parts.RowRange(i, i+1)
		m.Copy(row, row, Move{Scale: m.constant(values.DType, 1, 1/realAt(values, i))})
		m.Release(mark)
	}
	m.Multiply(c, 1, vh.RowRange(0, kept).H(), parts.RowRange(0, kept), 0)
}

// leastValue returns the singular value at which, for a matrix near 1, reflections have lost their accuracy.
func leastValue(t array.DType) float64 {
	if t.Real() == array.F32 {
		return 0x1p-48
	}
	return 0x1p-478
}

// realAt returns element i of a column of reals on a CPU.
func realAt(v View, i int) float64 {
	if v.DType == array.F32 {
		return float64(Elements[float32](v)[i*v.Row])
	}
	return Elements[float64](v)[i*v.Row]
}
