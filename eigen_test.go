package manymat

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/race"
)

// wantNear checks the first matrix of a batch, row by row.
func wantNear[T Scalar](t *testing.T, name string, got *Batch[T], want ...complex128) {
	t.Helper()
	near := func(a, b complex128) bool { return cmplx.Abs(a-b) < 1e-14 }
	if data := got.widened(0); !slices.EqualFunc(data, want, near) {
		t.Errorf("%s: got %v, want %v", name, data, want)
	}
}

func matrixOn[T Scalar](d *Device, rows int, data ...T) *Batch[T] {
	return must(must(FromSlice(data, 1, rows, len(data)/rows)).To(d))
}

// The conformance suite judges accuracy. These check that each function and option reaches its kernel.
func TestEigh(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		unread := cmplx.NaN()
		lower, upper := matrixOn(d, 2, 9, unread, 12i, 16), matrixOn(d, 2, 9, -12i, unread, 16)
		values, vectors, err := Eigh[float64](ctx, lower, Into(nil, lower))
		ok(t, err)
		wantNear(t, "values", values, 0, 25)
		wantNear(t, "vectors, in place", lower, 0.8, -0.6i, -0.6i, 0.8)
		wantNear(t, "EigValsH", must(EigValsH[float64](ctx, upper, Upper())), 0, 25)
		if vectors != lower {
			t.Error("the vectors are not those of Into")
		}

		b := matrixOn(d, 2, 4, 0, unread, 4)
		values, vectors, err = Eigh[float64](ctx, upper, Generalized(b), Upper())
		ok(t, err)
		wantNear(t, "generalised values", values, 0, 6.25)
		wantNear(t, "generalised vectors", vectors, 0.4, -0.3i, -0.3i, 0.4)

		_, err = EigValsH[float64](ctx, b, Generalized(matrixOn[complex128](d, 2, 1, 0, 0, -1)), Upper())
		if failed, _ := errors.AsType[*BatchError](err); failed == nil || failed.Failures[0] != (Failure{0, NotPositiveDefinite, 1, 0, "eigvalsh"}) {
			t.Errorf("an indefinite B gives %v", err)
		}
	})
}

func TestEigAndSchur(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		a, left := matrixOn[float64](d, 2, 0, -4, 1, 0), must(New[complex128](d, 1, 2, 2))
		values, vectors, err := Eig[complex128](ctx, a, WithLeftVectors(left))
		ok(t, err)
		r := complex(1/math.Sqrt(5), 0)
		wantNear(t, "values", values, 2i, -2i)
		wantNear(t, "vectors", vectors, 2*r, 2*r, -1i*r, 1i*r)
		wantNear(t, "left vectors", left, 1i*r, -1i*r, 2*r, 2*r)
		wantNear(t, "EigVals", must(EigVals[complex128](ctx, a)), 2i, -2i)

		triangle, z, err := Schur(ctx, matrixOn[float64](d, 2, 3, 5, 0, 1))
		ok(t, err)
		wantNear(t, "T", triangle, 3, 5, 0, 1)
		wantNear(t, "Z", z, 1, 0, 0, 1)
	})
}

func TestSVD(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		a := matrixOn[complex128](d, 2, 0, 2i, 0, 3, 0, -4)
		u, s, vh, err := SVD[float64](ctx, a)
		ok(t, err)
		wantNear(t, "u", u, 0, 1, 1, 0)
		wantNear(t, "s", s, 5, 2)
		wantNear(t, "vh", vh, 0.6, 0, -0.8, 0, 1i, 0)
		wantNear(t, "SVDVals", must(SVDVals[float64](ctx, a.Transpose())), 5, 2)
	})
}

func TestBadEigenproblems(t *testing.T) {
	a, single := must(New[float64](nil, 1, 2, 2)), must(New[complex64](nil, 1, 2, 2))
	wantError(t, errorOf(EigValsH[float64](ctx, single)), ErrType, "output values, which for c64 has type f32, not f64")
	wantError(t, errorOf(EigVals[complex64](ctx, a)), ErrType, "has type c128, not c64")
	wantError(t, errorOf(SVDVals[float32](ctx, a)), ErrType, "output s")
	wantError(t, errorOf(EigValsH[float64](ctx, a, Generalized(single))), ErrType, "eigvalsh: input b has type c64")
	wantError(t, errorOf(EigValsH[float64](ctx, a, Generalized[float64](nil))), nil, "input b: the batch is nil")
	wantError(t, errorOf(EigVals[complex128](ctx, a, Generalized(a))), ErrOption, "only to Eigh and EigValsH")
	wantError(t, errorOf(EigVals[complex128](ctx, a, WithLeftVectors(single))), ErrOption, "option left")
	wantError(t, errorOf(SVDVals[float64](ctx, must(New[float64](nil, 0, MaxSpectralOrder+1, 5000)))), ErrShape, "at most 4096")
	_, _, err := Eig[complex128](ctx, a, WithLeftVectors(single))
	wantError(t, err, ErrType, "output left has type c64")
	_, _, _, err = SVD[float64](ctx, a, WithRCond(a))
	wantError(t, err, ErrOption, "option rcond")
}

func TestWarmEigenproblemsDoNotAllocate(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector makes pools allocate")
	}
	onDevices(t, func(t *testing.T, d *Device) {
		a := matrixOn[complex128](d, 2, 4, 2, 2, 2)
		x, y := must(a.To(d)), must(a.To(d))
		reals, values := must(New[float64](d, 1, 2, 1)), must(New[complex128](d, 1, 2, 1))
		if n := testing.AllocsPerRun(20, func() {
			_, _, errEigh := Eigh[float64](ctx, a, Generalized(a), Into(reals, x))
			_, _, errEig := Eig[complex128](ctx, a, Into(values, x), WithLeftVectors(y))
			_, _, _, errSVD := SVD[float64](ctx, a, Into(x, reals, y))
			ok(t, errors.Join(errEigh, errEig, errSVD))
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}
