package ir

import (
	"fmt"
	"maps"
	"slices"
)

// A merged program does the launches of several others, its parts, whose items follow one another in the same lists.
// Its blocks come in mergeRounds rounds, and in each round every part does the same share of its items. So if those of
// different parts are neighbours in memory, the caches serve them together.

// The most parts that a merged program has, and the most items that they have together.
const MostMerged, MostMergedItems = 8, 1 << 26

const (
	mergeShift  = 10
	mergeRounds = 1 << mergeShift
	// inverseShift makes a product exact as a quotient, for up to 2¹⁸ blocks in a round.
	inverseShift = 46
)

// The parameters that a merged program takes for itself. Those of listed buffers hold their strides, in words.
const (
	mergeParam     = 20
	slotsParam     = mergeParam // the blocks of a round
	inverseParam   = mergeParam + 1
	countsParam    = mergeParam + 2
	stridesParam   = countsParam + MostMerged
	mergeWordBytes = 4
)

// Merge returns a program for a GPU, with one block for each item, that MergeArgs prepares a launch of. The parts must
// have equally many lanes and no workspace. Each buffer that they use must be listed or have a stride of 0.
func Merge(name string, parts []*Program) (*Program, error) {
	b := NewBuilder(name, parts[0].Lanes, 1)
	number := func(x int) Value { return b.Int(I64, int64(x)) }
	ceilDiv := func(x Value, d int) Value { return b.Do(Div, b.Do(Add, x, number(d-1)), number(d)) }
	block := b.Position(First, I64)
	round := b.DoImm(Shr, inverseShift, b.Do(Mul, block, b.Param(inverseParam)))
	slot, before := b.Do(Sub, block, b.Do(Mul, round, b.Param(slotsParam))), number(0)
	for i, p := range parts {
		if p.Lanes != b.p.Lanes || p.WorkBytes > 0 || p.Indirect != 0 || i == MostMerged {
			return nil, fmt.Errorf("kernel %s cannot be merged into %s", p.Name, name)
		}
		b.p.SharedBytes, b.p.PrivateBytes = max(b.p.SharedBytes, p.SharedBytes), max(b.p.PrivateBytes, p.PrivateBytes)
		b.p.PartItems = append(b.p.PartItems, p.Items)
		count := b.Param(countsParam + i)
		blocks := ceilDiv(count, p.Items)
		start := func(round Value) Value { return b.DoImm(Shr, mergeShift, b.Do(Mul, round, blocks)) }
		own := b.Do(Add, start(round), slot)
		b.If(Block, b.Do(And, b.Do(Le, number(0), slot), b.Do(Lt, own, start(b.Do(Add, round, number(1))))), func() {
			first := b.Do(Mul, own, number(p.Items))
			m := merger{
				Builder: b, part: p, code: p.Code, values: make([]Value, len(p.Values)), entries: map[[2]Value]Value{},
				first: b.Do(Add, before, first), live: b.Do(Min, b.Do(Sub, count, first), number(p.Items)),
			}
			m.copyRegion()
		})
		slot, before = b.Do(Sub, slot, ceilDiv(blocks, mergeRounds)), b.Do(Add, before, count)
	}
	return b.Finish()
}

// MergeArgs turns the arguments that the parts have in common into those of a merged program, but for their Count, which it returns.
// Part i has counts[i] items. Listed buffers must have positive strides.
func MergeArgs(args *Args, listings []Listing, partItems, counts []int) int {
	slots := 0
	for i, count := range counts {
		args.Params[countsParam+i] = int64(count)
		slots += ((count-1)/partItems[i])/mergeRounds + 1
	}
	args.Params[slotsParam], args.Params[inverseParam] = int64(slots), (1<<inverseShift-1)/int64(slots)+1
	for i, l := range listings {
		if l.List != 0 {
			args.Params[stridesParam+i] = args.Buffers[i].Stride / mergeWordBytes
			args.Buffers[i].Stride = 0
		}
	}
	return slots * mergeRounds
}

// merger copies the code of a part.
type merger struct {
	*Builder
	part        *Program
	code        []Instr // what is left of it
	values      []Value // the copy of each of the part's
	first, live Value
	// entries has what the open regions have loaded, by list and item.
	entries map[[2]Value]Value
}

// copyRegion copies up to the End of the open region, or of all the code.
func (m *merger) copyRegion() {
	for len(m.code) > 0 {
		in := m.code[0]
		if m.code = m.code[1:]; in.Op == End {
			return
		}
		if in.Op <= Convert && in.Op != Move {
			m.values[in.Dst] = m.compute(in)
			continue
		}
		in.EachDef(func(v Value) {
			if m.values[v] == None {
				m.values[v] = m.newValue(m.part.Values[v])
			}
		})
		if in.Tile != nil {
			in.Tile = new(*in.Tile)
		}
		if in.Mem != nil {
			in.Mem = new(*in.Mem)
			in.Mem.Values = slices.Clone(in.Mem.Values)
		}
		if in.rename(func(v Value) Value { return m.values[v] }); in.Mem != nil && in.Mem.Space == Global {
			m.locate(in.Mem)
		}
		if in.Op == Barrier { // Keeping them from the loads to the stores would take too many registers.
			clear(m.entries)
		}
		if !in.Op.Opens() {
			m.emit(in)
			continue
		}
		outer := m.entries
		m.entries = maps.Clone(outer)
		m.region(in, m.copyRegion)
		m.entries = outer
	}
}

// compute returns the value of an instruction without effects.
func (m *merger) compute(in Instr) Value {
	switch t := m.part.Values[in.Dst].Type; in.Op {
	case First:
		return m.Cast(t, m.first)
	case Live:
		return m.Cast(t, m.live)
	case OwnItem:
		return m.existing(m.Do(Div, m.Position(Lane, t), m.Int(t, int64(m.part.Lanes/m.part.Items))))
	default:
		in.rename(func(v Value) Value { return m.values[v] })
		return m.pure(in.Op, t, in.Imm, slices.DeleteFunc(in.Args[:], func(v Value) bool { return v == None })...)
	}
}

// existing returns an item, or the last one if it lies past that.
func (m *merger) existing(item Value) Value {
	t := m.Type(item)
	return m.Do(Min, item, m.Do(Sub, m.Cast(t, m.live), m.Int(t, 1)))
}

// locate makes the item of an access a part of its index.
func (m *merger) locate(a *Access) {
	list, item := m.part.Listings[a.Buffer].List, a.Item
	if a.Item = None; list == 0 {
		return
	}
	key := [2]Value{Value(list), item}
	if m.entries[key] == None {
		at := Address{Buffer: int(list), Offset: m.Do(Sub, m.first, m.Position(First, I64))}
		if item != None {
			at.Index = m.existing(item)
		}
		m.entries[key] = m.Load(Access{Address: at, Elem: I64}, I64, 1)[0]
	}
	stride := m.DoImm(Shr, a.Elem.Size()/mergeWordBytes-1, m.Param(stridesParam+a.Buffer))
	if start := m.Do(Mul, m.entries[key], stride); a.Index == None {
		a.Index = start
	} else {
		a.Index = m.Do(Add, start, m.Cast(I64, a.Index))
	}
}
