package tile

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// listedCopies is copies for matrices that lie apart. A few lanes keep to each, so that a lane has few of them to
// look up, and the same positions in all.
func (s *stage) listedCopies(slab Span, triangle Triangle) (global, shared []place) {
	k, o := s.k, s.operand
	each := (slab.to.off - slab.from.off) * s.length
	width := s.lanesForEach(each)
	first := k.times(k.divide(k.lane, s.lanes), s.matrices) // the team's first item
	for matrix := k.divide(k.modulo(k.lane, s.lanes), width); matrix.lo < s.matrices; matrix = matrix.Plus(s.lanes / width) {
		item, start := k.add(first, matrix), k.add(s.buffer, k.times(matrix, s.size))
		for e := k.modulo(k.lane, width); e.lo < each; e = e.Plus(width) {
			line := k.divide(e, s.length)
			i, j := o.orient(line.Plus(slab.from.off), k.modulo(e, s.length))
			ours := k.Less(e, At(each)).And(k.holds(triangle, i, j)).And(s.overwrites(matrix))
			shared = append(shared, placeAt(ir.Shared, k.add(start, k.add(e, k.times(line, s.pitch-s.length))), ours))

			p := o.place(i, j, ours.And(k.Less(item, k.liveItems())))
			if p.Item = k.IntOf(item).v; o.storage.Packing >= Packed {
				p.Index, p.Offset, p.Const = e.base, ir.None, e.off+slab.from.off*s.length
			}
			global = append(global, p)
		}
	}
	return global, shared
}

// lanesForEach returns how many lanes copy the given number of a matrix's elements.
func (s *stage) lanesForEach(elements int) int {
	const leastBytes, mostTurns = 64, 8
	enough := max(leastBytes/s.operand.dtype.Size(), 1<<bits.Len(uint((elements-1)/mostTurns)))
	return min(max(min(enough, 1<<bits.Len(uint(elements-1))), s.lanes/s.matrices), s.lanes)
}

func (o Operand) isListed() bool {
	return o.buffer < len(o.k.Listings) && o.k.Listings[o.buffer].List != 0
}
