package foreign

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/race"
)

// The C, Python and Octave programs of bindings/check test the rest, through the library.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func doubles(p unsafe.Pointer, count, rows, cols int) Operand {
	return Operand{p, int32(array.F64), array.RowMajor(array.Shape{Count: count, Rows: rows, Cols: cols})}
}

func TestEveryOptionHasAFlag(t *testing.T) {
	reached := op.OneBased
	for _, f := range AllFlags {
		reached |= f.Option
	}
	for _, o := range slices.Concat(op.All, Operations) {
		if missing := o.Accepts &^ reached; missing != 0 {
			t.Errorf("no flag gives the options %#x of %s", missing, o.Name)
		}
	}
}

func TestEnqueuedCallsNeitherWaitNorAccumulate(t *testing.T) {
	gpu := simulator.New(simulator.Config{Unchecked: true})
	h := must(NewHandle(engine.NewGPU(gpu)))
	addr, value := must(h.Alloc(8)), []float64{4}
	onGPU, onHost := *(*unsafe.Pointer)(unsafe.Pointer(&addr)), unsafe.Pointer(&value[0])
	check(t, h.CopyBytes(t.Context(), onGPU, onHost, 8))
	a := []Operand{doubles(onGPU, 1, 1, 1)}
	invertTwice := func() {
		for _, name := range []string{"inv", "spdinv"} {
			check(t, h.Serve(t.Context(), &Request{Operation: name, Inputs: a}, a, nil))
		}
	}
	invertTwice()
	check(t, h.Wait(t.Context()))

	stream, before := must(gpu.NewStream()), gpu.Stats()
	check(t, h.SetStream(uintptr(stream)))
	invertTwice()
	if after := gpu.Stats(); after.Waits != before.Waits || after.Allocations != before.Allocations {
		t.Errorf("calls on a new stream changed the driver's counts from %+v to %+v", before, after)
	}

	const rounds = 4000
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	start := heap()
	for range rounds {
		invertTwice()
		check(t, gpu.Synchronize(stream)) // as a caller would, behind the handle's back
	}
	if grown := heap() - start; grown > 16*rounds {
		t.Errorf("%d rounds have left %d bytes behind", rounds, grown)
	}

	value[0] = 0
	check(t, errors.Join(h.CopyBytes(t.Context(), onHost, onGPU, 8), h.Free(addr), gpu.DestroyStream(stream), h.Close()))
	if value[0] != 4 {
		t.Errorf("an even number of inversions turned 4 into %v", value[0])
	}
}

func TestAWarmCallAllocatesNothing(t *testing.T) {
	h, data := must(NewHandle(must(engine.Open("cpu")))), []float64{2, 6, 0}
	number := func(i int) Operand { return doubles(unsafe.Pointer(&data[i]), 1, 1, 1) }
	r := Request{Operation: "lstsq", Inputs: []Operand{number(0), number(1)}}
	outputs := []Operand{number(2), {Type: Unwanted}, {Type: Unwanted}}
	allocations := testing.AllocsPerRun(10, func() {
		check(t, Polling(func() (asked, stop bool) { return true, false }, func(ctx context.Context) error {
			return h.Serve(ctx, &r, outputs, nil)
		}))
	})
	if data[2] != 3 || allocations > 0 && !race.Enabled {
		t.Errorf("6/2 is %v, after %v allocations", data[2], allocations)
	}
}

func TestTheCallerPollsWhileOthersWork(t *testing.T) {
	err := Polling(func() (asked, stop bool) { return true, true }, func(ctx context.Context) error {
		return attend(ctx, func() error {
			<-ctx.Done()
			return ctx.Err()
		})
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	check(t, Polling(func() (asked, stop bool) { return true, false }, context.Context.Err))
	if err := attend(t.Context(), func() error { panic("a bug") }); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("a panic became %v", err)
	}
}
