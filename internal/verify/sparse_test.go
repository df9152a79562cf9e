package verify

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func TestSparseResidualTellsRightFromWrong(t *testing.T) {
	column := func(z ...complex128) Matrix { return Matrix{len(z), 1, z} }
	x := column(1, 10, 100)
	for name, c := range map[string]struct {
		a Sparse
		b Matrix
	}{
		"tridiagonal": {Banded(op.Tridiag, op.Band{}, []Matrix{column(2, 3), column(4, 5, 6), column(7, 8, 9)}), column(74, 852, 630)},
		"periodic":    {Banded(op.Tridiag, op.Band{Periodic: true}, []Matrix{column(1, 2, 3), column(4, 5, 6), column(7, 8, 9)}), column(174, 852, 639)},
		"banded":      {Banded(op.BandSolve, op.Band{Upper: 1}, []Matrix{{2, 3, []complex128{9, 7, 8, 4, 5, 6}}}), column(74, 850, 600)},
	} {
		for _, exp := range []int{0, -1000, 1000} {
			if r := c.a.Residual(array.F64, c.b.Scaled(exp), x.Scaled(exp)); r != 0 {
				t.Errorf("%s: the solution has a residual of %g", name, r)
			}
			if r := c.a.Residual(array.F64, c.b.Scaled(exp), column(1+1e-11, 10, 100).Scaled(exp)); r < Threshold {
				t.Errorf("%s: a wrong solution has a residual of %g", name, r)
			}
		}
	}
}
