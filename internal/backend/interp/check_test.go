package interp

import (
	"math"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/ir"
)

// runOneBlock runs 64 lanes on a block with 40 live items, and returns the text of any error.
func runOneBlock(t *testing.T, checked bool, write func(builder)) string {
	t.Helper()
	p := build(t, 64, 64, func(b builder) {
		b.Reserve(ir.Shared, 64*4)
		b.Reserve(ir.Private, 4*4)
		write(b)
	})
	args, memory := launch(make([]int32, 64), make([]int32, 64))
	args.Count = 40
	if err := Compile(p, checked).Run(args, memory); err != nil {
		return err.Error()
	}
	return ""
}

func expect(t *testing.T, name, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got error %q, want %q", name, got, want)
	}
}

// read loads an element and uses it.
func (b builder) read(m ir.Access) {
	b.Store(at(ir.Private, b.int(3)), b.Load(m, ir.I32, 1)[0])
}

func (b builder) onlyLane(lane int, m ir.Access) ir.Access {
	m.Mask = b.with(ir.Eq, b.lane(), lane)
	return m
}

func TestBoundsAreAlwaysChecked(t *testing.T) {
	for want, write := range map[string]func(builder){
		"instruction 2 (store), block 0, lane 63: 8 bytes at 252 are outside the 256 bytes of buffer 0": func(b builder) {
			b.Store(at(ir.Global, b.lane()), b.int(0), b.int(0))
		},
		"lane 0: 4 bytes at -4":          func(b builder) { b.read(at(ir.Global, b.with(ir.Sub, b.lane(), 1))) },
		"4 bytes at 9223372036854775804": func(b builder) { b.read(at(ir.Global, b.Int(ir.I64, math.MaxInt64/4))) },
		"the 0 bytes of buffer 5":        func(b builder) { b.read(b.own(5, ir.I32)) },
		"the 256 bytes of shared memory": func(b builder) { b.Store(at(ir.Shared, b.int(64)), b.lane()) },
		"the 16 bytes of private memory": func(b builder) { b.Store(at(ir.Private, b.lane()), b.lane()) },
		"(atomicadd)":                    func(b builder) { b.AtomicAdd(b.own(5, ir.I64), b.Param(0)) },
	} {
		expect(t, "unchecked", runOneBlock(t, false, write), want)
		expect(t, "checked", runOneBlock(t, true, write), want)
	}
}

func TestChecks(t *testing.T) {
	inFirstSubgroup := func(b builder, body func()) { b.If(ir.Subgroup, b.with(ir.Eq, b.lane(), 0), body) }
	byLane := func(b builder) ir.Access { return ir.Access{Address: ir.Address{Item: b.lane()}, Elem: ir.I32} }
	for _, c := range []struct {
		name, want string
		write      func(builder)
	}{
		{"dead item", "lane 40: item 40 is not one of the block's 40", func(b builder) { b.read(byLane(b)) }},
		{"masked dead item", "", func(b builder) { b.read(b.onlyLane(39, byLane(b))) }},
		{"unwritten shared", "byte 8 of shared memory was never written", func(b builder) { b.read(at(ir.Shared, b.int(2))) }},
		{"unwritten private", "lane 1: byte 4 of private memory was never written", func(b builder) {
			b.Store(b.onlyLane(0, at(ir.Private, b.int(1))), b.lane())
			b.read(at(ir.Private, b.int(1)))
		}},
		{"masked unwritten", "", func(b builder) {
			b.Store(b.onlyLane(7, at(ir.Private, ir.None)), b.lane())
			b.read(b.onlyLane(7, at(ir.Private, ir.None)))
		}},
		{"misaligned", "lane 1: byte 4 of buffer 0 is not aligned to 8", func(b builder) {
			m := b.own(0, ir.I32)
			m.Aligned = true
			b.Store(m, b.int(0), b.int(0))
		}},
		{"disagreement", "lane 39: another lane stores a different value to byte 156", func(b builder) {
			b.Store(b.own(0, ir.I32), b.lane())
		}},
		{"overlapping runs", "different value", func(b builder) { b.Store(b.own(0, ir.I32), b.int(1), b.int(2)) }},
		{"different NaNs", "", func(b builder) {
			b.Store(b.own(0, ir.F32), b.Cast(ir.F32, b.with(ir.Or, b.lane(), 0x7fc00000)))
		}},
		{"partial barrier", "lane 32: only part of the block", func(b builder) {
			inFirstSubgroup(b, func() { b.Barrier(ir.Block) })
		}},
		{"partial vote", "only part of the block", func(b builder) {
			inFirstSubgroup(b, func() { b.If(ir.Block, b.with(ir.Eq, b.lane(), 1), b.Yield) })
		}},
		{"subgroups disagree", "lane 32: this subgroup finds 63, and an earlier one 31", func(b builder) {
			b.Store(at(ir.Private, ir.None), b.Do(ir.Greatest, b.lane()))
		}},
		{"one subgroup's greatest", "", func(b builder) {
			inFirstSubgroup(b, func() { b.Store(at(ir.Private, ir.None), b.Do(ir.Greatest, b.lane())) })
		}},
		{"too wide for greatest", "lane 1: 2147483648 does not fit", func(b builder) {
			b.Store(at(ir.Private, ir.None), b.Do(ir.Greatest, b.DoImm(ir.Shl, 31, b.Cast(ir.I64, b.lane()))))
		}},
		{"uniform condition", "", func(b builder) {
			inFirstSubgroup(b, func() { b.If(ir.Block, b.Do(ir.Eq, b.Param(0), b.Param(1)), b.Yield) })
		}},
	} {
		expect(t, c.name, runOneBlock(t, true, c.write), c.want)
		expect(t, c.name+", unchecked", runOneBlock(t, false, c.write), "")
	}
}

func TestRaces(t *testing.T) {
	type event func(builder)
	cell := at(ir.Shared, ir.None)
	load := func(lane int) event { return func(b builder) { b.read(b.onlyLane(lane, cell)) } }
	store := func(lane int) event { return func(b builder) { b.Store(b.onlyLane(lane, cell), b.lane()) } }
	block := func(b builder) { b.Barrier(ir.Block) }
	subgroups := func(b builder) { b.Barrier(ir.Subgroup) }
	second := func(b builder) { b.If(ir.Subgroup, b.with(ir.Eq, b.lane(), 32), func() { subgroups(b) }) }
	deferred := func(b builder) { b.Defer(at(ir.Shared, b.lane()), at(ir.Global, b.lane()), 1) }
	await := func(groups int) event { return func(b builder) { b.Await(groups) } }
	vote := func(b builder) { b.If(ir.Block, b.with(ir.Eq, b.lane(), 0), b.Yield) }
	for _, c := range []struct {
		name, want string
		events     []event
	}{
		{"one lane", "", []event{store(1), load(1), store(1)}},
		{"loads", "", []event{load(1), load(40), load(2)}},
		{"store, load", "lane 2: race on byte 0 of shared memory with a store by lane 1", []event{store(1), load(2)}},
		{"load, store", "load by lane 1", []event{load(1), store(2)}},
		{"store, store", "store by lane 1", []event{store(1), store(2)}},
		{"stores at once", "store by lane 0", []event{func(b builder) { b.Store(cell, b.int(1)) }}},
		{"block barriers", "", []event{store(1), block, load(40), load(2), block, store(3)}},
		{"subgroup barriers", "", []event{store(1), subgroups, load(2), load(3), subgroups, store(4)}},
		{"too small a barrier", "store by lane 1", []event{store(1), subgroups, load(40)}},
		{"another subgroup's barrier", "store by lane 1", []event{store(1), second, load(2)}},
		{"a copy under way", "store by lane 0", []event{deferred, await(1), block, load(0)}},
		{"a finished copy", "", []event{deferred, await(1), await(1), load(0), block, load(2)}},
		{"a barrier before the wait", "store by lane 0", []event{deferred, block, await(0), load(2)}},
		{"a vote", "store by lane 1", []event{store(1), vote, load(2)}},
		{"a load behind the lane's own", "load by lane 1", []event{load(1), load(2), load(2), store(2)}},
		{"a load behind the subgroup's", "load by lane 40", []event{load(40), load(1), load(2), subgroups, load(3), store(3)}},
	} {
		got := runOneBlock(t, true, func(b builder) {
			store(0)(b)
			block(b)
			for _, e := range c.events {
				e(b)
			}
		})
		expect(t, c.name, got, c.want)
	}
}

func TestScratchIsUndefinedInEveryBlock(t *testing.T) {
	for _, space := range []ir.Space{ir.Shared, ir.Private} {
		k := Compile(build(t, 1, 1, func(b builder) {
			b.Reserve(space, 4)
			inFirst := b.Do(ir.Eq, b.Position(ir.First, ir.I64), b.Int(ir.I64, 0))
			b.If(ir.Block, inFirst, func() { b.Store(at(space, ir.None), b.int(1)) })
			b.Store(b.own(0, ir.I32), b.Load(at(space, ir.None), ir.I32, 1)...)
		}), true)
		if err := k.Run(launch(make([]int32, 2))); err == nil || !strings.Contains(err.Error(), "block 1") {
			t.Errorf("%v: got %v", space, err)
		}
		if err := k.Run(launch(make([]int32, 1))); err != nil {
			t.Errorf("%v, after an error: %v", space, err)
		}
	}
}
