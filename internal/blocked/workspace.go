package blocked

import (
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// A call's workspace is one copy of its matrix, and vectors. Steps that need more borrow what is idle: an output that is
// yet to be written, or a part of the copy that is done with.

// allowanceFor returns the elements that a step may take besides, to go faster.
func allowanceFor(s op.Size) int { return min(16*(s.M+s.N), s.M*s.N/32) }

// alignment is that of the arrays in a workspace.
const alignment = 256

// New returns row-major matrices in the workspace, whose contents are undefined.
func (m *Machine) New(t array.DType, count, rows, cols int) View {
	v := View{Layout: array.RowMajor(array.Shape{Count: count, Rows: rows, Cols: cols}), DType: t}
	if cols > 1 {
		v.Row = m.pitch(cols*t.Size()) / t.Size()
		v.Batch = rows * v.Row
	}
	bytes := roundUp(count*v.Batch*t.Size(), alignment)
	if m.Target.IsGPU() {
		v.Addr = m.GPU.Reserve(m.top, bytes)
		m.top += bytes
		return v
	}
	v.Host = m.nextBuffer(bytes + alignment)
	v.Addr = -v.address() % alignment
	return v
}

// newLike returns matrices in the workspace that have the shape of v, and run the same way.
func (m *Machine) newLike(v View) View {
	if v.runsDown() {
		return m.New(v.DType, v.Count, v.Cols, v.Rows).T()
	}
	return m.New(v.DType, v.Count, v.Rows, v.Cols)
}

// nextBuffer returns a CPU's buffer of at least the given size. An idle one serves unless it is far too large, and one
// that is a little too small makes way.
func (m *Machine) nextBuffer(bytes int) []byte {
	const slack = 4
	at := slices.IndexFunc(m.buffers[m.top:], func(b []byte) bool { return bytes <= len(b) && len(b) <= slack*bytes })
	if at < 0 {
		idle := slices.DeleteFunc(m.buffers[m.top:], func(b []byte) bool { return len(b) < bytes && bytes <= slack*len(b) || b == nil })
		var buffer []byte
		if !m.Stopped() {
			var err error
			buffer, err = m.CPU.Allocate(bytes)
			m.Stop(err)
		}
		at, m.buffers = len(idle), append(m.buffers[:m.top+len(idle)], buffer)
	}
	idle := m.buffers[m.top:]
	idle[0], idle[at] = idle[at], idle[0]
	m.top++
	return idle[0]
}

// pitch returns the bytes from one row to the next. Rows start with a sector of a GPU's memory, or a line of a CPU's
// cache, and a column does not fall into few of that cache's sets.
func (m *Machine) pitch(rowBytes int) int {
	const sector, line = 32, 64
	if m.Target.IsGPU() {
		return roundUp(rowBytes, sector)
	}
	lines := ceilDiv(rowBytes, line)
	if lines%4 == 0 {
		lines++
	}
	return lines * line
}

// padded returns the first rows of spare memory, with the pitch of New if there are no gaps and enough other rows.
func (m *Machine) padded(spare View, rows int) View {
	if pitch := m.pitch(spare.Cols*spare.DType.Size()) / spare.DType.Size(); spare.Row == spare.Cols && rows*pitch <= spare.Rows*spare.Cols {
		spare.Row = pitch
	}
	return spare.RowRange(0, rows)
}

// Mark returns the state of the workspace, for Release.
func (m *Machine) Mark() int { return m.top }

// Release gives back all that New has returned since the mark.
func (m *Machine) Release(mark int) { m.top = mark }
