package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// fails reports whether the residual of an eigenvector of a, which has order n, exceeds 8·n·ε·‖A‖₁.
func (s Spectrum) fails(k *tile.Kernel, a tile.Columns, n int) tile.Mask {
	all := tile.Below(n)
	measure := func(x tile.Columns, add func(sum, x tile.Scalar) tile.Scalar) tile.Scalar {
		return k.Audit(n, func(j tile.Index) tile.Scalar {
			column := x(j)
			return k.Fold(all, k.Real(0), func(i tile.Index, sum tile.Scalar) tile.Scalar { return add(sum, column(i)) })
		})
	}
	_, scale := measure(a, func(most, x tile.Scalar) tile.Scalar { return x.AbsMax().Max(most) }).Magnitude()
	norm := func(x tile.Columns, scale tile.Scalar) tile.Scalar {
		return measure(x, func(sum, x tile.Scalar) tile.Scalar { return sum.Add(x.Mul(scale).Abs1()) })
	}
	residual := func(vectors tile.Columns, element func(i, j tile.Index) tile.Scalar, of func(tile.Scalar) tile.Scalar) tile.Scalar {
		return norm(func(j tile.Index) func(tile.Index) tile.Scalar {
			x, value := vectors(j), of(s.Values(j)).Mul(scale)
			return func(i tile.Index) tile.Scalar {
				return k.Fold(all, x(i).Mul(value), func(c tile.Index, sum tile.Scalar) tile.Scalar {
					return sum.SubMul(of(element(i, c)).Mul(scale), x(c))
				})
			}
		}, k.Real(1))
	}
	worst := residual(s.Right, func(i, j tile.Index) tile.Scalar { return a(j)(i) }, same)
	if s.Left != nil {
		worst = worst.Max(residual(s.Left, func(i, j tile.Index) tile.Scalar { return a(i)(j) }, tile.Scalar.Conj))
	}
	return norm(a, scale).Mul(k.Real(math.Ldexp(float64(8*n), -k.Precision()))).Less(worst)
}
