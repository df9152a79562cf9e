package gemm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/verify"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 8)) }

// gpus returns the simulated GPU, and a real one if there is one.
func gpus() map[string]*testGPU {
	all := map[string]*testGPU{"simulated": newTestGPU(simulator.New(simulator.Config{}))}
	if driver, err := cuda.Open(0); err == nil {
		all["real"] = newTestGPU(driver)
	}
	return all
}

// sizes has rows, columns and terms around the edges of tiles, bands, blocks and runs.
var sizes = [][3]int{
	{1, 1, 1}, {5, 3, 0}, {0, 3, 2}, {3, 0, 2}, {7, 17, 5}, {37, 1, 29}, {1, 67, 33}, {12, 64, 4}, {41, 70, 18}, {9, 10, 531},
	{103, 23, 7}, {11, 530, 3}, {2, 3, 4200}, {1100, 5, 2},
}

func TestOnCPU(t *testing.T) {
	for _, backend := range cpu.Available() {
		r := seeded(int(backend))
		for _, d := range array.Floats {
			for _, s := range sizes {
				for turn := 0; turn == 0 || turn < 4 && backend != cpu.Interp && !testing.Short(); turn++ {
					c := newTrial(r, d, 1+r.IntN(2), s[0], s[1], s[2])
					c.check(t, r, onCPU(backend, 1+r.IntN(4)))
				}
			}
		}
	}
}

func TestOnGPU(t *testing.T) {
	for name, g := range gpus() {
		r := seeded(len(name))
		for i, d := range array.Floats {
			for n, s := range sizes {
				if name == "simulated" && (n+i)%2 == 0 || testing.Short() && n%4 != i {
					continue
				}
				c := newTrial(r, d, 1+r.IntN(2), s[0], s[1], s[2])
				c.Reproducible = r.IntN(3) == 0
				c.check(t, r, g.device((*testGPU).multiply))
			}
		}
	}
}

// eachPlan calls f with every shape, and the types that it is for.
func eachPlan(f func(array.DType, shape)) {
	for _, d := range array.Floats {
		plans := fmaPlans[d.Size()]
		if d.Real() == array.F64 {
			plans = slices.Concat(plans, tensorPlans[d.Size()])
		}
		for _, p := range plans {
			f(d, p.shape)
		}
	}
}

// withShape enqueues a product of one run.
func withShape(s shape, sharedBytes int) func(*testGPU, *Product) {
	return func(g *testGPU, p *Product) {
		l := launcher{GPU: g, run: p.A.Cols}
		l.launchBlocks(p, p.kernelFor(p.arithmetic(), s).within(sharedBytes), 1, 0)
	}
}

func TestEveryShape(t *testing.T) {
	for name, g := range gpus() {
		r := seeded(3)
		eachPlan(func(d array.DType, s shape) {
			if s.Tensor && !g.target.TensorCores || testing.Short() && s.Rows > 32 {
				return
			}
			t.Run(fmt.Sprint(name, d, s), func(t *testing.T) {
				for i, sharedBytes := range []int{ir.CommonSharedBytes, g.target.SharedBytes} {
					c := newTrial(r, d, 1, s.Rows+2, s.Cols-2, s.Depth*s.Stages+2)
					c.tidy = i == 1
					c.check(t, r, g.device(withShape(s, sharedBytes)))
				}
			})
		})
	}
}

func TestBitsDependOnlyOnTheNumbers(t *testing.T) {
	devices := []device{onCPU(cpu.Available()[0], 8)}
	for _, backend := range cpu.Available() {
		devices = append(devices, onCPU(backend, 1))
	}
	for _, g := range gpus() {
		// With few multiprocessors the runs are added in turn, and with many side by side.
		for _, multiprocessors := range []int{1, 100} {
			devices = append(devices, g.device(func(g *testGPU, p *Product) { p.OnGPU(g, g.target, multiprocessors, mostWorkBytes) }))
		}
	}
	r := seeded(4)
	for _, d := range array.Floats {
		c := newTrial(r, d, 1, 63, 66, 260)
		c.Reproducible, c.Part = true, Whole
		var first verify.Matrix
		for i, run := range devices {
			c.place(r, seeded(5).NormFloat64)
			if err := run(c.Product, c.memory); err != nil {
				t.Fatal(err)
			}
			if got := c.matrix(&c.C, 0); i == 0 {
				first = got
			} else if !slices.Equal(got.Data, first.Data) {
				t.Errorf("%v: device %d gives other bits than the first", &c, i)
			}
		}
	}
}
