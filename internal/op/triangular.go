package op

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/tile"
)

// The kernels for positive definite and triangular matrices.

func chol(j *job) {
	a, scale := j.scaled(tile.Hermitian)
	algo.Cholesky(j.Kernel, a)
	j.storeFactor(a, scale)
}

// storeFactor stores the Cholesky factor of a matrix that was multiplied by scale.
func (j *job) storeFactor(l tile.Matrix, scale tile.Scalar) {
	algo.Unscale(j.Kernel, l, scale, func(s tile.Scalar) tile.Scalar {
		_, reciprocal := s.RootAndReciprocal()
		return reciprocal
	})
	l.Store(j.out[0], tile.Triangular)
}

func cholSolve(j *job) {
	l := j.matrix(tile.Triangular)
	scale := algo.RescaleFactor(j.Kernel, l)
	j.solutions(j.loadSides, scale, algo.NewFactor(j.Kernel, l).Checked().SolveCholesky)
}

func cholInv(j *job) {
	l := j.checked(tile.Triangular)
	algo.InvertFactored(j.Kernel, l)
	j.CheckResults(l)
	l.Store(j.out[0], tile.Hermitian)
}

func (j *job) invertDefinite(a tile.Matrix) { algo.InvertDefinite(j.Kernel, a) }

func spdInv(j *job) { j.inverse(tile.Hermitian, j.invertDefinite) }

func spdSolve(j *job) {
	j.condition(tile.Hermitian, j.invertDefinite)
	a, scale := j.scaled(tile.Hermitian)
	algo.Cholesky(j.Kernel, a)
	j.solutions(j.loadSides, scale, algo.NewFactor(j.Kernel, a).SolveCholesky)
}

func triSolve(j *job) {
	scale, solve := j.triangle()
	j.solutions(j.loadSides, scale, solve)
}

// triangle loads the first input as the options describe it, and returns its scale and its solver.
func (j *job) triangle() (tile.Scalar, func(b tile.Matrix)) {
	part, solve := tile.Triangular, algo.Factor.SolveLower
	if j.options.Has(Upper) {
		part.Triangle, solve = tile.Upper, algo.Factor.SolveUpper
	}
	if j.options.Has(UnitDiagonal) {
		part.Diagonal = tile.UnitDiagonal
	}
	a, scale := j.scaled(part)
	factor := algo.NewFactor(j.Kernel, a).Checked()
	return scale, func(b tile.Matrix) { solve(factor, b) }
}
