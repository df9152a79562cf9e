package lapack

import (
	"math/bits"
	"slices"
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
	lanes    int
	count    int // of the operands
	indirect ir.BufferSet
	dtype    array.DType
	first    bool // as in tile.Rider
	operands [tile.MaxDirectOperands]struct {
		dtype    array.DType
		adjacent bool
	}
}

// program is a kernel in both of its forms.
type program struct {
	alone engine.Program
	rider tile.Rider
}

// programs holds all that were used. No size is part of a key, so they are few.
var programs = struct {
	sync.RWMutex
	byKey map[programKey]*program
}{byKey: map[programKey]*program{}}

func (key programKey) program() *program {
	programs.RLock()
	p := programs.byKey[key]
	programs.RUnlock()
	if p != nil {
		return p
	}
	programs.Lock()
	defer programs.Unlock()
	if programs.byKey[key] == nil {
		programs.byKey[key] = &program{
			engine.Program{Op: op.Operation{Name: "lapack"}, Generate: key.generate},
			tile.Rider{Write: key.write, Indirect: key.indirect, First: key.first},
		}
	}
	return programs.byKey[key]
}

func (key programKey) generate(t tile.Target, _ tile.Report) (*ir.Program, error) {
	return tile.GenerateDirect("lapack_"+key.dtype.String(), key.dtype, t, key.lanes, key.indirect, key.write)
}

func (key programKey) write(k *tile.Kernel) {
	operands := make([]tile.Operand, key.count)
	for i := range operands {
		operands[i] = k.Direct(i, key.operands[i].dtype, key.operands[i].adjacent)
	}
	key.kernel.write(k, operands)
}

// A pass is what a kernel does to each member of a batch.
type pass struct {
	// sizes are the kernel's Lengths.
	sizes [tile.DirectLengths]int
	// width is how many lanes it can keep busy, and elements how many it visits.
	width, elements int
}

// over returns the pass that visits each element of a matrix once, whose rows and columns are its first sizes.
func over(a *engine.Array, third int) pass {
	s := a.Shape()
	return pass{[...]int{s.Rows, s.Cols, third}, s.Rows, s.Rows * s.Cols}
}

// shortBatch is the most matrices for which a GPU spends longer on launches than on the work.
const shortBatch = 4096

// isTiny reports whether a routine's solutions should come from a direct kernel, which takes the given steps one after
// another. For more of them, or a longer batch, the library's own solvers are worth their further launches.
func (c *Call) isTiny(steps, mostOnGPU int) bool {
	const mostSteps, mostOnHost = 32, 16
	onGPU := slices.ContainsFunc(c.operands, (*operand).isOnGPU)
	return steps <= mostSteps && (c.count <= mostOnHost || onGPU && c.count <= mostOnGPU)
}

// A moment says when a kernel runs. Before and after refer to the next operation, with which it shares a launch if
// it can. An operation takes one such kernel, which must be right for any number of lanes.
type moment int

const (
	now moment = iota
	before
	after
)

// launch runs or enqueues a kernel on the members of the first array.
func (c *Call) launch(when moment, k kernel, p pass, arrays ...*engine.Array) {
	if c.err != nil {
		return
	}
	if when == before && c.stream == nil { // An operation checks the host's pivots before its rider runs.
		when = now
	}
	const mostLanes = 512
	key := programKey{kernel: k, dtype: c.dtype, first: when == before, count: len(arrays)}
	if c.stream != nil {
		key.lanes = min(1<<bits.Len(uint(max(p.width, 1)-1)), mostLanes)
	}
	c.launched = true
	l := &c.direct
	if when != now {
		l = &c.rider.Launch
	}
	*l = engine.Launch{Count: arrays[0].Shape().Count, Work: engine.Work{Real: c.dtype.Real(), Bytes: float64(4 * p.elements * c.dtype.Size())}}
	for i, a := range arrays {
		layout, strides := a.Layout(), l.Params[tile.DirectStridesParam+2*i:]
		key.operands[i].dtype, key.operands[i].adjacent = a.DType(), layout.Row == 1
		if a.IsIndirect() {
			key.indirect |= 1 << (tile.FreeBuffer + i)
		}
		l.Buffers[tile.FreeBuffer+i] = engine.Buffer{Array: a, Stride: a.BatchBytes()}
		strides[0], strides[1] = int64(layout.Row), int64(layout.Col)
	}
	for i, size := range p.sizes {
		l.Params[tile.FreeParam+i] = int64(size)
	}
	forms := key.program()
	switch l.Program = &forms.alone; {
	case when != now:
		c.rider.Code = &forms.rider
	case c.stream != nil:
		c.fail(c.stream.Launch(c.ctx, l, nil))
	default:
		c.fail(c.device.Launch(c.ctx, l, nil))
	}
}
