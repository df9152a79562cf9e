package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// systems is a batch of tridiagonal or banded systems, as op.BandKernel takes them.
type systems struct {
	op *op.Operation
	op.Band
	op.BandKernel
	views  [op.BandMatrix + 3]Array
	status Array
	// System k works for matrix owner + k·ownerStep of the piece.
	owner, ownerStep int
	flags            Array // of the piece, if its kernels are shared on a GPU
}

func (s *systems) shape() array.Shape { return s.views[op.BandB].layout.Shape }

// column returns a view of column j of every matrix.
func (a Array) column(j int) Array {
	a.start, a.layout.Cols = a.start+j*a.layout.Col*a.dtype.Size(), 1
	return a
}

// rows returns a view of count rows of every matrix.
func (a Array) rows(first, count int) Array {
	a.start, a.layout.Rows = a.start+first*a.layout.Row*a.dtype.Size(), count
	return a
}

func newTridiagonal(dl, d, du, b, x Array, periodic bool) systems {
	return systems{op: op.Tridiag, Band: op.Band{Lower: 1, Upper: 1, Periodic: periodic}, views: [...]Array{b, x, dl, d, du}}
}

func newBanded(ab, b, x Array, band op.Band) systems {
	ab.layout = ab.layout.Transposed()
	if n := b.layout.Rows; band.Lower == 1 && band.Upper == 1 && n > 1 {
		return newTridiagonal(ab.column(2).rows(0, n-1), ab.column(1), ab.column(0).rows(1, n-1), b, x, false)
	}
	return systems{op: op.BandSolve, Band: band, views: [...]Array{b, x, ab, {}, {}}}
}

// solveBanded does the work for one piece of a job.
func (q *sequence) solveBanded(t *task) error {
	v := &t.views
	switch t.op {
	case op.Tridiag:
		return q.solve(newTridiagonal(v[0], v[1], v[2], v[3], v[4], t.band.Periodic), v[statusSlot])
	case op.BandSolve:
		return q.solve(newBanded(v[0], v[1], v[2], t.band), v[statusSlot])
	}
	return q.solveSparse(t)
}

// solve gives each system to a lane, unless they are too few for that. Then the right-hand sides of a system, or
// its parts, become the items of launches.
func (q *sequence) solve(s systems, statuses Array) (err error) {
	j, shape := q.job, s.shape()
	s.status, s.ownerStep = statuses, 1
	bySides := shape.Cols > op.BandSides*j.whole
	if !bySides && !q.isWorthParting(&s, j.whole) {
		return q.whole(&s)
	}
	shared, known := s, len(j.failures)
	if shared.Shared = true; j.device.IsGPU() {
		shared.flags, _ = q.reserve(array.I32, array.RowMajor(array.Shape{Count: shape.Count, Rows: 1, Cols: tile.FlagWords}))
		err = q.zero(&shared.flags)
	}
	if bySides {
		for k := 0; k < shape.Count && err == nil; k++ {
			err = q.solveSides(shared.one(k))
		}
	} else {
		for c := 0; c < shape.Cols && err == nil; c++ {
			side := shared
			side.views[op.BandB], side.views[op.BandX] = s.views[op.BandB].column(c), s.views[op.BandX].column(c)
			err = q.inParts(&side)
		}
	}
	switch {
	case err != nil:
		return err
	case j.device.IsGPU():
		s.flags, s.Stage = shared.flags, op.Judge
		return q.walk(&s, shape.Rows, nil)
	}
	q.judgeOnHost(s.views[op.BandX], known)
	return nil
}

// one returns system k alone.
func (s systems) one(k int) systems {
	for i := range s.views {
		s.views[i] = s.views[i].matrices(k, 1)
	}
	s.owner += k * s.ownerStep
	return s
}

// solveSides solves one system as a batch, with a right-hand side in each.
func (q *sequence) solveSides(s systems) error {
	count := s.shape().Cols
	s.ownerStep = 0
	for i := range s.views {
		l := &s.views[i].layout
		if l.Count, l.Batch = count, 0; i < op.BandMatrix {
			l.Batch, l.Cols = l.Col, 1
		}
	}
	if q.isWorthParting(&s, count) {
		return q.inParts(&s)
	}
	return q.whole(&s)
}

// judgeOnHost keeps the weightiest of each matrix's failures after the known ones, and fills its x with NaN.
func (q *sequence) judgeOnHost(x Array, known int) {
	j, order := q.job, [...]status.Code{status.NonFinite, status.Singular, status.Overflow}
	found := j.failures[known:]
	slices.SortFunc(found, func(a, b Failure) int {
		return cmp.Or(a.Index-b.Index, slices.Index(order[:], a.Code)-slices.Index(order[:], b.Code))
	})
	found = slices.CompactFunc(found, func(a, b Failure) bool { return a.Index == b.Index })
	j.failures = j.failures[:known+len(found)]
	for _, f := range found {
		spoilt := x.matrices(f.Index-q.first, 1)
		fill(&spoilt, math.NaN())
	}
}

// whole gives each system to one lane.
func (q *sequence) whole(s *systems) error {
	if s.Stage = op.Eliminate; s.Periodic || s.Condensed {
		s.Stage = op.SolveRing
	}
	return q.walk(s, s.shape().Rows, nil)
}

const (
	// longLength is the order above which a CPU cuts systems into parts, and every device if it must be reproducible.
	longLength = 1 << 15
	// partingCost is how many times as long a CPU's lane takes for a row of a part as for a row of a whole system.
	partingCost = 8
	// In the time that a GPU's lane takes for one row of a whole system, a multiprocessor does partedRows rows of
	// parts. All their launches take as long as partingLatency rows.
	partedRows, partingLatency = 52, 256

	// The rows of a part, which are whole runs of every kernel. On a CPU the parts in a vector must not be a
	// power of two apart, or they would share a set of the cache.
	partRows, hostPartRows, condensedPartRows = 64, 464, 32
	partRowsStep                              = 16
)

// isWorthParting reports whether count such systems are solved sooner in parts.
func (q *sequence) isWorthParting(s *systems, count int) bool {
	j, n := q.job, s.shape().Rows
	switch d := j.device; {
	case s.op != op.Tridiag:
		return false
	case j.options.Has(op.Reproducible):
		return n > longLength
	case d.IsGPU():
		const blockRows = partRows * ir.SubgroupSize
		return n > partingLatency+count*ceilDiv(n, blockRows)*blockRows/(partedRows*d.gpu.Multiprocessors)
	default:
		return n > longLength && partingCost*count < d.maxThreads()*d.backend.VectorBytes()/j.dtype.Real().Size()
	}
}

// inParts solves tridiagonal systems with one right-hand side: it condenses their parts to a shorter ring, solves
// that in the same way, and expands its solution.
func (q *sequence) inParts(s *systems) error {
	j, shape := q.job, s.shape()
	if !j.device.IsGPU() && shape.Count > 1 {
		for k := range shape.Count {
			one := s.one(k)
			if err := q.inParts(&one); err != nil {
				return err
			}
		}
		return nil
	}
	rows := partRows
	switch {
	case s.Condensed && shape.Rows <= condensedPartRows:
		return q.whole(s)
	case s.Condensed:
		rows = condensedPartRows
	case !j.device.IsGPU() && !j.options.Has(op.Reproducible):
		rows = hostPartRows
	}
	for shape.Rows%rows == 1 { // A part must have the two rows that it leaves.
		rows += partRowsStep
	}

	used := q.used
	defer func() { q.used = used }()
	link, err := q.reserve(j.dtype, array.ColumnMajor(array.Shape{Count: shape.Count, Rows: 2 * ceilDiv(shape.Rows, rows), Cols: op.RingColumns}))
	if err != nil {
		return err
	}
	s.Stage = op.Condense
	if err := q.walk(s, rows, &link); err != nil {
		return err
	}
	ring := *s
	ring.Condensed = true
	ring.views = [...]Array{link.column(op.RingColumns - 1), link.column(0), link, {}, {}}
	if err := q.inParts(&ring); err != nil {
		return err
	}
	s.Stage = op.Expand
	return q.walk(s, rows, &link)
}
