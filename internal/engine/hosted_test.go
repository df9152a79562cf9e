package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// longColumns returns matrices of one column that is too long for a kernel. Matrix k has the length k+1, but those
// listed have a NaN.
func longColumns(count int, bad ...int) *Array {
	const rows = op.MaxSide + 1
	data := make([]float64, count*rows)
	for k := range count {
		data[k*rows+k] = float64(k + 1)
	}
	for _, k := range bad {
		data[k*rows] = math.NaN()
	}
	return must(FromBytes(array.F64, Bytes(data), 0, array.RowMajor(shape(count, rows, 1))))
}

func TestHostedCallsKeepTheOrderOfAStream(t *testing.T) {
	onGPUs(t, func(t *testing.T, d *Device) {
		s, source := newStream(t, d), moved(t, d.New, longColumns(3, 1))
		a, singular := must(d.New(array.F64, source.Shape())), moved(t, d.New, diagonals(2, 0))
		ok(t, Run(ctx, &Call{Op: op.Inv, Inputs: inputs(singular), Stream: s}))
		ok(t, s.Copy(a, source))
		lengths := Call{Op: op.SVDVals, Inputs: inputs(a), Stream: s}
		ok(t, Run(ctx, &lengths))
		reciprocals := Call{Op: op.Inv, Inputs: inputs(lengths.Outputs[0]), Stream: s}
		ok(t, Run(ctx, &reciprocals))

		failed, _ := errors.AsType[*BatchError](s.Wait(ctx))
		want := []Failure{{0, status.Singular, 1, 0, op.Inv}, {1, status.NonFinite, -1, 1, op.SVDVals}, {1, status.NonFinite, -1, 2, op.Inv}}
		if failed == nil || !slices.Equal(failed.Failures, want) || failed.Flagged != 3 || failed.Total != 8 {
			t.Fatalf("got %v", failed)
		}
		if x := Elements[float64](contents(reciprocals.Outputs[0])); x[0] != 1 || !math.IsNaN(x[1]) || x[2] != 1.0/3 {
			t.Errorf("got %v", x)
		}
		ok(t, s.Wait(ctx))
	})
}

func TestHostedCallsGoInPieces(t *testing.T) {
	defer func(usual int) { hostedBytes = usual }(hostedBytes)
	hostedBytes = 1
	onGPUs(t, func(t *testing.T, d *Device) {
		count := 2*runtime.GOMAXPROCS(0) + 1
		a := longColumns(count, 0, count-1)
		run := func(d *Device) (results []byte, failures []Failure) {
			c := Call{Op: op.SVD, Inputs: inputs(moved(t, d.New, a)), Status: must(d.New(array.I32, shape(count, 1, 1))), Device: d}
			c.Outputs[1] = must(onHost(array.F64, shape(count, 1, 1)))
			failed, _ := errors.AsType[*BatchError](Run(ctx, &c))
			if failed == nil || c.Outputs[0].GPU() != c.Inputs[0].GPU() {
				t.Fatalf("on %v, u is on %v and the failures are %v", d, c.Outputs[0].GPU(), failed)
			}
			for _, out := range append(c.Outputs[:], c.Status) {
				results = append(results, contents(out)...)
			}
			return results, failed.Failures
		}
		got, failures := run(d)
		want, wantFailures := run(must(Open("cpu")))
		if !bytes.Equal(got, want) || !slices.Equal(failures, wantFailures) || len(failures) != 2 {
			t.Errorf("the results differ from the CPU's, or the failures %v from %v", failures, wantFailures)
		}
	})
}

// A method must end at once wherever it is cancelled, and leave nothing that harms the next call.
func TestHostedCallsCanBeCancelled(t *testing.T) {
	const n, plenty, places, mostLate = 150, 1 << 40, 7, 100
	d := NewCPU(cpu.Available()[0], 1)
	if d.backend == cpu.Interp {
		t.Skip("the interpreter is slow at this order")
	}
	for _, o := range []*op.Operation{op.GenEigh, op.Eig, op.SVD} {
		c := Call{Op: o, Inputs: problem(o, array.F32, 0, 1, n, 0), Device: d}
		run := func(polls int64) (left int64, err error) {
			ctx := &countdown{Context: ctx}
			ctx.left.Store(polls)
			err = Run(ctx, &c)
			return ctx.left.Load(), err
		}
		all, want := plenty-must(run(plenty)), contents(c.Outputs[1])
		for place := range int64(places) {
			if late, err := run(all * place / places); !errors.Is(err, context.Canceled) || -late > mostLate {
				t.Errorf("%s, at place %d: got %v, %d polls later", o.Name, place, err, -late)
			}
		}
		c.Outputs = outputs()
		if must(run(plenty)); !bytes.Equal(contents(c.Outputs[1]), want) {
			t.Errorf("%s changes after a cancellation", o.Name)
		}
	}
}
