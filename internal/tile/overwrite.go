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
	switch {
	case o.spared.k == nil || k.stages(o):
	case k.Target.IsGPU():
		for n, e := range elements {
			elements[n].where = e.where.And(o.spared.Not())
		}
	default:
		o.reload(elements, xs)
	}
}

// reload gives a CPU's spared matrices the elements that they have.
func (o Operand) reload(elements []element, xs []Scalar) {
	k, cells := o.k, make([]Variable, len(xs))
	for n, x := range xs {
		cells[n] = k.NewVariable(x.widened())
	}
	k.b.IfRarely(k.team(), o.spared.v, func() {
		for n, old := range k.load(o.dtype, o.places(elements, k.Bool(true))) {
			cells[n].Set(o.spared.Pick(old, xs[n]))
		}
	})
	for n, cell := range cells {
		xs[n] = cell.Get()
	}
}

// overwrites reports whether the given matrix of the team is to be stored.
func (s *stage) overwrites(matrix Index) Mask {
	k, spared := s.k, s.operand.spared
	switch {
	case spared.k == nil:
		return k.Bool(true)
	case s.matrices == 1:
		return spared.Not()
	}
	return Int{k, k.b.DoImm(ir.Shuffle, ir.SubgroupSize, spared.bit().v, k.IntOf(k.times(matrix, k.group)).v)}.Equals(k.Int(0))
}
