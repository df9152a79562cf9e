package algo

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// length says what is known about the length of vectors, and what is to become of it.
type length int

const (
	hasUnit  length = iota // it is 1
	keepAny                // it may be far from 1, and stays
	makeUnit               // it may be far from 1, and becomes 1
)

// orient multiplies each of the n vectors of x, which have the given type and rows, by the number that
// makes its first entry of largest modulus real and positive. It returns the vectors and those numbers.
func orient(k *tile.Kernel, x tile.Columns, t array.DType, rows, n int, l length) (tile.Columns, vector) {
	factors, leaders := k.NewSlice(t, n), k.NewInts(n)
	k.ForAll(tile.Below(n), func(j tile.Index) {
		column, scale, zero := x(j), k.Real(1), k.Real(0)
		if l != hasUnit {
			_, scale = k.Fold(tile.Below(rows), zero, func(i tile.Index, largest tile.Scalar) tile.Scalar {
				return column(i).AbsMax().Max(largest)
			}).Magnitude()
		}
		leader, entry := k.NewIntVariable(k.Int(0)), k.NewVariable(column(tile.At(0)).Mul(scale))
		most, squares := k.NewVariable(entry.Get().AbsSquared()), k.NewVariable(entry.Get().AbsSquared())
		k.Scan(onward(tile.At(1), rows), func(i tile.Index) {
			y := column(i).Mul(scale)
			leads := most.Get().Less(y.AbsSquared())
			leader.Set(leads.PickInt(k.IntOf(i), leader.Get()))
			entry.Set(leads.Pick(y, entry.Get()))
			most.Set(leads.Pick(y.AbsSquared(), most.Get()))
			squares.Set(squares.Get().Add(y.AbsSquared()))
		})
		factor := withSignOf(k, entry.Get(), k.Real(1))
		if t.IsComplex() {
			factor = entry.Get().Conj().Mul(most.Get().ModerateRoot().ModerateReciprocal())
			leaders.Set(j, leader.Get())
		}
		if l == makeUnit {
			factor = factor.Mul(squares.Get().ModerateRoot().ModerateReciprocal()).Mul(scale)
		}
		factors.Set(j, factor)
	})
	return func(j tile.Index) func(tile.Index) tile.Scalar {
		column, factor := x(j), factors.At(j)
		if !t.IsComplex() {
			return func(i tile.Index) tile.Scalar { return column(i).Mul(factor) }
		}
		leader := leaders.At(j)
		return func(i tile.Index) tile.Scalar {
			y := column(i).Mul(factor)
			return k.IntOf(i).Equals(leader).Pick(y.Real(), y)
		}
	}, factors.At
}
