package spectrum

import (
	"cmp"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/status"
)

// merge diagonalizes D + z·zᵀ for the columns from lo up to hi. For singular values the matrix is D with z in
// place of the row before the middle, whose d is zero. The roots come first in the result.
func (d *divider[R]) merge(lo, middle, hi int) {
	unit := d.normalize(lo, hi)
	d.deflate(lo, middle, hi)
	terms, exactZ := d.terms[:len(d.kept)], 0.0
	for i, j := range d.kept {
		sign := withSignOf(d.z[j], 1)
		terms[i] = term{d: d.d[j], z: math.Abs(d.z[j]), first: sign * d.first[j], last: sign * d.last[j]}
	}
	if d.singular {
		// The zero pole cannot deflate, so its z must not vanish. The smallest singular value is at most that z.
		exactZ, terms[0].z = terms[0].z, max(terms[0].z, 0x1p-100)
	}
	d.solveSecular(terms)
	if d.planMoves(lo + len(terms)); d.vectors.cols > 0 {
		vectors := d.rows(lo, hi)
		d.combine(vectors.part(0, middle-lo, 0, vectors.cols), lo, lowerHalf)
		d.combine(vectors.from(middle-lo, 0), lo, upperHalf)
	}
	for _, m := range d.moves {
		d.d[m.to], d.first[m.to], d.last[m.to] = d.d[m.from], d.first[m.from], d.last[m.from]
	}
	for i, t := range terms {
		value := t.origin + t.offset
		if d.singular {
			value = math.Sqrt(product(t.origin, t.origin) + t.offset)
		}
		d.d[lo+i], d.first[lo+i], d.last[lo+i] = value, t.newFirst, t.newLast
	}
	if d.singular {
		d.d[lo] = min(d.d[lo], exactZ)
	}
	for j := lo; j < hi; j++ {
		d.d[j] *= unit
	}
}

// normalize divides the matrix of a merge by a power of two, so that its norm is near 1, and returns that.
func (d *divider[R]) normalize(lo, hi int) (unit float64) {
	values, z := d.d[lo:hi], d.z[lo:hi]
	ofValues, ofZ := vector[float64]{re: values}.largest(), math.Sqrt(dot(z, z))
	if !d.singular {
		ofValues = math.Sqrt(ofValues)
	}
	forZ := perUnit(max(ofValues, ofZ, 0x1p-500))
	forValues := forZ
	if !d.singular {
		forValues *= forZ
	}
	for j := range values {
		values[j] *= forValues
		z[j] *= forZ
	}
	return 1 / forValues
}

// deflate sorts the columns into those whose values stand, since their z is next to nothing or can be rotated
// into that of a close neighbour, and those that are kept for the secular equation, in ascending order.
func (d *divider[R]) deflate(lo, middle, hi int) {
	tolerance, order := 2*d.s.epsilon(), d.kept[:hi-lo]
	for i := range order {
		order[i] = lo + i
	}
	rest := order
	if d.singular {
		order[0], order[middle-1-lo] = middle-1, lo
		rest = order[1:]
	}
	slices.SortFunc(rest, func(i, j int) int {
		if d.d[i] == d.d[j] {
			return i - j
		}
		return cmp.Compare(d.d[i], d.d[j])
	})
	anchored := len(order) - len(rest)
	d.kept, d.deflated = order[:anchored], d.deflated[:0]
	for _, j := range rest {
		switch last := len(d.kept) - 1; {
		case math.Abs(d.z[j]) <= tolerance:
			d.deflated = append(d.deflated, j)
		case d.singular && d.d[j] <= tolerance:
			d.absorb(j, d.kept[0], lo, hi, false)
			d.deflated = append(d.deflated, j)
		case last >= anchored && d.areClose(d.kept[last], j, tolerance):
			i := d.kept[last]
			_, s, _ := d.rotation(i, j)
			shift := product(s*s, d.d[j]-d.d[i])
			d.d[i], d.d[j] = d.d[i]+shift, d.d[j]-shift
			d.absorb(i, j, lo, hi, true)
			d.kept[last], d.deflated = j, append(d.deflated, i)
		default:
			d.kept = append(d.kept, j)
		}
	}
}

// areClose reports whether absorbing one column in the next leaves a negligible entry beside the diagonal.
func (d *divider[R]) areClose(i, j int, tolerance float64) bool {
	x, y := d.z[i], d.z[j]
	return math.Abs((d.d[j]-d.d[i])*x*y) <= tolerance*cross(x, x, y, y)
}

// gap returns the distance from the pole y up to the pole x, with the roundings of the kernels.
func (d *divider[R]) gap(x, y float64) float64 {
	if d.singular {
		return product(x-y, x+y)
	}
	return x - y
}

// solveSecular fills in the terms, which have their poles, weights and rows.
func (d *divider[R]) solveSecular(terms []term) {
	if len(terms) == 1 {
		t := &terms[0]
		t.origin, t.offset, t.fitted = t.d, t.z*t.z, t.z
		t.perRight, t.perLeft, t.newFirst, t.newLast = t.z, 1, -t.first, -t.last
	}
	if len(terms) <= 1 {
		return
	}
	squares := 0.0
	for i := range terms {
		t := &terms[i]
		if squares += product(t.z, t.z); i+1 < len(terms) {
			t.next, t.width = terms[i+1].d, d.gap(terms[i+1].d, t.d)
		} else {
			t.next, t.width = t.d, 4*squares
		}
	}
	s, memory := d.s, bytesOf(terms)
	s.bindBytes(ownTerm, memory, 0, len(memory)/len(terms))
	s.bindBytes(allTerms, memory, 0, 0)
	kernels := [...]kernelKind{findRoots, fitWeights, measureVectors}
	if d.singular {
		kernels = [...]kernelKind{findRootsOfSquares, fitWeightsOfSquares, measureVectorsOfSquares}
	}
	for _, k := range kernels {
		s.launch(k, len(terms), len(terms))
	}
	if math.IsNaN(terms[0].perRight) { // which depends on every root
		s.fail(status.NoConvergence, noStep)
	}
}
