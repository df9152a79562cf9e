package blocked

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/gemm"
	"github.com/manymat/manymat/internal/ir"
)

// Multiply sets C to α·A·B + β·C. If β is 0, C is not read. C must not overlap A or B.
func (m *Machine) Multiply(c View, alpha complex128, a, b View, beta complex128) {
	m.multiply(c, gemm.Whole, alpha, a, b, beta)
}

// MultiplyTriangle is Multiply for the elements of C on and above its diagonal, or on and below it.
func (m *Machine) MultiplyTriangle(c View, upper bool, alpha complex128, a, b View, beta complex128) {
	if upper {
		m.multiply(c, gemm.Upper, alpha, a, b, beta)
	} else {
		m.multiply(c, gemm.Lower, alpha, a, b, beta)
	}
}

// scaleBy multiplies v by a number.
func (m *Machine) scaleBy(v View, x complex128) {
	m.Multiply(v, 0, v.ColRange(0, 0), v.RowRange(0, 0), x)
}

func (v View) factor() gemm.Matrix {
	return gemm.Matrix{Layout: v.Layout, Addr: v.Addr, Host: v.Host, Conjugate: v.Conj}
}

func (m *Machine) multiply(c View, part gemm.Part, alpha complex128, a, b View, beta complex128) {
	p := gemm.Product{
		DType: c.DType, C: c.factor(), A: a.factor(), B: b.factor(), Alpha: alpha, Beta: beta, Part: part, Reproducible: m.Reproducible,
	}
	switch {
	case m.Stopped():
	case m.Target.IsGPU():
		defer m.Release(m.Mark())
		p.OnGPU(productGPU{m}, m.Target, m.Multiprocessors, m.allowance)
	case m.Threads <= 1:
		m.multiplyHere(&p)
	default:
		pieces := p.Cut(m.Backend, m.Threads)
		m.Parallel(pieces.Len(), func(m *Machine, i int) {
			piece := pieces.At(i)
			m.multiplyHere(&piece)
		})
	}
}

func (m *Machine) multiplyHere(p *gemm.Product) { m.Stop(p.OnCPUUntil(m.Backend, m.Stopped)) }

type productGPU struct{ *Machine }

func (g productGPU) Launch(k gemm.Kernel, args *ir.Args, flops float64) {
	g.args.Args, g.args.Flops = *args, flops
	g.Machine.Launch(k, &g.args)
}

func (g productGPU) Reserve(bytes int) uint64 { return g.New(array.F32, 1, bytes/4, 1).Addr }
