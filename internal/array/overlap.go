package array

// Region is a layout at a place in memory.
type Region struct {
	Layout
	Addr     uint64 // of element (0, 0, 0)
	ElemSize int
}

// Overlaps reports whether r and s share a byte. It tells interleaved regions apart, such as two
// blocks of the same matrices. Strides so irregular that the search is cut short count as overlapping.
func (r *Region) Overlaps(s *Region) bool {
	if r.IsEmpty() || s.IsEmpty() {
		return false
	}
	distance := int(s.Addr - r.Addr)
	rLow, rHigh := r.Span()
	sLow, sHigh := s.Span()
	if rHigh*r.ElemSize <= distance+sLow*s.ElemSize || distance+sHigh*s.ElemSize <= rLow*r.ElemSize {
		return false
	}
	var e equation
	for _, a := range r.axes() {
		e.add(a.stride*r.ElemSize, 0, a.size-1)
	}
	for _, a := range s.axes() {
		e.add(-a.stride*s.ElemSize, 0, a.size-1)
	}
	return e.reaches(distance-r.ElemSize+1, distance+s.ElemSize-1)
}

// OverlapsItself reports whether two elements share a place, with the same caveat as Region.Overlaps.
func (l Layout) OverlapsItself() bool {
	if l.IsEmpty() || l.hasColumnsInOrder() || l.IsRowMajor() {
		return false
	}
	// The indices of two such elements first differ on some axis.
	axes := l.axes()
	for i, first := range axes {
		if first.size == 1 {
			continue
		}
		var e equation
		e.add(first.stride, 1, first.size-1)
		for _, a := range axes[i+1:] {
			e.add(a.stride, 1-a.size, a.size-1)
		}
		if e.reaches(0, 0) {
			return true
		}
	}
	return false
}

// hasColumnsInOrder reports whether each column is contiguous and ends before the next begins, as in LAPACK's arrays.
func (l *Layout) hasColumnsInOrder() bool {
	return l.Row == 1 && (l.Cols == 1 || l.Col >= l.Rows) && (l.Count == 1 || l.Batch >= (l.Cols-1)*l.Col+l.Rows)
}

// An equation is base + Σ stride·x, over integers 0 ≤ x ≤ most, with distinct falling strides.
type equation struct {
	terms [6]term
	n     int
	base  int
	steps int
}

type term struct{ stride, most int }

const maxSearchSteps = 1 << 16

// add includes stride·x for low ≤ x ≤ high.
func (e *equation) add(stride, low, high int) {
	if stride < 0 {
		stride, low, high = -stride, -high, -low
	}
	e.base += stride * low
	if stride == 0 || low == high {
		return
	}
	i := 0
	for i < e.n && e.terms[i].stride > stride {
		i++
	}
	if i < e.n && e.terms[i].stride == stride {
		e.terms[i].most += high - low
		return
	}
	copy(e.terms[i+1:], e.terms[i:e.n])
	e.terms[i] = term{stride, high - low}
	e.n++
}

// reaches reports whether the sum can lie between low and high, inclusive.
func (e *equation) reaches(low, high int) bool { return e.search(0, low-e.base, high-e.base) }

func (e *equation) search(i, low, high int) bool {
	if high < 0 {
		return false
	}
	if low <= 0 {
		return true
	}
	if i == e.n {
		return false
	}
	t := e.terms[i]
	rest, divisor := 0, t.stride
	for _, u := range e.terms[i+1 : e.n] {
		rest += u.stride * u.most
		divisor = gcd(divisor, u.stride)
	}
	if high/divisor*divisor < low {
		return false
	}
	for x := min(t.most, high/t.stride); x >= 0 && x*t.stride+rest >= low; x-- {
		if e.steps++; e.steps > maxSearchSteps || e.search(i+1, low-x*t.stride, high-x*t.stride) {
			return true
		}
	}
	return false
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
