package main

// #include <stdlib.h>
// #include "guard.h"
import "C"

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/engine"
)

// handle is what a manymat_handle stands for.
type handle struct {
	*foreign.Handle
	interrupt atomic.Pointer[interrupt]
	poll      foreign.Poll // ask, bound once so that calls do not allocate
}

type interrupt struct {
	function C.interrupt_function
	data     C.uintptr_t
}

var (
	handles = foreign.Registry[handle]{Kind: "handle"}
	builtIn = sync.OnceValues(func() (*handle, error) { return newHandle("auto") })
	// open is replaced in a build for tests.
	open = engine.Open
)

func newHandle(name string) (*handle, error) {
	d, err := open(name)
	if err != nil && !errors.Is(err, engine.ErrNoGPU) {
		return nil, engine.Errorf(foreign.ErrArgument, "%v", err)
	} else if err != nil {
		return nil, err
	}
	h := new(handle)
	h.interrupt.Store(new(interrupt))
	h.poll = h.ask
	h.Handle, err = foreign.NewHandle(d)
	return h, err
}

func findHandle(id C.uintptr_t) (*handle, error) {
	if id == 0 {
		return builtIn()
	}
	return handles.Find(uintptr(id))
}

func (h *handle) ask() (asked, stop bool) {
	i := h.interrupt.Load()
	result := C.guard_poll(i.function, i.data)
	return result >= 0, result > 0
}

// change is serve for a function that changes a setting.
func change(id C.uintptr_t, f func(*handle) error) C.int {
	return answer(func() error {
		if id == 0 {
			return engine.Errorf(foreign.ErrArgument, "the settings of the built-in handle cannot be changed: create one")
		}
		h, err := findHandle(id)
		if err != nil {
			return err
		}
		return f(h)
	})
}

//export goCreate
func goCreate(id *C.uintptr_t, device *C.char) C.int {
	return answer(func() error {
		if id == nil {
			return errNull("handle")
		}
		if *id = 0; device == nil {
			return errNull("device")
		}
		h, err := newHandle(C.GoString(device))
		if err == nil {
			*id = C.uintptr_t(handles.Add(h))
		}
		return err
	})
}

//export goDestroy
func goDestroy(id C.uintptr_t) C.int {
	return answer(func() error {
		if id == 0 {
			return nil
		}
		h, err := handles.Remove(uintptr(id))
		if err != nil {
			return err
		}
		return h.Close()
	})
}

//export goGetGPU
func goGetGPU(id C.uintptr_t, gpu *C.int) C.int {
	return serve(id, func(_ context.Context, h *foreign.Handle) error {
		if gpu == nil {
			return errNull("gpu")
		}
		if *gpu = -1; h.Device().IsGPU() {
			*gpu = C.int(h.Device().Info().GPU.Ordinal)
		}
		return nil
	})
}

//export goSetStream
func goSetStream(id, stream C.uintptr_t) C.int {
	return change(id, func(h *handle) error { return h.SetStream(uintptr(stream)) })
}

//export goSetThreads
func goSetThreads(id C.uintptr_t, threads C.int) C.int {
	return change(id, func(h *handle) error { return h.SetThreads(int(threads)) })
}

//export goSetInterrupt
func goSetInterrupt(id C.uintptr_t, function C.interrupt_function, data C.uintptr_t) C.int {
	return change(id, func(h *handle) error {
		h.interrupt.Store(&interrupt{function, data})
		return nil
	})
}

//export goSynchronize
func goSynchronize(id C.uintptr_t) C.int {
	return serve(id, func(ctx context.Context, h *foreign.Handle) error { return h.Wait(ctx) })
}

//export goMalloc
func goMalloc(id C.uintptr_t, pointer *C.uintptr_t, bytes C.size_t) C.int {
	return serve(id, func(_ context.Context, h *foreign.Handle) error {
		if pointer == nil {
			return errNull("pointer")
		}
		if h.Device().IsGPU() {
			addr, err := h.Alloc(uint64(bytes))
			*pointer = C.uintptr_t(addr)
			return err
		}
		// Unlike C.malloc, this does not end the process when it fails.
		if *pointer = C.uintptr_t(uintptr(C.realloc(nil, max(bytes, 1)))); *pointer == 0 {
			return engine.Errorf(engine.ErrOutOfMemory, "out of memory: cannot allocate %d bytes on the host", bytes)
		}
		return nil
	})
}

//export goFree
func goFree(id C.uintptr_t, pointer unsafe.Pointer) C.int {
	return serve(id, func(_ context.Context, h *foreign.Handle) error {
		if pointer != nil && h.Device().IsGPU() {
			return h.Free(uint64(uintptr(pointer)))
		}
		C.free(pointer)
		return nil
	})
}

//export goMemcpy
func goMemcpy(id C.uintptr_t, dst, src unsafe.Pointer, bytes C.size_t) C.int {
	return serve(id, func(ctx context.Context, h *foreign.Handle) error {
		return h.CopyBytes(ctx, dst, src, uint64(bytes))
	})
}
