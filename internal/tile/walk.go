package tile

import (
	"math"
	"math/bits"

	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// MaxLength is the most rows that a Walk can have.
const MaxLength = 1 << 30

// The arguments of a Walk, besides those of every kernel. Its operands are numbered as buffers are, and
// LinkOperand follows them.
const (
	// LinkOperand joins the parts of a system. Its rows are adjacent, and it lies in LinkBuffer.
	LinkOperand = MaxOperands
	LinkBuffer  = WorkBuffer + 1
	// ScratchBuffer, whose stride is set at run time, holds the Tables of each item.
	ScratchBuffer = WorkBuffer + 2
	// FlagBuffer holds FlagWords int32s for each system whose work is shared among items, on a GPU.
	FlagBuffer = WorkBuffer + 3
	FlagWords  = 4

	// LengthParam is the rows of a system, and PartLengthParam those of an item.
	LengthParam     = CoefficientsParam
	PartLengthParam = LengthParam + 1
	// PartsParam is the items of a system. On a GPU they fill BlocksParam blocks, and InverseParam is
	// 2^InverseBits over that, rounded up.
	PartsParam   = LengthParam + 2
	BlocksParam  = LengthParam + 3
	InverseParam = LengthParam + 4
	InverseBits  = 40
	// These are the strides of LinkOperand's columns and of FlagBuffer's systems.
	LinkColumnParam = LengthParam + 5
	FlagStrideParam = LengthParam + 6
	// OwnParam is the first of two that the operation is free to use.
	OwnParam = LengthParam + 7
	// These are in elements, for each operand. A GPU uses them in place of the strides of the buffers.
	ItemStrideParam   = OwnParam + 2
	SystemStrideParam = ItemStrideParam + LinkOperand + 1
)

// Pace holds the constants of a Walk.
type Pace struct {
	// Run is the rows that are loaded and stored together, and Segment those whose factors are kept at a
	// time. Both are powers of two.
	Run, Segment int
	// Unroll writes out the loops across a row, so that what they work on can stay in registers.
	Unroll bool
	// Parts says that an item is a part of a system. On a CPU a launch then has one system, and TagParam is
	// the number of its first part.
	Parts bool
	// Prefetch has a CPU ask for the next block's rows, which its own prefetchers miss if items are short.
	Prefetch bool
	// Lone says that a CPU has just one item.
	Lone bool
	// Shared says that several items work for one system, so that none of them can judge it.
	Shared bool
}

// Walk goes along operands whose length is known only at run time, with one lane to an item. On a GPU a
// block is one subgroup.
type Walk struct {
	Pace
	k *Kernel
	// The block's system, if items are parts, and its first item there or else in the launch.
	system, firstItem Int
	live              Int
	scratch           int // elements of ScratchBuffer that Tables of constant size take
}

// NewWalk starts a walk.
func (k *Kernel) NewWalk(p Pace) *Walk {
	w := &Walk{Pace: p, k: k, system: k.Int(0).as(ir.I64), firstItem: Int{k, k.b.Position(ir.First, ir.I64)}}
	w.live = k.IntOf(k.liveItems())
	switch {
	case p.Parts && k.Target.IsGPU():
		block := w.firstItem.shift(ir.Shr, bits.TrailingZeros(uint(k.items)))
		w.system = block.do(ir.Mul, k.param(InverseParam)).shift(ir.Shr, InverseBits)
		w.firstItem = block.Sub(w.system.do(ir.Mul, k.param(BlocksParam))).with(ir.Mul, int64(k.items))
		w.live = w.Param(PartsParam).Sub(w.firstItem).Min(k.Int(k.items))
	case p.Parts:
		w.firstItem = w.firstItem.Add(k.param(TagParam))
	}
	return w
}

// Kernel returns the kernel that is being written.
func (w *Walk) Kernel() *Kernel { return w.k }

// Param returns a parameter that fits 32 bits.
func (w *Walk) Param(i int) Int { return w.k.param(i).as(w.k.integer) }

// item returns the number of the lane's item in its block.
func (w *Walk) item() Int {
	if w.k.Target.IsGPU() {
		return w.k.IntOf(w.k.lane)
	}
	return Int{w.k, w.k.ownItem()}
}

// address returns the Item of a CPU's address.
func (w *Walk) address(item Int) ir.Value {
	if w.Lone {
		return ir.None
	}
	return item.v
}

// exists reports whether an item of the block may touch memory. A CPU's spare lanes repeat the last item.
func (w *Walk) exists(item Int) Mask {
	if w.k.Target.IsGPU() {
		return item.Less(w.live)
	}
	return w.k.Bool(true)
}

// row turns row t of an item of the block into a row of its system.
func (w *Walk) row(item, t Int) Int {
	if !w.Parts {
		return t
	}
	return item.Add(w.firstItem).do(ir.Mul, w.Param(PartLengthParam)).Add(t)
}

// Beyond reports whether the system ends before the item's row t.
func (w *Walk) Beyond(t Int) Mask { return w.row(w.item(), t).Less(w.Param(LengthParam)).Not() }

func (w *Walk) loop(from, to Int, step int, body func(Int)) {
	w.k.b.For(from.v, to.v, step, func(i ir.Value) { body(Int{w.k, i}) })
}

// Across calls body for from ≤ i < to.
func (w *Walk) Across(from, to int, body func(i Int)) {
	if !w.Unroll {
		w.loop(w.k.Int(from), w.k.Int(to), 1, body)
		return
	}
	for i := from; i < to; i++ {
		body(w.k.Int(i))
	}
}

// EachSides calls body for the right-hand sides, count at a time. The last call may repeat the last one.
func (w *Walk) EachSides(count int, body func(columns []Int)) {
	sides := w.Param(ColumnsParam)
	w.loop(w.k.Int(0), sides, count, func(first Int) {
		columns := []Int{first}
		for c := 1; c < count; c++ {
			columns = append(columns, first.Plus(c).Min(sides.Plus(-1)))
		}
		body(columns)
	})
}

// EachRun calls body with the first row of each of the item's runs.
func (w *Walk) EachRun(body func(t Int)) {
	w.loop(w.k.Int(0), w.Param(PartLengthParam), w.Run, func(t Int) {
		w.k.b.Yield()
		body(t)
	})
}

// Segment is a stretch of an item's rows.
type Segment struct {
	w     *Walk
	start Int
}

func (w *Walk) lastSegment() Int {
	if w.Segment == MaxLength {
		return w.k.Int(0)
	}
	return w.Param(PartLengthParam).Plus(-1).with(ir.And, int64(-w.Segment))
}

// EachSegmentButLast calls body for the segments in order.
func (w *Walk) EachSegmentButLast(body func(Segment)) {
	if w.Segment < MaxLength {
		w.loop(w.k.Int(0), w.lastSegment(), w.Segment, func(start Int) { body(Segment{w, start}) })
	}
}

// EachSegmentBack calls body for the segments from the last to the first.
func (w *Walk) EachSegmentBack(body func(Segment)) {
	if w.Segment == MaxLength {
		body(Segment{w, w.k.Int(0)})
		return
	}
	w.loop(w.lastSegment(), w.k.Int(-1), -w.Segment, func(start Int) { body(Segment{w, start}) })
}

// Number counts the segments before s.
func (s Segment) Number() Int { return s.start.shift(ir.Shr, bits.TrailingZeros(uint(s.w.Segment))) }

// IsLast reports whether the item ends in s.
func (s Segment) IsLast() Mask { return s.start.Equals(s.w.lastSegment()) }

// End returns the row that follows the segment's last run.
func (s Segment) End() Int {
	w := s.w
	return w.Param(PartLengthParam).Plus(w.Run-1).with(ir.And, int64(-w.Run)).Min(s.start.Plus(w.Segment))
}

// EachRun calls body with the first row of each run, counted in the item and in the segment.
func (s Segment) EachRun(body func(t, within Int)) { s.runs(s.start, s.End(), s.w.Run, body) }

// EachRunBack is EachRun from the last run to the first.
func (s Segment) EachRunBack(body func(t, within Int)) {
	s.runs(s.End().Plus(-s.w.Run), s.start.Plus(-1), -s.w.Run, body)
}

func (s Segment) runs(from, to Int, step int, body func(t, within Int)) {
	if s.w.Segment == s.w.Run {
		body(s.start, s.w.k.Int(0))
		return
	}
	s.w.loop(from, to, step, func(t Int) {
		s.w.k.b.Yield()
		body(t, t.Sub(s.start))
	})
}

// Conclude ends the walk. If the item is flagged, it fills the output with NaN, or else it leaves that to
// whoever judges the system: the host for a CPU, and Judge for a GPU.
func (w *Walk) Conclude(output int) {
	k := w.k
	if w.Shared && !k.Target.IsGPU() {
		return
	}
	word := k.statusWord()
	flagged := k.Int(0).Less(word).And(w.exists(w.item()))
	k.IfRarely(flagged, func() {
		if !w.Shared {
			w.spoil(output, w.item(), k.Int(0), 1, flagged)
			return
		}
		// Items that meet the same kind of failure store the same word.
		system := w.system
		if !w.Parts {
			system = w.firstItem.Add(w.item())
		}
		at := ir.Address{Buffer: FlagBuffer, Index: system.do(ir.Mul, k.param(FlagStrideParam)).Add(word.with(ir.And, FlagWords-1)).v}
		k.b.Store(ir.Access{Address: at, Elem: ir.I32, Mask: flagged.v}, word.v)
	})
	if w.Shared {
		k.outcome = k.newOutcome()
	}
}

// Judge is a whole kernel, with a subgroup to a system. It flags those for which shared walks left a word in
// FlagBuffer, and fills their output with NaN.
func (w *Walk) Judge(output int) {
	k := w.k
	word := k.Int(0)
	for _, code := range []status.Code{status.Overflow, status.Singular, status.NonFinite} {
		at := ir.Address{Buffer: FlagBuffer, Offset: w.firstItem.with(ir.Mul, FlagWords).v, Const: int(code) % FlagWords}
		left := Int{k, k.b.Load(ir.Access{Address: at, Elem: ir.I32}, ir.I32, 1)[0]}
		word = k.Int(0).Less(left).PickInt(left, word)
	}
	flagged := k.Int(0).Less(word)
	k.IfRarely(flagged, func() { w.spoil(output, k.Int(0), k.IntOf(k.lane), k.lanes, flagged) })
	k.outcome.word.Set(word)
	k.b.Set(k.outcome.passed, flagged.Not().v)
}

// spoil stores NaN in rows first, first+step, ... of an item.
func (w *Walk) spoil(output int, item, first Int, step int, where Mask) {
	k, n := w.k, w.Param(LengthParam)
	nan := k.Real(math.NaN())
	k.b.Barrier(k.team()) // other lanes stored the solution
	w.EachSides(1, func(columns []Int) {
		track := w.Column(output, false, columns[0])
		w.loop(k.Int(0), n, step, func(t Int) {
			k.b.Yield()
			t = t.Add(first)
			k.storeOne(k.DType, track.place(item, t, 0, where.And(t.Less(n))), k.Complex(nan, nan))
		})
	})
}

// Divider returns a function that divides by x. A real quotient that can be exact is, so that equal rows
// cancel.
func (x Scalar) Divider() func(Scalar) Scalar {
	if k := x.k; !x.IsComplex() && !k.Target.IsGPU() && !k.Reproducible {
		return func(y Scalar) Scalar { return y.Over(x) }
	}
	scale, reciprocal := x.Divisor()
	x = x.Mul(scale)
	return func(y Scalar) Scalar {
		y = y.Mul(scale)
		rough := y.Mul(reciprocal)
		return rough.AddMul(y.SubMul(rough, x), reciprocal)
	}
}
