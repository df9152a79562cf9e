package blocked

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// An extent holds a few reals for each matrix, about the size of its elements.
type extent struct {
	// largest is the largest real or imaginary part, in magnitude.
	largest View
	// scale moves a matrix that lies near an end of the floating-point range away from it, as algo.Rescale does.
	// Its inverseRoot moves a Cholesky factor back.
	scale, inverseRoot View
	// factorScale is scale for a Cholesky factor, and productScale its square.
	factorScale, productScale View
}

// survey measures a part of v. If there is a duplicate, which is row-major, it also does CheckInput and copies the
// part there. The result lies in the workspace.
func (m *Machine) survey(v View, part tile.Part, duplicate View) extent {
	if duplicate.isAbsent() {
		if v.Conj = false; v.runsDown() {
			v, part = v.T(), flipped(part)
		}
	}
	realType := v.DType.Real()
	found := m.New(realType, v.Count, 5, 1)
	defer m.Release(m.Mark())
	s := m.pass(&step{kernel: surveyor{v.DType, m.sourceOf(v, part, false), !duplicate.isAbsent()}, operands: operands{0: v, 2: duplicate}})
	s.across = ceilDiv(s.across, surveySpan(m.Target))
	tiles := m.New(realType, v.Count, 2, s.down*s.across)
	s.operands[1], s.sizes[2] = tiles, s.across
	m.run(s)
	m.run(&step{kernel: summarizer{realType}, operands: operands{tiles, found}, sizes: sizes{tiles.Cols}})
	at := func(i int) View { return found.RowRange(i, i+1) }
	return extent{at(0), at(1), at(2), at(3), at(4)}
}

// surveyed returns a row-major copy of a part of a, outside which it is undefined, and its extent. It does CheckInput.
func (m *Machine) surveyed(a View, part tile.Part) (View, extent) {
	w := m.New(a.DType, a.Count, a.Rows, a.Cols)
	return w, m.survey(a, part, w)
}

// applyScale multiplies a row-major matrix by a scale. It is quick only if that is 1, as it nearly always is.
func (m *Machine) applyScale(a, scale View) {
	m.run(&step{kernel: scaleApplier{a.DType}, operands: operands{a, scale}, sizes: sizes{a.Rows, a.Cols}, down: ceilDiv(a.Rows, scaledRows)})
}

const scaledRows = 128

type scaleApplier struct{ dtype array.DType }

func (k scaleApplier) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("scale", k.dtype, t, 256, func(c *tile.Crew) {
		scale := c.Operand(1, k.dtype.Real(), false).Get()
		c.If(scale.Differs(c.Real(1)), func() {
			c.EachTile(func(down, _ tile.Int) {
				c.For(down.Times(scaledRows), down.Plus(1).Times(scaledRows).Min(c.Size(0)), 1, func(i tile.Int) {
					sweep(c, c.Int(0), c.Size(1), func(first tile.Int, live tile.Mask) {
						at := c.Operand(0, k.dtype, true).From(i, first).Along()
						at.Store(at.Load(live).Mul(scale), live)
					})
				})
			})
		})
	})
}

// surveySpan is the number of patches, side by side, that a crew surveys together.
func surveySpan(t tile.Target) int {
	if t.IsGPU() {
		return 4
	}
	return 256
}

// extremes follows the largest and the smallest magnitude that is not zero.
type extremes struct {
	c           *tile.Crew
	most, least tile.Variable
}

func newExtremes(c *tile.Crew) extremes {
	return extremes{c, c.NewVariable(c.Real(0)), c.NewVariable(c.PowerOfTwo(c.MaxExponent()))}
}

func (e extremes) note(large, small tile.Scalar) {
	e.most.Set(large.Max(e.most.Get()))
	e.least.Set(small.Positive().Pick(small.Min(e.least.Get()), e.least.Get()))
}

func (e extremes) ofAllLanes() (largest, smallest tile.Scalar) {
	return e.c.Largest(e.most.Get()), e.c.Smallest(e.least.Get())
}

// surveyor leaves the extremes of each tile in a column of its second operand.
type surveyor struct {
	dtype  array.DType
	from   source
	copies bool
}

func (k surveyor) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("survey", k.dtype, t, passLanes, func(c *tile.Crew) {
		c.EachTile(func(down, across tile.Int) {
			e, width := newExtremes(c), surveySpan(t)*c.Lanes
			c.For(across.Times(width), across.Plus(1).Times(width).Min(c.Size(1)), c.Lanes, func(left tile.Int) {
				visitPatch(c, down.Times(passHeight(t)), left, k.from.part.Triangle, func(p patch) {
					for r, x := range k.from.readPatch(c, 0, p) {
						if k.copies {
							c.CheckInputNumber(x)
							c.Operand(2, k.dtype, true).From(p.rows[r], p.left).Along().Store(x, p.live)
						}
						e.note(x.AbsMax(), x.AbsMax())
					}
				})
			})
			largest, smallest := e.ofAllLanes()
			found := c.Operand(1, k.dtype.Real(), true).Right(down.Mul(c.Size(2)).Add(across))
			found.Set(largest)
			found.Down(c.Int(1)).Set(smallest)
		})
	})
}

// summarizer turns the extremes of tiles into an extent.
type summarizer struct{ dtype array.DType }

func (k summarizer) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("summarize", k.dtype, t, 256, func(c *tile.Crew) {
		e := newExtremes(c)
		sweep(c, c.Int(0), c.Size(0), func(first tile.Int, live tile.Mask) {
			tiles := c.Operand(0, k.dtype, true).Right(first).Along()
			e.note(tiles.Load(live), tiles.Down(c.Int(1)).Load(live))
		})
		largest, smallest := e.ofAllLanes()
		scale, factorScale := algo.ScaleFor(c.Kernel, largest, smallest, 1), algo.ScaleFor(c.Kernel, largest, smallest, 2)
		_, inverseRoot := scale.RootAndReciprocal()
		for i, x := range []tile.Scalar{largest, scale, inverseRoot, factorScale, factorScale.Mul(factorScale)} {
			c.Operand(1, k.dtype, false).Down(c.Int(i)).Set(x)
		}
	})
}

// sweep takes a crew over the indices from ≤ j < to. Body gets the one of its first lane.
func sweep(c *tile.Crew, from, to tile.Int, body func(first tile.Int, live tile.Mask)) {
	c.For(from, to, c.Lanes, func(first tile.Int) {
		c.Across(first, to, func(live tile.Mask) { body(first, live) })
	})
}
