package ir_test

import (
	"math"
	"testing"

	"github.com/manymat/manymat/internal/ir"
)

// element returns the access to element i of the block's first item.
func element(t ir.Type, i int) ir.Access { return ir.Access{Address: ir.Address{Const: i}, Elem: t} }

func load(b *ir.Builder, t ir.Type, i int) ir.Value { return b.Load(element(t, i), t, 1)[0] }

func store(b *ir.Builder, v ir.Value) { b.Store(element(b.Type(v), 0), v) }

func someLanes(b *ir.Builder) ir.Value {
	return b.Do(ir.Lt, b.Position(ir.Lane, ir.I32), b.Int(ir.I32, 3))
}

func finish(t *testing.T, b *ir.Builder) *ir.Program {
	t.Helper()
	p, err := b.Finish()
	if err != nil {
		t.Fatalf("%v\n%v", err, p)
	}
	return p
}

func TestConstantsFold(t *testing.T) {
	b := ir.NewBuilder("test", 32, 32)
	i32 := func(x int64) ir.Value { return b.Int(ir.I32, x) }
	yes, no := b.Bool(true), b.Bool(false)
	for i, c := range []struct{ got, want ir.Value }{
		{b.Do(ir.Add, i32(math.MaxInt32), i32(1)), i32(math.MinInt32)},
		{b.Do(ir.Add, b.Int(ir.I64, math.MaxInt32), b.Int(ir.I64, 1)), b.Int(ir.I64, 1<<31)},
		{b.Do(ir.Sub, i32(2), i32(5)), i32(-3)},
		{b.Do(ir.Mul, i32(1<<16), i32(1<<16+1)), i32(1 << 16)},
		{b.Do(ir.Div, i32(7), i32(2)), i32(3)},
		{b.Do(ir.Min, i32(-1), i32(1)), i32(-1)},
		{b.Do(ir.Max, i32(-1), i32(1)), i32(1)},
		{b.Do(ir.And, i32(6), i32(3)), i32(2)},
		{b.Do(ir.Or, i32(6), i32(3)), i32(7)},
		{b.Do(ir.Xor, i32(6), i32(3)), i32(5)},
		{b.Do(ir.Not, i32(0)), i32(-1)},
		{b.DoImm(ir.Shl, 31, i32(3)), i32(math.MinInt32)},
		{b.Cast(ir.I32, b.Int(ir.I64, 1<<32-1)), i32(-1)},
		{b.Cast(ir.I64, i32(-1)), b.Int(ir.I64, -1)},
		{b.Do(ir.Eq, i32(1), i32(1)), yes},
		{b.Do(ir.Ne, i32(1), i32(1)), no},
		{b.Do(ir.Lt, i32(1), i32(1)), no},
		{b.Do(ir.Le, i32(1), i32(1)), yes},
		{b.Do(ir.Not, yes), no},
		{b.Do(ir.Xor, yes, yes), no},
	} {
		if c.got != c.want {
			got, known := b.Constant(c.got)
			want, _ := b.Constant(c.want)
			t.Errorf("case %d: got %d (constant: %v), want %d", i, got, known, want)
		}
	}
}

func TestIdentities(t *testing.T) {
	b := ir.NewBuilder("test", 32, 32)
	i, x, y, mask := load(b, ir.I32, 0), load(b, ir.F64, 0), load(b, ir.F64, 1), someLanes(b)
	zero, one, yes, no := b.Int(ir.I32, 0), b.Int(ir.I32, 1), b.Bool(true), b.Bool(false)
	for n, c := range []struct {
		a, b ir.Value
		same bool
	}{
		{b.Do(ir.Add, zero, i), i, true},
		{b.Do(ir.Sub, i, zero), i, true},
		{b.Do(ir.Mul, i, one), i, true},
		{b.Do(ir.Mul, zero, i), zero, true},
		{b.Do(ir.Div, i, one), i, true},
		{b.Do(ir.And, i, b.Int(ir.I32, -1)), i, true},
		{b.Do(ir.And, mask, yes), mask, true},
		{b.Do(ir.And, no, mask), no, true},
		{b.Do(ir.Or, mask, yes), yes, true},
		{b.DoImm(ir.Shr, 0, i), i, true},
		{b.Do(ir.Select, yes, x, y), x, true},
		{b.Do(ir.Select, no, x, y), y, true},
		{b.Do(ir.Select, mask, x, x), x, true},
		{b.DoImm(ir.Shuffle, 1, x, i), x, true},
		{b.DoImm(ir.ShuffleXor, 4, b.Param(0)), b.Param(0), true},
		{b.Do(ir.Mul, x, y), b.Do(ir.Mul, x, y), true},

		{b.Do(ir.Sub, zero, i), i, false},
		{b.Do(ir.And, i, one), i, false},
		{b.Do(ir.Add, x, b.Float(ir.F64, 0)), x, false}, // -0 + 0 is 0
		{b.Do(ir.Mul, x, b.Float(ir.F64, 0)), b.Float(ir.F64, 0), false},
		{b.Float(ir.F64, math.Copysign(0, -1)), b.Float(ir.F64, 0), false},
		{b.Do(ir.Min, x, y), b.Do(ir.Min, y, x), false},
		{load(b, ir.F64, 0), x, false},
	} {
		if (c.a == c.b) != c.same {
			t.Errorf("case %d: values %d and %d, want same = %v", n, c.a, c.b, c.same)
		}
	}
}

func TestExpressionsStayInTheirRegion(t *testing.T) {
	b := ir.NewBuilder("test", 32, 32)
	x := load(b, ir.F32, 0)
	outer := b.Do(ir.Abs, x)
	var inner ir.Value
	b.If(ir.Block, someLanes(b), func() {
		if b.Do(ir.Abs, x) != outer {
			t.Error("a region computes again what it can see")
		}
		inner = b.Do(ir.Neg, x)
		store(b, inner)
	})
	after := b.Do(ir.Neg, x)
	if after == inner {
		t.Error("a value outlives its region")
	}
	store(b, after)
	finish(t, b)
}

func TestUniformity(t *testing.T) {
	b := ir.NewBuilder("test", 32, 32)
	live := b.Position(ir.Live, ir.I64)
	for i, v := range []ir.Value{b.Param(1), b.Do(ir.Lt, b.Param(1), live), b.Position(ir.First, ir.I64)} {
		if !b.Uniform(v) {
			t.Errorf("uniform value %d is not", i)
		}
	}
	for i, v := range []ir.Value{b.Do(ir.Add, live, b.Position(ir.OwnItem, ir.I64)), load(b, ir.I64, 0), someLanes(b)} {
		if b.Uniform(v) {
			t.Errorf("varying value %d is uniform", i)
		}
	}
}

func TestWhatSurvives(t *testing.T) {
	type counts map[ir.Op]int
	repeat := func(b *ir.Builder, body func()) { b.For(b.Param(0), b.Param(1), 1, func(ir.Value) { body() }) }
	negate := func(b *ir.Builder, x ir.Var) { b.Set(x, b.Do(ir.Neg, b.Get(x))) }
	for _, c := range []struct {
		name  string
		write func(b *ir.Builder, x ir.Var)
		want  counts
	}{
		{"unused results", func(b *ir.Builder, x ir.Var) { negate(b, x) }, counts{ir.Load: 0, ir.Neg: 0, ir.Move: 0}},
		{"a variable in straight code", func(b *ir.Builder, x ir.Var) {
			negate(b, x)
			store(b, b.Get(x))
		}, counts{ir.Neg: 1, ir.Move: 0}},
		{"empty regions", func(b *ir.Builder, x ir.Var) {
			b.If(ir.Block, someLanes(b), func() { repeat(b, func() { b.Param(5) }) })
		}, counts{ir.If: 0, ir.For: 0, ir.End: 0, ir.Lane: 0, ir.Param: 0}},
		{"constant conditions", func(b *ir.Builder, x ir.Var) {
			b.If(ir.Block, b.Bool(true), func() { negate(b, x) })
			b.If(ir.Block, b.Bool(false), func() { negate(b, x) })
			store(b, b.Get(x))
		}, counts{ir.If: 0, ir.Neg: 1}},
		{"a store that no lane makes", func(b *ir.Builder, x ir.Var) {
			b.Store(ir.Access{Elem: ir.F32, Mask: b.Bool(false)}, b.Get(x))
		}, counts{ir.Store: 0}},
		{"an assignment that may be skipped", func(b *ir.Builder, x ir.Var) {
			b.If(ir.Block, someLanes(b), func() { b.Set(x, b.Float(ir.F32, 1)) })
			store(b, b.Get(x))
		}, counts{ir.Load: 1, ir.Move: 3}},
		{"an assignment that is overwritten", func(b *ir.Builder, x ir.Var) {
			b.Set(x, b.Float(ir.F32, 1))
			repeat(b, func() { store(b, b.Get(x)) })
		}, counts{ir.Load: 0, ir.Move: 2}},
		{"an assignment for the next turn", func(b *ir.Builder, x ir.Var) {
			repeat(b, func() {
				store(b, b.Get(x))
				negate(b, x)
			})
		}, counts{ir.Neg: 1, ir.Move: 3}},
		{"an assignment before a while leaves", func(b *ir.Builder, x ir.Var) {
			b.While(ir.Block, func() ir.Value {
				b.Set(x, b.Do(ir.Sqrt, b.Float(ir.F32, 2)))
				return someLanes(b)
			}, func() { b.Set(x, b.Float(ir.F32, 1)) })
			store(b, b.Get(x))
		}, counts{ir.Sqrt: 1}},
		{"effects", func(b *ir.Builder, _ ir.Var) {
			b.AtomicAdd(element(ir.I64, 0), b.Param(0))
			b.Barrier(ir.Block)
			b.Yield()
		}, counts{ir.AtomicAdd: 1, ir.Barrier: 1, ir.Yield: 1}},
	} {
		b := ir.NewBuilder(c.name, 32, 32)
		c.write(b, b.NewVar(load(b, ir.F32, 0)))
		p := finish(t, b)
		got := counts{}
		for _, in := range p.Code {
			got[in.Op]++
		}
		for op, want := range c.want {
			if got[op] != want {
				t.Errorf("%d of %v, want %d, in\n%v", got[op], op, want, p)
			}
		}
	}
}

func TestListing(t *testing.T) {
	b := ir.NewBuilder("sum", 64, 2)
	b.Reserve(ir.Shared, 16)
	b.Reserve(ir.Global, 32)
	b.LimitRegisters(40)
	item, mask := b.Position(ir.OwnItem, ir.I32), someLanes(b)
	sum := b.NewVar(b.Float(ir.F32, 0.5))
	b.For(b.Int(ir.I64, 0), b.Param(3), 2, func(i ir.Value) {
		at := ir.Address{Buffer: 1, Item: item, Index: b.Int(ir.I32, 4), Offset: i, Const: 2}
		pair := b.Load(ir.Access{Address: at, Elem: ir.F32, Aligned: true, Mask: mask}, ir.F32, 2)
		b.Set(sum, b.Do(ir.FMA, pair[0], pair[1], b.Get(sum)))
	})
	b.IfRarely(ir.Subgroup, mask, func() {
		b.Store(ir.Access{Address: ir.Address{Space: ir.Shared}, Elem: ir.F32}, b.DoImm(ir.ShuffleXor, 1, b.Get(sum)))
	})
	b.Barrier(ir.Block)

	const want = `kernel sum: lanes 64, items 2, shared bytes 16, work bytes 32, registers 40
    0  v1:i32 = ownitem
    1  v2:i32 = lane
    2  u3:i32 = const 3
    3  v4:mask = lt v2, u3
    4  u5:f32 = const 0.5
    5  x6:f32 = move u5
    6  u7:i64 = const 0
    7  u8:i64 = param 3
    8  u9:i64 = for u7, u8, step 2
    9    v10:f32, v11:f32 = load aligned f32 global1(v1)[u9 + 6] where v4
   10    v12:f32 = move x6
   11    v13:f32 = fma v10, v11, v12
   12    x6:f32 = move v13
   13  end
   14  if.subgroup v4, rarely
   15    v14:f32 = move x6
   16    v15:f32 = shufflexor v14, 1
   17    store f32 shared[0], v15
   18  end
   19  barrier.block
`
	if got := finish(t, b).String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
