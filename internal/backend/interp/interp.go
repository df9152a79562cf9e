// Package interp runs IR programs in Go. It defines the IR, and is the back end for processors
// that have no other.
//
// A block's lanes run in lockstep, a whole vector for each instruction. Arithmetic ignores which
// lanes are active, since nothing can see its results in the others; only assignments to variables
// and memory accesses consult the active lanes.
package interp

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/manymat/manymat/internal/ir"
)

// Kernel is a program that is ready to run. It is safe for concurrent use.
type Kernel struct {
	program  *ir.Program
	checked  bool
	steps    []step  // one for each instruction
	offsets  []int32 // where each value lies in a machine's frame, in bytes
	machines sync.Pool
}

// step is a decoded instruction.
type step struct {
	run          action
	dst, a, b, c ir.Value
	in           *ir.Instr
	// partner is the position of the region's End for If, For and While, and of its start for End.
	partner int
}

type action func(m *machine, s *step)

// Compile prepares a program that has passed ir.Verify.
//
// Any kernel reports accesses outside its memory. A checked one also reports whatever else a back
// end is free to get wrong: an Item that is not live, a load of scratch memory that was never
// written, a broken promise of alignment, a race on shared memory, lanes that store different values
// to one address, and a barrier, vote or shuffle that only part of its scope reaches.
func Compile(p *ir.Program, checked bool) *Kernel {
	k := &Kernel{program: p, checked: checked, steps: make([]step, len(p.Code))}
	var open []int
	depth := 0
	for i := range p.Code {
		in := &p.Code[i]
		s := &k.steps[i]
		*s = step{run: actionOf(p, in), dst: in.Dst, a: in.Args[0], b: in.Args[1], c: in.Args[2], in: in}
		switch {
		case in.Op.Opens():
			open = append(open, i)
			depth = max(depth, len(open))
		case in.Op == ir.While:
			s.partner = open[len(open)-1]
		case in.Op == ir.End:
			s.partner, open = open[len(open)-1], open[:len(open)-1]
			s.run = endOf(p.Code[s.partner].Op)
			k.steps[s.partner].partner = i
		}
	}
	for i := range k.steps {
		if s := &k.steps[i]; s.in.Op == ir.While {
			s.partner = k.steps[s.partner].partner
		}
	}
	slots := k.placeValues()
	k.machines.New = func() any { return newMachine(k, slots, depth) }
	return k
}

// Run runs the blocks of a launch one after another, and stops at the first error. The Addr of
// buffer i is a byte offset into memory[i].
func (k *Kernel) Run(args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
	return k.RunIndirect(args, memory, Starts{})
}

// Starts has, for each indirect buffer, where its items point: at byte offsets into the buffer's memory.
type Starts [ir.MaxBuffers][]int64

// Indirect returns the buffers that need Starts.
func (k *Kernel) Indirect() ir.BufferSet { return k.program.Indirect }

// RunIndirect is Run for a program that has indirect buffers.
func (k *Kernel) RunIndirect(args *ir.Args, memory *[ir.MaxBuffers][]byte, starts Starts) error {
	m := k.machines.Get().(*machine)
	m.args, m.global, m.starts = *args, *memory, starts
	items := int64(k.program.Items)
	for first := int64(0); first < args.Count && m.err == nil; first += items {
		m.runBlock(first, min(items, args.Count-first))
	}
	err := m.err
	m.err, m.global, m.starts = nil, [ir.MaxBuffers][]byte{}, Starts{}
	k.machines.Put(m)
	return err
}

// machine is the state of one block.
type machine struct {
	*Kernel
	lanes       int
	args        ir.Args
	first, live int64
	next        int // the position of the next step
	err         error

	frame unsafe.Pointer // the vectors of all values
	// masks[:depth+1] are the active lanes of the block and of the Ifs and Loops that are running.
	masks []laneSet
	depth int

	global          [ir.MaxBuffers][]byte
	starts          Starts
	shared, private []byte
	addresses       []int64 // of the current access, by lane
	touching        []int32 // the lanes that take part in it
	everyLane       []int32
	watch           *watch // nil unless checked
}

func newMachine(k *Kernel, slots, depth int) *machine {
	p := k.program
	m := &machine{
		Kernel:    k,
		lanes:     p.Lanes,
		frame:     unsafe.Pointer(&make([]uint64, slots*p.Lanes)[0]),
		masks:     make([]laneSet, depth+1),
		shared:    make([]byte, p.SharedBytes),
		private:   make([]byte, p.PrivateBytes*p.Lanes),
		addresses: make([]int64, p.Lanes),
		touching:  make([]int32, p.Lanes),
		everyLane: make([]int32, p.Lanes),
	}
	for i := range m.masks {
		m.masks[i] = laneSet{on: make([]bool, p.Lanes), all: true}
	}
	for lane := range m.lanes {
		m.masks[0].on[lane] = true
		m.everyLane[lane] = int32(lane)
	}
	if k.checked {
		m.watch = newWatch(p)
	}
	return m
}

func (m *machine) runBlock(first, live int64) {
	m.first, m.live, m.depth = first, live, 0
	if m.checked {
		m.watch.reset()
	}
	steps := m.steps
	for m.next = 0; m.next < len(steps) && m.err == nil; {
		s := &steps[m.next]
		m.next++
		s.run(m, s)
	}
}

// fail ends the launch with an error about the current step, unless it has ended already.
func (m *machine) fail(lane int, format string, args ...any) {
	if m.err == nil {
		at := m.next - 1
		m.err = fmt.Errorf("kernel %s: instruction %d (%v), block %d, lane %d: %s", m.program.Name, at,
			m.program.Code[at].Op, m.first/int64(m.program.Items), lane, fmt.Sprintf(format, args...))
	}
}

func (m *machine) typeOf(v ir.Value) ir.Type { return m.program.Values[v].Type }

// vector returns the lanes of v. A mask is a vector of bools.
func vector[T any](m *machine, v ir.Value) []T {
	return unsafe.Slice((*T)(unsafe.Add(m.frame, m.offsets[v])), m.lanes)
}

// integerAt returns one lane of an integer of either width.
func (m *machine) integerAt(v ir.Value, lane int) int64 {
	if m.typeOf(v) == ir.I32 {
		return int64(vector[int32](m, v)[lane])
	}
	return vector[int64](m, v)[lane]
}

// setInteger sets all lanes of an integer of either width.
func (m *machine) setInteger(v ir.Value, x int64) {
	if m.typeOf(v) == ir.I32 {
		fill(vector[int32](m, v), int32(x))
	} else {
		fill(vector[int64](m, v), x)
	}
}

func fill[T any](lanes []T, x T) {
	for i := range lanes {
		lanes[i] = x
	}
}
