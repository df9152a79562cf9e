package tile

import "github.com/manymat/manymat/internal/ir"

// slot holds one element of a grid in each lane.
type slot interface {
	Get() Scalar
	setWhere(where Mask, x Scalar)
}

func (v Variable) setWhere(where Mask, x Scalar) { v.Set(where.Pick(x, v.Get())) }

// parkedSlot is a slot in shared memory. Only its own lane uses it, so it needs no barriers.
type parkedSlot struct {
	k     *Kernel
	index Index
}

func (s parkedSlot) Get() Scalar {
	return s.k.loadOne(s.k.DType, placeAt(ir.Shared, s.index, s.k.Bool(true)))
}

func (s parkedSlot) setWhere(where Mask, x Scalar) {
	s.k.storeOne(s.k.DType, placeAt(ir.Shared, s.index, where), x)
}

// newSlot returns slot (r, c), which holds x. The first columns of the main matrix are parked, since a
// factorization is soonest done with them. One that pivots has others take turns with them: see backlog.
func (g *grid) newSlot(r, c int, x Scalar) slot {
	k := g.k
	if c >= k.Plan.Parked || g.across.length != k.N {
		return k.NewVariable(x)
	}
	s := parkedSlot{k, k.add(k.buffer("parked", c*len(g.slots)+r, k.DType, k.lanes), k.lane)}
	s.setWhere(k.Bool(true), x)
	return s
}
