package foreign

import (
	"iter"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/sparse"
)

// Analyze returns the pattern of order n whose value k lies in rows[k] and cols[k], which count from base.
func Analyze(n int, rows, cols []int64, base int) (*engine.Pattern, error) {
	p, err := manymat.Analyze(coordinates{n, base, rows, cols})
	return (*engine.Pattern)(p), err
}

// coordinates is a sparse.Structure on the caller's indices.
type coordinates struct {
	n, base    int
	rows, cols []int64
}

func (c coordinates) Dims() (rows, cols, values int) { return c.n, c.n, len(c.rows) }

func (c coordinates) Validate() error {
	if c.base != 0 && c.base != 1 {
		return engine.Errorf(ErrArgument, "indices count from 0 or 1, not from %d", c.base)
	}
	if c.n < 0 {
		return engine.Errorf(engine.ErrShape, "the order is %d", c.n)
	}
	for k, p := range c.Positions() {
		if uint(p.Row) >= uint(c.n) || uint(p.Col) >= uint(c.n) {
			return engine.Errorf(engine.ErrShape, "value %d lies at (%d, %d), but rows and columns go from %d to %d",
				k+c.base, c.rows[k], c.cols[k], c.base, c.n-1+c.base)
		}
	}
	return nil
}

func (c coordinates) Positions() iter.Seq2[int, sparse.Position] {
	return func(yield func(int, sparse.Position) bool) {
		for k, row := range c.rows {
			if !yield(k, sparse.Position{Row: int(row) - c.base, Col: int(c.cols[k]) - c.base}) {
				return
			}
		}
	}
}
