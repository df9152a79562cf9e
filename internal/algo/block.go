package algo

import "github.com/manymat/manymat/internal/tile"

// block is the part [a b; c d] of a matrix of the working size. Its eigenvalues are d + p ± √(p² + b·c),
// where p = (a − d)/2.
type block struct{ a, b, c, d tile.Scalar }

func blockAt(t tile.Array, j tile.Index) block {
	next := j.Plus(1)
	return block{t.At(j, j), t.At(j, next), t.At(next, j), t.At(next, next)}
}

func (m block) discriminant(k *tile.Kernel) (p, discriminant tile.Scalar) {
	p = m.a.Sub(m.d).Mul(k.Real(0.5))
	return p, m.b.Mul(m.c).AddMul(p, p)
}

// far returns p ± √(p² + b·c), with the sign that avoids cancellation. It does not apply to a pair.
func (m block) far(k *tile.Kernel) tile.Scalar {
	p, discriminant := m.discriminant(k)
	if !p.IsComplex() {
		return p.Add(withSignOf(k, p, root(k, discriminant.Abs())))
	}
	unit, perUnit := discriminant.Magnitude()
	square := discriminant.Real().Abs().AddMul(root(k, discriminant.Mul(perUnit).AbsSquared()), unit).Mul(k.Real(0.5))
	large := root(k, square)
	small := large.NonZero().Pick(discriminant.Imag().Mul(large.Add(large).ModerateReciprocal()), k.Real(0))
	r := discriminant.Real().Less(k.Real(0)).Pick(k.Complex(small, large), k.Complex(large, small))
	return p.Add(withSignOf(k, p.Conj().Mul(r).Real(), r))
}

// isPair reports whether the eigenvalues of a real block are complex.
func (m block) isPair(k *tile.Kernel) tile.Mask {
	_, discriminant := m.discriminant(k)
	return significant(k, discriminant.Neg().Mul(k.Real(0.5))) // with a margin for the squares of its root
}

// eigenvalues returns them so that the second is the nearer to d, or in a pair has the negative
// imaginary part.
func (m block) eigenvalues(k *tile.Kernel) (first, second tile.Scalar) {
	// The root in which the terms would cancel comes from the product of the two.
	far := m.far(k)
	near := significant(k, far.AbsSquared()).Pick(m.b.Mul(m.c).Mul(far.ModerateReciprocal()), k.Real(0))
	first, second = m.d.Add(far), m.d.Sub(near)
	if far.IsComplex() {
		return first, second
	}
	p, discriminant := m.discriminant(k)
	pair := k.Complex(m.d.Add(p), root(k, discriminant.Abs()))
	return m.isPair(k).Pick(pair, first), m.isPair(k).Pick(pair.Conj(), second)
}

// standard returns G·M·Gᵀ and the rotation G, where the real M becomes triangular or, for a pair,
// [a b; c a] with b·c < 0 (LAPACK's lanv2). A rotation keeps b − c, and the length of (p, (b + c)/2).
func (m block) standard(k *tile.Kernel, wanted tile.Mask) (block, rotation) {
	p, discriminant := m.discriminant(k)
	first, second := m.eigenvalues(k)
	mean, half := m.b.Add(m.c).Mul(k.Real(0.5)), m.b.Sub(m.c).Mul(k.Real(0.5))
	length := root(k, mean.Mul(mean).AddMul(p, p))
	large := withSignOf(k, mean, length.Add(half.Abs()))
	small := discriminant.Mul(large.ModerateReciprocal())
	largeAbove, isPair := withSignOf(k, mean, half).Positive(), m.isPair(k)

	g, _ := givens(k, isPair.Pick(length.Add(mean.Abs()), m.far(k)), isPair.Pick(withSignOf(k, mean, p.Neg()), m.c), wanted)
	return block{
		first.Real(), isPair.Pick(largeAbove.Pick(large, small), m.b.Sub(m.c)),
		isPair.Pick(largeAbove.Pick(small, large), k.Real(0)), second.Real(),
	}, g
}
