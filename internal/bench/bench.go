// Package bench times the public API, and checks what it timed.
package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/workload"
)

// Mode is what a run measures.
type Mode string

// The modes.
const (
	Resident Mode = "resident" // throughput on data in the device's own memory
	Pageable Mode = "pageable" // throughput from ordinary host memory through a GPU and back
	Pinned   Mode = "pinned"   // the same from page-locked memory
	Latency  Mode = "latency"  // a warm call on one matrix; on a GPU, the time to enqueue it
	Compile  Mode = "compile"  // generating and compiling a kernel
)

// Modes lists every mode.
var Modes = []Mode{Resident, Pageable, Pinned, Latency, Compile}

func (m Mode) crossesBus() bool { return m == Pageable || m == Pinned }

// Copy is the floor that memory sets. Only Resident times it.
var Copy = workload.Copy

// Config describes a run, which has a cell for each type, operation and size.
type Config struct {
	// Device is the CPU or a GPU.
	Device *engine.Device
	Mode   Mode
	Ops    []*op.Operation
	DTypes []array.DType
	Sizes  []int
	// Batch, unless 0, replaces the number of matrices that the mode would take, which for an iterative
	// method is as many as take about callLength.
	Batch int
	// Inner, unless 0, replaces the usual inner length of a product, number of samples, or rows of a fit.
	Inner int
	// Lengths, unless empty, replaces Sizes for op.Banded, and Bandwidth, unless 0, is that on each side of a band.
	Lengths   []int
	Bandwidth int
	// Options holds at most op.Reproducible, and op.Uncentered for the calls that take it.
	Options op.Options
}

// Cell is one timing. A solve has one right-hand side.
type Cell struct {
	Op       *op.Operation
	DType    array.DType
	N, Batch int
	size     op.Size
	options  op.Options
	name     string // that it was asked for by
}

func (c Cell) String() string { return fmt.Sprintf("%s %v n=%d", c.name, c.DType, c.N) }

// isLarge reports whether the cell is one for the blocked algorithms.
func (c Cell) isLarge() bool {
	return c.Op != Copy && !c.Op.IsBanded() && c.Op.IsLarge(c.options, c.size)
}

// Result is the outcome for a cell.
type Result struct {
	Cell
	// Seconds is the time of one call or, in the mode Compile, of the compilation.
	Seconds float64
	// Kernel is zero for Copy.
	Kernel engine.KernelInfo
	// Err says that the call failed or that its results were wrong.
	Err error
}

// Check returns an error if the device cannot do what the mode asks.
func (c Config) Check() error {
	if c.Mode.crossesBus() && !c.Device.IsGPU() {
		return fmt.Errorf("the mode %s times transfers, and so needs a GPU", c.Mode)
	}
	for _, cell := range c.cells() {
		if cell.isLarge() && c.Mode == Compile {
			return fmt.Errorf("%v takes many kernels, and the mode %s times single ones: use orders up to %d", cell.Cell, c.Mode, op.MaxOrder)
		}
	}
	return nil
}

// wave is the number of kernels that are compiled ahead. The engine's cache holds that many.
const wave = 256

// Run times the cells and hands each result to report. A cell that fails does not stop the others.
func Run(ctx context.Context, c Config, report func(Result)) error {
	if err := c.Check(); err != nil {
		return err
	}
	r := &runner{Config: c}
	defer r.close()
	for results := range slices.Chunk(c.cells(), wave) {
		if c.Mode != Compile {
			if err := parallel.For(ctx, len(results), func(i int) error { r.compile(ctx, &results[i]); return nil }); err != nil {
				return err
			}
		}
		for _, result := range results {
			if c.Mode == Compile {
				r.compile(ctx, &result)
				result.Seconds = result.Kernel.CompileTime.Seconds()
			} else if result.Err == nil {
				result.Err = r.measure(ctx, &result)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			report(result)
		}
	}
	return nil
}

// cells keeps each type's cells together, so that they can share buffers.
func (c Config) cells() (cells []Result) {
	for _, t := range c.DTypes {
		for _, o := range c.Ops {
			if o.IsBanded() {
				cells = append(cells, c.bandedCells(o, t)...)
				continue
			}
			name := o.Name
			if o == op.QR {
				o = op.QRR // as in the libraries that it is compared with
			}
			for _, n := range c.Sizes {
				size := o.UsualSize(n)
				if o.IsProduct() && c.Inner > 0 {
					size.N = c.Inner
				} else if o.IsFit() && c.Inner > 0 {
					size.M = c.Inner
				}
				if o != Copy || c.Mode == Resident {
					cell := Cell{o, t, n, c.batch(size.M * size.N * t.Size()), size, c.Options & (o.Accepts | op.Reproducible), name}
					cells = append(cells, Result{Cell: cell})
				}
			}
		}
	}
	return cells
}

// The size of the first input, which keeps the data out of the caches.
const (
	bytesPerThread = 16 << 20
	mostOnCPU      = 256 << 20
	mostOnGPU      = 512 << 20
)

func (c Config) batch(matrixBytes int) int {
	switch info := c.Device.Info(); {
	case c.Batch > 0:
		return c.Batch
	case c.Mode == Latency:
		return 1
	case c.Device.IsGPU():
		return max(1, min(mostOnGPU, info.GPU.Memory/8)/matrixBytes)
	default:
		const widestVector = 16
		return max(min(info.Threads*bytesPerThread, mostOnCPU)/matrixBytes/widestVector*widestVector, min(widestVector, mostOnCPU/matrixBytes), 1)
	}
}

// shape returns the element type and the shape of an operand.
func (c Cell) shape(operand op.Operand) (array.DType, array.Shape) {
	rows, cols := operand.Form.Dims(c.size, 0)
	if c.Op.IsBanded() {
		rows, cols = c.bandedDims(operand)
	}
	return operand.Form.DType(c.DType), array.Shape{Count: c.Batch, Rows: rows, Cols: cols}
}

// bytes returns the size of some of a call's operands.
func (c Cell) bytes(operands []op.Operand) (total int) {
	for _, operand := range operands {
		t, shape := c.shape(operand)
		total += shape.Len() * t.Size()
	}
	return total
}

// compile puts the cell's kernel in the engine's cache. Two matrices have the layout of any more.
func (r *runner) compile(ctx context.Context, result *Result) {
	if result.Op == Copy || result.Op.IsBanded() {
		return
	}
	small := result.Cell
	small.Batch = min(small.Batch, 2)
	call := engine.Call{Op: small.Op, Options: small.options, Device: r.Device, Whole: result.Batch}
	for i, in := range small.Op.Inputs {
		if call.Inputs[i], result.Err = r.allocate(small.shape(in)); result.Err != nil {
			return
		}
		defer func() { _ = call.Inputs[i].Close() }()
	}
	result.Kernel, result.Err = engine.Prepare(ctx, &call)
}
