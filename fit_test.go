package manymat

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"
)

// The conformance suite judges accuracy. This checks that each function and option reaches its kernel.
func TestFits(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		type batch = *Batch[complex128]
		matrix := func(rows int, data ...complex128) batch {
			return must(must(FromSlice(data, 1, rows, len(data)/rows)).To(d))
		}
		check := func(name string, got batch, want ...complex128) {
			t.Helper()
			near := func(x, y complex128) bool { return cmplx.Abs(x-y) < 1e-14 }
			if data := must(got.To(nil)).Data(); !slices.EqualFunc(data, want, near) {
				t.Errorf("%s is %v, want %v", name, data, want)
			}
		}
		column := matrix(2, 3, 4i)
		q, r, err := QR(ctx, column)
		ok(t, err)
		check("Q", q, -0.6, -0.8i)
		check("R", r, -5)
		q, r, err = QR(ctx, column, Complete())
		ok(t, err)
		check("the complete Q", q, -0.6, 0.8i, -0.8i, 0.6)
		check("its R", r, -5, 0)
		check("R alone", must(QRR(ctx, column.Transpose())), 3, 4i)
		check("PInv", must(PInv(ctx, column)), 0.12, -0.16i)
		check("PInv with a cutoff", must(PInv(ctx, matrix(2, 4, 0, 0, 1), Cutoff(0.5))), 0.25, 0, 0, 0)

		ones, b := matrix(2, 1, 1), matrix(2, 1, 4)
		weights := func(w ...float64) Option { return Weights(must(must(FromSlice(w, 1, len(w), 1)).To(d))) }
		for name, c := range map[string]struct {
			a, b     batch
			options  []Option
			x        []complex128
			residual float64
			rank     int32
		}{
			"a mean":          {ones, b, nil, []complex128{2.5}, 4.5, 1},
			"weights":         {ones, b, []Option{weights(2, 1)}, []complex128{2}, 6, 1},
			"a ridge":         {ones, b, []Option{Ridge(3)}, []complex128{1}, 12, 1},
			"a wide matrix":   {ones.Transpose(), matrix(1, 2i), []Option{Ridge(0)}, []complex128{1i, 1i}, 0, 1},
			"that with ridge": {ones.Transpose(), matrix(1, 3), []Option{Ridge(1)}, []complex128{1, 1}, 3, 2},
			"a cutoff":        {matrix(2, 1, 0, 0, 4), b, []Option{Cutoff(0.5)}, []complex128{0, 1}, 1, 1},
			"no cutoff":       {matrix(2, 1, 0, 0, 0x1p70), b, []Option{Cutoff(0)}, []complex128{1, 0x1p-68}, 0, 2},
		} {
			x, residual, rank, err := LstSq[float64](ctx, c.a, c.b, c.options...)
			ok(t, err)
			check(name, x, c.x...)
			if r, k := must(residual.To(nil)).At(0, 0, 0), must(rank.To(nil)).At(0, 0, 0); math.Abs(r-c.residual) > 1e-14 || k != c.rank {
				t.Errorf("%s: residual %v and rank %d, want %v and %d", name, r, k, c.residual, c.rank)
			}
		}
		_, _, _, err = LstSq[float64](ctx, ones, b, weights(1, -1))
		if failed, ok := errors.AsType[*BatchError](err); !ok || failed.Failures[0].Status != NonFinite {
			t.Errorf("a negative weight gives %v", err)
		}
	})
}

// Without compensation, the roundings of so many blocks would cost two digits.
func TestFitOfManyRows(t *testing.T) {
	const rows = 1 << 21
	a, b := must(FromStrided([]float32{0.7}, 1, rows, 1, Strides{})), must(FromStrided([]float32{2.1}, 1, rows, 1, Strides{}))
	x, _, _, err := LstSq[float32](ctx, a, b, On(must(Open("cpu"))))
	if ok(t, err); math.Abs(float64(x.At(0, 0, 0))-3) > 1e-6 {
		t.Errorf("x is %v, want 3", x.At(0, 0, 0))
	}
}

func TestFitErrors(t *testing.T) {
	matrix := func(rows, cols int) *Batch[float32] { return must(New[float32](nil, 1, rows, cols)) }
	fit := func(a, b *Batch[float32], options ...Option) error {
		_, _, _, err := LstSq[float32](ctx, a, b, options...)
		return err
	}
	a, b := matrix(3, 2), matrix(3, 1)
	_, _, _, wrongType := LstSq[float64](ctx, a, b)
	for _, c := range []struct {
		err, kind error
		text      string
	}{
		{wrongType, ErrType, "the output residual, which for f32 has type f32"},
		{fit(a, matrix(2, 1)), ErrShape, "lstsq: input b has shape 1×2×1, but must have 1×3×1"},
		{fit(a, matrix(3, 0)), ErrShape, "input b has no columns"},
		{fit(matrix(0, 2), matrix(0, 1)), ErrShape, "at least one row and one column"},
		{fit(a, b, Weights(a)), ErrShape, "lstsq: input weights has shape 1×3×2"},
		{fit(a, b, Weights(must(New[float64](nil, 1, 3, 1)))), ErrType, "input weights has type f64"},
		{fit(a, b, Ridge(-1)), ErrOption, "the ridge is -1"},
		{fit(a, b, Ridge(1e300)), ErrOption, "a finite number of type f32"},
		{fit(a, b, Cutoff(math.NaN())), ErrOption, "the cutoff is NaN"},
		{errorOf(QRR(ctx, a, Complete())), ErrOption, "complete does not apply"},
		{errorOf(PInv(ctx, a, Weights(b))), ErrOption, "only to LstSq"},
		{errorOf(PInv(ctx, a, Ridge(1))), ErrOption, "ridge does not apply"},
	} {
		wantError(t, c.err, c.kind, c.text)
	}
}
