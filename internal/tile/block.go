package tile

import "github.com/manymat/manymat/internal/ir"

// Block is a matrix for algorithms that subtract a multiple of one column from each of the others, as
// reflections do. It lives in the registers of a grid (block_grid.go) if the plan is Tiled or has no Memory,
// and otherwise in an Array (block_array.go). It is used outside ForAll, Pass and Alone, but the functions
// that it is given run as if inside.
//
// A sum down a column deals its terms in turn to a few partial sums, which are then added by halves. So it
// has the same bits in either home and on any grid, if the number of partial sums is the same: see FixedSums.
type Block struct {
	blockHome
	k          *Kernel
	Rows, Cols int
}

// Elementwise gives a value for the element x in row i and column j.
type Elementwise func(i, j Index, x Scalar) Scalar

type blockHome interface {
	// Column returns column j.
	Column(j Index) Line
	// Split returns element (j, j), and column j with zeros down to there.
	Split(j Index) (head Scalar, tail Line)
	// SetDiagonal overwrites element (j, j).
	SetDiagonal(j Index, x Scalar)
	// Map replaces every element by f of it.
	Map(f Elementwise)
	// Measure reduces each column in a span to a real, starting from zeros, and calls use once with each.
	Measure(cols Span, add, combine func(total, x Scalar) Scalar, use func(j Index, total Scalar))
	// Store fills an operand with f of the elements at the top left.
	Store(to Operand, f Elementwise)
	// CopyTo is Store for an array.
	CopyTo(to Array, f Elementwise)

	steps(n, direction int, shrinks bool, body func(j Index))
}

// Line is a copy of a block's column. It lasts until the step ends or the next is taken.
type Line interface {
	// Squares returns the sum of the squares of the moduli.
	Squares() Scalar
	// With returns the tail of step j with x as entry j. It uses the line up.
	With(j Index, x Scalar) Line
	// Replace overwrites column j with f of the line's entries.
	Replace(j Index, f func(i Index, x Scalar) Scalar)
	// Subtract takes a multiple of the line u from each column y in a span. It is what f makes of uᴴ·y.
	Subtract(cols Span, f func(product Scalar) (multiple Scalar))
	// SubtractUnder is Subtract for the columns after j, which have an entry of each of the tops above them. Those are
	// what f leaves in above, and the corners for column j. Other reads of them must come before the line is taken.
	SubtractUnder(tops []Slice, j Index, corners []Scalar, f func(product Scalar, above []Scalar) (multiple Scalar))
}

func setEntries(tops []Slice, j Index, xs []Scalar) {
	for n, top := range tops {
		top.Set(j, xs[n])
	}
}

// FixedWays is the number of partial sums with FixedSums, and so the most rows that a grid may then have.
const FixedWays = 8

// ways returns the number of partial sums down a column of the given length.
func (k *Kernel) ways(rows int) int {
	const longChain = 12 // terms, from which on a lane gains by splitting its own
	lanes := 1
	if k.Plan.Tiled {
		lanes = k.Plan.Rows
	}
	switch {
	case k.FixedSums:
		return FixedWays
	case rows >= longChain*lanes:
		return 2 * lanes
	}
	return lanes
}

// byHalves combines the second half of a power of two of scalars with the first, until one is left.
func byHalves(xs []Scalar, combine func(x, y Scalar) Scalar) Scalar {
	for half := len(xs) / 2; half > 0; half /= 2 {
		for i := range half {
			xs[i] = combine(xs[i], xs[i+half])
		}
	}
	return xs[0]
}

// AddSquare returns the real t + |x|².
func (t Scalar) AddSquare(x Scalar) Scalar {
	return t.AddMul(x.Real(), x.Real()).AddMul(x.Imag(), x.Imag())
}

// LoadBlock returns a run of rows of some operands, side by side, with zeros for any rows or columns that they lack.
func (k *Kernel) LoadBlock(rows Rows, cols int, from ...Operand) Block {
	b := Block{k: k, Rows: rows.Height, Cols: cols}
	if k.Plan.Memory && !k.Plan.Tiled {
		b.blockHome = k.loadArrayBlock(rows, cols, from)
	} else {
		b.blockHome = k.loadGridBlock(rows, cols, from)
	}
	return b
}

// EachColumn calls body for the first n columns in turn. Only the step's own column can be taken.
func (b Block) EachColumn(n int, body func(j Index)) { b.steps(n, 1, false, body) }

// EachStep is EachColumn for steps that Split their column, and so leave the rows above alone.
func (b Block) EachStep(n int, body func(j Index)) { b.steps(n, 1, true, body) }

// EachStepBack is EachStep in reverse.
func (b Block) EachStepBack(n int, body func(j Index)) { b.steps(n, -1, true, body) }

// Part returns a view of some rows and columns, from the given ones on.
func (a Array) Part(top, left, rows, cols int) Array {
	return a.view(rows, cols, func(i, j Index) (Index, Index) { return i.Plus(top), j.Plus(left) })
}

// Retry runs body, and once more if it asks for that, as it seldom does, for this matrix or one beside it. So a
// second turn must leave the results of a matrix that did not ask as they were.
func (k *Kernel) Retry(body func(first Mask) (again Mask)) {
	first, wanted := k.b.NewVar(k.b.Bool(true)), k.b.NewVar(k.b.Bool(true))
	k.b.WhileUsually(1, k.team(), func() ir.Value { return k.b.Get(wanted) }, k.region(func() {
		isFirst := Mask{k, k.b.Get(first)}
		k.b.Set(wanted, body(isFirst).And(isFirst).v)
		k.b.Set(first, k.b.Bool(false))
	}))
}

// Seldom is IfRarely for long work on arrays. That then costs the common path no shared memory, since the arrays
// that it makes go to the workspace, and little time to compile, since its loops are hardly unrolled.
func (k *Kernel) Seldom(cond Mask, body func()) {
	plan, resident := k.Plan, k.arrays.resident
	k.Plan.Strip, k.Plan.Unroll, k.arrays.resident = min(plan.Strip, 2), false, -1
	if plan.Stage { // which gives zeros to the lanes past the end of the batch
		cond = cond.And(k.isLive())
	}
	k.IfRarely(cond, body)
	k.Plan, k.arrays.resident = plan, resident
}
