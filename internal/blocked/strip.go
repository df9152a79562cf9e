package blocked

import (
	"math/bits"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A strip is the columns of a panel that are factored one by one. Where a block of a GPU can hold one in its
// registers, that takes one launch, of which this is the kernel. Each lane has some of the rows.
type strip struct {
	dtype array.DType
	width int
	// lanes and rows, which counts those of a lane, are 0 for a strip that stays in memory.
	lanes, rows int
	// alone says that the panel has no other columns.
	alone bool
}

const (
	narrowStrip = 8
	stripLanes  = 256
	// stripWords is how many of a lane's registers its rows and their positions can take.
	stripWords = 212
)

// stripFor returns the widest strip that holds the panel's rows.
func (m *Machine) stripFor(panel View) strip {
	t, lanes := panel.DType, min(roundUp(panel.Rows, stripLanes/2), stripLanes)
	for _, rows := range [...]int{1, 2, 4, 6, 8, 12, 16, 24, 32} {
		width, least := min((stripWords/rows-2)/(t.Size()/4), leafOrder), 2
		if m.Reproducible {
			width, least = min(width, narrowStrip), narrowStrip
		}
		if m.Target.IsGPU() && panel.Rows <= rows*lanes && width >= least {
			return strip{t, width, lanes, rows, panel.Cols <= width}
		}
	}
	return strip{dtype: t, width: narrowStrip}
}

// factorInRegisters does the steps from ≤ j < end, and solveRows.
func (p tallPanel) factorInRegisters(from, end, to int) {
	below := p.a.RowRange(from, p.a.Rows).T()
	p.run(&step{
		kernel:   p.strip,
		operands: operands{below.RowRange(from, end), below, p.pivots.RowRange(from, end)},
		sizes:    sizes{below.Cols, end - from, below.Rows, p.pivots.First + from, end, to},
	})
}

// heldStrip is a strip in a crew's registers. Its rows do not move, but get new positions. Its columns move left with
// each step, so that one piece of code serves many steps.
type heldStrip struct {
	strip
	c         *tile.Crew
	a         [][]tile.Variable
	positions []tile.IntVariable // −1 for a row that does not exist
	pivotRow  tile.Scratch
	// These say, for each of the first places, which row comes to it, and where its own row goes.
	sources, destinations tile.Scratch
}

// Generate writes the kernel. Its operands are the transposes of the strip and of the panel, and the pivots. Its
// sizes are the height, the widths of both, the name of the first row, and the range of columns in which it finds U.
func (k strip) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("strip", k.dtype, t, k.lanes, func(c *tile.Crew) {
		s := k.load(c)
		inSegments(c, c.Size(1), k.width, max(narrowStrip, ceilDiv(k.width, 4)), s.step)
		s.exchange()
	})
}

func (k strip) load(c *tile.Crew) *heldStrip {
	s := &heldStrip{
		strip: k, c: c, a: make([][]tile.Variable, k.rows), pivotRow: c.Scratch(k.dtype, k.width),
		sources: c.Scratch(array.I32, k.width), destinations: c.Scratch(array.I32, k.width),
	}
	for r := range s.a {
		s.positions = append(s.positions, c.NewIntVariable(s.exists(r).PickInt(s.home(r), c.Int(-1))))
		for j := range k.width {
			s.a[r] = append(s.a[r], c.NewVariable(s.element(r, c.Int(j).Min(c.Size(1).Plus(-1))).Load(s.exists(r))))
		}
	}
	return s
}

// home returns the number of the lane's row r in memory.
func (s *heldStrip) home(r int) tile.Int { return s.c.Lane().Plus(r * s.lanes) }

func (s *heldStrip) exists(r int) tile.Mask { return s.home(r).Less(s.c.Size(0)) }

func (s *heldStrip) element(r int, j tile.Int) tile.Sheet {
	return s.c.Operand(0, s.dtype, true).From(j, s.c.Int(r*s.lanes)).Along()
}

// step does step j on the first few columns, and stores the one that it finishes.
func (s *heldStrip) step(j tile.Int, columns int) {
	c := s.c
	s.choose(j, columns)
	u := s.pivotRow.Run(c.Int(0), 0, columns)
	scale, reciprocal := u[0].Divisor()
	for r, row := range s.a {
		below, x := j.Less(s.positions[r].Get()), row[0].Get()
		l := below.Pick(x.Mul(scale).Mul(reciprocal), c.Real(0))
		s.element(r, j).Store(below.Pick(l, x), c.Int(-1).Less(s.positions[r].Get()))
		for i := 1; i < columns; i++ {
			row[i-1].Set(row[i].Get().SubMul(l, u[i]))
		}
	}
}

// choose finds the pivot of step j, gives its row that position, and shows it to all lanes.
func (s *heldStrip) choose(j tile.Int, columns int) {
	c := s.c
	best, at := c.Real(-1), j
	for r, row := range s.a {
		size, position := row[0].Get().Abs1(), s.positions[r].Get()
		better := position.Less(j).Not().And(best.Less(size).Or(best.Equals(size).And(position.Less(at))))
		best, at = better.Pick(size, best), better.PickInt(position, at)
	}
	_, at = c.FirstLargest(best, at)
	c.Operand(2, array.I32, false).Down(j).StoreInt(at.Add(c.Size(3)), c.Lane().Equals(c.Int(0)))
	for r, row := range s.a {
		position := s.positions[r].Get()
		chosen := position.Equals(at)
		s.positions[r].Set(chosen.PickInt(j, position.Equals(j).PickInt(at, position)))
		c.Where(chosen, func() {
			s.pivotRow.SetRun(c.Int(0), valuesOf(row[:columns]))
			s.sources.SetInt(j, s.home(r), c.Bool(true))
		})
	}
	c.Sync()
}

// exchange moves the rows to their positions, in all columns of the panel, and solves for the first ones on the
// way. Every row that moves comes to one of the first places, or leaves one.
func (s *heldStrip) exchange() {
	together := min(64/s.dtype.Size(), 8)
	c, places, width := s.c, 1<<bits.Len(uint(s.width-1)), s.c.Size(1)
	s.destinations.SetInt(c.Lane(), s.positions[0].Get(), c.Lane().Less(width))
	c.Sync()
	column, place := c.Lane().DivMod(places)
	used := place.Less(width)
	source, destination := s.sources.GetInt(place.Min(width.Plus(-1))), s.destinations.GetInt(place.Min(width.Plus(-1)))
	multipliers := make([]tile.Scalar, s.width)
	for j := range multipliers {
		multipliers[j] = c.Operand(0, s.dtype, true).From(c.Int(j), source).Load(used.And(c.Int(j).Less(place)))
	}
	stride := s.lanes / places
	c.For(c.Int(0), c.Size(2), together*stride, func(first tile.Int) {
		each := func(f func(i int, j tile.Int, column tile.Sheet, live tile.Mask)) {
			for i := range together {
				j := first.Plus(i * stride).Add(column)
				f(i, j, c.Operand(1, s.dtype, true).Down(j), used.And(j.Less(c.Size(2))))
			}
		}
		rising, falling := make([]tile.Variable, together), make([]tile.Scalar, together)
		each(func(i int, _ tile.Int, column tile.Sheet, live tile.Mask) {
			rising[i], falling[i] = c.NewVariable(column.Right(source).Load(live)), column.Right(place).Load(live)
		})
		solving := c.Size(4).Max(first).Less(c.Size(5).Min(first.Plus(together * stride)))
		c.If(solving.And(c.Bool(!s.alone)), func() {
			solved := valuesOf(rising)
			substituteAcross(c, solved, multipliers, places, func(x tile.Scalar) tile.Scalar { return x })
			each(func(i int, j tile.Int, _ tile.Sheet, _ tile.Mask) {
				rising[i].Set(j.Less(c.Size(4)).Not().And(j.Less(c.Size(5))).Pick(solved[i], rising[i].Get()))
			})
		})
		c.Sync()
		each(func(i int, _ tile.Int, column tile.Sheet, live tile.Mask) {
			column.Right(place).Store(rising[i].Get(), live)
			column.Right(destination).Store(falling[i], live.And(destination.Less(width).Not()))
		})
	})
}
