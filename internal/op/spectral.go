package op

import (
	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/tile"
)

// The kernels for eigenvalues and singular values. An operation's outputs say which vectors it wants.

// array loads an input.
func (j *job) array(i int) tile.Array {
	a := j.NewArray(j.in[i].Dims())
	a.Load(j.in[i])
	return a
}

// conjugated returns the eigenvectors of A from those of the matrix that was loaded.
func (j *job) conjugated(x tile.Columns) tile.Columns {
	if !j.options.Has(Conjugate) {
		return x
	}
	return func(c tile.Index) func(tile.Index) tile.Scalar {
		column := x(c)
		return func(i tile.Index) tile.Scalar { return column(i).Conj() }
	}
}

func eigh(j *job) {
	var s algo.Spectrum
	vectors := len(j.out) > 1
	if len(j.in) > 1 {
		s = algo.PencilEigen(j.Kernel, j.array(0), j.array(1), vectors)
	} else {
		s = algo.HermitianEigen(j.Kernel, j.array(0), vectors)
	}
	if j.StoreVector(j.out[0], s.Values); vectors {
		j.StoreColumns(j.out[1], j.conjugated(s.Right))
	}
}

func eig(j *job) {
	left := j.options.Has(Left)
	algo.Eigenvectors(j.Kernel, algo.EigenvectorProblem{
		A: j.in[0].Columns(), Load: func(a tile.Array) { a.Load(j.in[0]) }, N: j.N, Left: left,
		Store: func(s algo.Spectrum) algo.Spectrum {
			j.StoreVector(j.out[0], s.Values)
			j.StoreColumns(j.out[1], s.Right)
			if left {
				j.StoreColumns(j.out[2], s.Left)
				s.Left = j.out[2].Columns()
			}
			s.Values, s.Right = j.out[0].Columns()(tile.At(0)), j.out[1].Columns()
			return s
		},
	})
}

func eigVals(j *job) { j.StoreVector(j.out[0], algo.Eigenvalues(j.Kernel, j.array(0))) }

func schur(j *job) {
	t, z := algo.Schur(j.Kernel, j.array(0))
	j.StoreColumns(j.out[0], t)
	j.StoreColumns(j.out[1], z)
}

func svd(j *job) {
	s := algo.SVD(j.Kernel, j.array(0), true)
	j.StoreColumns(j.out[0], s.Left)
	j.StoreVector(j.out[1], s.Values)
	j.StoreColumns(j.out[2].T(), s.Right)
}

func svdVals(j *job) { j.StoreVector(j.out[0], algo.SVD(j.Kernel, j.array(0), false).Values) }
