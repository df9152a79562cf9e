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

// solveTriangle overwrites C with the least-squares solution of T·X = C that has the least norm.
func (p fit) solveTriangle(t Triangle, c View) {
	if p.verdict == fullRank || !p.truncate(t, c) {
		p.SolveTriangular(t, c)
	}
}

// judge gives a verdict for each matrix whose R is in the upper triangle of r, and destroys r. The square of the
// condition number is ‖G‖₂·‖G⁻¹‖₂, for G = Rᴴ·R. The first is at most the sum of the 1-norms of the blocks on the
// diagonal of G, which are small enough to lie below that of R.
func (p fit) judge(verdicts, r View) {
	n := r.Rows
	pivots, half := p.New(r.DType, r.Count, n, 1), max(n/2, 1)
	p.Copy(pivots, r.Diagonal(), Move{})
	p.Copy(r, r, Move{Part: upper})
	room := r.Block(n-half, 0, half, half)
	if n == 1 {
		room = p.New(r.DType, r.Count, 1, 1)
	}
	var norms []norm
	for j := 0; j < n; j += half {
		end := min(j+half, n)
		columns, g := r.Block(0, j, end, end-j), room.Square(0, end-j)
		p.MultiplyTriangle(g, true, 1, columns.H(), columns, 0)
		norms = append(norms, p.normOf(g, upperHermitian))
	}
	p.InvertFactored(r)
	inverse, rconds := p.normOf(r, upperHermitian), p.New(r.DType.Real(), r.Count, len(norms), 1)
	for i, block := range norms {
		p.storeCondition(rconds.RowRange(i, i+1), block, inverse)
	}

	// The margin is for the rounding errors in the inverse.
	const margin = 2
	limit := margin * max(p.Cutoff, op.Coefficients{}.ForFit(r.DType, op.Order(n, 0), 0).Cutoff)
	p.run(&step{
		kernel:   judger{r.DType},
		operands: operands{pivots.T(), rconds, p.constant(rconds.DType, r.Count, min(limit*limit, 2)), verdicts, p.rank},
		sizes:    sizes{n, len(norms)},
	})
}

// judger gives verdicts, and the rank that goes with fullRank. It flags a matrix in doubt that is too large for the SVD.
type judger struct{ dtype array.DType }

func (k judger) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("judge", k.dtype, t, 256, func(c *tile.Crew) {
		n, least := c.Size(0), c.Operand(2, k.dtype.Real(), false).Get()
		worst, sum := c.NewIntVariable(c.Int(fullRank)), c.NewVariable(c.Real(0))
		c.For(c.Int(0), c.Size(1), 1, func(i tile.Int) {
			rcond := c.Operand(1, k.dtype.Real(), false).Down(i).Get()
			sum.Set(sum.Get().Add(least.Over(rcond)))
			doubt := rcond.Positive().PickInt(sum.Get().Less(c.Real(1)).PickInt(c.Int(fullRank), c.Int(inDoubt)), c.Int(noInverse))
			worst.Set(worst.Get().Max(doubt))
		})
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

// truncate is solveTriangle by the SVD, for one matrix on a CPU. It sets the rank, and leaves the squares of what it cuts
// off in misfit. But where the rank is full after all it does nothing, and reports that, since substitution is the more
// accurate: it minds no scaling of the columns.
func (p fit) truncate(t Triangle, c View) (done bool) {
	m, n, part := p.Machine, t.Rows, lower
	defer m.Release(m.Mark())
	u, values, vh := m.New(t.DType, 1, n, n), m.New(t.DType.Real(), 1, n, 1), m.New(t.DType, 1, n, n)
	copied := m.New(t.DType, 1, n, n)
	if t.Upper {
		part = upper
	}
	m.Copy(copied, t.View, Move{Part: part})
	solveSpectral(m, &Call{Op: op.SVD, Size: op.Order(n, 0), In: []View{copied}, Out: []View{u, values, vh}})
	if m.Stopped() {
		return true
	}
	kept := 0
	for kept < n && realAt(values, kept) > p.Cutoff*realAt(values, 0) && realAt(values, kept) > leastValue(t.DType) {
		kept++
	}
	if kept == n && p.verdict != noInverse {
		return false
	}
	Elements[int32](p.rank)[0] = int32(kept)
	parts := m.New(c.DType, 1, n, c.Cols)
	m.Multiply(parts, 1, u.H(), c, 0)
	m.Copy(p.misfit.RowRange(1, 2), m.reduce(parts.RowRange(kept, n), totalSquares, View{}), Move{})
	for i := range kept {
		mark, row := m.Mark(), parts.RowRange(i, i+1)
		m.Copy(row, row, Move{Scale: m.constant(values.DType, 1, 1/realAt(values, i))})
		m.Release(mark)
	}
	m.Multiply(c, 1, vh.RowRange(0, kept).H(), parts.RowRange(0, kept), 0)
	return true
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
