package spectrum

import (
	"math"

	"github.com/manymat/manymat/internal/ir"
)

// The kernels for the secular equation 1 + Σ z²/(d − λ) = 0, in double precision. For singular values, d and λ
// stand for squares. A root is held as an offset from the nearer of the poles around it, so that its distance
// from every pole is accurate. A lane has one pole, and the root above it, and makes its sums in order.

// term is a pole of the equation and the root above it, as the kernels see them.
type term struct {
	d, z        float64
	first, last float64 // the entries of the pole's vector in the first and the last row
	// next is the next pole and width the distance to it. The last term has its own pole, and four times the
	// farthest that its root can be.
	next, width float64

	// The results of findRoots. The root is origin + offset.
	origin, offset float64
	// The result of fitWeights: the z for which the roots that were found are exact.
	fitted float64
	// The results of measureVectors, for the root's vector: the reciprocal lengths of the right and the left one,
	// and what becomes of first and last.
	perRight, perLeft, newFirst, newLast float64
}

// The fields of a term, in order.
const (
	termD = iota
	termZ
	termFirst
	termLast
	termNext
	termWidth
	termOrigin
	termOffset
	termFitted
	termPerRight
	termPerLeft
	termNewFirst
	termNewLast
	termFields
)

// Both buffers of the kernels are the terms: with one to an item, and as a list. The parameter is their number.
const (
	ownTerm = iota
	allTerms
)

// secularWriter writes a kernel for the equation.
type secularWriter struct {
	writer
	squares bool
}

func (w secularWriter) own(field int) place { return w.across(ownTerm, w.int(field)) }

func (w secularWriter) eachTerm(body func(field func(int) value)) {
	w.longLoop(w.int(0), w.param(0).mul(w.int(termFields)), termFields, func(at value) {
		body(func(field int) value { return w.one(allTerms, at).plus(field).load() })
	})
}

// gap returns the distance from the pole y up to the pole x.
func (w secularWriter) gap(x, y value) value {
	if w.squares {
		return x.sub(y).mul(x.add(y))
	}
	return x.sub(y)
}

// secularValue is the equation's left side at a point.
type secularValue struct {
	f, size                value // size is the sum of the terms' magnitudes
	slopeBelow, slopeAbove value // of the terms whose poles lie there
}

func (w secularWriter) evaluate(origin, offset value) secularValue {
	zero, one := w.real(0), w.real(1)
	below, above, slopeBelow, slopeAbove := w.variable(zero), w.variable(zero), w.variable(zero), w.variable(zero)
	w.eachTerm(func(field func(int) value) {
		z := field(termZ)
		q := z.div(w.gap(field(termD), origin).sub(offset))
		add := func(sum, slope variable, q value) {
			sum.set(sum.get().addMul(z, q))
			slope.set(slope.get().addMul(q, q))
		}
		add(below, slopeBelow, q.do(ir.Min, zero))
		add(above, slopeAbove, q.do(ir.Max, zero))
	})
	rest := one.add(above.get())
	return secularValue{rest.add(below.get()), rest.sub(below.get()), slopeBelow.get(), slopeAbove.get()}
}

// mostSecularSteps is enough for bisection alone to find any offset. Three to six steps are usual.
const mostSecularSteps = 500

// findRoots needs positive z. Each step takes the root of a model with the value and the two slopes, whose only
// poles are the two around the root (Li's middle way, as in LAPACK's laed4). If that is no progress, it bisects.
// The offset is NaN if the steps run out.
func (w secularWriter) findRoots() {
	zero, half, epsilon := w.real(0), w.real(0.5), w.real(0x1p-52)
	lower, width := w.own(termD).load(), w.own(termWidth).load()
	middle := w.evaluate(lower, width.mul(half))

	// The offset is t times the signed distance from the origin to the other pole.
	fromAbove := middle.f.less(zero)
	origin, span := fromAbove.pick(w.own(termNext).load(), lower), fromAbove.pick(width.do(ir.Neg), width)
	t, least, most := w.variable(half), w.variable(zero), w.variable(half)
	steps, found := w.variable(w.real(mostSecularSteps)), w.real(-1)
	improve := func(v secularValue) {
		now := t.get()
		offset, rest := now.mul(span), span.subMul(now, span)
		near, far := fromAbove.pick(v.slopeAbove, v.slopeBelow).mul(offset), fromAbove.pick(v.slopeBelow, v.slopeAbove).mul(rest)
		tooFar := zero.less(v.f.mul(span))
		least.set(tooFar.pick(least.get(), now))
		most.set(tooFar.pick(now, most.get()))

		// The model is c − p/t + q/(1 − t), over the span.
		c, p, q := v.f.add(near).sub(far).mul(span), near.mul(offset), far.mul(rest)
		b, tilt := c.add(p).add(q), c.sub(p).add(q)
		radical := tilt.mul(tilt).addMul(p.mul(w.real(4)), q).do(ir.Sqrt)
		next := zero.less(b).pick(p.add(p), b.sub(radical)).div(zero.less(b).pick(b.add(radical), c.add(c)))
		stuck := next.sub(now).do(ir.Abs).less(now.mul(epsilon))
		next = least.get().less(next).and(next.less(most.get())).pick(next, least.get().add(most.get()).mul(half))

		noise := v.size.add(near.do(ir.Abs)).mul(epsilon).mul(w.real(2))
		busy, moves := zero.less(steps.get()), now.mul(epsilon).less(next.sub(now).do(ir.Abs))
		goesOn := busy.and(noise.less(v.f.do(ir.Abs))).and(stuck.do(ir.Not)).and(moves)
		t.set(goesOn.pick(next, now))
		steps.set(goesOn.pick(steps.get().sub(w.real(1)), busy.pick(found, steps.get())))
	}
	improve(middle)
	w.While(ir.Block, func() ir.Value { return zero.less(steps.get()).id }, func() {
		improve(w.evaluate(origin, t.get().mul(span)))
	})
	w.own(termOrigin).store(origin)
	w.own(termOffset).store(steps.get().less(zero).pick(t.get().mul(span), w.real(math.NaN())))
}

// fitWeights uses Löwner's formula. Vectors that are made from its z are orthogonal (Gu and Eisenstat).
func (w secularWriter) fitWeights() {
	d, one := w.own(termD).load(), w.real(1)
	square := w.variable(one)
	w.eachTerm(func(field func(int) value) {
		toRoot, toPole := w.gap(field(termOrigin), d).add(field(termOffset)), w.gap(field(termD), d)
		square.set(square.get().mul(toRoot.div(toPole.do(ir.Eq, w.real(0)).pick(one, toPole))))
	})
	w.own(termFitted).store(square.get().do(ir.Sqrt))
}

// measureVectors sums over the entries z/(d − λ) of a right vector. The left one has d times those, and a −1.
func (w secularWriter) measureVectors() {
	origin, offset, zero, one := w.own(termOrigin).load(), w.own(termOffset).load(), w.real(0), w.real(1)
	right, left, first, last := w.variable(zero), w.variable(one), w.variable(zero), w.variable(zero)
	w.eachTerm(func(field func(int) value) {
		d := field(termD)
		q := field(termFitted).div(w.gap(d, origin).sub(offset))
		right.set(right.get().addMul(q, q))
		left.set(left.get().addMul(q.mul(d), q.mul(d)))
		first.set(first.get().addMul(q, field(termFirst)))
		last.set(last.get().addMul(q, field(termLast)))
	})
	perRight := one.div(right.get().do(ir.Sqrt))
	w.own(termPerRight).store(perRight)
	w.own(termPerLeft).store(one.div(left.get().do(ir.Sqrt)))
	w.own(termNewFirst).store(first.get().mul(perRight))
	w.own(termNewLast).store(last.get().mul(perRight))
}
