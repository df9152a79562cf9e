package kernel_test

import (
	"fmt"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/kernel"
)

// The benchmarks run on the GPU if there is one, and otherwise on the CPU with a thousandth of the work.

func benchDevice() (d *manymat.Device, divisor int) {
	if gpu, err := manymat.Open("cuda"); err == nil {
		return gpu, 1
	}
	return must(manymat.Open("cpu")), 1000
}

// measure reports the time for one of the items of a warm call.
func measure(b *testing.B, items int, call func() error) {
	for warm := false; !warm || b.Loop(); warm = true {
		if err := call(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(items), "ns/item")
}

func deviceBatch(b *testing.B, d *manymat.Device, count, rows, cols int) *manymat.Batch[float64] {
	x := must(manymat.New[float64](d, count, rows, cols))
	b.Cleanup(func() { _ = x.Close() })
	return x
}

// definiteBatch returns random matrices that are positive definite, if read by their lower triangle.
func definiteBatch(b *testing.B, d *manymat.Device, count, n int) *manymat.Batch[float64] {
	a := deviceBatch(b, d, count, n, n)
	fill := must(kernel.New[float64](func(k *kernel.Builder) {
		k.Store("a", kernel.Uniform(n, n, k.Int(1), k.Index()).Add(k.Identity(n).Scale(float64(n))))
	}))
	if err := fill.Run(ctx, count, kernel.Args{"a": a}, manymat.On(d)); err != nil {
		b.Fatal(err)
	}
	return a
}

func BenchmarkInv(b *testing.B) {
	d, divisor := benchDevice()
	for _, n := range []int{4, 8, 16, 32, 64} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			count := 1 << 27 / (n * n) / min(divisor, 16)
			a, x := definiteBatch(b, d, count, n), deviceBatch(b, d, count, n, n)
			b.Run("library", func(b *testing.B) {
				measure(b, count, func() error { _, err := manymat.Inv(ctx, a, manymat.Into(x), manymat.On(d)); return err })
			})
			fused := func(name string, f func(a kernel.Value) kernel.Value) {
				k := must(kernel.New[float64](func(k *kernel.Builder) { k.Store("x", f(k.Input("a", n, n))) }))
				b.Run(name, func(b *testing.B) {
					measure(b, count, func() error { return k.Run(ctx, count, kernel.Args{"a": a, "x": x}, manymat.On(d)) })
				})
			}
			fused("alone", kernel.Inv)
			fused("between", func(a kernel.Value) kernel.Value { return kernel.Inv(a.Scale(2)).Scale(2) })
		})
	}
}

// BenchmarkSides sums bᵀ·A⁻¹·b for each matrix, over normal right-hand sides.
func BenchmarkSides(b *testing.B) {
	d, divisor := benchDevice()
	for _, c := range []struct {
		method          string
		n, count, sides int
	}{
		{"cholesky", 8, 1e5, 1000}, {"cholesky", 16, 1e5, 1000}, {"cholesky", 32, 1e5, 1000}, {"cholesky", 64, 1e4, 1000},
		{"cholesky", 8, 1, 1e9}, {"cholesky", 32, 1, 1e9}, {"cholesky", 8, 1e7, 10}, {"lu", 8, 1e5, 1000}, {"lu", 32, 1e5, 1000},
	} {
		b.Run(fmt.Sprintf("%s/n=%d/%dx%d", c.method, c.n, c.count, c.sides), func(b *testing.B) {
			if c.count > 1 {
				c.count /= divisor
			} else {
				c.sides /= divisor
			}
			k := must(kernel.New[float64](func(k *kernel.Builder) {
				solve := map[string]func(kernel.Value, kernel.Int, func(kernel.Int) kernel.Value, func(kernel.Solution)){
					"cholesky": k.SPDSolveEach, "lu": k.SolveEach,
				}[c.method]
				solve(k.Input("a", c.n, c.n), k.IntParam("sides"),
					func(j kernel.Int) kernel.Value { return kernel.Normal(c.n, 1, k.Index(), j) },
					func(s kernel.Solution) { s.ReducePerItem("sum", kernel.Sum, s.B.Dot(s.X)) })
			}))
			args := kernel.Args{"a": definiteBatch(b, d, c.count, c.n), "sides": c.sides, "sum": deviceBatch(b, d, c.count, 1, 1)}
			measure(b, c.count*c.sides, func() error { return k.Run(ctx, c.count, args, manymat.On(d)) })
		})
	}
}

// BenchmarkEigVals counts the real eigenvalues of normal 4×4 matrices.
func BenchmarkEigVals(b *testing.B) {
	d, divisor := benchDevice()
	for _, dtype := range precisions {
		b.Run(dtype.String(), func(b *testing.B) {
			k := build(b, dtype, func(k *kernel.Builder) {
				k.Reduce("real", kernel.Sum, kernel.EigVals(kernel.Normal(4, 4, k.Int(1), k.Index())).Imag().Not().Sum())
			})
			count, args := 1e8/divisor, kernel.Args{"real": newBatch(dtype, 1, 1, 1).arg()}
			measure(b, count, func() error { return k.Run(ctx, count, args, manymat.On(d)) })
		})
	}
}
