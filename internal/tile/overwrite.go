package tile

import "github.com/manymat/manymat/internal/ir"

// This file has the outputs that follow LAPACK's conventions: they overwrite one triangle, or nothing after a
// failure, and count pivots from 1.

// Only returns an output of which a Matrix stores just the given part. Nothing else is written, not even NaN.
func (o Operand) Only(part Part) Operand {
	o.stored = part
	return o
}

// IsHalf reports whether only one triangle of the output is stored.
func (o Operand) IsHalf() bool { return o.stored.Triangle != Both }

// Unless returns an output that a Matrix leaves as it is where the condition holds, as it seldom does.
func (o Operand) Unless(spared Mask) Operand {
	o.spared = spared
	return o
}

// FromOne returns an operand of LAPACK's pivots: they count from 1, and none names an earlier row than its own.
func (o Operand) FromOne() Operand {
	o.firstPivot = 1
	return o
}

// stores reports whether element (i, j) is in the part that is stored.
func (o Operand) stores(i, j Index) Mask {
	k := o.k
	if o.stored.Triangle == Both {
		return k.Bool(true)
	}
	if !j.isConstant() {
		j.base = Int{k, j.base}.as(k.integer).v
	}
	return k.holds(o.stored.Triangle, i.Plus(o.firstRow), j)
}

// restrict applies Only and Unless to elements that are about to be stored.
func (o Operand) restrict(elements []element, xs []Scalar) {
	k := o.k
	for n, e := range elements {
		if k.Plan.Panel == 0 { // a panel's runs end at the diagonal, since masks are slow there
			elements[n].where = e.where.And(o.stores(e.i, e.j))
		}
		if o.stored.Diagonal != AnyDiagonal && o.dtype.IsComplex() {
			xs[n] = k.Equal(e.i.Plus(o.firstRow), e.j).Pick(o.stored.Diagonal.apply(xs[n]), xs[n])
		}
	}
	if o.spared.k == nil {
		return
	}
	cells := make([]Variable, len(xs))
	for n, x := range xs {
		cells[n] = k.NewVariable(x.widened())
	}
	k.b.IfRarely(k.team(), o.spared.v, func() {
		// A few at a time, so that this branch does not set the kernel's need for registers.
		const few = 8
		for first := 0; first < len(xs); first += few {
			some := elements[first:min(first+few, len(xs))]
			for n, old := range k.load(o.dtype, o.places(some, k.Bool(true))) {
				cells[first+n].Set(o.spared.Pick(old, xs[first+n]))
			}
			k.b.Barrier(ir.Subgroup)
		}
	})
	for n, cell := range cells {
		xs[n] = cell.Get()
	}
}
