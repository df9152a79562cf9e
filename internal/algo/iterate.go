package algo

import (
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// patience is how many sweeps without progress make an entry negligible beside the whole matrix, and
// not just beside its neighbours.
const patience = 30

// sweepLimit bounds the sweeps for a matrix of order n. Two or three for each eigenvalue are usual.
var sweepLimit = func(n int) int { return 30 * max(n, 10) }

// window is the diagonal block that a sweep of a QR iteration works on: rows first to last. A sweep
// takes the steps first ≤ j < last, and runs through those of its neighbours too, which must change at most
// the signs of its zeros. A matrix that has converged has no steps, but its first and last can be read.
type window struct {
	k           *tile.Kernel
	first, last tile.Index
	own         tile.Span
	// steps covers those of the matrices that run side by side.
	steps tile.Span
	// stalled counts the sweeps since last moved, this one included.
	stalled tile.Int
}

// at reports whether step j is the window's first, or a later one.
func (w window) at(j tile.Index) (starts, continues tile.Mask) {
	inside, after := w.k.Within(j, w.own), w.k.Less(w.first, j)
	return inside.And(after.Not()), inside.And(after)
}

// iterate calls sweep until every unreduced block of a matrix of the working size has an order below least.
// It sets the negligible entries beside the diagonal to zero, wherever they are, and always picks the last
// block that is left. NaN counts as negligible. It flags a matrix that needs too many sweeps.
func iterate(k *tile.Kernel, diagonal, beside tile.Slice, least int, sweep func(window)) {
	n, zero := diagonal.Len(), k.Int(0)
	counter := func(x int) tile.IntVariable { return k.NewIntVariable(k.Int(x)) }
	first, last, stalled, sweeps := counter(0), counter(n-1), counter(0), counter(0)

	deflate := func() {
		end := last.Get().Index(0, n-1)
		open := k.Cover(tile.At(0), end)
		tiny, small := k.PowerOfTwo(10-k.ModerateExponent()/2), k.PowerOfTwo(workingExponent(k)-k.Precision())
		floor := stalled.Get().Less(k.Int(patience)).Pick(tiny, small)
		// Within a cluster the shifts are no better than their rounding errors. So every fourth sweep
		// without progress doubles the tolerance, from ε/2 up to 8·ε.
		tolerance := stalled.Get().Half().Half().Min(k.Int(4)).Plus(-k.Precision() - 1).Exp2()
		assign(k, beside, open, func(i tile.Index) tile.Scalar {
			x, neighbours := beside.At(i), diagonal.At(i).Abs1().Add(diagonal.At(i.Plus(1)).Abs1())
			matters := floor.Max(neighbours.Mul(tolerance)).Less(x.Abs1())
			return matters.Or(k.Less(i, end).Not()).Pick(x, k.Element(0))
		})
		k.LastRun(open, least-1, func(i tile.Index) tile.Mask { return beside.At(i).NonZero().And(k.Less(i, end)) }, first, last)
		stalled.Set(last.Get().Equals(k.IntOf(end)).PickInt(stalled.Get(), zero).Plus(1))
	}
	if n < least {
		deflate()
		return
	}
	unfinished := func() tile.Mask { return zero.Less(last.Get()) }
	k.While(func() tile.Mask {
		deflate()
		return unfinished().And(sweeps.Get().Less(k.Int(sweepLimit(n))))
	}, func() {
		from, to := first.Get().Index(0, n-least), last.Get().Index(0, n-1)
		sweep(window{k, from, k.Clamp(to, least-1, n-1), tile.Between(from, to), k.Cover(from, to), stalled.Get()})
		sweeps.Set(sweeps.Get().Plus(1))
	})
	k.FailUnless(unfinished().Not(), status.NoConvergence, tile.At(-1))
}

// band is a real symmetric tridiagonal or upper bidiagonal matrix. Entry i of e lies beside entry i of
// d. A zero before the first, and one after the last, spare a sweep special cases.
type band struct{ d, e tile.Slice }

func newBand(k *tile.Kernel, n int) band {
	b := band{k.NewSlice(k.DType.Real(), n), k.NewSlice(k.DType.Real(), n+1).From(1)}
	k.Alone(func() {
		b.e.Set(tile.At(-1), k.Real(0))
		b.e.Set(tile.At(n-1), k.Real(0))
	})
	return b
}
