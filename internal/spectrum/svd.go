package spectrum

import (
	"cmp"
	"slices"

	"github.com/manymat/manymat/internal/status"
)

// svd sets the singular values of the input, and u and vh unless they are empty (LAPACK's gesdd).
//
// The reflections of each side wait in the output that they are for. So the reduced matrix's room is free for the vectors
// of one side, and then of the other.
func (s *solver[R]) svd(input, u, values, vh matrix[R]) {
	wide, wanted, long, short := input.rows < input.cols, u.cols > 0, u, vh.transposed()
	if wide {
		input, long, short = input.adjoint(), short, long
	}
	m, n := input.rows, input.cols
	room := s.newMatrix(m+1, n+1, input.isComplex())
	a := room.part(0, m, 0, n)
	s.assign(a, input)
	e := s.normalize(a, s.working, status.NonFinite)

	// The reduction reads all of its matrix twice in each step, so a tall one first gives way to its R.
	var tall reflections[R]
	if 2*m >= 3*n {
		if tall = s.factorQR(a); wanted {
			tall.moveTo(long)
			long = long.part(0, n, 0, n).transposed()
		}
		a = a.part(0, n, 0, n)
		s.clearBelow(a, 0)
	}
	b, q, p := s.bidiagonalize(a, short)
	decompose := func(vectors matrix[R], left bool) (order []int) {
		d := band{slices.Clone(b.d), slices.Clone(b.e)}
		s.decompose(d, vectors, left)
		return s.storeSorted(values, d.d, e, func(x, y float64) int { return cmp.Compare(y, x) })
	}
	if !wanted {
		decompose(matrix[R]{}, false)
		return
	}
	q.moveTo(long)
	vectors := func(left bool) (x matrix[R]) {
		s.clear(room)
		s.arrange(room.realParts().part(0, n, 0, n), decompose(room.realParts(), left))
		if !left {
			p.multiply(room.columns(0, n))
			return room.part(0, n, 0, n)
		}
		x = room.part(0, m, 0, n)
		q.multiply(x)
		tall.multiply(x)
		return x
	}

	x, factors := vectors(!wide), make([]complex128, n)
	for j := range factors {
		s.poll()
		factors[j] = x.column(j).orient(false)
	}
	s.assign(u, x)
	x = vectors(wide)
	for j, factor := range factors {
		s.poll()
		x.column(j).assignScaled(factor, x.column(j))
	}
	s.assign(vh, x.adjoint())
}
