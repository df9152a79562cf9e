package spectrum

import (
	"cmp"
	"math"

	"github.com/manymat/manymat/internal/status"
)

func (s *solver[R]) loadSquare(a matrix[R]) matrix[R] {
	t := s.newSquare(a.rows, a.isComplex())
	s.assign(t, a)
	return t
}

// schur sets t and z so that A = Z·T·Zᴴ (LAPACK's gees).
func (s *solver[R]) schur(a, t, z matrix[R]) {
	a = s.loadSquare(a)
	e := s.normalize(a, s.working, status.NonFinite)
	b := s.permute(a)
	f := s.triangularize(a, true)
	for j := range a.cols {
		s.poll()
		for _, plane := range a.column(j).part(0, min(j+2, a.rows)).planes() {
			for i, x := range plane {
				if plane[i] = s.restore(float64(x), e); !a.isComplex() {
					plane[i] = unflushed(float64(x), plane[i])
				}
			}
		}
	}
	s.assign(t, a)
	for j := range a.cols {
		s.poll()
		undo(&b, a.column(j), f.z.column(j), 1)
	}
	s.assign(z, a)
}

// eigenpairs are eigenvalues in their final order, and the vectors that were wanted.
type eigenpairs[R float] struct{ values, right, left matrix[R] }

// eig sets the values of a, and the vectors that are not empty (LAPACK's geev). Left ones come only with right ones.
//
// Undoing the scaling that balances a matrix can magnify the errors of its vectors without bound. So after
// a strong scaling they are checked, and if they fail, all is done again without it.
func (s *solver[R]) eig(a matrix[R], out eigenpairs[R]) {
	mark, right, left := s.mark(), out.right.cols > 0, out.left.cols > 0
	p, strong := s.eigen(a, true, right, left)
	if strong && (s.fails(a, p.values, p.right, false) || s.fails(a, p.values, p.left, true)) {
		s.release(mark)
		p, _ = s.eigen(a, false, right, left)
	}
	s.assign(out.values, p.values)
	s.assign(out.right, p.right)
	s.assign(out.left, p.left)
}

// eigen solves the problem, and reports whether it scaled the matrix strongly.
func (s *solver[R]) eigen(input matrix[R], equalize, right, left bool) (p eigenpairs[R], strong bool) {
	n, a := input.rows, s.loadSquare(input)
	e := s.normalize(a, s.maxExponent-headroom, status.NonFinite)
	b := s.permute(a)
	if equalize {
		s.equalize(&b, a)
	}
	e += s.normalize(a, s.working, status.Overflow)
	f := s.triangularize(a, right)

	values := make([]complex128, n)
	for i, origin := range b.origin {
		if values[i] = input.at(origin, origin); b.lo <= i && i < b.hi { // The others are exact, and no scaling has rounded them.
			z := f.value(i)
			re, im := s.restore(real(z), e), s.restore(imag(z), e)
			if !a.isComplex() {
				im = unflushed(imag(z), im)
			}
			values[i] = complex(float64(re), float64(im))
		}
	}
	order := sorted(n, func(i, j int) int {
		x, y := values[i], values[j]
		order := cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(math.Abs(imag(x)), math.Abs(imag(y))))
		if order == 0 && a.isComplex() { // A real matrix has its pairs in order already.
			return cmp.Compare(imag(y), imag(x))
		}
		return order
	})
	p.values = s.newMatrix(n, 1, true)
	for to, from := range order {
		p.values.set(to, 0, values[from])
	}
	if right {
		p.right = s.newMatrix(n, n, true)
		f.finishVectors(p.right, &b, order, false)
	}
	if left {
		p.left = s.newMatrix(n, n, true)
		f.finishVectors(p.left, &b, order, true)
	}
	return p, b.isStrong()
}

// finishVectors sets the right or the left eigenvectors of the original matrix, in the given order.
func (f *schurForm[R]) finishVectors(vectors matrix[R], b *balancing, order []int, left bool) {
	s, sign := f.s, 1
	defer s.release(s.mark())
	if left {
		f, sign = f.adjoint(), -1
	}
	x := f.eigenvectors()
	for to, from := range order {
		s.poll()
		if left {
			from = len(order) - 1 - from
		}
		v, isSecond := vectors.column(to), f.startsPair(from-1)
		if isSecond {
			from--
		}
		undo(b, v, f.vectorOf(&x, from), sign)
		for i := range v.im {
			if isSecond {
				v.im[i] = -v.im[i]
			}
		}
		v.orient(true)
	}
}

// fails reports whether the residual of one of the right or left eigenvectors exceeds 8·n·ε·‖A‖₁.
func (s *solver[R]) fails(input, values, vectors matrix[R], left bool) bool {
	if vectors.cols == 0 {
		return false
	}
	defer s.release(s.mark())
	a, residuals := s.clone(input), s.newLike(vectors)
	e := s.normalize(a, 0, status.NonFinite)
	for j := range vectors.cols {
		z := values.at(j, 0)
		if z = complex(math.Ldexp(real(z), -e), math.Ldexp(imag(z), -e)); left {
			z = conj(z)
		}
		residuals.column(j).assignScaled(z, vectors.column(j))
	}
	limit := float64(8*a.rows) * s.epsilon() * s.norm(a)
	if left {
		a = a.adjoint()
	}
	s.addProduct(residuals, -1, a, vectors)
	return !(s.norm(residuals) <= limit)
}

// norm returns the largest sum of a column's magnitudes.
func (s *solver[R]) norm(a matrix[R]) (most float64) {
	for j := range a.cols {
		s.poll()
		sum := 0.0
		for i := range a.rows {
			sum += abs1(a.at(i, j))
		}
		most = max(most, sum)
	}
	return most
}
