package spectrum

// matrix is a view of real or complex elements. Those of the workspace are column-major, with the imaginary
// parts of each column after its real ones; only such views, and parts of them, have vectors and reach kernels.
type matrix[R float] struct {
	data             []R
	start            int
	rows, cols       int
	rowStep, colStep int
	// imag is the distance from a real part to its imaginary one, or 0 if the matrix is real.
	imag int
	// conjugate says that the imaginary parts are to be negated when a matrix is copied or multiplied.
	conjugate bool
	// isTight says that the memory around the matrix is another's, so that no kernel may round its sides up.
	isTight bool
}

func (a matrix[R]) isComplex() bool { return a.imag != 0 }

// part returns the rows from i0 up to i1 of the columns from j0 up to j1.
func (a matrix[R]) part(i0, i1, j0, j1 int) matrix[R] {
	a.start += i0*a.rowStep + j0*a.colStep
	a.rows, a.cols = i1-i0, j1-j0
	return a
}

// from returns all from row i and column j on.
func (a matrix[R]) from(i, j int) matrix[R] { return a.part(i, a.rows, j, a.cols) }

func (a matrix[R]) columns(from, to int) matrix[R] { return a.part(0, a.rows, from, to) }

func (a matrix[R]) transposed() matrix[R] {
	a.rows, a.cols, a.rowStep, a.colStep = a.cols, a.rows, a.colStep, a.rowStep
	return a
}

func (a matrix[R]) adjoint() matrix[R] {
	a.conjugate = !a.conjugate
	return a.transposed()
}

// backward returns the columns in the opposite order.
func (a matrix[R]) backward() matrix[R] {
	a.start += (a.cols - 1) * a.colStep
	a.colStep = -a.colStep
	return a
}

func (a matrix[R]) realParts() matrix[R] {
	a.imag, a.conjugate = 0, false
	return a
}

// imagParts returns the imaginary parts as they are stored, and the sign that they are to have.
func (a matrix[R]) imagParts() (parts matrix[R], sign R) {
	if a.start += a.imag; a.conjugate {
		return a.realParts(), -1
	}
	return a.realParts(), 1
}

func (a *matrix[R]) at(i, j int) complex128 {
	at := a.start + i*a.rowStep + j*a.colStep
	if a.imag == 0 {
		return complex(float64(a.data[at]), 0)
	}
	return complex(float64(a.data[at]), float64(a.data[at+a.imag]))
}

func (a *matrix[R]) set(i, j int, z complex128) {
	at := a.start + i*a.rowStep + j*a.colStep
	if a.data[at] = R(real(z)); a.imag != 0 {
		a.data[at+a.imag] = R(imag(z))
	}
}

func (a *matrix[R]) column(j int) vector[R] {
	at := a.start + j*a.colStep
	if a.imag == 0 {
		return vector[R]{re: a.data[at : at+a.rows]}
	}
	return vector[R]{a.data[at : at+a.rows], a.data[at+a.imag : at+a.imag+a.rows]}
}

// conjugatedRow returns the start of a buffer, filled with the conjugates of row i.
func (a *matrix[R]) conjugatedRow(i int, buffer vector[R]) vector[R] {
	v, at := buffer.part(0, a.cols), a.start+i*a.rowStep
	for j := range v.re {
		v.re[j] = a.data[at+j*a.colStep]
	}
	for j := range v.im {
		v.im[j] = -a.data[at+a.imag+j*a.colStep]
	}
	return v
}

func (a matrix[R]) setDiagonal(z complex128) {
	for i := range min(a.rows, a.cols) {
		a.set(i, i, z)
	}
}

// assign copies b, which does not overlap a. It leaves the imaginary parts alone if b is real. Zeros become +0.
func (s *solver[R]) assign(a, b matrix[R]) {
	const strip, band = 16, 1 << 12 // so that both stay in cache, whichever way they lie
	for i := 0; i < a.rows; i += band {
		for j := 0; j < a.cols; j += strip {
			s.poll()
			rows, cols := min(i+band, a.rows), min(j+strip, a.cols)
			to, from := a.part(i, rows, j, cols), b.part(i, rows, j, cols)
			if assignReal(to, from, 1); b.isComplex() {
				to, _ := to.imagParts()
				from, sign := from.imagParts()
				assignReal(to, from, sign)
			}
		}
	}
}

func assignReal[R float](a, b matrix[R], sign R) {
	if max(a.rowStep, b.rowStep) <= 2 {
		a, b = a.transposed(), b.transposed()
	}
	result, source, toStep, fromStep := a.data, b.data, a.colStep, b.colStep
	for i := range a.rows {
		to, from := a.start+i*a.rowStep, b.start+i*b.rowStep
		for range a.cols {
			result[to] = product(sign, source[from]) + 0
			to, from = to+toStep, from+fromStep
		}
	}
}

// clone returns a copy of a in the workspace.
func (s *solver[R]) clone(a matrix[R]) matrix[R] {
	c := s.newMatrix(a.rows, a.cols, a.isComplex())
	s.assign(c, a)
	return c
}
