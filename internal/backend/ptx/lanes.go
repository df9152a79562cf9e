package ptx

import (
	"strings"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// wholeWarp is the member mask of every warp-wide instruction.
const wholeWarp = "0xffffffff"

// argument loads the 64 bits at an offset in ir.Args.
func (g *generator) argument(offset uintptr) string {
	return g.compute(ir.I64, "ld.param.b64", "[args+"+decimal(int(offset))+"]")
}

func (g *generator) lane() string { return g.compute(ir.I32, "mov.u32", "%tid.x") }

func (g *generator) first() string {
	return g.compute(ir.I64, "mul.wide.u32", g.compute(ir.I32, "mov.u32", "%ctaid.x"), decimal(g.Items))
}

// live returns Live in 32 bits.
func (g *generator) live() string {
	if g.Items == 1 {
		return g.compute(ir.I32, "mov.u32", "1")
	}
	left := g.compute(ir.I64, "sub.s64", g.argument(unsafe.Offsetof(ir.Args{}.Count)), g.first())
	return g.compute(ir.I32, "cvt.u32.u64", g.compute(ir.I64, "min.u64", left, decimal(g.Items)))
}

// ownItem returns OwnItem in 32 bits.
func (g *generator) ownItem() string {
	if g.Items == 1 {
		return g.compute(ir.I32, "mov.u32", "0")
	}
	last := g.compute(ir.I32, "sub.s32", g.live(), "1")
	return g.compute(ir.I32, "min.u32", g.quotient(g.lane(), uint32(g.Lanes/g.Items)), last)
}

// shuffle exchanges v within groups of width lanes, 32 bits at a time.
func (g *generator) shuffle(v ir.Value, mnemonic, source string, width int) string {
	segments := decimal((ir.SubgroupSize-width)<<8 | (ir.SubgroupSize - 1))
	exchange := func(x string) string { return g.compute(ir.I32, mnemonic, x, source, segments, wholeWarp) }
	if g.typeOf(v).Size() == 4 {
		return exchange(g.register(v))
	}
	low, high := g.temporary(ir.I32), g.temporary(ir.I32)
	g.emit("mov.b64", vector(low, high), g.register(v))
	return g.compute(ir.I64, "mov.b64", vector(exchange(low), exchange(high)))
}

func (g *generator) subgroupMax(x string) string {
	if g.sm >= 80 {
		return g.compute(ir.I32, "redux.sync.max.s32", x, wholeWarp)
	}
	for flip := ir.SubgroupSize / 2; flip > 0; flip /= 2 {
		other := g.compute(ir.I32, "shfl.sync.bfly.b32", x, decimal(flip), decimal(ir.SubgroupSize-1), wholeWarp)
		x = g.compute(ir.I32, "max.s32", x, other)
	}
	return x
}

// tileProduct takes one instruction from Hopper on, and before that one for each half.
func (g *generator) tileProduct(t *ir.Tiles) {
	operand := func(name func(ir.Value) string, values ...ir.Value) string {
		registers := make([]string, len(values))
		for i, v := range values {
			registers[i] = name(v)
		}
		return "{" + strings.Join(registers, ", ") + "}"
	}
	halves := 1
	if g.sm >= 90 {
		halves = 2
	}
	for h := 0; h < len(t.A); h += halves {
		g.emit("mma.sync.aligned.m"+decimal(8*halves)+"n8k4.row.col.f64.f64.f64.f64",
			operand(g.name, t.D[2*h:][:2*halves]...), operand(g.register, t.A[h:][:halves]...),
			operand(g.register, t.B), operand(g.register, t.C[2*h:][:2*halves]...))
	}
}

// isWarp reports whether the scope is a single warp, which is cheaper to consult than a block.
func (g *generator) isWarp(s ir.Scope) bool { return s == ir.Subgroup || g.Lanes == ir.SubgroupSize }

func (g *generator) barrier(s ir.Scope) {
	if g.isWarp(s) {
		g.emit("bar.warp.sync", wholeWarp)
	} else {
		g.emit("bar.sync", "0")
	}
}

// vote returns the predicate of an If or a While, and the instruction that branches on it.
func (g *generator) vote(in *ir.Instr) (predicate, branch string) {
	cond := g.name(in.Args[0])
	switch {
	case g.Values[in.Args[0]].Uniform:
		return cond, "bra.uni"
	case in.Scope == ir.PerLane:
		return cond, "bra"
	case g.isWarp(in.Scope):
		return g.compute(ir.Mask, "vote.sync.any.pred", cond, wholeWarp), "bra.uni"
	}
	return g.compute(ir.Mask, "bar.red.or.pred", "0", cond), "bra.uni"
}
