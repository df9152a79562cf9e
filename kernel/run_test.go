package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tooling"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/kernel"
)

func normalBatch(dtype array.DType, count, rows, cols int) batch {
	g, matrices := verify.NewGenerator(dtype, 7, 8), make([]verify.Matrix, count)
	for i := range matrices {
		matrices[i] = g.Normal(rows, cols)
	}
	return batchOf(dtype, matrices...)
}

// TestLayouts gives the same numbers to a kernel in every kind of layout, at home and away, and in place.
func TestLayouts(t *testing.T) {
	const count = 37
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		k := build(t, dtype, func(k *kernel.Builder) {
			a := k.Input("a", n, n)
			k.Store("x", kernel.Inv(a).Add(a.T()))
			k.Store("y", kernel.Inv(k.Input("b", n, n)))
		})
		a, x, y := normalBatch(dtype, count, n, n), newBatch(dtype, count, n, n), newBatch(dtype, count, n, n)
		run := func(a, b, x, y batch) {
			ok(t, k.Run(ctx, count, kernel.Args{"a": a.arg(), "b": b.arg(), "x": x.arg(), "y": y.arg()}, manymat.On(d.Device), manymat.Reproducible()))
		}
		run(a, a, x, y)
		for i, strides := range []array.Strides{{Batch: n * n, Row: 1, Col: n}, {Batch: -n*n - 3, Row: n, Col: 1}, {Batch: 1, Row: count * n, Col: count}} {
			layout := array.Layout{Shape: a.Shape(), Strides: strides}
			fresh := func() batch {
				low, high := layout.Span()
				b := batch{must(newBatch(dtype, high-low, 1, 1).on(d).View(-low, layout))}
				ok(t, engine.Copy(ctx, b.Array, a.Array))
				return b
			}
			first, second := fresh(), fresh()
			if (i+n)%2 == 0 {
				run(a, a, first, second)
			} else {
				run(first, second, second, first)
				first, second = second, first
			}
			wantBits(t, fmt.Sprint("x with strides ", strides), first.elements(), x.elements())
			wantBits(t, fmt.Sprint("y with strides ", strides), second.elements(), y.elements())
		}
	})
}

// TestBandsOfAProduct takes a product that a GPU cuts into parts, with its operands in each order.
func TestBandsOfAProduct(t *testing.T) {
	const n, inner = 128, 16
	k := build(t, array.C128, func(k *kernel.Builder) {
		k.Store("c", k.ComplexInput("a", n, inner).MatMul(k.ComplexInput("b", inner, n)))
	})
	a, b := batch{normalBatch(array.C128, 1, inner, n).Transposed()}, normalBatch(array.C128, 1, inner, n)
	want := batch{(*engine.Array)(must(manymat.MatMul(ctx, a.arg().(*manymat.Batch[complex128]), b.arg().(*manymat.Batch[complex128]))))}
	onDevices(t, func(t *testing.T, d device) {
		c := newBatch(array.C128, 1, n, n).on(d)
		ok(t, k.Run(ctx, 1, kernel.Args{"a": batch{batch{a.Transposed()}.on(d).Transposed()}.arg(), "b": b.arg(), "c": c.arg()}, manymat.On(d.Device)))
		wantNear(t, "c", c.elements(), want.elements(), 1e-14)
	})
}

func scaledInverse(t *testing.T) *kernel.Kernel {
	return build(t, array.F64, func(k *kernel.Builder) { k.Store("x", kernel.Inv(k.Input("a", 1, 1)).Mul(k.Param("scale"))) })
}

func TestParametersCompileNothing(t *testing.T) {
	gpu, driver := simulated(simulator.Config{})
	k, x := scaledInverse(t), newBatch(array.F64, 2, 1, 1)
	for i, scale := range []any{1, int64(2), uint64(3), float32(4), 5.0} {
		var ranOn *manymat.Device
		ok(t, k.Run(ctx, 2, kernel.Args{"a": scalars(array.F64, 1, 2).on(device{Device: gpu}).arg(), "scale": scale, "x": x.arg()}, manymat.RanOn(&ranOn)))
		wantBits(t, "x", x.elements(), []complex128{complex(float64(i+1), 0), complex(float64(i+1)/2, 0)})
		if compiles := driver.Stats().Compiles; compiles != 1 || ranOn != gpu {
			t.Fatalf("run %d was on %v, after %d compilations", i, ranOn, compiles)
		}
	}
}

func TestStreams(t *testing.T) {
	k := scaledInverse(t)
	onDevices(t, func(t *testing.T, d device) {
		stream := must(d.NewStream())
		defer func() { ok(t, stream.Close()) }()
		x, status := scalars(array.F64, 2, 0, 4).on(d), newBatch(array.I32, 3, 1, 1).on(d)
		args := kernel.Args{"a": x.arg(), "scale": 8, "x": x.arg()}
		ok(t, k.Run(ctx, 3, args, manymat.On(stream), manymat.WithStatus(status.arg().(*manymat.Batch[int32]))))
		_, err := manymat.Inv(ctx, x.arg().(*manymat.Batch[float64]), manymat.Into(x.arg().(*manymat.Batch[float64])), manymat.On(stream))
		ok(t, err)
		wantFailures(t, stream.Wait(ctx),
			manymat.Failure{Index: 1, Status: manymat.Singular, Op: "inv"},
			manymat.Failure{Index: 1, Status: manymat.NonFinite, Step: -1, Call: 1, Op: "inv"})
		wantBits(t, "x", x.elements(), []complex128{0.25, nan, 0.5})
		wantBits(t, "status", status.elements(), []complex128{0, 1, 0})
	})
}

func TestCancellation(t *testing.T) {
	k := build(t, array.F64, func(k *kernel.Builder) { k.Reduce("sum", kernel.Sum, kernel.Normal(1, 1, k.Index())) })
	onDevices(t, func(t *testing.T, d device) {
		if d.name == "simulated" {
			t.Skip("one of its launches is too slow")
		}
		soon, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		if err := k.Run(soon, 1<<50, kernel.Args{"sum": newBatch(array.F64, 1, 1, 1).arg()}, manymat.On(d.Device)); err != context.DeadlineExceeded { //nolint:errorlint // it must not be wrapped
			t.Errorf("the error is %v", err)
		}
	})
}

func TestConcurrentRuns(t *testing.T) {
	k := build(t, array.F64, func(k *kernel.Builder) { k.Reduce("sum", kernel.Sum, k.Param("x")) })
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			sum := newBatch(array.F64, 1, 1, 1)
			err := k.Run(ctx, 100+i, kernel.Args{"x": i, "sum": sum.arg()}, manymat.On(devices[i%len(devices)].Device))
			if got := real(sum.elements()[0]); err != nil || got != float64(i*(100+i)) {
				t.Errorf("run %d gave %v and %v", i, got, err)
			}
		})
	}
	group.Wait()
}

func TestAReductionListsOnlyTheFirstFailures(t *testing.T) {
	const count = engine.MaxListed + 10
	k := build(t, array.F32, func(k *kernel.Builder) { k.Reduce("sum", kernel.Sum, kernel.Chol(k.Index().Equal(k.Int(5)))) })
	sum := newBatch(array.F32, 1, 1, 1)
	flagged, _ := errors.AsType[*manymat.BatchError](k.Run(ctx, count, kernel.Args{"sum": sum.arg()}))
	if flagged == nil || flagged.Flagged != count-1 || len(flagged.Failures) != engine.MaxListed || flagged.Failures[5].Index != 6 {
		t.Fatalf("the error is %v", flagged)
	}
	wantBits(t, "the sum", sum.elements(), []complex128{1})
}

// recorder is a simulated GPU that keeps the programs that it compiles.
type recorder struct {
	*simulator.GPU
	programs []*ir.Program
}

func (r *recorder) Compile(p *ir.Program) (*cuda.Kernel, error) {
	r.programs = append(r.programs, p)
	return r.GPU.Compile(p)
}

func newRecorder() (*recorder, device) {
	r := &recorder{GPU: simulator.New(simulator.Config{})}
	return r, device{"recorder", (*manymat.Device)(engine.NewGPU(r))}
}

// TestAnOperationAloneKeepsItsPlan compares the kernel with the library's own for a long batch, which it may exceed only by the
// rare branch that hands on a failure.
func TestAnOperationAloneKeepsItsPlan(t *testing.T) {
	for _, n := range []int{3, 16, 50} {
		r, d := newRecorder()
		a, x := normalBatch(array.F64, 2, n, n).on(d), newBatch(array.F64, 2, n, n).on(d)
		ok(t, engine.Run(ctx, &engine.Call{Op: op.Inv, Inputs: [engine.MaxInputs]*engine.Array{a.Array}, Whole: 1000}))
		k := build(t, array.F64, func(k *kernel.Builder) { k.Store("x", kernel.Inv(k.Input("a", n, n))) })
		ok(t, k.Run(ctx, 2, kernel.Args{"a": a.arg(), "x": x.arg()}))
		own, fused := r.programs[0], r.programs[1]
		if fused.Lanes != own.Lanes || fused.Items != own.Items || fused.SharedBytes != own.SharedBytes || len(fused.Code) > len(own.Code)+100 {
			t.Errorf("order %d: the kernel has %d lanes, %d items, %d bytes and %d instructions, and Inv %d, %d, %d and %d", n,
				fused.Lanes, fused.Items, fused.SharedBytes, len(fused.Code), own.Lanes, own.Items, own.SharedBytes, len(own.Code))
		}
	}
}

// TestASmallGPU has too little shared memory for all values, so that some go to the workspace.
func TestASmallGPU(t *testing.T) {
	gpu, _ := simulated(simulator.Config{Properties: cuda.Properties{SharedBytes: ir.CommonSharedBytes}})
	for _, o := range []*op.Operation{op.Solve, op.EigValsH} {
		for _, d := range denseOperations {
			if d.op == o {
				denseCase{d, array.C128, op.Order(34, 34), inLoop}.check(t, device{"small", gpu})
			}
		}
	}
}

func TestKernelsAssemble(t *testing.T) {
	ptxas := tooling.Path(t, "ptxas")
	r, d := newRecorder()
	checkSolutions(t, d, op.Solve, array.C64, 3, 5)
	checkSolutions(t, d, op.SPDSolve, array.F64, 9, 200)
	_, err := perItem(t, d, array.F32, 1, func(k *kernel.Builder) kernel.Value {
		x := k.Var(kernel.Normal(1, 1, k.Index()))
		k.For(k.Index(), func(t kernel.Int) { x.Set(kernel.Pow(kernel.Sin(x.Get()), t.Real())) })
		return x.Get()
	})
	ok(t, err)
	for i, p := range r.programs {
		sm, file := []int{70, 90}[i%2], filepath.Join(t.TempDir(), "kernel.ptx")
		ok(t, os.WriteFile(file, []byte(must(ptx.Generate(p, sm))), 0o600))
		if out, err := exec.Command(ptxas, "-arch=sm_90", "-o", file+".cubin", file).CombinedOutput(); err != nil {
			t.Errorf("program %d: %v: %s", i, err, out)
		}
	}
}

// TestTheLargestValue needs the workspace of any GPU.
func TestTheLargestValue(t *testing.T) {
	const rows, cols = manymat.MaxOrder, kernel.MaxElements / manymat.MaxOrder
	onDevices(t, func(t *testing.T, d device) {
		got, err := perItem(t, d, array.F64, 2, func(k *kernel.Builder) kernel.Value {
			a := k.Range(rows).Add(k.Range(cols).T()).Mul(k.Index().Real())
			return a.Sum().Add(a.At(rows-1, cols-1))
		})
		ok(t, err)
		wantBits(t, "x", got, []complex128{0, (rows + cols - 2) * (rows*cols/2 + 1)})
	})
}
