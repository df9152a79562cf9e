// Package blocked has the algorithms for matrices that are too large for a single kernel. They run on the host and
// read like the textbook's: each step names blocks of matrices, and becomes launches on a Machine, which is a CPU or
// a GPU. Few look at the data, so a GPU can be given all the launches of a call at once.
//
// How a matrix is cut depends on its size and type and, unless the machine is reproducible, on the device and the
// length of the batch. It never depends on the layout or the threads, so neither do the results.
package blocked

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Kernel describes a program. It must be comparable, since it is the key under which the code is kept.
type Kernel interface {
	Generate(tile.Target) (*ir.Program, error)
}

// Args is what a launch takes.
type Args struct {
	ir.Args
	// Memory has a CPU's buffers.
	Memory [ir.MaxBuffers][]byte
	// Flops is roughly the work of the launch. It tells how soon a cancellation could be heeded.
	Flops float64
}

// CPU is what a machine needs to run on the host.
type CPU interface {
	Compile(Kernel) (*cpu.Kernel, error)
	Allocate(bytes int) ([]byte, error)
}

// GPU is what a machine needs to run on a stream.
type GPU interface {
	Enqueue(Kernel, *Args) error
	// Reserve returns the address of workspace that starts the given bytes into it.
	Reserve(offset, bytes int) uint64
}

// Config describes a machine. It has either a CPU or a GPU.
type Config struct {
	CPU             CPU
	GPU             GPU
	Host            Host // of a GPU
	Target          tile.Target
	Backend         cpu.Backend
	Threads         int // of a CPU
	Multiprocessors int // of a GPU
	Reproducible    bool
	// Batch is the length of the whole batch, of which a call may have a piece.
	Batch int
}

// Machine launches kernels and hands out workspace. After an error or a cancellation it does nothing more, so
// algorithms need not check for them. It belongs to one goroutine.
type Machine struct {
	Config

	halt *halt
	team *team
	// outcomes has a status.Word for each matrix.
	outcomes View
	// allowance is the elements of workspace, for each matrix, that a step may take to go faster.
	allowance int
	// The workspace is a stack. On a GPU, top counts bytes. On a CPU it counts buffers, which outlive the call.
	top     int
	buffers [][]byte
	scratch []byte
	args    Args
}

// halt is shared by a machine and its threads.
type halt struct {
	ctx context.Context
	err atomic.Pointer[error]
}

// Idle machines keep their buffers. Those of calls stay apart from those of threads, whose buffers are mostly smaller.
var callMachines, threadMachines = sync.Pool{New: newMachine}, sync.Pool{New: newMachine}

func newMachine() any { return new(Machine) }

// NewMachine returns a machine, which must be closed.
func NewMachine(ctx context.Context, c Config) *Machine {
	m := callMachines.Get().(*Machine)
	m.Config, m.halt = c, &halt{ctx: ctx}
	return m
}

// Close returns the error that stopped the machine, if any.
func (m *Machine) Close() (err error) {
	if cause := m.halt.err.Load(); cause != nil {
		err = *cause
	}
	if m.team != nil {
		m.team.dismissed.Store(true)
	}
	m.retire(&callMachines)
	return err
}

func (m *Machine) retire(to *sync.Pool) {
	*m = Machine{buffers: m.buffers, scratch: m.scratch}
	to.Put(m)
}

// Stop stops the machine, unless err is nil.
func (m *Machine) Stop(err error) {
	if err != nil {
		cause := err
		m.halt.err.CompareAndSwap(nil, &cause)
	}
}

// Stopped reports whether there was an error or a cancellation. Views from New may then have no memory.
func (m *Machine) Stopped() bool {
	m.Stop(m.halt.ctx.Err())
	return m.halt.err.Load() != nil
}

// Compile returns a CPU's code, or nil if the machine has stopped.
func (m *Machine) Compile(k Kernel) *cpu.Kernel {
	if m.Stopped() {
		return nil
	}
	code, err := m.CPU.Compile(k)
	m.Stop(err)
	return code
}

// Launch enqueues a kernel on a GPU, or runs it on this goroutine.
func (m *Machine) Launch(k Kernel, a *Args) {
	if m.Target.IsGPU() {
		if a.Count > 0 && !m.Stopped() {
			m.Stop(m.GPU.Enqueue(k, a))
		}
	} else if code := m.Compile(k); code != nil {
		m.Stop(code.Run(&a.Args, &a.Memory))
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }
