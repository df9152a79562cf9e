package tile

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// The parameters that tell a fused kernel where its launch lies.
const (
	// OriginParam is the number of the launch's first item.
	OriginParam = 20
	// WidthParam and the one after it have the length of a row of items: see SetWidth.
	WidthParam = OriginParam + 1
	// FreeParam and those after it, and FreeBuffer and those after it, mean nothing to this package.
	FreeParam  = WidthParam + 2
	FreeBuffer = WorkBuffer + 1
)

// SetWidth prepares the parameters for Coordinates. The width is positive, and below 2³¹.
func SetWidth(params *[ir.MaxParams]int64, width int) {
	params[WidthParam], params[WidthParam+1] = int64(width), min(1<<32/int64(width), 1<<32-1)
}

func (k *Kernel) blockStart() Int {
	return k.param(OriginParam).Add(Int{k, k.b.Position(ir.First, ir.I64)})
}

// Number returns the number of the item.
func (k *Kernel) Number() Long { return k.blockStart().long().Add(Int{k, k.ownItem()}.Long()) }

// Coordinates returns the quotient and the remainder of Number, which is below 2³¹, by the width. If
// together, a CPU's block lies within one row.
func (k *Kernel) Coordinates(together bool) (row, col Int) {
	start := k.blockStart().as(ir.I32)
	number, width := start.Add(Int{k, k.ownItem()}), k.param(WidthParam).as(ir.I32)
	if !together || k.Target.IsGPU() {
		start = number
	}
	row = k.rowOf(start)
	return row.as(k.integer), number.Sub(row.Mul(width)).as(k.integer)
}

// rowOf divides an I32 by the width.
func (k *Kernel) rowOf(number Int) Int {
	row, width := number.do(ir.MulWords, k.param(WidthParam+1)), k.param(WidthParam).as(ir.I32) // at most one too small
	return number.Sub(row.Mul(width)).Less(width).PickInt(row, row.Plus(1))
}

// IntParam returns a parameter that fits 32 bits.
func (k *Kernel) IntParam(i int) Int { return k.param(i).as(k.integer) }

// LongParam returns a parameter.
func (k *Kernel) LongParam(i int) Long { return k.param(i).long() }

// RealParam returns a parameter that holds the bits of a real.
func (k *Kernel) RealParam(i int) Scalar { return k.param(i).asBits() }

// LongRow is the width from which a block has items of two rows at most.
const LongRow = blockLanes

// ShareRows copies a part of a table to a GPU's shared memory, where lanes that read the same element cost half of
// what they do in the cache. The table has a row of pitch reals for each row of items, which are LongRow or more.
// The part is length reals from offset on; all three are multiples of 16 bytes.
//
// The copy starts at once. Arrive finishes it, and returns what finds a column-major matrix of the item's row there.
func (k *Kernel) ShareRows(table, pitch, offset, length int) (arrive func() func(t array.DType, rows, cols, offset int) Operand) {
	real := k.DType.Real()
	start, per := k.blockStart().as(ir.I32), vectorBytes/real.Size()
	first, last := k.rowOf(start), k.rowOf(start.Add(k.IntOf(k.liveItems().Plus(-1))))
	places := func(space ir.Space, origin Index) (all []place) {
		for lane := k.lane; lane.lo*per < length; lane = lane.Plus(k.lanes) {
			for t := range per {
				p := placeAt(space, k.add(origin, k.times(lane, per)).Plus(t), k.Less(lane, At(length/per)))
				p.Buffer, p.aligned = table, true
				all = append(all, p)
			}
		}
		return all
	}
	fetch := func(row Int) []Scalar {
		return k.load(real, places(ir.Global, k.times(row.Index(0, All.to.hi/pitch), pitch).Plus(offset)))
	}
	early, buffer := fetch(first), k.buffer("table", 0, real, 2*length)
	return func() func(array.DType, int, int, int) Operand {
		k.store(real, places(ir.Shared, buffer), early)
		k.b.If(ir.Block, first.Less(last).v, func() { k.store(real, places(ir.Shared, buffer.Plus(length)), fetch(last)) })
		k.b.Barrier(ir.Block)
		row, _ := k.Coordinates(true)
		return func(t array.DType, rows, cols, at int) Operand {
			o, parts := k.Input(table, Storage{Packed, true}, t, rows, cols).Common(), t.Size()/real.Size()
			o.space = ir.Shared
			return o.Shifted(k.times(row.Sub(first).Index(0, 1), length/parts).Plus((buffer.off + at - offset) / parts))
		}
	}
}
