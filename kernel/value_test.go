package kernel_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/kernel"
)

func truth(holds bool) complex128 {
	if holds {
		return 1
	}
	return 0
}

// TestValues compares formulas in a complex n×(n+1) matrix of small whole numbers, and a real column, with Go's.
func TestValues(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		a := verify.Build(n, n+1, func(i, j int) complex128 { return complex(float64(3*i-j), float64((i+2*j)%5)) })
		v := verify.Build(n, 1, func(i, _ int) complex128 { return complex(float64(2-i), 0) })
		at := func(i, j int) complex128 { return a.At(i, j) }
		sum := func(count int, f func(t int) complex128) (s complex128) {
			for t := range count {
				s += f(t)
			}
			return s
		}
		type formula = func(k *kernel.Builder, a, v kernel.Value) kernel.Value
		for name, c := range map[string]struct {
			formula
			want verify.Matrix
		}{
			"broadcast": {func(k *kernel.Builder, a, v kernel.Value) kernel.Value {
				return a.Mul(v).Sub(k.Range(n + 1).T()).Div(k.Const(2))
			},
				verify.Build(n, n+1, func(i, j int) complex128 { return (at(i, j)*v.Data[i] - complex(float64(j), 0)) / 2 })},
			"parts": {func(_ *kernel.Builder, a, _ kernel.Value) kernel.Value {
				return kernel.Complex(a.Imag(), a.Real()).H().Slice(1, n+1, 1, 2)
			},
				verify.Build(n, 1, func(i, _ int) complex128 { return complex(imag(at(1, i+1)), -real(at(1, i+1))) })},
			"dot": {func(_ *kernel.Builder, a, v kernel.Value) kernel.Value { return a.Dot(v) },
				verify.Build(n+1, 1, func(j, _ int) complex128 {
					return sum(n, func(i int) complex128 { return cmplx.Conj(at(i, j)) * v.Data[i] })
				})},
			"stacks": {func(k *kernel.Builder, a, v kernel.Value) kernel.Value {
				return kernel.VStack(kernel.HStack(v, a.Diagonal()), kernel.Matrix(1, 2, k.Const(7), a.At(1, 2)))
			}, verify.Build(n+1, 2, func(i, j int) complex128 {
				if i == n {
					return []complex128{7, at(1, 2)}[j]
				}
				return []complex128{v.Data[i], at(i, i)}[j]
			})},
			"columns": {func(k *kernel.Builder, a, _ kernel.Value) kernel.Value {
				return kernel.HStack(a.Column(k.Index().Add(k.Int(2))), a.Column(k.Int(-1)), a.Column(k.Int(int64(n+1))), a.Column(k.Int(1<<32)))
			}, verify.Build(n, 4, func(i, j int) complex128 { return []complex128{at(i, 2), nan, nan, nan}[j] })},
			"sums": {func(_ *kernel.Builder, a, _ kernel.Value) kernel.Value {
				return a.ReduceRows(kernel.Sum).Add(a.Real().Reduce(kernel.Max))
			},
				verify.Build(n, 1, func(i, _ int) complex128 {
					return sum(n+1, func(j int) complex128 { return at(i, j) }) + complex(float64(3*(n-1)), 0)
				})},
			"conditions": {func(k *kernel.Builder, a, v kernel.Value) kernel.Value {
				x := a.Real()
				return kernel.Select(x.Less(v), a, kernel.Minimum(x, v).Add(x.LessEqual(v)).Add(kernel.Maximum(x, k.Const(1)).Equal(v)))
			}, verify.Build(n, n+1, func(i, j int) complex128 {
				if x, y := real(at(i, j)), real(v.Data[i]); x >= y {
					return v.Data[i] + truth(x == y) + truth(max(x, 1) == y)
				}
				return at(i, j)
			})},
			"zero times infinity": {func(k *kernel.Builder, _, _ kernel.Value) kernel.Value {
				return kernel.Chol(k.Identity(n)).Mul(k.Const(math.Inf(1))).Slice(0, 1, 0, 2).Add(k.Zeros(1, 2))
			}, verify.Build(1, 2, func(_, j int) complex128 { return []complex128{complex(math.Inf(1), 0), nan}[j] })},
		} {
			result := dtype
			k := build(t, dtype, func(k *kernel.Builder) {
				x := c.formula(k, k.ComplexInput("a", n, n+1), k.Input("v", n, 1))
				if k.Store("x", x); x.IsComplex() {
					result = dtype.Complex()
				}
			})
			// With one item the batches are its own, and with two they are shared.
			count := 1 + len(name)%2
			x := newBatch(result, count, c.want.Rows, c.want.Cols)
			ok(t, k.Run(ctx, count, kernel.Args{"a": batchOf(dtype.Complex(), a).arg(), "v": batchOf(dtype, v).arg(), "x": x.arg()}, manymat.On(d.Device)))
			wantNear(t, name, x.matrices()[0].Data, c.want.Data, 0)
		}
	})
}

func TestIntegers(t *testing.T) {
	divisors := []int64{1, 2, 3, 10, 1<<31 - 1, 1 << 32, 1<<32 + 1, 1e15 + 37, math.MaxInt64}
	inBothPrecisions(t, func(t *testing.T, d device, dtype array.DType) {
		const count = 3
		k := build(t, dtype, func(k *kernel.Builder) {
			x, y := k.IntParam("x").Add(k.Index()), k.IntParam("y")
			results := []kernel.Int{x.Add(y), x.Sub(y), x.Mul(y)}
			for _, by := range divisors {
				q, r := x.DivMod(by)
				results = append(results, q, r)
			}
			parts := []kernel.Value{x.Real(), x.Less(y), x.Equal(y)}
			for _, rest := range results {
				for range 3 {
					var digit kernel.Int
					rest, digit = rest.DivMod(1 << 22)
					parts = append(parts, digit.Real())
				}
			}
			k.Store("parts", kernel.HStack(parts...))
		})
		r := rand.New(rand.NewPCG(5, 6))
		operands := []int64{-1, 0, 1<<31 - 2, 1<<32 - 2, -1 << 32, 1e15 + 36, math.MinInt64, math.MaxInt64 - 1}
		for range 12 {
			operands = append(operands, int64(r.Uint64())>>r.IntN(50))
		}
		for i, first := range operands {
			y, parts := operands[(i+i%3)%len(operands)], newBatch(dtype, count, 1, 3+3*(3+2*len(divisors)))
			ok(t, k.Run(ctx, count, kernel.Args{"x": first, "y": uint64(y), "parts": parts.arg()}, manymat.On(d.Device)))
			for item, got := range parts.matrices() {
				x := first + int64(item)
				results := []int64{x + y, x - y, x * y}
				for _, by := range divisors {
					q := x / by
					if x%by < 0 {
						q--
					}
					results = append(results, q, x-q*by)
				}
				want := []complex128{truth(x < y), truth(x == y)}
				for _, z := range results {
					for shift := 0; shift < 66; shift += 22 {
						want = append(want, complex(float64(z>>shift&(1<<22-1)), 0))
					}
				}
				wantBits(t, fmt.Sprint("the results for ", x, " and ", y), got.Data[1:], want)
				wantNear(t, "the real", got.Data[:1], []complex128{complex(float64(x), 0)}, epsilon(dtype))
			}
		}
	})
}

func TestReductions(t *testing.T) {
	const count = 2000
	inf := math.Inf(1)
	// The columns: terms that cancel, large ones, −Inf among ordinary ones, +Inf, NaN, and all −Inf.
	const cols = 6
	var items []verify.Matrix
	for i := range count {
		x := float64(i%97) / 16
		row := [cols]float64{[]float64{1 << 24, 1, -1 << 24, x}[i%4], 5000 + x, []float64{x, -inf}[i%2], 1 / float64(i), math.Sqrt(float64(1500 - i)), -inf}
		items = append(items, verify.Build(1, cols, func(_, j int) complex128 { return complex(row[j], 0) }))
	}
	sums, least, most, logs := make([]complex128, cols), make([]complex128, cols), make([]complex128, cols), make([]complex128, cols)
	for j := range cols {
		sum, lo, hi, exps := 0.0, inf, -inf, 0.0
		for _, m := range items {
			x := real(m.Data[j])
			sum, lo, hi = sum+x, min(lo, x), max(hi, x)
		}
		for _, m := range items {
			exps += math.Exp(real(m.Data[j]) - hi)
		}
		sums[j], least[j], most[j], logs[j] = complex(sum, 0), complex(lo, 0), complex(hi, 0), complex(hi+math.Log(exps), 0)
		if math.IsInf(hi, 0) {
			logs[j] = most[j]
		}
	}
	for _, dtype := range precisions {
		k := build(t, dtype, func(k *kernel.Builder) {
			x := k.Input("x", 1, cols)
			for r := range kernel.LogSumExp + 1 {
				k.Reduce(fmt.Sprint(r), r, x)
			}
			k.Reduce("complex", kernel.Sum, kernel.Complex(k.Index().Real(), k.Const(1)))
		})
		var first []complex128
		for _, d := range append([]device{{"one thread", devices[0].WithThreads(1)}}, devices...) {
			z, results := newBatch(dtype.Complex(), 1, 1, 1), newBatch(dtype, 4, 1, cols)
			args := kernel.Args{"x": batchOf(dtype, items...).arg(), "complex": z.arg()}
			for r := range 4 {
				args[fmt.Sprint(r)] = batch{must(results.Slice(r, r+1))}.arg()
			}
			ok(t, k.Run(ctx, count, args, manymat.On(d.Device)))
			for r, want := range [][]complex128{sums, least, most, logs} {
				wantNear(t, fmt.Sprint("reduction ", r, " on ", d.name), results.matrices()[r].Data, want, 4*epsilon(dtype))
			}
			wantBits(t, "the complex sum", z.elements(), []complex128{complex(count*(count-1)/2, count)})
			if first == nil {
				first = results.elements()
			}
			wantBits(t, "the results on "+d.name, results.elements(), first)
		}
	}
}
