package spectrum

// timesKind says what a timesKernel does in its one pass over a matrix.
type timesKind uint8

const (
	addsColumns timesKind = 1 << iota // y += A·x
	takesDots                         // z += Aᴴ·w
	// lowerOnly goes with both. It reads only the groups on and below the diagonal, and takes dots below it.
	lowerOnly
)

// The buffers and parameters of a timesKernel. The rows are whole groups, and all vectors have their imaginary
// parts equally far away.
const (
	timesX = iota
	timesW
	timesZ
	timesY
	timesA
	timesSums       // a vector of partial sums for each column
	timesSumsAcross // the same, with one to an item
)

const (
	timesRows = iota
	timesFirstColumn
	timesCols
	timesStep
	timesImag
	timesVectorImag
	timesSumsImag
)

// timesKernel multiplies a matrix by vectors. A dot has one partial sum for each row of a group, and adds
// them in a tree, so its bits do not depend on the width of the processor's vectors.
type timesKernel struct{ kind timesKind }

func (k timesKernel) write(w writer) {
	together := 4
	if w.isComplex {
		together = 2
	}
	cols := w.param(timesCols)
	first, whole := w.param(timesFirstColumn).and(w.int(-together)), cols.and(w.int(-together))
	w.loop(first, whole, together, func(j value) { k.columns(w, j, together) })
	w.loop(whole, cols, 1, func(j value) { k.columns(w, j, 1) })
	if k.kind&takesDots == 0 {
		return
	}
	w.loop(first.and(w.int(-w.lanes)), cols, w.lanes, func(j value) {
		z, sums := w.along(timesZ, j), w.across(timesSumsAcross, j.mul(w.int(w.lanes)))
		total := z.element(w.param(timesVectorImag))
		for part := range total {
			total[part] = total[part].add(treeSum(sums.loadRun(w.lanes)))
			sums = sums.moved(w.param(timesSumsImag))
		}
		z.storeElement(w.param(timesVectorImag), total)
	})
}

// treeSum adds the second half of the terms to the first, until one is left.
func treeSum(terms []value) value {
	for half := len(terms) / 2; half > 0; half /= 2 {
		for i := range half {
			terms[i] = terms[i].add(terms[half+i])
		}
	}
	return terms[0]
}

// columns does the work for count columns from j on.
func (k timesKernel) columns(w writer, j value, count int) {
	group, imag := groupBytes/w.float.Size(), w.param(timesVectorImag)
	x := make([]element, count)
	sums := make([][2][]variable, count) // by column, part and vector of the group
	for c := range count {
		x[c] = w.one(timesX, j).plus(c).element(imag)
		for part := range x[c] {
			for range group / w.lanes {
				sums[c][part] = append(sums[c][part], w.variable(w.real(0)))
			}
		}
	}
	rows := func(i value, kind timesKind) {
		for v := range group / w.lanes {
			at := func(buffer int, start value) place { return w.along(buffer, start.add(i)).plus(v * w.lanes) }
			y, weight := at(timesY, w.int(0)).element(imag), at(timesW, w.int(0)).element(imag)
			for c := range count {
				a := at(timesA, j.add(w.int(c)).mul(w.param(timesStep))).element(w.param(timesImag))
				if y = y.addMul(a, x[c]); kind&takesDots == 0 {
					continue
				}
				sum := make(element, len(a))
				for part := range sum {
					sum[part] = sums[c][part][v].get()
				}
				for part, s := range sum.addConjMul(a, weight) {
					sums[c][part][v].set(s)
				}
			}
			if kind&addsColumns != 0 {
				at(timesY, w.int(0)).storeElement(imag, y)
			}
		}
	}
	top := w.int(0)
	if k.kind&lowerOnly != 0 {
		top = j.and(w.int(-group))
		rows(top, addsColumns)
		top = top.add(w.int(group))
	}
	w.longLoop(top, w.param(timesRows), group, func(i value) { rows(i, k.kind) })
	for c := 0; c < count && k.kind&takesDots != 0; c++ {
		total := make(element, len(x[c]))
		for part := range total {
			var terms []value
			for _, sum := range sums[c][part] {
				terms = append(terms, sum.get())
			}
			total[part] = treeSum(terms)
		}
		w.along(timesSums, j.mul(w.int(w.lanes))).plus(c*w.lanes).storeElement(w.param(timesSumsImag), total)
	}
}
