package spectrum_test

import (
	"bytes"
	"context"
	"errors"
	"math"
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

// solve returns the bytes of the outputs, for a batch of matrices of one shape.
func solve(ctx context.Context, d *engine.Device, o *op.Operation, t array.DType, batch ...verify.Matrix) ([][]byte, error) {
	l := array.RowMajor(array.Shape{Count: len(batch), Rows: batch[0].Rows, Cols: batch[0].Cols})
	data := engine.Bytes(make([]complex128, l.Len()))
	for k, a := range batch {
		a.Store(data, t, 0, l, k)
	}
	c, outputs := engine.Call{Op: o, Device: d}, make([][]byte, len(o.Outputs))
	var err error
	if c.Inputs[0], err = engine.FromBytes(t, data, 0, l); err != nil {
		return nil, err
	}
	for i, out := range o.Outputs {
		rows, cols := out.Form.Dims(op.Size{M: l.Rows, N: l.Cols}, 0)
		shape, dtype := array.Shape{Count: len(batch), Rows: rows, Cols: cols}, out.Form.DType(t)
		outputs[i] = engine.Bytes(make([]complex128, shape.Len()))[:shape.Len()*dtype.Size()]
		if c.Outputs[i], err = engine.FromBytes(dtype, outputs[i], 0, array.RowMajor(shape)); err != nil {
			return nil, err
		}
	}
	return outputs, engine.Run(ctx, &c)
}

func native(threads int) *engine.Device { return engine.NewCPU(cpu.Available()[0], threads) }

// TestStrips takes an order at which threads share the passes of a reduction. The matrix of min(i, j) + 1 has known
// eigenvalues, which a unitary scaling keeps.
func TestStrips(t *testing.T) {
	if testing.Short() || cpu.Available()[0] == cpu.Interp {
		t.Skip("the order is large")
	}
	const n = 750
	want := make([]float64, n)
	for k := range want {
		want[k] = math.Pow(2*math.Sin(float64(2*k+1)*math.Pi/(4*n+2)), -2)
	}
	for _, c := range []struct {
		op    *op.Operation
		dtype array.DType
	}{{op.EigValsH, array.F32}, {op.EigValsH, array.C128}, {op.SVDVals, array.F64}, {op.SVDVals, array.C64}, {op.EigVals, array.F64}} {
		a := verify.Build(n, n, func(i, j int) complex128 {
			if c.dtype.IsComplex() {
				return cmplx.Rect(float64(min(i, j)+1), float64(i-j))
			}
			return complex(float64(min(i, j)+1), 0)
		})
		alone, err := solve(t.Context(), native(1), c.op, c.dtype, a)
		shared, sharedErr := solve(t.Context(), native(3), c.op, c.dtype, a)
		if err := errors.Join(err, sharedErr); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(alone[0], shared[0]) {
			t.Errorf("%s %v: threads change the bits", c.op.Name, c.dtype)
		}
		got := verify.Load(alone[0], c.op.Outputs[0].Form.DType(c.dtype), 0, array.RowMajor(array.Shape{Count: 1, Rows: n, Cols: 1}), 0).Data
		if c.op != op.SVDVals {
			slices.Reverse(got)
		}
		for k, z := range got {
			if !(cmplx.Abs(z-complex(want[k], 0)) <= n*verify.LimitsOf(c.dtype).Eps()*want[0]) {
				t.Fatalf("%s %v: value %d from the top is %v, want %v", c.op.Name, c.dtype, k, z, want[k])
			}
		}
	}
}

// No matrix is known on which the iteration fails, so this test allows a single sweep.
func TestUnconvergedMatricesAreFlagged(t *testing.T) {
	defer func(usual func(int) int) { *spectrum.SweepLimit = usual }(*spectrum.SweepLimit)
	*spectrum.SweepLimit = func(int) int { return 1 }

	const n = 160
	outputs, err := solve(t.Context(), native(1), op.Schur, array.F64, verify.NewGenerator(array.F64, 1, 1).Normal(n, n), verify.Identity(n))
	failed, _ := errors.AsType[*engine.BatchError](err)
	if want := []engine.Failure{{Code: status.NoConvergence, Step: -1, Op: op.Schur}}; failed == nil || !slices.Equal(failed.Failures, want) {
		t.Fatalf("got %v, want no convergence of matrix 0", err)
	}
	for _, out := range outputs {
		if x := engine.Elements[float64](out); slices.ContainsFunc(x[:n*n], func(x float64) bool { return !math.IsNaN(x) }) || x[n*n] != 1 {
			t.Errorf("the matrices begin with %v and %v, want all NaN and then 1", x[0], x[n*n])
		}
	}
}
