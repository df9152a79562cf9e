package tile

import "github.com/manymat/manymat/internal/ir"

// This file has the loops over Arrays. Outside ForAll, Pass and Alone, all lanes of a matrix do the same
// work. Inside, each does its own, and may read only what no other writes; it may not assign variables
// from outside, flag the matrix or use While. Every plan keeps the order of the operations on each element.
//
// Matrices run side by side. So if the ends of a span differ between matrices, a loop may visit any
// index that their bounds allow, and its body must do no harm there. Cover narrows that down.

// Cover returns a span that includes from ≤ i < to, and little more than those of the neighbours.
func (k *Kernel) Cover(from, to Index) Span {
	if !k.Plan.Memory {
		return Span{from, to}
	}
	wanted := k.Less(from, to)
	greatest := func(i Index) Index {
		if !k.varies(i) {
			return i
		}
		return Int{k, k.b.Do(ir.Greatest, wanted.PickInt(k.IntOf(i), k.Int(i.lo)).v)}.Index(i.lo, i.hi)
	}
	return Span{k.Mirror(greatest(k.Mirror(from, 1)), 1), greatest(to)}
}

// widened returns a span that includes s and is the same for all matrices.
func (k *Kernel) widened(s Span) Span {
	if k.varies(s.from) {
		s.from = At(s.from.lo)
	}
	if k.varies(s.to) {
		s.to = At(s.to.hi)
	}
	return s
}

// writesOut reports whether a loop over a widened span is to be unrolled in full.
func (k *Kernel) writesOut(s Span) bool {
	return s.from.isConstant() && s.to.isConstant() && ((!k.Plan.Memory || k.Plan.Unroll) && !k.auditing || s.to.off-s.from.off <= 1)
}

// loop calls body for i = from, from+stride, ..., stopping before to. All of them lie in the span.
func (k *Kernel) loop(from, to Index, stride int, s Span, body func(i Index)) {
	k.settle()
	k.b.For(k.IntOf(from).v, k.IntOf(to).v, stride, func(i ir.Value) {
		body(Index{base: i, lo: s.from.lo, hi: s.to.hi - 1})
		k.settle()
	})
}

// runs covers a span, in order, with runs of the given width and then with single indices. If guarded,
// a loop that is written out skips the indices that no matrix wants.
func (k *Kernel) runs(s Span, width int, guarded bool, body func(first Index, count int)) {
	w := k.widened(s)
	switch {
	case w.isEmpty():
	case k.writesOut(w):
		for i := w.from.off; i < w.to.off; i++ {
			k.If(k.Within(At(i), s).Or(k.Bool(!guarded)), func() { body(At(i), 1) })
		}
	default:
		k.settle()
		k.eachRun(w, width, func(first Index, count int) {
			body(first, count)
			k.settle()
		})
	}
}

// Each calls body, which may be long, for the indices of a span in turn.
func (k *Kernel) Each(s Span, body func(i Index)) {
	width := 1
	if k.apart { // so it holds no loops worth the name, and its loads should overlap its arithmetic
		width = max(k.Plan.Strip/2, 1)
	}
	k.runs(s, width, true, func(first Index, count int) {
		for t := range count {
			body(first.Plus(t))
		}
	})
}

// EachBack is Each in the opposite order, for the indices below n.
func (k *Kernel) EachBack(n int, body func(i Index)) {
	k.Each(Below(n), func(i Index) { body(k.Mirror(i, n)) })
}

// Scan is Each for a short body.
func (k *Kernel) Scan(s Span, body func(i Index)) {
	width := k.Plan.Strip
	if k.auditing {
		width = 1
	}
	k.runs(s, width, false, func(first Index, count int) {
		for t := range count {
			body(first.Plus(t))
		}
	})
}

// Fold replaces the initial value by f(i, value) for each index in turn, and returns it. As with a
// Variable, it is real if the initial value is.
func (k *Kernel) Fold(s Span, initial Scalar, f func(i Index, x Scalar) Scalar) Scalar {
	x := k.NewVariable(initial)
	k.Scan(s, func(i Index) { x.Set(f(i, x.Get())) })
	return x.Get()
}

// Alone runs body once for the matrix.
func (k *Kernel) Alone(body func()) { k.ForAll(Below(1), func(Index) { body() }) }

// ForAll calls body for the indices of a span, in any order or at once.
func (k *Kernel) ForAll(s Span, body func(i Index)) { k.split(func() { k.deal(s, body) }) }

// Pass does a series of steps to each of several lines, which are independent. It calls step(j) for each
// step in turn, and its result for all lines. Step itself may read only what the pass does not write.
func (k *Kernel) Pass(steps, lines Span, step func(j Index) (apply func(i Index))) {
	k.split(func() {
		// A few steps at a time, so that what one stores the next need not load.
		k.runs(steps, k.Plan.Strip, true, func(first Index, count int) { k.deal(lines, chained(step, first, count)) })
	})
}

// chained prepares some steps of a Pass, and returns the function that applies them all to a line.
func chained(step func(j Index) (apply func(i Index)), first Index, count int) func(i Index) {
	applies := make([]func(Index), count)
	for t := range applies {
		applies[t] = step(first.Plus(t))
	}
	return func(i Index) {
		for _, apply := range applies {
			apply(i)
		}
	}
}

// Audit returns the largest f(j) for j < n, or 0. It is for rare branches: f may read outputs that have been
// stored, and its loops stay loops, so that it costs the kernel neither registers nor code.
func (k *Kernel) Audit(n int, f func(j Index) Scalar) Scalar {
	largest := k.NewVariable(k.Real(0))
	k.b.Barrier(k.team())
	k.auditing = true
	k.ForAll(Below(n), func(j Index) { largest.Set(f(j).Max(largest.Get())) })
	k.auditing = false
	return k.isLive().Pick(k.acrossGroup(largest.Get(), Scalar.Max), k.Real(0))
}

// split lets the lanes of a matrix go their own ways for a while.
func (k *Kernel) split(body func()) {
	if k.apart {
		panic("tile: ForAll, Pass and Alone do not nest")
	}
	k.synchronize()
	k.apart = true
	body()
	k.apart = false
	k.synchronize()
}

// deal hands the indices of a span to the lanes in turn.
func (k *Kernel) deal(s Span, body func(i Index)) { k.dealAmong(k.group, k.member, s, body) }

// dealAmong is deal for some of the lanes, which are numbered by member.
func (k *Kernel) dealAmong(lanes int, member Index, s Span, body func(i Index)) {
	s = k.widened(s)
	turn := func(first Index) {
		i := k.add(first, member)
		wanted := k.Bool(true)
		if lanes > 1 {
			wanted = k.Less(i, s.to)
		}
		if i.hi = min(i.hi, s.to.hi-1); i.lo == i.hi {
			i = At(i.lo)
		}
		k.If(wanted, func() { body(i) })
	}
	switch {
	case s.isEmpty():
	case k.writesOut(s) || lanes > 1 && s.from.isConstant() && s.to.isConstant() && s.to.off-s.from.off <= k.Plan.Strip*lanes:
		for first := s.from.off; first < s.to.off; first += lanes {
			turn(At(first))
		}
	case lanes > 1 && s.to.hi-s.from.lo <= lanes:
		turn(s.from)
	default:
		k.loop(s.from, s.to, lanes, s, turn)
	}
}
