package spectrum

// leastForEarlyDeflation is the smallest block on which it pays.
const leastForEarlyDeflation = 150

// deflationWindow returns the order of the corner in which early deflation looks at a block of order n.
func deflationWindow(n int) int { return min(96, max(32, n/12)) }

// deflateEarly brings the last corner of the block from first up to end to its Schur form. That spreads the entry
// before the corner over a column, the spike, whose last entries are often negligible long before any of the
// subdiagonal is (Braman, Byers and Mathias; LAPACK's laqr3). It returns how many eigenvalues have come off, and
// shifts for the rest: none if it is better to look again.
func (f *schurForm[R]) deflateEarly(first, end int) (deflated int, next []shifts) {
	s, size := f.s, deflationWindow(end-first)
	defer s.release(s.mark())
	top := end - size
	c := s.newSchurForm(s.newSquare(size, f.t.isComplex()), s.newSquare(size, f.t.isComplex()))
	s.assign(c.t, f.t.part(top, end, top, end))
	if c.z.setDiagonal(1); !c.iterate() {
		return 0, []shifts{f.usualShifts(end)}
	}
	link, kept := f.t.at(top, top-1), size
	for kept > 0 {
		start := kept - 1
		if c.startsPair(start - 1) {
			start--
		}
		spike := abs1(link) * max(abs1(c.z.at(0, start)), abs1(c.z.at(0, kept-1)))
		if spike > max(s.negligible(), s.epsilon()*abs1(c.value(start))) {
			break
		}
		kept = start
	}
	if deflated = size - kept; deflated < size/4 {
		next = c.lastShifts(kept, size/3)
	}
	if deflated > 0 {
		f.replaceCorner(first, end, c, kept)
	}
	return deflated, next
}

// lastShifts returns up to that many pairs of the eigenvalues before row end, from the last one up.
func (f *schurForm[R]) lastShifts(end, most int) (all []shifts) {
	var single []complex128
	for i := end - 1; i >= 0 && len(all) < most; i-- {
		if value := f.value(i); f.startsPair(i - 1) {
			all = append(all, shifts{value, conj(value)})
			i--
		} else if single = append(single, value); len(single) == 2 {
			all, single = append(all, shifts(single)), single[:0]
		}
	}
	return all
}

// replaceCorner puts c in place of the block's last corner, with the entries of the spike that are kept, and makes
// that a Hessenberg matrix again.
func (f *schurForm[R]) replaceCorner(first, end int, c *schurForm[R], kept int) {
	s, size, isComplex := f.s, c.t.rows, f.t.isComplex()
	top := end - size
	bordered, q := s.newMatrix(size+1, size+1, isComplex), s.newMatrix(size+1, size+1, isComplex)
	s.assign(bordered.from(1, 1), c.t)
	for i := range kept {
		bordered.set(1+i, 0, mul(f.t.at(top, top-1), conj(c.z.at(0, i))))
	}
	s.hessenberg(bordered, q)
	s.assign(f.t.part(top, end, top-1, end), bordered.from(1, 0))

	z := s.newLike(c.z)
	s.addProduct(z, 1, c.z, q.from(1, 1))
	last := end
	if f.isWhole() {
		first, last = 0, f.t.cols
		s.multiplyRight(f.z.columns(top, end), z)
	}
	s.multiplyRight(f.t.part(first, top, top, end), z)
	for j := end; j < last; j += cornerSlab {
		mark, beside := s.mark(), f.t.part(top, end, j, min(j+cornerSlab, last))
		s.addProduct(beside, 1, z.adjoint(), s.take(beside))
		s.release(mark)
	}
}

// cornerSlab is how many rows above a corner, or columns beside it, are multiplied at a time.
const cornerSlab = 256

// multiplyRight overwrites a with A·Z.
func (s *solver[R]) multiplyRight(a, z matrix[R]) {
	for i := 0; i < a.rows; i += cornerSlab {
		mark, slab := s.mark(), a.part(i, min(i+cornerSlab, a.rows), 0, a.cols)
		s.addProduct(slab, 1, s.take(slab), z)
		s.release(mark)
	}
}

// take returns a copy of a, and clears a.
func (s *solver[R]) take(a matrix[R]) matrix[R] {
	c := s.newLike(a)
	for j := range a.cols {
		c.column(j).assign(a.column(j))
		a.column(j).clear()
	}
	return c
}
