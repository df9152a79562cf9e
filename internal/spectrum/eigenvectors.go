package spectrum

import "math"

// substitutionBlock is about the number of rows of a back-substitution between two products.
const substitutionBlock = 24

// eigenvectors returns the right eigenvectors, not normalized (LAPACK's trevc3). In a real matrix, the two columns
// of a pair hold the real and the imaginary part of the first one's vector.
func (f *schurForm[R]) eigenvectors() matrix[R] {
	s, n := f.s, f.t.rows
	result := s.newLike(f.t)
	defer s.release(s.mark())

	// Above the rows that are done, x has the right-hand sides for the others.
	x := s.newLike(f.t)
	for end := n; end > 0; {
		top := max(0, end-substitutionBlock)
		if f.startsPair(top - 1) {
			top--
		}
		b := f.newSubstitution(top, end)
		for j := top; j < n; j++ {
			s.poll()
			if !f.startsPair(j - 1) {
				b.solve(f.vectorOf(&x, j), j)
			}
		}
		s.addProduct(x.part(0, top, top, n), 1, f.t.part(0, top, top, end), x.part(top, end, top, n))
		end = top
	}
	const strip = 96
	for j := 0; j < n; j += strip {
		end := min(j+strip, n)
		rows := min(end+1, n)
		s.addProduct(result.columns(j, end), 1, f.z.columns(0, rows), x.part(0, rows, j, end))
	}
	return result
}

// vectorOf returns the vector that starts in column j of x.
func (f *schurForm[R]) vectorOf(x *matrix[R], j int) vector[R] {
	if f.startsPair(j) {
		return vector[R]{x.column(j).re, x.column(j + 1).re}
	}
	return x.column(j)
}

// substitution solves with the diagonal block of T that starts in row top.
type substitution[R float] struct {
	f        *schurForm[R]
	top      int
	t        [substitutionBlock + 1][substitutionBlock + 1]complex128 // by column
	divisors []divisor
}

// divisor is the diagonal block of T that starts in some row. One of order 2 is U·[μ β; 0 μ̄]·Uᴴ, with the unitary
// U = [c i·s; i·s c]. Any other has s = 0.
type divisor struct {
	value      complex128
	beta, c, s float64
	isPair     bool
}

func (f *schurForm[R]) newSubstitution(top, end int) *substitution[R] {
	b := &substitution[R]{f: f, top: top, divisors: make([]divisor, end-top)}
	for j := range b.divisors {
		d := divisor{value: f.value(top + j), c: 1, isPair: f.startsPair(top + j)}
		if d.isPair {
			m := f.t.corner(top + j)
			unit := perUnit(max(abs1(m.b), imag(d.value)))
			x, y := real(m.b)*unit, imag(d.value)*unit
			d.beta, d.c, d.s = real(m.b+m.c), x/length(x, y), y/length(x, y)
		}
		b.divisors[j] = d
		for i := range j {
			b.t[j][i] = f.t.at(top+i, top+j)
		}
	}
	return b
}

// solve finds the block's entries of the vector for the value in row j, and scales the vector down if they grow.
func (b *substitution[R]) solve(v vector[R], j int) {
	var buffer [substitutionBlock + 1]complex128
	x := buffer[:min(len(b.divisors), j-b.top)]
	for i := range x {
		x[i] = v.at(b.top + i)
	}
	// A smaller difference than the rounding error of λ is taken as that, but at least as ε² times the largest
	// element, so that even two divisions cannot overflow.
	s, lambda, scale := b.f.s, b.f.value(j), 1.0
	least := max(abs1(lambda), pow2(s.working-s.precision)) * s.epsilon()
	divide := func(x, mu complex128) complex128 {
		if abs1(lambda-mu) < least {
			return scaled(x, 1/least)
		}
		return mul(x, reciprocal(lambda-mu))
	}
	eliminate := func(column, rows int) {
		for i, t := range b.t[column][:rows] {
			x[i] += mul(t, x[column])
		}
	}

	open := len(x)
	if open < len(b.divisors) {
		d := b.divisors[open]
		x = append(x, complex(d.c, 0))
		if eliminate(open, open); d.isPair {
			x = append(x, complex(0, d.s))
			eliminate(open+1, open)
		}
	}
	for open > 0 {
		last := open - 1
		if open--; open > 0 && b.divisors[open-1].isPair {
			open--
			d := b.divisors[open]
			upper, lower := d.mix(x[open], x[last], -d.s)
			lower = divide(lower, conj(d.value))
			x[open], x[last] = d.mix(divide(upper+scaled(lower, d.beta), d.value), lower, d.s)
		} else {
			x[open] = divide(x[open], b.divisors[open].value)
		}
		if size := math.Max(abs1(x[open]), abs1(x[last])); size > 0x1p6 {
			unit := perUnit(size)
			for i := range x {
				x[i] = scaled(x[i], unit)
			}
			scale *= unit
		}
		for column := open; column <= last; column++ {
			eliminate(column, open)
		}
	}
	if scale != 1 {
		v.assignScaled(complex(scale, 0), v)
	}
	for i, z := range x {
		v.set(b.top+i, z)
	}
}

// mix multiplies (x, y) by U, or with the negated s by Uᴴ.
func (d divisor) mix(x, y complex128, s float64) (complex128, complex128) {
	return scaled(x, d.c) + mul(complex(0, s), y), scaled(y, d.c) + mul(complex(0, s), x)
}

// adjoint returns a copy that is the form of Aᴴ, with the eigenvalues in the opposite order.
func (f *schurForm[R]) adjoint() *schurForm[R] {
	return &schurForm[R]{s: f.s, t: f.s.clone(f.t.flipped()), z: f.s.clone(f.z.backward())}
}
