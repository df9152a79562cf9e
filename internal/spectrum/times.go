package spectrum

// The products of a matrix and a vector. A result stays valid until the next of them, and may be passed to it.

// operands are the vectors of a timesKernel. Its rows are whole groups, so they have zeros around their entries.
type operands[R float] struct {
	vectors matrix[R] // x, y, w and z
	sums    matrix[R]
}

// newOperands has room for matrices of up to rows×cols.
func (s *solver[R]) newOperands(rows, cols int, isComplex bool) operands[R] {
	return operands[R]{s.newMatrix(max(rows, cols)+2*mostGroup, 4, isComplex), s.newMatrix((cols+2*mostGroup)*mostGroup, 1, isComplex)}
}

// padded returns entries from up to to of an operand, and clears what a kernel reads around them.
func (o *operands[R]) padded(buffer, from, to int) vector[R] {
	v := o.vectors.column(buffer - timesX)
	v.part(0, from).clear()
	v.part(to, to+mostGroup).clear()
	return v.part(from, to)
}

// pass runs a timesKernel, whose operands begin with the group that has the first row of a. In a Hermitian
// matrix, so do the columns, and y receives the dots.
func (s *solver[R]) pass(kind kernelKind, a *matrix[R]) {
	const band = 1 << 12 // keeps the vectors in cache, and the kernel short
	o, lead, skipped, z := &s.operands, s.lead(a), 0, timesZ
	if kind == timesHermitian {
		skipped, z = lead, timesY
	}
	vectorAt := func(buffer int) int { return o.vectors.start + (buffer-timesX)*o.vectors.colStep }
	s.bind(timesX, o.vectors.data, vectorAt(timesX), 0)
	s.bind(timesZ, o.vectors.data, vectorAt(z), 0)
	s.bind(timesSums, o.sums.data, o.sums.start, 0)
	s.bind(timesSumsAcross, o.sums.data, o.sums.start, s.lanes)
	for i, end := 0, lead+a.rows; i < end; {
		rows := end - i
		if kind != timesHermitian {
			rows = min(rows, band)
		}
		s.bind(timesA, a.data, a.start-lead-skipped*a.colStep+i, 0)
		s.bind(timesY, o.vectors.data, vectorAt(timesY)+i, 0)
		s.bind(timesW, o.vectors.data, vectorAt(timesW)+i, 0)
		s.launch(kind, s.lanes, rows, skipped, skipped+a.cols, a.colStep, a.imag, o.vectors.imag, o.sums.imag)
		i += rows
	}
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
