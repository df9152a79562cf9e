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
	if c.staged = true; short == 0 {
		c.do(func() {
			c.clear(sides.Array)
			c.clearInfo()
		})
		return
	}
	tau := c.temporary(c.dtype, short, 1)
	c.do(func() {
		t := factors.Array
		if wide {
			t = t.Transposed()
		}
		c.runQuietly(op.Geqrf, 0, t, t, tau.Array)
		r, x, opts := c.block(t, 0, 0, short, short), c.block(sides.Array, 0, 0, short, nrhs), op.Upper
		if adjoint {
			opts |= op.Conjugate
		}
		if adjoint == wide {
			c.reflect(reflector{adjoint: true, conjugate: wide}, sides.Array, t, tau.Array)
			c.run(op.TriSolve, opts, r, x, x)
			return
		}
		c.run(op.TriSolve, opts|op.Transpose, r, x, x)
		c.clear(c.block(sides.Array, short, 0, long-short, nrhs))
		c.reflect(reflector{conjugate: wide}, sides.Array, t, tau.Array)
	})
}

// reflect multiplies b by the Q whose reflections are in v. The columns of a few matrices make batches of their own.
func (c *Call) reflect(r reflector, b, v, tau *engine.Array) {
	const rowsPerLane, manyColumns = 4, 4
	s, steps := b.Shape(), tau.Shape().Rows
	apply := func(b, v, tau *engine.Array) {
		p := over(b, steps)
		p.width, p.elements = s.Rows/rowsPerLane, p.elements*steps
		c.launch(r, p, b, v, tau)
	}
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

type reflector struct{ adjoint, conjugate bool }

func (r reflector) write(k *tile.Kernel, o []tile.Operand) {
	q := algo.Reflections{V: o[1], Tau: o[2], Rows: k.Length(0), Count: k.Length(2), Conjugate: r.conjugate}
	q.Apply(k, o[0], k.Length(1), r.adjoint)
}
