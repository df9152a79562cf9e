package spectrum

import (
	"cmp"
	"math"

	"github.com/manymat/manymat/internal/status"
)

// schur sets t and z so that A = Z·T·Zᴴ (LAPACK's gees).
func (s *solver[R]) schur(input, t, z matrix[R]) {
	a := s.newSquare(input.rows, input.isComplex())
	s.assign(a, input)
	e := s.normalize(a, s.working, status.NonFinite)
	b := s.permute(a)
	f := s.triangularize(a, s.lodge(z, a.isComplex()))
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

// eigenpairs are the outputs for eigenvalues, and for the vectors, which are empty if they are not wanted.
type eigenpairs[R float] struct{ values, right, left matrix[R] }

// eig sets the values of the input, and its vectors (LAPACK's geev). Left ones come only with right ones.
//
// Undoing the scaling that balances a matrix can magnify the errors of its vectors without bound. So after
// a strong scaling they are checked, and if they fail, all is done again without it.
func (s *solver[R]) eig(input matrix[R], out eigenpairs[R]) {
	a := s.newSquare(input.rows, input.isComplex())
	if strong := s.eigen(a, input, out, true); !strong || out.right.cols == 0 {
		return
	}
	s.assign(a, input)
	e := s.normalize(a, 0, status.NonFinite)
	if s.fails(a, e, out.values, out.right, false) || s.fails(a, e, out.values, out.left, true) {
		s.eigen(a, input, out, false)
	}
}

// eigen solves the problem in a, and reports whether it scaled the matrix strongly.
func (s *solver[R]) eigen(a, input matrix[R], out eigenpairs[R], equalize bool) (strong bool) {
	defer s.release(s.mark())
	s.assign(a, input)
	e := s.normalize(a, s.maxExponent-headroom, status.NonFinite)
	b := s.permute(a)
	if equalize {
		s.equalize(&b, a)
	}
	e += s.normalize(a, s.working, status.Overflow)
	if out.right.cols == 0 {
		s.triangularize(a, matrix[R]{}).storeValues(out.values, input, &b, e)
		return b.isStrong()
	}
	f := s.triangularize(a, s.lodge(out.right, a.isComplex()))
	order := f.storeValues(out.values, input, &b, e)
	if out.left.cols == 0 {
		s.storeVectors(out.right, f.eigenvectors(), a, &b, order, 1)
		return b.isStrong()
	}

	// Flipped, the form is that of Aᴴ, with the eigenvalues in the opposite order.
	adjoint := schurForm[R]{s: s, t: a, z: s.lodge(out.left, a.isComplex())}
	s.assign(adjoint.z, f.z.backward())
	right := f.eigenvectors()
	s.flip(a)
	left := adjoint.eigenvectors()
	s.storeVectors(out.right, right, a, &b, order, 1)
	for i, from := range order {
		order[i] = a.rows - 1 - from
	}
	s.storeVectors(out.left, left, a, &b, order, -1)
	return b.isStrong()
}

// storeValues sets the sorted eigenvalues of the input, whose balanced form is 2^e times this, and returns their order.
func (f *schurForm[R]) storeValues(out, input matrix[R], b *balancing, e int) (order []int) {
	s, n, a := f.s, input.rows, f.t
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
	order = sorted(n, func(i, j int) int {
		x, y := values[i], values[j]
		order := cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(math.Abs(imag(x)), math.Abs(imag(y))))
		if order == 0 && a.isComplex() { // A real matrix has its pairs in order already.
			return cmp.Compare(imag(y), imag(x))
		}
		return order
	})
	for to, from := range order {
		out.set(to, 0, complex(real(values[from])+0, imag(values[from])+0))
	}
	return order
}

// storeVectors sets the eigenvectors of the original matrix, in the given order. The sign is that of undo. Those of the
// balanced matrix may lodge in the output, so they first move to the spare matrix.
func (s *solver[R]) storeVectors(out matrix[R], x packed[R], spare matrix[R], b *balancing, order []int, sign int) {
	for j := range x.cols {
		s.poll()
		spare.column(j).assign(x.column(j))
	}
	x.matrix = spare
	for first := 0; first < out.cols; first += moveStrip {
		mark, to := s.mark(), out.columns(first, min(first+moveStrip, out.cols))
		strip := s.newLike(to)
		for j, from := range order[first:][:to.cols] {
			v := strip.column(j)
			if x.endsPair(from) {
				undo(b, v, x.vector(from-1), sign)
				for i := range v.im {
					v.im[i] = -v.im[i]
				}
			} else {
				undo(b, v, x.vector(from), sign)
			}
			v.orient(true)
		}
		s.assign(to, strip)
		s.release(mark)
	}
}

// fails reports whether the residual of one of the right or left eigenvectors of 2^e times a exceeds 8·n·ε·‖A‖₁.
func (s *solver[R]) fails(a matrix[R], e int, values, vectors matrix[R], left bool) (fails bool) {
	limit := float64(8*a.rows) * s.epsilon() * s.norm(a)
	if left {
		a = a.adjoint()
	}
	for first := 0; first < vectors.cols && !fails; first += moveStrip {
		mark := s.mark()
		x := s.clone(vectors.columns(first, min(first+moveStrip, vectors.cols)))
		residuals := s.newLike(x)
		for j := range x.cols {
			z := values.at(first+j, 0)
			if z = complex(math.Ldexp(real(z), -e), math.Ldexp(imag(z), -e)); left {
				z = conj(z)
			}
			residuals.column(j).assignScaled(z, x.column(j))
		}
		s.addProduct(residuals, -1, a, x)
		fails = !(s.norm(residuals) <= limit)
		s.release(mark)
	}
	return fails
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
