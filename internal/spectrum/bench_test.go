package spectrum_test

import (
	"fmt"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/spectrum"
	"github.com/manymat/manymat/internal/verify"
)

// normalCall returns a call on matrices of normal elements, with a positive definite B. To be quick it makes them as
// overlapping views of one array, but for B, which they share.
func normalCall(b *testing.B, d *engine.Device, o *op.Operation, t array.DType, n, count int) *engine.Call {
	g, c := verify.NewGenerator(t, 1, 1), &engine.Call{Op: o, Device: d}
	for i := range o.Inputs {
		x, l := g.Normal(n+count, n), array.RowMajor(array.Shape{Count: count, Rows: n, Cols: n})
		if l.Batch = n; i > 0 {
			x, l.Batch = x.WithDiagonal(complex(float64(n), 0)), 0
		}
		all := newCall(native(1), op.SVDVals, t, x).Inputs[0]
		c.Inputs[i] = must(must(all.To(b.Context(), d)).View(0, l))
	}
	return c
}

func mustRun(b *testing.B, c *engine.Call) {
	if err := engine.Run(b.Context(), c); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkSolve times one matrix, on as many threads as -cpu says.
func BenchmarkSolve(b *testing.B) {
	for _, o := range op.Spectral {
		for _, t := range array.Floats {
			for _, n := range []int{129, 256, 512, 1024, 2048, spectrum.MaxOrder} {
				b.Run(fmt.Sprintf("%s/%v/%d", o.Name, t, n), func(b *testing.B) {
					mustRun(b, normalCall(b, native(0), o, t, min(n, 256), 1)) // compiles the kernels
					for c := normalCall(b, native(0), o, t, n, 1); b.Loop(); {
						mustRun(b, c)
					}
				})
			}
		}
	}
}

// BenchmarkStep times a long batch of order 129 in a device's memory, and reports that as a multiple of order 128.
func BenchmarkStep(b *testing.B) {
	for name, count := range map[string]int{"cpu": 64, "cuda": 1584} {
		b.Run(name, func(b *testing.B) {
			d, err := engine.Open(name)
			if err != nil {
				b.Skip(err)
			}
			var pairs [][2]*engine.Call
			for _, o := range op.Spectral {
				for _, t := range array.Floats {
					pairs = append(pairs, [2]*engine.Call{normalCall(b, d, o, t, 128, count), normalCall(b, d, o, t, 129, count)})
				}
			}
			if err := parallel.For(b.Context(), 2*len(pairs), func(i int) error {
				_, err := engine.Prepare(b.Context(), pairs[i/2][i%2])
				return err
			}); err != nil {
				b.Fatal(err)
			}
			for _, pair := range pairs {
				b.Run(fmt.Sprintf("%s/%v", pair[0].Op.Name, pair[0].Inputs[0].DType()), func(b *testing.B) { timeStep(b, pair) })
			}
		})
	}
}

func timeStep(b *testing.B, pair [2]*engine.Call) {
	mustRun(b, pair[0]) // allocates the outputs
	b.ResetTimer()
	mustRun(b, pair[0])
	before := b.Elapsed()
	for mustRun(b, pair[1]); b.Loop(); {
		mustRun(b, pair[1])
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(before), "×128")
	for _, c := range pair {
		for i, out := range c.Outputs {
			if c.Outputs[i] = nil; out != nil && out.Close() != nil {
				b.Error("an output cannot be freed")
			}
		}
	}
}
