package algo

import "github.com/manymat/manymat/internal/tile"

// rotation is the real plane rotation [c s; −s c].
type rotation struct{ c, s tile.Scalar }

// givens returns the rotation that takes the reals (x, y) to (r, 0) (LAPACK's lartg). Where it is not
// wanted, or both are next to nothing, it returns the identity and x.
func givens(k *tile.Kernel, x, y tile.Scalar, wanted tile.Mask) (g rotation, r tile.Scalar) {
	square := y.Mul(y).AddMul(x, x)
	r, wanted = square.ModerateRoot(), wanted.And(significant(k, square))
	reciprocal := r.Mul(square.ModerateReciprocal()) // which need not wait for the root
	return rotation{wanted.Pick(x.Mul(reciprocal), k.Real(1)), wanted.Pick(y.Mul(reciprocal), k.Real(0))}, wanted.Pick(r, x)
}

func (g rotation) of(x, y tile.Scalar) (tile.Scalar, tile.Scalar) {
	return y.Mul(g.s).AddMul(x, g.c), y.Mul(g.c).SubMul(x, g.s)
}

// mix rotates the elements (i, j) and (i, j+1).
func (g rotation) mix(a tile.Array, i, j tile.Index) {
	x, y := g.of(a.At(i, j), a.At(i, j.Plus(1)))
	a.Set(i, j, x)
	a.Set(i, j.Plus(1), y)
}

// basis is a matrix whose neighbouring columns an iteration rotates. The rotations of a sweep are noted,
// and then applied together (LAPACK's lasr). A nil basis ignores them.
type basis struct {
	vectors tile.Array
	c, s    tile.Slice
}

func newBasis(k *tile.Kernel, vectors tile.Array) *basis {
	return &basis{vectors, k.NewSlice(k.DType.Real(), vectors.Cols), k.NewSlice(k.DType.Real(), vectors.Cols)}
}

func (b *basis) note(j tile.Index, g rotation) {
	if b != nil {
		b.c.Set(j, g.c)
		b.s.Set(j, g.s)
	}
}

// rotations returns the passes that apply what was noted.
func rotations(bases ...*basis) (trails []tile.Trail) {
	for _, b := range bases {
		if b != nil {
			trails = append(trails, tile.Trail{Lines: tile.Below(b.vectors.Rows), Step: b.rotator})
		}
	}
	return trails
}

func (b *basis) rotator(j tile.Index) func(i tile.Index) {
	g := rotation{b.c.At(j), b.s.At(j)}
	return func(i tile.Index) { g.mix(b.vectors, i, j) }
}
