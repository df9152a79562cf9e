package tile

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

// stage moves an operand between global memory and the lanes by way of shared memory. A team (a subgroup
// or the block) copies its matrices in the order in which they lie, so the accesses coalesce however
// the lanes hold them. A matrix that is too large goes a slab of lines at a time.
type stage struct {
	k        *Kernel
	operand  Operand
	lanes    int // of a team
	matrices int // of a team
	slab     int // lines
	length   int // of a line
	// The distances in shared memory between lines, and between matrices.
	pitch, size int
	buffer      Index
}

// stages reports whether an operand is worth staging. Lanes that share a few columns coalesce anyway.
func (k *Kernel) stages(o Operand) bool {
	whole := o.isOwn() && !o.manyColumns && o.runStart == ir.None && (!k.Plan.Memory || !k.apart)
	return k.Plan.Stage && whole && o.rows > 1 && (k.group == 1 || o.cols == o.rows)
}

func (k *Kernel) newStage(o Operand) *stage {
	lines, length := o.lines()
	s := &stage{k: k, operand: o, lanes: max(k.group, ir.SubgroupSize), length: length}
	s.matrices = s.lanes / k.group
	room := k.stageBytes / o.dtype.Size() / k.items
	if s.slab = lines; lines*(length+1) > room {
		s.slab = max(room/(length+1), 1)
		if s.slab > k.Plan.Rows { // whole slots
			s.slab -= s.slab % k.Plan.Rows
		}
	}
	// All operands that fit use the buffer of the first, and each team keeps to its part of it.
	if s.slab*length <= k.shared.stageRoom {
		room = k.shared.stageRoom
		s.pad(room)
	} else {
		s.pad(room)
		room, k.shared.stageRoom = s.size, s.size
	}
	s.buffer = k.buffer("stage", 0, o.dtype, k.items*room)
	s.buffer = k.add(s.buffer, k.times(k.divide(k.lane, s.lanes), s.matrices*room))
	return s
}

// pad picks the least padding that gives the fewest bank conflicts.
func (s *stage) pad(room int) {
	banks := 128 / s.operand.dtype.Size() // elements that shared memory serves at once
	fewest := 0
	for pitch := s.length; pitch < s.length+banks; pitch++ {
		for size := s.slab * pitch; size < s.slab*pitch+banks && (size <= room || fewest == 0); size++ {
			if c := s.conflicts(banks, pitch, size); fewest == 0 || c < fewest {
				fewest, s.pitch, s.size = c, pitch, size
			}
		}
	}
}

// conflicts counts the turns that a subgroup takes to read one slot and to copy one run.
func (s *stage) conflicts(banks, pitch, size int) int {
	k := s.k
	slot := func(lane int) int {
		line, t := s.operand.orient(At(lane%k.Plan.Rows), At(lane%k.group/k.Plan.Rows))
		return lane/k.group*size + line.off*pitch + t.off
	}
	run := func(e int) int {
		return e/(s.slab*s.length)*size + e/s.length%s.slab*pitch + e%s.length
	}
	turns := 0
	for _, address := range []func(int) int{slot, run} {
		for first := 0; first < ir.SubgroupSize; first += banks {
			hits := make([]int, banks)
			for lane := first; lane < first+banks; lane++ {
				hits[address(lane)%banks]++
			}
			turns += slices.Max(hits)
		}
	}
	return turns
}

func (s *stage) load(elements []element, triangle Triangle) []Scalar {
	k, t := s.k, s.operand.dtype
	xs := make([]Scalar, len(elements))
	if s.length*t.Size() < 128 { // memory would fetch the other triangle anyway
		triangle = Both
	}
	fetch := func(slab Span) (deposit func()) {
		global, shared := s.copies(slab, triangle, true)
		arrived := k.load(t, global)
		return func() { k.store(t, shared, arrived) }
	}
	// If registers allow, all loads start before the first barrier, and memory's latency is paid once.
	early := map[Span]func(){}
	if triangle == Both && len(elements)*t.Size() <= 640 {
		s.eachSlab(func(slab Span) { early[slab] = fetch(slab) })
	}
	s.eachSlab(func(slab Span) {
		deposit, fetched := early[slab]
		if !fetched {
			deposit = fetch(slab)
		}
		k.b.Barrier(k.team())
		deposit()
		k.b.Barrier(k.team())
		places := s.places(slab, elements)
		for n, x := range k.load(t, places) {
			if xs[n].k != nil {
				x = places[n].where.Pick(x, xs[n])
			}
			xs[n] = x
		}
	})
	return xs
}

func (s *stage) store(elements []element, xs []Scalar) {
	k, t := s.k, s.operand.dtype
	s.eachSlab(func(slab Span) {
		k.b.Barrier(k.team())
		k.store(t, s.places(slab, elements), xs)
		k.b.Barrier(k.team())
		global, shared := s.copies(slab, s.operand.stored.Triangle, false)
		k.store(t, global, k.load(t, shared))
	})
}

func (s *stage) eachSlab(f func(Span)) {
	lines, _ := s.operand.lines()
	for first := 0; first < lines; first += s.slab {
		f(Span{At(first), At(min(first+s.slab, lines))})
	}
}

// places returns where the elements are in shared memory while a slab is there.
func (s *stage) places(slab Span, elements []element) []place {
	k := s.k
	lines, _ := s.operand.lines()
	matrix := k.add(s.buffer, k.times(k.divide(k.modulo(k.lane, s.lanes), k.group), s.size))
	places := make([]place, len(elements))
	for n, e := range elements {
		line, t := s.operand.orient(e.i, e.j)
		if s.slab < lines {
			e.where = e.where.And(k.Within(line, slab))
		}
		places[n] = placeAt(ir.Shared, k.add(k.add(matrix, k.times(line.Plus(-slab.from.off), s.pitch)), t), e.where)
	}
	return places
}

// copies returns this lane's share of a triangle of the team's slabs: the places in global and in
// shared memory.
func (s *stage) copies(slab Span, triangle Triangle, loading bool) (global, shared []place) {
	k, o := s.k, s.operand
	if o.isListed() && s.matrices > 1 {
		return s.listedCopies(slab, triangle)
	}
	count := slab.to.off - slab.from.off
	each := count * s.length
	first := k.times(k.divide(k.lane, s.lanes), s.matrices) // the team's first item
	for e := k.modulo(k.lane, s.lanes); e.lo < s.matrices*each; e = e.Plus(s.lanes) {
		matrix, line := At(0), k.divide(e, s.length)
		if s.matrices > 1 {
			matrix = k.divide(e, each)
		}
		i, j := o.orient(k.add(line, k.times(matrix, -count)).Plus(slab.from.off), k.modulo(e, s.length))
		ours := k.Less(e, At(s.matrices*each)).And(k.holds(triangle, i, j)).And(s.overwrites(matrix))
		padding := k.add(k.times(line, s.pitch-s.length), k.times(matrix, s.size-count*s.pitch))
		shared = append(shared, placeAt(ir.Shared, k.add(k.add(s.buffer, e), padding), ours))

		item, p := k.add(first, matrix), o.place(i, j, ours)
		if o.storage.Packing >= Packed {
			offset := k.add(e, k.times(matrix, -each)).Plus(slab.from.off * s.length)
			p.Index, p.Offset, p.Const = offset.base, ir.None, offset.off
		}
		few := matrix.isConstant() && each >= 4*s.lanes
		switch lines, _ := o.lines(); {
		case loading && few: // repeating the last matrix is cheaper than a mask
			item = k.extreme(ir.Min, item, k.liveItems().Plus(-1))
		case few || o.storage.Packing < Dense || count < lines:
			p.where = ours.And(k.Less(item, k.liveItems()))
		default: // the team's matrices are one run
			offset := k.add(e, k.times(first, each))
			p.where = ours.And(k.Less(k.add(offset, k.times(k.liveItems(), -each)), At(0)))
			item, p.Index, p.Const = At(0), offset.base, offset.off
		}
		p.Item = k.IntOf(item).v
		global = append(global, p)
	}
	return global, shared
}
