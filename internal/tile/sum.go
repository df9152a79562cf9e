package tile

import (
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// Sum is a matrix that was summed from the outer products of the columns of Series. Every plan starts each element at
// zero and adds its terms in order, so all but those for tensor cores give the same bits.
type Sum struct {
	Matrix
	sums sums
}

// sums is a home that can be summed into.
type sums interface {
	home
	// eachElement replaces every element by f of it. Lanes outside held have no such element.
	eachElement(f func(i, j Index, held Mask, x Scalar) Scalar)
	// eachDiagonal replaces every element of the diagonal by f of it.
	eachDiagonal(f func(Scalar) Scalar)
	// merge replaces every element x by f(x, y), where y is the operand's.
	merge(from Operand, f func(x, y Scalar) Scalar)
	// own returns an element that eachElement has named to this lane.
	own(i, j Index) Scalar
}

// terms describes a sum of outer products.
type terms struct {
	left, right Series
	// gram says that right is the conjugate of left. Then only the lower triangle is summed.
	gram bool
	// target, if the sum is only to be stored, is where. It may then lie over the lanes as suits that.
	target *Operand
}

func (t terms) triangle() Triangle {
	if t.gram {
		return Lower
	}
	return Both
}

// Cut takes an operand of a product's shape down to a part of the product.
type Cut func(Operand) Operand

// Product calls use with each part of A·Bᵀ, laid out to be stored in the target and to Merge the given operands.
// A part cannot be factored.
func (k *Kernel) Product(a, b Series, target Operand, merged []Operand, use func(Sum, Cut)) {
	if t := (terms{left: a, right: b, target: &target}); k.runsAlong(t, merged) {
		k.eachLineTile(t, func(s sums) { use(Sum{k.matrix(s, target, General), s}, func(o Operand) Operand { return o }) })
		return
	}
	parts, inUse := max(k.Plan.Parts, 1), k.private
	height := roundUp((target.rows+parts-1)/parts, k.Plan.Rows)
	for first := 0; first < target.rows; first += height {
		cut := func(o Operand) Operand {
			if height < o.rows {
				o.firstRow, o.rows, o.storage.Packing = first, min(height, o.rows-first), min(o.storage.Packing, Lines)
			}
			return o
		}
		left, band := a, cut(target)
		left.Operand = cut(a.Operand)
		s := k.sumTerms(terms{left: left, right: b, target: &band})
		use(Sum{k.matrix(s, band, General), s}, cut)
		k.private = inUse
	}
}

// Gram returns the lower triangle of A·Aᴴ. It can be factored unless the plan is for tensor cores.
func (k *Kernel) Gram(a Series) Sum {
	s := k.sumTerms(terms{left: a, right: a.Conj(true), gram: true})
	return Sum{k.matrix(s, Operand{rows: a.rows, cols: a.rows}, Hermitian), s}
}

// MapDiagonal replaces every element x of the diagonal by f(x).
func (s Sum) MapDiagonal(f func(Scalar) Scalar) { s.sums.eachDiagonal(f) }

// Merge replaces every element x by f(x, y), where y is the matching element of an operand.
func (s Sum) Merge(from Operand, f func(x, y Scalar) Scalar) { s.sums.merge(from, f) }

func (k *Kernel) sumTerms(t terms) sums {
	whole := t.left.all()
	if !t.left.long {
		return k.sumStretch(t, whole)
	}
	total := k.sumStretch(t, stretch{whole.from, whole.from})
	k.b.For(whole.from.v, whole.to.v, BlockColumns, func(first ir.Value) {
		inUse, from := k.private, Int{k, first}
		part := k.sumStretch(t, stretch{from, from.Plus(BlockColumns).Min(whole.to)})
		total.eachElement(func(i, j Index, _ Mask, x Scalar) Scalar { return x.Add(part.own(i, j)) })
		k.private = inUse
	})
	return total
}

func (k *Kernel) sumStretch(t terms, s stretch) sums {
	if k.Plan.Panel > 0 {
		return k.sumPanel(t, s)
	}
	return k.sumGrid(t, s)
}

// Coefficient returns one of the reals that start at CoefficientsParam.
func (k *Kernel) Coefficient(i int) Scalar { return k.param(CoefficientsParam + i).asBits() }

// FailUnlessFinite flags the matrix unless all of a sum over the columns is finite: as status.NonFinite
// if they are not, and otherwise as status.Overflow. Later failures do not replace that.
func (k *Kernel) FailUnlessFinite(s Sum, of Series) {
	taint := k.Real(0).Tainted(s.taint())
	k.IfRarely(taint.NonZero(), func() {
		of.Check()
		k.FailUnless(k.acrossGroup(taint, Scalar.Add).NonZero().Not(), status.Overflow, At(-1))
	})
}
