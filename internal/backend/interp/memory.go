package interp

import (
	"encoding/binary"
	"sync"

	"github.com/manymat/manymat/internal/ir"
)

var native = binary.NativeEndian

// atomics makes AtomicAdd atomic among launches that run at once, whatever the alignment of their memory.
var atomics sync.Mutex

func load(m *machine, s *step) {
	a := s.in.Mem
	memory, lanes := m.locate(a)
	if m.checked {
		m.checkScratch(a, lanes, false)
	}
	at := m.addresses
	for i, v := range a.Values {
		if len(lanes) < m.lanes {
			clear(vector[uint64](m, v))
		}
		offset := int64(i * a.Elem.Size())
		switch {
		case a.Elem.Size() == 8:
			d := vector[uint64](m, v)
			for _, l := range lanes {
				d[l] = native.Uint64(memory[at[l]+offset:])
			}
		case m.typeOf(v) == ir.I64:
			d := vector[int64](m, v)
			for _, l := range lanes {
				d[l] = int64(int32(native.Uint32(memory[at[l]+offset:])))
			}
		default:
			d := vector[uint32](m, v)
			for _, l := range lanes {
				d[l] = native.Uint32(memory[at[l]+offset:])
			}
		}
	}
}

func store(m *machine, s *step) {
	a := s.in.Mem
	memory, lanes := m.locate(a)
	at := m.addresses
	for i, v := range a.Values {
		offset := int64(i * a.Elem.Size())
		switch {
		case a.Elem.Size() == 8:
			x := vector[uint64](m, v)
			for _, l := range lanes {
				native.PutUint64(memory[at[l]+offset:], x[l])
			}
		case m.typeOf(v) == ir.I64:
			x := vector[uint64](m, v)
			for _, l := range lanes {
				native.PutUint32(memory[at[l]+offset:], uint32(x[l]))
			}
		default:
			x := vector[uint32](m, v)
			for _, l := range lanes {
				native.PutUint32(memory[at[l]+offset:], x[l])
			}
		}
	}
	if m.checked {
		m.checkScratch(a, lanes, true)
		m.checkAgreement(a, lanes)
	}
}

// atomicAdd serves the lanes in order. Other back ends may take any order.
func atomicAdd(m *machine, s *step) {
	memory, lanes := m.locate(s.in.Mem)
	old, x := vector[uint64](m, s.dst), vector[uint64](m, s.in.Mem.Values[0])
	clear(old)
	atomics.Lock()
	defer atomics.Unlock()
	for _, l := range lanes {
		cell := memory[m.addresses[l]:]
		old[l] = native.Uint64(cell)
		native.PutUint64(cell, old[l]+x[l])
	}
}

// locate returns the memory of an access and the lanes that touch it, and sets their addresses.
// If the access is not valid, the launch fails and there are no lanes.
func (m *machine) locate(a *ir.Access) (memory []byte, lanes []int32) {
	size, at := int64(a.Elem.Size()), m.addresses
	start := int64(a.Const) * size
	if a.Offset != ir.None {
		start += m.integerAt(a.Offset, 0) * size
	}
	switch a.Space {
	case ir.Global:
		buffer := m.args.Buffers[a.Buffer]
		memory = m.global[a.Buffer]
		if m.program.Indirect.Has(a.Buffer) {
			m.follow(a, start, func(item int64) int64 { return m.starts[a.Buffer][item] })
			break
		}
		if list := m.program.Listings[a.Buffer].List; list != 0 {
			m.follow(a, start+int64(buffer.Addr), func(item int64) int64 { return m.entry(list, item) * buffer.Stride })
			break
		}
		fill(at, start+int64(buffer.Addr)+m.first*buffer.Stride)
		m.addTerm(a.Item, buffer.Stride)
	case ir.Shared:
		memory = m.shared
		fill(at, start)
	case ir.Private:
		memory = m.private[:m.program.PrivateBytes]
		fill(at, start)
	}
	m.addTerm(a.Index, size)

	lanes = m.lanesOf(a.Mask)
	if m.checked {
		m.checkPromises(a, lanes)
	}
	run := size * int64(len(a.Values))
	last := int64(len(memory)) - run
	for _, l := range lanes {
		if at[l] < 0 || at[l] > last {
			m.fail(int(l), "%d bytes at %d are outside the %d bytes of %s", run, at[l], len(memory), describe(a))
			return nil, nil
		}
	}
	if a.Space == ir.Private {
		for l := range at {
			at[l] += int64(l * len(memory))
		}
		memory = m.private
	}
	return memory, lanes
}

// follow sets the addresses to the given bytes after where the lanes' items start.
func (m *machine) follow(a *ir.Access, bytes int64, start func(item int64) int64) {
	fill(m.addresses, 0)
	m.addTerm(a.Item, 1)
	for l, item := range m.addresses {
		m.addresses[l] = start(m.first+min(max(item, 0), m.live-1)) + bytes
	}
}

// entry returns what a list has for an item.
func (m *machine) entry(list uint8, item int64) int64 {
	memory, at := m.global[list], int64(m.args.Buffers[list].Addr)+8*item
	if at < 0 || at+8 > int64(len(memory)) {
		m.fail(0, "the list in buffer %d has no entry for item %d", list, item)
		return 0
	}
	return int64(native.Uint64(memory[at:]))
}

// addTerm adds v·scale to the addresses.
func (m *machine) addTerm(v ir.Value, scale int64) {
	switch m.typeOf(v) {
	case ir.I32:
		addScaled(m.addresses, vector[int32](m, v), scale)
	case ir.I64:
		addScaled(m.addresses, vector[int64](m, v), scale)
	}
}

func addScaled[T integer](sum []int64, term []T, scale int64) {
	for i, x := range term[:len(sum)] {
		sum[i] += int64(x) * scale
	}
}

// lanesOf lists the active lanes in which mask, unless it is None, holds.
func (m *machine) lanesOf(mask ir.Value) []int32 {
	active := m.active()
	holds := active.on
	if mask != ir.None {
		holds = vector[bool](m, mask)
	} else if active.all {
		return m.everyLane
	}
	lanes := m.touching[:0]
	for l, on := range active.on {
		if on && holds[l] {
			lanes = append(lanes, int32(l))
		}
	}
	return lanes
}
