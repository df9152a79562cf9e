package spectrum

import "slices"

// A method has one matrix in its workspace. So these rearrange a matrix where it lies, or find room in an output.

// moveStrip is how many columns are moved at a time.
const moveStrip = 16

// mirror makes a Hermitian from its lower triangle.
func (s *solver[R]) mirror(a matrix[R]) {
	for first := 0; first < a.cols; first += moveStrip {
		end := min(first+moveStrip, a.cols)
		s.assign(a.part(0, first, first, end), a.part(first, end, 0, first).adjoint())
		for j := first; j < end; j++ {
			for i := first; i < j; i++ {
				a.set(i, j, conj(a.at(j, i)))
			}
			a.set(j, j, complex(real(a.at(j, j)), 0))
		}
	}
}

// adjoin overwrites a square matrix with its adjoint.
func (s *solver[R]) adjoin(a matrix[R]) {
	for first, n := 0, a.cols; first < n; first += moveStrip {
		mark, end := s.mark(), min(first+moveStrip, n)
		columns := s.clone(a.part(first, n, first, end))
		s.assign(a.part(end, n, first, end), a.part(first, end, end, n).adjoint())
		s.assign(a.part(first, end, first, n), columns.adjoint())
		s.release(mark)
	}
}

// arrange gives each column j what column order[j] had.
func (s *solver[R]) arrange(a matrix[R], order []int) {
	defer s.release(s.mark())
	held, placed := s.newVector(a.rows, a.isComplex()), make([]bool, len(order))
	for start := range order {
		if placed[start] {
			continue
		}
		held.assign(a.column(start))
		j := start
		for ; order[j] != start; j = order[j] {
			s.poll()
			a.column(j).assign(a.column(order[j]))
			placed[order[j]] = true
		}
		a.column(j).assign(held)
	}
}

// reverse puts the columns in the opposite order.
func (s *solver[R]) reverse(a matrix[R]) {
	order := indices(a.cols)
	slices.Reverse(order)
	s.arrange(a, order)
}

// flip overwrites a square matrix with its adjoint, whose rows and columns come in the opposite order. A triangle stays
// upper or lower.
func (s *solver[R]) flip(a matrix[R]) {
	s.reverse(a)
	s.adjoin(a)
	s.reverse(a)
}

func (s *solver[R]) clear(a matrix[R]) {
	for j := range a.cols {
		s.poll()
		a.column(j).clear()
	}
}

// clearBelow clears what lies more than the given number of rows below the diagonal.
func (s *solver[R]) clearBelow(a matrix[R], kept int) {
	for j := 0; j < a.cols && j+kept < a.rows; j++ {
		a.column(j).from(j + kept + 1).clear()
	}
}

// leastLodged is the order from which lodge spares the workspace. Smaller matrices gain more from its alignment.
const leastLodged = 129

// lodge returns zeros in the memory of a square output, if its rows or its columns have no gaps, and otherwise in the
// workspace. They have vectors, but are not the output's elements, and have no room around them.
func (s *solver[R]) lodge(out matrix[R], isComplex bool) matrix[R] {
	if out.colStep == 1+out.imag {
		out = out.transposed()
	}
	if out.rowStep != 1+out.imag || out.rows < leastLodged {
		return s.newSquare(out.rows, isComplex)
	}
	if out.rowStep, out.imag, out.isTight = 1, 0, true; isComplex {
		out.imag = out.rows
	}
	s.clear(out)
	return out
}
