package lapack

import (
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/tile"
)

// The direct kernels that move elements. None of them flags a matrix.

func below(n tile.Index) tile.Span { return tile.Between(tile.At(0), n) }

// eachOf calls body for the elements of a matrix.
func eachOf(k *tile.Kernel, rows tile.Span, cols tile.Index, body func(i, j tile.Index)) {
	k.Each(below(cols), func(j tile.Index) { k.ForAll(rows, func(i tile.Index) { body(i, j) }) })
}

// eachElement calls body for the elements of the matrix that a pass is over.
func eachElement(k *tile.Kernel, body func(i, j tile.Index)) {
	eachOf(k, below(k.Length(0)), k.Length(1), body)
}

// copy copies all of src, or on a GPU a triangle.
func (c *Call) copy(when moment, dst, src *engine.Array, t tile.Triangle) {
	c.launch(when, copier{t}, over(dst, 0), dst, src)
}

type copier struct{ tile.Triangle }

func (c copier) write(k *tile.Kernel, o []tile.Operand) {
	eachElement(k, func(i, j tile.Index) { o[0].SetWhere(c.Holds(k, i, j), i, j, o[1].At(i, j)) })
}

func (c *Call) clear(a *engine.Array) { c.launch(now, clearer{}, over(a, 0), a) }

type clearer struct{}

func (clearer) write(k *tile.Kernel, o []tile.Operand) {
	eachElement(k, func(i, j tile.Index) { o[0].Set(i, j, k.Element(0)) })
}

// number overwrites columns of integers with step, 2·step, and so on.
func (c *Call) number(when moment, a *engine.Array, step int) {
	c.launch(when, numberer{}, over(a, step), a)
}

type numberer struct{}

func (numberer) write(k *tile.Kernel, o []tile.Operand) {
	k.ForAll(below(k.Length(0)), func(i tile.Index) { o[0].SetInt(i, k.IntOf(i.Plus(1)).Mul(k.IntOf(k.Length(2)))) })
}

// zeroer clears an integer that all members share. Were they all to store it, they would wait for each other.
type zeroer struct{}

func (zeroer) write(k *tile.Kernel, o []tile.Operand) {
	k.IfRarely(o[0].IntAt(tile.At(0)).Equals(k.Int(0)).Not(), func() { storeInfo(k, o[0], k.Int(0)) })
}
