package lapack

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// Geqrf factors A = Q·R, and leaves Q as reflections.
func (c *Call) Geqrf(m, n int, a, tau Batch, info Info) {
	c.sizes("m n", m, n)
	factors, scales := c.matrices("a", a, m, n, written), c.vectors("tau", c.dtype, tau, min(m, n), written)
	if c.report(info, n); !c.doNothing(m, n) {
		c.stageUnlessFits(op.Geqrf, op.Size{M: m, N: n})
		c.do(func() { c.run(op.Geqrf, 0, factors.Array, factors.Array, scales.Array) })
	}
}

// Gels solves op(A)·X ≈ B for an A of full rank: by least squares, or with the least norm.
//
// It factors T = Q·R, where T is A or, if that is wide, Aᵀ. That leaves a wide A as LAPACK's gelqf would. So op(A) is T
// or Tᴴ, but with the conjugates of Q and R if A is wide.
func (c *Call) Gels(trans byte, m, n, nrhs int, a, b Batch, info Info) {
	adjoint := c.adjoint(trans)
	c.sizes("m n nrhs", m, n, nrhs)
	short, long, wide := min(m, n), max(m, n), m < n
	factors, sides := c.matrices("a", a, m, n, written), c.matrices("b", b, long, nrhs, written)
	if c.report(info, n); c.doNothing(long, nrhs) {
		return
	}
	if short == 0 {
		c.do(func() {
			c.clear(sides.Array)
			c.clearInfo()
		})
		return
	}
	f := fitter{wide: wide, adjoint: adjoint}
	direct := c.isTiny(short*nrhs, c.count) // On a GPU that is also faster for long batches.
	if c.stageUnlessFits(op.Geqrf, op.Size{M: long, N: short}); !direct {
		c.staged = true
	} else if c.info == nil {
		c.info, c.order = c.temporary(array.I32, 1, 1), n
	}
	tau := c.temporary(c.dtype, short, 1)
	c.do(func() {
		t := factors.Array
		if wide {
			t = c.transposed(t)
		}
		if direct {
			c.launch(after, f, reflecting(sides.Array, short), sides.Array, t, tau.Array, c.info.Array)
			c.run(op.Geqrf, 0, t, t, tau.Array)
			return
		}
		c.runQuietly(op.Geqrf, 0, t, t, tau.Array)
		c.fit(f, sides.Array, t, tau.Array)
	})
}

// A fitter is the kernel that does the rest of Gels. It takes what a reflector does, and the info of Geqrf.
type fitter struct{ wide, adjoint bool }

// leastNorm reports whether the system has too few equations.
func (f fitter) leastNorm() bool { return f.adjoint != f.wide }

func (f fitter) reflector() reflector { return reflector{adjoint: !f.leastNorm(), conjugate: f.wide} }

func (f fitter) write(k *tile.Kernel, o []tile.Operand) {
	b, info, long, nrhs, short := o[0], o[3], k.Length(0), k.Length(1), k.Length(2)
	r := algo.UpperBand{At: o[1].At, N: short, Width: short}
	if f.adjoint {
		r.At = func(i, j tile.Index) tile.Scalar { return o[1].At(i, j).Conj() }
	}
	equations, unknowns, n := long, short, short
	if f.leastNorm() {
		equations, unknowns = short, long
	}
	if f.wide {
		n = long
	}
	inputs := newTaint(k).checkAll(b, equations, nrhs)
	if f.leastNorm() {
		r.Solve(k, b, nrhs, true)
		eachOf(k, tile.Between(short, long), nrhs, func(i, j tile.Index) { b.Set(i, j, k.Element(0)) })
		f.reflector().write(k, o)
	} else {
		f.reflector().write(k, o)
		r.Solve(k, b, nrhs, false)
	}
	ofFactors := info.IntAt(tile.At(0))
	outcome := ofFactors.Equals(k.Int(0)).PickInt(infoOf(k, n, inputs, r.FirstZero(k), newTaint(k).checkAll(b, unknowns, nrhs)), ofFactors)
	spoil(k, k.Int(0).Less(outcome), b, unknowns, nrhs)
	storeInfo(k, info, outcome)
}

// fit does what a fitter would, in several launches.
func (c *Call) fit(f fitter, b, t, tau *engine.Array) {
	long, short, nrhs := t.Shape().Rows, t.Shape().Cols, b.Shape().Cols
	r, x, opts := c.block(t, 0, 0, short, short), c.block(b, 0, 0, short, nrhs), op.Upper
	if f.adjoint {
		opts |= op.Conjugate
	}
	if !f.leastNorm() {
		c.reflect(f.reflector(), b, t, tau)
		c.run(op.TriSolve, opts, r, x, x)
		return
	}
	c.run(op.TriSolve, opts|op.Transpose, r, x, x)
	c.clear(c.block(b, short, 0, long-short, nrhs))
	c.reflect(f.reflector(), b, t, tau)
}

// reflecting returns the pass that applies that many reflections to b.
func reflecting(b *engine.Array, steps int) pass {
	const rowsPerLane = 4
	p := over(b, steps)
	p.width, p.elements = p.width/rowsPerLane, p.elements*steps
	return p
}

// reflect multiplies b by the Q whose reflections are in v. The columns of a few matrices make batches of their own.
func (c *Call) reflect(r reflector, b, v, tau *engine.Array) {
	const manyColumns = 4
	s, steps := b.Shape(), tau.Shape().Rows
	apply := func(b, v, tau *engine.Array) { c.launch(now, r, reflecting(b, steps), b, v, tau) }
	if s.Cols < manyColumns*s.Count {
		apply(b, v, tau)
		return
	}
	for k := range s.Count {
		// member returns matrix k once for each column of b, moved by the given elements each time.
		member := func(a *engine.Array, step, cols int) *engine.Array {
			l := a.Layout()
			return c.view(a, k*l.Batch, array.Layout{
				Shape: array.Shape{Count: s.Cols, Rows: l.Rows, Cols: cols}, Strides: array.Strides{Batch: step, Row: l.Row, Col: l.Col},
			})
		}
		apply(member(b, b.Layout().Col, 1), member(v, 0, steps), member(tau, 0, 1))
	}
}

// A reflector takes B, the reflections and their factors. Its lengths are the sides of B, and the number of reflections.
type reflector struct{ adjoint, conjugate bool }

func (r reflector) reflections(k *tile.Kernel, o []tile.Operand) algo.Reflections {
	return algo.Reflections{V: o[1], Tau: o[2], Rows: k.Length(0), Count: k.Length(2), Conjugate: r.conjugate}
}

func (r reflector) write(k *tile.Kernel, o []tile.Operand) {
	r.reflections(k, o).Apply(k, o[0], k.Length(1), r.adjoint)
}
