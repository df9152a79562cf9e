package algo

import "github.com/manymat/manymat/internal/tile"

// This file has what the algorithms on arrays need from the BLAS.

// vector gives the entries of a column, a row or a formula.
type vector func(i tile.Index) tile.Scalar

func (v vector) conj() vector { return func(i tile.Index) tile.Scalar { return v(i).Conj() } }

// onward returns the span of the indices from i up to n.
func onward(i tile.Index, n int) tile.Span { return tile.Between(i, tile.At(n)) }

// assign overwrites the entries of y in a span.
func assign(k *tile.Kernel, y tile.Slice, s tile.Span, x vector) {
	k.ForAll(s, func(i tile.Index) { y.Set(i, x(i)) })
}

func constant(x tile.Scalar) vector { return func(tile.Index) tile.Scalar { return x } }

func same(x tile.Scalar) tile.Scalar { return x }

// transform replaces each element x of a by f(i, j, x).
func transform(k *tile.Kernel, a tile.Array, f func(i, j tile.Index, x tile.Scalar) tile.Scalar) {
	k.Pass(tile.Below(a.Cols), tile.Below(a.Rows), func(j tile.Index) func(tile.Index) {
		return func(i tile.Index) { a.Set(i, j, f(i, j, a.At(i, j))) }
	})
}

// copyOf returns a new array with f of each element of a.
func copyOf(k *tile.Kernel, a tile.Array, f func(tile.Scalar) tile.Scalar) tile.Array {
	b := k.NewArray(a.Rows, a.Cols)
	k.Pass(tile.Below(a.Cols), tile.Below(a.Rows), func(j tile.Index) func(tile.Index) {
		return func(i tile.Index) { b.Set(i, j, f(a.At(i, j))) }
	})
	return b
}

// multiply overwrites y with A·x, for a part of a (gemv).
func multiply(k *tile.Kernel, y tile.Slice, a tile.Array, rows, cols tile.Span, x vector) {
	assign(k, y, rows, constant(k.Element(0)))
	k.Pass(cols, rows, func(j tile.Index) func(tile.Index) {
		weight := x(j)
		return func(i tile.Index) { y.Set(i, y.At(i).AddMul(a.At(i, j), weight)) }
	})
}

// exchange swaps columns p and q.
func exchange(k *tile.Kernel, a tile.Array, p, q tile.Index) {
	k.ForAll(tile.Below(a.Rows), func(i tile.Index) {
		x, y := a.At(i, p), a.At(i, q)
		a.Set(i, p, y)
		a.Set(i, q, x)
	})
}

// mirror makes a Hermitian, from its lower triangle.
func mirror(k *tile.Kernel, a tile.Array) {
	k.Each(tile.Below(a.Cols), func(j tile.Index) {
		assign(k, a.T().Column(j), onward(j.Plus(1), a.Rows), vector(a.Column(j).At).conj())
	})
	if diagonal := a.Diagonal(0); k.DType.IsComplex() {
		assign(k, diagonal, tile.Below(a.Rows), func(i tile.Index) tile.Scalar { return diagonal.At(i).Real() })
	}
}
