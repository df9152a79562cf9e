package spectrum

import (
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// The products of a matrix and a vector. A result stays valid until the next of them, and may be passed to it.

// operands are the vectors of a timesKernel. Its rows are whole groups, so they have zeros around their entries.
type operands[R float] struct {
	vectors matrix[R] // x, w, z, and a y for each strip
	sums    matrix[R]
}

// newOperands has room for matrices of up to rows×cols.
func (s *solver[R]) newOperands(rows, cols int, isComplex bool) operands[R] {
	return operands[R]{
		s.newMatrix(max(rows, cols)+2*mostGroup, timesY+stripsOf(rows, cols), isComplex),
		s.newMatrix((cols+2*mostGroup)*mostGroup, 1, isComplex),
	}
}

// stripsOf returns into how many strips of columns a matrix is cut, for as many threads. Since that changes the
// order of the sums, it depends on the size alone.
func stripsOf(rows, cols int) int {
	const most, leastColumns, leastElements, worthThreads = 16, 128, 1 << 17, 1 << 19
	if rows*cols < worthThreads {
		return 1
	}
	return max(1, min(most, cols/leastColumns, rows*cols/leastElements))
}

// pass runs a timesKernel, whose operands begin with the group that has the first row of a. In a Hermitian
// matrix, so do the columns, and y receives the dots.
func (s *solver[R]) pass(kind kernelKind, a *matrix[R]) {
	o, lead := &s.operands, s.lead(a)
	p := pass{kind: kind, start: a.start - lead, rows: lead + a.rows, end: a.cols, strips: stripsOf(a.rows, a.cols)}
	if kind == timesHermitian {
		p.start, p.first, p.end, p.strips = p.start-lead*a.colStep, lead, lead+a.cols, stripsOf(a.rows/2, a.cols)
	}
	for buffer := timesX; buffer <= timesY; buffer++ {
		s.bind(buffer, o.vectors.data, buffer*o.vectors.colStep, 0)
	}
	s.bind(timesA, a.data, 0, 0)
	s.bind(timesSums, o.sums.data, 0, 0)
	s.bind(timesSumsAcross, o.sums.data, 0, s.lanes)
	s.prepare(kind, s.lanes, 0, 0, 0, a.colStep, a.imag, o.vectors.imag, o.sums.imag)
	if p.strips == 1 {
		s.passStrip(&s.args, p, 0)
	} else {
		s.passStrips(p)
	}
}

// pass is the part of a matrix that a timesKernel goes through: from its first column up to end.
type pass struct {
	kind                            kernelKind
	start, rows, first, end, strips int
}

// boundary returns the first column of a strip. The strips have about equally many elements.
func (p pass) boundary(strip int) int {
	share := float64(p.strips-strip) / float64(p.strips)
	if p.kind == timesHermitian {
		share = math.Sqrt(share)
	}
	if strip == p.strips {
		return p.end
	}
	return max(p.first, (p.end-int(share*float64(p.end)))&-mostGroup)
}

func (s *solver[R]) passStrips(p pass) {
	y := func(strip int) vector[R] { return s.operands.vectors.column(timesY+strip).part(0, p.rows) }
	s.machine.Each(p.strips, func(strip int) {
		if strip > 0 {
			y(strip).clear()
		}
		args := s.args
		s.passStrip(&args, p, strip)
	})
	for strip := 1; strip < p.strips && p.kind != dotsOnly; strip++ {
		y(0).subScaled(-1, y(strip))
	}
}

// passStrip may run on any thread. It takes a tall matrix in bands, whose vectors stay in cache.
func (s *solver[R]) passStrip(args *ir.Args, p pass, strip int) {
	band, step := 1<<13, s.operands.vectors.colStep
	move := func(buffer, start int) { args.Buffers[buffer].Addr = uint64(start * s.bytes) }
	if p.kind == timesHermitian {
		band = p.rows
		move(timesZ, (timesY+strip)*step)
	}
	args.Params[timesFirstColumn], args.Params[timesCols] = int64(p.boundary(strip)), int64(p.boundary(strip+1))
	for i := 0; i < p.rows && !s.machine.Stopped(); i += band {
		move(timesA, p.start+i)
		move(timesW, timesW*step+i)
		move(timesY, (timesY+strip)*step+i)
		args.Params[timesRows] = int64(min(band, p.rows-i))
		s.machine.Stop(s.kernels[p.kind].Run(args, &s.memory))
	}
}

// padded returns entries from up to to of an operand, and clears what a kernel reads around them.
func (o *operands[R]) padded(buffer, from, to int) vector[R] {
	v := o.vectors.column(buffer)
	v.part(0, from).clear()
	v.part(to, to+mostGroup).clear()
	return v.part(from, to)
}

// input copies the x or the w of a pass, and result clears its y or z.
func (o *operands[R]) input(buffer, lead int, x vector[R]) {
	o.padded(buffer, lead, lead+x.len()).assign(x)
}

func (o *operands[R]) result(buffer, lead, n int) vector[R] {
	v := o.padded(buffer, lead, lead+n)
	v.clear()
	return v
}

// times returns A·x.
func (s *solver[R]) times(a matrix[R], x vector[R]) vector[R] {
	s.operands.input(timesX, 0, x)
	y := s.operands.result(timesY, s.lead(&a), a.rows)
	s.pass(timesOnly, &a)
	return y
}

// subTimes subtracts A·x from y.
func (s *solver[R]) subTimes(y vector[R], a matrix[R], x vector[R]) {
	if a.cols == 0 {
		return
	}
	lead := s.lead(&a)
	s.operands.padded(timesX, 0, a.cols).assignScaled(-1, x)
	sum := s.operands.padded(timesY, lead, lead+a.rows)
	sum.assign(y)
	s.pass(timesOnly, &a)
	y.assign(sum)
}

// adjointTimes returns Aᴴ·w.
func (s *solver[R]) adjointTimes(a matrix[R], w vector[R]) vector[R] {
	s.operands.input(timesW, s.lead(&a), w)
	z := s.operands.result(timesZ, 0, a.cols)
	s.pass(dotsOnly, &a)
	return z
}

// timesBothWays returns A·x and Aᴴ·w.
func (s *solver[R]) timesBothWays(a matrix[R], x, w vector[R]) (y, z vector[R]) {
	o, lead := &s.operands, s.lead(&a)
	o.input(timesX, 0, x)
	o.input(timesW, lead, w)
	y, z = o.result(timesY, lead, a.rows), o.result(timesZ, 0, a.cols)
	s.pass(timesAndDots, &a)
	return y, z
}

// hermitianTimes returns A·x, where a is a corner of a Hermitian matrix. It reads the lower triangle, and what
// lies above it in the diagonal blocks of a group's size.
func (s *solver[R]) hermitianTimes(a matrix[R], x vector[R]) vector[R] {
	o, lead := &s.operands, s.lead(&a)
	o.input(timesX, lead, x)
	o.input(timesW, lead, x)
	y := o.result(timesY, lead, a.rows)
	s.pass(timesHermitian, &a)
	return y
}
