package engine

import (
	"bytes"
	"math"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

func TestBadCallsAreRefused(t *testing.T) {
	host := must(Open("cpu"))
	gpu, _ := simulated(simulator.Config{})
	other, _ := simulated(simulator.Config{})
	stream, closedStream := must(gpu.NewStream()), must(gpu.NewStream())
	ok(t, closedStream.Close())

	f64 := func(count, rows, cols int) *Array { return must(onHost(array.F64, shape(count, rows, cols))) }
	a, b, closed := diagonals(4), f64(4, 2, 1), diagonals(4)
	before := contents(a)
	viewOfClosed := closed.Transposed()
	ok(t, closed.Close())
	onGPU, numbers := must(a.To(ctx, gpu)), f64(4, 1, 1)
	pivots := must(FromBytes(array.I32, Bytes([]int32{0, 1, 1, 1, 0, 2, -1, 1}), 0, array.RowMajor(shape(4, 2, 1))))
	endless := must(a.View(0, layout(shape(1<<45, 2, 2), 0, 2, 1)))

	for _, test := range []struct {
		call Call
		kind error
		text string
	}{
		{Call{}, nil, "no operation"},
		{Call{Op: op.Inv}, nil, "inv: input a: the batch is nil"},
		{Call{Op: op.Inv, Inputs: inputs(&Array{})}, nil, "never initialised"},
		{Call{Op: op.Inv, Inputs: inputs(a, a)}, ErrShape, "too many inputs"},
		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(a, numbers)}, ErrShape, "too many outputs"},
		{Call{Op: op.Inv, Inputs: inputs(b)}, ErrShape, "not square: its matrices are 2×1"},
		{Call{Op: op.Eig, Inputs: inputs(b)}, ErrShape, "eig: input a is not square"},
		{Call{Op: op.SVD, Inputs: inputs(f64(0, 4097, 5000))}, ErrShape, "4097×5000, and the shorter side can be at most 4096"},
		{Call{Op: op.Schur, Inputs: inputs(f64(0, 4097, 4097))}, ErrShape, "order 4097, and the largest supported is 4096"},
		{Call{Op: op.SVD, Inputs: inputs(b), Outputs: outputs(nil, b)}, ErrShape, "output s has shape 4×2×1, but must have 4×1×1"},
		{Call{Op: op.GenEigh, Inputs: inputs(a, b)}, ErrShape, "input b has shape 4×2×1, but must have 4×2×2"},
		{Call{Op: op.EigVals, Inputs: inputs(a), Outputs: outputs(b)}, ErrType, "output values has type f64, but must have c128"},
		{Call{Op: op.Eig, Options: op.Left, Inputs: inputs(a), Outputs: outputs(nil, nil, a)}, ErrType, "output left has type f64"},
		{Call{Op: op.EigVals, Options: op.Left, Inputs: inputs(a)}, ErrOption, "option left"},
		{Call{Op: op.Solve, Inputs: inputs(a, f64(3, 2, 1))}, ErrShape, "input b has 3 matrices"},
		{Call{Op: op.Solve, Inputs: inputs(a, f64(1, 3, 1))}, ErrShape, "input b has shape 1×3×1"},
		{Call{Op: op.TriSolve, Options: op.Right, Inputs: inputs(a, b)}, ErrShape, "must have 4×2×2"},
		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(f64(1, 2, 2))}, ErrShape, "output x has shape 1×2×2"},
		{Call{Op: op.Inv, Inputs: inputs(pivots)}, ErrType, "type i32"},
		{Call{Op: op.Solve, Inputs: inputs(a, must(onHost(array.F32, b.Shape())))}, ErrType, "input b has type f32"},
		{Call{Op: op.Inv, Inputs: inputs(a), Status: numbers}, ErrType, "status has type f64"},
		{Call{Op: op.Inv, Options: op.Upper, Inputs: inputs(a)}, ErrOption, "option upper"},
		{Call{Op: op.Inv, Options: 1 << 31, Inputs: inputs(a)}, ErrOption, "unknown"},
		{Call{Op: op.LUSolve, Inputs: inputs(a, pivots, b)}, nil, "pivot 1 of matrix 2 is 2"},
		{Call{Op: op.LUSolve, Inputs: inputs(a, must(pivots.Slice(3, 4)), b)}, nil, "is -1"},

		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(a.Transposed())}, ErrOverlap, "same strides"},
		{Call{Op: op.Inv, Inputs: inputs(must(a.Slice(0, 3))), Outputs: outputs(must(a.Slice(1, 4)))}, ErrOverlap, "output x overlaps input a"},
		{Call{Op: op.Solve, Inputs: inputs(a, a), Outputs: outputs(a)}, ErrOverlap, "output x overlaps input a"},
		{Call{Op: op.Solve, Inputs: inputs(a, must(b.Slice(0, 1))), Outputs: outputs(b)}, ErrOverlap, "broadcast"},
		{Call{Op: op.SLogDet, Inputs: inputs(a), Outputs: outputs(numbers, numbers)}, ErrOverlap, "overlaps output sign"},
		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(must(b.View(0, layout(a.Shape(), 1, 2, 1))))}, ErrOverlap, "overlaps itself"},

		{Call{Op: op.Inv, Inputs: inputs(viewOfClosed)}, ErrClosed, "input a: the batch is closed"},
		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(closed)}, ErrClosed, "output x"},
		{Call{Op: op.Inv, Inputs: inputs(onGPU), Stream: closedStream}, ErrClosed, "stream is closed"},
		{Call{Op: op.Inv, Inputs: inputs(a), Device: &Device{}}, nil, "never opened"},
		{Call{Op: op.Inv, Inputs: inputs(onGPU), Device: host}, ErrDevice, "input a is on cuda:0, but the call runs on cpu"},
		{Call{Op: op.Solve, Inputs: inputs(onGPU, must(b.To(ctx, other)))}, ErrDevice, "mixed devices"},
		{Call{Op: op.Inv, Inputs: inputs(a), Stream: stream}, ErrDevice, "host memory"},
		{Call{Op: op.Inv, Inputs: inputs(onGPU), Stream: stream, Device: other}, ErrDevice, "its stream belongs"},
		{Call{Op: op.Inv, Inputs: inputs(endless), Device: host}, ErrOutOfMemory, "cannot allocate 1.0 PiB"},
		{Call{Op: op.Inv, Inputs: inputs(a), Outputs: outputs(a), Plan: &tile.Plan{Rows: 3, Cols: 7}}, nil, "compiling for f64 of order 2"},
	} {
		c := test.call
		wantError(t, Run(ctx, &c), test.kind, test.text)
		if c.Outputs != test.call.Outputs || c.RanOn != nil {
			t.Errorf("%q: the call was changed", test.text)
		}
	}
	if !bytes.Equal(contents(a), before) {
		t.Error("a refused call wrote to its input")
	}
	if users := onGPU.mem.state.Load(); users != 0 {
		t.Errorf("refused calls left %d users on an array", users)
	}
}

func TestLongBatchesOfPivotsAreChecked(t *testing.T) {
	const count = 400_000
	pivots := must(onHost(array.I32, shape(count, 2, 1)))
	c := Call{Op: op.LUSolve, Device: must(Open("cpu")), Inputs: inputs(diagonals(1), pivots, must(onHost(array.F64, shape(1, 2, 1))))}
	must(Prepare(ctx, &c))
	Elements[int32](pivots.mem.host)[2*count-1] = 2
	wantError(t, Run(ctx, &c), nil, "pivot 1 of matrix 399999")
}

func TestBlocksOfOneMatrixDoNotOverlap(t *testing.T) {
	data := []float64{2, 0, 6, 0, 4, 8, 1, 0, 5, 0, 1, 7}
	a := must(FromBytes(array.F64, Bytes(data), 0, layout(shape(2, 2, 2), 6, 3, 1)))
	b := must(FromBytes(array.F64, Bytes(data), 2, layout(shape(2, 2, 1), 6, 3, 1)))
	ok(t, Run(ctx, &Call{Op: op.Solve, Inputs: inputs(a, b), Outputs: outputs(b)}))
	if want := []float64{2, 0, 3, 0, 4, 2, 1, 0, 5, 0, 1, 7}; !bytes.Equal(Bytes(data), Bytes(want)) {
		t.Errorf("got %v, want %v", data, want)
	}
}

func TestBadArraysAreRefused(t *testing.T) {
	data, s := Bytes(make([]float64, 8)), shape(2, 2, 2)
	for _, test := range []struct {
		first  int
		layout array.Layout
		text   string
	}{
		{1, array.RowMajor(s), "spans elements 1 to 8 of 8"},
		{3, layout(s, -4, 2, 1), "spans elements -1 to 6 of 8"},
		{math.MaxInt, array.RowMajor(s), "out of bounds"},
		{math.MinInt, array.RowMajor(s), "out of bounds"},
		{0, layout(s, math.MaxInt, 2, 1), "overflow"},
		{0, array.RowMajor(shape(-1, 2, 2)), "negative"},
	} {
		_, err := FromBytes(array.F64, data, test.first, test.layout)
		wantError(t, err, ErrShape, test.text)
	}
	_, err := FromBytes(array.F64, data[4:], 0, array.RowMajor(shape(1, 1, 1)))
	wantError(t, err, nil, "misaligned")
	_, err = onHost(array.F64, shape(1<<40, 1<<20, 1<<20))
	wantError(t, err, ErrShape, "overflows")
	_, err = diagonals(2).Slice(1, 3)
	wantError(t, err, ErrShape, "out of range")
}

func TestOpen(t *testing.T) {
	for _, name := range []string{"", "gpu", "cuda:", "cuda:-1", "cuda:x"} {
		_, err := Open(name)
		wantError(t, err, nil, "unknown device")
	}
	_, err := Open("cuda:999")
	wantError(t, err, ErrNoGPU, "no usable GPU: ")

	list := Devices()
	if len(list) < 2 || list[0].Name != "cpu" || list[0].Err != nil || list[0].Threads < 1 {
		t.Fatalf("the devices are %+v", list)
	}
	if _, err := Open(list[1].Name); list[1].Err != nil {
		wantError(t, err, ErrNoGPU, list[1].Err.Error())
	} else {
		ok(t, err)
	}
}
