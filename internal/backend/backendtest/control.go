package backendtest

import "github.com/manymat/manymat/internal/ir"

var votingScopes = []ir.Scope{ir.Subgroup, ir.Block}

func branches(k *kit) {
	x := k.NewVar(k.load(k.input(k.Real, 0)))
	trace := k.NewVar(k.integer(0))
	mark := func() { k.Set(trace, k.with(ir.Add, k.with(ir.Mul, k.Get(trace), 3), 1)) }

	// One lane decides for its whole scope, and only in the second block.
	second := k.with(ir.Eq, k.Position(ir.First, ir.I64), int64(k.items))
	lonely := k.Do(ir.And, second, k.with(ir.Eq, k.lane(), int64(k.Lanes-1)))
	never := k.with(ir.Lt, k.lane(), 0)
	for _, scope := range votingScopes {
		for _, cond := range []ir.Value{lonely, never, second, k.oneIn(8, 0), k.oneIn(64, 1)} {
			k.If(scope, cond, mark)
			k.IfRarely(scope, cond, func() {
				k.update(x, ir.Mul, k.float(1.5))
				k.IfRarely(ir.Subgroup, k.oneIn(4, 2), mark)
				k.emitLive(k.Get(trace))
			})
		}
	}

	for _, branch := range []func(ir.Scope, ir.Value, func()){k.If, k.IfRarely} {
		outer, inner := k.oneIn(4, 3), k.oneIn(2, 4)
		branch(ir.PerLane, outer, func() {
			k.Set(x, k.Do(ir.Select, outer, k.Do(ir.Sqrt, k.Do(ir.Abs, k.Get(x))), k.Get(x)))
			both := k.Do(ir.And, k.Do(ir.And, outer, inner), k.isLive())
			branch(ir.PerLane, both, func() { k.emitWhere(both, k.Get(x)) })
		})
	}
	k.emitLive(k.Get(x), k.Get(trace))
}

func countedLoops(k *kit) {
	for _, t := range integerTypes {
		zero, three := k.Cast(t, k.Param(zeroParam)), k.Cast(t, k.Param(threeParam))
		minusSeven := k.Cast(t, k.Param(minusSevenParam))
		for _, loop := range []struct {
			from, to ir.Value
			step     int
		}{
			{k.Int(t, 0), k.Int(t, 5), 1}, {minusSeven, three, 4}, {three, minusSeven, -1}, {three, k.Int(t, -2), -2},
			{zero, zero, 1}, {three, zero, 1}, {zero, three, -1}, {zero, three, 100},
		} {
			hash := k.NewVar(k.load(k.input(k.Integer, 0)))
			k.For(loop.from, loop.to, loop.step, func(i ir.Value) {
				k.Set(hash, k.Do(ir.Add, k.with(ir.Mul, k.Get(hash), 31), k.Cast(k.Integer, i)))
			})
			k.emit(k.Get(hash))
		}
	}

	// A triangular nest, with a variable for each row.
	const n = 4
	products := k.output(k.Real, n)
	k.For(k.Int(ir.I64, 0), k.Int(ir.I64, n), 1, func(i ir.Value) {
		sum := k.NewVar(k.float(0))
		k.For(i, k.Int(ir.I64, n), 1, func(j ir.Value) {
			a, x := k.input(k.Real, n), k.input(k.Real, 0)
			a.Offset, x.Offset = k.Do(ir.Add, k.with(ir.Mul, i, n), j), j
			k.Set(sum, k.Do(ir.FMA, k.load(a), k.load(x), k.Get(sum)))
			k.Yield()
		})
		products.Offset = i
		k.Store(products, k.Get(sum))
	})
}

func whileLoops(k *kit) {
	for i, scope := range votingScopes {
		left, turns, tests := k.NewVar(k.below(64, i)), k.NewVar(k.integer(0)), k.NewVar(k.integer(0))
		root := k.NewVar(k.float(1))
		square := k.Do(ir.Abs, k.load(k.input(k.Real, i)))
		k.While(scope, func() ir.Value {
			k.update(tests, ir.Add, k.integer(1))
			return k.Do(ir.Lt, k.integer(0), k.Get(left))
		}, func() {
			k.update(left, ir.Sub, k.integer(1))
			k.update(turns, ir.Add, k.integer(1))
			inner := k.NewVar(k.with(ir.And, k.Get(left), 3))
			k.While(ir.Subgroup, func() ir.Value { return k.with(ir.Eq, k.Get(inner), 3) }, func() {
				k.update(inner, ir.Sub, k.integer(1))
				k.Set(root, k.Do(ir.FMA, k.Do(ir.Div, square, k.Get(root)), k.float(0.5), k.float(0.25)))
			})
			k.Yield()
		})
		k.While(scope, func() ir.Value { return k.with(ir.Ne, k.Param(zeroParam), 0) }, func() {
			k.Set(turns, k.integer(-1))
		})
		k.emitLive(k.Get(left), k.Get(turns), k.Get(tests), k.Get(root))
	}
}

// greatest lets each lane win in turn, and bounds loops by what it finds.
func greatest(k *kit) {
	place := k.with(ir.And, k.lane(), ir.SubgroupSize-1) // so that all subgroups find the same
	winners := k.output(k.Integer, ir.SubgroupSize)
	k.For(k.integer(0), k.integer(ir.SubgroupSize), 1, func(i ir.Value) {
		x := k.with(ir.Mul, k.with(ir.Sub, i, 9), 1<<26)
		winners.Offset = i
		k.Store(winners, k.Do(ir.Greatest, k.Do(ir.Sub, x, k.Do(ir.Xor, place, i))))
	})

	left, sum := k.NewVar(k.with(ir.Sub, k.with(ir.Xor, place, 5), 2)), k.NewVar(k.load(k.input(k.Integer, 0)))
	k.While(ir.Subgroup, func() ir.Value { return k.with(ir.Ne, k.Do(ir.Greatest, k.Get(left)), -3) }, func() {
		k.For(k.integer(-2), k.Do(ir.Greatest, k.Get(left)), 1, func(i ir.Value) { k.update(sum, ir.Add, i) })
		k.update(left, ir.Sub, k.integer(1))
	})
	k.emit(k.Get(sum), k.Do(ir.Greatest, k.param(minusSevenParam)))
}

// rotatingVariables catches a back end that lets a value share a place with its variable for too long.
func rotatingVariables(k *kit) {
	a, b, c := k.three(k.Real)
	x, y, z := k.NewVar(a), k.NewVar(b), k.NewVar(c)
	k.For(k.integer(0), k.integer(5), 1, func(i ir.Value) {
		oldX, oldY, oldZ := k.Get(x), k.Get(y), k.Get(z)
		k.Set(x, oldY)
		k.If(ir.Block, k.with(ir.Ne, i, 2), func() { k.Set(y, oldZ) })
		k.Set(z, k.Do(ir.Add, oldX, oldY))
	})
	before := k.Get(x)
	k.For(k.integer(0), k.param(threeParam), 1, func(ir.Value) { k.update(x, ir.Add, before) })
	k.emit(a, before, k.Get(x), k.Get(y), k.Get(z))
}
