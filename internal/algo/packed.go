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
			q.reflect(k, j, b, c, adjoint)
		})
	})
}

// reflect multiplies column c of b by reflection j, or by its adjoint.
func (q Reflections) reflect(k *tile.Kernel, j tile.Index, b tile.Operand, c tile.Index, adjoint bool) {
	v := vector(func(i tile.Index) tile.Scalar { return k.Equal(i, j).Pick(k.Element(1), q.V.At(i, j)) })
	if q.Conjugate {
		v = v.conj()
	}
	tau, rows := q.Tau.At(j, tile.At(0)), tile.Between(j, q.Rows)
	if adjoint != q.Conjugate {
		tau = tau.Conj()
	}
	multiple := k.Total(rows, func(i tile.Index) tile.Scalar { return v(i).Conj().Mul(b.At(i, c)) }).Mul(tau)
	k.ForAll(rows, func(i tile.Index) { b.Set(i, c, b.At(i, c).SubMul(v(i), multiple)) })
}

// Find turns the orthonormal columns in V into the reflections of their QR factorization. Those need no scaling.
func (q Reflections) Find(k *tile.Kernel) {
	k.Each(tile.Between(tile.At(0), q.Count), func(j tile.Index) {
		tail := tile.Between(j.Plus(1), q.Rows)
		squares := k.Total(tail, func(i tile.Index) tile.Scalar { return q.V.At(i, j).AbsSquared() }).Real()
		_, tau, factor := Householder(k, q.V.At(j, j), squares)
		k.ForAll(tail, func(i tile.Index) { q.V.Set(i, j, q.V.At(i, j).Mul(factor)) })
		k.Alone(func() { q.Tau.Set(j, tile.At(0), tau) })
		k.Each(tile.Between(j.Plus(1), q.Count), func(c tile.Index) { q.reflect(k, j, q.V, c, true) })
	})
}

// UpperBand is a triangular matrix of order N, with Width diagonals above the main one. At gives its elements.
type UpperBand struct {
	At       func(i, j tile.Index) tile.Scalar
	N, Width tile.Index
}

// Solve overwrites the first rows of the columns of b with U⁻¹·B, or with U⁻ᵀ·B (LAPACK's tbsv).
func (u UpperBand) Solve(k *tile.Kernel, b tile.Operand, cols tile.Index, transposed bool) {
	zero := tile.At(0)
	k.Each(tile.Between(zero, cols), func(c tile.Index) {
		k.Each(tile.Between(zero, u.N), func(j tile.Index) {
			rows := tile.Between(j, k.Least(u.N, k.Sum(j, u.Width).Plus(1)))
			column := func(i tile.Index) tile.Scalar { return u.At(j, i) }
			if !transposed {
				j = k.Difference(u.N.Plus(-1), j)
				rows = tile.Between(k.Difference(j, k.Least(j, u.Width)), j.Plus(1))
				column = func(i tile.Index) tile.Scalar { return u.At(i, j) }
			}
			x := column(j).Divider()(b.At(j, c))
			k.ForAll(rows, func(i tile.Index) { b.Set(i, c, k.Equal(i, j).Pick(x, b.At(i, c).SubMul(column(i), x))) })
		})
	})
}

// FirstZero returns the position, from 1, of the first zero on the diagonal, or 0 if there is none.
func (u UpperBand) FirstZero(k *tile.Kernel) tile.Int {
	info := k.NewIntVariable(k.Int(0))
	k.Each(tile.Between(tile.At(0), u.N), func(j tile.Index) { noteZero(k, info, u.At(j, j), j) })
	return info.Get()
}

// noteZero makes info j+1 if it is still 0 and the pivot is zero.
func noteZero(k *tile.Kernel, info tile.IntVariable, pivot tile.Scalar, j tile.Index) {
	info.Set(pivot.NonZero().Or(k.Int(0).Less(info.Get())).PickInt(info.Get(), k.IntOf(j.Plus(1))))
}

// Carried is the columns to which an elimination also applies its steps. They have a spare row for each diagonal below
// the main one. The zero value has none.
type Carried struct {
	B    *tile.Operand
	Cols tile.Index
}

func (c Carried) apply(k *tile.Kernel, s packedStep, j tile.Index) {
	if c.B != nil {
		k.ForAll(tile.Between(tile.At(0), c.Cols), func(col tile.Index) {
			c.B.Set(j, col, s.apply(c.B.Run(j, col, len(s.multipliers)+1)...)...)
		})
	}
}

// packedStep is a step of Gaussian elimination that keeps its multipliers, which are zero under a zero pivot.
type packedStep struct {
	swap        rowOperation
	pivot       tile.Scalar
	multipliers []tile.Scalar
}

// newPackedStep returns step j, which clears the column, and notes a zero pivot in info.
func newPackedStep(k *tile.Kernel, column []tile.Scalar, j tile.Index, info tile.IntVariable) packedStep {
	swap := largestFirst(column, k.Bool(false))
	pivot, below := swap(column)
	noteZero(k, info, pivot, j)
	return packedStep{swap, pivot, quotients(below, pivot.NonZero().Pick(pivot, k.Real(1)))}
}

// apply returns what the step makes of a later column.
func (s packedStep) apply(column ...tile.Scalar) []tile.Scalar {
	top, rest := s.swap(column)
	return append([]tile.Scalar{top}, subtract(rest, s.multipliers, top)...)
}

// FactorBand overwrites a matrix of order n with its LU factors and stores their pivots, all as LAPACK's gbtrf does. It
// returns that routine's info.
func FactorBand(k *tile.Kernel, ab, pivots tile.Operand, n tile.Index, kl int, ku tile.Index, sides Carried) tile.Int {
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
			top, c := k.Difference(diagonal, t), k.Sum(j, t)
			old := ab.Run(top, c, kl+1)
			ab.Set(top, c, inside(s.apply(old...), old)...)
		})
		sides.apply(k, s, j)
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
func FactorTridiagonal(k *tile.Kernel, dl, d, du tile.Operand, n tile.Index, sides Carried) tile.Int {
	zero, last, info := tile.At(0), k.Difference(n, tile.At(1)), k.NewIntVariable(k.Int(0))
	// The row that is left from the step before has two entries.
	first, second := k.NewVariable(d.At(zero, zero)), k.NewVariable(k.Element(0))
	k.If(k.Less(zero, last), func() { second.Set(du.At(zero, zero)) })
	k.Each(tile.Between(zero, last), func(j tile.Index) {
		below, more := dl.At(j, zero), k.Less(j.Plus(1), last)
		s := newPackedStep(k, []tile.Scalar{first.Get(), below}, j, info)
		next := s.apply(second.Get(), d.At(j.Plus(1), zero))
		after := s.apply(k.Real(0), du.At(more.PickIndex(j.Plus(1), j), zero))
		sides.apply(k, s, j)
		d.Set(j, zero, s.pivot)
		du.Set(j, zero, next[0])
		dl.Set(j, zero, more.Pick(after[0], below))
		first.Set(next[1])
		second.Set(after[1])
	})
	d.Set(last, zero, newPackedStep(k, []tile.Scalar{first.Get()}, last, info).pivot)
	return info.Get()
}
