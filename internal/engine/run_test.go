package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

// homes returns the kinds of memory that d can work on.
func homes(d *Device) map[string]func(array.DType, array.Shape) (*Array, error) {
	all := map[string]func(array.DType, array.Shape) (*Array, error){"pageable": onHost}
	if d.IsGPU() {
		all["pinned"], all["device"] = d.NewPinned, d.New
	}
	return all
}

func moved(t *testing.T, alloc func(array.DType, array.Shape) (*Array, error), a *Array) *Array {
	b := must(alloc(a.dtype, a.Shape()))
	t.Cleanup(func() { ok(t, b.Close()) })
	ok(t, Copy(ctx, b, a))
	return b
}

func TestEveryOperation(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		for i, o := range op.All {
			c := Call{Op: o, Options: o.Accepts, Device: d, Inputs: problem(o, array.Floats[i%4], o.Accepts, 9, 3, 2)}
			ok(t, Run(ctx, &c))
			wantSolved(t, &c)
			if c.RanOn != d || c.Outputs[0].GPU() != nil {
				t.Errorf("%s ran on %v, with its output on %v", o.Name, c.RanOn, c.Outputs[0].GPU())
			}
		}
	})
}

// Every layout in every memory must give the bits of the plainest call, and touch nothing else.
func TestLayoutsAndMemories(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		plain := Call{Op: op.Solve, Options: op.Reproducible, Inputs: problem(op.Solve, array.F32, 0, scale(d, 1100, 100_000), 3, 2)}
		ok(t, Run(ctx, &plain))
		wantSolved(t, &plain)
		for home, alloc := range homes(d) {
			for name := range layouts(array.Shape{}) {
				t.Run(home+"/"+name, func(t *testing.T) {
					var views, wholes [3]*Array
					for i, like := range []*Array{plain.Inputs[0], plain.Inputs[1], plain.Outputs[0]} {
						views[i], wholes[i] = guarded(alloc, array.F32, layouts(like.Shape())[name])
						t.Cleanup(func() { ok(t, wholes[i].Close()) })
					}
					a, b, x := views[0], views[1], views[2]
					ok(t, errors.Join(Copy(ctx, a, plain.Inputs[0]), Copy(ctx, b, plain.Inputs[1])))
					for _, out := range []*Array{x, b} {
						ok(t, Run(ctx, &Call{Op: op.Solve, Options: op.Reproducible, Device: d, Inputs: inputs(a, b), Outputs: outputs(out)}))
						if !bytes.Equal(contents(out), contents(plain.Outputs[0])) {
							t.Errorf("the result differs (in place: %v)", out == b)
						}
					}
					for i := range views {
						wantIntactGuards(t, views[i], wholes[i])
					}
				})
			}
		}
	})
}

func TestBroadcastAndMixedMemories(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		all := problem(op.Solve, array.C128, 0, scale(d, 400, 100_000), 3, 1)
		for homeA, allocA := range homes(d) {
			for homeB, allocB := range homes(d) {
				for single := range 2 {
					t.Run(fmt.Sprint(homeA, "/", homeB, "/", single), func(t *testing.T) {
						in := all
						in[single] = must(in[single].Slice(5, 6))
						c := Call{Op: op.Solve, Device: d, Inputs: inputs(moved(t, allocA, in[0]), moved(t, allocB, in[1]))}
						ok(t, Run(ctx, &c))
						wantSolved(t, &c)
						if onGPU := homeA == "device" || homeB == "device"; onGPU != (c.Outputs[0].GPU() == d) {
							t.Errorf("the output is on %v", c.Outputs[0].GPU())
						}
						ok(t, c.Outputs[0].Close())
					})
				}
			}
		}
	})
}

func TestEveryFailureIsListed(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		count := scale(d, 9000, 1_000_000)
		for _, singular := range [][]int{{0, 77, count - 1}, every(1, count)} {
			for home, alloc := range homes(d) {
				t.Run(fmt.Sprint(home, "/", len(singular)), func(t *testing.T) {
					codes, whole := guarded(alloc, array.I32, layout(shape(count, 1, 1), -2, 1, 1))
					c := Call{Op: op.Inv, Device: d, Inputs: inputs(moved(t, alloc, diagonals(count, singular...))), Status: codes}
					wantSingular(t, Run(ctx, &c), singular...)
					wantInverses(t, c.Outputs[0], singular...)
					want := make([]status.Code, count)
					for _, k := range singular {
						want[k] = status.Singular
					}
					if !slices.Equal(Elements[status.Code](contents(codes)), want) {
						t.Error("the statuses are wrong")
					}
					wantIntactGuards(t, codes, whole)

					// Nothing of that may linger.
					ok(t, Copy(ctx, c.Inputs[0], diagonals(count)))
					ok(t, errors.Join(Run(ctx, &c), c.Outputs[0].Close(), whole.Close()))
				})
			}
		}
	})
}

func TestEmptyCalls(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		for _, alloc := range homes(d) {
			empty := func(count, rows, cols int) *Array { return must(alloc(array.F64, shape(count, rows, cols))) }
			a := moved(t, alloc, diagonals(3))
			for _, test := range []struct {
				call Call
				want [][]float64
			}{
				{Call{Op: op.Inv, Inputs: inputs(empty(0, 4, 4))}, [][]float64{nil}},
				{Call{Op: op.Inv, Options: op.RCond, Inputs: inputs(empty(2, 0, 0))}, [][]float64{nil, {1, 1}}},
				{Call{Op: op.Eig, Options: op.Left, Inputs: inputs(empty(2, 0, 0))}, [][]float64{nil, nil, nil}},
				{Call{Op: op.SVD, Inputs: inputs(empty(2, 0, 3))}, [][]float64{nil, nil, nil}},
				{Call{Op: op.SVD, Inputs: inputs(empty(2, 3, 0))}, [][]float64{nil, nil, nil}},
				{Call{Op: op.Det, Inputs: inputs(empty(2, 0, 0))}, [][]float64{{1, 1}}},
				{Call{Op: op.SLogDet, Inputs: inputs(empty(2, 0, 0))}, [][]float64{{1, 1}, {0, 0}}},
				{Call{Op: op.Solve, Inputs: inputs(must(a.Slice(0, 1)), empty(0, 2, 1))}, [][]float64{nil}},
				{Call{Op: op.Solve, Options: op.RCond, Inputs: inputs(must(a.Slice(0, 2)), empty(2, 2, 0))}, [][]float64{nil, {1, 1}}},
			} {
				c := test.call
				c.Device = d
				ok(t, Run(ctx, &c))
				for i, want := range test.want {
					if got := Elements[float64](contents(c.Outputs[i])); !slices.Equal(got, want) {
						t.Errorf("%s on %v: output %d is %v, want %v", c.Op.Name, c.Inputs[0].Shape(), i, got, want)
					}
				}
			}
		}
	})
}

func TestWideSystems(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		for _, test := range []struct {
			op            *op.Operation
			options       op.Options
			count, n, rhs int
		}{
			{op.Solve, op.RCond, 3, 2, 8300},
			{op.TriSolve, op.Right, 3, 2, 8300},
			{op.TriSolve, 0, scale(d, 0, 9), 32, 570}, // more matrices than panels
		} {
			if test.count == 0 {
				continue
			}
			c := Call{Op: test.op, Options: test.options, Device: d, Inputs: problem(test.op, array.C128, test.options, test.count, test.n, test.rhs)}
			b := Elements[complex128](c.Inputs[1].mem.host)
			b[test.n*test.rhs+200] = complex(math.Inf(1), 0)
			if info := must(Prepare(ctx, &c)); info.Spec.Sides != op.ManySides {
				t.Errorf("prepared %+v", info.Spec)
			}
			failed, _ := errors.AsType[*BatchError](Run(ctx, &c))
			if failed == nil || !slices.Equal(failed.Failures, []Failure{{Index: 1, Code: status.NonFinite, Step: -1, Op: test.op}}) {
				t.Fatalf("got %v", failed)
			}
			wantSolved(t, &c)
			for _, out := range c.Outputs {
				if out != nil && slices.ContainsFunc(Elements[float64](contents(must(out.Slice(1, 2)))), func(x float64) bool { return !math.IsNaN(x) }) {
					t.Error("the flagged matrix is not all NaN")
				}
			}
		}
	})
}

// countdown is a context that is cancelled after it has been asked a number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationStopsWork(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		// Stride 0 makes a long batch from one matrix, and NaNs show what was left undone.
		count, n := scale(d, 20_000, 4_000_000), scale(d, 16, 128)
		if !d.IsGPU() {
			n = 4
		}
		for home, alloc := range homes(d) {
			one := moved(t, alloc, problem(op.Det, array.F32, 0, 1, n, 0)[0])
			a := must(one.View(0, layout(shape(count, n, n), 0, n, 1)))
			x, _ := guarded(alloc, array.F32, array.RowMajor(shape(count, 1, 1)))
			soon := &countdown{Context: ctx}
			soon.left.Store(2)
			err := Run(soon, &Call{Op: op.Det, Device: d, Inputs: inputs(a), Outputs: outputs(x)})
			if last := Elements[float32](contents(must(x.Slice(count-1, count))))[0]; !errors.Is(err, context.Canceled) || !math.IsNaN(float64(last)) {
				t.Errorf("%s: the error is %v, and the last result %v", home, err, last)
			}
			ok(t, x.Close())
		}
	})
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		for _, count := range []int{1, scale(d, 40, 100_000)} {
			a, x := moved(t, d.New, diagonals(count)), moved(t, d.New, diagonals(count))
			wantNoAllocation(t, func() error {
				return Run(ctx, &Call{Op: op.Inv, Device: d, Inputs: [MaxInputs]*Array{a}, Outputs: [MaxOutputs]*Array{x}})
			})
			wantInverses(t, x)
		}
	})
}

func TestConcurrentCalls(t *testing.T) {
	onDevices(t, func(t *testing.T, d *Device) {
		var calls [8]Call
		var errs [len(calls)]error
		var group sync.WaitGroup
		for i := range calls {
			a := diagonals(scale(d, 1500, 200_000), i)
			if i%2 == 0 {
				a = moved(t, d.New, a)
			}
			calls[i] = Call{Op: op.Inv, Device: d, Inputs: inputs(a)}
			group.Go(func() { errs[i] = Run(ctx, &calls[i]) })
		}
		group.Wait()
		for i, c := range calls {
			wantSingular(t, errs[i], i)
			wantInverses(t, c.Outputs[0], i)
		}
	})
}

func TestMoreThan2To31Matrices(t *testing.T) {
	d, err := Open("cuda")
	if err != nil {
		t.Skip(err)
	}
	const count = 1<<31 + 5
	a, err := d.New(array.F32, shape(count, 1, 1))
	if err != nil {
		t.Skip(err)
	}
	defer func() { ok(t, a.Close()) }()
	four := constant(array.F32, a.Shape(), 4)
	ok(t, Copy(ctx, must(a.Slice(0, count-1)), must(four.Slice(0, count-1))))
	s := must(d.NewStream())
	for _, stream := range []*Stream{nil, s} {
		err := Run(ctx, &Call{Op: op.Inv, Stream: stream, Inputs: inputs(a), Outputs: outputs(a)})
		if stream != nil && err == nil {
			err = s.Close()
		}
		if failed, _ := errors.AsType[*BatchError](err); failed == nil || failed.Flagged != 1 || failed.Failures[0].Index != count-1 {
			t.Fatalf("got %v", err)
		}
	}
	if got := Elements[float32](contents(must(a.Slice(count-2, count-1))))[0]; got != 4 {
		t.Errorf("inverting 4 twice gives %v", got)
	}
}
