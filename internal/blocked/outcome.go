package blocked

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A flagged matrix goes through all the launches of its call, so none may rely on its numbers for their bounds.

// CheckInput flags a matrix as status.NonFinite unless the part is finite.
func (m *Machine) CheckInput(v View, part tile.Part) {
	if v.IsEmpty() {
		return
	}
	if v.runsDown() {
		v, part = v.T(), flipped(part)
	}
	v.Conj = false
	m.run(m.pass(&step{kernel: checker{v.DType, m.sourceOf(v, part, false)}, operands: operands{v}}))
}

type checker struct {
	dtype array.DType
	from  source
}

func (k checker) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("check", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, k.from.part.Triangle, func(p patch) {
			for _, i := range p.rows {
				c.CheckInputNumber(k.from.read(c, 0, p, i))
			}
		})
	})
}

// checkPivots flags a matrix as singular at the first zero in a column of pivots, unless an earlier one has
// overflowed.
func (m *Machine) checkPivots(pivots View) {
	m.run(&step{kernel: pivotChecker{pivots.DType}, operands: operands{pivots.T()}, sizes: sizes{pivots.Rows}})
}

type pivotChecker struct{ dtype array.DType }

func (k pivotChecker) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("pivots", k.dtype, t, 256, func(c *tile.Crew) {
		// A failure is ranked by twice its step, plus one for an overflow.
		none := c.Size(0).Times(2)
		earliest := c.NewIntVariable(none)
		sweep(c, c.Int(0), c.Size(0), func(first tile.Int, live tile.Mask) {
			x, rank := c.Operand(0, k.dtype, false).Right(first).Along().Load(live), first.Add(c.Lane()).Times(2)
			rank = x.NonZero().PickInt(c.Real(0).Tainted(x).NonZero().PickInt(rank.Plus(1), none), rank)
			earliest.Set(earliest.Get().Min(live.PickInt(rank, none)))
		})
		rank := c.Int(0).Sub(c.Greatest(c.Int(0).Sub(earliest.Get())))
		at, _ := rank.DivMod(2)
		c.Fail(rank.Bit(0), status.Overflow, c.Int(-1))
		c.Fail(rank.Less(none).And(rank.Bit(0).Not()), status.Singular, at)
	})
}

// clearOutcomes starts a call on count matrices.
func (m *Machine) clearOutcomes(count int) {
	m.outcomes = m.New(array.I32, count, 1, 1)
	all := m.outcomes
	all.DType, all.Layout = array.F32, array.RowMajor(array.Shape{Count: 1, Rows: 1, Cols: count})
	m.Fill(all, 0, 0)
}

func outcomeCode(c *tile.Crew) tile.Int {
	_, code := c.Outcome().DivMod(1 << status.CodeBits)
	return code
}

// spoil overwrites a part of an output of the matrices that are flagged, unless their code is the one to keep: numbers with
// NaN, pivots with no exchange, and a count with 0.
func (m *Machine) spoil(out View, part tile.Part, keep status.Code, firstPivot int) {
	if out.IsEmpty() {
		return
	}
	if out.runsDown() {
		out, part = out.T(), flipped(part)
	}
	m.run(&step{kernel: spoiler{out.DType, part.Triangle}, operands: operands{out}, sizes: sizes{out.Rows, out.Cols, int(keep), firstPivot}})
}

type spoiler struct {
	dtype    array.DType
	triangle tile.Triangle
}

func (k spoiler) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("spoil", k.dtype, t, 256, func(c *tile.Crew) {
		code := outcomeCode(c)
		c.If(c.Int(0).Less(code).And(code.Equals(c.Size(2)).Not()), func() {
			c.For(c.Int(0), c.Size(0), 1, func(i tile.Int) {
				sweep(c, c.Int(0), c.Size(1), func(first tile.Int, live tile.Mask) {
					at, nan := c.Operand(0, k.dtype, false).From(i, first).Along(), c.Real(math.NaN())
					if k.dtype == array.I32 {
						at.StoreInt(first.Add(c.Lane()).Add(c.Size(3)), live)
					} else {
						at.Store(c.Complex(nan, nan), live.And(patch{left: first}.holds(c, k.triangle, i)))
					}
				})
			})
		})
	})
}
