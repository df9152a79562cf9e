package algo

import "github.com/manymat/manymat/internal/tile"

// These algorithms are for direct kernels: they work in place, on LAPACK's packed forms of any size.

// Reflections is the Q of geqrf: Count reflections of Rows entries, in the columns of V.
type Reflections struct {
	V, Tau      tile.Operand
	Rows, Count tile.Index
	// Conjugate takes the complex conjugate of Q.
	Conjugate bool
}

// Apply overwrites the columns of b with Q·B, or with Qᴴ·B (LAPACK's unm2r).
func (q Reflections) Apply(k *tile.Kernel, b tile.Operand, cols tile.Index, adjoint bool) {
	zero := tile.At(0)
	k.Each(tile.Between(zero, cols), func(c tile.Index) {
		k.Each(tile.Between(zero, q.Count), func(j tile.Index) {
			if !adjoint {
				j = k.Difference(q.Count.Plus(-1), j)
			}
			v := vector(func(i tile.Index) tile.Scalar { return k.Equal(i, j).Pick(k.Element(1), q.V.At(i, j)) })
			if q.Conjugate {
				v = v.conj()
			}
			tau, rows := q.Tau.At(j, zero), tile.Between(j, q.Rows)
			if adjoint != q.Conjugate {
				tau = tau.Conj()
			}
			multiple := k.Total(rows, func(i tile.Index) tile.Scalar { return v(i).Conj().Mul(b.At(i, c)) }).Mul(tau)
			k.ForAll(rows, func(i tile.Index) { b.Set(i, c, b.At(i, c).SubMul(v(i), multiple)) })
		})
	})
}

// packedStep is a step of Gaussian elimination that keeps its multipliers, which are zero under a zero pivot.
type packedStep struct {
	swap        rowOperation
	pivot       tile.Scalar
	multipliers []tile.Scalar
}

// newPackedStep returns step j, which clears the column. If info is still 0 and the pivot is zero, info becomes j+1.
func newPackedStep(k *tile.Kernel, column []tile.Scalar, j tile.Index, info tile.IntVariable) packedStep {
	swap := largestFirst(column, k.Bool(false))
	pivot, below := swap(column)
	info.Set(pivot.NonZero().Or(k.Int(0).Less(info.Get())).PickInt(info.Get(), k.IntOf(j.Plus(1))))
	return packedStep{swap, pivot, quotients(below, pivot.NonZero().Pick(pivot, k.Real(1)))}
}

// apply returns what the step makes of a later column.
func (s packedStep) apply(column ...tile.Scalar) []tile.Scalar {
	top, rest := s.swap(column)
	return append([]tile.Scalar{top}, subtract(rest, s.multipliers, top)...)
}

// FactorBand overwrites a matrix of order n with its LU factors and stores their pivots, all as LAPACK's gbtrf does. It
// returns that routine's info.
func FactorBand(k *tile.Kernel, ab, pivots tile.Operand, n tile.Index, kl int, ku tile.Index) tile.Int {
	zero, diagonal, info := tile.At(0), ku.Plus(kl), k.NewIntVariable(k.Int(0))
	k.Each(tile.Between(zero, n), func(j tile.Index) {
		first := k.Difference(diagonal, k.Least(j, diagonal))
		k.ForAll(tile.Between(first, tile.At(kl)), func(i tile.Index) { ab.Set(i, j, k.Element(0)) })
	})
	k.Each(tile.Between(zero, n), func(j tile.Index) {
		// What lies under the last row counts as zero, and gets back what it held.
		inside := func(xs, others []tile.Scalar) []tile.Scalar {
			picked := make([]tile.Scalar, kl+1)
			for i := range picked {
				picked[i] = k.Less(j.Plus(i), n).Pick(xs[i], others[i])
			}
			return picked
		}
		zeros, numbers := make([]tile.Scalar, kl+1), make([]tile.Scalar, kl+1)
		for i := range zeros {
			zeros[i], numbers[i] = k.Real(0), k.Real(float64(i))
		}
		column := ab.Run(diagonal, j, kl+1)
		s := newPackedStep(k, inside(column, zeros), j, info)
		k.ForAll(tile.Between(tile.At(1), k.Least(diagonal.Plus(1), k.Difference(n, j))), func(t tile.Index) {
			top, c := k.Difference(diagonal, t), k.IntOf(j).Add(k.IntOf(t)).Index(0, tile.MaxLength)
			old := ab.Run(top, c, kl+1)
			ab.Set(top, c, inside(s.apply(old...), old)...)
		})
		k.Alone(func() {
			ab.Set(diagonal, j, inside(append([]tile.Scalar{s.pivot}, s.multipliers...), column)...)
			chosen, _ := s.swap(numbers)
			pivots.SetInt(j, chosen.WholeBelow(kl+1).Add(k.IntOf(j.Plus(1))))
		})
	})
	return info.Get()
}

// FactorTridiagonal overwrites the diagonals of a matrix of order n with those of its U, as LAPACK's gtsv does: dl gets
// the second one above d. It returns that routine's info. It needs one lane to a matrix.
func FactorTridiagonal(k *tile.Kernel, dl, d, du tile.Operand, n tile.Index) tile.Int {
	zero, last, info := tile.At(0), k.Difference(n, tile.At(1)), k.NewIntVariable(k.Int(0))
	// The row that is left from the step before has two entries.
	first, second := k.NewVariable(d.At(zero, zero)), k.NewVariable(k.Element(0))
	k.If(k.Less(zero, last), func() { second.Set(du.At(zero, zero)) })
	k.Each(tile.Between(zero, last), func(j tile.Index) {
		below, more := dl.At(j, zero), k.Less(j.Plus(1), last)
		s := newPackedStep(k, []tile.Scalar{first.Get(), below}, j, info)
		next := s.apply(second.Get(), d.At(j.Plus(1), zero))
		after := s.apply(k.Real(0), du.At(more.PickIndex(j.Plus(1), j), zero))
		d.Set(j, zero, s.pivot)
		du.Set(j, zero, next[0])
		dl.Set(j, zero, more.Pick(after[0], below))
		first.Set(next[1])
		second.Set(after[1])
	})
	d.Set(last, zero, newPackedStep(k, []tile.Scalar{first.Get()}, last, info).pivot)
	return info.Get()
}
