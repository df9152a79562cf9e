package ptx

import (
	"strings"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

var (
	spaces = [...]string{ir.Global: ".global", ir.Shared: ".shared", ir.Private: ".local"}
	arrays = [...]string{ir.Shared: "shared_array", ir.Private: "private_array"}
)

// access renders a Load, a Store or an AtomicAdd. Global loads go through the coherent cache, since
// a kernel may work in place.
func (g *generator) access(in *ir.Instr) {
	m := in.Mem
	if m.Deferred && g.sm >= deferredSM {
		g.deferredCopy(in)
		return
	}
	guard := ""
	if m.Mask != ir.None {
		guard = "@" + g.name(m.Mask) + " "
		in.EachDef(func(v ir.Value) { g.emit(mnemonics[ir.Move][g.typeOf(v)], g.name(v), "0") })
	}
	if in.Op == ir.AtomicAdd {
		g.emit(guard+"atom.global.add.u64", g.name(in.Dst), g.address(m, 0), g.name(m.Values[0]))
		return
	}

	// A signed 32-bit access extends into a 64-bit register, and truncates from one.
	width, form := 1, spaces[m.Space]
	if m.Final && m.Space == ir.Global {
		form += ".cs"
	}
	if m.Aligned && len(m.Values) > 1 {
		width = len(m.Values)
		form += ".v" + decimal(width)
	}
	form += typed[m.Elem]
	for i := 0; i < len(m.Values); i += width {
		var registers [4]string
		for j, v := range m.Values[i : i+width] {
			registers[j] = g.register(v)
		}
		if data := vector(registers[:width]...); in.Op == ir.Load {
			g.emit(guard+"ld"+form, data, g.address(m, i))
		} else {
			g.emit(guard+"st"+form, g.address(m, i), data)
		}
	}
}

// deferredSM is the first architecture that copies to shared memory in the background. The others load and store.
const deferredSM = 80

// deferredCopy renders both halves of a copy when it gets the second.
func (g *generator) deferredCopy(in *ir.Instr) {
	if in.Op == ir.Load {
		g.source = in.Mem
		return
	}
	bytes, cache := len(in.Mem.Values)*in.Mem.Elem.Size(), ".ca"
	if bytes == 16 { // only these can pass by the first-level cache
		cache = ".cg"
	}
	operands := []string{g.address(in.Mem, 0), g.address(g.source, 0), decimal(bytes)}
	if mask := g.source.Mask; mask != ir.None {
		operands = append(operands, g.compute(ir.I32, "selp.b32", decimal(bytes), "0", g.name(mask)))
	}
	g.emit("cp.async"+cache+".shared.global", operands...)
}

func (g *generator) await(groups int64) {
	if g.sm >= deferredSM {
		g.emit("cp.async.commit_group")
		g.emit("cp.async.wait_group", decimal(groups))
	}
}

// vector returns several registers as one operand.
func vector(registers ...string) string {
	if len(registers) == 1 {
		return registers[0]
	}
	return "{" + strings.Join(registers, ", ") + "}"
}

// address returns the operand for element i of an access.
func (g *generator) address(m *ir.Access, i int) string {
	b := base{space: m.Space, buffer: m.Buffer, item: m.Item, index: m.Index, offset: m.Offset, size: m.Elem.Size()}
	register, bytes := g.base(b), (int64(m.Const)+int64(i))*int64(b.size)
	if m.Space == ir.Global && bytes != int64(int32(bytes)) {
		register, bytes = g.compute(ir.I64, "add.s64", register, decimal(bytes)), 0
	}
	return "[" + register + "+" + decimal(int64(int32(bytes))) + "]"
}

// base is an address without its constant. Global ones have 64 bits and the others 32.
type base struct {
	space               ir.Space
	buffer              int
	item, index, offset ir.Value
	size                int // of an element
}

// base returns a register that holds b. It adds one term to a shorter base, so that accesses share
// whatever they have in common.
func (g *generator) base(b base) string {
	if b.index == ir.None && b.offset == ir.None {
		b.size = 0
	}
	register, ok := g.bases[b]
	if ok {
		return register
	}
	switch rest := b; {
	case b.offset != ir.None:
		rest.offset = ir.None
		register = g.advance(rest, b.offset)
	case b.index != ir.None:
		rest.index = ir.None
		register = g.advance(rest, b.index)
	case b.space == ir.Global && g.Indirect.Has(b.buffer):
		register = g.compute(ir.I64, "cvta.to.global.u64", g.entry(b.buffer, b.item))
	case b.space == ir.Global && g.Listings[b.buffer].List != 0:
		start := g.compute(ir.I64, "cvta.to.global.u64", g.buffer(b.buffer, addr))
		register = g.compute(ir.I64, "mad.lo.s64", g.entry(int(g.Listings[b.buffer].List), b.item), g.buffer(b.buffer, stride), start)
	case b.item != ir.None:
		rest.item = ir.None
		item := g.widen(ir.I64, g.narrow(b.item)) // a product is cheaper if the high half is known to be zero
		register = g.compute(ir.I64, "mad.lo.s64", item, g.buffer(b.buffer, stride), g.base(rest))
	case b.space == ir.Global:
		start := g.compute(ir.I64, "cvta.to.global.u64", g.buffer(b.buffer, addr))
		register = g.compute(ir.I64, "mad.lo.s64", g.first(), g.buffer(b.buffer, stride), start)
	default:
		register = g.compute(ir.I32, "mov.u32", arrays[b.space])
	}
	g.bases[b] = register
	g.history = append(g.history, b)
	return register
}

// entry returns what a list, or an indirect buffer, has for an item. The item of an access that is masked off may
// lie past the end, so the last one stands in.
func (g *generator) entry(buffer int, item ir.Value) string {
	number := g.first()
	if item != ir.None {
		live := g.compute(ir.I32, "min.u32", g.narrow(item), g.compute(ir.I32, "sub.u32", g.live(), "1"))
		number = g.compute(ir.I64, "add.s64", number, g.widen(ir.I64, live))
	}
	table := g.compute(ir.I64, "cvta.to.global.u64", g.buffer(buffer, addr))
	entry := g.compute(ir.I64, "mad.lo.s64", number, g.buffer(buffer, stride), table)
	return g.compute(ir.I64, "ld.global.nc.u64", "["+entry+"]")
}

// advance returns the address that lies the given number of elements after b.
func (g *generator) advance(b base, elements ir.Value) string {
	start, size := g.base(b), decimal(b.size)
	switch {
	case b.space != ir.Global:
		return g.compute(ir.I32, "mad.lo.s32", g.narrow(elements), size, start)
	case g.typeOf(elements) == ir.I32:
		return g.compute(ir.I64, "mad.wide.s32", g.name(elements), size, start)
	}
	return g.compute(ir.I64, "mad.lo.s64", g.name(elements), size, start)
}

// The fields of an ir.Buffer.
const (
	addr   = unsafe.Offsetof(ir.Buffer{}.Addr)
	stride = unsafe.Offsetof(ir.Buffer{}.Stride)
)

// buffer loads a field of Args.Buffers[i].
func (g *generator) buffer(i int, field uintptr) string {
	return g.argument(unsafe.Offsetof(ir.Args{}.Buffers) + uintptr(i)*unsafe.Sizeof(ir.Buffer{}) + field)
}
