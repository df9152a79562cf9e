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

// reflections is the product of some I − τ·v·vᴴ, in order. Vector j is zero above row j+below, and 1 there. Its other
// entries lie in column j of v, which may have any layout, and anything above them.
type reflections[R float] struct {
	s     *solver[R]
	v     matrix[R]
	tau   []complex128
	below int
}

// newReflections returns as many as clear the columns of v.
func (s *solver[R]) newReflections(v matrix[R], below int) reflections[R] {
	return reflections[R]{s, v, make([]complex128, max(0, min(v.cols, v.rows-below))), below}
}

// clear sets the τ of reflection j, which takes x to β·e₁, and overwrites x with that part of its vector.
func (r *reflections[R]) clear(j int, x vector[R]) (beta float64, tau complex128) {
	tail := x.from(1)
	beta, tau, factor := householder(x.at(0), tail.realDot(tail))
	tail.assignScaled(factor, tail)
	x.set(0, 1)
	r.tau[j] = tau
	return beta, tau
}

// moveTo keeps the vectors in another matrix, and leaves the rest of that alone.
func (r *reflections[R]) moveTo(v matrix[R]) {
	for first := 0; first < len(r.tau); first += moveStrip {
		end := min(first+moveStrip, len(r.tau))
		r.s.assign(v.part(end+r.below, v.rows, first, end), r.v.part(end+r.below, v.rows, first, end))
		for j := first; j < end; j++ {
			for i := j + r.below + 1; i < end+r.below; i++ {
				v.set(i, j, r.v.at(i, j))
			}
		}
	}
	r.v = v
}

// block is I − W·Vᴴ: the product of some neighbouring reflections, without the rows above the first.
type block[R float] struct {
	s    *solver[R]
	v, w matrix[R]
}

// blockSize returns the most reflections in a block.
func (r *reflections[R]) blockSize() int {
	if len(r.tau) < 1100 {
		return min(32, len(r.tau)/4+1)
	}
	return 64
}

// newRoom returns room for any one of the blocks.
func (r *reflections[R]) newRoom() block[R] {
	v := r.s.newMatrix(r.v.rows, r.blockSize(), r.v.isComplex())
	return block[R]{r.s, v, r.s.newLike(v)}
}

// blockIn returns the part of the room for the block that begins with the given reflection.
func (r *reflections[R]) blockIn(room block[R], first int) block[R] {
	rows, cols := r.v.rows-first-r.below, min(room.v.cols, len(r.tau)-first)
	return block[R]{r.s, room.v.part(0, rows, 0, cols), room.w.part(0, rows, 0, cols)}
}

// extend takes in column j of v, after those before it. That needs only its entries below the 1.
func (b *block[R]) extend(j int, tau complex128) {
	v, w := b.v.column(j), b.w.column(j)
	v.part(0, j).clear()
	v.set(j, 1)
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
	if len(r.tau) == 0 {
		return
	}
	defer r.s.release(r.s.mark())
	size, room := r.blockSize(), r.newRoom()
	for first := (len(r.tau) - 1) / size * size; first >= 0; first -= size {
		b := r.blockIn(room, first)
		r.s.assign(b.v, r.v.part(first+r.below, r.v.rows, first, first+b.v.cols))
		for j := range b.v.cols {
			b.extend(j, r.tau[first+j])
		}
		f(b, first+r.below)
	}
}

// multiply overwrites the first rows of c with the product of the reflections times them (LAPACK's unmqr).
func (r *reflections[R]) multiply(c matrix[R]) {
	r.eachBlock(func(b block[R], top int) { b.multiply(c.part(top, r.v.rows, 0, c.cols)) })
}

// expand overwrites q, which is zero, with the product of the reflections (LAPACK's ungqr).
func (r *reflections[R]) expand(q matrix[R]) {
	q.setDiagonal(1)
	r.eachBlock(func(b block[R], top int) { b.multiply(q.from(top, top)) })
}

// factorQR overwrites a tall matrix with R and, below it, the reflections whose product is Q (LAPACK's geqrf).
func (s *solver[R]) factorQR(a matrix[R]) (q reflections[R]) {
	defer s.release(s.mark())
	q = s.newReflections(a, 0)
	room := q.newRoom()
	for first := 0; first < a.cols; first += q.blockSize() {
		b := q.blockIn(room, first)
		for k := range b.v.cols {
			x := a.column(first + k).from(first)
			s.subTimes(x, b.v.columns(0, k), s.adjointTimes(b.w.columns(0, k), x))
			beta, tau := q.clear(first+k, x.from(k))
			b.v.column(k).from(k).assign(x.from(k))
			x.set(k, complex(beta, 0))
			b.extend(k, tau)
		}
		b.adjoint().multiply(a.from(first, first+b.v.cols))
	}
	return q
}
