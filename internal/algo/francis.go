package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// exceptionalPeriod is how many sweeps without progress call for an exceptional shift.
const exceptionalPeriod = 10

// francis runs the implicit QR iteration on the Hessenberg matrix t (LAPACK's lahqr). A complex matrix takes
// one shift a sweep and becomes triangular. A real one takes two conjugate shifts and keeps blocks of order 2.
func (f schurForm) francis() {
	k, n := f.k, f.t.Rows
	size := 3 // of a reflection
	if k.DType.IsComplex() {
		size = 2
	}
	var notes []tile.Slice // the reflections of a sweep, which z gets together
	for f.whole && len(notes) < size {
		notes = append(notes, k.NewSlice(k.DType, n))
	}
	phase := k.NewIntVariable(k.Int(0)) // counts as stalled does, modulo two periods
	iterate(k, f.t.Diagonal(0), f.t.Diagonal(1), size, func(w window) {
		goesOn := k.Int(1).Less(w.stalled).And(phase.Get().Less(k.Int(2 * exceptionalPeriod)))
		phase.Set(goesOn.PickInt(phase.Get(), k.Int(0)).Plus(1))
		column := f.firstColumn(w, f.shift(w, size, phase.Get()))

		steps := tile.Between(w.steps.Start(), k.Clamp(w.steps.End(), 0, n+1-size))
		k.Each(steps, func(j tile.Index) { f.chase(w, j, column, notes) })
		if f.whole {
			k.Pass(steps, tile.Below(n), func(j tile.Index) func(tile.Index) {
				var h shortReflection
				for _, list := range notes {
					h = append(h, list.At(j))
				}
				reflect := h.applier()
				return func(i tile.Index) { reflect(f.z, i, j) }
			})
		}
		if j := tile.At(n - 2); size == 3 { // the last two rows have no third
			k.If(k.Within(j, w.steps), func() {
				if reflect := f.chase(w, j, column[:2], nil).applier(); f.whole {
					k.ForAll(tile.Below(n), func(i tile.Index) { reflect(f.z, i, j) })
				}
			})
		}
	})
}

// shift returns, as a rule, the eigenvalue of the window's last block of order 2 that is nearer to the last
// element. An exceptional shift, from each end of the window in turn, breaks the cycles of that rule.
func (f schurForm) shift(w window, size int, phase tile.Int) tile.Scalar {
	k, diagonal, below := f.k, f.t.Diagonal(0), f.t.Diagonal(1)
	_, usual := blockAt(f.t, w.last.Plus(-1)).eigenvalues(k)
	shift := k.NewVariable(usual)
	fromEnd, fromStart := phase.Equals(k.Int(exceptionalPeriod)), phase.Equals(k.Int(2*exceptionalPeriod))
	k.IfRarely(fromEnd.Or(fromStart).And(k.Within(w.first, w.own)), func() {
		radius := k.Real(0)
		for t := range size - 1 {
			radius = radius.Add(fromEnd.Pick(below.At(w.last.Plus(-1-t)), below.At(w.first.Plus(t))).Abs1())
		}
		direction := k.Complex(k.Real(0.75), k.Real(math.Sqrt(1-0.75*0.75)))
		centre := fromEnd.Pick(diagonal.At(w.last), diagonal.At(w.first))
		shift.Set(fromEnd.Or(fromStart).Pick(centre.AddMul(radius, direction), usual))
	})
	return shift.Get()
}

// firstColumn returns a multiple of the top of (W − σ)·e₁, where W is the window, or if that is real, of
// (W − σ)·(W − σ̄)·e₁.
func (f schurForm) firstColumn(w window, shift tile.Scalar) []tile.Scalar {
	m := blockAt(f.t, w.first)
	if f.k.DType.IsComplex() {
		return []tile.Scalar{m.a.Sub(shift), m.c}
	}
	a, d, im := m.a.Sub(shift.Real()), m.d.Sub(shift.Real()), shift.Imag()
	// One factor of each product is scaled to near 1.
	_, scale := a.Abs().Add(im.Abs()).Add(m.c.Abs()).Magnitude()
	c := m.c.Mul(scale)
	return []tile.Scalar{
		c.Mul(m.b).AddMul(a.Mul(scale), a).AddMul(im.Mul(scale), im),
		c.Mul(a.Add(d)),
		c.Mul(f.t.At(w.first.Plus(2), w.first.Plus(1))),
	}
}

// chase applies to t, notes and returns the reflection of a sweep that begins at row j. At the top of the window
// it comes from the given column, further down from the bulge in column j−1, and elsewhere it is the identity.
func (f schurForm) chase(w window, j tile.Index, column []tile.Scalar, notes []tile.Slice) shortReflection {
	k, t, n := f.k, f.t, f.t.Rows
	starts, continues := w.at(j)
	bulge, x := t.Column(k.Clamp(j.Plus(-1), 0, n)), make([]tile.Scalar, len(column))
	old := make([]tile.Scalar, len(x))
	for i := range x {
		old[i] = bulge.At(j.Plus(i))
		x[i] = continues.Pick(old[i], starts.Pick(column[i], k.Real(0)))
	}
	beta, h := newShortReflection(k, x)
	k.Alone(func() {
		for i := range x {
			bulge.Set(j.Plus(i), continues.Pick(beta, old[i]))
			beta = k.Real(0)
		}
		for i, list := range notes {
			list.Set(j, h[i])
		}
	})
	top, end := w.steps.Start(), w.steps.End().Plus(1)
	if f.whole {
		top, end = tile.At(0), tile.At(n)
	}
	fromLeft, fromRight := h.conj().applier(), h.applier()
	k.ForAll(tile.Between(j, end), func(i tile.Index) { fromLeft(t.T(), i, j) })
	k.ForAll(tile.Between(top, k.Clamp(j.Plus(len(x)+1), 0, n)), func(i tile.Index) { fromRight(t, i, j) })
	return h
}

// shortReflection is a reflection of two or three rows: τ, and then the entries of v after its leading 1.
type shortReflection []tile.Scalar

func newShortReflection(k *tile.Kernel, x []tile.Scalar) (beta tile.Scalar, h shortReflection) {
	squares := k.Real(0)
	for _, entry := range x[1:] {
		squares = squares.Add(entry.AbsSquared())
	}
	beta, tau, factor := Householder(k, x[0], squares)
	h = shortReflection{tau}
	for _, entry := range x[1:] {
		h = append(h, entry.Mul(factor))
	}
	return beta, h
}

func (h shortReflection) conj() (conjugate shortReflection) {
	for _, x := range h {
		conjugate = append(conjugate, x.Conj())
	}
	return conjugate
}

// applier returns a function that multiplies the elements from (i, j) on by h, from the right.
func (h shortReflection) applier() func(a tile.Array, i, j tile.Index) {
	weights := []tile.Scalar{h[0]}
	for _, v := range h[1:] {
		weights = append(weights, v.Conj().Mul(h[0]))
	}
	return func(a tile.Array, i, j tile.Index) {
		dot := a.At(i, j)
		for t := 1; t < len(h); t++ {
			dot = dot.AddMul(a.At(i, j.Plus(t)), h[t])
		}
		for t, weight := range weights {
			a.Set(i, j.Plus(t), a.At(i, j.Plus(t)).SubMul(dot, weight))
		}
	}
}
