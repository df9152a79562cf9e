package ir_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/ir"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// TestVerifyRejectsMisuse has the mistakes that can be made with a Builder.
func TestVerifyRejectsMisuse(t *testing.T) {
	var (
		b          *ir.Builder
		x, i, mask ir.Value
	)
	perLane := func(body func()) { b.If(ir.PerLane, mask, func() { b.If(ir.PerLane, mask, body) }) }
	effect := func() { store(b, x) }
	put := func(a ir.Address) { b.Store(ir.Access{Address: a, Elem: ir.F32}, x) }
	for _, c := range []struct {
		want  string
		write func()
	}{
		{"instruction 2 (v3:i32 = add v1, v2): wrong types", func() { store(b, b.Do(ir.Add, x, i)) }},
		{"wrong types", func() { store(b, b.Do(ir.Sqrt, i)) }},
		{"wrong types", func() { store(b, b.Do(ir.Xor, x, x)) }},
		{"wrong types", func() { store(b, b.Do(ir.Select, i, x, b.Do(ir.Neg, x))) }},
		{"wrong types", func() { store(b, b.Cast(ir.I64, x)) }},
		{"wrong types", func() { store(b, b.DoImm(ir.Shuffle, 4, x, b.Param(0))) }},
		{"wrong types", func() { store(b, b.Do(ir.SubgroupMax, x)) }},
		{"wrong types", func() { store(b, b.Do(ir.Greatest, x)) }},
		{"(v2:f64, v3:f64, v4:f64, v5:f64 = tileproduct v1, v1, v1, v1, v1, v1, v1): wrong types", func() {
			store(b, b.TileProduct(ir.Tiles{A: [2]ir.Value{x, x}, B: x, C: [4]ir.Value{x, x, x, x}})[0])
		}},
		{"wrong types", func() { store(b, b.Position(ir.First, ir.I32)) }},
		{"wrong types", func() { b.If(ir.Block, b.Do(ir.Eq, mask, mask), effect) }},
		{"wrong number of operands", func() { store(b, b.Do(ir.FMA, x, x)) }},
		{"a deferred copy is a global load", func() { b.Defer(ir.Access{Elem: ir.F32}, ir.Access{Elem: ir.F32}, 1) }},
		{"one element or an aligned run", func() { b.Defer(ir.Access{Elem: ir.F32}, ir.Access{Elem: ir.F32}, 2) }},
		{"groups cannot be negative", func() { b.Await(-1) }},
		{"no such parameter", func() { store(b, b.Param(ir.MaxParams)) }},
		{"positive constant", func() { store(b, b.Do(ir.Div, i, i)) }},
		{"positive constant", func() { store(b, b.Do(ir.Div, i, b.Int(ir.I32, -2))) }},
		{"positive constant", func() { store(b, b.Do(ir.Div, b.Int(ir.I32, 1), b.Int(ir.I32, 0))) }},
		{"less than the width", func() { store(b, b.DoImm(ir.Shl, 32, i)) }},
		{"power of two", func() { store(b, b.DoImm(ir.Shuffle, 3, x, i)) }},
		{"in the subgroup", func() { store(b, b.DoImm(ir.ShuffleXor, 32, x)) }},

		{"outside its region", func() {
			b.If(ir.Block, mask, func() { x = b.Do(ir.Neg, x) })
			effect()
		}},
		{"outside its region", func() {
			b.For(b.Param(0), b.Param(1), 1, func(counter ir.Value) { x = counter; effect() })
			b.If(ir.Block, mask, effect)
		}},
		{"must be a mask", func() { b.If(ir.Block, i, effect) }},
		{"bounds must be uniform", func() { b.For(b.Int(ir.I32, 0), i, 1, func(ir.Value) { effect() }) }},
		{"of one type", func() { b.For(b.Int(ir.I32, 0), b.Param(0), 1, func(ir.Value) { effect() }) }},
		{"non-zero", func() { b.For(b.Param(0), b.Param(1), 0, func(ir.Value) { effect() }) }},
		{"only if may be per lane", func() { b.Barrier(ir.PerLane) }},
		{"only if may be per lane", func() { b.While(ir.PerLane, func() ir.Value { return mask }, effect) }},
		{"per-lane region", func() { perLane(func() { b.Barrier(ir.Subgroup) }) }},
		{"per-lane region", func() { perLane(func() { b.If(ir.Subgroup, mask, effect) }) }},
		{"per-lane region", func() { perLane(func() { store(b, b.DoImm(ir.ShuffleXor, 1, x)) }) }},
		{"per-lane region", func() { perLane(func() { store(b, b.Do(ir.Greatest, i)) }) }},

		{"do not match the element type", func() { b.Store(element(ir.F64, 0), x) }},
		{"do not match the element type", func() { b.Store(element(ir.I64, 0), i) }},
		{"numeric element type", func() { store(b, mask) }},
		{"at least one value", func() { b.Store(element(ir.F32, 0)) }},
		{"made of integers", func() { put(ir.Address{Index: x}) }},
		{"offset must be uniform", func() { put(ir.Address{Offset: i}) }},
		{"no such buffer", func() { put(ir.Address{Buffer: ir.MaxBuffers}) }},
		{"only global memory has items", func() { put(ir.Address{Space: ir.Shared, Item: i}) }},
		{"too little shared memory", func() { put(ir.Address{Space: ir.Shared}) }},
		{"too little private memory", func() { put(ir.Address{Space: ir.Private}) }},
		{"must be a mask", func() { b.Store(ir.Access{Elem: ir.F32, Mask: i}, x) }},
		{"8 or 16 bytes", func() { b.Store(ir.Access{Elem: ir.F32, Aligned: true}, x, x, x) }},
		{"one global i64", func() { b.AtomicAdd(element(ir.I32, 0), i) }},
		{"one size", func() {
			b.Reserve(ir.Private, 16)
			put(ir.Address{Space: ir.Private})
			b.Store(ir.Access{Address: ir.Address{Space: ir.Private}, Elem: ir.I64}, b.Param(0))
		}},
		{"bytes of shared memory, not 232452", func() { b.Reserve(ir.Shared, ir.MaxSharedBytes+4) }},
	} {
		b = ir.NewBuilder("test", 32, 32)
		x, i, mask = load(b, ir.F32, 0), load(b, ir.I32, 0), someLanes(b)
		c.write()
		_, err := b.Finish()
		wantError(t, err, c.want)
	}
}

// TestVerifyRejectsDamage has the mistakes that a pass might make.
func TestVerifyRejectsDamage(t *testing.T) {
	var p *ir.Program
	index := func(op ir.Op) int { return slices.IndexFunc(p.Code, func(in ir.Instr) bool { return in.Op == op }) }
	find := func(op ir.Op) *ir.Instr { return &p.Code[index(op)] }
	remove := func(op ir.Op) { p.Code = slices.Delete(p.Code, index(op), index(op)+1) }
	repeat := func(op ir.Op) { p.Code = slices.Insert(p.Code, index(op), *find(op)) }
	for _, c := range []struct {
		want   string
		damage func()
	}{
		{"1 to 1024 lanes", func() { p.Lanes = 2048 }},
		{"do not divide", func() { p.Items = 5 }},
		{"whole subgroups", func() { p.Lanes, p.Items = 8, 8 }},
		{"whole number of elements", func() { p.PrivateBytes = 6 }},
		{"multiple of 16", func() { p.WorkBytes = 24 }},
		{"negative", func() { p.Registers = -1 }},
		{"must be void", func() { p.Values = nil }},
		{"has no type", func() { p.Values[1].Type = ir.Void }},
		{"unknown operation", func() { find(ir.Lt).Op = 200 }},
		{"no such value", func() { find(ir.Lt).Args[0] = 1000 }},
		{"no such value", func() { find(ir.Store).Mem.Values[0] = -1 }},
		{"wrong number of results", func() { find(ir.Lt).Dst = ir.None }},
		{"memory operand", func() { find(ir.Load).Mem = nil }},
		{"has tiles", func() { find(ir.Lt).Tile = new(ir.Tiles) }},
		{"does not fit", func() { find(ir.Const).Imm = 1 << 31 }},
		{"before it is defined", func() { remove(ir.Lane) }},
		{"only once", func() { repeat(ir.Lane) }},
		{"uniformity", func() { p.Values[find(ir.Lt).Dst].Uniform = true }},
		{"only move reads", func() { find(ir.ShuffleXor).Args[0] = find(ir.Move).Dst }},
		{"only move assigns", func() { find(ir.ShuffleXor).Dst = find(ir.Move).Dst }},
		{"exactly one side", func() { p.Values[find(ir.Move).Dst].Variable = false }},
		{"directly in a loop", func() { remove(ir.Loop) }},
		{"a loop has one", func() { repeat(ir.While) }},
		{"has no while", func() { remove(ir.While) }},
		{"no region is open", func() { repeat(ir.End) }},
		{"has no end", func() { remove(ir.End) }},
	} {
		b := ir.NewBuilder("test", 32, 32)
		x := b.NewVar(load(b, ir.F32, 0))
		b.While(ir.Block, func() ir.Value { return someLanes(b) }, func() { b.Set(x, b.DoImm(ir.ShuffleXor, 1, b.Get(x))) })
		store(b, b.Get(x))
		p = finish(t, b)
		c.damage()
		wantError(t, ir.Verify(p), c.want)
	}
}
