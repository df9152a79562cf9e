package spectrum

// move takes a deflated column out of the way of the roots, to the place of one that was kept.
type move struct{ from, to int }

// want makes the divider find vectors, in a matrix of zeros. It takes workspace for slabs of their rows and of the roots.
// A half has at least as many columns as there are kept ones that reach it.
func (d *divider[R]) want(vectors matrix[R]) {
	if d.vectors = vectors; vectors.cols > 0 {
		n := len(d.d)
		vectors.setDiagonal(1)
		d.old, d.weights = d.s.newMatrix(min(max(n/4+1, 72), 256), n/2+2, false), d.s.newMatrix(64, n/2+2, false)
	}
}

// planMoves frees the columns of a merge that come before end.
func (d *divider[R]) planMoves(end int) {
	d.moves = d.moves[:0]
	kept := d.kept
	for _, from := range d.deflated {
		if from < end {
			for kept[0] < end {
				kept = kept[1:]
			}
			d.moves, kept = append(d.moves, move{from, kept[0]}), kept[1:]
		}
	}
}

// combine overwrites the vectors of the halves with those of the whole, in the rows of one half. It skips the
// vectors that reach only the other.
func (d *divider[R]) combine(half matrix[R], lo int, other reach) {
	roots, poles := d.terms[:len(d.kept)], d.poles[:0]
	for i, j := range d.kept {
		if d.reach[j] != other {
			poles = append(poles, i)
		}
	}
	old, weights := d.old.columns(0, len(poles)), d.weights.columns(0, len(poles))
	for top := 0; top < half.rows; top += old.rows {
		slab := half.part(top, min(top+old.rows, half.rows), 0, half.cols)
		for at, i := range poles {
			old.column(at).assign(slab.column(d.kept[i]))
		}
		for _, m := range d.moves {
			slab.column(m.to).assign(slab.column(m.from))
		}
		for j := range roots {
			slab.column(lo + j).clear()
		}
		for first := 0; first < len(roots); first += weights.rows {
			end := min(first+weights.rows, len(roots))
			for at, i := range poles {
				d.weigh(weights.column(at).re, i, roots[first:end])
			}
			d.s.addProduct(slab.columns(lo+first, lo+end), 1, old.part(0, slab.rows, 0, old.cols), weights.part(0, end-first, 0, old.cols).transposed())
		}
	}
}

// weigh sets the weights that the vector of pole i has in those of some roots.
func (d *divider[R]) weigh(weights []R, i int, roots []term) {
	pole, z := d.terms[i].d, withSignOf(d.z[d.kept[i]], d.terms[i].fitted)
	for k := range roots {
		switch t := &roots[k]; {
		case !d.left:
			weights[k] = R(z * t.perRight / (d.gap(pole, t.origin) - t.offset))
		case i == 0:
			weights[k] = R(-t.perLeft)
		default:
			weights[k] = R(pole * z * t.perLeft / (d.gap(pole, t.origin) - t.offset))
		}
	}
}
