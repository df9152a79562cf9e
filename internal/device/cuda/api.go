package cuda

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// function is an entry point of the driver. All take integers and pointers, and return a CUresult.
type function int

const (
	cuInit function = iota
	cuDriverGetVersion
	cuGetErrorName
	cuGetErrorString
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetAttribute
	cuDeviceTotalMem
	cuDevicePrimaryCtxRetain
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuCtxSynchronize
	cuExchangeCaptureMode
	cuMemAlloc
	cuMemFree
	cuMemHostAlloc
	cuMemFreeHost
	cuPointerGetAttribute
	cuPointerGetAttributes
	cuMemcpyAsync
	cuMemsetD8Async
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuFuncGetAttribute
	cuFuncSetAttribute
	cuLaunchKernel
	cuStreamCreate
	cuStreamDestroy
	cuStreamSynchronize
	cuStreamQuery
	cuStreamIsCapturing
	cuEventCreate
	cuEventDestroy
	cuEventRecord
	cuEventQuery
	cuEventElapsedTime
	functionCount
)

// symbols are the names that cuda.h maps the functions to, for the legacy default stream.
var symbols = [functionCount]string{
	cuInit:                   "cuInit",
	cuDriverGetVersion:       "cuDriverGetVersion",
	cuGetErrorName:           "cuGetErrorName",
	cuGetErrorString:         "cuGetErrorString",
	cuDeviceGetCount:         "cuDeviceGetCount",
	cuDeviceGet:              "cuDeviceGet",
	cuDeviceGetName:          "cuDeviceGetName",
	cuDeviceGetAttribute:     "cuDeviceGetAttribute",
	cuDeviceTotalMem:         "cuDeviceTotalMem_v2",
	cuDevicePrimaryCtxRetain: "cuDevicePrimaryCtxRetain",
	cuCtxPushCurrent:         "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:          "cuCtxPopCurrent_v2",
	cuCtxSynchronize:         "cuCtxSynchronize",
	cuExchangeCaptureMode:    "cuThreadExchangeStreamCaptureMode",
	cuMemAlloc:               "cuMemAlloc_v2",
	cuMemFree:                "cuMemFree_v2",
	cuMemHostAlloc:           "cuMemHostAlloc",
	cuMemFreeHost:            "cuMemFreeHost",
	cuPointerGetAttribute:    "cuPointerGetAttribute",
	cuPointerGetAttributes:   "cuPointerGetAttributes",
	cuMemcpyAsync:            "cuMemcpyAsync",
	cuMemsetD8Async:          "cuMemsetD8Async",
	cuModuleLoadDataEx:       "cuModuleLoadDataEx",
	cuModuleUnload:           "cuModuleUnload",
	cuModuleGetFunction:      "cuModuleGetFunction",
	cuFuncGetAttribute:       "cuFuncGetAttribute",
	cuFuncSetAttribute:       "cuFuncSetAttribute",
	cuLaunchKernel:           "cuLaunchKernel",
	cuStreamCreate:           "cuStreamCreate",
	cuStreamDestroy:          "cuStreamDestroy_v2",
	cuStreamSynchronize:      "cuStreamSynchronize",
	cuStreamQuery:            "cuStreamQuery",
	cuStreamIsCapturing:      "cuStreamIsCapturing",
	cuEventCreate:            "cuEventCreate",
	cuEventDestroy:           "cuEventDestroy_v2",
	cuEventRecord:            "cuEventRecord",
	cuEventQuery:             "cuEventQuery",
	cuEventElapsedTime:       "cuEventElapsedTime", // Its successor is missing before CUDA 12.8.
}

// Constants of cuda.h.
const (
	errorOutOfMemory    = 2
	errorNotInitialized = 3
	errorNoDevice       = 100
	errorNotReady       = 600
	// The legacy default stream is ordered with one that is being captured.
	errorImplicitCapture = 906

	deviceClockRate           = 13 // kHz
	deviceMultiprocessorCount = 16
	deviceUnifiedAddressing   = 41
	deviceCapabilityMajor     = 75
	deviceCapabilityMinor     = 76
	deviceSingleToDoubleRatio = 87
	deviceOptInSharedBytes    = 97

	funcLocalSizeBytes        = 3
	funcNumRegs               = 4
	funcMaxDynamicSharedBytes = 8

	jitErrorLogBuffer     = 5
	jitErrorLogBufferSize = 6

	pointerMemoryType    = 2
	pointerDeviceOrdinal = 9
	pointerRangeStart    = 11
	pointerRangeSize     = 12
	memoryTypeDevice     = 2

	captureModeRelaxed = 2

	hostAllocPortable  = 1
	hostAllocDeviceMap = 2
)

// Error is a failed call of the driver.
type Error struct {
	Function string
	Code     int    // the CUresult
	Name     string // such as CUDA_ERROR_OUT_OF_MEMORY
	Text     string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%s)", e.Function, e.Text, e.Name) }

// Is makes the driver's code for exhausted memory match ErrOutOfMemory.
func (e *Error) Is(target error) bool { return target == ErrOutOfMemory && e.Code == errorOutOfMemory }

// library is the loaded driver.
type library struct {
	functions [functionCount]uintptr
	version   int
}

// A frame is memory that the driver may read and write during a call. It lives on Go's heap, where
// nothing moves, so its addresses stay valid as integers for as long as the frame is in use.
type frame struct {
	*library
	words [11]uintptr
	// A result goes to the field of its C type.
	handle  uintptr
	number  int32
	float   float32
	pointer *byte
	// popped receives the context that leaves the thread.
	popped uintptr

	kernelArgs   ir.Args
	kernelParams [1]*ir.Args
	jitOptions   [2]int32
	jitValues    [2]uintptr

	attributes [4]int32
	answers    [4]uint64
	answerTo   [4]uintptr
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func (l *library) frame() *frame {
	f := frames.Get().(*frame)
	f.library = l
	return f
}

func (f *frame) release() { frames.Put(f) }

// address returns where a field of a frame, or other memory on the heap, lies.
func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// try returns the CUresult.
func (f *frame) try(fn function, args ...uintptr) int {
	n := copy(f.words[:], args)
	return int(int32(invoke(f.functions[fn], f.words[:n])))
}

func (f *frame) call(fn function, args ...uintptr) error { return f.check(fn, f.try(fn, args...)) }

func (f *frame) check(fn function, code int) error {
	if code == 0 {
		return nil
	}
	return &Error{
		Function: symbols[fn], Code: code,
		Name: f.errorText(cuGetErrorName, code, fmt.Sprintf("code %d", code)),
		Text: f.errorText(cuGetErrorString, code, "unknown error"),
	}
}

func (f *frame) errorText(fn function, code int, otherwise string) string {
	f.pointer = nil
	if f.try(fn, uintptr(code), address(&f.pointer)) != 0 || f.pointer == nil {
		return otherwise
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(f.pointer), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(f.pointer, n))
}
