package algo

import "github.com/manymat/manymat/internal/tile"

// PreparedFactor is NewFactor for a caller that has kept the Divisor of each entry of the diagonal. The
// result cannot be Checked.
func PreparedFactor(k *tile.Kernel, a tile.Matrix, scale, reciprocal func(j tile.Index) tile.Scalar) Factor {
	return Factor{k: k, a: a, scale: scale, reciprocal: reciprocal}
}
