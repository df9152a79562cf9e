package algo

import "github.com/manymat/manymat/internal/tile"

// Householder returns the reflection H = I − τ·v·vᴴ for which Hᴴ·x is β·e₁ with a real β (LAPACK's larfg),
// given the first entry of x and the sum of the squares of the others. The first entry of v is 1, and
// the others are those of x times the factor. If x is β·e₁ already, H is exactly the identity.
func Householder(k *tile.Kernel, first, squares tile.Scalar) (beta, tau, factor tile.Scalar) {
	re, zero := first.Real(), k.Real(0)
	if squares = squares.AddMul(first.Imag(), first.Imag()); squares.IsZero() {
		return re, zero, zero
	}
	beta = withSignOf(k, re, squares.AddMul(re, re).ModerateRoot()).Neg()
	tau, factor = k.Real(1).SubMul(first, beta.ModerateReciprocal()), first.Sub(beta).ModerateReciprocal()
	reflects := significant(k, squares)
	return reflects.Pick(beta, re), reflects.Pick(tau, zero), reflects.Pick(factor, zero)
}

// reflection is I − τ·v·vᴴ, where v is zero outside a span.
type reflection struct {
	v    vector
	span tile.Span
	tau  tile.Scalar
}

func (h reflection) conj() reflection { return reflection{h.v.conj(), h.span, h.tau.Conj()} }

func (h reflection) transposed() reflection { return reflection{h.v.conj(), h.span, h.tau} }

// reduction clears the columns of a matrix from some way below the diagonal down, by reflections that
// it keeps in their place.
type reduction struct {
	k     *tile.Kernel
	a     tile.Array
	below int
	// Column j becomes beta[j] in row j+below, and zeros under that.
	beta, tau tile.Slice
	work      tile.Slice
}

func newReduction(k *tile.Kernel, a tile.Array, below int, beta, work tile.Slice) reduction {
	return reduction{k, a, below, beta, k.NewSlice(k.DType, min(a.Rows, a.Cols)), work}
}

// reflection returns the one that cleared column j.
func (r reduction) reflection(j tile.Index) reflection {
	return reflection{r.a.Column(j).At, onward(j.Plus(r.below), r.a.Rows), r.tau.At(j)}
}

// clear finds and returns the reflection for column j.
func (r reduction) clear(j tile.Index) reflection {
	k, x, head := r.k, r.a.Column(j), j.Plus(r.below)
	tail := onward(head.Plus(1), x.Len())
	squares := k.Fold(tail, k.Real(0), func(i tile.Index, sum tile.Scalar) tile.Scalar { return sum.Add(x.At(i).AbsSquared()) })
	beta, tau, factor := Householder(k, x.At(head), squares)
	assign(k, x, tail, func(i tile.Index) tile.Scalar { return x.At(i).Mul(factor) })
	k.Alone(func() {
		x.Set(head, k.Element(1))
		r.beta.Set(j, beta)
		r.tau.Set(j, tau)
	})
	return r.reflection(j)
}

// reflect multiplies some rows of a by h from the right (LAPACK's larf).
func (r reduction) reflect(a tile.Array, rows tile.Span, h reflection) {
	if h.tau.IsZero() {
		return
	}
	multiply(r.k, r.work, a, rows, h.span, h.v)
	r.k.Pass(h.span, rows, func(j tile.Index) func(tile.Index) {
		weight := h.v(j).Conj().Mul(h.tau)
		return func(i tile.Index) { a.Set(i, j, a.At(i, j).SubMul(r.work.At(i), weight)) }
	})
}

// clearAndReflect clears column j, multiplies the later columns by Hᴴ, and returns H.
func (r reduction) clearAndReflect(j tile.Index) reflection {
	h := r.clear(j)
	r.reflect(r.a.T(), onward(j.Plus(1), r.a.Cols), h.conj())
	return h
}

// accumulate overwrites q with the first columns of the product of the reflections (LAPACK's ung2r).
// It may be the matrix that holds them.
func (r reduction) accumulate(q tile.Array) {
	k := r.k
	unit := func(j tile.Index) vector {
		return func(i tile.Index) tile.Scalar { return k.Equal(i, j).Pick(k.Element(1), k.Element(0)) }
	}
	k.EachBack(q.Cols-r.below, func(j tile.Index) {
		h, head := r.reflection(j), j.Plus(r.below)
		later := onward(head.Plus(1), q.Cols)
		assign(k, q.T().Column(head), later, constant(k.Element(0)))
		r.reflect(q.T(), later, h.transposed())
		assign(k, q.Column(head), h.span, func(i tile.Index) tile.Scalar { return unit(head)(i).SubMul(h.tau, h.v(i)) })
	})
	if first := tile.At(0); r.below > 0 {
		assign(k, q.Column(first), tile.Below(q.Rows), unit(first))
		assign(k, q.T().Column(first), tile.Below(q.Cols), unit(first))
	}
}
