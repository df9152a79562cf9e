package manymat

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
)

// mixedBatch has random leading blocks, and NaN around them. A width of 0 makes them square.
func mixedBatch(orders []int, width int) *Batch[float64] {
	n, r := slices.Max(orders), rand.New(rand.NewPCG(1, uint64(width)))
	cols := func(order int) int { return cmp.Or(width, order) }
	b := must(FromSlice(slices.Repeat([]float64{math.NaN()}, len(orders)*n*cols(n)), len(orders), n, cols(n)))
	for k, order := range orders {
		for i := range order * cols(order) {
			b.Set(k, i/cols(order), i%cols(order), r.NormFloat64())
		}
	}
	return b
}

func leadingBlock[T Element](b *Batch[T], k, rows, cols int) *Batch[T] {
	return must(must(b.Slice(k, k+1)).Block(0, 0, rows, cols))
}

// wantBlock compares the leading block of matrix k with the one matrix of want, and the rest with a constant.
func wantBlock[T Element](t *testing.T, all *Batch[T], k int, want *Batch[T], rest T) {
	t.Helper()
	got := must(must(all.Slice(k, k+1)).To(nil))
	_, rows, cols := got.Shape()
	_, m, n := want.Shape()
	for i := range rows * cols {
		x := rest
		if i/cols < m && i%cols < n {
			x = want.At(0, i/cols, i%cols)
		}
		if y := got.At(0, i/cols, i%cols); x != y && fmt.Sprint(x) != fmt.Sprint(y) {
			t.Fatalf("matrix %d has %v at (%d, %d), want %v", k, y, i/cols, i%cols, x)
		}
	}
}

func TestMixedOrdersGiveTheResultsOfSingleCalls(t *testing.T) {
	cpu, gpu := must(Open("cpu")), (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))
	places := map[string][2]*Device{"cpu": {cpu, nil}, "simulated": {gpu, gpu}, "host to simulated": {gpu, nil}}
	if real, err := Open("cuda"); err == nil {
		places["cuda"], places["host to cuda"] = [2]*Device{real, real}, [2]*Device{real, nil}
	}
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			list := append(slices.Repeat([]int{3, 1, 6, 3}, 40), 9)
			if name == "cpu" || name == "cuda" {
				list = append(list, 130)
			}
			const singular = 6
			a, b := mixedBatch(list, 0).Transpose(), mixedBatch(list, 2)
			for i := range list[singular] {
				a.Set(singular, i, 1, 0)
			}
			home, status := place[1], must(New[int32](place[1], len(list), 1, 1))
			options := []Option{On(place[0]), Mixed(must(NewOrders(list))), Reproducible()}
			there, x := must(a.To(home)), must(b.To(home))
			if home == nil {
				there = a
			}

			lu, pivots, err := LU(ctx, there, append(options, WithStatus(status))...)
			failed, ok := errors.AsType[*BatchError](err)
			if !ok || len(failed.Failures) != 1 || failed.Failures[0].Index != singular || must(status.To(nil)).At(singular, 0, 0) != int32(Singular) {
				t.Fatalf("lu gave the error %v", err)
			}
			if _, err := LUSolve(ctx, lu, pivots, x, append(options, Into(x))...); !errors.As(err, &failed) || len(failed.Failures) != 1 {
				t.Fatalf("lusolve gave the error %v", err)
			}
			values := must(EigVals[complex128](ctx, there, options...))
			for k, n := range list {
				one := leadingBlock(a, k, n, n)
				wantLU, wantPivots, _ := LU(ctx, one, On(cpu), Reproducible())
				wantX, _ := LUSolve(ctx, wantLU, wantPivots, leadingBlock(b, k, n, 2), On(cpu), Reproducible())
				wantBlock(t, lu, k, wantLU, 0)
				wantBlock(t, pivots, k, wantPivots, 0)
				wantBlock(t, x, k, wantX, math.NaN())
				wantBlock(t, values, k, must(EigVals[complex128](ctx, one, On(cpu))), 0)
			}
		})
	}
}

func TestMixedOrdersBroadcastALeadingBlock(t *testing.T) {
	a, b := must(FromSlice([]float64{2, 0, 0, 4}, 1, 2, 2)), must(FromSlice([]float64{2, 8, 6, 8}, 2, 2, 1))
	for _, home := range []*Device{nil, (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))} {
		x := must(Solve(ctx, must(a.To(home)), must(b.To(home)), Mixed(must(NewOrders([]int{1, 2})))))
		if got := must(x.To(nil)).Data(); !slices.Equal(got, []float64{1, 0, 3, 2}) {
			t.Errorf("on %v the solutions are %v", home, got)
		}
	}
}

func TestMixedOrdersRefuse(t *testing.T) {
	list := []int{2, 3}
	a, orders := mixedBatch(list, 0), Mixed(must(NewOrders(list)))
	gpu := (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))
	second := func(_ *Batch[float64], err error) error { return err }
	_, zero := NewOrders([]int{2, 0})
	for want, err := range map[string]error{
		"order of matrix 1 is 0":  zero,
		"1 orders for 2 matrices": second(Inv(ctx, a, Mixed(must(NewOrders(list[:1]))))),
		"matrix 0 has order 4":    second(Inv(ctx, a, Mixed(must(NewOrders([]int{4, 2}))))),
		"NewOrders":               second(Inv(ctx, a, Mixed(nil))),
		"square matrices":         second(MatMul(ctx, a, a, orders)),
		"neither a stream":        second(Inv(ctx, a, orders, On(must(must(Open("cpu")).NewStream())))),
		"in one memory":           second(Solve(ctx, must(a.To(gpu)), a, orders)),
		"pivot 1 of matrix 0":     second(LUSolve(ctx, a, must(FromSlice([]int32{0, 2, -1, 0, 1, 2}, 2, 3, 1)), a, orders)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

// BenchmarkMixedOrders inverts matrices of orders 2 to 32 in one call, and in a call for each order.
func BenchmarkMixedOrders(b *testing.B) {
	for name, each := range map[string]int{"cpu": 1 << 10, "cuda": 1 << 14} {
		d, err := Open(name)
		if err != nil {
			continue
		}
		repeated := func(n, count int) *Batch[float64] {
			return must(must(FromStrided(mixedBatch([]int{n}, 0).Data(), count, n, n, Strides{Row: n, Col: 1})).To(d))
		}
		var list []int
		var sorted [][2]*Batch[float64]
		for n := 2; n <= 32; n++ {
			list, sorted = append(list, slices.Repeat([]int{n}, each)...), append(sorted, [2]*Batch[float64]{repeated(n, each), repeated(n, each)})
		}
		rand.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		a, x, orders := repeated(32, len(list)), repeated(32, len(list)), must(NewOrders(list))
		for how, call := range map[string]func(){
			"mixed": func() { must(Inv(ctx, a, Into(x), On(d), Mixed(orders))) },
			"presorted": func() {
				for _, pair := range sorted {
					must(Inv(ctx, pair[0], Into(pair[1]), On(d)))
				}
			},
		} {
			b.Run(name+"/"+how, func(b *testing.B) {
				for call(); b.Loop(); {
					call()
				}
			})
		}
	}
}
