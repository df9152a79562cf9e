package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/race"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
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

// wantError checks the text of an error and, unless that is nil, its kind.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v with %q", err, kind, text)
	}
}

func simulated(c simulator.Config) (*Device, *simulator.GPU) {
	driver := simulator.New(c)
	return NewGPU(driver), driver
}

// onGPUs runs a test on a simulated GPU, whose memory is small so that pipelines have many chunks, and
// on a real one if there is one.
func onGPUs(t *testing.T, test func(*testing.T, *Device)) {
	t.Run("simulated", func(t *testing.T) {
		var c simulator.Config
		c.Memory = 4 << 20
		d, _ := simulated(c)
		test(t, d)
	})
	t.Run("cuda", func(t *testing.T) {
		d, err := Open("cuda")
		if err != nil {
			t.Skip(err)
		}
		test(t, d)
	})
}

func onDevices(t *testing.T, test func(*testing.T, *Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, must(Open("cpu")).WithThreads(4)) })
	onGPUs(t, test)
}

// scale returns small where kernels are interpreted, and large where they are not.
func scale(d *Device, small, large int) int {
	if info := d.Info(); strings.HasPrefix(info.GPU.Name, "simulated") || info.Backend == "interp" {
		return small
	}
	return large
}

func shape(count, rows, cols int) array.Shape {
	return array.Shape{Count: count, Rows: rows, Cols: cols}
}

func layout(s array.Shape, batch, row, col int) array.Layout {
	return array.Layout{Shape: s, Strides: array.Strides{Batch: batch, Row: row, Col: col}}
}

// layouts returns several ways to store a shape.
func layouts(s array.Shape) map[string]array.Layout {
	size := s.Rows * s.Cols
	return map[string]array.Layout{
		"row-major":    array.RowMajor(s),
		"column-major": array.ColumnMajor(s),
		"padded":       layout(s, s.Rows*(s.Cols+1)+3, s.Cols+1, 1),
		"reversed":     layout(s, -size, -s.Cols, -1),
		"interleaved":  layout(s, 1, s.Count*s.Cols, s.Count),
	}
}

const guardByte = 0xff

// guarded returns an array of the given layout, and its whole allocation, which is filled with NaNs and
// has room on both sides.
func guarded(alloc func(array.DType, array.Shape) (*Array, error), t array.DType, l array.Layout) (view, whole *Array) {
	const margin = 8
	low, high := l.Span()
	flat := shape(high-low+2*margin, 1, 1)
	whole = must(alloc(t, flat))
	guards := must(FromBytes(t, slices.Repeat([]byte{guardByte}, 16*flat.Count), 0, array.RowMajor(flat)))
	if err := Copy(ctx, whole, guards); err != nil {
		panic(err)
	}
	return must(whole.View(margin-low, l)), whole
}

// onHost allocates ordinary memory.
var onHost = (*Device)(nil).New

// contents returns the elements in row-major order.
func contents(a *Array) []byte { return must(a.To(ctx, nil)).mem.host }

// wantIntactGuards checks that nothing but the elements of view was written in whole.
func wantIntactGuards(t *testing.T, view, whole *Array) {
	t.Helper()
	data, size := contents(whole), view.dtype.Size()
	guard := slices.Repeat([]byte{guardByte}, size)
	array.Copy(view.dtype, array.Host{Layout: view.layout, Memory: data, Start: view.start}, array.Host{Layout: array.Layout{Shape: view.Shape()}, Memory: guard})
	if bytes.Count(data, guard[:1]) != len(data) {
		t.Error("memory outside the array was written")
	}
}

// problem returns row-major host inputs. They repeat after a prime number of matrices.
func problem(o *op.Operation, t array.DType, opts op.Options, count, n, rhs int) (inputs [MaxInputs]*Array) {
	g := verify.NewGenerator(t, 1, uint64(n))
	var samples [][]verify.Matrix
	for range max(1, min(count, 31)) {
		samples = append(samples, g.Inputs(o, opts, op.Order(n, rhs)))
	}
	for i, operand := range o.Inputs {
		a := must(onHost(operand.Form.DType(t), shape(count, samples[0][i].Rows, samples[0][i].Cols)))
		for k := range min(count, len(samples)) {
			samples[k][i].Store(a.mem.host, a.dtype, 0, a.layout, k)
		}
		for filled := len(samples) * a.matrixBytes(); filled < len(a.mem.host); filled *= 2 {
			copy(a.mem.host[filled:], a.mem.host[:filled])
		}
		inputs[i] = a
	}
	return inputs
}

// wantSolved checks the residuals of the first and last matrices of a call that has run.
func wantSolved(t *testing.T, c *Call) {
	t.Helper()
	count := c.Outputs[0].layout.Count
	load := func(arrays []*Array, k int) (matrices []verify.Matrix) {
		for _, a := range arrays {
			if a != nil {
				k := min(k, a.layout.Count-1)
				one := must(must(a.Slice(k, k+1)).To(ctx, nil))
				matrices = append(matrices, verify.Load(one.mem.host, one.dtype, 0, one.layout, 0))
			}
		}
		return matrices
	}
	for _, k := range []int{0, count - 1} {
		if r := verify.Residual(c.Op, c.Inputs[0].dtype, c.Options, load(c.Inputs[:], k), load(c.Outputs[:], k)); r >= verify.Threshold {
			t.Errorf("matrix %d has residual %g", k, r)
		}
	}
}

// diagonals returns float64 matrices (k+1)·I of order 2, but with a zero in the corner for the indices listed.
func diagonals(count int, singular ...int) *Array {
	data := make([]float64, 4*count)
	for k := range count {
		data[4*k], data[4*k+3] = float64(k+1), float64(k+1)
	}
	for _, k := range singular {
		data[4*k+3] = 0
	}
	return must(FromBytes(array.F64, Bytes(data), 0, array.RowMajor(shape(count, 2, 2))))
}

// wantInverses checks every inverse of diagonals.
func wantInverses(t *testing.T, x *Array, singular ...int) {
	t.Helper()
	data := Elements[float64](contents(x))
	for k := range x.layout.Count {
		got := data[4*k+3]
		if _, flagged := slices.BinarySearch(singular, k); flagged != math.IsNaN(got) || math.Abs(got*float64(k+1)-1) > 1e-15 {
			t.Fatalf("inverse %d is %v", k, data[4*k:][:4])
		}
	}
}

// wantSingular checks that err lists exactly the given matrices of diagonals.
func wantSingular(t *testing.T, err error, singular ...int) {
	t.Helper()
	failed, isBatchError := errors.AsType[*BatchError](err)
	if !isBatchError || failed.Flagged != len(singular) || len(failed.Failures) != len(singular) {
		t.Fatalf("got %v, want %d failures", err, len(singular))
	}
	for i, f := range failed.Failures {
		if f.Index != singular[i] || f.Code != status.Singular || f.Step != 1 {
			t.Fatalf("failure %d is %+v, want matrix %d", i, f, singular[i])
		}
	}
}

func every(step, count int) (list []int) {
	for k := 0; k < count; k += step {
		list = append(list, k)
	}
	return list
}

func inputs(list ...*Array) (a [MaxInputs]*Array) {
	copy(a[:], list)
	return a
}

func outputs(list ...*Array) (a [MaxOutputs]*Array) {
	copy(a[:], list)
	return a
}

func wantNoAllocation(t *testing.T, f func() error) {
	t.Helper()
	if n := testing.AllocsPerRun(50, func() { ok(t, f()) }); n > 0 && !race.Enabled {
		t.Errorf("%v allocations a call", n)
	}
}
