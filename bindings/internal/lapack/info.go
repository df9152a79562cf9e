package lapack

import (
	"math"

	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// A direct kernel that solves systems works out their info itself.

// A taint is a real that is zero until it meets a number that is not finite, and NaN from then on.
type taint struct {
	k *tile.Kernel
	tile.Variable
}

func newTaint(k *tile.Kernel) taint { return taint{k, k.NewVariable(k.Real(0))} }

// check meets some rows of each column.
func (t taint) check(a tile.Operand, cols tile.Index, rows func(j tile.Index) tile.Span) taint {
	k := t.k
	k.Each(below(cols), func(j tile.Index) {
		t.Set(t.Get().Tainted(k.Total(rows(j), func(i tile.Index) tile.Scalar { return k.Real(0).Tainted(a.At(i, j)) })))
	})
	return t
}

// checkAll meets a whole matrix.
func (t taint) checkAll(a tile.Operand, rows, cols tile.Index) taint {
	return t.check(a, cols, func(tile.Index) tile.Span { return below(rows) })
}

// infoOf returns the info for order n, given the first zero pivot from 1, or 0 if there is none.
func infoOf(k *tile.Kernel, n tile.Index, inputs taint, zero tile.Int, results taint) tile.Int {
	code := func(c status.Code) tile.Int { return k.IntOf(n.Plus(int(c))) }
	info := results.Get().NonZero().PickInt(code(status.Overflow), k.Int(0))
	return inputs.Get().NonZero().PickInt(code(status.NonFinite), zero.Equals(k.Int(0)).PickInt(info, zero))
}

func storeInfo(k *tile.Kernel, to tile.Operand, info tile.Int) {
	k.Alone(func() { to.SetInt(tile.At(0), info) })
}

// spoil overwrites a matrix with NaN where the condition holds, as it seldom does.
func spoil(k *tile.Kernel, where tile.Mask, a tile.Operand, rows, cols tile.Index) {
	nan := k.Real(math.NaN())
	if k.DType.IsComplex() {
		nan = k.Complex(nan, nan)
	}
	k.IfRarely(where, func() { eachOf(k, below(rows), cols, func(i, j tile.Index) { a.SetWhere(where, i, j, nan) }) })
}
