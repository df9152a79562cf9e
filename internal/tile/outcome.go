package tile

import (
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/status"
)

// outcome follows a matrix's status. The common path only notes what it sees; a rare branch at the
// end of the kernel decides what that means.
type outcome struct {
	passed ir.Var      // no FailUnless has failed
	word   IntVariable // the status.Word of the last one that was tried while passed held
	// Each of these is zero until it meets a number that is not finite, and NaN from then on.
	inputs, results Variable
	// keep is the code, if any, whose outputs are not replaced by NaN.
	keep status.Code
}

func (k *Kernel) newOutcome() outcome {
	return outcome{
		passed: k.b.NewVar(k.b.Bool(true)), word: k.NewIntVariable(k.Int(0)),
		inputs: k.NewVariable(k.Real(0)), results: k.NewVariable(k.Real(0)),
	}
}

// FailUnless flags the matrix at step j unless ok holds. The first failure counts. Work goes on, so
// nothing after it may rely on ok for its bounds.
func (k *Kernel) FailUnless(ok Mask, code status.Code, j Index) {
	o := &k.outcome
	passed := Mask{k, k.b.Get(o.passed)}
	word := k.IntOf(k.times(j.Plus(1), 1<<status.CodeBits).Plus(int(code)))
	o.word.Set(passed.PickInt(word, o.word.Get()))
	k.b.Set(o.passed, passed.And(ok).v)
}

// CheckPivot flags the matrix as singular at step j if the pivot is zero, unless an earlier one
// overflowed, and does CheckResult.
func (k *Kernel) CheckPivot(pivot Scalar, j Index) {
	k.FailUnless(pivot.Differs(k.outcome.results.Get()), status.Singular, j)
	k.CheckResult(pivot)
}

// FailUnlessAll is FailUnless for every entry of a column, whose index counts as the step.
func (k *Kernel) FailUnlessAll(v Vector, ok func(Scalar) Mask, code status.Code) {
	none := k.Int(k.N)
	first := v.reduce(v.span, ir.Min, none, func(i Index, x Scalar) Int { return ok(x).PickInt(none, k.IntOf(i)) })
	k.FailUnless(first.Equals(none), code, first.Index(0, k.N))
}

// KeepOutputs exempts matrices flagged with the code from having their outputs replaced.
func (k *Kernel) KeepOutputs(code status.Code) { k.outcome.keep = code }

// CheckInput flags the matrix as status.NonFinite unless all of a is finite. That status comes first.
func (k *Kernel) CheckInput(a Matrix) { k.taint(k.outcome.inputs, a.taint()) }

// CheckInputNumber is CheckInput for one number.
func (k *Kernel) CheckInputNumber(x Scalar) { k.taint(k.outcome.inputs, x) }

// CheckResults flags the matrix as status.Overflow unless all of a is finite. That status comes last.
func (k *Kernel) CheckResults(a Matrix) { k.taint(k.outcome.results, a.taint()) }

// CheckResult is CheckResults for one number.
func (k *Kernel) CheckResult(x Scalar) { k.taint(k.outcome.results, x) }

// rejectInput flags the matrix as status.NonFinite where bad holds.
func (k *Kernel) rejectInput(bad Mask) {
	k.outcome.inputs.Set(bad.Pick(k.Real(math.NaN()), k.outcome.inputs.Get()))
}

func (k *Kernel) taint(v Variable, x Scalar) { v.Set(v.Get().Tainted(x)) }

// Tainted returns the real t if x is finite, and NaN otherwise.
func (t Scalar) Tainted(x Scalar) Scalar {
	for _, part := range x.parts() {
		if !t.k.isZero(part) {
			t.re = t.k.b.Do(ir.FMA, part, t.k.Real(0).re, t.re)
		}
	}
	return t
}

// taint returns a real that is finite just when the lane's elements are.
func (a Matrix) taint() Scalar {
	return a.fold(func(x Scalar) Scalar { return x.Real().Tainted(x.Imag()) }, Scalar.Tainted)
}

// Aside runs a computation whose failure does not flag the matrix, and reports whether it succeeded.
// The matrices that it makes end with it.
func (k *Kernel) Aside(body func()) (succeeded Mask) {
	outer, inUse := k.outcome, k.private
	k.outcome = k.newOutcome()
	body()
	succeeded = k.statusWord().Equals(k.Int(0))
	k.outcome, k.private = outer, inUse
	return succeeded
}

// statusWord returns the matrix's status.Word in all its lanes.
func (k *Kernel) statusWord() Int {
	o := &k.outcome
	tainted := func(v Variable) Mask { return k.acrossGroup(v.Get(), Scalar.Add).NonZero() }
	word := tainted(o.results).PickInt(k.Int(int(status.Overflow)), k.Int(0))
	word = Mask{k, k.b.Get(o.passed)}.PickInt(word, o.word.Get())
	return tainted(o.inputs).PickInt(k.Int(int(status.NonFinite)), word)
}

func (k *Kernel) report() {
	o := &k.outcome
	own := ir.Address{Buffer: StatusBuffer, Item: k.ownItem()}
	leader := k.isLive().And(k.Equal(k.member, At(0)))
	storeStatus := func(at ir.Address, where Mask, x Int) {
		k.b.Store(ir.Access{Address: at, Elem: ir.I32, Mask: where.v}, x.v)
	}
	if k.Report == LogAndStatus || k.Report == LogAndInfo {
		storeStatus(own, leader, k.Int(0))
	}
	suspect := Mask{k, k.b.Get(o.passed)}.Not().Or(o.inputs.Get().Add(o.results.Get()).NonZero())
	k.IfRarely(suspect, func() {
		word := k.statusWord()
		code := word.with(ir.And, 1<<status.CodeBits-1)
		flagged := k.Int(0).Less(word)
		switch k.Report {
		case Mark:
			storeStatus(own, leader, word)
			storeStatus(ir.Address{Buffer: LogBuffer}, k.Bool(true), k.Int(1))
		case Return:
			storeStatus(own, k.isLive(), word)
		default:
			k.log(leader.And(flagged), word)
		}
		switch k.Report {
		case LogAndStatus:
			storeStatus(own, leader, code)
		case LogAndInfo:
			step := word.shift(ir.Shr, status.CodeBits)
			storeStatus(own, leader, flagged.And(step.Equals(k.Int(0))).PickInt(code.Add(k.IntParam(InfoParam)), step))
		}
		k.b.Barrier(k.team()) // other lanes stored the outputs
		spoiled := flagged.And(code.Equals(k.Int(int(o.keep))).Not())
		for _, out := range k.outputs {
			k.spoil(out, spoiled.And(k.isLive()))
		}
	})
}

// log appends a status.Record for the lanes of the mask.
func (k *Kernel) log(flagged Mask, word Int) {
	b := k.b
	entry := ir.Access{Address: ir.Address{Buffer: LogBuffer}, Elem: ir.I64, Mask: flagged.v}
	slot := Int{k, b.AtomicAdd(entry, b.Int(ir.I64, 1))}
	matrix := k.param(TagParam).Add(Int{k, b.Position(ir.First, ir.I64)}).Add(Int{k, k.ownItem()})
	entry.Index, entry.Const = slot.v, 1
	entry.Mask = flagged.And(slot.Less(k.param(CapacityParam))).v
	b.Store(entry, matrix.shift(ir.Shl, status.WordBits).Add(word).v)
}

// spoil overwrites an output: numbers with NaN, and pivots with no exchange.
func (k *Kernel) spoil(out Operand, where Mask) {
	cols := k.Int(out.cols).as(ir.I64)
	if out.manyColumns {
		cols = k.param(ColumnsParam)
	}
	k.b.For(k.b.Int(ir.I64, 0), cols.v, 1, func(column ir.Value) {
		k.b.Yield()
		k.count(0, (out.rows+k.group-1)/k.group, k.group, func(first Index) {
			i := k.add(first, k.member)
			j := Index{base: column, hi: All.to.hi}
			at := out.place(i, j, where.And(k.Less(i, At(out.rows))).And(out.stores(i, j)))
			x := k.Real(math.NaN())
			if out.dtype == array.I32 {
				x = k.IntOf(i.Plus(out.firstPivot)).asBits()
			} else if out.dtype.IsComplex() {
				x.im = x.re
			}
			k.store(out.dtype, []place{at}, []Scalar{x})
		})
	})
}
