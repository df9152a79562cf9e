package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A GPU finds a band of rows of a Cholesky factor in one launch, with a column in the registers of each lane. Every
// block factors the corner on the diagonal for itself, and takes some other columns along. Where there are several
// blocks, none may overwrite the corner. No later step needs it, so those corners are all factored once more at the end.

const mostBandLanes = 256

// band is the kernel. Its sizes are the rows, the columns, the first step, and whether it stores the corner.
type band struct {
	dtype         array.DType
	height, lanes int
}

func bandHeight(t array.DType) int { return min(512/t.Size(), 64) }

// factorBand finds the rows of a, and reports whether it has left the corner as it was.
func (m *Machine) factorBand(a View, first, height int) (deferred bool) {
	k := band{a.DType, height, mostBandLanes}
	s := step{operands: operands{a}, sizes: sizes{a.Rows, a.Cols, first}, work: a.Rows * a.Rows * a.Cols}
	if a.Cols <= mostBandLanes {
		k.lanes, s.sizes[3] = roundUp(a.Cols, 64), 1
	} else {
		if a.Count*a.Cols <= 2*m.Multiprocessors*ir.SubgroupSize {
			k.lanes = height + ir.SubgroupSize
		}
		s.across = ceilDiv(a.Cols-height, k.lanes-height)
	}
	s.kernel = k
	m.run(&s)
	return s.sizes[3] == 0
}

// factorCorners factors the first corners of a, each on its own.
func (m *Machine) factorCorners(a View, count, height int) {
	if count > 0 {
		m.run(&step{kernel: band{a.DType, height, roundUp(height, 64)}, operands: operands{a}, sizes: sizes{height, height, 0, 1}, down: count})
	}
}

func (k band) Generate(t tile.Target) (*ir.Program, error) {
	return tile.GenerateCrew("band", k.dtype, t, k.lanes, func(c *tile.Crew) {
		c.EachTile(func(down, across tile.Int) {
			start := down.Times(k.height)
			k.factor(c, c.Operand(0, k.dtype, true).From(start, start), across.Times(k.lanes-k.height))
		})
	})
}

// factor takes the columns of the corner, and the others from the given offset on. Rows move up with each step.
func (k band) factor(c *tile.Crew, a tile.Sheet, offset tile.Int) {
	inCorner := c.Lane().Less(c.Int(k.height))
	column := c.Lane().Add(inCorner.PickInt(c.Int(0), offset))
	own, exists := a.Right(column), column.Less(c.Size(1))
	stores := exists.And(inCorner.Not().Or(c.Int(0).Less(c.Size(3))))
	x := make([]tile.Variable, k.height)
	for r := range x {
		x[r] = c.NewVariable(own.Down(c.Int(r)).Load(exists.And(c.Int(r).Less(c.Size(0).Min(column.Plus(1))))))
	}
	// Steps use the halves of the board in turn. One has the next pivot, and then the corner's row from its column on.
	board, pivot, failed := c.Scratch(k.dtype, 2*k.height), c.NewVariable(a.Get().Real()), c.NewIntVariable(c.Size(0))
	inSegments(c, c.Size(0), k.height, narrowStrip, func(j tile.Int, left int) {
		positive := pivot.Get().Positive()
		failed.Set(failed.Get().Min(positive.PickInt(c.Size(0), j)))
		root, reciprocal := pivot.Get().RootAndReciprocal()
		u := x[0].Get().Mul(positive.Pick(reciprocal, c.Real(0)))
		half := j.Bit(0).PickInt(c.Int(k.height), c.Int(0))
		_, place := c.Lane().Sub(j).Plus(k.height).DivMod(k.height)
		board.Set(half.Add(place), u, inCorner.And(c.Int(0).Less(place)))
		board.Set(half, c.Complex(x[1].Get().SubMul(u.Conj(), u), c.Real(0)), inCorner.And(place.Equals(c.Int(1))))
		finished := column.Equals(j).Pick(positive.Pick(root, pivot.Get()), u)
		c.Sync()
		pivot.Set(board.Get(half).Real())
		own.Down(j).Store(finished, stores.And(column.Less(j).Not()))
		c.IfInSubgroup(exists.And(j.Less(column)), func() {
			for r, l := range board.Run(half, 0, left)[1:] {
				x[r].Set(x[r+1].Get().SubMul(l.Conj(), u))
			}
		})
	})
	c.Fail(failed.Get().Less(c.Size(0)), status.NotPositiveDefinite, failed.Get().Add(c.Size(2)))
}
