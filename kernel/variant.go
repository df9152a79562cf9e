package kernel

import (
	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/engine/bridge"
	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// Variant is a set of package manymat's options. Its methods are the dense operations that take any.
type Variant struct{ options fuse.Options }

// With returns the dense operations under the given options, which mean what they do in package manymat:
//
//	x := kernel.With(manymat.Upper(), manymat.UnitDiagonal()).TriSolve(a, b)
//
// One that an operation does not take is a mistake, which matches [manymat.ErrOption]. So is one that holds a batch
// or a device. In place of those there are [RCond], [EigLeft], [GenEigh], [WeightedLstSq], [Value.Add] and the like.
func With(options ...manymat.Option) Variant {
	var v Variant
	v.options.Flags, v.options.Coefficients, v.options.Err = bridge.Plain(options)
	return v
}

func (v Variant) all(o *op.Operation, inputs ...Value) []Value {
	var outputs []Value
	for _, n := range fuse.OperateWith(o, v.options, nodes(inputs)...) {
		outputs = append(outputs, Value{n})
	}
	return outputs
}

func (v Variant) one(o *op.Operation, inputs ...Value) Value { return v.all(o, inputs...)[0] }

func (v Variant) two(o *op.Operation, inputs ...Value) (Value, Value) {
	out := v.all(o, inputs...)
	return out[0], out[1]
}

func (v Variant) three(o *op.Operation, inputs ...Value) (Value, Value, Value) {
	out := v.all(o, inputs...)
	return out[0], out[1], out[2]
}

func (v Variant) and(flags op.Options) Variant {
	v.options.Flags |= flags
	return v
}

// Chol is [Chol] with [manymat.Upper].
func (v Variant) Chol(a Value) Value { return v.one(op.Chol, a) }

// CholSolve is [CholSolve] with [manymat.Upper].
func (v Variant) CholSolve(l, b Value) Value { return v.one(op.CholSolve, l, b) }

// CholInv is [CholInv] with [manymat.Upper].
func (v Variant) CholInv(l Value) Value { return v.one(op.CholInv, l) }

// SPDSolve is [SPDSolve] with [manymat.Upper].
func (v Variant) SPDSolve(a, b Value) Value { return v.one(op.SPDSolve, a, b) }

// SPDInv is [SPDInv] with [manymat.Upper].
func (v Variant) SPDInv(a Value) Value { return v.one(op.SPDInv, a) }

// SPDRCond is [SPDRCond] with [manymat.Upper].
func (v Variant) SPDRCond(a Value) Value { return v.and(op.RCond).all(op.SPDInv, a)[1] }

// TriSolve is [TriSolve] with the options of [manymat.TriSolve].
func (v Variant) TriSolve(a, b Value) Value { return v.one(op.TriSolve, a, b) }

// MatMul is [Value.MatMul] with the transpositions of [manymat.MatMul], and [manymat.Alpha].
func (v Variant) MatMul(a, b Value) Value { return v.one(op.MatMul, a, b) }

// Cov is [Cov] with the options of [manymat.Cov].
func (v Variant) Cov(data Value) Value { return v.one(op.Cov, data) }

// CovInv is [CovInv] with the options of [manymat.Cov].
func (v Variant) CovInv(data Value) Value { return v.one(op.CovInv, data) }

// CovRCond is [CovRCond] with the options of [manymat.Cov].
func (v Variant) CovRCond(data Value) Value { return v.and(op.RCond).all(op.CovInv, data)[1] }

// QR is [QR] with [manymat.Complete].
func (v Variant) QR(a Value) (q, r Value) { return v.two(op.QR, a) }

// LstSq is [LstSq] with [manymat.Ridge] and [manymat.Cutoff].
func (v Variant) LstSq(a, b Value) (x, residual, rank Value) { return v.three(op.LstSq, a, b) }

// WeightedLstSq is [WeightedLstSq] with [manymat.Ridge] and [manymat.Cutoff].
func (v Variant) WeightedLstSq(a, b, weights Value) (x, residual, rank Value) {
	return v.three(op.WLstSq, a, b, weights)
}

// PInv is [PInv] with [manymat.Cutoff].
func (v Variant) PInv(a Value) Value { return v.one(op.PInv, a) }

// Eigh is [Eigh] with [manymat.Upper].
func (v Variant) Eigh(a Value) (values, vectors Value) { return v.two(op.Eigh, a) }

// EigValsH is [EigValsH] with [manymat.Upper].
func (v Variant) EigValsH(a Value) Value { return v.one(op.EigValsH, a) }

// GenEigh is [GenEigh] with [manymat.Upper].
func (v Variant) GenEigh(a, b Value) (values, vectors Value) { return v.two(op.GenEigh, a, b) }

// GenEigValsH is [GenEigValsH] with [manymat.Upper].
func (v Variant) GenEigValsH(a, b Value) Value { return v.one(op.GenEigValsH, a, b) }
