package algo

import "github.com/manymat/manymat/internal/tile"

// eigenvectors returns the right eigenvectors, not normalized (LAPACK's trevc). It overwrites t with its own,
// which are upper triangular, and z with their product. In a real matrix, the two columns of a pair hold
// the real and the imaginary part of the first one's vector.
func (f schurForm) eigenvectors() tile.Columns {
	k, n := f.k, f.t.Rows
	sums := f.backSubstitute()
	k.EachBack(n, func(j tile.Index) {
		multiply(k, sums, f.z, tile.Below(n), tile.Between(tile.At(0), j.Plus(1)), f.t.Column(j).At)
		assign(k, f.z.Column(j), tile.Below(n), sums.At)
	})
	return func(j tile.Index) func(tile.Index) tile.Scalar {
		join, isSecond := f.joiner(j)
		return func(i tile.Index) tile.Scalar {
			x := join(f.z.T().Column(i))
			return isSecond.Pick(x.Conj(), x)
		}
	}
}

// joiner returns the function that reads an entry of vector j from a row of the vectors as they are kept.
// For the second of a pair, it reads that of the first.
func (f schurForm) joiner(j tile.Index) (join func(row tile.Slice) tile.Scalar, isSecond tile.Mask) {
	k, n := f.k, f.t.Rows
	if k.DType.IsComplex() {
		return func(row tile.Slice) tile.Scalar { return row.At(j) }, k.Bool(false)
	}
	im, zero := f.values.At(j).Imag(), k.Real(0)
	other := im.Less(zero).PickIndex(k.Clamp(j.Plus(-1), 0, n-1), k.Clamp(j.Plus(1), 0, n-1))
	return func(row tile.Slice) tile.Scalar {
		x, y := row.At(j), im.NonZero().Pick(row.At(other), zero)
		return im.Less(zero).Pick(k.Complex(y, x), k.Complex(x, y))
	}, im.Less(zero)
}

// backSubstitute overwrites t with its eigenvectors, all at once and from the last row up. It returns a
// vector that it no longer needs.
func (f schurForm) backSubstitute() tile.Slice {
	k, t, n := f.k, f.t, f.t.Rows
	// The sums of this row, and of the row below. The second row of a block waits for the first.
	sums, waiting := k.NewSlice(k.DType, n), k.NewSlice(k.DType, n)
	assign(k, sums, tile.Below(n), constant(k.Element(0)))
	k.Alone(func() { t.Set(tile.At(n-1), tile.At(n-1), k.Element(1)) })
	k.EachBack(n-1, func(i tile.Index) {
		next, later := i.Plus(1), onward(i.Plus(1), n)
		if !k.DType.IsComplex() {
			assign(k, waiting, tile.Below(n), sums.At)
		}
		multiply(k, sums, t.T(), later, later, t.T().Column(i).At)
		d := f.divisor(i)
		k.ForAll(later, func(j tile.Index) {
			join, isSecond := f.joiner(j)
			value := f.values.At(j)
			if k.DType.IsComplex() {
				t.Set(i, j, d.divide(join(sums), d.value, value))
				f.tame(j, i, t.At(i, j).AbsMax())
				return
			}
			// Both columns of a pair solve for the first one's vector. In its own block that is (c, i·s).
			upper, lower := d.solve(join(sums), join(waiting), isSecond.Pick(value.Conj(), value))
			own := d.startsPair.And(k.Equal(j, next))
			upper, lower = own.Or(d.endsPair).Pick(k.Real(0), upper), own.Pick(k.Complex(k.Real(0), d.g.s), lower)
			t.Set(next, j, d.startsPair.Pick(isSecond.Pick(lower.Imag(), lower.Real()), t.At(next, j)))
			t.Set(i, j, isSecond.Pick(upper.Imag(), upper.Real()))
			f.tame(j, i, upper.AbsMax().Max(lower.AbsMax()))
		})
		k.Alone(func() {
			t.Set(i, i, d.g.c)
			t.Set(next, i, k.Element(0))
		})
	})
	return sums
}

// tame scales vector j down, from row i on, if its new entries have grown large.
func (f schurForm) tame(j, i tile.Index, size tile.Scalar) {
	k, column := f.k, f.t.Column(j)
	large := k.PowerOfTwo(6).Less(size)
	k.IfRarely(large, func() {
		_, scale := large.Pick(size, k.Real(1)).Magnitude()
		k.Scan(onward(i, column.Len()), func(row tile.Index) { column.Set(row, column.At(row).Mul(scale)) })
	})
}

// divisor is the diagonal block of T in some row. A block of order 2 is U·[μ β; 0 μ̄]·Uᴴ, with the unitary
// U = [c i·s; i·s c], and any other has U = I and β = 0.
type divisor struct {
	k                    *tile.Kernel
	value, beta          tile.Scalar
	g                    rotation
	startsPair, endsPair tile.Mask
}

func (f schurForm) divisor(i tile.Index) divisor {
	k, zero := f.k, f.k.Real(0)
	d := divisor{k: k, value: f.values.At(i), g: rotation{k.Real(1), zero}}
	if !k.DType.IsComplex() {
		m := blockAt(f.t, i)
		d.startsPair, d.endsPair, d.beta = d.value.Imag().Positive(), d.value.Imag().Less(zero), m.b.Add(m.c)
		d.g, _ = givens(k, m.b, d.value.Imag(), d.startsPair)
	}
	return d
}

// divide returns x/(λ − μ). It takes a smaller difference as the rounding error of λ, but at least as ε²
// times the largest element, so that even two divisions cannot overflow.
func (d divisor) divide(x, mu, lambda tile.Scalar) tile.Scalar {
	k := d.k
	epsilon, perUnit := k.PowerOfTwo(-k.Precision()), k.PowerOfTwo(-workingExponent(k))
	gap, least := lambda.Sub(mu).Mul(perUnit), lambda.Abs1().Mul(perUnit).Max(epsilon).Mul(epsilon)
	return x.Mul(perUnit).Mul(gap.Abs1().Less(least).Pick(least, gap).ModerateReciprocal())
}

// solve returns (λ − B)⁻¹·(x, y) for the real block B. If that has order 1, the second result is zero.
func (d divisor) solve(x, y, lambda tile.Scalar) (upper, lower tile.Scalar) {
	k := d.k
	mix := func(x, y, s tile.Scalar) (tile.Scalar, tile.Scalar) {
		is := k.Complex(k.Real(0), s)
		return x.Mul(d.g.c).AddMul(is, y), y.Mul(d.g.c).AddMul(is, x)
	}
	x, y = mix(x, d.startsPair.Pick(y, k.Real(0)), d.g.s.Neg())
	y = d.divide(y, d.value.Conj(), lambda)
	x = d.divide(x.AddMul(d.beta, y), d.value, lambda)
	return mix(x, y, d.g.s)
}
