package manymat

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/race"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v with %q", err, kind, text)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func simulatedGPU() *Device { return (*Device)(engine.NewGPU(simulator.New(simulator.Config{}))) }

// onDevices runs a test on the CPU, on a simulated GPU, and on a real one if there is one.
func onDevices(t *testing.T, test func(*testing.T, *Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, must(Open("cpu"))) })
	t.Run("simulated", func(t *testing.T) { test(t, simulatedGPU()) })
	t.Run("cuda", func(t *testing.T) {
		d, err := Open("cuda")
		if err != nil {
			t.Skip(err)
		}
		test(t, d)
	})
}

// The conformance suite judges accuracy. This checks that each function and option reaches its kernel.
func TestOperations(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		type batch = *Batch[complex128]
		matrix := func(rows int, data ...complex128) batch {
			return must(must(FromSlice(data, 1, rows, len(data)/rows)).To(d))
		}
		check := func(name string, got batch, want ...complex128) {
			t.Helper()
			near := func(a, b complex128) bool { return cmplx.Abs(a-b) < 1e-14 }
			if data := must(got.To(nil)).Data(); !slices.EqualFunc(data, want, near) {
				t.Errorf("%s is %v, want %v", name, data, want)
			}
		}
		unread := cmplx.NaN()
		a, b := matrix(2, 4, -2i, 2i, 2), matrix(2, 4-2i, 2+2i)
		lower, upper := matrix(2, 4, unread, 2i, 2), matrix(2, 4, -2i, unread, 2)
		inverse := []complex128{0.5, 0.5i, -0.5i, 1}

		check("Inv", must(Inv(ctx, a)), inverse...)
		check("Solve", must(Solve(ctx, a, b, Reproducible())), 1, 1)
		check("Det", must(Det(ctx, a)), 4)
		lu, pivots, err := LU(ctx, a)
		ok(t, err)
		check("LU", lu, 4, -2i, 0.5i, 1)
		check("LUSolve", must(LUSolve(ctx, lu, pivots, b)), 1, 1)
		sign, logAbs, err := SLogDet[float64](ctx, a)
		ok(t, err)
		check("the sign", sign, 1)
		if got := logAbs.Dense(0).At(0, 0); math.Abs(got-math.Log(4)) > 1e-14 {
			t.Errorf("the logarithm is %v", got)
		}

		l, u := must(Chol(ctx, lower)), must(Chol(ctx, upper, Upper()))
		check("L", l, 2, 0, 1i, 1)
		check("U", u, 2, -1i, 0, 1)
		check("CholSolve", must(CholSolve(ctx, l, b)), 1, 1)
		check("upper CholSolve", must(CholSolve(ctx, u, b, Upper())), 1, 1)
		check("CholInv", must(CholInv(ctx, l)), inverse...)
		check("upper CholInv", must(CholInv(ctx, u, Upper())), inverse...)
		check("SPDSolve", must(SPDSolve(ctx, upper, b, Upper())), 1, 1)
		check("SPDInv", must(SPDInv(ctx, lower)), inverse...)

		check("TriSolve", must(TriSolve(ctx, lower, matrix(2, 4, 2+2i))), 1, 1)
		check("Upper", must(TriSolve(ctx, upper, matrix(2, 4-2i, 2), Upper())), 1, 1)
		check("Transpose", must(TriSolve(ctx, lower, matrix(2, 4+2i, 2), ConjugateTranspose(), Transpose())), 1, 1)
		check("ConjugateTranspose", must(TriSolve(ctx, lower, matrix(2, 4-2i, 2), ConjugateTranspose())), 1, 1)
		check("UnitDiagonal", must(TriSolve(ctx, lower, matrix(2, 1, 1+2i), UnitDiagonal())), 1, 1)
		check("Right", must(TriSolve(ctx, lower, matrix(1, 4+2i, 2), Right())), 1, 1)
	})
}

func TestOptions(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		a := must(FromSlice([]complex64{2, 0, 0, 1, 1, 1, 1, 1}, 2, 2, 2))
		x, rcond, codes := must(New[complex64](nil, 2, 2, 2)), must(New[float32](nil, 2, 1, 1)), must(New[int32](nil, 2, 1, 1))
		var ranOn *Device
		got, err := Inv(ctx, a, Option{}, WithRCond(rcond), Into(x), WithStatus(codes), On(d), RanOn(&ranOn))
		failed, _ := errors.AsType[*BatchError](err)
		if failed == nil || !slices.Equal(failed.Failures, []Failure{{1, Singular, 1, 0, "inv"}}) {
			t.Fatalf("got %v", err)
		}
		wantError(t, err, nil, "inv: 1 of 2 matrices flagged: matrix 1 (singular at step 1)")
		if got != x || ranOn != d || x.At(0, 0, 0) != 0.5 || rcond.At(0, 0, 0) != 0.5 || !slices.Equal(codes.Data(), []int32{0, 1}) {
			t.Errorf("on %v: x is %v, rcond %v, status %v", ranOn, x.Data(), rcond.Data(), codes.Data())
		}

		lu, pivots, err := LU(ctx, must(a.Slice(0, 1)), Into(nil, must(must(codes.Reshape(1, 2, 1)).Slice(0, 1))), On(d))
		if ok(t, err); lu.At(0, 0, 0) != 2 || &pivots.Data()[0] != &codes.Data()[0] {
			t.Error("Into does not skip a nil output")
		}
	})
}

func TestBadOptions(t *testing.T) {
	a, single := must(New[float64](nil, 1, 2, 2)), must(New[float32](nil, 1, 1, 1))
	for _, test := range []struct {
		option Option
		kind   error
		text   string
	}{
		{Into(a, a), ErrOption, "Into has 2 batches"},
		{Into(a, a, a, a, a), ErrOption, "Into has 5 batches"},
		{Into(single), ErrType, "output x has type f32"},
		{WithRCond(single), ErrType, "output rcond has type f32"},
		{WithRCond[float64](nil), ErrOption, "not nil"},
		{WithStatus(nil), ErrOption, "not nil"},
		{Upper(), ErrOption, "upper"},
		{On(nil), ErrOption, "not nil"},
		{On((*Device)(nil)), nil, "device is nil"},
		{On(&Stream{}), nil, "stream is nil or was never initialised"},
	} {
		x, err := Inv(ctx, a, test.option)
		if wantError(t, err, test.kind, test.text); x != nil {
			t.Errorf("%q comes with an output", test.text)
		}
	}
	_, _, err := LU(ctx, a, WithRCond(single))
	wantError(t, err, ErrOption, "rcond")
	_, _, err = SLogDet[float32](ctx, a)
	wantError(t, err, ErrType, "has type f64, not f32")
	wantError(t, errorOf(Inv[float64](ctx, nil)), nil, "nil")

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantError(t, errorOf(Inv(cancelled, a)), context.Canceled, "")
}

func TestStatusNumbersAreTheKernels(t *testing.T) {
	for s, want := range map[Status]string{
		Done: "done", Singular: "singular", NotPositiveDefinite: "not positive definite",
		NonFinite: "non-finite input", Overflow: "overflow", NoConvergence: "no convergence",
	} {
		if s.String() != want {
			t.Errorf("status %d is %q, want %q", s, s, want)
		}
	}
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector makes pools allocate")
	}
	onDevices(t, func(t *testing.T, d *Device) {
		a := must(must(FromSlice([]float64{4, 2, 2, 2}, 1, 2, 2)).To(d))
		x, rcond, codes := must(a.To(d)), must(New[float64](d, 1, 1, 1)), must(New[int32](d, 1, 1, 1))
		stream := must(d.NewStream())
		if n := testing.AllocsPerRun(50, func() {
			must(Inv(ctx, a, Into(x)))
			must(SPDSolve(ctx, a, x, Into(x), Upper(), WithRCond(rcond), WithStatus(codes), On(stream)))
			must(MatMul(ctx, a, a, TransposeB(), Alpha(2), Plus(0, x), Into(x), On(stream)))
			ok(t, stream.Wait(ctx))
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
		ok(t, stream.Close())
	})
}
