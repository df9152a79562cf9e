package main

import (
	"context"
	"errors"
	"math"
	"math/cmplx"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/verify"
)

// mostTernary is the largest order at which the matrices of -1, 0 and 1 can all be tried.
const mostTernary = 4

// allTernary tries every matrix of -1, 0 and 1. Many are defective, or stall the usual shifts.
func (e *endurance) allTernary(ctx context.Context, batch int) error {
	if e.op != op.Eig && e.op != op.EigVals || e.n > mostTernary {
		return errors.New("-ternary takes eig or eigvals, and an order of at most 4")
	}
	count := int(math.Round(math.Pow(3, float64(e.n*e.n))))
	batch = min(batch, count)
	all, err := newOnHost(e.dtype, array.Shape{Count: batch, Rows: e.n, Cols: e.n})
	if err != nil {
		return err
	}
	outputs, err := e.newOutputs(newOnHost, batch)
	if err != nil {
		return err
	}
	for e.tried < count {
		first, size := e.tried, min(batch, count-e.tried)
		a, err := all.Slice(0, size)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, size, func(k int) error {
			store(a, k, ternary(e.n, first+k))
			return nil
		})
		if err != nil {
			return err
		}
		inputs := []*engine.Array{a}
		err = e.run(ctx, pass{inputs, inputs, outputs}, func(k int) float64 {
			return powerSumRatio(e.dtype, ternary(e.n, first+k), load(outputs[:1], k)[0].Data)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ternary returns the matrix whose elements are the digits of a number in base 3, less 1.
func ternary(n, number int) verify.Matrix {
	return verify.Build(n, n, func(_, _ int) complex128 {
		digit := number % 3
		number /= 3
		return complex(float64(digit-1), 0)
	})
}

// powerSumRatio compares Σλᵏ with the trace of Aᵏ, for k from 1 to n. The traces are exact, they
// determine the eigenvalues, and a backward error E moves them by at most about k·‖E‖·‖A‖ᵏ⁻¹, however
// defective A is. The result is in units of that, for ‖E‖ = n·‖A‖·ulp in the Frobenius norm.
func powerSumRatio(t array.DType, a verify.Matrix, values []complex128) float64 {
	n, squares := a.Rows, 0.0
	var power [mostTernary][mostTernary]float64
	var terms [mostTernary]complex128
	for i := range n {
		power[i][i], terms[i] = 1, 1
	}
	for _, z := range a.Data {
		squares += real(z) * real(z)
	}
	worst, unit := 0.0, float64(n)*2*verify.LimitsOf(t).Eps()
	for k := 1; k <= n; k++ {
		var gap complex128
		for i := range n {
			var row [mostTernary]float64
			for l, x := range power[i][:n] {
				for j, z := range a.Row(l) {
					row[j] += x * real(z)
				}
			}
			power[i], terms[i] = row, terms[i]*values[i]
			gap += terms[i] - complex(row[i], 0)
		}
		if unit *= math.Sqrt(squares); gap != 0 {
			worst = max(worst, cmplx.Abs(gap)/(float64(k)*unit))
		}
	}
	return worst
}
