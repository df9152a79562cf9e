package spectrum_test

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/spectrum"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// The conformance suite has the hard matrices. These tests are for what it cannot reach.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newCall returns a call on matrices of one shape: the batch of the first input, and then that of any other.
func newCall(d *engine.Device, o *op.Operation, t array.DType, matrices ...verify.Matrix) *engine.Call {
	c, count := &engine.Call{Op: o, Device: d}, len(matrices)/len(o.Inputs)
	for i := range o.Inputs {
		c.Inputs[i] = must(d.New(t, array.Shape{Count: count, Rows: matrices[0].Rows, Cols: matrices[0].Cols}))
		for k, a := range matrices[i*count:][:count] {
			a.Store(memoryOf(c.Inputs[i]), t, 0, c.Inputs[i].Layout(), k)
		}
	}
	return c
}

func memoryOf(a *engine.Array) []byte {
	data, start := a.Host()
	return data[start:]
}

func native(threads int) *engine.Device { return engine.NewCPU(cpu.Available()[0], threads) }

// TestStrips takes orders at which threads share the passes of a reduction. The matrix of min(i, j) + 1 has known
// eigenvalues, which a unitary scaling keeps.
func TestStrips(t *testing.T) {
	if testing.Short() || cpu.Available()[0] == cpu.Interp {
		t.Skip("the orders are large")
	}
	for _, c := range []struct {
		op    *op.Operation
		dtype array.DType
		n     int
	}{{op.EigValsH, array.F64, 1061}, {op.EigValsH, array.C64, 1061}, {op.SVDVals, array.F32, 750}, {op.SVDVals, array.C128, 750}, {op.EigVals, array.F64, 750}} {
		n := c.n
		want := func(k int) float64 { return math.Pow(2*math.Sin(float64(2*k+1)*math.Pi/float64(4*n+2)), -2) }
		a := verify.Build(n, n, func(i, j int) complex128 {
			if c.dtype.IsComplex() {
				return cmplx.Rect(float64(min(i, j)+1), float64(i-j))
			}
			return complex(float64(min(i, j)+1), 0)
		})
		alone, shared := newCall(native(1), c.op, c.dtype, a), newCall(native(3), c.op, c.dtype, a)
		if err := errors.Join(engine.Run(t.Context(), alone), engine.Run(t.Context(), shared)); err != nil {
			t.Fatal(err)
		}
		values := alone.Outputs[0]
		if !bytes.Equal(memoryOf(values), memoryOf(shared.Outputs[0])) {
			t.Errorf("%s %v: threads change the bits", c.op.Name, c.dtype)
		}
		got := verify.Load(memoryOf(values), values.DType(), 0, values.Layout(), 0).Data
		if c.op != op.SVDVals {
			slices.Reverse(got)
		}
		for k, z := range got {
			if !(cmplx.Abs(z-complex(want(k), 0)) <= float64(n)*verify.LimitsOf(c.dtype).Eps()*want(0)) {
				t.Fatalf("%s %v: value %d from the top is %v, want %v", c.op.Name, c.dtype, k, z, want(k))
			}
		}
	}
}

// The eigenvectors of a matrix of ones have many equal entries.
func TestVectorsHaveUnitLength(t *testing.T) {
	const n, most = 211, 4 * 0x1p-52
	c := newCall(native(1), op.Eig, array.F64, verify.Build(n, n, func(_, _ int) complex128 { return 1 }))
	if err := engine.Run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	vectors := verify.Load(memoryOf(c.Outputs[1]), array.C128, 0, c.Outputs[1].Layout(), 0).Transposed()
	for j := range n {
		excess := big.NewFloat(-1).SetPrec(200)
		for _, z := range vectors.Row(j) {
			excess.Add(excess, big.NewFloat(real(z)*real(z)+imag(z)*imag(z)))
		}
		if x, _ := excess.Float64(); !(math.Abs(x)/2 <= most) {
			t.Fatalf("the length of vector %d is off by %.2g, want at most %.2g", j, x/2, most)
		}
	}
}

// No matrix is known on which the iteration fails, so this test allows a single sweep.
func TestUnconvergedMatricesAreFlagged(t *testing.T) {
	defer func(usual func(int) int) { *spectrum.SweepLimit = usual }(*spectrum.SweepLimit)
	*spectrum.SweepLimit = func(int) int { return 1 }

	const n = 160
	c := newCall(native(1), op.Schur, array.F64, verify.NewGenerator(array.F64, 1, 1).Normal(n, n), verify.Identity(n))
	err := engine.Run(t.Context(), c)
	failed, _ := errors.AsType[*engine.BatchError](err)
	if want := []engine.Failure{{Code: status.NoConvergence, Step: -1, Op: op.Schur}}; failed == nil || !slices.Equal(failed.Failures, want) {
		t.Fatalf("got %v, want no convergence of matrix 0", err)
	}
	for _, out := range c.Outputs[:2] {
		if x := engine.Elements[float64](memoryOf(out)); slices.ContainsFunc(x[:n*n], func(x float64) bool { return !math.IsNaN(x) }) || x[n*n] != 1 {
			t.Errorf("the matrices begin with %v and %v, want all NaN and then 1", x[0], x[n*n])
		}
	}
}
