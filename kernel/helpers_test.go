package kernel_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/kernel"
)

var (
	ctx = context.Background()
	all = flag.Bool("all", false, "run every case of the dense operations and of right-hand sides, not a sample")

	precisions = []array.DType{array.F32, array.F64}
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type device struct {
	name string
	*manymat.Device
}

func simulated(c simulator.Config) (*manymat.Device, *simulator.GPU) {
	driver := simulator.New(c)
	return (*manymat.Device)(engine.NewGPU(driver)), driver
}

// devices has every back end of the CPU, a simulated GPU, and a real one if there is one.
var devices = func() (list []device) {
	for _, b := range cpu.Available() {
		list = append(list, device{b.String(), (*manymat.Device)(engine.NewCPU(b, 0))})
	}
	fake, _ := simulated(simulator.Config{})
	list = append(list, device{"simulated", fake})
	if gpu, err := manymat.Open("cuda"); err == nil {
		list = append(list, device{"cuda", gpu})
	}
	return list
}()

func onDevices(t *testing.T, test func(*testing.T, device)) {
	for _, d := range devices {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

// inBothPrecisions is onDevices for each precision.
func inBothPrecisions(t *testing.T, test func(*testing.T, device, array.DType)) {
	for _, p := range precisions {
		t.Run(p.String(), func(t *testing.T) {
			t.Parallel()
			onDevices(t, func(t *testing.T, d device) { test(t, d, p) })
		})
	}
}

func build(t testing.TB, dtype array.DType, describe func(*kernel.Builder)) *kernel.Kernel {
	t.Helper()
	newKernel := kernel.New[float64]
	if dtype.Real() == array.F32 {
		newKernel = kernel.New[float32]
	}
	k, err := newKernel(describe)
	ok(t, err)
	return k
}

func input(k *kernel.Builder, name string, t array.DType, rows, cols int) kernel.Value {
	if t.IsComplex() {
		return k.ComplexInput(name, rows, cols)
	}
	return k.Input(name, rows, cols)
}

// batch is a row-major host batch of any type.
type batch struct{ *engine.Array }

func newBatch(t array.DType, count, rows, cols int) batch {
	return batch{must((*engine.Device)(nil).New(t, array.Shape{Count: count, Rows: rows, Cols: cols}))}
}

func batchOf(t array.DType, matrices ...verify.Matrix) batch {
	b := newBatch(t, len(matrices), matrices[0].Rows, matrices[0].Cols)
	data, _ := b.Host()
	next := 0
	for _, m := range matrices {
		for _, z := range m.Data {
			switch t {
			case array.F32:
				engine.Elements[float32](data)[next] = float32(real(z))
			case array.F64:
				engine.Elements[float64](data)[next] = real(z)
			case array.C64:
				engine.Elements[complex64](data)[next] = complex64(z)
			case array.C128:
				engine.Elements[complex128](data)[next] = z
			case array.I32:
				engine.Elements[int32](data)[next] = int32(real(z))
			}
			next++
		}
	}
	return b
}

// scalars returns a batch of 1×1 matrices.
func scalars(t array.DType, zs ...complex128) batch {
	matrices := make([]verify.Matrix, len(zs))
	for i, z := range zs {
		matrices[i] = verify.Scalar(z)
	}
	return batchOf(t, matrices...)
}

func (b batch) arg() any {
	switch b.DType() {
	case array.F32:
		return (*manymat.Batch[float32])(b.Array)
	case array.F64:
		return (*manymat.Batch[float64])(b.Array)
	case array.C64:
		return (*manymat.Batch[complex64])(b.Array)
	case array.C128:
		return (*manymat.Batch[complex128])(b.Array)
	}
	return (*manymat.Batch[int32])(b.Array)
}

// on returns a copy in the memory of the device.
func (b batch) on(d device) batch { return batch{must(b.To(ctx, (*engine.Device)(d.Device)))} }

// elements returns all elements in order.
func (b batch) elements() []complex128 {
	data, _ := must(b.To(ctx, nil)).Host()
	zs := make([]complex128, b.Shape().Len())
	for i := range zs {
		switch b.DType() {
		case array.F32:
			zs[i] = complex(float64(engine.Elements[float32](data)[i]), 0)
		case array.F64:
			zs[i] = complex(engine.Elements[float64](data)[i], 0)
		case array.C64:
			zs[i] = complex128(engine.Elements[complex64](data)[i])
		case array.C128:
			zs[i] = engine.Elements[complex128](data)[i]
		case array.I32:
			zs[i] = complex(float64(engine.Elements[int32](data)[i]), 0)
		}
	}
	return zs
}

func (b batch) matrices() (all []verify.Matrix) {
	s := b.Shape()
	for data := range slices.Chunk(b.elements(), s.Rows*s.Cols) {
		all = append(all, verify.Matrix{Rows: s.Rows, Cols: s.Cols, Data: data})
	}
	return all
}

var nan = complex(math.NaN(), 0)

// sameBits counts all NaNs as one.
func sameBits(x, y complex128) bool {
	same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) || a != a && b != b }
	return same(real(x), real(y)) && same(imag(x), imag(y))
}

func wantBits(t *testing.T, what string, got, want []complex128) {
	t.Helper()
	wantEach(t, what, got, want, sameBits)
}

func wantNear(t *testing.T, what string, got, want []complex128, tolerance float64) {
	t.Helper()
	wantEach(t, what, got, want, func(x, y complex128) bool {
		return x == y || cmplx.IsNaN(x) && cmplx.IsNaN(y) || cmplx.Abs(x-y) <= tolerance*max(cmplx.Abs(y), 1) && !cmplx.IsInf(y)
	})
}

func wantEach(t *testing.T, what string, got, want []complex128, agree func(x, y complex128) bool) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d elements, not %d", what, len(got), len(want))
	}
	for i := range got {
		if !agree(got[i], want[i]) {
			t.Fatalf("element %d of %s is %v, not %v", i, what, got[i], want[i])
		}
	}
}

func epsilon(t array.DType) float64 {
	if t.Real() == array.F32 {
		return 0x1p-23
	}
	return 0x1p-52
}

// failures returns those of an error that is nil or a *BatchError.
func failures(t *testing.T, err error) []manymat.Failure {
	t.Helper()
	flagged, is := errors.AsType[*manymat.BatchError](err)
	if !is {
		ok(t, err)
		return nil
	}
	if flagged.Flagged != len(flagged.Failures) {
		t.Errorf("%d items are flagged, and %d listed", flagged.Flagged, len(flagged.Failures))
	}
	return flagged.Failures
}

func wantFailures(t *testing.T, err error, want ...manymat.Failure) {
	t.Helper()
	if got := failures(t, err); !slices.Equal(got, want) {
		t.Fatalf("the failures are %v, not %v", got, want)
	}
}
