package spectrum

import (
	"math"
	"slices"
)

const (
	// headroom is how far below overflow the largest element lies while a matrix is balanced, in bits.
	headroom = 16
	// balancingPasses bounds the passes over a matrix. One to three are usual.
	balancingPasses = 100
)

// balancing is a similarity that permutes a matrix and scales it by powers of two (LAPACK's gebal).
type balancing struct {
	// The rows and columns outside lo up to hi are triangular.
	lo, hi int
	// Row i was row origin[i], and was divided by 2^exponents[i].
	origin, exponents []int
}

// permute moves the eigenvalues that can be read off to the ends of the diagonal.
func (s *solver[R]) permute(a matrix[R]) balancing {
	n := a.rows
	b := balancing{0, n, make([]int, n), make([]int, n)}
	// The core has the indices that are not placed yet, and the counts are of its entries beside the diagonal.
	core, inRow, inColumn := make([]int, n), make([]int, n), make([]int, n)
	count := func(i, j, change int) {
		if i != j && a.at(i, j) != 0 {
			inRow[i] += change
			inColumn[j] += change
		}
	}
	for j := range n {
		s.poll()
		core[j] = j
		for i := range n {
			count(i, j, 1)
		}
	}
	for {
		s.poll()
		at := len(core) - 1
		for at >= 0 && inRow[core[at]] > 0 {
			at--
		}
		if at >= 0 {
			b.hi--
			b.origin[b.hi] = core[at]
		} else if at = slices.IndexFunc(core, func(j int) bool { return inColumn[j] == 0 }); at >= 0 {
			b.origin[b.lo] = core[at]
			b.lo++
		} else {
			break
		}
		placed := core[at]
		core = slices.Delete(core, at, at+1)
		for _, i := range core {
			count(i, placed, -1)
			count(placed, i, -1)
		}
	}
	if copy(b.origin[b.lo:], core); !slices.IsSorted(b.origin) {
		s.arrange(a, b.origin)
		defer s.release(s.mark())
		old := s.newVector(n, a.isComplex())
		for j := range n {
			s.poll()
			old.assign(a.column(j))
			for i, row := range b.origin {
				a.set(i, j, old.at(row))
			}
		}
	}
	return b
}

// sums adds the magnitudes in column i of a: those of the core, and all.
func sums[R float](b *balancing, a matrix[R], i int) (core, whole float64) {
	sum := func(from, to int) (sum float64) {
		for j := from; j < to; j++ {
			sum += abs1(a.at(j, i))
		}
		return sum
	}
	core = sum(b.lo, b.hi)
	return core, sum(0, b.lo) + core + sum(b.hi, a.rows)
}

// equalize brings the norm of each row of the core near that of its column, for a matrix with the headroom.
// The norms include the diagonal, since balancing a nearly triangular matrix would spoil its eigenvectors.
func (s *solver[R]) equalize(b *balancing, a matrix[R]) {
	limit := s.maxExponent - s.precision - 2 // leaves the vectors normal
	huge := pow2(s.maxExponent - 2)
	bounded := func(e int) int { return max(-limit, min(limit, e)) }
	for pass, changes := 0, true; changes && pass < balancingPasses; pass++ {
		changes = false
		for i := b.lo; i < b.hi; i++ {
			s.poll()
			c, wholeColumn := sums(b, a, i)
			r, wholeRow := sums(b, a.transposed(), i)
			e := bounded(bounded(b.exponents[i]+(exponent(r)-exponent(c))/2) - b.exponents[i])
			up, down := pow2(e), pow2(-e)
			if min(c, r) == 0 || cross(c, up, r, down) >= 0.95*(c+r) || math.Max(wholeColumn*up, wholeRow*down) >= huge {
				continue
			}
			changes = true
			b.exponents[i] += e
			for j := range a.rows {
				if j != i {
					a.set(j, i, scaled(a.at(j, i), up))
					a.set(i, j, scaled(a.at(i, j), down))
				}
			}
		}
	}
}

// isStrong reports whether some rows were scaled at least 16 times as much as others.
func (b *balancing) isStrong() bool { return slices.Max(b.exponents)-slices.Min(b.exponents) > 3 }

// undo sets x to the original matrix's vector, from the parts of the balanced one's. The sign is 1 for a right
// vector, and −1 for a left one.
func undo[R float](b *balancing, x, balanced vector[R], sign int) {
	for i, to := range b.origin {
		x.set(to, scaled(balanced.at(i), pow2(sign*b.exponents[i])))
	}
}
