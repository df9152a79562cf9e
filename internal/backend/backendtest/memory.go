package backendtest

import (
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

func runs(k *kit) {
	for _, t := range []ir.Type{k.Real, k.Integer} {
		for _, n := range []int{1, 2, 3, 4, 7, 8, 9, 16, 17, inputLength - 1} {
			from, to := k.input(t, inputLength-n), k.output(t, n)
			if n%2 == 1 {
				from.Offset, from.Const = k.Param(minusSevenParam), from.Const+7
				to.Offset, to.Const = k.Cast(ir.I32, k.Param(minusSevenParam)), to.Const+7
			}
			values := k.Load(from, t, n)
			slices.Reverse(values)
			k.Store(to, values...)
		}
	}
	// Hints change nothing, and a prefetch may point anywhere.
	last := k.input(k.Real, 0)
	last.Final = true
	k.Prefetch(last.Buffer, k.Int(ir.I64, 1<<30))
	x := k.load(last)
	k.Store(k.output(k.Real, 4), x, k.float(1), x, k.float(-2))

	// Integers that are kept in 32 bits, whatever their width.
	narrow := k.Load(k.input(ir.I32, 1), k.Integer, 3)
	k.emit(narrow...)
	k.Store(k.output(ir.I32, 3), k.load(k.input(k.Integer, 0)), narrow[2], k.integer(-5))
}

func maskedAccesses(k *kit) {
	uniform := k.with(ir.Eq, k.Param(zeroParam), 0)
	for _, mask := range []ir.Value{k.oneIn(2, 0), k.oneIn(16, 1), uniform, k.Do(ir.Not, uniform), k.Bool(false)} {
		for _, n := range []int{1, 5} {
			from, to := k.input(k.Real, 2), k.output(k.Real, n)
			from.Mask, to.Mask = mask, mask
			k.emit(k.Load(from, k.Real, n)...)
			k.Store(to, k.Load(k.input(k.Real, 8), k.Real, n)...)
		}
		status := k.output(ir.I32, 1)
		status.Mask = mask
		k.Store(status, k.load(k.input(k.Integer, 2)))
	}
}

// scatteredStores has each lane choose where its runs go, as a sort of the results does.
func scatteredStores(k *kit) {
	for i, mask := range []ir.Value{ir.None, k.oneIn(2, 3)} {
		from, to := k.input(k.Real, 0), k.output(k.Real, 17)
		from.Index, to.Index, to.Mask = k.below(8, i), k.with(ir.Mul, k.below(8, 2), 2), mask
		k.Store(to, k.Load(from, k.Real, 3)...)
	}
}

// alongARow has the lanes take neighbouring elements, or runs of them, from the start of the block's items.
func alongARow(k *kit) {
	for _, n := range []int{1, 2, 3} {
		for _, mask := range []ir.Value{ir.None, k.oneIn(2, n), k.with(ir.Lt, k.lane(), 1), k.Bool(false)} {
			from, to := k.input(k.Real, 8), k.output(k.Real, n)
			from.Item, from.Index, from.Offset, from.Mask = ir.None, k.with(ir.Mul, k.lane(), int64(n)), k.Param(minusSevenParam), mask
			values := k.Load(from, k.Real, n)
			to.Item, to.Index, to.Const, to.Mask = ir.None, from.Index, to.Const*k.Lanes, mask
			k.Store(to, values...)
			to.Const, to.Mask = k.output(k.Real, n).Const*k.Lanes, ir.None
			k.Store(to, values...)
		}
	}
}

// inPlace has only live lanes touch memory, since on a GPU the others might see the last item change.
func inPlace(k *kit) {
	m := k.input(k.Real, 1)
	m.Mask = k.isLive()
	for range 2 {
		old := k.Load(m, k.Real, 3)
		k.Store(m, k.Do(ir.Add, old[1], old[2]), old[0], old[1])
	}
	k.emitLive(k.load(m))
}

func privateMemory(k *kit) {
	const n = 16
	k.Reserve(ir.Private, (2*n+2)*k.Real.Size())
	at := func(t ir.Type, index, offset ir.Value, constant int) ir.Access {
		return ir.Access{Address: ir.Address{Space: ir.Private, Index: index, Offset: offset, Const: constant}, Elem: t}
	}
	k.Store(at(k.Real, ir.None, ir.None, 0), k.Load(k.input(k.Real, 0), k.Real, n+2)...)
	k.For(k.integer(0), k.integer(n), 1, func(i ir.Value) { k.Store(at(k.Integer, ir.None, i, n+2), i) })

	// Each lane exchanges elements of its own choice, as a pivoted factorization does.
	k.For(k.Int(ir.I64, 0), k.Int(ir.I64, n/2), 1, func(i ir.Value) {
		choice := k.input(k.Integer, 0)
		choice.Offset = i
		other := k.with(ir.And, k.load(choice), n-1)
		exchange := func(t ir.Type, start int) {
			here, there := at(t, ir.None, i, start), at(t, other, ir.None, start)
			x, y := k.load(here), k.load(there)
			k.Store(here, y)
			k.Store(there, x)
		}
		exchange(k.Real, 0)
		exchange(k.Integer, n+2)
	})
	k.emit(k.Load(at(k.Real, k.below(n, 8), k.Param(minusSevenParam), 7), k.Real, 3)...)
	k.emit(k.load(at(k.Real, k.param(threeParam), ir.None, 1)))

	// The lanes that are masked off have wild indices.
	mask := k.oneIn(2, 9)
	sparse := at(k.Real, k.Do(ir.Select, mask, k.below(n, 10), k.integer(1<<28)), ir.None, 0)
	sparse.Mask = mask
	k.emit(k.Load(sparse, k.Real, 2)...)
	k.Store(sparse, k.float(7), k.load(k.input(k.Real, 20)))
	fixed := at(k.Real, ir.None, ir.None, 3)
	fixed.Mask = k.oneIn(2, 11)
	k.emit(k.load(fixed))
	k.Store(fixed, k.float(9))

	k.emit(k.Load(at(k.Real, ir.None, ir.None, 0), k.Real, n+2)...)
	k.emit(k.Load(at(k.Integer, ir.None, ir.None, n+2), k.Integer, n)...)
}

// termsThatCancel has indices that are small, but are made of terms which would not fit 32 bits if a back
// end scaled them apart.
func termsThatCancel(k *kit) {
	const n, pitch = 4, 3
	k.Reserve(ir.Private, n*pitch*k.Real.Size())
	whole := ir.Access{Address: ir.Address{Space: ir.Private}, Elem: k.Real}
	k.Store(whole, k.Load(k.input(k.Real, 0), k.Real, n*pitch)...)

	huge := k.with(ir.Mul, k.param(threeParam), 1<<28)
	for i, far := range []ir.Value{k.integer(0x4b40_0000), k.integer(-1 << 30), huge} {
		// Max hides how the term was made, as a cast from a float would.
		term := k.Do(ir.Max, k.Do(ir.Add, k.below(n, i), far), far)
		for _, at := range []ir.Address{
			{Index: k.with(ir.Mul, k.Do(ir.Sub, term, far), pitch), Const: 1},
			{Index: k.Do(ir.Sub, k.with(ir.Add, far, n), term)},
			{Index: term, Offset: k.Do(ir.Sub, k.integer(2), far)},
		} {
			private, global := whole, k.input(k.Real, at.Const)
			private.Index, private.Offset, private.Const = at.Index, at.Offset, at.Const
			global.Index, global.Offset = at.Index, at.Offset
			for _, mask := range []ir.Value{ir.None, k.oneIn(2, 5)} {
				private.Mask = mask
				k.emit(k.Load(private, k.Real, 2)...)
				k.Store(private, k.Do(ir.Add, k.load(global), k.load(private)))
			}
		}
	}
	k.emit(k.Load(whole, k.Real, n*pitch)...)
}
