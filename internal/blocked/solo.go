package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// A matrix of a few hundred rows is too large for the registers of a GPU's block, and too small for the many passes
// through memory of a step for each launch. So one block takes it through a whole factorization, solo. The matrix
// stays in memory, with a lane for each column. A panel lies on a shelf in shared memory, and its updates are applied
// together.

// solo is the shape of such a kernel.
type solo struct {
	dtype array.DType
	// rows is the height of the shelf, and width that of a panel. Both divide by soloGroup.
	lanes, rows, width int
	registers          int
}

const (
	// soloGroup is the number of rows that a lane has in flight.
	soloGroup = 8
	// soloRegisters leaves room for several blocks, which fill each other's waits.
	soloRegisters = 128
	// otherBytes bounds the arrays in shared memory that do not grow with the height.
	otherBytes = 14 << 10
	// Up to soloOrder a block is faster even for one matrix. In a batch that fills the GPU, wider panels take it further.
	soloOrder, soloOrdersPerColumn = 256, 4
)

// soloFor returns the shape for a, if a kernel with panels of up to the given width should take them.
func (m *Machine) soloFor(a View, width int) (s solo, fits bool) {
	s = solo{a.DType, roundUp(max(a.Cols, 2*ir.SubgroupSize), ir.SubgroupSize), roundUp(a.Rows, ir.SubgroupSize), width, soloRegisters}
	// A lane's part of a panel must leave it registers, and the shelf should leave room for another block.
	for s.width > soloGroup && (s.width*a.DType.Size() > 256 || 2*s.shelfBytes() > m.sharedBytes()-otherBytes) {
		s.width /= 2
	}
	most := soloOrder
	if m.Batch >= m.Multiprocessors {
		most += soloOrdersPerColumn * s.width
	}
	return s, m.isFreeGPU() && a.Cols <= most && a.Rows <= 2*most && s.sharedBytes() <= m.sharedBytes()
}

func (m *Machine) sharedBytes() int { return max(m.Target.SharedBytes, ir.CommonSharedBytes) }

// pitch keeps the rows of the shelf aligned, and spreads a column over the banks.
func (s solo) pitch() int { return s.width + 16/s.dtype.Size() }

func (s solo) shelfBytes() int { return s.rows * s.pitch() * s.dtype.Size() }

// sharedBytes allows for the two columns of a heldLeaf.
func (s solo) sharedBytes() int { return s.shelfBytes() + 2*s.rows*s.dtype.Size() + otherBytes }

// soloCrew is the state of such a kernel. Its first operand is the matrix, and its first sizes the rows and the columns.
// What it shelves must be row-major.
type soloCrew struct {
	*tile.Crew
	solo
	shelf tile.Scratch
	// The panel is the columns from k to end of an operand, as far as that has any.
	k, end       tile.Int
	panelOperand int
	panelCols    tile.Int
}

func (s solo) generate(name string, t tile.Target, write func(*soloCrew)) (*ir.Program, error) {
	return tile.GenerateCrew(name, s.dtype, t, s.lanes, func(c *tile.Crew) {
		c.LimitRegisters(s.registers)
		write(&soloCrew{Crew: c, solo: s, shelf: c.Scratch(s.dtype, s.rows*s.pitch()), panelCols: c.Size(1)})
	})
}

// eachPanel calls body for the panels of the given number of steps.
func (s *soloCrew) eachPanel(steps tile.Int, way direction, body func()) {
	panels, _ := steps.Plus(s.width - 1).DivMod(s.width)
	s.For(s.Int(0), panels, 1, func(i tile.Int) {
		if way == backward {
			i = panels.Plus(-1).Sub(i)
		}
		s.k, s.end = i.Times(s.width), i.Plus(1).Times(s.width)
		body()
		s.Sync()
	})
}

// own returns the lane's element in row i.
func (s *soloCrew) own(i tile.Int) tile.Sheet { return s.Operand(0, s.dtype, false).Along().Down(i) }

func (s *soloCrew) hasColumn() tile.Mask { return s.Lane().Less(s.Size(1)) }

func (s *soloCrew) inPanel(i tile.Int) tile.Mask { return i.Less(s.k).Not().And(i.Less(s.end)) }

// shelved returns the entries of row i on the shelf, from the given one on.
func (s *soloCrew) shelved(i tile.Int, from, to int) []tile.Scalar {
	return s.shelf.Run(i.Times(s.pitch()), from, to-from)
}

// eachShelved deals the elements of the shelf among the lanes, so that their accesses to the panel coalesce. Live
// holds for those of the matrix in the rows from top to bottom. Move returns the second half of its work.
func (s *soloCrew) eachShelved(top, bottom tile.Int, move func(at tile.Sheet, place tile.Int, onShelf, live tile.Mask) func()) {
	const together = 16
	first, j := s.Lane().DivMod(s.width)
	stride, column := s.Lanes/s.width, s.Operand(s.panelOperand, s.dtype, true).Right(s.k.Add(j))
	s.For(top, s.Int(s.rows), together*stride, func(done tile.Int) {
		var rest []func()
		for r := range together {
			i := done.Add(first).Plus(r * stride)
			live := i.Less(bottom.Min(s.Size(0))).And(s.k.Add(j).Less(s.panelCols))
			rest = append(rest, move(column.Down(i), i.Times(s.pitch()).Add(j), i.Less(s.Int(s.rows)), live))
		}
		runAll(rest)
	})
}

// shelve puts the rows of the panel from top to bottom on the shelf, and zeros after them.
func (s *soloCrew) shelve(top, bottom tile.Int) {
	s.eachShelved(top, bottom, func(at tile.Sheet, place tile.Int, onShelf, live tile.Mask) func() {
		x := at.Load(live)
		return func() { s.shelf.Set(place, x, onShelf) }
	})
	s.Sync()
}

// unshelve stores the rows of the panel from top on.
func (s *soloCrew) unshelve(top tile.Int) {
	s.eachShelved(top, s.Size(0), func(at tile.Sheet, place tile.Int, onShelf, live tile.Mask) func() {
		x := s.shelf.Get(onShelf.PickInt(place, top.Times(s.pitch())))
		return func() { at.Store(x, live) }
	})
}

// update subtracts the shelf times u from the lane's column, in the rows from top to bottom for which written holds.
// Elements that are not kept count as zero.
func (s *soloCrew) update(top, bottom tile.Int, u []tile.Scalar, where func(i tile.Int) (written, kept tile.Mask)) {
	s.For(top, bottom, soloGroup, func(first tile.Int) {
		wanted, _ := where(first)
		s.IfInSubgroup(wanted, func() {
			xs, sums, written := make([]tile.Scalar, soloGroup), make([]tile.Scalar, soloGroup), make([]tile.Mask, soloGroup)
			for r := range xs {
				wanted, kept := where(first.Plus(r))
				written[r] = wanted.And(first.Plus(r).Less(bottom))
				xs[r], sums[r] = s.own(first.Plus(r)).Load(written[r].And(kept)), s.Element(0)
			}
			for j, run := 0, 16/s.dtype.Size(); j < s.width; j += run {
				for r := range sums {
					for i, l := range s.shelved(first.Plus(r), j, j+run) {
						sums[r] = sums[r].AddMul(l, u[j+i])
					}
				}
			}
			for r, x := range xs {
				s.own(first.Plus(r)).Store(x.Sub(sums[r]), written[r])
			}
		})
	})
}
