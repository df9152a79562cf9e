package lapack

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// The engine's banded solvers keep no factors. So these routines solve first, and then factor in place.

// Gtsv solves A·X = B for a tridiagonal A, which it overwrites with U.
func (c *Call) Gtsv(n, nrhs int, dl, d, du, b Batch, info Info) {
	c.sizes("n nrhs", n, nrhs)
	lower, diagonal := c.vectors("dl", c.dtype, dl, max(n-1, 0), written), c.vectors("d", c.dtype, d, n, written)
	upper := c.vectors("du", c.dtype, du, max(n-1, 0), written)
	if n == 1 { // Nothing reads them.
		lower, upper = diagonal, diagonal
	}
	c.solveBanded(n, nrhs, b, info, func(b, x *engine.Array) {
		c.run(op.Tridiag, 0, lower.Array, diagonal.Array, upper.Array, b, x)
	}, func() {
		c.launch(tridiagonalFactors{}, pass{sizes: [3]int{n}, width: 1, elements: 3 * n}, c.info.Array, lower.Array, diagonal.Array, upper.Array)
	})
}

// Gbsv solves A·X = B for a banded A, which it overwrites with its LU factors.
func (c *Call) Gbsv(n, kl, ku, nrhs int, ab, ipiv, b Batch, info Info) {
	c.sizes("n kl ku nrhs", n, kl, ku, nrhs)
	band := op.Band{Lower: kl, Upper: ku}
	if c.err == nil {
		c.fail(engine.CheckBand(band))
	}
	factors, pivots := c.matrices("ab", ab, 2*kl+ku+1, n, written), c.vectors("ipiv", array.I32, ipiv, n, written)
	c.solveBanded(n, nrhs, b, info, func(b, x *engine.Array) {
		c.runCall(engine.Call{Op: op.BandSolve, Band: band}, c.info, []*engine.Array{c.block(factors.Array, kl, 0, kl+ku+1, n), b, x})
	}, func() {
		p := pass{sizes: [3]int{n, ku}, width: min(kl+ku, warp), elements: n * (kl + 1) * (kl + ku + 1)}
		c.launch(bandFactors{kl}, p, c.info.Array, factors.Array, pivots.Array)
	})
}

// warp is the most lanes that meet cheaply at every step.
const warp = 32

func (c *Call) solveBanded(n, nrhs int, b Batch, info Info, solve func(b, x *engine.Array), factor func()) {
	sides := c.matrices("b", b, n, nrhs, written)
	if n > op.MaxLength {
		c.refuse("n", engine.ErrShape, "is %d, and the largest supported is %d", n, op.MaxLength)
	}
	switch c.report(info, n); {
	case c.doNothing(n):
	case nrhs == 0:
		c.do(func() {
			c.clearInfo()
			factor()
		})
	default:
		x := c.temporary(c.dtype, n, nrhs)
		c.do(func() {
			solve(sides.Array, x.Array)
			factor()
			c.copyUnlessSingular(sides.Array, x.Array)
		})
	}
}

type tridiagonalFactors struct{}

func (tridiagonalFactors) write(k *tile.Kernel, o []tile.Operand) {
	amend(k, o[0], algo.FactorTridiagonal(k, o[1], o[2], o[3], k.Length(0)))
}

type bandFactors struct{ kl int }

func (f bandFactors) write(k *tile.Kernel, o []tile.Operand) {
	amend(k, o[0], algo.FactorBand(k, o[1], o[2], k.Length(0), f.kl, k.Length(1)))
}

// amend lets the info of the factors, if that is not 0, replace that of the solver, which names no late step. Only an
// input that is not finite comes first.
func amend(k *tile.Kernel, info tile.Operand, ofFactors tile.Int) {
	k.Alone(func() {
		old := info.IntAt(tile.At(0))
		stays := ofFactors.Equals(k.Int(0)).Or(old.Equals(k.IntOf(k.Length(0).Plus(int(status.NonFinite)))))
		info.SetInt(tile.At(0), stays.PickInt(old, ofFactors))
	})
}
