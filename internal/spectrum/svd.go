package spectrum

import (
	"cmp"

	"github.com/manymat/manymat/internal/status"
)

// svd sets the singular values of a, and u and vh unless they are empty (LAPACK's gesdd).
func (s *solver[R]) svd(a, u, values, vh matrix[R]) {
	wide, wanted := a.rows < a.cols, u.cols > 0
	if wide {
		a = a.adjoint()
	}
	a = s.clone(a)
	m, n, e := a.rows, a.cols, s.normalize(a, s.working, status.NonFinite)

	// The reduction reads all of its matrix twice in each step, so a tall one first gives way to its R.
	var tall reflections[R]
	if 2*m >= 3*n {
		tall, a = s.factorQR(a)
	}
	b, q, p := s.bidiagonalize(a)
	var left, right matrix[R]
	if wanted {
		left, right = s.newMatrix(n, n, false), s.newMatrix(n+1, n+1, false)
	}
	s.decompose(b, left, right)
	order := sorted(n, func(i, j int) int { return cmp.Compare(b.d[j], b.d[i]) })
	for to, from := range order {
		values.set(to, 0, complex(float64(s.restore(b.d[from], e)+0), 0))
	}
	if !wanted {
		return
	}

	left, right = s.arranged(left, order, m, a.isComplex()), s.arranged(right, order, n, a.isComplex())
	q.multiply(left.part(0, a.rows, 0, n))
	tall.multiply(left)
	if p.multiply(right); wide {
		left, right = right, left
	}
	for j := range n {
		s.poll()
		v := right.column(j)
		v.assignScaled(left.column(j).orient(false), v)
	}
	s.assign(u, left)
	s.assign(vh, right.adjoint())
}
