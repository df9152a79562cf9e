package spectrum

import (
	"math"

	"github.com/manymat/manymat/internal/status"
)

const (
	// exceptionalPeriod is how many sweeps without progress call for an exceptional shift.
	exceptionalPeriod = 10
	// patience is how many of them make an entry negligible beside the whole matrix, and not just beside its neighbours.
	patience = 30
)

// sweepLimit bounds the sweeps for a matrix of order n.
var sweepLimit = func(n int) int { return 30 * max(n, 10) }

// schurForm is Z·T·Zᴴ with a unitary Z, for a matrix of the working size. In the end a complex T is upper
// triangular, and a real T has a block [a b; c a] with b·c < 0 on its diagonal for each pair of complex eigenvalues.
type schurForm[R float] struct {
	s *solver[R]
	// If z is empty, only the diagonal blocks of t are kept up. That comes from newSquare, and z from there or from lodge.
	t, z matrix[R]

	notes []note[R]
	strip matrix[R]
}

// newSquare returns a matrix with the room around it that the kernels of a sweep need.
func (s *solver[R]) newSquare(n int, isComplex bool) matrix[R] {
	return s.newMatrix(n+mostGroup, n+mostGroup, isComplex).part(0, n, 0, n)
}

// newSchurForm starts from the matrix t, and a z that is zero or empty.
func (s *solver[R]) newSchurForm(t, z matrix[R]) *schurForm[R] {
	const stripRows, widestWindow = 128, 6*chainLength + 2*mostGroup
	return &schurForm[R]{s: s, t: t, z: z, strip: s.newMatrix(stripRows, widestWindow, t.isComplex())}
}

// triangularize overwrites a matrix of the working size with its T, and z, which is zero or empty, with its Z.
func (s *solver[R]) triangularize(a, z matrix[R]) *schurForm[R] {
	f := s.newSchurForm(a, z)
	s.hessenberg(f.t, f.z)
	if !f.iterate() {
		s.fail(status.NoConvergence, noStep)
	}
	return f
}

func (f *schurForm[R]) isWhole() bool { return f.z.cols > 0 }

// iterate runs the QR iteration on the Hessenberg matrix t (LAPACK's hseqr), and reports whether it converges.
func (f *schurForm[R]) iterate() bool {
	sweeps, stalled := sweepLimit(f.t.rows), 0
	for end := f.t.rows; end > 0; {
		first := f.split(end, stalled)
		if end-first <= 2 {
			if end-first == 2 {
				f.standardize(first)
			}
			end, stalled = first, 0
			continue
		}
		if sweeps--; sweeps < 0 {
			return false
		}
		switch stalled++; {
		case stalled%exceptionalPeriod == 0:
			f.sweep(first, end, []shifts{f.exceptionalShifts(first, end, stalled%(2*exceptionalPeriod) == 0)})
		case end-first < leastForEarlyDeflation:
			f.sweep(first, end, []shifts{f.usualShifts(end)})
		default:
			deflated, all := f.deflateEarly(first, end)
			if f.sweep(first, end-deflated, all); deflated > 0 {
				end, stalled = end-deflated, 0
			}
		}
	}
	return true
}

// split returns the first row of the unreduced block that goes up to end, and clears the entry before it.
func (f *schurForm[R]) split(end, stalled int) int {
	t, s := &f.t, f.s
	floor := s.negligible()
	if stalled >= patience {
		floor = pow2(s.working - s.precision)
	}
	// Within a cluster the shifts are no better than their rounding errors. So every fourth sweep
	// without progress doubles the tolerance, from ε/2 up to 8·ε.
	tolerance := pow2(min(stalled/4, 4) - s.precision - 1)
	below := abs1(t.at(end-1, end-1))
	for i := end - 1; i > 0; i-- {
		above := abs1(t.at(i-1, i-1))
		if x := abs1(t.at(i, i-1)); x <= floor || x <= tolerance*(above+below) {
			t.set(i, i-1, 0)
			return i
		}
		below = above
	}
	return 0
}

// usualShifts returns the eigenvalues of the last corner. Of two real ones it takes the nearer twice.
func (f *schurForm[R]) usualShifts(end int) shifts {
	first, second := f.t.corner(end - 2).eigenvalues(!f.t.isComplex())
	if !f.t.isComplex() && imag(first) == 0 {
		first = second
	}
	return shifts{first, second}
}

// exceptionalShifts, from each end of the block in turn, break the cycles of the usual ones.
func (f *schurForm[R]) exceptionalShifts(first, end int, fromStart bool) shifts {
	t, centre, top := &f.t, end-1, end-3
	if fromStart {
		centre, top = first, first
	}
	offset := scaled(complex(0.75, math.Sqrt(1-0.75*0.75)), abs1(t.at(top+1, top))+abs1(t.at(top+2, top+1)))
	if t.isComplex() {
		return shifts{t.at(centre, centre) + offset, t.at(centre, centre) + offset}
	}
	return shifts{t.at(centre, centre) + offset, t.at(centre, centre) + conj(offset)}
}

// standardize reflects the block of order 2 that starts in row j to a triangle, or to the form of a pair.
func (f *schurForm[R]) standardize(j int) {
	t, w := &f.t, f.newWindow(j, j+2)
	m := t.corner(j)
	if far := m.far(); t.isComplex() || imag(far) == 0 {
		first, second := m.eigenvalues(!t.isComplex())
		f.reflect(w, j, j+2, [3]complex128{far, m.c})
		m = corner{first, t.at(j, j+1), 0, second}
	} else {
		var x, y float64
		m, x, y = m.standard()
		sign := 1.0
		if _, reflects := f.reflect(w, j, j+2, [3]complex128{complex(x, 0), complex(y, 0)}); reflects {
			sign = -1 // It is the rotation with its second column negated.
		}
		rounded := func(z complex128) complex128 { return complex(sign*float64(unflushed(real(z), R(real(z)))), 0) }
		m.b, m.c = rounded(m.b), rounded(m.c)
	}
	t.set(j, j, m.a)
	t.set(j, j+1, m.b)
	t.set(j+1, j, m.c)
	t.set(j+1, j+1, m.d)
	f.spread(w, j, j+2)
}

// value returns the eigenvalue in row i of the finished form. The first of a pair has the positive imaginary part.
func (f *schurForm[R]) value(i int) complex128 {
	t := &f.t
	imaginary := func(j int) float64 { return math.Sqrt(abs1(t.at(j, j+1))) * math.Sqrt(abs1(t.at(j+1, j))) }
	switch {
	case f.startsPair(i):
		return complex(real(t.at(i, i)), imaginary(i))
	case f.startsPair(i - 1):
		return complex(real(t.at(i, i)), -imaginary(i-1))
	}
	return t.at(i, i)
}

func (f *schurForm[R]) startsPair(i int) bool { return i >= 0 && i+1 < f.t.rows && f.t.at(i+1, i) != 0 }
