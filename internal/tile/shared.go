package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// sharedMemory hands out a block's shared memory, and keeps its uses apart with few barriers.
type sharedMemory struct {
	bytes   int
	buffers map[sharedKey]int // byte offsets
	// stageRoom is the elements for each matrix in the latest buffer for staging.
	stageRoom int
	lists     int // how many there are
	// borrows says that buffers lie among the arrays.
	borrows bool

	step      *Index // the step being written, if any
	exchanges int    // how many it has made
}

type sharedKey struct {
	purpose       string
	number, bytes int
}

// buffer returns the number of the first element of a buffer, which is aligned to vectorBytes. Equal
// requests share a buffer.
func (k *Kernel) buffer(purpose string, number int, t array.DType, length int) Index {
	s, key := &k.shared, sharedKey{purpose, number, length * t.Size()}
	start, ok := s.buffers[key]
	if !ok {
		if s.buffers == nil {
			s.buffers = map[sharedKey]int{}
		}
		bytes := roundUp(key.bytes, vectorBytes)
		if start = s.bytes; s.borrows {
			start = k.borrow(bytes)
		} else {
			k.arrays.shared = append(k.arrays.shared, extent{forGood, start, start + bytes})
		}
		s.buffers[key], s.bytes = start, max(s.bytes, start+bytes)
		k.b.Reserve(ir.Shared, s.bytes)
	}
	return At(start / t.Size())
}

func roundUp(x, unit int) int { return (x + unit - 1) / unit * unit }

func (s *sharedMemory) beginStep(j Index) { s.step, s.exchanges = &j, 0 }

func (s *sharedMemory) endStep() { s.step = nil }

// fence separates the exchanges before it from those after it, at the edges of a run of steps.
func (k *Kernel) fence() {
	if k.team() == ir.Block && !k.Plan.Memory {
		k.b.Barrier(ir.Block)
	}
}

// exchange lends the matrix's lanes a buffer: they write it, wait for each other, and get it back to read.
func (k *Kernel) exchange(t array.DType, length int, write func(buffer Index)) Index {
	s := &k.shared
	var buffer Index
	if k.team() == ir.Block && s.step != nil {
		// Barriers of a whole block are dear. Even and odd steps use different buffers, so the
		// barrier of the step between two uses of one buffer keeps them apart.
		parity := k.modulo(*s.step, 2)
		buffer = k.add(k.buffer("step", s.exchanges, t, 2*length), k.times(parity, length))
		s.exchanges++
	} else {
		// Neighbouring matrices start a grid's height apart in the banks.
		pitch := length + k.Plan.Rows*(1-length/k.Plan.Rows%2)
		buffer = k.add(k.buffer("exchange", 0, t, k.items*pitch), k.times(k.divide(k.lane, k.group), pitch))
		k.b.Barrier(k.team())
	}
	write(buffer)
	k.b.Barrier(k.team())
	return buffer
}

// shareRow is exchange for the lanes of one column of the grid, which are always in one subgroup. Each
// then reads the entries that are wanted, several at a time.
func (k *Kernel) shareRow(wanted []bool, write func(at func(Index, Mask) place)) []Scalar {
	per := vectorBytes / k.DType.Size()
	pitch := (roundUp(len(wanted), per)/per | 1) * per // an odd number of vectors, for the banks
	buffer := k.buffer("row", 0, k.DType, k.lanes/k.Plan.Rows*pitch)
	buffer = k.add(buffer, k.times(k.divide(k.lane, k.Plan.Rows), pitch))
	at := func(i Index, where Mask) place {
		p := placeAt(ir.Shared, k.add(buffer, i), where)
		p.aligned = i.isConstant()
		return p
	}
	k.b.Barrier(ir.Subgroup)
	write(at)
	k.b.Barrier(ir.Subgroup)
	places := make([]place, len(wanted))
	for c := range places {
		places[c] = at(At(c), k.Bool(wanted[c]))
	}
	return k.load(k.DType, places)
}

// shuffle returns the x of another lane among the given number of neighbours.
func (k *Kernel) shuffle(x Scalar, from Int, among int) Scalar {
	return x.each(func(v ir.Value) ir.Value { return k.b.DoImm(ir.Shuffle, among, v, from.v) })
}

// butterfly combines v over the given number of neighbouring lanes, at most a subgroup.
func (k *Kernel) butterfly(v ir.Value, among int, combine func(x, y ir.Value) ir.Value) ir.Value {
	for distance := among / 2; distance > 0; distance /= 2 {
		v = combine(v, k.b.DoImm(ir.ShuffleXor, distance, v))
	}
	return v
}

// acrossRows combines x over the lanes of one column of the grid.
func (k *Kernel) acrossRows(op ir.Op, x Int) Int {
	return Int{k, k.butterfly(x.v, k.Plan.Rows, func(a, b ir.Value) ir.Value { return k.b.Do(op, a, b) })}
}

// acrossGroup combines a real over all lanes of the matrix.
func (k *Kernel) acrossGroup(x Scalar, combine func(x, y Scalar) Scalar) Scalar {
	if k.b.Uniform(x.re) && k.isZero(x.re) {
		return x
	}
	x.re = k.butterfly(x.re, min(k.group, ir.SubgroupSize), func(a, b ir.Value) ir.Value {
		return combine(Scalar{k: k, re: a}, Scalar{k: k, re: b}).re
	})
	subgroups, t := k.group/ir.SubgroupSize, k.DType.Real()
	if subgroups <= 1 {
		return x
	}
	buffer := k.exchange(t, subgroups, func(buffer Index) {
		first := k.Equal(k.modulo(k.lane, ir.SubgroupSize), At(0))
		k.storeOne(t, placeAt(ir.Shared, k.add(buffer, k.divide(k.lane, ir.SubgroupSize)), first), x)
	})
	parts := make([]Scalar, subgroups)
	for i := range parts {
		parts[i] = k.loadOne(t, placeAt(ir.Shared, buffer.Plus(i), k.Bool(true)))
	}
	return combineAll(parts, combine)
}

// combineAll combines one or more scalars pairwise, which keeps chains of dependent operations short.
func combineAll(xs []Scalar, combine func(x, y Scalar) Scalar) Scalar {
	if len(xs) == 1 {
		return xs[0]
	}
	return combine(combineAll(xs[:len(xs)/2], combine), combineAll(xs[len(xs)/2:], combine))
}
