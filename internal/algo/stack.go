package algo

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// stack is what reflections leave of the rows that it has absorbed, however many: a few rows whose first columns are
// an upper triangle, with a diagonal that is real and not negative.
//
// The reflections are taken with the sign that keeps that diagonal, and in a form that only adds a correction to each
// element. So a block of rows costs the stack one rounding, and even that can be carried on to the next.
type stack struct {
	k *tile.Kernel
	// layers has the elements, and then perhaps what rounding took from them.
	layers []tile.Array
}

// mostCompensated is the most rows for which a stack has room for its rounding errors. Larger ones make other
// errors enough.
const mostCompensated = 32

// newStack returns a stack for a few blocks, or a long run of them.
func newStack(k *tile.Kernel, rows, cols int, long bool) stack {
	s := stack{k, []tile.Array{k.NewArray(rows, cols)}}
	if long && rows <= mostCompensated {
		s.layers = append(s.layers, k.NewArray(rows, cols))
	}
	return s
}

func (s stack) top() tile.Array { return s.layers[0] }

// reset starts from a multiple of the identity.
func (s stack) reset(diagonal tile.Scalar) {
	k := s.k
	k.Pass(tile.Below(s.top().Cols), tile.Below(s.top().Rows), func(j tile.Index) func(tile.Index) {
		return func(i tile.Index) {
			s.top().Set(i, j, k.Equal(i, j).Pick(diagonal, k.Element(0)))
			for _, lost := range s.layers[1:] {
				lost.Set(i, j, k.Element(0))
			}
		}
	})
}

// correct adds to an element that is given by its layers, as in Kahan's summation.
func correct(layers []tile.Scalar, correction tile.Scalar) {
	before := layers[0]
	if len(layers) == 1 {
		layers[0] = before.Add(correction)
		return
	}
	correction = correction.Add(layers[1])
	layers[0] = before.Add(correction)
	layers[1] = correction.Sub(layers[0].Sub(before))
}

// absorb reflects the rows of a block into the stack (LAPACK's tpqrt). What is left of the block's columns past the
// triangle is their residual.
func (s stack) absorb(block tile.Block) {
	k := s.k
	block.EachColumn(s.top().Rows, func(j tile.Index) {
		var rows []tile.Slice
		var corner []tile.Scalar
		for _, layer := range s.layers {
			rows, corner = append(rows, layer.T().Column(j)), append(corner, layer.At(j, j).Real())
		}
		u := block.Column(j)
		below := u.Squares()
		squares := below.AddSquare(corner[0])
		norm := root(k, squares)
		head := corner[0].Add(norm)
		// Squares that are too large, or not finite, must show in the triangle.
		both := significant(k, squares).Pick(head.Mul(norm).ModerateReciprocal(), k.Real(0))
		both = squares.Less(k.PowerOfTwo(k.ModerateExponent()-2)).Pick(both, k.Real(math.NaN()))
		perNorm, perHead := head.Mul(both), norm.Mul(both)
		growth := below.Mul(perHead)
		correct(corner, growth)
		u.SubtractUnder(rows, j, corner, func(product tile.Scalar, above []tile.Scalar) (multiple tile.Scalar) {
			before := above[0]
			correct(above, product.SubMul(before, growth).Mul(perNorm))
			return before.Add(above[0]).Mul(perHead)
		})
	})
}
