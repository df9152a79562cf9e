package spectrum

// delayed is the matrix A − L·Rᴴ. A reduction gathers its updates in L and R, to apply them as one product.
type delayed[R float] struct {
	s       *solver[R]
	a, l, r matrix[R]
	rank    int
	buffer  vector[R]
}

// mostRank is the number of updates that are gathered. A step makes two.
const mostRank = 2 * mostGroup

func (s *solver[R]) delay(a matrix[R]) *delayed[R] {
	c := a.isComplex()
	return &delayed[R]{s: s, a: a, l: s.newMatrix(a.rows, mostRank, c), r: s.newMatrix(a.cols, mostRank, c), buffer: s.newVector(mostRank, c)}
}

// subOuter subtracts x·yᴴ. The vectors end with the last row and column.
func (d *delayed[R]) subOuter(x, y vector[R]) {
	place := func(column, x vector[R]) {
		top := column.len() - x.len()
		column.part(0, top).clear()
		column.from(top).assign(x)
	}
	place(d.l.column(d.rank), x)
	place(d.r.column(d.rank), y)
	d.rank++
}

// pending returns the L and R of the updates, from row i and column j of the matrix on.
func (d *delayed[R]) pending(i, j int) (l, r matrix[R]) {
	return d.l.part(i, d.l.rows, 0, d.rank), d.r.part(j, d.r.rows, 0, d.rank)
}

// column brings column j up to date from row i on, in place. It must not be used after that.
func (d *delayed[R]) column(i, j int) vector[R] {
	l, r := d.pending(i, j)
	x := d.a.column(j).from(i)
	d.s.subTimes(x, l, r.conjugatedRow(0, d.buffer))
	return x
}

// conjugatedRow returns the start of a buffer, filled with the conjugates of row i from column j on.
func (d *delayed[R]) conjugatedRow(i, j int, buffer vector[R]) vector[R] {
	l, r := d.pending(i, j)
	rest := d.a.from(i, j)
	x := rest.conjugatedRow(0, buffer)
	d.s.subTimes(x, r, l.conjugatedRow(0, d.buffer))
	return x
}

// correct subtracts L·Rᴴ·x from y.
func (s *solver[R]) correct(y vector[R], l, r matrix[R], x vector[R]) {
	s.subTimes(y, l, s.adjointTimes(r, x))
}

// flush applies the updates from row i and column j on, if there is no room for more.
func (d *delayed[R]) flush(i, j int) {
	if d.rank == mostRank {
		l, r := d.pending(i, j)
		d.s.addProduct(d.a.from(i, j), -1, l, r.adjoint())
		d.rank = 0
	}
}

// flushLower is flush for what hermitianTimes reads.
func (d *delayed[R]) flushLower(corner int) {
	const strip = 6 * mostGroup
	if n := d.a.cols; d.rank == mostRank {
		for j := corner; j < n; j += strip {
			l, r := d.pending(j, j)
			end := min(j+strip, n)
			d.s.addProduct(d.a.part(j, n, j, end), -1, l, r.adjoint().columns(0, end-j))
		}
		d.rank = 0
	}
}

// band is a real symmetric tridiagonal or upper bidiagonal matrix. Entry i of e lies beside entry i of d, and
// the last is zero.
type band struct{ d, e []float64 }

func newBand(n int) band { return band{make([]float64, n), make([]float64, n)} }

// tridiagonalize returns Qᴴ·A·Q for a Hermitian matrix, which it overwrites with Q (LAPACK's hetrd).
func (s *solver[R]) tridiagonalize(a matrix[R]) (t band, q reflections[R]) {
	defer s.release(s.mark())
	n, rest := a.rows, s.delay(a)
	t, q = newBand(n), s.newReflections(a, 1)
	buffer := s.newVector(n, a.isComplex())
	for j := range n {
		x := rest.column(j, j)
		if t.d[j] = real(x.at(0)); j == n-1 {
			break
		}
		v := x.from(1)
		beta, tau := q.clear(j, v)
		t.e[j] = beta

		// Hᴴ·A·H = A − v·wᴴ − w·vᴴ, where w = τ·A·v − ½|τ|²·(vᴴ·A·v)·v.
		w := buffer.from(j + 1)
		w.assign(s.hermitianTimes(a.from(j+1, j+1), v))
		l, r := rest.pending(j+1, j+1)
		s.correct(w, l, r, v)
		excess := v.realDot(w) * absSquared(tau) / 2
		w.assignScaled(tau, w)
		w.subScaled(complex(excess, 0), v)
		rest.subOuter(v, w)
		rest.subOuter(w, v)
		rest.flushLower(j + 1)
	}
	return t, q
}

// bidiagonalize returns Qᴴ·A·P for a matrix that is not wide, which it overwrites with Q (LAPACK's gebrd). It keeps P in
// a square matrix of any layout, unless that is empty.
func (s *solver[R]) bidiagonalize(a, forP matrix[R]) (b band, q, p reflections[R]) {
	defer s.release(s.mark())
	m, n, c := a.rows, a.cols, a.isComplex()
	b, q, p = newBand(n), s.newReflections(a, 0), reflections[R]{s, forP, make([]complex128, n-1), 1}
	rest, row, columnBuffer := s.delay(a), s.newMatrix(n, 1, c), s.newVector(m, c)
	for j := range n {
		u := rest.column(j, j)
		beta, tau := q.clear(j, u)
		if b.d[j] = beta; j == n-1 {
			break
		}
		y := row.column(0).from(j + 1)
		y.assign(s.adjointTimes(a.from(j, j+1), u))
		l, r := rest.pending(j, j+1)
		s.correct(y, r, l, u)
		y.assignScaled(tau, y)
		rest.subOuter(u, y)

		v := rest.conjugatedRow(j, j+1, row.column(0))
		if b.e[j], tau = p.clear(j, v); forP.cols > 0 {
			s.assign(forP.part(j+1, n, j, j+1), row.part(0, v.len(), 0, 1))
		}
		x := columnBuffer.from(j + 1)
		x.assign(s.times(a.from(j+1, j+1), v))
		l, r = rest.pending(j+1, j+1)
		s.correct(x, l, r, v)
		x.assignScaled(tau, x)
		rest.subOuter(x, v)
		rest.flush(j+1, j+1)
	}
	return b, q, p
}

// hessenberg overwrites a with Qᴴ·A·Q, which is zero below its first subdiagonal (LAPACK's gehrd). It sets q,
// which is zero, to Q, unless it is empty.
func (s *solver[R]) hessenberg(a, q matrix[R]) {
	mark := s.mark()
	n, c, rest := a.rows, a.isComplex(), s.delay(a)
	h, whole, y, buffer := s.newReflections(a, 1), s.newVector(n, c), s.newVector(n, c), s.newVector(n, c)
	for j := range n - 1 {
		x, v := rest.column(0, j).from(j+1), whole.from(j+1)
		beta, tau := h.clear(j, x)
		whole.set(j, 0)
		v.assign(x)
		if x.set(0, complex(beta, 0)); tau == 0 {
			continue
		}

		// Hᴴ·A·H = A − y·vᴴ − v·zᴴ, where y = τ·A·v and z = τ·(Aᴴ·v − (yᴴ·v)·v).
		z := buffer.from(j + 1)
		image, dots := s.timesBothWays(a.from(0, j+1), v, whole)
		y.assign(image)
		z.assign(dots)
		l, r := rest.pending(0, j+1)
		s.correct(y, l, r, v)
		s.correct(z, r, l.from(j+1, 0), v)
		y.assignScaled(tau, y)
		z.subScaled(y.from(j+1).dot(v), v)
		z.assignScaled(tau, z)
		rest.subOuter(y, v)
		rest.subOuter(v, z)
		rest.flush(0, j+1)
	}
	rest.column(0, n-1)
	if s.release(mark); q.cols > 0 {
		h.expand(q)
	}
	s.clearBelow(a, 1)
}
