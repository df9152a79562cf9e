package tile

import (
	"math"
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// search returns the place of the pivot among the rows from j on, in the lanes that take part. One
// reduction does it, on keys that are the leading bits of a magnitude followed by the place. Only when
// those bits leave a doubt is more needed.
func (o *renaming) search(j Index, column []Scalar, takesPart Mask) Int {
	k, down := o.g.k, o.g.down
	low := int64(1)<<bits.Len(uint(down.slots()*down.lanes-1)) - 1
	candidates, keys := make([]Mask, len(column)), make([]Int, len(column))
	for r, x := range column {
		key := magnitudeWords(x)[0].with(ir.And, math.MaxInt32&^low).do(ir.Or, k.IntOf(down.place(r)).with(ir.Xor, low))
		candidates[r] = takesPart.And(k.Within(o.index(r), j.From()))
		keys[r] = candidates[r].PickInt(key, k.Int(math.MinInt32))
	}
	best := o.largest(keys)
	place := best.with(ir.Xor, low).with(ir.And, low)
	doubtful := k.Bool(false)
	switch o.rule {
	case FirstLargest:
		for _, key := range keys {
			doubtful = doubtful.Or(key.Less(best).And(Mask(best.with(ir.And, ^low).do(ir.Le, key))))
		}
	case NearlyLargest: // the keys of subnormal numbers have too few bits
		doubtful = best.Less(k.Int(1 << (k.Precision() % 32)))
	case NearlyLargestIfNormal:
		return place
	}
	chosen := k.NewIntVariable(place)
	k.b.IfRarely(ir.Subgroup, doubtful.v, func() {
		exact := o.searchExactly(column, candidates)
		if o.rule != FirstLargest { // a neighbour's doubt must not change this matrix's choice
			exact = doubtful.PickInt(exact, place)
		}
		chosen.Set(exact)
	})
	return chosen.Get()
}

// searchExactly narrows the candidates by each word of their magnitudes, and then by their indices.
func (o *renaming) searchExactly(column []Scalar, candidates []Mask) Int {
	const placeBits = 12
	k := o.g.k
	words := make([][]Int, len(column))
	for r, x := range column {
		first := k.Int(o.g.down.length).Sub(k.IntOf(o.index(r))).shift(ir.Shl, placeBits)
		words[r] = append(magnitudeWords(x), first.Add(k.IntOf(o.g.down.place(r))))
	}
	var best Int
	for w := range words[0] {
		keys := make([]Int, len(column))
		for r := range keys {
			keys[r] = candidates[r].PickInt(words[r][w], k.Int(math.MinInt32))
		}
		best = o.largest(keys)
		for r := range keys {
			candidates[r] = candidates[r].And(keys[r].Equals(best))
		}
	}
	return best.with(ir.And, 1<<placeBits-1)
}

// magnitudeWords returns 32-bit integers that, compared in turn, order numbers by Abs1.
func magnitudeWords(x Scalar) []Int {
	if x.im != ir.None {
		x = x.Abs1()
	}
	if x.k.real == ir.F32 {
		return []Int{x.bits().with(ir.And, math.MaxInt32)}
	}
	return []Int{
		x.bits().shift(ir.Shr, 32).as(ir.I32).with(ir.And, math.MaxInt32),
		x.bits().as(ir.I32).with(ir.Xor, math.MinInt32),
	}
}

// largest returns the largest of the keys of all rows.
func (o *renaming) largest(keys []Int) Int {
	k, best := o.g.k, keys[0]
	for _, key := range keys[1:] {
		best = best.Max(key)
	}
	if k.group >= ir.SubgroupSize { // the whole subgroup looks at one column
		return Int{k, k.b.Do(ir.SubgroupMax, best.v)}
	}
	return k.acrossRows(ir.Max, best)
}
