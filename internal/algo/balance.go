package algo

import "github.com/manymat/manymat/internal/tile"

const (
	// headroom is how far below overflow the largest element lies while a matrix is balanced, in bits.
	headroom = 16
	// balancingPasses bounds the passes over a matrix. One to three are usual.
	balancingPasses = 100
)

// balancing is a similarity that permutes a matrix and scales it by powers of two (LAPACK's gebal).
type balancing struct {
	k *tile.Kernel
	a tile.Array
	// The rows and columns outside lo to hi are triangular.
	lo, hi tile.IntVariable
	// Row i was row origin[i], and was divided by 2^exponents[i].
	origin, exponents tile.Ints
}

// permute moves the eigenvalues that can be read off to the ends of the diagonal.
func permute(k *tile.Kernel, a tile.Array) balancing {
	n := a.Rows
	b := balancing{k, a, k.NewIntVariable(k.Int(0)), k.NewIntVariable(k.Int(n - 1)), k.NewInts(n), k.NewInts(n)}
	k.ForAll(tile.Below(n), func(i tile.Index) {
		b.origin.Set(i, k.IntOf(i))
		b.exponents.Set(i, k.Int(0))
	})
	none := k.Int(-1)
	destinations, from, to := k.NewInts(n), k.NewIntVariable(none), k.NewIntVariable(none)
	k.While(func() tile.Mask {
		lo, hi := b.lo.Get(), b.hi.Get()
		k.ForAll(tile.Below(n), func(i tile.Index) {
			row, _ := b.sums(a.T(), i)
			column, _ := b.sums(a, i)
			destination := row.NonZero().PickInt(column.NonZero().PickInt(none, lo), hi)
			destinations.Set(i, b.isCore(i).And(lo.Less(hi)).PickInt(destination, none))
		})
		from.Set(k.Int(0))
		to.Set(none)
		k.Scan(tile.Below(n), func(i tile.Index) {
			isolated := none.Less(destinations.At(i))
			from.Set(isolated.PickInt(k.IntOf(i), from.Get()))
			to.Set(isolated.PickInt(destinations.At(i), to.Get()))
		})
		return none.Less(to.Get())
	}, func() {
		p, q := from.Get().Index(0, n-1), to.Get().Max(k.Int(0)).Index(0, n-1)
		exchange(k, a, p, q)
		b.exchangeRows(a, p, q)
		lo, hi := b.lo.Get(), b.hi.Get()
		b.lo.Set(to.Get().Equals(lo).PickInt(lo.Plus(1), lo))
		b.hi.Set(to.Get().Equals(hi).PickInt(hi.Plus(-1), hi))
	})
	return b
}

func (b balancing) isCore(i tile.Index) tile.Mask {
	return b.k.IntOf(i).Less(b.lo.Get()).Or(b.hi.Get().Less(b.k.IntOf(i))).Not()
}

// sums adds the magnitudes in column i of a: those of the core without the diagonal, and all.
func (b balancing) sums(a tile.Array, i tile.Index) (core, whole tile.Scalar) {
	k := b.k
	sum := k.NewVariable(k.Real(0))
	core = k.Fold(tile.Below(a.Rows), k.Real(0), func(j tile.Index, core tile.Scalar) tile.Scalar {
		x := a.At(j, i).Abs1()
		sum.Set(sum.Get().Add(x))
		return core.Add(b.isCore(j).And(k.Equal(j, i).Not()).Pick(x, k.Real(0)))
	})
	return core, sum.Get()
}

func (b balancing) exchangeRows(a tile.Array, p, q tile.Index) {
	exchange(b.k, a.T(), p, q)
	b.k.Alone(func() {
		for _, list := range []tile.Ints{b.origin, b.exponents} {
			x, y := list.At(p), list.At(q)
			list.Set(p, y)
			list.Set(q, x)
		}
	})
}

// scale brings the norm of each row of the core near that of its column, for a matrix with the headroom.
// The norms include the diagonal, since balancing a nearly triangular matrix would spoil its eigenvectors.
func (b balancing) scale(wanted tile.Mask) {
	k, a, n, zero := b.k, b.a, b.a.Rows, b.k.Int(0)
	limit := k.MaxExponent() - k.Precision() - 2 // leaves the vectors normal
	huge := k.PowerOfTwo(k.MaxExponent() - headroom/2 + 2)
	changes, passes := k.NewIntVariable(k.Int(1)), k.NewIntVariable(zero)
	k.While(func() tile.Mask { return zero.Less(changes.Get()).And(passes.Get().Less(k.Int(balancingPasses))) }, func() {
		changes.Set(zero)
		passes.Set(passes.Get().Plus(1))
		k.Each(tile.Below(n), func(i tile.Index) {
			diagonal, total := a.At(i, i), b.exponents.At(i)
			c, wholeColumn := b.sums(a, i)
			r, wholeRow := b.sums(a.T(), i)
			c, r = c.Add(diagonal.Abs1()), r.Add(diagonal.Abs1())
			_, ofColumn := c.Split()
			_, ofRow := r.Split()
			e := ofRow.Sub(ofColumn).Add(ofColumn.Less(ofRow).PickInt(k.Int(1), zero)).Half()
			e = e.Add(total).Max(k.Int(-limit)).Min(k.Int(limit)).Sub(total).Max(k.Int(-limit)).Min(k.Int(limit))
			up, down := e.Exp2(), zero.Sub(e).Exp2()
			helps := c.Mul(up).AddMul(r, down).Less(c.Add(r).Mul(k.Real(0.95)))
			helps = helps.And(wanted).And(b.isCore(i)).And(c.Min(r).Positive()).And(wholeColumn.Mul(up).Max(wholeRow.Mul(down)).Less(huge))
			changes.Set(helps.PickInt(k.Int(1), changes.Get()))
			k.If(helps, func() {
				up, down := helps.Pick(up, k.Real(1)), helps.Pick(down, k.Real(1))
				k.ForAll(tile.Below(n), func(j tile.Index) {
					x, y := a.At(j, i), a.At(i, j)
					a.Set(j, i, k.Equal(j, i).Pick(x, x.Mul(up)))
					a.Set(i, j, k.Equal(j, i).Pick(y, y.Mul(down)))
				})
				k.Alone(func() { b.exponents.Set(i, helps.PickInt(total.Add(e), total)) })
			})
		})
	})
}

// isStrong reports whether some rows were scaled at least 16 times as much as others.
func (b balancing) isStrong() tile.Mask {
	k, first := b.k, b.exponents.At(tile.At(0))
	least, most := k.NewIntVariable(first), k.NewIntVariable(first)
	k.Scan(onward(tile.At(1), b.a.Rows), func(i tile.Index) {
		least.Set(least.Get().Min(b.exponents.At(i)))
		most.Set(most.Get().Max(b.exponents.At(i)))
	})
	return least.Get().Plus(3).Less(most.Get())
}

func (b balancing) isPermuted() tile.Mask {
	return b.hi.Get().Sub(b.lo.Get()).Less(b.k.Int(b.a.Rows - 1))
}

// readOff takes the eigenvalues that permuting has isolated from the original diagonal, which no scaling
// has rounded.
func (b balancing) readOff(values, diagonal tile.Slice) {
	k, n := b.k, b.a.Rows
	k.IfRarely(b.isPermuted(), func() {
		assign(k, values, tile.Below(n), func(i tile.Index) tile.Scalar {
			computed := b.isCore(i).And(b.lo.Get().Less(b.hi.Get()))
			return computed.Pick(values.At(i), diagonal.At(b.origin.At(i).Index(0, n-1)))
		})
	})
}

// unpermute puts the rows of z, and the exponents, back in their first order.
func (b balancing) unpermute(z tile.Array) {
	k, n := b.k, z.Rows
	k.IfRarely(b.isPermuted(), func() {
		k.Each(tile.Below(n-1), func(p tile.Index) {
			q := k.NewIntVariable(k.IntOf(p))
			k.Scan(onward(p.Plus(1), n), func(i tile.Index) {
				q.Set(b.origin.At(i).Equals(k.IntOf(p)).PickInt(k.IntOf(i), q.Get()))
			})
			b.exchangeRows(z, p, q.Get().Index(0, n-1))
		})
	})
}

// unscale turns right eigenvectors of the scaled matrix, or left ones, into those of the original.
func (b balancing) unscale(v tile.Array, left bool) {
	b.k.Pass(tile.Below(v.Rows), tile.Below(v.Cols), func(i tile.Index) func(tile.Index) {
		e := b.exponents.At(i)
		if left {
			e = b.k.Int(0).Sub(e)
		}
		factor := e.Exp2()
		return func(j tile.Index) { v.Set(i, j, v.At(i, j).Mul(factor)) }
	})
}
