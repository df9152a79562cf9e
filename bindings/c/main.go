// This is libmanymat, which the Makefile builds as a shared library. Its interface is include/manymat.h, whose
// functions are C: they pass through the guard to the Go functions that this package exports.
package main

// #cgo CFLAGS: -I${SRCDIR}/include -DMANYMAT_BUILD
// #cgo LDFLAGS: -lm -lpthread
// #include "guard.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/engine"
)

func main() {}

// codes has the C code for each kind of error.
var codes = []struct {
	kind error
	code C.int
}{
	{foreign.ErrArgument, C.MANYMAT_ERROR_ARGUMENT},
	{engine.ErrShape, C.MANYMAT_ERROR_SHAPE},
	{engine.ErrType, C.MANYMAT_ERROR_TYPE},
	{engine.ErrOption, C.MANYMAT_ERROR_OPTION},
	{engine.ErrOverlap, C.MANYMAT_ERROR_OVERLAP},
	{engine.ErrDevice, C.MANYMAT_ERROR_DEVICE},
	{engine.ErrClosed, C.MANYMAT_ERROR_HANDLE},
	{engine.ErrNoGPU, C.MANYMAT_ERROR_NO_GPU},
	{engine.ErrOutOfMemory, C.MANYMAT_ERROR_MEMORY},
	{engine.ErrCapture, C.MANYMAT_ERROR_CAPTURE},
}

// answer calls f and returns the code for its error or its panic.
func answer(f func() error) C.int {
	if err := foreign.Catch(f); err != nil {
		return report(err)
	}
	return C.MANYMAT_OK
}

// serve is answer for a call on a handle.
func serve(id C.uintptr_t, f func(context.Context, *foreign.Handle) error) C.int {
	return answer(func() error {
		h, err := findHandle(id)
		if err != nil {
			return err
		}
		return foreign.Polling(h.poll, func(ctx context.Context) error { return f(ctx, h.Handle) })
	})
}

// report leaves the error with the calling thread, and returns its code.
func report(err error) C.int {
	if errors.Is(err, context.Canceled) {
		setOutcome("the call was interrupted", 0)
		return C.MANYMAT_ERROR_INTERRUPTED
	}
	if batch, ok := errors.AsType[*engine.BatchError](err); ok {
		return reportFlagged(batch)
	}
	setOutcome(err.Error(), 0)
	for _, c := range codes {
		if errors.Is(err, c.kind) {
			return c.code
		}
	}
	return C.MANYMAT_ERROR_FAILED
}

func reportFlagged(batch *engine.BatchError) C.int {
	list := setOutcome(batch.Error(), len(batch.Failures))
	if list == nil {
		return report(fmt.Errorf("%w for the list of failures: %s", engine.ErrOutOfMemory, batch.Error()))
	}
	failures := unsafe.Slice(list, len(batch.Failures))
	for i, f := range batch.Failures {
		failures[i] = C.manymat_failure{index: C.int64_t(f.Index), status: C.int32_t(f.Code), step: C.int32_t(f.Step)}
	}
	return C.MANYMAT_FLAGGED
}

func setOutcome(message string, failures int) *C.manymat_failure {
	return C.set_outcome((*C.char)(unsafe.Pointer(unsafe.StringData(message))), C.size_t(len(message)), C.int64_t(failures))
}

// errNull is the error for an argument that must not be NULL.
func errNull(name string) error {
	return engine.Errorf(foreign.ErrArgument, "%s is a null pointer", name)
}
