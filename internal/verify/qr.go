package verify

import (
	"math"
	"math/cmplx"
)

// qrRatio judges R, and Q if it is among the outputs, column by column, as LAPACK's qrt01 does in norm:
//
//	‖Q·r − a‖ / (m·‖a‖·ulp)   ‖Qᴴ·Q − I‖ / (m·ulp)
//
// R alone must give the inner products of A's columns.
func qrRatio(l Limits, a Matrix, outputs []Matrix) (worst float64) {
	r := outputs[len(outputs)-1]
	for at, z := range r.Data {
		if i, j := at/r.Cols, at%r.Cols; i > j && z != 0 || i == j && imag(z) != 0 {
			return math.Inf(1)
		}
	}
	exps, sizes, allowed := make([]int, a.Cols), make([]float64, a.Cols), make([]float64, a.Cols)
	for j := range exps {
		column := normalize(a.column(j))
		exps[j], sizes[j] = column.exp, length(column.Data)
		allowed[j] = float64(a.Rows) * l.spacing(sizes[j], column.exp)
	}
	equilibrate := func(_, j int, z complex128) complex128 { return Ldexp(z, -exps[j]) }
	a, r = a.Map(equilibrate), r.Map(equilibrate)
	if len(outputs) > 1 {
		gaps := difference(outputs[0].Mul(r), a)
		for j := range a.Cols {
			worst = max(worst, quotient(length(gaps.column(j).Data), allowed[j]))
		}
		return max(worst, unitaryRatio(l, outputs[0]))
	}
	leading := func(m Matrix) Matrix { return Build(m.Rows, r.Rows, m.At).Adjoint() }
	for at, gap := range difference(leading(r).Mul(r), leading(a).Mul(a)).Data {
		i, j := at/a.Cols, at%a.Cols
		worst = max(worst, quotient(cmplx.Abs(gap), sizes[i]*allowed[j]+sizes[j]*allowed[i]))
	}
	for j := range a.Cols {
		worst = max(worst, quotient(math.Abs(length(r.column(j).Data)-sizes[j]), allowed[j]))
	}
	return worst
}

// difference returns A − B.
func difference(a, b Matrix) Matrix {
	return a.Map(func(i, j int, z complex128) complex128 { return z - b.At(i, j) })
}
