package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Move says what happens to a matrix while it is copied.
type Move struct {
	// Part is what is read of the source. The rest counts as zero, or as the mirror image if Mirror is set.
	Part   tile.Part
	Mirror bool
	// Only leaves it open what the destination holds outside the part.
	Only bool
	// Exactly is Only, and leaves the destination as it is there.
	Exactly bool
	// Unless, if it is a failure, leaves the destination as it is for the matrices that are flagged with it.
	Unless status.Code
	// Over, if present, has a divisor for each place of the destination. It does not go with Mirror.
	Over View
	// Scale, if present, has a real factor for each matrix.
	Scale View
	// Rows and Cols, if present, are columns of I32 that say which of the source's goes to each place.
	Rows, Cols View
	// Result flags a matrix that is not finite as status.Overflow, unless it is flagged already. Every zero becomes +0.
	Result bool
}

// Copy copies src to dst, in any layouts. They may be the same memory, if no element changes its place.
func (m *Machine) Copy(dst, src View, how Move) {
	if dst.IsEmpty() {
		return
	}
	if dst.runsDown() {
		dst, src, how.Over, how.Part, how.Rows, how.Cols = dst.T(), src.T(), how.Over.T(), flipped(how.Part), how.Cols, how.Rows
	}
	companion := how.Over
	if how.Mirror {
		companion = src.T()
	}
	m.run(m.pass(&step{
		kernel: copier{
			dtype: dst.DType, from: m.sourceOf(src, how.Part, how.Mirror), adjacent: m.isAdjacent(dst), only: how.Only || how.Exactly,
			exactly: how.Exactly, unless: how.Unless, divides: !how.Over.isAbsent(),
			scales: !how.Scale.isAbsent(), picksRows: !how.Rows.isAbsent(), picksCols: !how.Cols.isAbsent(), result: how.Result,
		},
		operands: operands{dst, src, companion, how.Scale, how.Rows, how.Cols.T()},
		slab:     m.slabFor(src),
	}))
}

type copier struct {
	dtype                                                array.DType
	from                                                 source
	adjacent, only, scales, picksRows, picksCols, result bool
	exactly, divides                                     bool
	unless                                               status.Code
}

func (k copier) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("copy", k.dtype, t, passLanes, func(c *tile.Crew) {
		scale, written := c.Real(1), tile.Both
		if k.scales {
			scale = c.Operand(3, k.dtype.Real(), false).Get()
		}
		if k.only {
			written = k.from.part.Triangle
		}
		wanted := c.Bool(true)
		if k.unless != status.Done {
			wanted = outcomeCode(c).Equals(c.Int(int(k.unless))).Not()
		}
		eachPatch(c, written, func(p patch) {
			xs := k.load(c, p)
			for r, i := range p.rows {
				x := xs[r].Mul(scale)
				if k.result {
					c.CheckResult(x)
					x = c.PlusZero(x)
				}
				where := p.live.And(wanted)
				if k.exactly {
					where = where.And(p.holds(c, written, i))
				}
				c.Operand(0, k.dtype, k.adjacent).From(i, p.left).Along().Store(x, where)
			}
		})
	})
}

func (k copier) load(c *tile.Crew, p patch) []tile.Scalar {
	var j tile.Int
	if k.picksCols {
		j = c.Operand(5, array.I32, false).Right(p.left).Along().LoadInt(p.live)
	}
	xs := make([]tile.Scalar, len(p.rows))
	for r, i := range p.rows {
		if k.picksRows {
			i = c.Common(c.Operand(4, array.I32, false).Down(i).LoadInt(c.Bool(true)))
		}
		if k.picksCols {
			xs[r] = c.Operand(1, k.dtype, k.from.adjacent).Down(i).Gather(j)
		} else {
			xs[r] = k.from.read(c, 1, p, i)
		}
		if k.divides {
			scale, reciprocal := p.live.Pick(p.load(c.Operand(2, k.dtype, false), p.rows[r]), c.Element(1)).Divisor()
			xs[r] = xs[r].Mul(scale).Mul(reciprocal)
		}
	}
	return xs
}

// Fill sets the elements on the diagonal and off it, each to −1, 0 or 1.
func (m *Machine) Fill(v View, offDiagonal, diagonal int) {
	if v.IsEmpty() {
		return
	}
	if v.runsDown() {
		v = v.T()
	}
	m.run(m.pass(&step{kernel: filler{v.DType, m.isAdjacent(v)}, operands: operands{v}, sizes: sizes{2: offDiagonal, 3: diagonal}}))
}

type filler struct {
	dtype    array.DType
	adjacent bool
}

func (k filler) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("fill", k.dtype, t, passLanes, func(c *tile.Crew) {
		offDiagonal, diagonal := c.Size(2).Float(), c.Size(3).Float()
		eachPatch(c, tile.Both, func(p patch) {
			for _, i := range p.rows {
				x := i.Equals(p.left.Add(c.Lane())).Pick(diagonal, offDiagonal)
				c.Operand(0, k.dtype, k.adjacent).From(i, p.left).Along().Store(x, p.live)
			}
		})
	})
}
