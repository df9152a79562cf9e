package spectrum

// A sweep chases its bulges down the diagonal in stages. Within a stage's window each reflection is applied at
// once. It is also noted, and kernels apply all the notes to the rest of T and to Z.

// shifts are the two of a bulge. Those of a real matrix are real or conjugate.
type shifts [2]complex128

// chainLength is the most bulges that go down together, three rows apart.
const chainLength = 4

// sweep does a step of the implicit QR iteration for each pair of shifts, on the rows from first up to end.
func (f *schurForm[R]) sweep(first, end int, all []shifts) {
	for ; len(all) > 0; all = all[min(len(all), chainLength):] {
		chain := all[:min(len(all), chainLength)]
		lag := 3 * (len(chain) - 1)
		steps := 10 + lag
		for lead := first; lead-lag < end-1; lead += steps {
			w := f.newWindow(max(first, lead-lag), min(end, lead+steps+2))
			for k, pair := range chain {
				for j := max(first, lead-3*k); j < min(end-1, lead+steps-3*k); j++ {
					f.chase(w, j, first, end, pair)
				}
			}
			f.spread(w, first, end)
		}
	}
}

// window is the diagonal block from lo up to hi. Its columns are kept up from row top on, where a group begins.
type window struct{ top, lo, hi int }

func (f *schurForm[R]) newWindow(lo, hi int) window { return window{lo - lo%f.s.group(), lo, hi} }

// chase applies the reflection of a sweep that begins at row j. At the top it comes from the shifts, and
// further down from the bulge in column j−1.
func (f *schurForm[R]) chase(w window, j, first, end int, pair shifts) {
	t, size := &f.t, min(3, end-j)
	var x [3]complex128
	if j == first {
		x = f.firstColumn(j, pair)
	}
	for i := 0; j > first && i < size; i++ {
		x[i] = t.at(j+i, j-1)
		t.set(j+i, j-1, 0)
	}
	if beta, _ := f.reflect(w, j, min(j+4, end), x); j > first {
		t.set(j, j-1, complex(beta, 0))
	}
}

// firstColumn returns a multiple of the top of (W − σ₁)·(W − σ₂)·e₁, where W begins at row j.
func (f *schurForm[R]) firstColumn(j int, pair shifts) (x [3]complex128) {
	m := f.t.corner(j)
	// One factor of each product is scaled to near 1.
	unit := perUnit(abs1(m.a-pair[1]) + abs1(m.c))
	c := scaled(m.c, unit)
	x[0] = mul(c, m.b) + mul(m.a-pair[0], scaled(m.a-pair[1], unit))
	x[1] = mul(c, (m.a-pair[0])+(m.d-pair[1]))
	x[2] = mul(c, f.t.at(j+2, j+1))
	for i := 0; i < len(x) && !f.t.isComplex(); i++ {
		x[i] = complex(real(x[i]), 0)
	}
	return x
}

// reflect applies to the window, above row bottom, the similarity whose reflection takes x to β·e₁ in the rows
// from j on. It reports whether that is other than the identity.
func (f *schurForm[R]) reflect(w window, j, bottom int, x [3]complex128) (beta float64, reflects bool) {
	beta, tau, factor := householder(x[0], absSquared(x[1])+absSquared(x[2]))
	if tau == 0 {
		return beta, false
	}
	v1, v2 := mul(x[1], factor), mul(x[2], factor)
	f.notes = append(f.notes, note[R]{column: R(pow2(f.s.precision)) + R(j-w.lo)})
	n, t := &f.notes[len(f.notes)-1], &f.t
	for i, z := range [...]complex128{v1, v2, tau, mul(tau, conj(v1)), mul(tau, conj(v2))} {
		n.re[i], n.im[i] = R(real(z)), R(imag(z))
	}
	rows, columns := t.data[t.start+j+j*t.colStep:], t.data[t.start+w.top+j*t.colStep:]
	if t.isComplex() {
		n.applyComplex(rows, 1, t.colStep, w.hi-j, t.imag, -1)
		n.applyComplex(columns, t.colStep, 1, bottom-w.top, t.imag, 1)
	} else {
		n.applyReal(rows, 1, t.colStep, w.hi-j)
		n.applyReal(columns, t.colStep, 1, bottom-w.top)
	}
	return beta, true
}

// applyReal reflects count triples, whose members and whose starts lie the given distances apart.
func (n *note[R]) applyReal(data []R, within, between, count int) {
	v1, v2, w0, w1, w2 := n.re[0], n.re[1], n.re[2], n.re[3], n.re[4]
	size := (count-1)*between + 1
	x, y, z := data[:size], data[within:][:size], data[2*within:][:size]
	for i := 0; uint(i) < uint(size); i += between {
		dot := x[i] + cross(v1, y[i], v2, z[i])
		x[i] -= product(dot, w0)
		y[i] -= product(dot, w1)
		z[i] -= product(dot, w2)
	}
}

// applyComplex takes the conjugate reflection if the sign is −1.
func (n *note[R]) applyComplex(data []R, within, between, count, imag int, sign R) {
	re, im := n.re, n.im
	for i := range im {
		im[i] *= sign
	}
	size := (count-1)*between + 1
	x, y, z := data[:size], data[within:][:size], data[2*within:][:size]
	xi, yi, zi := data[imag:][:size], data[imag+within:][:size], data[imag+2*within:][:size]
	for i := 0; uint(i) < uint(size); i += between {
		a := x[i] + (product(re[0], y[i]) - product(im[0], yi[i])) + (product(re[1], z[i]) - product(im[1], zi[i]))
		b := xi[i] + cross(re[0], yi[i], im[0], y[i]) + cross(re[1], zi[i], im[1], z[i])
		x[i] -= product(a, re[2]) - product(b, im[2])
		y[i] -= product(a, re[3]) - product(b, im[3])
		z[i] -= product(a, re[4]) - product(b, im[4])
		xi[i] -= cross(a, im[2], b, re[2])
		yi[i] -= cross(a, im[3], b, re[3])
		zi[i] -= cross(a, im[4], b, re[4])
	}
}

// spread applies the notes to what lies above the window and beside it, and to Z, and forgets them. Unless the
// form is whole, it stays within the rows from first up to end.
func (f *schurForm[R]) spread(w window, first, end int) {
	if len(f.notes) == 0 {
		return
	}
	s, n := f.s, f.t.rows
	if f.isWhole() {
		first, end = 0, n
		f.spreadToZ(w)
	}
	f.applyNotes(f.t.part(first-first%s.group(), w.top, w.lo, n))
	// Rows are reflected as the columns of their adjoint. Those that the rounding takes in come back unchanged.
	for j, rows := w.hi, s.wholeVectors(w.hi-w.lo); j < end; j += f.strip.rows {
		cols := s.wholeVectors(min(f.strip.rows, end-j))
		beside, strip := f.t.part(w.lo, w.lo+rows, j, j+cols), f.strip.part(0, cols, 0, rows)
		s.assignAdjoint(&strip, &beside)
		f.applyNotes(strip)
		s.assignAdjoint(&beside, &strip)
	}
	f.notes = f.notes[:0]
}

// spreadToZ applies the notes to Z. The kernel takes whole vectors and three columns, so where a tight Z ends before
// those do, it passes through the strip.
func (f *schurForm[R]) spreadToZ(w window) {
	s, z, direct := f.s, f.z.columns(w.lo, w.hi), f.z.rows
	if z.isTight {
		if direct &= -s.lanes; w.hi == f.z.cols {
			direct = 0
		}
	}
	f.applyNotes(z.part(0, direct, 0, z.cols))
	for i := direct; i < z.rows; i += f.strip.rows {
		rows := z.part(i, min(i+f.strip.rows, z.rows), 0, z.cols)
		strip := f.strip.part(0, rows.rows, 0, rows.cols)
		s.assign(strip, rows)
		f.applyNotes(strip)
		s.assign(rows, strip)
	}
}

// applyNotes multiplies a, which begins with the window's first column, by the reflections.
func (f *schurForm[R]) applyNotes(a matrix[R]) {
	s := f.s
	for i := 0; i < a.rows; i += f.strip.rows {
		s.bindBytes(reflectNotes, bytesOf(f.notes), 0, 0)
		s.bind(reflectMatrix, a.data, a.start+i, 0)
		s.launch(reflectNoted, s.lanes, min(f.strip.rows, a.rows-i), len(f.notes), a.colStep, a.imag)
	}
}

// wholeVectors rounds up for assignAdjoint.
func (s *solver[R]) wholeVectors(n int) int {
	unit := max(s.lanes, 4)
	return (n + unit - 1) & -unit
}

func (s *solver[R]) assignAdjoint(result, source *matrix[R]) {
	s.bind(adjointSource, source.data, source.start, source.colStep)
	s.bind(adjointResult, result.data, result.start, 1)
	s.launch(copyAdjoint, source.cols, source.rows, result.colStep, source.imag, result.imag)
}
