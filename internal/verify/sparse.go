package verify

import (
	"math"
	"math/cmplx"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// Sparse is a square matrix given by its entries. Those at the same position add up.
type Sparse struct {
	N       int
	Entries []Entry
}

// Entry is an element of a Sparse.
type Entry struct {
	Row, Col int
	Value    complex128
}

// Banded returns the matrix that op.Tridiag or op.BandSolve reads from its inputs.
func Banded(o *op.Operation, band op.Band, inputs []Matrix) Sparse {
	if o == op.BandSolve {
		ab := inputs[0]
		a := Sparse{ab.Cols, make([]Entry, 0, len(ab.Data))}
		for d := range ab.Rows {
			for j, z := range ab.Row(d) {
				if i := j + d - band.Upper; i >= 0 && i < a.N {
					a.Entries = append(a.Entries, Entry{i, j, z})
				}
			}
		}
		return a
	}
	n := inputs[1].Rows
	a := Sparse{n, make([]Entry, 0, 3*n)}
	for d, diagonal := range inputs[:3] {
		for i, z := range diagonal.Data {
			if d == 0 {
				i += n - diagonal.Rows
			}
			if j := i + d - 1; band.Periodic || j >= 0 && j < n {
				a.Entries = append(a.Entries, Entry{i, (j + n) % n, z})
			}
		}
	}
	return a
}

// Mul returns A·X.
func (a Sparse) Mul(x Matrix) Matrix {
	y := New(a.N, x.Cols)
	for _, e := range a.Entries {
		addMultiple(y.Row(e.Row), e.Value, x.Row(e.Col))
	}
	return y
}

// Residual returns ‖b − A·x‖ / (‖A‖·‖x‖·ε) in the 1-norm, for the worst column (LAPACK's gtt02 and gbt02). It is
// +Inf if anything is not finite.
func (a Sparse) Residual(t array.DType, b, x Matrix) (worst float64) {
	values := Build(len(a.Entries), 1, func(k, _ int) complex128 { return a.Entries[k].Value })
	if !values.IsFinite() || !b.IsFinite() || !x.IsFinite() {
		return math.Inf(1)
	}
	// Powers of two bring A and x near 1, so that nothing here leaves the range.
	exponent := func(m Matrix) int {
		_, e := math.Frexp(m.largest())
		return e
	}
	aExp, columns, norm := exponent(values), make([]float64, a.N), 0.0
	scaled := Sparse{a.N, make([]Entry, len(a.Entries))}
	for k, e := range a.Entries {
		e.Value = Ldexp(e.Value, -aExp)
		columns[e.Col] += cmplx.Abs(e.Value)
		scaled.Entries[k], norm = e, max(norm, columns[e.Col])
	}
	limits := LimitsOf(t)
	for c := range x.Cols {
		xExp := exponent(x.column(c))
		solution, gap := x.column(c).Scaled(-xExp), b.column(c).Scaled(-aExp-xExp)
		addMultiple(gap.Data, -1, scaled.Mul(solution).Data)
		// Subnormal solutions are rounded more coarsely.
		roundoff := solution.norm()*limits.Eps() + float64(a.N)*math.Ldexp(1, limits.TinyExp()-xExp)
		if size := gap.norm(); size != 0 {
			worst = max(worst, size/(norm*roundoff))
		}
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}
