package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// units scales a Fit by powers of two. Part 0 is A with the ridge term, and the columns of B follow. A part is
// divided by 4^h, half on its elements and half on the roots of the weights, so that no product leaves the range.
type units struct {
	Fit
	k      *tile.Kernel
	parts  int
	halves tile.Ints // the h
}

// newUnits returns units that scale nothing.
func (p Fit) newUnits(k *tile.Kernel) units {
	_, sides := p.B.Dims()
	u := units{p, k, 1 + sides, k.NewInts(1 + sides)}
	k.ForAll(tile.Below(u.parts), func(part tile.Index) { u.halves.Set(part, k.Int(0)) })
	return u
}

// AnyRoot returns the root of a real of any size, and NaN if that is negative or not finite.
func AnyRoot(k *tile.Kernel, x tile.Scalar) tile.Scalar {
	root, _ := x.RootAndReciprocal()
	return x.Positive().Pick(root, x.NonZero().Pick(k.Real(math.NaN()), k.Real(0))).Tainted(x)
}

func (u units) weightRoot(row tile.Row) tile.Scalar {
	if u.Weights == nil {
		return u.k.Real(1)
	}
	return AnyRoot(u.k, row(*u.Weights, tile.At(0)))
}

func (u units) weightRoots(rows tile.Rows) vector {
	if u.Weights == nil {
		return constant(u.k.Real(1))
	}
	roots := u.k.NewSlice(u.k.DType.Real(), rows.Height)
	assign(u.k, roots, tile.Below(rows.Height), func(i tile.Index) tile.Scalar { return u.weightRoot(rows.Row(i)) })
	return roots.At
}

func (u units) factor(part tile.Index) tile.Scalar { return u.k.Int(0).Sub(u.halves.At(part)).Exp2() }

// scaled returns an element of a part, weighted and scaled.
func (u units) scaled(x, root tile.Scalar, part tile.Index) tile.Scalar {
	factor := u.factor(part)
	if u.Weights != nil {
		factor = root.NonZero().Pick(factor, root) // a row of no weight had no say in the units, and might overflow
	}
	return x.Mul(factor).Mul(root.Mul(factor))
}

// ridgeRoot returns the diagonal of the rows that stand for the ridge term.
func (u units) ridgeRoot() tile.Scalar {
	if u.Ridge.IsZero() {
		return u.Ridge
	}
	return u.scaled(AnyRoot(u.k, u.Ridge), u.k.Real(1), tile.At(0))
}

// apply weights and scales a block of A and B. Unless there has been a survey, the units are all 1.
func (u units) apply(block tile.Block, rows tile.Rows, surveyed tile.Mask) {
	k, roots := u.k, u.weightRoots(rows)
	k.IfRarely(surveyed.Or(k.Bool(u.Weights != nil)), func() {
		block.Map(func(i, j tile.Index, x tile.Scalar) tile.Scalar {
			return u.scaled(x, roots(i), k.Clamp(j.Plus(u.parts-block.Cols), 0, u.parts-1))
		})
	})
}

// survey reads all the operands, and flags them unless they are finite. Where it is wanted, it chooses units in which
// the largest element of each part is near 1.
func (u units) survey(wanted tile.Mask) {
	k := u.k
	none := k.Int(-4 * k.MaxExponent()) // the exponent of zero
	exponent := func(x tile.Scalar) tile.Int {
		k.CheckInputNumber(x)
		return x.NonZero().PickInt(ExactExponent(x), none)
	}
	choose := func(part tile.Index, from tile.Operand, cols tile.Span, least tile.Int) {
		e := k.MaxOverRows(from, least, func(row tile.Row) tile.Int {
			largest := k.NewIntVariable(none)
			k.Scan(cols, func(j tile.Index) { largest.Set(exponent(row(from, j)).Max(largest.Get())) })
			return largest.Get().Add(exponent(u.weightRoot(row)))
		})
		scales := wanted.And(none.Half().Less(e))
		k.Alone(func() { u.halves.Set(part, scales.PickInt(e.Half(), k.Int(0))) })
	}
	_, n := u.A.Dims()
	choose(tile.At(0), u.A, tile.Below(n), exponent(AnyRoot(k, u.Ridge)))
	k.Each(tile.Below(u.parts-1), func(j tile.Index) { choose(j.Plus(1), u.B, tile.Between(j, j.Plus(1)), none) })
}

// solution takes the scaling out of the answer.
func (u units) solution(x tile.Array, residuals vector, rank tile.Int) Solution {
	k := u.k
	twice := func(e tile.Int) tile.Int { return e.Add(e) }
	return Solution{
		X: func(j tile.Index) func(tile.Index) tile.Scalar {
			unscale := restore(k, twice(u.halves.At(j.Plus(1)).Sub(u.halves.At(tile.At(0)))))
			return func(i tile.Index) tile.Scalar { return unscale(x.At(i, j)) }
		},
		Residual: func(j tile.Index) tile.Scalar { return restore(k, twice(twice(u.halves.At(j.Plus(1)))))(residuals(j)) },
		Rank:     rank,
	}
}
