package tile

import "github.com/manymat/manymat/internal/ir"

// Screen is a cheap guard for IfRarely. It cuts the matrix into parts, as the plan likes, and holds if
// the sum of magnitudes in any part is suspect.
func (a Matrix) Screen(suspect func(size Scalar) Mask) Mask {
	return suspect(a.fold(Scalar.Abs1, Scalar.Add))
}

// Survey returns the largest and the smallest AbsMax among the non-zero elements of a matrix as it was
// loaded, and does CheckInput. It is for rare branches: it reads the operand again, in a loop, and so
// costs the kernel neither registers nor code.
func (a Matrix) Survey() (largest, smallest Scalar) {
	k := a.k
	top := k.PowerOfTwo(k.MaxExponent())
	most, least := k.NewVariable(k.Real(0)), k.NewVariable(top)
	k.count(0, a.Rows, 1, func(i Index) {
		k.count(0, (a.Cols+k.group-1)/k.group, k.group, func(first Index) {
			j := k.add(first, k.member)
			held := k.Less(j, At(a.Cols)).And(k.holds(a.part.Triangle, i, j))
			x := k.loadOne(k.DType, a.source.place(i, j, held))
			x = k.Equal(i, j).Pick(a.part.Diagonal.apply(x), x)
			k.taint(k.outcome.inputs, x)
			most.Set(x.AbsMax().Max(most.Get()))
			least.Set(x.NonZero().Pick(x.AbsMax(), top).Min(least.Get()))
		})
	})
	return k.acrossGroup(most.Get(), Scalar.Max), k.acrossGroup(least.Get(), Scalar.Min)
}

// Largest returns the largest AbsMax of the elements, if all are finite.
func (a Matrix) Largest() Scalar {
	return a.k.acrossGroup(a.fold(Scalar.AbsMax, Scalar.Max), Scalar.Max)
}

// Norm returns the 1-norm as f·2^e, for a matrix whose largest element is not subnormal. Its sums are
// in fixed point, so their order does not matter.
func (a Matrix) Norm() (f Scalar, e Int) {
	k := a.k
	scale, e := a.Largest().normalizer()
	// Scaled moduli are below 8, so adding 8 leaves them in the bits of the fraction.
	origin := k.Real(8)
	zero := k.Real(0).bits()
	largest := k.NewIntVariable(zero)
	k.EachStep(a.Cols, func(j Index) {
		sum := a.Column(j, All).reduce(All, ir.Add, zero, func(_ Index, x Scalar) Int {
			return x.Mul(scale).roughAbs().Add(origin).bits().Sub(origin.bits())
		})
		largest.Set(largest.Get().Max(sum))
	})
	const digit = 20
	f = k.Real(0)
	for low := 0; low < 8*k.real.Size(); low += digit {
		part := largest.Get().shift(ir.Shr, low).with(ir.And, 1<<digit-1)
		f = f.AddMul(part.Float(), k.PowerOfTwo(low+3-k.Precision()))
	}
	return f, e
}
