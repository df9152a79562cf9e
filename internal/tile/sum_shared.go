package tile

import (
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
)

// shelf is where a slab of a Series lies in shared memory. It keeps the operand's lines, so that a team
// (a subgroup or the block) can copy them with accesses that coalesce.
type shelf struct {
	Series
	depth int
	start Index
	// The distances between lines, and between matrices.
	pitch, size int
}

// eachSharedSlab covers the stretch with slabs that pass through shared memory. While body works on one,
// the next is on its way to the registers.
func (k *Kernel) eachSharedSlab(g *grid, t terms, s stretch, body func(count Index, left, right reader)) {
	depth := k.slabDepth(t, s)
	shelves := []*shelf{k.newShelf(t.left, 0, depth, g.down)}
	left := shelves[0].reader(false)
	right := shelves[0].reader(true)
	if t.right.ones {
		right = t.right.reader(nil)
	} else if !t.gram {
		shelves = append(shelves, k.newShelf(t.right, 1, depth, g.across))
		right = shelves[1].reader(false)
	}

	arrived := make([][]Variable, len(shelves))
	for n, shelf := range shelves {
		for _, x := range shelf.fetch(s.slab(s.from, depth)) {
			arrived[n] = append(arrived[n], k.NewVariable(x))
		}
	}
	s.eachSlab(depth, func(this slab) {
		k.b.Barrier(k.team())
		for n, shelf := range shelves {
			shelf.deposit(this, arrived[n])
		}
		k.b.Barrier(k.team())
		for n := 0; n < len(shelves) && !s.fits(depth); n++ {
			for e, x := range shelves[n].fetch(s.slab(this.first.Plus(depth), depth)) {
				arrived[n][e].Set(x)
			}
		}
		body(this.count, left, right)
	})
}

// slabDepth returns the plan's depth, or less if the stretch is shorter or shared memory is short.
func (k *Kernel) slabDepth(t terms, s stretch) int {
	rows := t.left.rows
	if !t.gram && !t.right.ones {
		rows += t.right.rows
	}
	depth := k.Plan.Depth
	if n, known := s.length(); known {
		depth = min(depth, roundUp(n, tileCols))
	}
	for depth > tileCols && k.items*rows*depth*k.DType.Size() > k.stageBytes {
		depth = roundUp(depth/2, tileCols)
	}
	return depth
}

// newShelf pads lines and matrices so that the lanes along an axis read from different banks.
func (k *Kernel) newShelf(c Series, number, depth int, along axis) *shelf {
	const bankBytes = 128
	oddMultiple := func(least, unit int) int { return ((least+unit-1)/unit | 1) * unit }
	s := &shelf{Series: c, depth: depth}
	lines, length := s.lines()
	step := 1 // the banks between neighbouring lanes, in elements
	switch s.pitch = length; {
	case k.Plan.Tensor:
		s.pitch = oddMultiple(length, tileCols)
	case !c.storage.ColumnMajor:
		step = vectorBytes / k.DType.Size()
		s.pitch = oddMultiple(length, step)
	}
	if s.size = lines * s.pitch; k.group < ir.SubgroupSize && along.lanes*step*k.DType.Size() < bankBytes {
		s.size = oddMultiple(s.size, along.lanes*step)
	}
	s.start = k.buffer("slab", number, k.DType, k.items*s.size)
	return s
}

// lines returns the number of a slab's lines, and their length.
func (s *shelf) lines() (count, length int) {
	o := s.Operand
	o.cols = s.depth
	return o.lines()
}

func (s *shelf) place(item Index, e element) place {
	k := s.k
	line, position := s.orient(e.i, e.j)
	return placeAt(ir.Shared, k.add(k.add(k.add(s.start, k.times(item, s.size)), k.times(line, s.pitch)), position), e.where)
}

func (s *shelf) reader(conjugate bool) reader {
	k := s.k
	return s.Series.reader(func(elements []element) []Scalar {
		// A turn of several columns starts at a multiple of their number.
		aligned := !s.storage.ColumnMajor && !k.Plan.Tensor && !elements[0].j.same(elements[len(elements)-1].j)
		places := make([]place, len(elements))
		for n, e := range elements {
			places[n] = s.place(k.item(), e)
			places[n].aligned = aligned
		}
		xs := k.load(k.DType, places)
		for n := 0; conjugate && n < len(xs); n++ {
			xs[n] = xs[n].Conj()
		}
		return xs
	})
}

// eachCopy calls f with this lane's share of the team's slabs. The lanes form a brick, of positions by lines
// by matrices, which moves by constant steps; so all of a lane's addresses have one variable part.
func (s *shelf) eachCopy(f func(item Index, e element)) {
	const cacheLine = 128
	k := s.k
	team := max(k.group, ir.SubgroupSize)
	lines, length := s.lines()
	cover := func(n int) int { return 1 << bits.Len(uint(n-1)) }
	wide := min(cover(length), cacheLine/k.DType.Size())
	high := min(cover(lines), team/wide)
	lane, matrices := k.modulo(k.lane, team), team/k.group
	firstItem := k.times(k.divide(k.lane, team), matrices)
	for matrix := k.divide(lane, wide*high); matrix.lo < matrices; matrix = matrix.Plus(team / wide / high) {
		for line := k.modulo(k.divide(lane, wide), high); line.lo < lines; line = line.Plus(high) {
			for position := k.modulo(lane, wide); position.lo < length; position = position.Plus(wide) {
				i, t := s.orient(line, position)
				inside := k.Less(matrix, At(matrices)).And(k.Less(line, At(lines))).And(k.Less(position, At(length)))
				f(k.add(firstItem, matrix), element{i, t, inside})
			}
		}
	}
}

// fetch starts this lane's loads of a slab. Series past its end are zeros.
func (s *shelf) fetch(from slab) []Scalar {
	k := s.k
	var places []place
	s.eachCopy(func(item Index, e element) {
		p := s.placeIn(from, e.i, e.j, e.where.And(k.Less(e.j, from.count)))
		p.Item = k.IntOf(k.extreme(ir.Min, item, k.liveItems().Plus(-1))).v
		places = append(places, p)
	})
	return k.load(k.DType, places)
}

// deposit stores what fetch has brought.
func (s *shelf) deposit(from slab, arrived []Variable) {
	k := s.k
	s.eachCopy(func(item Index, e element) {
		x := s.value(arrived[0].Get(), item, e.i, e.where.And(k.Less(e.j, from.count)))
		k.storeOne(k.DType, s.place(item, e), x)
		arrived = arrived[1:]
	})
}
