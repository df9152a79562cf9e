package backendtest

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/ir"
)

var (
	integerTypes = []ir.Type{ir.I32, ir.I64}

	arithmetic = []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max}
	logic      = []ir.Op{ir.And, ir.Or, ir.Xor}
	relations  = []ir.Op{ir.Eq, ir.Ne, ir.Lt, ir.Le}
)

// emitEach stores the result of each operation on the same operands.
func (k *kit) emitEach(ops []ir.Op, args ...ir.Value) {
	for _, op := range ops {
		k.emit(k.Do(op, args...))
	}
}

func floatArithmetic(k *kit) {
	a, b, c := k.three(k.Real)
	k.emitEach(arithmetic, a, b)
	k.emitEach([]ir.Op{ir.Sqrt, ir.Neg, ir.Abs}, a)
	k.emit(k.Do(ir.Div, a, b), k.Do(ir.Sub, a, a))
	for _, args := range [][]ir.Value{{a, b, c}, {a, a, a}, {a, b, a}, {k.Do(ir.Neg, a), b, c}} {
		k.emitEach([]ir.Op{ir.FMA, ir.FNMA}, args...)
	}
	// These must not be fused, nor rewritten in ways that change the sign of a zero.
	k.emit(k.Do(ir.Add, k.Do(ir.Mul, b, c), a), k.Do(ir.Sub, b, k.Do(ir.Mul, a, c)))
	k.emit(k.Do(ir.Neg, k.Do(ir.Sub, b, c)), k.Do(ir.Div, k.float(1), k.Do(ir.Sqrt, b)))
	k.emit(k.Do(ir.Max, k.Do(ir.Abs, b), k.Do(ir.Abs, c)))
}

func floatConstants(k *kit) {
	a, b, _ := k.three(k.Real)
	for _, x := range []float64{0, math.Copysign(0, -1), 1, -0.1, math.Inf(1), math.NaN(), floatOf(k.Real, 1)} {
		c := k.float(x)
		k.emitEach(arithmetic, a, c)
		k.emitEach([]ir.Op{ir.Sub, ir.Div, ir.Min, ir.Max}, c, a)
		k.emit(c, k.Do(ir.Div, a, c), k.Do(ir.FMA, a, b, c), k.Do(ir.FNMA, c, a, b), k.Do(ir.Lt, c, a))
	}
	k.emit(k.Do(ir.Sqrt, k.float(2)), k.Do(ir.Div, k.float(1), k.float(3)), k.Do(ir.Neg, k.float(0)))
}

func comparisons(k *kit) {
	x, y, _ := k.three(k.Real)
	i, j, _ := k.three(k.Integer)
	for _, op := range relations {
		floats, integers := k.Do(op, x, y), k.Do(op, i, j)
		k.emit(floats, integers, k.Do(ir.Not, floats), k.Do(op, x, x), k.with(op, i, -7))
		k.emit(k.Do(ir.Select, floats, x, y), k.Do(ir.Select, floats, i, j), k.Do(ir.Select, integers, x, k.float(2)))
	}
}

func integerArithmetic(k *kit) {
	t := k.Integer
	a, b, _ := k.three(t)
	width := 8 * t.Size()
	for _, other := range []ir.Value{b, k.Int(t, -3), k.Int(t, 0x1_0000_0005), k.Int(t, -1<<(width-1))} {
		k.emitEach(arithmetic, a, other)
		k.emitEach(logic, a, other)
		k.emit(k.Do(ir.Sub, other, a), k.Do(ir.MulWords, a, other))
	}
	k.emit(k.Do(ir.Not, a))
	for _, n := range []int{1, 13, width / 2, width - 1} {
		k.emit(k.DoImm(ir.Shl, n, a), k.DoImm(ir.Shr, n, a))
	}
}

func integerDivision(k *kit) {
	a := k.with(ir.And, k.load(k.input(k.Integer, 0)), math.MaxInt32)
	for _, by := range []int64{2, 3, 6, 7, 50, 64, 127, 641, 1<<16 + 1, 1 << 30, 1<<30 + 1, math.MaxInt32} {
		k.emit(k.with(ir.Div, a, by))
	}
}

func bitPatterns(k *kit) {
	x, i := k.load(k.input(k.Real, 0)), k.load(k.input(k.Integer, 0))
	k.emit(k.Cast(k.Integer, x), k.Cast(k.Real, i), k.Cast(k.Integer, k.float(-1.5)), k.Cast(k.Real, k.integer(5)))
	magnitude := k.Do(ir.Abs, x)
	k.emit(k.Cast(k.Integer, magnitude), k.Cast(k.Integer, k.Do(ir.Neg, x)), k.Cast(k.Integer, k.Do(ir.Neg, magnitude)))
}

func masks(k *kit) {
	p, q := k.oneIn(2, 0), k.Do(ir.Lt, k.load(k.input(k.Real, 0)), k.float(0))
	yes, no := k.with(ir.Eq, k.Param(threeParam), 3), k.with(ir.Lt, k.Param(threeParam), 3)
	for _, pair := range [][]ir.Value{{p, q}, {p, k.Do(ir.Not, q)}, {p, yes}, {no, q}, {yes, no}, {p, k.Bool(true)}} {
		k.emitEach(logic, pair...)
	}
	k.emit(k.Do(ir.Not, p), k.Do(ir.Not, yes), k.Do(ir.Select, no, k.float(1), k.float(2)))

	parity, seen := k.NewVar(k.Bool(true)), k.NewVar(k.Bool(false))
	k.For(k.integer(0), k.param(threeParam), 1, func(i ir.Value) {
		hit := k.Do(ir.Le, k.below(8, 1), i)
		k.update(parity, ir.Xor, hit)
		k.update(seen, ir.Or, hit)
	})
	k.emit(k.Get(parity), k.Get(seen))
}

// uniforms computes with both widths, which any back end must allow for uniform integers.
func uniforms(k *kit) {
	emit := func(v ir.Value) {
		if k.Type(v) == ir.I64 {
			k.emit(k.Cast(k.Integer, k.DoImm(ir.Shr, 32, v)))
		}
		k.emit(k.Cast(k.Integer, v))
	}
	for _, t := range integerTypes {
		a, b := k.Cast(t, k.Param(hugeParam)), k.Cast(t, k.Param(minusSevenParam))
		for _, op := range slices.Concat(logic, arithmetic) {
			emit(k.Do(op, a, b))
		}
		k.emitEach(relations, a, b)
		emit(k.Do(ir.Not, a))
		emit(k.DoImm(ir.Shl, 5, a))
		emit(k.DoImm(ir.Shr, 5, b))
		emit(k.with(ir.Div, k.with(ir.And, a, math.MaxInt32), 7))
		emit(k.Do(ir.Select, k.Do(ir.Lt, b, a), a, b))
		emit(k.Cast(ir.I64, b))
	}
	k.emit(k.Do(ir.Add, k.load(k.input(k.Integer, 0)), k.param(minusSevenParam)))
}

func positions(k *kit) {
	k.emit(k.item, k.Position(ir.Live, k.Integer), k.Cast(k.Integer, k.Position(ir.First, ir.I64)))
	k.emitLive(k.lane())
}

// manyLiveValues needs more registers of each kind than a CPU has.
func manyLiveValues(k *kit) {
	var floats, masks, offsets []ir.Value
	for i := range 2 * inputLength {
		x := k.Do(ir.Mul, k.load(k.input(k.Real, i/2)), k.float(float64(i+1)))
		floats, masks = append(floats, x), append(masks, k.Do(ir.Lt, x, k.float(float64(i-20))))
		offsets = append(offsets, k.with(ir.Add, k.Param(threeParam), int64(i/2-3)))
	}
	sum := k.NewVar(k.float(0))
	k.For(k.integer(0), k.param(threeParam), 1, func(ir.Value) {
		for i, x := range floats {
			m := k.input(k.Real, 0)
			m.Offset = offsets[len(offsets)-1-i]
			k.Set(sum, k.Do(ir.Select, masks[i], k.Do(ir.FMA, x, k.load(m), k.Get(sum)), k.Do(ir.Sub, x, k.Get(sum))))
		}
		k.Yield()
	})
	k.emit(k.Get(sum))
	k.emit(floats...)
}
