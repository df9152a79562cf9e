package manymat

import (
	"errors"
	"math"
	"slices"
	"testing"
)

// The conformance suite judges accuracy. This checks that each function and option reaches its kernel.
func TestProducts(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		type batch = *Batch[complex128]
		matrix := func(rows int, data ...complex128) batch {
			return must(must(FromSlice(data, 1, rows, len(data)/rows)).To(d))
		}
		check := func(name string, got batch, want ...complex128) {
			t.Helper()
			if data := must(got.To(nil)).Data(); !slices.Equal(data, want) {
				t.Errorf("%s is %v, want %v", name, data, want)
			}
		}
		row, column, c := matrix(1, 1, 2i), matrix(2, 3, 1i), matrix(1, 10)
		check("A·B", must(MatMul(ctx, row, column)), 1)
		check("B·A", must(MatMul(ctx, column, row)), 3, 6i, 1i, -2)
		check("Aᵀ·B", must(MatMul(ctx, column, column, ConjugateTranspose(), Transpose())), 8)
		check("Aᴴ·B", must(MatMul(ctx, column, column, ConjugateTranspose())), 10)
		check("A·Bᵀ", must(MatMul(ctx, row, row, ConjugateTransposeB(), TransposeB())), -3)
		check("A·Bᴴ", must(MatMul(ctx, row, row, ConjugateTransposeB(), Alpha(-1))), -5)
		must(MatMul(ctx, row, column, Alpha(2i), Plus(0.5, c), Into(c)))
		check("in place", c, 5+2i)
		check("beta 0", must(MatMul(ctx, row, column, Plus(0, matrix(1, complex(math.NaN(), 0))))), 1)
		check("no terms", must(MatMul(ctx, must(New[complex128](d, 1, 2, 0)), must(New[complex128](d, 1, 0, 1)))), 0, 0)
		check("no rows", must(MatMul(ctx, must(New[complex128](d, 1, 0, 2)), column)))

		data := matrix(2, 3, 1, 3, 1, 1i, 1i, -1i, -1i)
		check("Cov", must(Cov(ctx, data, DDoF(2))), 2, 0, 0, 2)
		check("Cov of rows", must(Cov(ctx, data.Transpose(), Transpose(), Uncentered(), DDoF(0))), 5, 0, 0, 1)
		rcond := must(New[float64](d, 1, 1, 1))
		check("CovInv", must(CovInv(ctx, data, DDoF(0), Loading(3), WithRCond(rcond))), 0.25, 0, 0, 0.25)
		if got := must(rcond.To(nil)).At(0, 0, 0); math.Abs(got-1) > 1e-14 {
			t.Errorf("rcond is %v, want 1", got)
		}
		_, err := CovInv(ctx, matrix(2, 1, 2, 4, 5, 5, 5))
		if failed, ok := errors.AsType[*BatchError](err); !ok || failed.Failures[0].Status != NotPositiveDefinite {
			t.Errorf("a constant variable gives %v", err)
		}
	})
}

// A sum of floats in one run would stop growing at 2²⁴ terms.
func TestCovarianceOfManySamples(t *testing.T) {
	const samples = 1<<24 + 1<<21
	data := must(FromStrided([]float32{1}, 1, 1, samples, Strides{}))
	if got := must(Cov(ctx, data, Uncentered(), DDoF(0), On(must(Open("cpu"))))).At(0, 0, 0); math.Abs(float64(got)-1) > 1e-6 {
		t.Errorf("the mean square of ones is %v", got)
	}
}

func TestProductErrors(t *testing.T) {
	matrix := func(rows, cols int) *Batch[float32] { return must(New[float32](nil, 1, rows, cols)) }
	a, square := matrix(2, 3), matrix(2, 2)
	for _, c := range []struct {
		err, kind error
		text      string
	}{
		{errorOf(MatMul(ctx, a, a)), ErrShape, "matmul: input b has shape 1×2×3, but must have 1×3×3"},
		{errorOf(MatMul(ctx, a, a, TransposeB(), Plus(1, a))), ErrShape, "matmul: input c has shape 1×2×3, but must have 1×2×2"},
		{errorOf(MatMul(ctx, square, matrix(2, 2), Into(square))), ErrOverlap, "output c overlaps input a"},
		{errorOf(MatMul(ctx, square, square, Plus[float32](1, nil))), nil, "input c"},
		{errorOf(MatMul(ctx, square, square, Alpha(1i))), ErrOption, "the real type f32"},
		{errorOf(MatMul(ctx, square, square, Alpha(1e300))), ErrOption, "not a finite number of type f32"},
		{errorOf(MatMul(ctx, square, square, Alpha(math.NaN()))), ErrOption, "not a finite number"},
		{errorOf(MatMul(ctx, square, square, Generalized(square))), ErrOption, "only to Eigh"},
		{errorOf(MatMul(ctx, square, square, Loading(1))), ErrOption, "loading does not apply"},
		{errorOf(Cov(ctx, a, Plus(1, square))), ErrOption, "only to MatMul"},
		{errorOf(Cov(ctx, matrix(2, 1))), ErrShape, "a ddof of 1 needs at least 2, not 1"},
		{errorOf(Cov(ctx, a, DDoF(-1))), ErrOption, "cannot be negative"},
		{errorOf(Cov(ctx, a, Loading(-1))), ErrOption, "not negative"},
		{errorOf(CovInv(ctx, square)), ErrShape, "order 2 needs 3, not 2, unless the loading is positive"},
		{errorOf(CovInv(ctx, a, Transpose(), Uncentered())), ErrShape, "order 3 needs 3, not 2"},
	} {
		wantError(t, c.err, c.kind, c.text)
	}
}
