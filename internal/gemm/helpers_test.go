package gemm

import (
	"bytes"
	"errors"
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

// A trial is a product whose operands lie in one piece of memory, between NaNs.
type trial struct {
	Product
	memory []byte
	// tidy asks for aligned operands without gaps.
	tidy bool
}

// A device computes a product whose addresses are offsets in memory.
type device func(p Product, memory []byte) error

// newTrial draws coefficients and options, and leaves the operands without places.
func newTrial(r *rand.Rand, t array.DType, count, m, n, k int) trial {
	coefficients := []complex128{0, 1, -1, 0.5, 2 - 1i}[:3+partsOf(t)]
	p := Product{
		DType: t, Part: Part(r.IntN(4) % 3),
		Alpha: coefficients[1+r.IntN(len(coefficients)-1)], Beta: coefficients[r.IntN(len(coefficients))],
	}
	p.C.Shape, p.A.Shape, p.B.Shape = array.Shape{Count: count, Rows: m, Cols: n}, array.Shape{Count: count, Rows: m, Cols: k}, array.Shape{Count: count, Rows: k, Cols: n}
	p.A.Conjugate, p.B.Conjugate = r.IntN(2) == 0, r.IntN(2) == 0
	return trial{Product: p}
}

// place gives the operands random layouts, and elements that draw makes.
func (c *trial) place(r *rand.Rand, draw func() float64) {
	size, elements := c.DType.Size(), 0
	operands := []*Matrix{&c.C, &c.A, &c.B}
	for _, m := range operands {
		gap, step, shift := r.IntN(3), []int{1, 1, 1, 1, 1, 2, -1}[r.IntN(7)], r.IntN(4)/3
		if c.tidy {
			gap, step, shift = 0, 1, 0
		}
		m.Strides = array.Strides{Row: m.Cols*abs(step) + gap, Col: step}
		if r.IntN(2) == 0 && (!c.tidy || m != &c.C) {
			m.Strides = array.Strides{Row: step, Col: m.Rows*abs(step) + gap}
		}
		m.Batch = (m.Rows + 2) * (m.Cols + 2) * abs(step)
		low, high := m.Span()
		elements = roundUp(elements, 4) + 4 + shift
		m.Addr, elements = uint64((elements-low)*size), elements+high-low
	}
	c.memory = bytes.Repeat([]byte{0xff}, roundUp(elements+4, 4)*size)
	for _, m := range operands {
		for n := range m.Count {
			x := verify.Build(m.Rows, m.Cols, func(int, int) complex128 { return complex(draw(), draw()) })
			if m != &c.C || c.Beta != 0 {
				x.Store(c.memory, c.DType, int(m.Addr)/size, m.Layout, n)
			}
		}
	}
}

func (c *trial) matrix(m *Matrix, n int) verify.Matrix {
	x := verify.Load(c.memory, c.DType, int(m.Addr)/c.DType.Size(), m.Layout, n)
	if m.Conjugate {
		return x.Conj()
	}
	return x
}

func (c *trial) String() string {
	return fmt.Sprintf("%v, part %d, %v·A·B + %v·C, C %v, A %v %t, B %v %t", c.DType, c.Part, c.Alpha, c.Beta, c.C.Layout, c.A.Layout, c.A.Conjugate, c.B.Layout, c.B.Conjugate)
}

// check has the device multiply small whole numbers, whose sums are exact, and compares all the memory.
func (c *trial) check(t *testing.T, r *rand.Rand, d device) {
	t.Helper()
	c.place(r, func() float64 { return float64(r.IntN(9) - 4) })
	want := bytes.Clone(c.memory)
	for n := range c.C.Count {
		old, product := c.matrix(&c.C, n), c.matrix(&c.A, n).Mul(c.matrix(&c.B, n))
		for at, z := range product.Data {
			i, j := at/c.C.Cols, at%c.C.Cols
			if z *= c.Alpha; !cmplx.IsNaN(old.Data[at]) {
				z += c.Beta * old.Data[at]
			}
			if c.Part == Whole || i == j || (c.Part == Lower) == (i > j) {
				verify.Scalar(z+0).Store(want, c.DType, int(c.C.Addr)/c.DType.Size()+c.C.Offset(n, i, j), array.Layout{}, 0)
			}
		}
	}
	if err := d(c.Product, c.memory); err != nil {
		t.Fatalf("%v: %v", c, err)
	}
	for at := range want {
		if want[at] != c.memory[at] {
			t.Fatalf("%v: the element at %d from the start of C is wrong", c, (at-int(c.C.Addr))/c.DType.Size())
		}
	}
}

// onCPU takes the pieces for the given number of threads in turn.
func onCPU(backend cpu.Backend, threads int) device {
	return func(p Product, memory []byte) (err error) {
		p.C.Host, p.A.Host, p.B.Host = memory, memory, memory
		pieces := p.Cut(backend, threads)
		for n := range pieces.Len() {
			piece := pieces.At(n)
			err = errors.Join(err, piece.OnCPU(backend))
		}
		return err
	}
}

// testGPU runs kernels through a driver, and notes its errors.
type testGPU struct {
	target          tile.Target
	multiprocessors int
	driver          cuda.Driver
	kernels         map[Kernel]*cuda.Kernel
	owned           []uint64
	err             error
}

func newTestGPU(driver cuda.Driver) *testGPU {
	g, p := &testGPU{driver: driver, kernels: map[Kernel]*cuda.Kernel{}}, driver.Properties()
	g.target, g.multiprocessors = tile.Target{SharedBytes: p.SharedBytes, TensorCores: p.HasTensorCores()}, p.Multiprocessors
	return g
}

func (g *testGPU) note(err error) { g.err = errors.Join(g.err, err) }

func (g *testGPU) Launch(k Kernel, args *ir.Args, _ float64) {
	if g.kernels[k] == nil {
		p, err := k.Generate(g.target)
		if err == nil {
			g.kernels[k], err = g.driver.Compile(p)
		}
		g.note(err)
	}
	if g.err == nil {
		g.note(g.driver.Launch(0, g.kernels[k], args))
	}
}

func (g *testGPU) Reserve(bytes int) uint64 {
	addr, err := g.driver.Alloc(bytes)
	g.owned = append(g.owned, addr)
	g.note(err)
	return addr
}

func (g *testGPU) multiply(p *Product) { p.OnGPU(g, g.target, g.multiprocessors, mostWorkBytes) }

// device returns the device that moves the memory to the GPU and back, around a call of enqueue.
func (g *testGPU) device(enqueue func(*testGPU, *Product)) device {
	return func(p Product, memory []byte) error {
		host, pinned, err := g.driver.AllocPinned(len(memory))
		if err != nil {
			return err
		}
		copy(host, memory)
		base := g.Reserve(len(memory))
		p.C.Addr, p.A.Addr, p.B.Addr = base+p.C.Addr, base+p.A.Addr, base+p.B.Addr
		g.note(g.driver.Copy(0, base, pinned, len(memory)))
		enqueue(g, &p)
		g.note(errors.Join(g.driver.Copy(0, pinned, base, len(memory)), g.driver.Synchronize(0)))
		copy(memory, host)
		for g.note(g.driver.FreePinned(pinned)); len(g.owned) > 0; g.owned = g.owned[1:] {
			g.note(g.driver.Free(g.owned[0]))
		}
		return g.err
	}
}
