package interp

import "github.com/manymat/manymat/internal/ir"

// byType holds an operation's action for each type.
type byType [ir.Mask + 1]action

func numbers(f32, f64, i32, i64 action) byType {
	return byType{ir.F32: f32, ir.F64: f64, ir.I32: i32, ir.I64: i64}
}

func floats(f32, f64 action) byType   { return numbers(f32, f64, nil, nil) }
func integers(i32, i64 action) byType { return numbers(nil, nil, i32, i64) }

// widths is for operations that care only how large a value is.
func widths(four, eight, mask action) byType {
	return byType{ir.F32: four, ir.F64: eight, ir.I32: four, ir.I64: eight, ir.Mask: mask}
}

// typed is indexed by the operation and by the type of its result, or of a comparison's operands.
var typed = [ir.End + 1]byType{
	ir.Const:   widths(constant[int32], constant[int64], constant[uint8]),
	ir.Param:   integers(nil, param),
	ir.Lane:    integers(laneNumber[int32], laneNumber[int64]),
	ir.First:   integers(first, first),
	ir.Live:    integers(live, live),
	ir.OwnItem: integers(ownItem[int32], ownItem[int64]),
	ir.Move:    widths(move[int32], move[int64], move[uint8]),

	ir.Add:  numbers(add[float32], add[float64], add[int32], add[int64]),
	ir.Sub:  numbers(sub[float32], sub[float64], sub[int32], sub[int64]),
	ir.Mul:  numbers(mul[float32], mul[float64], mul[int32], mul[int64]),
	ir.Div:  numbers(div[float32], div[float64], quotient[int32], quotient[int64]),
	ir.FMA:  floats(fma32, fma64),
	ir.FNMA: floats(fnma32, fnma64),
	ir.Sqrt: floats(sqrt[float32], sqrt[float64]),
	ir.Neg:  floats(neg[uint32], neg[uint64]),
	ir.Abs:  floats(abs[uint32], abs[uint64]),
	ir.Min:  numbers(lesser[float32], lesser[float64], lesser[int32], lesser[int64]),
	ir.Max:  numbers(greater[float32], greater[float64], greater[int32], greater[int64]),

	ir.MulWords: integers(mulWords32, mulWords64),

	ir.And: widths(and[int32], and[int64], and[uint8]),
	ir.Or:  widths(or[int32], or[int64], or[uint8]),
	ir.Xor: widths(xor[int32], xor[int64], xor[uint8]),
	ir.Not: widths(complement[int32], complement[int64], not),
	ir.Shl: integers(shl[uint32], shl[uint64]),
	ir.Shr: integers(shr[uint32], shr[uint64]),

	ir.Eq:      numbers(eq[float32], eq[float64], eq[int32], eq[int64]),
	ir.Ne:      numbers(ne[float32], ne[float64], ne[int32], ne[int64]),
	ir.Lt:      numbers(lt[float32], lt[float64], lt[int32], lt[int64]),
	ir.Le:      numbers(le[float32], le[float64], le[int32], le[int64]),
	ir.Select:  widths(choose[int32], choose[int64], nil),
	ir.Bitcast: widths(duplicate[int32], duplicate[int64], nil),
	ir.Convert: integers(convert[int64, int32], convert[int32, int64]),

	ir.Shuffle:     widths(shuffle[int32], shuffle[int64], nil),
	ir.ShuffleXor:  widths(shuffleXor[int32], shuffleXor[int64], nil),
	ir.SubgroupMax: integers(subgroupMax, nil),
	ir.Greatest:    integers(greatest[int32], greatest[int64]),
}

var untyped = [ir.End + 1]action{
	ir.TileProduct: tileProduct,
	ir.Load:        load,
	ir.Store:       store,
	ir.AtomicAdd:   atomicAdd,
	ir.Barrier:     barrier,
	ir.Await:       await,
	ir.Prefetch:    func(*machine, *step) {},
	ir.Yield:       func(*machine, *step) {},
	ir.If:          startIf,
	ir.For:         startFor,
	ir.Loop:        startLoop,
	ir.While:       vote,
}

// actionOf returns the action of any instruction but End.
func actionOf(p *ir.Program, in *ir.Instr) action {
	switch {
	case untyped[in.Op] != nil:
		return untyped[in.Op]
	case in.Op >= ir.Eq && in.Op <= ir.Le:
		return typed[in.Op][p.Values[in.Args[0]].Type]
	}
	return typed[in.Op][p.Values[in.Dst].Type]
}

// endOf returns the action of the End of a region that op opens.
func endOf(op ir.Op) action {
	switch op {
	case ir.If:
		return endIf
	case ir.For:
		return endFor
	}
	return endLoop
}
