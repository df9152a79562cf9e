package blocked

import (
	"slices"
	"unsafe"

	"github.com/manymat/manymat/internal/array"
)

// Host lets a GPU's machine leave rare cases to the CPU.
type Host interface {
	// Transfer waits for all that was enqueued, and copies between the GPU's memory and the host's. In a
	// rehearsal it does nothing.
	Transfer(dst, src View) error
	// Config describes the CPU.
	Config() (Config, error)
}

// onHostWhere calls body for each matrix whose mark, an I32, is not zero. It passes a CPU's machine that has only that
// matrix, and copies of the views, of which the outputs then go back. A GPU has to wait for all its work to learn the marks.
func (m *Machine) onHostWhere(marks View, inputs, outputs []View, body func(h *Machine, mark int32, inputs, outputs []View)) {
	if m.Stopped() {
		return
	}
	if !m.Target.IsGPU() {
		if mark := Elements[int32](marks)[0]; mark != 0 {
			defer m.Release(m.Mark())
			body(m, mark, inputs, outputs)
		}
		return
	}
	var marked []int
	all := make([]int32, marks.Count)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&all[0])), len(all)*array.I32.Size())
	m.Stop(m.Host.Transfer(View{Layout: array.RowMajor(marks.Shape), DType: array.I32, Host: bytes}, marks))
	for k, mark := range all {
		if mark != 0 {
			marked = append(marked, k)
		}
	}
	if len(marked) == 0 {
		return
	}

	config, err := m.Host.Config()
	m.Stop(err)
	config.Reproducible = m.Reproducible
	host, views := NewMachine(m.halt.ctx, config), slices.Concat(inputs, outputs, []View{m.outcomes})
	host.halt = m.halt
	host.Parallel(len(marked), func(h *Machine, i int) {
		defer h.Release(h.Mark())
		copies := make([]View, len(views))
		for n, v := range views {
			if v.isAbsent() {
				continue
			}
			if copies[n] = h.newLike(v.Matrices(0, 1)); h.Stopped() {
				return
			}
			copies[n].Conj = v.Conj
			h.Stop(m.Host.Transfer(copies[n], v.Matrices(marked[i], 1)))
		}
		h.outcomes, h.allowance = copies[len(copies)-1], m.allowance
		body(h, all[marked[i]], copies[:len(inputs)], copies[len(inputs):])
		for n := len(inputs); n < len(views) && !h.Stopped(); n++ {
			h.Stop(m.Host.Transfer(views[n].Matrices(marked[i], 1), copies[n]))
		}
	})
	_ = host.Close() // m has the same error.
}
