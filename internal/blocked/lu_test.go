package blocked

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/verify"
)

// rig runs machines on the CPU and on a GPU, whose memory is all pinned.
type rig struct {
	*testing.T
	backend   cpu.Backend
	driver    cuda.Driver
	workspace uint64
	onCPU     map[Kernel]*cpu.Kernel
	onGPU     map[Kernel]*cuda.Kernel
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// eachGPU runs a test with a simulated GPU, and with a real one if there is one.
func eachGPU(t *testing.T, test func(*rig)) {
	for _, name := range []string{"simulated", "cuda"} {
		t.Run(name, func(t *testing.T) {
			var driver cuda.Driver = simulator.New(simulator.Config{})
			var err error
			if name == "cuda" {
				if driver, err = cuda.Open(0); err != nil {
					t.Skip(err)
				}
			}
			r := &rig{T: t, driver: driver, onCPU: map[Kernel]*cpu.Kernel{}, onGPU: map[Kernel]*cuda.Kernel{}}
			r.backend, err = cpu.Select()
			r.ok(err)
			r.workspace, err = driver.Alloc(16 << 20)
			r.ok(err)
			test(r)
			r.ok(driver.Free(r.workspace))
		})
	}
}

func (r *rig) config(onGPU, reproducible bool) Config {
	if p := r.driver.Properties(); onGPU {
		target := tile.Target{SharedBytes: p.SharedBytes, TensorCores: p.HasTensorCores()}
		return Config{GPU: r, Target: target, Multiprocessors: p.Multiprocessors, Reproducible: reproducible}
	}
	target := tile.Target{VectorBytes: r.backend.VectorBytes(), Registers: r.backend.Registers()}
	return Config{CPU: r, Backend: r.backend, Target: target, Threads: 1, Reproducible: reproducible}
}

func (r *rig) Compile(k Kernel) (*cpu.Kernel, error) {
	if r.onCPU[k] == nil {
		p, err := k.Generate(r.config(false, false).Target)
		r.ok(err)
		r.onCPU[k], err = cpu.Compile(p, r.backend)
		r.ok(err)
	}
	return r.onCPU[k], nil
}

func (*rig) Allocate(bytes int) ([]byte, error) { return make([]byte, bytes), nil }

func (r *rig) Enqueue(k Kernel, a *Args) error {
	if r.onGPU[k] == nil {
		p, err := k.Generate(r.config(true, false).Target)
		r.ok(err)
		r.onGPU[k], err = r.driver.Compile(p)
		r.ok(err)
	}
	return r.driver.Launch(0, r.onGPU[k], &a.Args)
}

func (r *rig) Reserve(offset, _ int) uint64 { return r.workspace + uint64(offset) }

// factor returns the memory of the factors of a, followed by that of the pivots, and both as matrices.
func (r *rig) factor(c Config, t array.DType, a verify.Matrix) (memory []byte, lu, pivots verify.Matrix) {
	factors := View{Layout: array.ColumnMajor(array.Shape{Count: 1, Rows: a.Rows, Cols: a.Cols}), DType: t}
	rows := View{Layout: array.RowMajor(array.Shape{Count: 1, Rows: min(a.Rows, a.Cols), Cols: 1}), DType: array.I32}
	split := factors.Len() * t.Size()
	memory, addr, err := r.driver.AllocPinned(split + 4*rows.Rows)
	r.ok(err)
	a.Store(memory, t, 0, factors.Layout, 0)
	if factors.Addr, rows.Addr = addr, addr+uint64(split); c.CPU != nil {
		factors.Host, factors.Addr, rows.Host, rows.Addr = memory, 0, memory[split:], 0
	}
	m := NewMachine(r.Context(), c)
	m.clearOutcomes(1)
	m.FactorLU(factors, Pivots{View: rows})
	r.ok(errors.Join(m.Close(), r.driver.Synchronize(0)))
	memory = bytes.Clone(memory)
	r.ok(r.driver.FreePinned(addr))
	return memory, verify.Load(memory, t, 0, factors.Layout, 0), verify.Load(memory[split:], array.I32, 0, rows.Layout, 0)
}

// unitsAndZeros returns a tall matrix whose elimination is exact, and meets ties all along its columns.
func unitsAndZeros(g *verify.Generator, rows, cols int) verify.Matrix {
	square, a := g.Unimodular(cols), verify.New(rows, cols)
	for i := range rows {
		copy(a.Row(i), square.Row(g.IntN(cols)))
	}
	return a
}

// TestTallPanels reaches every shape of strip, and those that are spread over many blocks, without the cost of a
// square matrix of that order. The conformance suite holds a CPU to LAPACK's pivots, and this holds a GPU to a CPU's.
func TestTallPanels(t *testing.T) {
	heights := []int{128, 257, 513, 1025, 1537, 2049, 3073, 4097, 6145, 8193, 16_411}
	eachGPU(t, func(r *rig) {
		for i, height := range heights {
			if testing.Short() && i%4 != 0 {
				continue
			}
			dtype := array.Floats[i%len(array.Floats)]
			g, name := verify.NewGenerator(dtype, 1, uint64(height)), fmt.Sprintf("%v of %d rows", dtype, height)
			a := unitsAndZeros(g, height, 11)
			_, wantLU, want := r.factor(r.config(false, false), dtype, a)
			_, gotLU, got := r.factor(r.config(true, false), dtype, a)
			if !slices.Equal(got.Data, want.Data) || !slices.Equal(gotLU.Data, wantLU.Data) {
				r.Errorf("%s: the factors differ, and the pivots are %v, want %v", name, got.Data, want.Data)
			}

			a = g.Normal(height, 11)
			a.Set(height-1, 0, 100)
			onCPU, lu, pivots := r.factor(r.config(false, true), dtype, a)
			if onGPU, _, _ := r.factor(r.config(true, true), dtype, a); !bytes.Equal(onCPU, onGPU) {
				r.Errorf("%s: reproducible factors differ between the devices", name)
			}
			if pivots.Data[0] != complex(float64(height-1), 0) || slices.ContainsFunc(lu.Data[11*11:], func(l complex128) bool { return verify.Abs1(l) > 2 }) {
				r.Errorf("%s: the pivots %v are not the largest of their columns", name, pivots.Data)
			}
		}
	})
}
