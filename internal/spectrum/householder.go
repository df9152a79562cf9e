package spectrum

import "math"

// householder returns the reflection H = I − τ·v·vᴴ for which Hᴴ·x is β·e₁ with a real β (LAPACK's larfg),
// given the first entry of x and the sum of the squares of the others. The first entry of v is 1, and
// the others are those of x times the factor. If x is β·e₁ already, τ and the factor are zero.
func householder(first complex128, squares float64) (beta float64, tau, factor complex128) {
	re, im := real(first), imag(first)
	if squares += product(im, im); squares < leastSquare {
		return re, 0, 0
	}
	beta = -withSignOf(re, math.Sqrt(squares+product(re, re)))
	return beta, complex((beta-re)/beta, -im/beta), reciprocal(complex(re-beta, im))
}

// reflections is the product of some I − τ·v·vᴴ, in order. Column j of v is zero above row j+below, and 1 there.
type reflections[R float] struct {
	s     *solver[R]
	v     matrix[R]
	tau   []complex128
	below int
}

// newReflections keeps its vectors in v, which may be the matrix that they clear.
func (s *solver[R]) newReflections(v matrix[R], below int) reflections[R] {
	return reflections[R]{s, v, make([]complex128, min(v.cols, v.rows-below)), below}
}

// clear sets reflection j to the one that takes x to β·e₁. It returns the part of its vector that is like x.
func (r *reflections[R]) clear(j int, x vector[R]) (beta float64, tau complex128, v vector[R]) {
	tail, column := x.from(1), r.v.column(j)
	beta, tau, factor := householder(x.at(0), tail.realDot(tail))
	column.part(0, j+r.below).clear()
	v, r.tau[j] = column.from(j+r.below), tau
	v.from(1).assignScaled(factor, tail)
	v.set(0, 1)
	return beta, tau, v
}

// block is I − W·Vᴴ: the product of some neighbouring reflections, without the rows above the first.
type block[R float] struct {
	s    *solver[R]
	v, w matrix[R]
}

// blockSize returns the most reflections in a block.
func (r *reflections[R]) blockSize() int {
	if len(r.tau) < 400 {
		return 32
	}
	return 64
}

// newBlock returns the block that begins with the given reflection, for extend to fill in.
func (r *reflections[R]) newBlock(first int) block[R] {
	v := r.v.part(first+r.below, r.v.rows, first, min(first+r.blockSize(), len(r.tau)))
	return block[R]{r.s, v, r.s.newLike(v)}
}

// extend takes in column j of v, after those before it.
func (b *block[R]) extend(j int, tau complex128) {
	v, w := b.v.column(j), b.w.column(j)
	w.assign(v)
	b.s.subTimes(w, b.w.columns(0, j), b.s.adjointTimes(b.v.part(j, b.v.rows, 0, j), v.from(j)))
	w.assignScaled(tau, w)
}

func (b block[R]) adjoint() block[R] { return block[R]{b.s, b.w, b.v} }

// multiply overwrites c with the block times c.
func (b block[R]) multiply(c matrix[R]) {
	defer b.s.release(b.s.mark())
	dots := b.s.newMatrix(b.v.cols, c.cols, c.isComplex())
	b.s.addProduct(dots, 1, b.v.adjoint(), c)
	b.s.addProduct(c, -1, b.w, dots)
}

// eachBlock calls f with the blocks, from the last to the first, and the row at which each begins.
func (r *reflections[R]) eachBlock(f func(b block[R], top int)) {
	size := r.blockSize()
	for first := (len(r.tau)+size-1)/size*size - size; first >= 0; first -= size {
		mark := r.s.mark()
		b := r.newBlock(first)
		for j := range b.v.cols {
			b.extend(j, r.tau[first+j])
		}
		f(b, first+r.below)
		r.s.release(mark)
	}
}

// multiply overwrites c with the product of the reflections times c (LAPACK's unmqr).
func (r *reflections[R]) multiply(c matrix[R]) {
	r.eachBlock(func(b block[R], top int) { b.multiply(c.from(top, 0)) })
}

// expand overwrites q, which is zero, with the product of the reflections (LAPACK's ungqr).
func (r *reflections[R]) expand(q matrix[R]) {
	q.setDiagonal(1)
	r.eachBlock(func(b block[R], top int) { b.multiply(q.from(top, top)) })
}

// factorQR overwrites a tall matrix with the reflections whose product is Q, and returns R (LAPACK's geqrf).
func (s *solver[R]) factorQR(a matrix[R]) (q reflections[R], r matrix[R]) {
	q, r = s.newReflections(a, 0), s.newMatrix(a.cols, a.cols, a.isComplex())
	for first := 0; first < a.cols; first += q.blockSize() {
		mark := s.mark()
		b := q.newBlock(first)
		for k := range b.v.cols {
			j, x := first+k, b.v.column(k)
			s.subTimes(x, b.v.columns(0, k), s.adjointTimes(b.w.columns(0, k), x))
			r.column(j).assign(a.column(j).part(0, j))
			beta, tau, _ := q.clear(j, x.from(k))
			r.set(j, j, complex(beta, 0))
			b.extend(k, tau)
		}
		b.adjoint().multiply(a.from(first, first+b.v.cols))
		s.release(mark)
	}
	return q, r
}
