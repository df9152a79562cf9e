package engine

import (
	"runtime"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
)

// TestNewClearsReusedMemory frees large outputs, which are not cleared, so that Go hands their memory out again.
func TestNewClearsReusedMemory(t *testing.T) {
	var host *Device
	shape := array.Shape{Count: parallelBytes, Rows: 1, Cols: 1}
	for _, create := range []func(array.DType, array.Shape) (*Array, error){host.New, host.NewPinned} {
		used, err := host.alloc(array.F32, shape)
		ok(t, err)
		fill(used, 1)
		runtime.GC()
		a, err := create(array.F32, shape)
		if ok(t, err); slices.Max(a.mem.host) != 0 {
			t.Error("a new array is not all zeros")
		}
		fill(a, 1)
		if fill(a, 0); slices.Max(a.mem.host) != 0 {
			t.Error("a cleared array is not all zeros")
		}
	}
}
