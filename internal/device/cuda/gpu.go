package cuda

import (
	"fmt"
	"math"
	"runtime"
	"time"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// gpu is the Driver of real hardware. It has no lock: the driver's calls are thread-safe.
type gpu struct {
	*library
	context    uintptr
	properties Properties
	compiler   thread
}

func (g *gpu) Properties() Properties { return g.properties }

// do calls the driver in the GPU's context. A context belongs to a thread, so the goroutine stays on
// its thread meanwhile, and the thread gets back whatever context it had.
func (g *gpu) do(f *frame, fn function, args ...uintptr) error {
	return f.check(g.tryIn(f, fn, args...))
}

// tryIn is do, but returns the function that failed and its CUresult.
func (g *gpu) tryIn(f *frame, fn function, args ...uintptr) (function, int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if code := f.try(cuCtxPushCurrent, g.context); code != 0 {
		return cuCtxPushCurrent, code
	}
	code := f.try(fn, args...)
	if popped := f.try(cuCtxPopCurrent, address(&f.popped)); code == 0 {
		return cuCtxPopCurrent, popped
	}
	return fn, code
}

// command calls a function that returns nothing through its arguments.
func (g *gpu) command(fn function, args ...uintptr) error {
	f := g.frame()
	defer f.release()
	return g.do(f, fn, args...)
}

// create calls a function that returns a handle through its first argument.
func (g *gpu) create(fn function, arg uintptr) (uintptr, error) {
	f := g.frame()
	defer f.release()
	if err := g.do(f, fn, address(&f.handle), arg); err != nil {
		return 0, err
	}
	return f.handle, nil
}

// besideCapture lets the goroutine manage memory and code, until it calls the result, even if a graph is being
// captured. The driver would refuse, and spoil the capture, in case the graph relied on such a call's being repeated.
func (g *gpu) besideCapture() (end func()) {
	runtime.LockOSThread()
	f := g.frame()
	exchange := func() { f.try(cuExchangeCaptureMode, address(&f.number)) } // If it fails, so does the call.
	f.number = captureModeRelaxed
	exchange()
	return func() {
		exchange()
		f.release()
		runtime.UnlockOSThread()
	}
}

func (g *gpu) Alloc(bytes int) (uint64, error) {
	defer g.besideCapture()()
	addr, err := g.create(cuMemAlloc, uintptr(bytes))
	return uint64(addr), err
}

func (g *gpu) Free(addr uint64) error {
	defer g.besideCapture()()
	return g.command(cuMemFree, uintptr(addr))
}

func (g *gpu) AllocPinned(bytes int) ([]byte, uint64, error) {
	f := g.frame()
	defer f.release()
	if err := g.do(f, cuMemHostAlloc, address(&f.pointer), uintptr(bytes), hostAllocPortable|hostAllocDeviceMap); err != nil {
		return nil, 0, err
	}
	host := f.pointer
	f.pointer = nil
	// With unified addressing, the GPU uses the host's pointer.
	return unsafe.Slice(host, bytes), uint64(address(host)), nil
}

func (g *gpu) FreePinned(addr uint64) error { return g.command(cuMemFreeHost, uintptr(addr)) }

// CheckRange asks about single bytes, because allocators may map one range in many pieces.
func (g *gpu) CheckRange(addr uint64, bytes int) error {
	f := g.frame()
	defer f.release()
	for _, at := range [...]uint64{addr, addr + uint64(bytes) - 1} {
		if err := g.do(f, cuPointerGetAttribute, address(&f.number), pointerDeviceOrdinal, uintptr(at)); err != nil {
			return fmt.Errorf("the driver does not know address %#x: %w", at, err)
		}
		if int(f.number) != g.properties.Ordinal {
			return fmt.Errorf("address %#x belongs to cuda:%d", at, f.number)
		}
	}
	return nil
}

// Locate needs no context, and the driver answers with zeros for an address that it does not know.
func (g *gpu) Locate(addr uint64) (Allocation, bool) {
	f := g.frame()
	defer f.release()
	f.attributes = [...]int32{pointerMemoryType, pointerDeviceOrdinal, pointerRangeStart, pointerRangeSize}
	for i := range f.answers {
		f.answers[i], f.answerTo[i] = 0, address(&f.answers[i])
	}
	code := f.try(cuPointerGetAttributes, uintptr(len(f.attributes)), address(&f.attributes), address(&f.answerTo), uintptr(addr))
	kind, ordinal, start, size := f.answers[0], f.answers[1], f.answers[2], f.answers[3]
	return Allocation{int(ordinal), start, start + size}, code == 0 && kind == memoryTypeDevice
}

func (g *gpu) NewStream() (Stream, error) {
	s, err := g.create(cuStreamCreate, 0)
	return Stream(s), err
}

func (g *gpu) DestroyStream(s Stream) error { return g.command(cuStreamDestroy, uintptr(s)) }

func (g *gpu) Launch(s Stream, k *Kernel, args *ir.Args) error {
	blocks := (args.Count + int64(k.Items) - 1) / int64(k.Items)
	if blocks < 1 || blocks > math.MaxInt32 {
		return fmt.Errorf("a launch cannot have %d blocks", blocks)
	}
	f := g.frame()
	defer f.release()
	f.kernelArgs, f.kernelParams[0] = *args, &f.kernelArgs // The driver copies them before it returns.
	const extra = 0
	return g.do(f, cuLaunchKernel, k.Function, uintptr(blocks), 1, 1, uintptr(k.Lanes), 1, 1,
		uintptr(k.dynamicSharedBytes), uintptr(s), address(&f.kernelParams), extra)
}

func (g *gpu) Copy(s Stream, dst, src uint64, bytes int) error {
	return g.command(cuMemcpyAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

func (g *gpu) Zero(s Stream, addr uint64, bytes int) error {
	return g.command(cuMemsetD8Async, uintptr(addr), 0, uintptr(bytes), uintptr(s))
}

func (g *gpu) Synchronize(s Stream) error { return g.command(cuStreamSynchronize, uintptr(s)) }

func (g *gpu) Idle(s Stream) (bool, error) { return g.query(cuStreamQuery, uintptr(s)) }

func (g *gpu) Capturing(s Stream) (bool, error) {
	f := g.frame()
	defer f.release()
	fn, code := g.tryIn(f, cuStreamIsCapturing, uintptr(s), address(&f.number))
	if code == errorImplicitCapture {
		return true, nil
	}
	return code == 0 && f.number != 0, f.check(fn, code)
}

func (g *gpu) SynchronizeAll() error { return g.command(cuCtxSynchronize) }

func (g *gpu) NewEvent() (Event, error) {
	e, err := g.create(cuEventCreate, 0)
	return Event(e), err
}

func (g *gpu) DestroyEvent(e Event) error { return g.command(cuEventDestroy, uintptr(e)) }

func (g *gpu) Record(s Stream, e Event) error {
	return g.command(cuEventRecord, uintptr(e), uintptr(s))
}

func (g *gpu) Reached(e Event) (bool, error) { return g.query(cuEventQuery, uintptr(e)) }

// query calls a function that answers no with errorNotReady.
func (g *gpu) query(fn function, handle uintptr) (bool, error) {
	f := g.frame()
	defer f.release()
	fn, code := g.tryIn(f, fn, handle)
	if code == errorNotReady {
		return false, nil
	}
	return code == 0, f.check(fn, code)
}

func (g *gpu) Elapsed(start, end Event) (time.Duration, error) {
	f := g.frame()
	defer f.release()
	if err := g.do(f, cuEventElapsedTime, address(&f.float), uintptr(start), uintptr(end)); err != nil {
		return 0, err
	}
	return time.Duration(float64(f.float) * float64(time.Millisecond)), nil
}
