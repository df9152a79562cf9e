package backendtest

import "github.com/manymat/manymat/internal/ir"

func mixedWidths(k *kit) {
	for _, t := range integerTypes {
		a := k.load(k.input(t, 0))
		k.emit(k.Cast(ir.I32, a), k.Cast(ir.I64, a), k.Position(ir.OwnItem, t), k.Position(ir.Live, t))
		k.emitLive(k.Position(ir.Lane, t))
	}
	x, y, _ := k.three(ir.F32)
	u, v, _ := k.three(ir.F64)
	k.emit(k.Do(ir.Select, k.Do(ir.Lt, x, y), u, v), k.Do(ir.Select, k.Do(ir.Le, v, u), x, y))
}

func scratch(space ir.Space, t ir.Type, index ir.Value, constant int) ir.Access {
	return ir.Access{Address: ir.Address{Space: space, Index: index, Const: constant}, Elem: t}
}

func alignedRuns(k *kit) {
	k.Reserve(ir.Shared, 16*k.Lanes)
	k.Reserve(ir.Private, 32)
	for _, kind := range []struct{ elem, value ir.Type }{{k.Real, k.Real}, {k.Integer, k.Integer}, {ir.I32, ir.I64}} {
		whole := 16 / kind.elem.Size()
		for _, n := range []int{whole / 2, whole} {
			for _, mask := range []ir.Value{ir.None, k.oneIn(2, 0)} {
				aligned := func(m ir.Access) ir.Access {
					m.Aligned, m.Mask = true, mask
					return m
				}
				values := k.Load(aligned(k.input(kind.elem, n)), kind.value, n)
				stops := []ir.Access{scratch(ir.Shared, kind.elem, k.with(ir.Mul, k.lane(), int64(whole)), 0)}
				if kind.elem.Size() == k.Real.Size() {
					stops = append(stops, scratch(ir.Private, kind.elem, k.with(ir.Mul, k.below(2, 1), int64(whole)), 0))
				}
				for _, stop := range stops {
					k.Store(aligned(stop), values...)
					values = k.Load(aligned(stop), kind.value, n)
					values = append(values[1:], values[0])
				}
				k.Store(aligned(k.output(kind.elem, 2*whole)), values...)
				k.Store(k.output(kind.value, 4), values...)
			}
		}
	}
	constants := k.output(k.Real, 4)
	constants.Aligned = true
	k.Store(constants, k.float(1), k.float(-0.1))
}

func globalGathers(k *kit) {
	for _, itemType := range integerTypes {
		for _, indexType := range integerTypes {
			last := k.with(ir.Sub, k.Position(ir.Live, itemType), 1)
			index := k.with(ir.Sub, k.Cast(indexType, k.below(8, 0)), 8)
			from, to := k.input(k.Real, 15), k.output(k.Real, 9)
			from.Item, from.Index = k.Do(ir.Sub, last, k.Position(ir.OwnItem, itemType)), index
			from.Offset = k.Cast(itemType, k.Param(minusSevenParam))
			to.Index, to.Const = index, to.Const+8
			k.Store(to, k.Load(from, k.Real, 2)...)
		}
	}

	// Without an item, the count starts at the block's first, and runs on into the others.
	flat := k.input(k.Real, 0)
	flat.Item, flat.Index = ir.None, k.with(ir.Mul, k.item, 5)
	k.emit(k.load(flat))

	// Terms too large for 32 bits that cancel.
	far := k.input(k.Real, 1<<30)
	far.Index = k.with(ir.Sub, k.below(8, 1), 1<<30)
	k.emit(k.load(far))

	wild := k.input(k.Real, 0)
	wild.Item, wild.Mask = k.lane(), k.isLive()
	k.emitLive(k.load(wild))
}

func shuffles(k *kit) {
	source := k.load(k.input(ir.I32, 5))
	for _, t := range []ir.Type{k.Real, k.Integer} {
		x := k.load(k.input(t, 0))
		for width := 2; width <= ir.SubgroupSize; width *= 2 {
			k.emitLive(k.DoImm(ir.Shuffle, width, x, source), k.DoImm(ir.Shuffle, width, x, k.Int(ir.I32, 37)))
			k.emitLive(k.DoImm(ir.ShuffleXor, width/2, x), k.DoImm(ir.ShuffleXor, width-1, x))
		}
	}
	k.emitLive(k.Do(ir.SubgroupMax, source), k.Do(ir.SubgroupMax, k.with(ir.Or, source, -1<<31)))
}

// tileProducts has short numbers, whose sums are exact in any order.
func tileProducts(k *kit) {
	short := func(i int) ir.Value {
		origin := k.Float(ir.F64, 0x1.8p40)
		return k.Do(ir.Sub, k.Do(ir.Add, k.load(k.input(ir.F64, i)), origin), origin)
	}
	t := ir.Tiles{A: [2]ir.Value{short(0), short(1)}, B: short(2), C: [4]ir.Value{short(3), short(4), short(5), k.Float(ir.F64, 1)}}
	t.C, t.A[1], t.B = k.TileProduct(t), k.Float(ir.F64, -2), short(6)
	d := k.TileProduct(t)
	k.emitLive(d[:]...)
}

// sharedMemory passes values around the block in a loop.
func sharedMemory(k *kit) {
	k.Reserve(ir.Shared, (2*k.Lanes+1)*k.Real.Size())
	x := k.NewVar(k.load(k.input(k.Real, 0)))
	opposite := k.Do(ir.Sub, k.integer(int64(k.Lanes-1)), k.lane())
	k.For(k.Int(ir.I64, 0), k.Param(threeParam), 1, func(i ir.Value) {
		half := k.with(ir.Mul, k.with(ir.And, i, 1), int64(k.Lanes))
		mine, theirs := scratch(ir.Shared, k.Real, k.lane(), 1), scratch(ir.Shared, k.Real, opposite, 1)
		mine.Offset, theirs.Offset = half, half
		leader := scratch(ir.Shared, k.Real, ir.None, 0)
		leader.Mask = k.Do(ir.Eq, k.Cast(ir.I64, opposite), i)
		k.Store(mine, k.Get(x))
		k.Store(leader, k.Get(x))
		k.Barrier(ir.Block)
		leader.Mask = ir.None
		k.Set(x, k.Do(ir.FMA, k.load(theirs), k.load(leader), k.Get(x)))
		k.Barrier(ir.Block)
	})
	k.emitLive(k.Get(x))
}

// deferredCopies has runs of every size on their way at once, and reads each as soon as it may.
func deferredCopies(k *kit) {
	whole := 16 / k.Real.Size()
	k.Reserve(ir.Shared, 3*16*k.Lanes)
	lengths := []int{1, whole / 2, whole}
	slot := func(i int, lane ir.Value) ir.Access {
		return scratch(ir.Shared, k.Real, k.with(ir.Mul, lane, int64(whole)), i*whole*k.Lanes)
	}
	for _, mask := range []ir.Value{ir.None, k.oneIn(2, 0)} {
		for i, n := range lengths {
			from, to := k.input(k.Real, i*whole), slot(i, k.lane())
			from.Mask, from.Aligned, to.Aligned = mask, n > 1, n > 1
			k.Defer(to, from, n)
			k.Await(len(lengths))
		}
		for i, n := range lengths {
			k.Await(len(lengths))
			k.Barrier(ir.Block)
			k.emitLive(k.Load(slot(i, k.with(ir.Xor, k.lane(), 3)), k.Real, n)...)
		}
		k.Barrier(ir.Block)
	}
}

// largeSharedMemory uses both ends of 64 KiB, which every GPU gives to a kernel that asks.
func largeSharedMemory(k *kit) {
	const bytes = 64 << 10
	k.Reserve(ir.Shared, bytes)
	ends := []int{0, bytes/k.Real.Size() - k.Lanes}
	for i, start := range ends {
		k.Store(scratch(ir.Shared, k.Real, k.lane(), start), k.load(k.input(k.Real, i)))
	}
	k.Barrier(ir.Block)
	for _, start := range ends {
		k.emitLive(k.load(scratch(ir.Shared, k.Real, k.with(ir.Xor, k.lane(), 7), start)))
	}
}

// subgroupsApart has the subgroups take different numbers of turns, in which their lanes cooperate.
func subgroupsApart(k *kit) {
	k.Reserve(ir.Shared, k.Lanes*k.Real.Size())
	x := k.NewVar(k.load(k.input(k.Real, 0)))
	left := k.NewVar(k.with(ir.And, k.Do(ir.SubgroupMax, k.load(k.input(ir.I32, 0))), 7))
	k.While(ir.Subgroup, func() ir.Value { return k.with(ir.Ne, k.Get(left), 0) }, func() {
		k.Store(scratch(ir.Shared, k.Real, k.lane(), 0), k.Get(x))
		k.Barrier(ir.Subgroup)
		neighbour := k.load(scratch(ir.Shared, k.Real, k.with(ir.Xor, k.lane(), 5), 0))
		k.Barrier(ir.Subgroup)
		odd := k.Do(ir.Lt, neighbour, k.float(0))
		k.If(ir.PerLane, odd, func() { k.Set(x, k.Do(ir.Select, odd, k.Do(ir.Div, k.Get(x), neighbour), k.Get(x))) })
		k.If(ir.Subgroup, k.oneIn(32, 1), func() { k.update(x, ir.Sub, k.DoImm(ir.ShuffleXor, 16, k.Get(x))) })
		k.update(left, ir.Sub, k.Int(ir.I32, 1))
	})
	k.emitLive(k.Get(x))
}

// atomics stores only what does not depend on the order in which lanes are served.
func atomics(k *kit) {
	own := k.output(ir.I64, 1)
	own.Mask = k.Do(ir.And, k.isLive(), k.oneIn(2, 0))
	k.emitLive(k.AtomicAdd(own, k.load(k.input(ir.I64, 1))))

	total := k.output(ir.I64, 1)
	total.Item = ir.None
	k.AtomicAdd(total, k.load(k.input(ir.I64, 2)))

	// The lanes that draw a ticket mark the slot with its number.
	counter, slots := k.output(ir.I64, 1), k.output(ir.I32, k.Lanes)
	counter.Item = ir.None
	k.Store(counter, k.Int(ir.I64, 0))
	k.Barrier(ir.Block)
	drawing := k.oneIn(4, 3)
	k.IfRarely(ir.PerLane, drawing, func() {
		counter.Mask = drawing
		ticket := k.AtomicAdd(counter, k.Int(ir.I64, 1))
		slots.Item, slots.Index, slots.Mask = ir.None, ticket, drawing
		k.Store(slots, ticket)
	})
}

// teams gives each item several lanes, which fill one element each and agree on the rest.
func teams(k *kit) {
	k.LimitRegisters(40)
	width := int64(k.Lanes / k.items)
	team := k.with(ir.Div, k.lane(), width)
	member := k.Do(ir.Sub, k.lane(), k.with(ir.Mul, team, width))
	from, to := k.input(k.Real, 0), k.output(k.Real, int(width))
	from.Index, to.Index = k.with(ir.And, member, 15), member
	k.Store(to, k.load(from))
	k.emit(k.item, k.Position(ir.Live, k.Integer), k.Position(ir.First, ir.I64))
}
