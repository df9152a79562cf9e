package tile

import "github.com/manymat/manymat/internal/ir"

// LastRun finds the last run from ≤ i < to of at least the given length in which a condition holds throughout, within
// a span that starts at 0. Both ends are 0 if there is none. The condition must fail past the matrix's own span.
func (k *Kernel) LastRun(s Span, length int, holds func(i Index) Mask, from, to IntVariable) {
	if k.Plan.Rows == ir.SubgroupSize {
		end := k.afterLast(s, func(i Index) Mask {
			long := k.Less(At(length-2), i)
			for t := range length {
				long = long.And(holds(k.Clamp(i.Plus(-t), 0, i.hi)))
			}
			return long
		})
		from.Set(k.afterLast(s, func(i Index) Mask { return k.IntOf(i).Less(end).And(holds(i).Not()) }))
		to.Set(end)
		return
	}
	start := k.NewIntVariable(k.Int(0))
	from.Set(k.Int(0))
	to.Set(k.Int(0))
	k.Scan(s, func(i Index) {
		next := k.IntOf(i.Plus(1))
		start.Set(holds(i).PickInt(start.Get(), next))
		long := start.Get().Less(k.IntOf(i.Plus(2 - length)))
		from.Set(long.PickInt(start.Get(), from.Get()))
		to.Set(long.PickInt(next, to.Get()))
	})
}

// afterLast returns the index after the last one for which a condition holds, or 0. Each subgroup looks at all that the
// span's bounds allow, and so needs no barrier.
func (k *Kernel) afterLast(s Span, holds func(i Index) Mask) Int {
	after := k.Int(0)
	for own := k.row; own.lo < s.to.hi; own = own.Plus(ir.SubgroupSize) {
		i := k.Clamp(own, 0, s.to.hi-1)
		after = holds(i).PickInt(k.IntOf(i.Plus(1)), after)
	}
	return Int{k, k.b.Do(ir.SubgroupMax, after.v)}
}
