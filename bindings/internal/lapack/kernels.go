package lapack

import (
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/tile"
)

// The direct kernels that move elements. None of them flags a matrix.

func below(n tile.Index) tile.Span { return tile.Between(tile.At(0), n) }

// eachElement calls body for the elements of the matrix that a pass is over.
func eachElement(k *tile.Kernel, body func(i, j tile.Index)) {
	k.Each(below(k.Length(1)), func(j tile.Index) {
		k.ForAll(below(k.Length(0)), func(i tile.Index) { body(i, j) })
	})
}

// copy copies all of src, or on a GPU a triangle.
func (c *Call) copy(dst, src *engine.Array, t tile.Triangle) {
	c.launch(copier{t}, over(dst, 0), dst, src)
}

type copier struct{ tile.Triangle }

func (c copier) write(k *tile.Kernel, o []tile.Operand) {
	eachElement(k, func(i, j tile.Index) { o[0].SetWhere(c.Holds(k, i, j), i, j, o[1].At(i, j)) })
}

// copyUnlessSingular copies the solutions of the systems for which info names no step.
func (c *Call) copyUnlessSingular(dst, src *engine.Array) {
	c.launch(solutionCopier{}, over(dst, 0), dst, src, c.info.Array)
}

type solutionCopier struct{}

func (solutionCopier) write(k *tile.Kernel, o []tile.Operand) {
	info := o[2].IntAt(tile.At(0))
	solved := info.Equals(k.Int(0)).Or(k.IntOf(k.Length(0)).Less(info))
	eachElement(k, func(i, j tile.Index) { o[0].SetWhere(solved, i, j, o[1].At(i, j)) })
}

// identity overwrites a with the columns of the identity from the given one on.
func (c *Call) identity(a *engine.Array, first int) { c.launch(filler{}, over(a, first), a) }

func (c *Call) clear(a *engine.Array) { c.identity(a, a.Shape().Rows) }

type filler struct{}

func (filler) write(k *tile.Kernel, o []tile.Operand) {
	eachElement(k, func(i, j tile.Index) {
		o[0].Set(i, j, k.IntOf(i).Sub(k.IntOf(j)).Equals(k.IntOf(k.Length(2))).Pick(k.Element(1), k.Element(0)))
	})
}

// number overwrites columns of integers with step, 2·step, and so on.
func (c *Call) number(a *engine.Array, step int) { c.launch(numberer{}, over(a, step), a) }

type numberer struct{}

func (numberer) write(k *tile.Kernel, o []tile.Operand) {
	k.ForAll(below(k.Length(0)), func(i tile.Index) { o[0].SetInt(i, k.IntOf(i.Plus(1)).Mul(k.IntOf(k.Length(2)))) })
}
