package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// ordering returns the place that the value in position j of a sorted list came from.
type ordering func(j tile.Index) tile.Index

// sorted orders n values by their keys, the first that differs deciding. Equal values keep their order.
func sorted(k *tile.Kernel, n int, keys ...vector) ordering {
	precedes := func(xs, ys []tile.Scalar, ifEqual tile.Mask) tile.Mask {
		for t := len(xs) - 1; t >= 0; t-- {
			ifEqual = xs[t].Less(ys[t]).Or(ifEqual.And(ys[t].Less(xs[t]).Not()))
		}
		return ifEqual
	}
	all := tile.Below(n)
	columns := make([]tile.Slice, len(keys))
	for t, key := range keys {
		columns[t] = k.NewSlice(k.DType.Real(), n)
		assign(k, columns[t], all, func(i tile.Index) tile.Scalar { return key(i).Max(k.Real(math.Inf(-1))) }) // never NaN
	}
	keysOf := func(i tile.Index) (xs []tile.Scalar) {
		for _, column := range columns {
			xs = append(xs, column.At(i))
		}
		return xs
	}
	sources := k.NewInts(n)
	k.ForAll(all, func(i tile.Index) {
		own, rank := keysOf(i), k.NewIntVariable(k.Int(0))
		k.Scan(all, func(j tile.Index) {
			rank.Set(precedes(keysOf(j), own, k.Less(j, i)).PickInt(rank.Get().Plus(1), rank.Get()))
		})
		sources.Set(rank.Get().Index(0, n-1), k.IntOf(i))
	})
	return func(j tile.Index) tile.Index { return sources.At(j).Index(0, n-1) }
}

// values returns the entries of v in this order.
func (o ordering) values(v vector) vector { return func(j tile.Index) tile.Scalar { return v(o(j)) } }

// columns returns the columns in this order.
func (o ordering) columns(x tile.Columns) tile.Columns {
	return func(j tile.Index) func(tile.Index) tile.Scalar { return x(o(j)) }
}
