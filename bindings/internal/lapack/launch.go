package lapack

import (
	"math/bits"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

// A kernel describes a direct kernel. It is a comparable value, and all its fields are constants of the code.
type kernel interface {
	write(k *tile.Kernel, operands []tile.Operand)
}

// programKey holds all the constants of a kernel's program.
type programKey struct {
	kernel   kernel
	dtype    array.DType
	lanes    int
	indirect ir.BufferSet
	count    int // of the operands
	operands [tile.MaxOperands]struct {
		dtype    array.DType
		adjacent bool
	}
}

// programs maps a programKey to its *engine.Program. No size is part of a key, so they are few.
var programs sync.Map

func (key programKey) program() *engine.Program {
	p, ok := programs.Load(key)
	if !ok {
		p, _ = programs.LoadOrStore(key, &engine.Program{Op: op.Operation{Name: "lapack"}, Generate: key.generate})
	}
	return p.(*engine.Program)
}

func (key programKey) generate(t tile.Target, _ tile.Report) (*ir.Program, error) {
	return tile.GenerateDirect("lapack_"+key.dtype.String(), key.dtype, t, key.lanes, key.indirect, func(k *tile.Kernel) {
		operands := make([]tile.Operand, key.count)
		for i := range operands {
			operands[i] = k.Direct(i, key.operands[i].dtype, key.operands[i].adjacent)
		}
		key.kernel.write(k, operands)
	})
}

// A pass is what a kernel does to each member of a batch.
type pass struct {
	// sizes are the kernel's Lengths.
	sizes [3]int
	// width is how many lanes it can keep busy, and elements how many it visits.
	width, elements int
}

// over returns the pass that visits each element of a matrix once, whose rows and columns are its first sizes.
func over(a *engine.Array, third int) pass {
	s := a.Shape()
	return pass{[...]int{s.Rows, s.Cols, third}, s.Rows, s.Rows * s.Cols}
}

// launch runs or enqueues a kernel on the members of the first array.
func (c *Call) launch(k kernel, p pass, arrays ...*engine.Array) {
	if c.err != nil {
		return
	}
	const mostLanes = 512
	key := programKey{kernel: k, dtype: c.dtype, count: len(arrays)}
	if c.stream != nil {
		key.lanes = min(1<<bits.Len(uint(max(p.width, 1)-1)), mostLanes)
	}
	l := &engine.Launch{Count: arrays[0].Shape().Count, Work: engine.Work{Real: c.dtype.Real(), Bytes: float64(4 * p.elements * c.dtype.Size())}}
	for i, a := range arrays {
		layout := a.Layout()
		key.operands[i].dtype, key.operands[i].adjacent = a.DType(), layout.Row == 1
		if a.IsIndirect() {
			key.indirect |= 1 << i
		}
		l.Buffers[i] = engine.Buffer{Array: a, Stride: a.BatchBytes()}
		l.Params[2*i], l.Params[2*i+1] = int64(layout.Row), int64(layout.Col)
	}
	for i, size := range p.sizes {
		l.Params[tile.FreeParam+i] = int64(size)
	}
	if l.Program = key.program(); c.stream != nil {
		c.fail(c.stream.Launch(c.ctx, l, nil))
	} else {
		c.fail(c.device.Launch(c.ctx, l, nil))
	}
}
