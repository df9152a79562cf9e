package algo

import "github.com/manymat/manymat/internal/tile"

// Eigenvalues returns those of a general matrix (LAPACK's geev). It destroys a.
//
// They ascend by their real parts, and then by the size of their imaginary parts. Those of a real matrix
// are exactly real, or else adjacent exact conjugates with the positive imaginary part first.
func Eigenvalues(k *tile.Kernel, a tile.Array) func(j tile.Index) tile.Scalar {
	s, _ := eigen(k, a, k.Bool(true), false, false)
	return s.Values
}

// EigenvectorProblem says where Eigenvectors finds a matrix, and where it leaves the answer.
type EigenvectorProblem struct {
	// A is the matrix, and Load copies it to an array.
	A    tile.Columns
	Load func(tile.Array)
	N    int
	Left bool
	// Store keeps an answer, in place of any earlier one, and returns what it has kept.
	Store func(Spectrum) Spectrum
}

// Eigenvectors stores the Eigenvalues, with right eigenvectors of unit length and on request left ones.
//
// Undoing the scaling that balances a matrix can magnify the errors of its vectors without bound. So after
// a strong scaling they are checked, and if they fail, all is done again without it.
func Eigenvectors(k *tile.Kernel, p EigenvectorProblem) {
	no, yes := k.Int(0), k.Int(1)
	again, scaled := k.NewIntVariable(yes), k.NewIntVariable(yes)
	k.While(func() tile.Mask { return no.Less(again.Get()) }, func() {
		a := k.NewArray(p.N, p.N)
		p.Load(a)
		s, b := eigen(k, a, no.Less(scaled.Get()), true, p.Left)
		strong := b.isStrong()
		s = p.Store(s)
		again.Set(no)
		k.IfRarely(strong, func() {
			fails := strong.And(s.fails(k, p.A, p.N))
			again.Set(fails.PickInt(yes, no))
			scaled.Set(fails.PickInt(no, scaled.Get()))
		})
	})
}

// eigen solves the problem, with the vectors that are wanted. Left ones come only with right ones.
func eigen(k *tile.Kernel, a tile.Array, scaled tile.Mask, right, left bool) (s Spectrum, b balancing) {
	n, all := a.Rows, tile.Below(a.Rows)
	diagonal := k.NewSlice(k.DType, n)
	assign(k, diagonal, all, a.Diagonal(0).At)
	e := normalize(k, a, k.MaxExponent()-headroom, k.CheckInputNumber)
	b = permute(k, a)
	b.scale(scaled)
	scale := restore(k, e.Add(normalize(k, a, workingExponent(k), func(tile.Scalar) {})))
	f := triangularize(k, a, right)

	values := k.NewSlice(k.DType.Complex(), n)
	assign(k, values, all, func(i tile.Index) tile.Scalar {
		x := f.values.At(i)
		y := scale(x)
		if k.DType.IsComplex() {
			return y
		}
		return k.Complex(y.Real(), unflushed(k, x.Imag(), y.Imag()))
	})
	b.readOff(values, diagonal)
	keys := []vector{
		func(i tile.Index) tile.Scalar { return values.At(i).Real() },
		func(i tile.Index) tile.Scalar { return values.At(i).Imag().Abs() },
	}
	if k.DType.IsComplex() { // a real matrix has its pairs in order already
		keys = append(keys, func(i tile.Index) tile.Scalar { return values.At(i).Imag().Neg() })
	}
	order := sorted(k, n, keys...)
	if s.Values = order.values(values.At); !right {
		return s, b
	}

	b.unpermute(f.z)
	vectors := func(f schurForm, order ordering, left bool) tile.Columns {
		x := f.eigenvectors()
		b.unscale(f.z, left)
		x, _ = orient(k, x, k.DType.Complex(), n, n, makeUnit)
		return order.columns(x)
	}
	if left {
		s.Left = vectors(f.adjoint(), func(j tile.Index) tile.Index { return k.Mirror(order(j), n) }, true)
	}
	s.Right = vectors(f, order, false)
	return s, b
}

// Schur returns T and Z with A = Z·T·Zᴴ (LAPACK's gees). It destroys a.
func Schur(k *tile.Kernel, a tile.Array) (t, z tile.Columns) {
	scale := restore(k, normalize(k, a, workingExponent(k), k.CheckInputNumber))
	b := permute(k, a)
	f := triangularize(k, a, true)
	b.unpermute(f.z)
	transform(k, a, func(_, _ tile.Index, x tile.Scalar) tile.Scalar {
		if k.DType.IsComplex() {
			return scale(x)
		}
		return unflushed(k, x, scale(x))
	})
	return a.Columns(), f.z.Columns()
}

// unflushed returns y, which is the real x scaled, but the smallest number in place of a zero that came
// from underflow: that would turn a pair of eigenvalues into two real ones.
func unflushed(k *tile.Kernel, x, y tile.Scalar) tile.Scalar {
	smallest := withSignOf(k, x, k.PowerOfTwo(1-k.MaxExponent()-k.Precision()))
	return y.NonZero().Or(x.NonZero().Not()).Pick(y, smallest)
}
