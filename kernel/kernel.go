// Package kernel turns a Go function that describes the work for one item into a kernel, which then runs
// on many items, on the CPU or a GPU. What passes between its steps never reaches the batches' memory, and
// matrices that are made from the item's number or from random numbers need no memory at all.
//
//	nearest, err := kernel.New[float64](func(k *kernel.Builder) {
//		a := kernel.Normal(4, 4, k.IntParam("seed"), k.Index())
//		k.Reduce("least", kernel.Min, kernel.Abs(kernel.Det(a)))
//	})
//	err = nearest.Run(ctx, 1e9, kernel.Args{"seed": 1, "least": least})
//
// The function runs once, in [New]. Its [Value]s stand for numbers that are known only later, so Go's own if and
// for shape the kernel, and [Builder.If], [Builder.For] and [Builder.While] run in it.
//
// Arithmetic and elementary functions follow IEEE, flag nothing, and give the same bits on every device. A dense
// operation that fails flags the item as it would flag a matrix in package manymat, and all that the item
// stores is then NaN.
package kernel

import (
	"context"
	"errors"
	"fmt"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/engine/bridge"
	"github.com/manymat/manymat/internal/fuse"
)

// The limits of a kernel. Dense operations also have those of package manymat.
const (
	// MaxElements is the most elements of one value.
	MaxElements = 1 << 17
	// MaxBatches is the most batches that a kernel reads and writes, together.
	MaxBatches = 12
	// MaxParams is the most parameters.
	MaxParams = 16
)

// Kernel is the work for one item, ready to run. It is safe for concurrent use. It is compiled for a device at its
// first run there, and again only for other layouts or options, so keep it.
type Kernel struct{ recorded *fuse.Kernel }

// New calls describe, and returns the kernel that it has described. All its values have the precision of T.
//
// The first mistake, such as shapes that do not fit, ends describe. The error then begins with the file and the
// line of that mistake, and matches [manymat.ErrShape] or [manymat.ErrType] where those apply.
func New[T manymat.Real](describe func(k *Builder)) (*Kernel, error) {
	if describe == nil {
		return nil, errors.New("kernel: the function is nil")
	}
	precision := array.F64
	if _, single := any(T(0)).(float32); single {
		precision = array.F32
	}
	recorded, err := fuse.Record(precision, func(g *fuse.Graph) { describe(&Builder{g}) })
	if err != nil {
		return nil, fmt.Errorf("kernel: %w", err)
	}
	return &Kernel{recorded}, nil
}

// Args gives each name of a kernel its argument: a [*manymat.Batch] for an input or an output, an int, int64 or
// uint64 for an integer parameter, and one of those or a float32 or float64 for a real one.
type Args map[string]any

// Run runs the kernel on the items 0 to count−1. It takes the options [manymat.On], [manymat.RanOn],
// [manymat.WithStatus] and [manymat.Reproducible], and places the work as an operation of package manymat does.
// A batch that items store to may be one that they read, with the same elements in the same order.
//
// If items are flagged, the error is a [*manymat.BatchError], whose failures name the operation that failed. The
// results of all other items are valid. A kernel that reduces lists only the first 65,536 failures.
//
// A stream takes kernels that neither reduce nor generate right-hand sides, on batches with no gaps within a matrix.
func (k *Kernel) Run(ctx context.Context, count int, args Args, options ...manymat.Option) error {
	if k == nil || k.recorded == nil {
		return errors.New("kernel: the kernel is nil or did not come from New")
	}
	untyped := make(map[string]any, len(args))
	for name, arg := range args {
		untyped[name] = withoutType(arg)
	}
	return bridge.Run(fuse.Name, options, func(c *engine.Call) error {
		err := k.recorded.Run(ctx, c, count, untyped)
		if err == nil || c.RanOn != nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		return fmt.Errorf("kernel: %w", err)
	})
}

func withoutType(arg any) any {
	switch b := arg.(type) {
	case *manymat.Batch[float32]:
		return (*engine.Array)(b)
	case *manymat.Batch[float64]:
		return (*engine.Array)(b)
	case *manymat.Batch[complex64]:
		return (*engine.Array)(b)
	case *manymat.Batch[complex128]:
		return (*engine.Array)(b)
	case *manymat.Batch[int32]:
		return (*engine.Array)(b)
	}
	return arg
}
