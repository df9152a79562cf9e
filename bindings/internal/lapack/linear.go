package lapack

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// The routines for linear systems. Each is one operation. Their contracts, like those of all routines, are LAPACK's,
// and stand in the header.

// Getrf factors P·A = L·U.
func (c *Call) Getrf(m, n int, a, ipiv Batch, info Info) {
	c.sizes("m n", m, n)
	lu, pivots := c.matrices("a", a, m, n, written), c.vectors("ipiv", array.I32, ipiv, min(m, n), written)
	if c.report(info, n); c.doNothing(m, n) {
		return
	}
	o := op.LU
	if m != n {
		o = op.Getrf
	}
	c.stageUnlessFits(o, op.Size{M: m, N: n})
	c.do(func() { c.run(o, op.OneBased, lu.Array, lu.Array, pivots.Array) })
}

// exchanges adds the pivots of LU factors, and returns what gives them for a piece. If they are optional and
// absent, they exchange nothing.
func (c *Call) exchanges(ipiv Batch, n int, optional bool) func() *engine.Array {
	if ipiv.Data != nil || !optional || n == 0 {
		pivots := c.vectors("ipiv", array.I32, ipiv, n, read)
		return func() *engine.Array { return pivots.Array }
	}
	none := c.temporary(array.I32, n, 1)
	return func() *engine.Array {
		c.number(before, none.Array, 1)
		return none.Array
	}
}

// Getrs solves op(A)·X = B from the factors of Getrf.
func (c *Call) Getrs(trans byte, n, nrhs int, a, ipiv, b Batch, info Info) {
	opts := c.trans("trans", trans, op.Transpose, op.Conjugate)
	c.sizes("n nrhs", n, nrhs)
	lu, pivots, x := c.matrices("a", a, n, n, read), c.exchanges(ipiv, n, a.Pointers), c.matrices("b", b, n, nrhs, written)
	if c.report(info, n); c.doNothing(n, nrhs) {
		return
	}
	o := op.LUSolve
	if opts != 0 {
		o = op.GetrsTransposed
	}
	c.stageUnlessFits(o, op.Order(n, nrhs))
	c.do(func() { c.run(o, opts|op.OneBased, lu.Array, pivots(), x.Array, x.Array) })
}

// Getri inverts A from the factors of Getrf.
func (c *Call) Getri(n int, a, ipiv Batch, info Info) {
	c.sizes("n", n)
	lu := c.matrices("a", a, n, n, written)
	c.getri(n, lu, c.exchanges(ipiv, n, false), lu, info)
}

func (c *Call) getri(n int, lu *operand, pivots func() *engine.Array, inverse *operand, info Info) {
	if c.report(info, n); !c.doNothing(n) {
		c.stageUnlessFits(op.Getri, op.Order(n, 0))
		c.do(func() { c.run(op.Getri, op.OneBased, lu.Array, pivots(), inverse.Array) })
	}
}

// Gesv factors A, and solves A·X = B.
func (c *Call) Gesv(n, nrhs int, a, ipiv, b Batch, info Info) {
	c.sizes("n nrhs", n, nrhs)
	lu, pivots, x := c.matrices("a", a, n, n, written), c.vectors("ipiv", array.I32, ipiv, n, written), c.matrices("b", b, n, nrhs, written)
	switch c.report(info, n); {
	case c.doNothing(n):
	case nrhs == 0:
		c.do(func() { c.run(op.LU, op.OneBased, lu.Array, lu.Array, pivots.Array) })
	default:
		c.do(func() { c.run(op.Gesv, op.OneBased, lu.Array, x.Array, lu.Array, pivots.Array, x.Array) })
	}
}

// Potrf factors A = L·Lᴴ or Uᴴ·U.
func (c *Call) Potrf(uplo byte, n int, a Batch, info Info) {
	c.overwriteTriangle(op.Potrf, uplo, n, a, info)
}

// Potri inverts A from the factor of Potrf.
func (c *Call) Potri(uplo byte, n int, a Batch, info Info) {
	c.overwriteTriangle(op.Potri, uplo, n, a, info)
}

func (c *Call) overwriteTriangle(o *op.Operation, uplo byte, n int, a Batch, info Info) {
	opts := c.uplo(uplo)
	c.sizes("n", n)
	triangle := c.matrices("a", a, n, n, triangleOf(opts))
	if c.report(info, n); !c.doNothing(n) {
		c.stageUnlessFits(o, op.Order(n, 0))
		c.do(func() { c.run(o, opts, triangle.Array, triangle.Array) })
	}
}

// Potrs solves A·X = B from the factor of Potrf.
func (c *Call) Potrs(uplo byte, n, nrhs int, a, b Batch, info Info) {
	c.potrs(uplo, n, nrhs, a, b, info, nil)
}

// potrs also clears zero, unless that is nil or there is nothing to solve.
func (c *Call) potrs(uplo byte, n, nrhs int, a, b Batch, info Info, zero *operand) {
	opts := c.uplo(uplo)
	c.sizes("n nrhs", n, nrhs)
	factor, x := c.matrices("a", a, n, n, read), c.matrices("b", b, n, nrhs, written)
	if c.report(info, n); !c.doNothing(n, nrhs) {
		c.stageUnlessFits(op.CholSolve, op.Order(n, nrhs))
		c.do(func() {
			if zero != nil {
				c.launch(after, zeroer{}, over(zero.Array, 0), zero.Array)
			}
			c.run(op.CholSolve, opts, factor.Array, x.Array, x.Array)
		})
	}
}

// Posv factors a positive definite A, and solves A·X = B.
func (c *Call) Posv(uplo byte, n, nrhs int, a, b Batch, info Info) {
	opts := c.uplo(uplo)
	c.sizes("n nrhs", n, nrhs)
	factor, x := c.matrices("a", a, n, n, triangleOf(opts)), c.matrices("b", b, n, nrhs, written)
	switch c.report(info, n); {
	case c.doNothing(n):
	case nrhs == 0:
		c.do(func() { c.run(op.Potrf, opts, factor.Array, factor.Array) })
	default:
		c.do(func() { c.run(op.Posv, opts, factor.Array, x.Array, factor.Array, x.Array) })
	}
}
