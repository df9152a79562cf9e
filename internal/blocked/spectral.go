package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/spectrum"
	"github.com/manymat/manymat/internal/status"
)

// spectral is the entry for all of op.Spectral. These steer by the data, so only a CPU takes them.
var spectral = entry{run: solveSpectral, limit: spectrum.MaxOrder}

func solveSpectral(m *Machine, c *Call) {
	p := spectrum.Problem{Op: c.Op, Options: c.Options, DType: c.In[0].DType}
	for _, v := range append(c.In[:len(c.In):len(c.In)], c.Out...) {
		p.Operands = append(p.Operands, array.Host{Layout: v.Layout, Memory: v.Host, Start: int(v.Addr)})
	}
	if code, step := spectrum.Solve(spectrumMachine{m}, p); !m.Stopped() {
		Elements[status.Word](m.outcomes)[0] = status.Word(step+1)<<status.CodeBits | status.Word(code)
	}
}

type spectrumMachine struct{ *Machine }

func (m spectrumMachine) VectorBytes() int { return m.Target.VectorBytes }

func (m spectrumMachine) Each(n int, f func(i int)) {
	m.Parallel(n, func(_ *Machine, i int) { f(i) })
}

func (m spectrumMachine) Compile(k spectrum.Kernel) *cpu.Kernel { return m.Machine.Compile(k) }

func (m spectrumMachine) Reserve(bytes int) []byte {
	v := m.New(array.F32, 1, bytes/array.F32.Size(), 1)
	if m.Stopped() {
		return nil
	}
	return v.Host[v.Addr:][:bytes]
}

func (m spectrumMachine) AddProduct(t array.DType, c array.Host, sign float64, a, b array.Host) {
	view := func(h array.Host) View {
		return View{Layout: h.Layout, DType: t, Host: h.Memory, Addr: uint64(h.Start)}
	}
	m.Multiply(view(c), complex(sign, 0), view(a), view(b), 1)
}
