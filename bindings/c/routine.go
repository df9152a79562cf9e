package main

// #include "guard.h"
import "C"

import (
	"context"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/bindings/internal/lapack"
	"github.com/manymat/manymat/internal/array"
)

// routine is serve for a LAPACK-style routine, which may have another name for complex types.
func routine(id C.uintptr_t, t C.int, name, complexName string, count int, run func(*lapack.Call)) C.int {
	dtype := array.DType(t)
	if dtype.IsComplex() {
		name = complexName
	}
	return serve(id, func(ctx context.Context, h *foreign.Handle) error { return lapack.Do(ctx, h, name, dtype, count, run) })
}
