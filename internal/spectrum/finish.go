package spectrum

import (
	"math"
	"slices"
)

// indices returns the numbers below n.
func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// sorted returns the places of n values in their order. Equal values keep theirs.
func sorted(n int, compare func(i, j int) int) []int {
	order := indices(n)
	slices.SortFunc(order, func(i, j int) int {
		if c := compare(i, j); c != 0 {
			return c
		}
		return i - j
	})
	return order
}

// storeSorted sets the values to 2^e times the entries of d, in the order that compare gives, and returns that.
func (s *solver[R]) storeSorted(values matrix[R], d []float64, e int, compare func(x, y float64) int) (order []int) {
	order = sorted(len(d), func(i, j int) int { return compare(d[i], d[j]) })
	for to, from := range order {
		values.set(to, 0, complex(float64(s.restore(d[from], e)+0), 0))
	}
	return order
}

// orient multiplies v by the number that makes its first entry of largest modulus real and positive, and on
// request its length 1. It returns the number.
func (v vector[R]) orient(makeUnit bool) (factor complex128) {
	unit := perUnit(v.largest())
	leader, most, squares, lost := 0, 0.0, 0.0, 0.0
	for i := range v.re {
		square := absSquared(scaled(v.at(i), unit))
		if square > most {
			leader, most = i, square
		}
		// The sum is compensated, since equal entries would all round it the same way.
		term := square + lost
		sum := squares + term
		squares, lost = sum, term-(sum-squares)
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
