package spectrum

import (
	"cmp"
	"math"

	"github.com/manymat/manymat/internal/status"
)

// loadHermitian returns the matrix of which a has the lower triangle, or the upper one.
func (s *solver[R]) loadHermitian(a matrix[R], upper bool) matrix[R] {
	if upper {
		a = a.adjoint()
	}
	a = s.clone(a)
	s.mirror(a)
	return a
}

// eigh sets the values of a Hermitian matrix, and its vectors unless they are empty (LAPACK's heevd). It destroys a.
func (s *solver[R]) eigh(a, values, vectors matrix[R]) {
	if s.hermitianEigen(a, s.normalize(a, s.working, status.NonFinite), values, vectors); vectors.cols > 0 {
		s.storeOriented(vectors, a)
	}
}

// hermitianEigen sets the values of 2^e times a, which is of the working size. If it is given a spare matrix, of any
// layout, it overwrites a with the vectors.
func (s *solver[R]) hermitianEigen(a matrix[R], e int, values, spare matrix[R]) {
	t, q := s.tridiagonalize(a)
	var x matrix[R]
	if spare.cols > 0 {
		q.moveTo(spare)
		s.clear(a)
		x = a.realParts()
	}
	s.diagonalize(t, x)
	if order := s.storeSorted(values, t.d, e, cmp.Compare); spare.cols > 0 {
		s.arrange(x, order)
		q.multiply(a)
	}
}

func (s *solver[R]) storeOriented(vectors, x matrix[R]) {
	for j := range x.cols {
		s.poll()
		x.column(j).orient(false)
	}
	s.assign(vectors, x)
}

// eighPencil is eigh for A·x = λ·B·x, where B is positive definite (LAPACK's hegvd). It destroys a and b.
func (s *solver[R]) eighPencil(a, b, values, vectors matrix[R]) {
	// With a small A and a large B, there is room for the condition number of B.
	ofA, ofB := s.normalize(a, 0, status.NonFinite), s.normalize(b, s.working, status.NonFinite)
	s.cholesky(b)

	// With B = L·Lᴴ, the eigenvalues are those of L⁻¹·A·L⁻ᴴ, and its eigenvectors are Lᴴ·x.
	s.solveRight(a, b, false)
	s.adjoin(a)
	s.solveRight(a, b, true)
	s.mirror(a)
	if s.hermitianEigen(a, ofA-ofB+s.normalize(a, s.working, status.Overflow), values, vectors); vectors.cols == 0 {
		return
	}
	s.adjoin(a)
	s.reverse(a)
	s.flip(b)
	s.solveRight(a, b, false)
	s.reverse(a)
	s.adjoin(a)
	s.scale(a, -ofB/2)
	s.largest(a, status.Overflow)
	s.storeOriented(vectors, a)
}

// eliminate subtracts from each column of x, in turn, the earlier ones times the conjugates of that row of l, and
// then calls finish. On request it leaves out most of what lies above the diagonal.
func (s *solver[R]) eliminate(x, l matrix[R], lower bool, finish func(j int, column vector[R])) {
	const strip = 48
	defer s.release(s.mark())
	buffer := s.newVector(strip, x.isComplex())
	for first, top := 0, 0; first < x.cols; first += strip {
		end := min(first+strip, x.cols)
		if lower {
			top = first
		}
		rest := x.from(top, 0)
		s.addProduct(rest.columns(first, end), -1, rest.columns(0, first), l.part(first, end, 0, first).adjoint())
		for j := first; j < end; j++ {
			near := l.columns(first, j)
			s.subTimes(rest.column(j), rest.columns(first, j), near.conjugatedRow(j, buffer))
			finish(j, rest.column(j))
		}
	}
}

// cholesky overwrites the lower triangle of b with L, where B = L·Lᴴ.
func (s *solver[R]) cholesky(b matrix[R]) {
	s.eliminate(b, b, true, func(j int, column vector[R]) {
		pivot := real(b.at(j, j))
		if !(pivot > 0) {
			s.fail(status.NotPositiveDefinite, j)
		}
		column.part(0, column.len()-(b.rows-j)).clear()
		column.assignScaled(complex(1/math.Sqrt(pivot), 0), column)
		b.set(j, j, complex(math.Sqrt(pivot), 0))
	})
}

// solveRight overwrites x with X·L⁻ᴴ, or on request only its lower triangle.
func (s *solver[R]) solveRight(x, l matrix[R], lower bool) {
	s.eliminate(x, l, lower, func(j int, column vector[R]) { column.assignScaled(complex(1/real(l.at(j, j)), 0), column) })
}
