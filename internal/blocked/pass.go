package blocked

import "github.com/manymat/manymat/internal/tile"

// The parts of a matrix.
var (
	lower          = tile.Part{Triangle: tile.Lower}
	upper          = tile.Part{Triangle: tile.Upper}
	upperHermitian = tile.Part{Triangle: tile.Upper, Diagonal: tile.RealDiagonal}
)

// flipped returns the same part of the transpose.
func flipped(p tile.Part) tile.Part {
	p.Triangle = [...]tile.Triangle{tile.Lower: tile.Upper, tile.Upper: tile.Lower}[p.Triangle]
	return p
}

// A pass over a matrix gives each lane a column of a tile.
const (
	passLanes = 64
	passRows  = 16
)

func passHeight(t tile.Target) int {
	if t.IsGPU() {
		return passRows
	}
	return passRows / 2 // a CPU's prefetchers follow few rows
}

// pass completes a step that visits all of its first operand, whose rows and columns are the first two sizes.
func (m *Machine) pass(s *step) *step {
	v := s.operands[0]
	s.sizes[0], s.sizes[1], s.work = v.Rows, v.Cols, v.Rows*v.Cols
	s.down, s.across = ceilDiv(v.Rows, passHeight(m.Target)), ceilDiv(v.Cols, m.lanes(v.DType, passLanes))
	return s
}

// slabFor returns the slab of a pass that reads v. One that reads along columns should have few of them in hand.
func (m *Machine) slabFor(v View) int {
	const columns = 32
	if !v.runsDown() {
		return 0
	}
	return ceilDiv(columns, m.lanes(v.DType, passLanes))
}

// A patch is a tile of a pass.
type patch struct {
	rows []tile.Int // the last may repeat
	left tile.Int
	live tile.Mask
}

// eachPatch calls body for the tiles of a pass that meet the triangle.
func eachPatch(c *tile.Crew, t tile.Triangle, body func(patch)) {
	c.EachTile(func(down, across tile.Int) {
		visitPatch(c, down.Times(passHeight(c.Target)), across.Times(c.Lanes), t, body)
	})
}

func visitPatch(c *tile.Crew, top, left tile.Int, t tile.Triangle, body func(patch)) {
	p := patch{rows: make([]tile.Int, passHeight(c.Target)), left: left}
	for r := range p.rows {
		p.rows[r] = top.Plus(r).Min(c.Size(0).Plus(-1))
	}
	c.If(p.meets(c, t), func() {
		c.Across(left, c.Size(1), func(live tile.Mask) {
			p.live = live
			body(p)
		})
	})
}

// load returns each lane's element in row i.
func (p patch) load(from tile.Sheet, i tile.Int) tile.Scalar {
	return from.From(i, p.left).Along().Load(p.live)
}

// assign stores a value in each row. It finds them all first, so they may depend on what it overwrites.
func (p patch) assign(to tile.Sheet, value func(i tile.Int) tile.Scalar) {
	xs := make([]tile.Scalar, len(p.rows))
	for r, i := range p.rows {
		xs[r] = value(i)
	}
	for r, i := range p.rows {
		to.From(i, p.left).Along().Store(xs[r], p.live)
	}
}

// holds reports whether the lane's element in row i is in the triangle.
func (p patch) holds(c *tile.Crew, t tile.Triangle, i tile.Int) tile.Mask {
	switch j := p.left.Add(c.Lane()); t {
	case tile.Lower:
		return i.Less(j).Not()
	case tile.Upper:
		return j.Less(i).Not()
	}
	return c.Bool(true)
}

func (p patch) meets(c *tile.Crew, t tile.Triangle) tile.Mask {
	switch t {
	case tile.Lower:
		return p.left.Less(p.rows[len(p.rows)-1].Plus(1))
	case tile.Upper:
		return p.rows[0].Less(p.left.Plus(c.Lanes))
	}
	return c.Bool(true)
}

// A source is how a kernel reads a matrix.
type source struct {
	part                   tile.Part
	mirror, conj, adjacent bool
}

func (m *Machine) sourceOf(v View, part tile.Part, mirror bool) source {
	return source{part, mirror, v.Conj, m.isAdjacent(v)}
}

// read returns each lane's element in row i of a patch of operand number at. With mirror, the next operand
// must be its transpose.
func (s source) read(c *tile.Crew, at int, p patch, i tile.Int) tile.Scalar {
	j, inside := p.left.Add(c.Lane()), p.holds(c, s.part.Triangle, i)
	load := func(from tile.Sheet, wanted tile.Mask) tile.Scalar {
		if !c.Target.IsGPU() {
			wanted = c.Bool(true) // a choice costs less than a mask
		}
		return from.From(i, p.left).Along().Load(p.live.And(wanted))
	}
	outside := c.Element(0)
	if s.mirror {
		outside = load(c.Operand(at+1, c.DType, false), inside.Not()).Conj()
	}
	x := inside.Pick(load(c.Operand(at, c.DType, s.adjacent), inside), outside)
	switch s.part.Diagonal {
	case tile.RealDiagonal:
		x = i.Equals(j).Pick(x.Real(), x)
	case tile.UnitDiagonal:
		x = i.Equals(j).Pick(c.Real(1), x)
	}
	if s.conj {
		x = x.Conj()
	}
	return x
}

// readPatch is read for all the rows.
func (s source) readPatch(c *tile.Crew, at int, p patch) []tile.Scalar {
	xs := make([]tile.Scalar, len(p.rows))
	for r, i := range p.rows {
		xs[r] = s.read(c, at, p, i)
	}
	return xs
}
