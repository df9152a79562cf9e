package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Reflections take squares, so they work on columns whose largest elements are near 1. A column's unit is a power
// of two, which is kept as its exponent, in a real.

// A reduction turns a column into one real.
type reduction uint8

const (
	greatest reduction = iota
	total
	// These take elements of any type, and go on as the two above.
	greatestExponent
	totalSquares
)

// noExponent stands for that of zero. It is far below any other, even with that of a weight added.
const noExponent = -1 << 13

// reducedRows is the number of rows that one lane reduces, in order.
const reducedRows = 256

// reduce returns a row with the reduction of each column of v, in the workspace. For greatestExponent it does
// CheckInput, and weights may be a column whose roots multiply the rows.
func (m *Machine) reduce(v View, how reduction, weights View) View {
	found := m.New(v.DType.Real(), v.Count, max(ceilDiv(v.Rows, reducedRows), 1), v.Cols)
	m.run(&step{
		kernel:   reducer{v.DType, how, m.isAdjacent(v), !weights.isAbsent()},
		operands: operands{v, found, weights}, sizes: sizes{v.Rows, v.Cols},
		down: found.Rows, across: ceilDiv(v.Cols, m.lanes(v.DType, passLanes)), work: v.Rows * v.Cols,
	})
	if found.Rows > 1 {
		return m.reduce(found, how%greatestExponent, View{})
	}
	return found
}

type reducer struct {
	dtype              array.DType
	how                reduction
	adjacent, weighted bool
}

func (k reducer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("reduce", k.dtype, t, passLanes, func(c *tile.Crew) {
		c.EachTile(func(down, across tile.Int) {
			result, left := c.NewVariable(c.Real(0)), across.Times(c.Lanes)
			if k.how == greatest || k.weighted {
				result.Set(c.Real(noExponent))
			}
			c.For(down.Times(reducedRows), down.Plus(1).Times(reducedRows).Min(c.Size(0)), passHeight(t), func(top tile.Int) {
				visitPatch(c, top, left, tile.Both, func(p patch) {
					for r, i := range p.rows {
						next := k.include(c, result.Get(), p.load(c.Operand(0, k.dtype, k.adjacent), i), i)
						result.Set(top.Plus(r).Equals(i).Pick(next, result.Get()))
					}
				})
			})
			if k.how == greatestExponent && !k.weighted {
				result.Set(exponentOf(c, result.Get()).Float())
			}
			c.Operand(1, k.dtype.Real(), true).From(down, left).Along().Store(result.Get(), left.Add(c.Lane()).Less(c.Size(1)))
		})
	})
}

// include returns the result with the element x of row i. Without weights, the exponent is taken only at the end.
func (k reducer) include(c *tile.Crew, result, x tile.Scalar, i tile.Int) tile.Scalar {
	switch k.how {
	case greatest:
		return x.Max(result)
	case total:
		return result.Add(x)
	case totalSquares:
		return result.AddSquare(x)
	}
	if c.CheckInputNumber(x); !k.weighted {
		return x.AbsMax().Max(result)
	}
	root := algo.AnyRoot(c.Kernel, c.Operand(2, k.dtype.Real(), false).Down(i).Get())
	c.CheckInputNumber(root)
	return exponentOf(c, x).Add(exponentOf(c, root)).Float().Max(result)
}

func exponentOf(c *tile.Crew, x tile.Scalar) tile.Int {
	return x.NonZero().PickInt(algo.ExactExponent(x), c.Int(noExponent))
}

// A scaling multiplies each element by 2^(times·up − down), and by the root of a weight. The three views are of
// reals, and are spread over the matrix; any may be absent.
type scaling struct {
	up, down, weights View
	times             int
	// part is what is read of the source. The rest counts as zero.
	part tile.Part
	// result is as in a Move.
	result bool
}

// rescale copies src to dst, scaled. No intermediate leaves the range.
func (m *Machine) rescale(dst, src View, s scaling) {
	if dst.IsEmpty() {
		return
	}
	views := operands{dst, src, s.up, s.down, s.weights}
	for i, v := range views {
		if views[i] = v.spread(dst.Rows, dst.Cols); dst.runsDown() {
			views[i] = views[i].T()
		}
	}
	if dst.runsDown() {
		s.part = flipped(s.part)
	}
	m.run(m.pass(&step{
		kernel: rescaler{
			dst.DType, m.sourceOf(views[1], s.part, false), m.isAdjacent(views[0]),
			s.times, !s.down.isAbsent(), !s.weights.isAbsent(), s.result,
		},
		operands: views,
	}))
}

type rescaler struct {
	dtype                     array.DType
	from                      source
	adjacent                  bool
	times                     int
	divides, weighted, result bool
}

func (k rescaler) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("rescale", k.dtype, t, passLanes, func(c *tile.Crew) {
		eachPatch(c, tile.Both, func(p patch) {
			p.assign(c.Operand(0, k.dtype, k.adjacent), func(i tile.Int) tile.Scalar {
				exponent := func(operand int) tile.Int {
					_, e := p.load(c.Operand(operand, k.dtype.Real(), false), i).Nearest()
					return e
				}
				x, e := k.from.read(c, 1, p, i).Split()
				if k.times != 0 {
					e = e.Add(exponent(2).Times(k.times))
				}
				if k.divides {
					e = e.Sub(exponent(3))
				}
				if k.weighted {
					root, more := algo.AnyRoot(c.Kernel, p.load(c.Operand(4, k.dtype.Real(), false), i)).Split()
					x, e = x.Mul(root), e.Add(more)
				}
				if x = x.Join(e); k.result {
					c.CheckResult(x)
					x = c.PlusZero(x)
				}
				return x
			})
		})
	})
}
