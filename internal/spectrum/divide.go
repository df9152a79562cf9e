package spectrum

import "math"

// divider diagonalizes a band by divide and conquer (LAPACK's stedc and bdsdc). Each half leaves its values in
// d, in no order, and its vectors in a diagonal block. A merge needs only the first and the last row of those,
// which are kept apart. So the values are the same with and without vectors, and alone they take O(n²) steps.
type divider[R float] struct {
	s *solver[R]
	band
	singular bool
	// vectors is real, and empty if they are not wanted. It has the right ones, or on request the left.
	vectors     matrix[R]
	left        bool
	first, last []float64 // rows of the right vectors

	// What a merge works on. The first two have an entry for each column.
	z              []float64
	reach          []reach
	kept, deflated []int
	poles          []int // the places in kept of those that reach a half
	terms          []term
	moves          []move
	old, weights   matrix[R]
}

// newDivider has an entry more in its rows, for the null vector of a bidiagonal matrix.
func (s *solver[R]) newDivider(b band, singular bool) *divider[R] {
	n, negligible := len(b.d), s.negligible()
	for _, entries := range [][]float64{b.d, b.e} {
		for i, x := range entries {
			if math.Abs(x) < negligible {
				entries[i] = 0
			}
		}
	}
	return &divider[R]{
		s: s, band: b, singular: singular, first: make([]float64, n+1), last: make([]float64, n+1),
		z: make([]float64, n+1), reach: make([]reach, n+1), kept: make([]int, n), deflated: make([]int, n),
		poles: make([]int, n), terms: make([]term, n),
	}
}

// diagonalize overwrites the diagonal of a tridiagonal matrix with its eigenvalues, and v with their vectors.
// That is zero, or else empty.
func (s *solver[R]) diagonalize(t band, v matrix[R]) {
	defer s.release(s.mark())
	d := s.newDivider(t, false)
	d.want(v)
	d.solveTridiagonal(0, len(t.d))
}

// decompose is diagonalize for the singular values of a bidiagonal matrix, and its left or its right vectors. It takes
// that to have one more column, of zeros, so it needs a spare row and column for the vectors.
func (s *solver[R]) decompose(b band, vectors matrix[R], left bool) {
	defer s.release(s.mark())
	d := s.newDivider(b, true)
	d.left = left
	d.want(vectors)
	d.solveBidiagonal(0, len(b.d))
}

// solveTridiagonal takes the rows from lo up to hi as two halves and a matrix of rank one.
func (d *divider[R]) solveTridiagonal(lo, hi int) {
	if hi-lo == 1 {
		d.first[lo], d.last[lo] = 1, 1
		return
	}
	middle := (lo + hi) / 2
	link := d.e[middle-1]
	d.d[middle-1] -= math.Abs(link)
	d.d[middle] -= math.Abs(link)
	d.solveTridiagonal(lo, middle)
	d.solveTridiagonal(middle, hi)
	weight := math.Sqrt(math.Abs(link))
	d.link(lo, middle, hi, weight, withSignOf(link, weight))
	d.merge(lo, middle, hi)
}

// solveBidiagonal takes the rows from lo up to hi, with columns lo to hi, as two such halves and the row between.
// It leaves the null vector in column hi.
func (d *divider[R]) solveBidiagonal(lo, hi int) {
	if lo == hi {
		d.first[lo], d.last[lo] = 1, 1
		return
	}
	row := (lo + hi) / 2
	d.solveBidiagonal(lo, row)
	d.solveBidiagonal(row+1, hi)
	d.link(lo, row+1, hi+1, d.d[row], d.e[row])
	d.d[row] = 0
	if d.z[hi] != 0 {
		d.absorb(hi, row, lo, hi, false)
	}
	d.merge(lo, row+1, hi)
}

// link sets z to the vector with the two given entries around the middle, in the bases of the halves.
func (d *divider[R]) link(lo, middle, hi int, before, after float64) {
	for j := lo; j < middle; j++ {
		d.z[j], d.last[j], d.reach[j] = before*d.last[j], 0, upperHalf
	}
	for j := middle; j < hi; j++ {
		d.z[j], d.first[j], d.reach[j] = after*d.first[j], 0, lowerHalf
	}
}

// reach says in which rows a vector has entries.
type reach uint8

const (
	upperHalf reach = iota
	bothHalves
	lowerHalf
)

// rotation returns the one that makes the z of a column zero, and what becomes of that of the other.
func (d *divider[R]) rotation(from, into int) (c, s, z float64) {
	unit := perUnit(max(math.Abs(d.z[from]), math.Abs(d.z[into])))
	x, y := d.z[into]*unit, d.z[from]*unit
	r := withSignOf(x, length(x, y))
	return x / r, y / r, r / unit
}

// absorb rotates two right vectors of the merge from lo to hi, and on request the left ones, so that the z of the
// first becomes zero.
func (d *divider[R]) absorb(from, into, lo, hi int, left bool) {
	c, s, z := d.rotation(from, into)
	d.z[from], d.z[into] = 0, z
	rotate(d.first[into:into+1], d.first[from:], c, s)
	rotate(d.last[into:into+1], d.last[from:], c, s)
	if d.reach[from] != d.reach[into] {
		d.reach[into] = bothHalves
	}
	if v := d.rows(lo, hi); v.cols > 0 && (left || !d.left) {
		rotate(v.column(into).re, v.column(from).re, R(c), R(s))
	}
}

// rows returns those of the vectors that a merge works on.
func (d *divider[R]) rows(lo, hi int) matrix[R] {
	if d.singular && !d.left {
		hi++
	}
	return d.vectors.part(lo, hi, 0, d.vectors.cols)
}

func rotate[R float](x, y []R, c, s R) {
	y = y[:len(x)]
	for i, a := range x {
		x[i], y[i] = cross(c, a, s, y[i]), cross(c, y[i], -s, a)
	}
}
