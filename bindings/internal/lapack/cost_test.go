package lapack

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/race"
)

// The tests of what a call asks of the driver and of Go's heap.

// onGPU returns a batch of one identity matrix of order n, and the same as a table.
func onGPU(t *testing.T, h *foreign.Handle, n int) (strided, table Batch) {
	matrix := make([]float64, n*n)
	for i := range n {
		matrix[i*n+i] = 1
	}
	upload := func(data []byte) unsafe.Pointer {
		p := pointerTo(must(h.Alloc(uint64(len(data)))))
		check(t, h.CopyBytes(t.Context(), p, unsafe.Pointer(&data[0]), uint64(len(data))))
		return p
	}
	p := upload(engine.Bytes(matrix))
	return Batch{Data: p, LD: n, Stride: n * n}, Batch{Data: upload(engine.Bytes([]uintptr{uintptr(p)})), LD: n, Pointers: true}
}

func TestSmallCallsAreOneLaunch(t *testing.T) {
	const n = 4
	gpu := simulator.New(simulator.Config{})
	h := must(foreign.NewHandle(engine.NewGPU(gpu)))
	var m, tables [6]Batch
	for i := range m {
		m[i], tables[i] = onGPU(t, h, n)
	}
	info := Info{Data: m[5].Data}
	routines := map[string]func(*Call){
		"gesv":                 func(c *Call) { c.Gesv(n, 1, m[0], m[4], m[1], info) },
		"getrs without pivots": func(c *Call) { c.GetrsBatched('N', n, 1, tables[0], Batch{}, tables[1]) },
		"potrs with one info":  func(c *Call) { c.PotrsBatched('L', n, 1, tables[0], tables[1], info.Data) },
		"gels":                 func(c *Call) { c.Gels('N', n, n-1, 2, tables[0], tables[1], Info{Optional: true}) },
		"geev":                 func(c *Call) { c.GeevReal('V', 'V', n, m[0], m[1], m[2], m[3], m[4], info) },
		"gesvd":                func(c *Call) { c.Gesvd('O', 'S', n, n, m[0], m[1], m[2], m[3], info) },
		"gesvd of all vectors": func(c *Call) { c.Gesvd('A', 'A', n-1, n, m[0], m[1], m[2], m[3], info) },
		"gtsv":                 func(c *Call) { c.Gtsv(n, 1, m[0], m[1], m[2], m[3], info) },
		"gbsv":                 func(c *Call) { c.Gbsv(n, 1, 1, 1, m[0], m[4], m[1], info) },
	}
	for _, name := range slices.Sorted(maps.Keys(routines)) {
		call := func() { check(t, Do(t.Context(), h, name, array.F64, 1, routines[name])) }
		call()
		want := gpu.Stats()
		call()
		if want.Launches++; gpu.Stats() != want {
			t.Errorf("a warm %s leaves %+v, want %+v", name, gpu.Stats(), want)
		}
		// A direct kernel's constants are boxed, and so is what would generate it.
		if allocations := testing.AllocsPerRun(20, call); allocations > 2 && !race.Enabled {
			t.Errorf("a warm %s allocates %v times", name, allocations)
		}
		check(t, h.Wait(t.Context()))
	}
	before := gpu.Stats().DeviceBytes
	if check(t, h.Close()); gpu.Stats().DeviceBytes >= before {
		t.Error("closing the handle did not free its scratch memory")
	}
}

func TestWaitsAreRefusedDuringACapture(t *testing.T) {
	capturing := false
	gpu := simulator.New(simulator.Config{Captures: func(cuda.Stream) bool { return capturing }})
	h := must(foreign.NewHandle(engine.NewGPU(gpu)))
	a, _ := onGPU(t, h, 2)
	onHost := Info{Data: unsafe.Pointer(new(int32))}
	capturing = true
	before := gpu.Stats()
	for what, err := range map[string]error{
		"a routine on the host's arrays": Do(t.Context(), h, "potrf", array.F64, 1, func(c *Call) { c.Potrf('L', 1, at([]float64{1}, 1, 1), onHost) }),
		"a copy to the host":             h.CopyBytes(t.Context(), onHost.Data, a.Data, 4),
		"a wait":                         h.Wait(t.Context()),
		"freeing":                        h.Free(uint64(uintptr(a.Data))),
	} {
		if !errors.Is(err, engine.ErrCapture) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	if gpu.Stats() != before {
		t.Errorf("the refusals leave %+v, want %+v", gpu.Stats(), before)
	}

	// Unlike lstsq, a large gels needs nothing of the host. Nothing waits, so the simulator never runs it.
	const m, n = 1100, 150
	large := func(cols int) Batch { return Batch{Data: pointerTo(must(h.Alloc(uint64(8 * m * cols)))), LD: m} }
	check(t, Do(t.Context(), h, "gels", array.F64, 1, func(c *Call) { c.Gels('N', m, n, 1, large(n), large(1), Info{Data: a.Data}) }))
}
