package algo

import (
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/tile"
)

// Factor is a triangular matrix, or the two of a factorization, ready for substitution.
type Factor struct {
	k        *tile.Kernel
	a        tile.Matrix
	diagonal tile.Vector
	// The diagonal's entries as divisors.
	scale, reciprocal func(j tile.Index) tile.Scalar
}

// NewFactor prepares to solve with a.
func NewFactor(k *tile.Kernel, a tile.Matrix) Factor {
	d := a.Diagonal()
	return Factor{
		k: k, a: a, diagonal: d,
		scale:      d.Map(func(x tile.Scalar) tile.Scalar { scale, _ := x.Divisor(); return scale }).Lookup(),
		reciprocal: d.Map(func(x tile.Scalar) tile.Scalar { _, reciprocal := x.Divisor(); return reciprocal }).Lookup(),
	}
}

// Checked flags the matrix as singular at the first zero of the diagonal, and returns f.
func (f Factor) Checked() Factor {
	f.k.FailUnlessAll(f.diagonal, tile.Scalar.NonZero, status.Singular)
	return f
}

// SolveLower overwrites b with L⁻¹·B, where L is the lower triangle (LAPACK's trsm).
func (f Factor) SolveLower(b tile.Matrix) {
	f.a.EachStep(func(j tile.Index) { f.substitute(b, j, j.After(), f.reciprocal(j)) })
}

// SolveUpper overwrites b with U⁻¹·B, where U is the upper triangle.
func (f Factor) SolveUpper(b tile.Matrix) {
	f.a.EachStepBack(func(j tile.Index) { f.substitute(b, j, j.Before(), f.reciprocal(j)) })
}

// SolveLU overwrites b, whose rows have been exchanged, with U⁻¹·L⁻¹·B (LAPACK's getrs).
func (f Factor) SolveLU(b tile.Matrix) {
	f.a.EachStep(func(j tile.Index) { b.SubOuter(f.a.Column(j, j.After()), b.Row(j, tile.All)) })
	f.SolveUpper(b)
}

// SolveLUTransposed overwrites b with L⁻ᵀ·U⁻ᵀ·B, where the matrix holds the transposes of the factors.
func (f Factor) SolveLUTransposed(b tile.Matrix) {
	f.SolveLower(b)
	f.a.EachStepBack(func(j tile.Index) { b.SubOuter(f.a.Column(j, j.Before()), b.Row(j, tile.All)) })
}

// SolveCholesky overwrites b with L⁻ᴴ·L⁻¹·B (LAPACK's potrs). Above its diagonal, a lower triangle
// reads as Lᴴ.
func (f Factor) SolveCholesky(b tile.Matrix) {
	f.SolveLower(b)
	f.a.EachStepBack(func(j tile.Index) { f.substitute(b, j, j.Before(), f.reciprocal(j).Conj()) })
}

// substitute finds row j of the solution and takes it out of the rows that remain.
func (f Factor) substitute(b tile.Matrix, j tile.Index, remaining tile.Span, reciprocal tile.Scalar) {
	x := b.Row(j, tile.All).Div(f.scale(j).Real(), reciprocal)
	b.SetRow(j, x)
	b.SubOuter(f.a.Column(j, remaining), x)
}
