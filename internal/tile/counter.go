package tile

import "github.com/manymat/manymat/internal/ir"

// This file has what the items of a GPU's launch share: counters of 64 bits, in a buffer whose stride is 0. Count
// and Append are called inside ForAll or Alone.

// Count adds a whole real to a counter. The amount is within the range of Nearest, and unless it is zero, the
// slot is a whole real below 2²³. Counter slot has the given number of copies, a power of two, from
// start+slot·copies on. Items take them in turn, so that few wait for one another.
func (k *Kernel) Count(buffer, start, copies int, slot, amount Scalar) {
	origin := k.PowerOfTwo(k.Precision())
	number := slot.Add(origin).bits().Sub(origin.bits()).as(k.integer)
	at := number.with(ir.Mul, int64(copies)).Add(k.Number().low.with(ir.And, int64(copies-1)))
	_, whole := amount.Nearest()
	k.addAtomically(ir.Address{Buffer: buffer, Index: at.v, Const: start}, whole, amount.NonZero())
}

// Append adds a row of reals to a list where wanted holds. The first counter is the number of rows, which
// come in any order. The list has room for all.
func (k *Kernel) Append(counters, list int, wanted Mask, row []Scalar) {
	wanted = wanted.And(k.isLive())
	k.IfRarely(wanted, func() {
		start := k.addAtomically(ir.Address{Buffer: counters}, k.Int(1), wanted).with(ir.Mul, int64(len(row)))
		for i, x := range row {
			k.storeOne(k.DType.Real(), place{Address: ir.Address{Buffer: list, Index: start.v, Const: i}, where: wanted}, x)
		}
	})
}

func (k *Kernel) addAtomically(at ir.Address, x Int, where Mask) (before Int) {
	return Int{k, k.b.AtomicAdd(ir.Access{Address: at, Elem: ir.I64, Mask: where.And(k.isLive()).v}, x.as(ir.I64).v)}
}

// Catch returns the status.Word with which a fused kernel has flagged the item so far, and clears it.
func (k *Kernel) Catch() Int {
	word := k.Passed().PickInt(k.Int(0), k.outcome.word.Get())
	k.outcome = k.newOutcome()
	return word
}
