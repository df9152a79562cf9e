package spectrum

import (
	"math"
	"slices"
)

// sorted returns the places of n values in their order. Equal values keep theirs.
func sorted(n int, compare func(i, j int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		if c := compare(i, j); c != 0 {
			return c
		}
		return i - j
	})
	return order
}

// arranged returns a matrix with the given number of rows, whose columns begin with those of a in the given order.
func (s *solver[R]) arranged(a matrix[R], order []int, rows int, isComplex bool) matrix[R] {
	result := s.newMatrix(rows, len(order), isComplex)
	for to, from := range order {
		s.poll()
		result.column(to).assign(a.column(from))
	}
	return result
}

// orient multiplies v by the number that makes its first entry of largest modulus real and positive, and on
// request its length 1. It returns the number.
func (v vector[R]) orient(makeUnit bool) (factor complex128) {
	unit := perUnit(v.largest())
	leader, most, squares := 0, 0.0, 0.0
	for i := range v.re {
		square := absSquared(scaled(v.at(i), unit))
		if squares += square; square > most {
			leader, most = i, square
		}
	}
	entry := scaled(v.at(leader), unit)
	if factor = complex(withSignOf(real(entry), 1), 0); imag(entry) != 0 {
		factor = scaled(conj(entry), 1/math.Sqrt(most))
	}
	if makeUnit {
		factor = scaled(factor, unit/math.Sqrt(squares))
	}
	v.assignScaled(factor, v)
	v.set(leader, complex(real(v.at(leader)), 0))
	return factor
}
