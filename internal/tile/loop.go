package tile

import "github.com/manymat/manymat/internal/ir"

// EachStep calls body for the steps 0 to n−1 of a factorization or a substitution. Depending on the
// plan, body is written out for each step or becomes the inside of a loop; so what outlives a step
// must be kept in a Matrix, a List or a Variable.
func (k *Kernel) EachStep(n int, body func(j Index)) { k.steps(n, 1, body) }

// EachStepBack is EachStep from n−1 down to 0.
func (k *Kernel) EachStepBack(n int, body func(j Index)) { k.steps(n, -1, body) }

func (k *Kernel) steps(n, direction int, body func(j Index)) {
	k.settle()
	k.fence()
	step := func(j Index) {
		k.shared.beginStep(j)
		body(j)
		k.shared.endStep()
		k.step++
	}
	if k.Plan.Panel > 0 {
		k.panelSteps(n, direction, step)
	} else {
		k.gridSteps(n, direction, k.Plan.Cols, step)
	}
	k.fence()
	for _, f := range k.afterSteps {
		f()
	}
	k.afterSteps = nil
}

// gridSteps loops over the steps whose column is the same register in different lanes, up to width at a time.
func (k *Kernel) gridSteps(n, direction, width int, step func(Index)) {
	if k.Plan.Unroll {
		width = 1
	}
	segments := (n + width - 1) / width
	for s := range segments {
		if direction < 0 {
			s = segments - 1 - s
		}
		first := s * width
		count := min(width, n-first)
		start := 0
		if direction < 0 {
			start = count - 1
		}
		if k.betweenSteps != nil {
			k.betweenSteps(first + start)
		}
		k.count(start, count, direction, func(t Index) { step(t.Plus(first)) })
	}
}

// panelSteps writes out one panel of steps, after which their updates are applied together.
func (k *Kernel) panelSteps(n, direction int, step func(Index)) {
	width, start := k.Plan.Panel, 0
	if direction < 0 {
		start = n - 1
	}
	panel := func(first Index, count int) {
		inUse := k.private
		for t := range count {
			step(first.Plus(t * direction))
		}
		k.settle()
		k.private = inUse
	}
	looped := n / width
	if k.Plan.Unroll {
		looped = 0
	}
	k.count(start, looped, width*direction, func(first Index) { panel(first, width) })
	for done := looped * width; done < n; done += width {
		panel(At(start+done*direction), min(width, n-done))
	}
}

// count calls body for the given number of indices start, start+stride, ..., in a loop if there are several.
func (k *Kernel) count(start, count, stride int, body func(Index)) {
	if count == 1 {
		body(At(start))
	} else if count > 1 {
		last := start + (count-1)*stride
		k.b.For(k.Int(start).v, k.Int(last+stride).v, stride, func(i ir.Value) {
			body(Index{base: i, lo: min(start, last), hi: max(start, last)})
		})
	}
}

// eachRun covers a span with runs of the given width, and shorter ones at its end.
func (k *Kernel) eachRun(s Span, width int, body func(first Index, count int)) {
	if s.isEmpty() {
		return
	}
	loop := func(from, to Index, stride int) {
		k.b.For(k.IntOf(from).v, k.IntOf(to.Plus(1-stride)).v, stride, func(i ir.Value) {
			body(Index{base: i, lo: s.from.lo, hi: s.to.hi - stride}, stride)
		})
	}
	if s.from.base != s.to.base {
		if width == 1 || s.to.hi-s.from.lo < width {
			loop(s.from, s.to, 1)
			return
		}
		loop(s.from, s.to, width)
		length := k.IntOf(s.to).Sub(k.IntOf(s.from)).Max(k.Int(0)).Index(0, s.to.hi-s.from.lo)
		loop(k.add(s.from, k.times(k.divide(length, width), width)), s.to, 1)
		return
	}
	length := s.to.off - s.from.off
	whole := length / width * width
	if whole == width {
		body(s.from, width)
	} else if whole > 0 {
		loop(s.from, s.from.Plus(whole), width)
	}
	if whole < length {
		body(s.from.Plus(whole), length-whole)
	}
}
