package kernel_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/kernel"
)

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %q, but should be of the kind %v and say %q", err, kind, text)
	}
}

// TestMistakesNameTheirLine has each mistake on the first line of its function.
func TestMistakesNameTheirLine(t *testing.T) {
	type builder = *kernel.Builder
	var foreign kernel.Value
	var closed builder
	build(t, array.F32, func(k builder) { closed, foreign = k, k.Const(1); k.Store("x", foreign) })
	imaginary := func(k builder) kernel.Value { return kernel.Complex(k.Const(0), k.Const(1)) }
	ignore := func(kernel.Solution) {}
	repeat := func(n int, f func(name string)) {
		for i := range n {
			f(fmt.Sprint(i))
		}
	}
	shape, element := manymat.ErrShape, manymat.ErrType
	for _, c := range []struct {
		describe func(k builder)
		kind     error
		text     string
	}{
		{func(k builder) { k.Zeros(2, 3).Add(k.Zeros(3, 3)) }, shape, "Add of 2×3 and 3×3"},
		{func(k builder) { k.Zeros(2, 3).MatMul(k.Zeros(2, 3)) }, shape, "b needs 3 rows"},
		{func(k builder) { kernel.Inv(k.Zeros(2, 3)) }, shape, "inv: a is not square"},
		{func(k builder) { kernel.Eigh(k.Identity(129)) }, shape, "the largest supported is 128"},
		{func(k builder) { kernel.Solve(k.Identity(2), k.Zeros(3, 1)) }, shape, "solve: b is 3×1, but must be 2×1"},
		{func(k builder) { kernel.CovInv(k.Zeros(3, 3)) }, shape, "too few samples"},
		{func(k builder) { kernel.LUSolve(k.Const(1), imaginary(k), k.Const(1)) }, element, "pivots must be real"},
		{func(k builder) { k.Input("a", 0, 1) }, shape, "at least one row"},
		{func(k builder) { kernel.Normal(1<<31-1, 1<<31-1, k.Index()) }, shape, "too large"},
		{func(k builder) { k.Range(kernel.MaxElements + 1) }, shape, "too large"},
		{func(k builder) { k.Range(1000).Add(k.Range(1000).T()) }, shape, "1000×1000 is too large"},
		{func(k builder) { repeat(17, func(string) { k.Zeros(128, 1024).Neg() }) }, shape, "elements together"},
		{func(k builder) { repeat(30000, func(string) { k.Const(1) }) }, shape, "more than 20000 steps"},
		{func(k builder) { repeat(kernel.MaxBatches+1, func(name string) { k.Input(name, 1, 1) }) }, shape, `"12" is one batch too many`},
		{func(k builder) { repeat(kernel.MaxParams+1, func(name string) { k.Param(name) }) }, shape, `"16" is one parameter too many`},
		{func(k builder) { k.Zeros(2, 2).At(2, 0) }, shape, "out of range for 2×2"},
		{func(k builder) { kernel.HStack(k.Zeros(2, 2), k.Const(1)) }, shape, "equally many rows"},
		{func(k builder) { kernel.VStack(k.Zeros(2, 2), k.Const(1)) }, shape, "equally many columns"},
		{func(builder) { kernel.VStack() }, shape, "at least one value"},
		{func(k builder) { kernel.Matrix(2, 2, k.Const(1)) }, shape, "needs 4 elements, not 1"},
		{func(k builder) { kernel.Matrix(1, 1, k.Range(2)) }, shape, "must be a scalar"},
		{func(k builder) { k.If(k.Range(2), func() {}) }, shape, "a condition must be a scalar"},
		{func(k builder) { k.Var(k.Range(2)).Set(k.Range(3)) }, shape, "cannot take a value of 3×1"},
		{func(k builder) { k.Var(k.Const(1)).Set(imaginary(k)) }, element, "a real variable"},
		{func(k builder) { kernel.Floor(imaginary(k)) }, element, "Floor takes only real values"},
		{func(k builder) { kernel.Select(imaginary(k), k.Const(1), k.Const(1)) }, element, "must be real"},
		{func(k builder) { k.Reduce("x", kernel.Max, imaginary(k)) }, element, "only reduction of complex"},
		{func(k builder) { k.Const(1).Reduce(9) }, manymat.ErrOption, "unknown reduction"},
		{func(k builder) { k.Const(1e39) }, element, "too large for f32"},
		{func(k builder) { k.Index().DivMod(0) }, nil, "positive divisor"},
		{func(k builder) { k.While(-1, nil, nil) }, nil, "the limit of While"},
		{func(k builder) { k.Store("a", k.Param("a")) }, nil, `"a" is taken, at errors_test.go:`},
		{func(k builder) { k.If(k.Const(1), func() { k.Store("x", k.Const(1)) }) }, nil, "in a branch or a loop"},
		{func(k builder) { var x kernel.Value; k.Try(func() { x = k.Const(1) }); x.Neg() }, nil, "outside the branch"},
		{func(k builder) { k.Store("x", kernel.Value{}) }, nil, "never initialised"},
		{func(builder) { kernel.Variable{}.Get() }, nil, "never initialised"},
		{func(k builder) { k.Const(1).Add(foreign) }, nil, "another kernel"},
		{func(builder) { closed.Index() }, nil, "only within its function"},
		{func(k builder) { k.SolveEach(k.Const(1), k.Index(), kernel.Int.Real, ignore) }, nil, "the same for all items"},
		{func(k builder) { k.SolveEach(k.Identity(2), k.Int(1), kernel.Int.Real, ignore) }, shape, "must be 2×1"},
	} {
		f := runtime.FuncForPC(reflect.ValueOf(c.describe).Pointer())
		_, line := f.FileLine(f.Entry())
		_, err := kernel.New[float32](c.describe)
		wantError(t, err, c.kind, fmt.Sprintf("kernel: errors_test.go:%d: ", line))
		wantError(t, err, c.kind, c.text)
	}
	_, err := kernel.New[float64](func(k builder) { k.Input("a", 1, 1) })
	wantError(t, err, nil, "no result")
	_, err = kernel.New[float64](func(k builder) {
		repeat(2, func(string) { k.SolveEach(k.Const(1), k.Int(1), kernel.Int.Real, ignore) })
	})
	wantError(t, err, nil, "only once")
}

func TestBadArguments(t *testing.T) {
	_, _, line, _ := runtime.Caller(0)
	k := build(t, array.F32, func(k *kernel.Builder) {
		a := k.Input("a", 2, 2)
		k.Store("x", a.Mul(k.Param("scale")))
		k.Reduce("sum", kernel.Sum, a.Add(k.IntParam("shift").Real()))
	})
	gpu, _ := simulated(simulator.Config{})
	a, closed := newBatch(array.F32, 3, 2, 2), newBatch(array.F32, 3, 2, 2)
	ok(t, closed.Close())
	stream := must(devices[0].NewStream())
	defer func() { ok(t, stream.Close()) }()
	good := kernel.Args{"a": a.arg(), "x": newBatch(array.F32, 3, 2, 2).arg(), "sum": newBatch(array.F32, 1, 2, 2).arg(), "scale": 1, "shift": 1}
	ok(t, k.Run(ctx, 3, good))
	for _, c := range []struct {
		name   string
		arg    any
		option manymat.Option
		kind   error
		text   string
	}{
		{name: "b", arg: 1, text: `no batch or parameter named "b"`},
		{name: "a", text: fmt.Sprintf(`kernel: errors_test.go:%d: batch "a" is missing`, line+2)},
		{name: "a", arg: newBatch(array.F32, 2, 2, 2).arg(), kind: manymat.ErrShape, text: "has shape 2×2×2, but must have 3×2×2"},
		{name: "x", arg: newBatch(array.F32, 1, 2, 2).arg(), kind: manymat.ErrShape, text: "must have 3×2×2"},
		{name: "a", arg: newBatch(array.F64, 3, 2, 2).arg(), kind: manymat.ErrType, text: "has type f64, but must have f32"},
		{name: "a", arg: []float32{1}, kind: manymat.ErrType, text: "must be a *manymat.Batch, not []float32"},
		{name: "a", arg: (*manymat.Batch[float32])(nil), text: "the batch is nil"},
		{name: "a", arg: closed.arg(), kind: manymat.ErrClosed, text: "closed"},
		{name: "x", arg: batch{a.Transposed()}.arg(), kind: manymat.ErrOverlap, text: `overlaps "a"`},
		{name: "sum", arg: batch{must(a.Slice(0, 1))}.arg(), kind: manymat.ErrOverlap, text: `overlaps "a"`},
		{name: "x", arg: batch{must(a.View(0, array.Layout{Shape: a.Shape()}))}.arg(), kind: manymat.ErrOverlap, text: "overlaps itself"},
		{name: "scale", text: `parameter "scale" is missing`},
		{name: "scale", arg: "1", kind: manymat.ErrType, text: "must be a number"},
		{name: "scale", arg: 1e39, kind: manymat.ErrType, text: "too large for f32"},
		{name: "shift", arg: 1.0, kind: manymat.ErrType, text: "must be an int"},
		{name: "a", arg: a.on(device{Device: gpu}).arg(), option: manymat.On(devices[0].Device), kind: manymat.ErrDevice, text: "mixed devices"},
		{option: manymat.Upper(), kind: manymat.ErrOption, text: "only On"},
		{option: manymat.On(stream), kind: manymat.ErrOption, text: "cannot run on a stream"},
		{option: manymat.WithStatus(must(manymat.New[int32](nil, 2, 1, 1))), kind: manymat.ErrShape, text: "the status has shape"},
	} {
		args := maps.Clone(good)
		if c.name != "" {
			args[c.name] = c.arg
		}
		wantError(t, k.Run(ctx, 3, args, c.option), c.kind, c.text)
	}
	wantError(t, k.Run(ctx, -1, good), manymat.ErrShape, "the number of items")
	wantError(t, new(kernel.Kernel).Run(ctx, 1, nil), nil, "did not come from New")

	onGPU := must(gpu.NewStream())
	defer func() { ok(t, onGPU.Close()) }()
	x := scalars(array.F64, 1).arg()
	wantError(t, scaledInverse(t).Run(ctx, 1, kernel.Args{"a": x, "x": x, "scale": 1}, manymat.On(onGPU)), manymat.ErrDevice, `needs "a" in that device's memory`)
}
