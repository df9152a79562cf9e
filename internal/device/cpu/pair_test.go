package cpu

import (
	"testing"

	"github.com/manymat/manymat/internal/ir"
)

// iteration has lanes that finish at different times, and keep their state in private memory.
func iteration(t *testing.T, on target) *ir.Program {
	const n = 7
	b := ir.NewBuilder("iteration", on.lanes, on.lanes)
	b.AllowPairs()
	b.Reserve(ir.Private, n*on.real.Size())
	number := func(x int64) ir.Value { return b.Int(on.integer, x) }
	at := func(index, mask ir.Value) ir.Access {
		return ir.Access{Address: ir.Address{Space: ir.Private, Index: index}, Elem: on.integer, Mask: mask}
	}
	input := b.Load(ownItem(b, 0, on.integer), on.integer, n)
	b.Store(at(ir.None, ir.None), input...)
	start := b.Do(ir.Min, b.Do(ir.And, input[0], number(7)), number(n-1))
	last := b.NewVar(start)
	busy := func() ir.Value { return b.Do(ir.Lt, number(0), b.Get(last)) }
	b.While(ir.Subgroup, busy, func() {
		end, active := b.Get(last), busy()
		shift := b.Load(at(end, active), on.integer, 1)[0]
		b.For(number(0), b.Do(ir.Greatest, end), 1, func(i ir.Value) {
			inside := b.Do(ir.Lt, i, end)
			b.Store(at(i, inside), b.Do(ir.Add, b.Load(at(i, ir.None), on.integer, 1)[0], shift))
		})
		third := b.Do(ir.Eq, end, number(3))
		b.If(ir.PerLane, third, func() { b.Store(at(end, third), b.Do(ir.Not, shift)) })
		b.Set(last, b.Do(ir.Sub, end, number(1)))
		b.Yield()
	})
	out := ownItem(b, 1, on.integer)
	b.Store(out, b.Load(at(ir.None, ir.None), on.integer, n)...)
	out.Index = start
	b.Store(out, start)
	return mustFinish(t, b)
}

func TestPairsGiveWhatSingleBlocksDo(t *testing.T) {
	eachTarget(t, func(t *testing.T, on target) {
		p := iteration(t, on)
		paired, twins := ir.Pair(p)
		if paired == nil {
			t.Fatal("the program was not paired")
		}
		if err := ir.Verify(paired); err != nil {
			t.Fatal(err)
		}
		stride := 7 * on.real.Size()

		// As a program in its own right, with other items for the second block.
		args, memory := launch(4*on.lanes+2, stride)
		args.Count /= 2
		for buffer, twin := range twins {
			memory[buffer], memory[twin] = memory[buffer][:len(memory[buffer])/2], memory[buffer][len(memory[buffer])/2:]
			args.Buffers[twin] = args.Buffers[buffer]
		}
		agree(t, paired, on.runner(t, paired), args, memory)

		run := on.runner(t, p)
		for _, count := range []int{1, 2, 2*on.lanes + 1, 9 * on.lanes} {
			args, memory := launch(count, stride)
			agree(t, p, run, args, memory)
		}
	})
}
