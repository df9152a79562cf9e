package main

// #include "guard.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// These fail to compile unless the header agrees with Go.
var (
	_ [C.sizeof_manymat_array]byte = [unsafe.Sizeof(foreign.Operand{})]byte{}
	_ [C.MANYMAT_MAX_INPUTS]byte   = [engine.MaxInputs]byte{}
	_ [C.MANYMAT_MAX_OUTPUTS]byte  = [engine.MaxOutputs]byte{}
	_ [-C.MANYMAT_UNWANTED]byte    = [-foreign.Unwanted]byte{}
)

var patterns = foreign.Registry[engine.Pattern]{Kind: "pattern"}

func operands(name string, first *C.manymat_array, count C.int) ([]foreign.Operand, error) {
	switch {
	case count < 0:
		return nil, engine.Errorf(foreign.ErrArgument, "the number of %s is %d", name, count)
	case first == nil:
		return nil, errNull(name)
	}
	return unsafe.Slice((*foreign.Operand)(unsafe.Pointer(first)), count), nil
}

// text returns a C string without a copy, so it is valid only during the call.
func text(s *C.char) string {
	first, length := (*byte)(unsafe.Pointer(s)), 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(first), length)) != 0 {
		length++
	}
	return unsafe.String(first, length)
}

func newRequest(operation *C.char, o *C.manymat_options, inputs *C.manymat_array, count C.int) (r foreign.Request, err error) {
	if operation == nil {
		return r, errNull("operation")
	}
	r.Operation = text(operation)
	if r.Inputs, err = operands("inputs", inputs, count); err != nil || o == nil {
		return r, err
	}
	r.Flags, r.Lower, r.Upper = foreign.Flags(o.flags), int(o.kl), int(o.ku)
	r.Coefficients = op.Coefficients{
		Alpha: complex(float64(o.alpha[0]), float64(o.alpha[1])), Beta: complex(float64(o.beta[0]), float64(o.beta[1])),
		DDoF: int(o.ddof), Loading: float64(o.loading), Ridge: float64(o.ridge), Cutoff: float64(o.cutoff),
	}
	if r.Flags&(foreign.Packed|foreign.Padded) != 0 {
		r.Orders, err = orders.Find(*(*uintptr)(unsafe.Pointer(&o.orders)))
	} else if r.Operation == op.SparseSolve.Name {
		r.Pattern, err = patterns.Find(*(*uintptr)(unsafe.Pointer(&o.pattern)))
	}
	return r, err
}

//export goRun
func goRun(id C.uintptr_t, operation *C.char, options *C.manymat_options, inputs *C.manymat_array, inputCount C.int,
	outputs *C.manymat_array, outputCount C.int, status *C.int32_t) C.int {
	return serve(id, func(ctx context.Context, h *foreign.Handle) error {
		r, err := newRequest(operation, options, inputs, inputCount)
		if err != nil {
			return err
		}
		results, err := operands("outputs", outputs, outputCount)
		if err != nil {
			return err
		}
		return h.Serve(ctx, &r, results, unsafe.Pointer(status))
	})
}

//export goOutputs
func goOutputs(operation *C.char, options *C.manymat_options, inputs *C.manymat_array, inputCount C.int,
	outputs *C.manymat_array, outputCount *C.int) C.int {
	return answer(func() error {
		r, err := newRequest(operation, options, inputs, inputCount)
		if err != nil {
			return err
		}
		if outputs == nil || outputCount == nil {
			return errNull("outputs or output_count")
		}
		outlines, err := r.Outputs()
		results := unsafe.Slice((*foreign.Operand)(unsafe.Pointer(outputs)), len(outlines))
		clear(engine.Bytes(results)) // Go's collector must not see what they held as pointers.
		for i, o := range outlines {
			results[i].Type, results[i].Layout = int32(o.DType), array.ColumnMajor(o.Shape)
		}
		*outputCount = C.int(len(outlines))
		return err
	})
}

//export goCopy
func goCopy(id C.uintptr_t, dst, src *C.manymat_array) C.int {
	return serve(id, func(ctx context.Context, h *foreign.Handle) error {
		if dst == nil || src == nil {
			return errNull("destination or source")
		}
		return h.Copy(ctx, (*foreign.Operand)(unsafe.Pointer(dst)), (*foreign.Operand)(unsafe.Pointer(src)))
	})
}

//export goPatternCreate
func goPatternCreate(id *C.uintptr_t, n, values C.int64_t, rows, cols *C.int64_t, base C.int) C.int {
	return answer(func() error {
		if id == nil {
			return errNull("pattern")
		}
		switch *id = 0; {
		case values < 0 || values > op.MaxLength:
			return engine.Errorf(engine.ErrShape, "sparsesolve: a pattern cannot have %d values", values)
		case values > 0 && (rows == nil || cols == nil):
			return errNull("rows or cols")
		}
		indices := func(p *C.int64_t) []int64 { return unsafe.Slice((*int64)(p), values) }
		pattern, err := foreign.Analyze(int(n), indices(rows), indices(cols), int(base))
		if err == nil {
			*id = C.uintptr_t(patterns.Add(pattern))
		}
		return err
	})
}

//export goPatternDestroy
func goPatternDestroy(id C.uintptr_t) C.int {
	return answer(func() (err error) {
		if id != 0 {
			_, err = patterns.Remove(uintptr(id))
		}
		return err
	})
}
