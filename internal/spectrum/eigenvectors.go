package spectrum

import "math"

const (
	// substitutionBlock is about the number of rows of a back-substitution between two products.
	substitutionBlock = 24
	// vectorSlab is about the number of vectors that are found together.
	vectorSlab = 2 * substitutionBlock
)

// packed has eigenvectors in the columns of a matrix. In a real one, the two columns of a pair hold the real and the
// imaginary part of the first one's vector.
type packed[R float] struct {
	matrix[R]
	startsPair []bool
}

func (p *packed[R]) endsPair(j int) bool { return j > 0 && p.startsPair[j-1] }

// vector returns the one that starts in column j.
func (p *packed[R]) vector(j int) vector[R] {
	if p.startsPair[j] {
		return vector[R]{p.column(j).re, p.column(j + 1).re}
	}
	return p.column(j)
}

// eigenvectors overwrites Z with the right eigenvectors, not normalized, and returns them (LAPACK's trevc3). It begins with
// the last, since a vector needs no later column of Z than its own.
func (f *schurForm[R]) eigenvectors() packed[R] {
	s, n := f.s, f.t.rows
	all, b := packed[R]{f.z, make([]bool, n)}, &substitution[R]{f: f}
	for j := range n {
		all.startsPair[j] = f.startsPair(j)
	}
	for end := n; end > 0; {
		mark, first := s.mark(), f.blockStart(end, vectorSlab)
		x := packed[R]{s.newMatrix(end, end-first, f.t.isComplex()), all.startsPair[first:end]}
		b.solveSlab(&x, first)
		result := s.newMatrix(n, x.cols, x.isComplex())
		s.addProduct(result, 1, f.z.columns(0, end), x.matrix)
		for j := range x.cols {
			f.z.column(first + j).assign(result.column(j))
		}
		s.release(mark)
		end = first
	}
	return all
}

// blockStart returns the first row of a diagonal block that goes up to end, has about the given size and splits no pair.
func (f *schurForm[R]) blockStart(end, size int) int {
	top := max(0, end-size)
	if f.startsPair(top - 1) {
		top--
	}
	return top
}

// solveSlab overwrites x, which is zero, with the vectors of T from the given one on. Above the rows that are done, it has
// the right-hand sides for the others.
func (b *substitution[R]) solveSlab(x *packed[R], first int) {
	f := b.f
	for end := x.rows; end > 0; end = b.top {
		b.moveTo(f.blockStart(end, substitutionBlock), end)
		begun := max(b.top-first, 0)
		for j := begun; j < x.cols; j++ {
			if !x.endsPair(j) {
				b.solve(x.vector(j), first+j)
			}
		}
		f.s.poll()
		f.s.addProduct(x.part(0, b.top, begun, x.cols), 1, f.t.part(0, b.top, b.top, end), x.part(b.top, end, begun, x.cols))
	}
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

func (b *substitution[R]) moveTo(top, end int) {
	f := b.f
	b.top, b.divisors = top, b.divisors[:0]
	for j := range end - top {
		d := divisor{value: f.value(top + j), c: 1, isPair: f.startsPair(top + j)}
		if d.isPair {
			m := f.t.corner(top + j)
			unit := perUnit(max(abs1(m.b), imag(d.value)))
			x, y := real(m.b)*unit, imag(d.value)*unit
			d.beta, d.c, d.s = real(m.b+m.c), x/length(x, y), y/length(x, y)
		}
		b.divisors = append(b.divisors, d)
		for i := range j {
			b.t[j][i] = f.t.at(top+i, top+j)
		}
	}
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
