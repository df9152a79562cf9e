package lapack

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// The engine's banded solvers keep no factors. So these routines solve first, and then factor in place, unless the
// systems are so small that one direct kernel should do both.

// Gtsv solves A·X = B for a tridiagonal A, which it overwrites with U.
func (c *Call) Gtsv(n, nrhs int, dl, d, du, b Batch, info Info) {
	c.sizes("n nrhs", n, nrhs)
	lower, diagonal := c.vectors("dl", c.dtype, dl, max(n-1, 0), written), c.vectors("d", c.dtype, d, n, written)
	upper := c.vectors("du", c.dtype, du, max(n-1, 0), written)
	if n == 1 { // Nothing reads them.
		lower, upper = diagonal, diagonal
	}
	p := pass{sizes: [...]int{n, nrhs, 1}, width: 1, elements: 3 * n}
	c.solveBanded(bandKernel{kl: 1, tridiagonal: true}, p, []*operand{lower, diagonal, upper}, b, info, func(b, x *engine.Array) {
		c.run(op.Tridiag, 0, lower.Array, diagonal.Array, upper.Array, b, x)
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
	const warp = 32 // the most lanes that meet cheaply at every step
	p := pass{sizes: [...]int{n, nrhs, ku}, width: min(kl+ku, warp), elements: n * (kl + 1) * (kl + ku + 1)}
	c.solveBanded(bandKernel{kl: kl}, p, []*operand{factors, pivots}, b, info, func(b, x *engine.Array) {
		c.runCall(engine.Call{Op: op.BandSolve, Band: band}, c.info, []*engine.Array{c.block(factors.Array, kl, 0, kl+ku+1, n), b, x})
	})
}

// solveBanded does a routine whose kernel takes the given pass and operands. Solve is the engine's solver.
func (c *Call) solveBanded(k bandKernel, p pass, matrix []*operand, b Batch, info Info, solve func(b, x *engine.Array)) {
	n, nrhs := p.sizes[0], p.sizes[1]
	sides := c.matrices("b", b, n, nrhs, written)
	if n > op.MaxLength {
		c.refuse("n", engine.ErrShape, "is %d, and the largest supported is %d", n, op.MaxLength)
	}
	if c.report(info, n); c.doNothing(n) {
		return
	}
	k.solves = nrhs == 0 || c.isTiny(n*nrhs, shortBatch)
	x := c.temporary(c.dtype, n+k.kl, max(nrhs, 1))
	if nrhs == 0 { // Nothing reads it.
		sides = x
	}
	c.do(func() {
		arrays := append(make([]*engine.Array, 0, tile.MaxDirectOperands), c.info.Array, sides.Array, x.Array)
		for _, o := range matrix {
			arrays = append(arrays, o.Array)
		}
		if k.solves {
			c.launch(now, k, p, arrays...)
			return
		}
		solve(sides.Array, c.block(x.Array, 0, 0, n, nrhs))
		c.launch(now, k, p, arrays...)
		c.launch(now, solutionCopier{}, over(sides.Array, 0), arrays[:3]...)
	})
}

// A bandKernel takes info, B, X and then the operands of A. Its lengths are n, nrhs and ku. It factors A and, if it solves,
// does all the rest too.
type bandKernel struct {
	kl                  int
	tridiagonal, solves bool
}

func (b bandKernel) write(k *tile.Kernel, o []tile.Operand) {
	info, sides, x, n, nrhs := o[0], o[1], o[2], k.Length(0), k.Length(1)
	var a bandMatrix = packedBand{k, o[3], o[4], b.kl}
	if b.tridiagonal {
		a = diagonals{k, o[3], o[4], o[5]}
	}
	if !b.solves {
		// The solver names no late step, so the info of the factors replaces its own. Only a bad input comes first.
		zero, old := a.factor(algo.Carried{}), info.IntAt(tile.At(0))
		storeInfo(k, info, zero.Equals(k.Int(0)).Or(old.Equals(k.IntOf(n.Plus(int(status.NonFinite))))).PickInt(old, zero))
		return
	}
	inputs := a.check(newTaint(k).checkAll(sides, n, nrhs))
	eachElement(k, func(i, j tile.Index) { x.Set(i, j, sides.At(i, j)) })
	zero := a.factor(algo.Carried{B: &x, Cols: nrhs})
	algo.UpperBand{At: a.at, N: n, Width: k.Length(2).Plus(b.kl)}.Solve(k, x, nrhs, false)
	outcome := infoOf(k, n, inputs, zero, a.check(newTaint(k).checkAll(x, n, nrhs)))
	spoil(k, k.IntOf(n).Less(outcome), x, n, nrhs)
	storeInfo(k, info, outcome)
	solutionCopier{}.write(k, o)
}

// solutionCopier copies X to B for the systems whose info names no step. Its operands are the first of a bandKernel.
type solutionCopier struct{}

func (solutionCopier) write(k *tile.Kernel, o []tile.Operand) {
	info := o[0].IntAt(tile.At(0))
	solved := info.Equals(k.Int(0)).Or(k.IntOf(k.Length(0)).Less(info))
	eachElement(k, func(i, j tile.Index) { o[1].SetWhere(solved, i, j, o[2].At(i, j)) })
}

// bandMatrix is the A of a bandKernel.
type bandMatrix interface {
	// check lets the taint meet what lies in A's band.
	check(taint) taint
	// factor returns the position of the first zero pivot, from 1, or 0. Afterwards at gives the elements of U.
	factor(algo.Carried) tile.Int
	at(i, j tile.Index) tile.Scalar
}

type diagonals struct {
	k         *tile.Kernel
	dl, d, du tile.Operand
}

func (a diagonals) check(t taint) taint {
	n, one := a.k.Length(0), tile.At(1)
	others := a.k.Difference(n, one)
	return t.checkAll(a.dl, others, one).checkAll(a.d, n, one).checkAll(a.du, others, one)
}

func (a diagonals) factor(sides algo.Carried) tile.Int {
	return algo.FactorTridiagonal(a.k, a.dl, a.d, a.du, a.k.Length(0), sides)
}

func (a diagonals) at(i, j tile.Index) tile.Scalar {
	k, zero := a.k, tile.At(0)
	above := k.Less(i, j).PickIndex(i, zero) // The last row has no entry in du or dl.
	return k.Equal(i, j).Pick(a.d.At(i, zero), k.Equal(i.Plus(1), j).Pick(a.du.At(above, zero), a.dl.At(above, zero)))
}

type packedBand struct {
	k          *tile.Kernel
	ab, pivots tile.Operand
	kl         int
}

func (a packedBand) check(t taint) taint {
	k, n, ku := a.k, a.k.Length(0), a.k.Length(2)
	diagonal := ku.Plus(a.kl)
	return t.check(a.ab, n, func(j tile.Index) tile.Span {
		return tile.Between(k.Difference(diagonal, k.Least(j, ku)), k.Sum(diagonal, k.Least(k.Difference(n, j), tile.At(a.kl+1))))
	})
}

func (a packedBand) factor(sides algo.Carried) tile.Int {
	return algo.FactorBand(a.k, a.ab, a.pivots, a.k.Length(0), a.kl, a.k.Length(2), sides)
}

func (a packedBand) at(i, j tile.Index) tile.Scalar {
	return a.ab.At(a.k.Difference(a.k.Length(2).Plus(a.kl), a.k.Difference(j, i)), j)
}
