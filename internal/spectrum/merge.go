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
	if d.v.cols > 0 {
		d.combine(d.rightVectors(lo, hi), lo, middle, false)
	}
	if d.u.cols > 0 {
		d.combine(d.leftVectors(lo, hi), lo, middle, true)
	}

	// The terms have what the kept columns held, so z is free.
	for _, row := range [...][]float64{d.d, d.first, d.last} {
		for i, j := range d.deflated {
			d.z[i] = row[j]
		}
		copy(row[lo+len(terms):hi], d.z)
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

// combine overwrites the vectors of the halves, in their rows, with those of the whole. The kept ones are
// ordered by their reach, so that the two products skip the zeros.
func (d *divider[R]) combine(vectors matrix[R], lo, middle int, left bool) {
	s, roots := d.s, len(d.kept)
	defer s.release(s.mark())
	old, weights := s.newMatrix(vectors.rows, roots+len(d.deflated), false), s.newMatrix(roots, roots, false)
	var ends [lowerHalf + 1]int
	at := 0
	for r := range lowerHalf + 1 {
		for i, j := range d.kept {
			if d.reach[j] == r {
				old.column(at).assign(vectors.column(j))
				d.weigh(weights.column(at).re, i, left)
				at++
			}
		}
		ends[r] = at
	}
	for i, j := range d.deflated {
		old.column(roots + i).assign(vectors.column(j))
	}
	for i := range old.cols {
		if i < roots {
			vectors.column(lo + i).clear()
		} else {
			vectors.column(lo + i).assign(old.column(i))
		}
	}
	half := func(top, bottom, from, to int) {
		s.addProduct(vectors.part(top, bottom, lo, lo+roots), 1, old.part(top, bottom, from, to), weights.columns(from, to).transposed())
	}
	half(0, middle-lo, 0, ends[bothHalves])
	half(middle-lo, vectors.rows, ends[upperHalf], roots)
}

// weigh sets the weights that the vector of pole i has in those of the roots.
func (d *divider[R]) weigh(weights []R, i int, left bool) {
	terms := d.terms[:len(weights)]
	pole, z := terms[i].d, withSignOf(d.z[d.kept[i]], terms[i].fitted)
	for k := range terms {
		switch t := &terms[k]; {
		case !left:
			weights[k] = R(z * t.perRight / (d.gap(pole, t.origin) - t.offset))
		case i == 0:
			weights[k] = R(-t.perLeft)
		default:
			weights[k] = R(pole * z * t.perLeft / (d.gap(pole, t.origin) - t.offset))
		}
	}
}
