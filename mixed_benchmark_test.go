package manymat

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

// distributions has some ways to draw an order.
var distributions = map[string]func(r *rand.Rand) int{
	"2to32":    func(r *rand.Rand) int { return 2 + r.IntN(31) },
	"2to6":     func(r *rand.Rand) int { return 2 + r.IntN(5) },
	"elements": func(r *rand.Rand) int { return []int{12, 15, 18, 24, 30}[r.IntN(5)] },         // three unknowns at each node
	"skewed":   func(r *rand.Rand) int { return 4 << min(int(r.ExpFloat64()/math.Log(4)), 4) }, // equal memory for each order
	"large":    func(r *rand.Rand) int { return []int{8, 40, 96, 160, 200}[r.IntN(5)] },
}

// operands are those of all the operations that are timed. Their matrices are symmetric and positive definite.
type operands struct{ a, x, b, y *Batch[float64] }

var timedOperations = map[string]func(o operands, on, mixed Option){
	"inv":   func(o operands, on, mixed Option) { must(Inv(ctx, o.a, Into(o.x), on, mixed)) },
	"solve": func(o operands, on, mixed Option) { must(Solve(ctx, o.a, o.b, Into(o.y), on, mixed)) },
	"chol":  func(o operands, on, mixed Option) { must(Chol(ctx, o.a, Into(o.x), on, mixed)) },
	"eigh": func(o operands, on, mixed Option) {
		if _, _, err := Eigh[float64](ctx, o.a, Into(o.y, o.x), on, mixed); err != nil {
			panic(err)
		}
	},
}

// newOperands takes the matrices, and the shape of the vectors.
func newOperands(d *Device, a *Batch[float64], count, rows int) operands {
	zeros := func(count, rows, cols int) *Batch[float64] { return must(New[float64](d, count, rows, cols)) }
	return operands{a, zeros(a.Shape()), zeros(count, rows, 1), zeros(count, rows, 1)}
}

// leading returns the matrices of order n in count places, from first on.
func (o operands) leading(n, first, count int) operands {
	view := func(b *Batch[float64], cols int) *Batch[float64] {
		return must(must(b.Slice(first, first+count)).Block(0, 0, n, cols))
	}
	return operands{view(o.a, n), view(o.x, n), view(o.b, 1), view(o.y, 1)}
}

// workload is one mixed batch in each form, with the calls that cover it.
type workload struct {
	orders         *Orders
	packed, padded operands
	// Each order has a gapless batch, and a view of as many padded places in a row.
	presorted, paddedPresorted []operands
}

func newWorkload(d *Device, draw func(*rand.Rand) int, elements int) (w workload) {
	r, counts, definite := rand.New(rand.NewPCG(1, 2)), map[int]int{}, map[int][]float64{}
	var list []int
	rows, packed := 0, make([]float64, 0, 2*elements)
	for len(packed) < elements {
		n := draw(r)
		if definite[n] == nil {
			definite[n] = definiteMatrix(r, n)
		}
		list, packed, rows = append(list, n), append(packed, definite[n]...), rows+n
		counts[n]++
	}
	repeated := func(n, count int) operands {
		return newOperands(d, must(must(FromStrided(definite[n], count, n, n, Strides{Row: n, Col: 1})).To(d)), count, n)
	}
	for n, count := range counts {
		w.presorted = append(w.presorted, repeated(n, count))
	}
	w.packed = newOperands(d, must(must(FromSlice(packed, 1, 1, len(packed))).To(d)), 1, rows)
	const mostPadding = 8
	if n := slices.Max(list); n*n*len(list) <= mostPadding*elements {
		w.padded = repeated(n, len(list))
		first := 0
		for n, count := range counts {
			w.paddedPresorted, first = append(w.paddedPresorted, w.padded.leading(n, first, count)), first+count
		}
	}
	w.orders = must(NewOrders(list))
	return w
}

func definiteMatrix(r *rand.Rand, n int) []float64 {
	a := make([]float64, n*n)
	for i := range n {
		for j := range i {
			a[i*n+j] = r.Float64() - 0.5
			a[j*n+i] = a[i*n+j]
		}
		a[i*n+i] = float64(n)
	}
	return a
}

func (w workload) close() {
	for _, o := range append(w.presorted, w.packed, w.padded) {
		for _, b := range []*Batch[float64]{o.a, o.x, o.b, o.y} {
			_ = b.Close()
		}
	}
}

// compare reports the best time of a call for each order on gapless batches, and those of the other ways in that unit.
func (w workload) compare(b *testing.B, on Option, call func(o operands, on, mixed Option)) {
	eachOrder := func(batches []operands) func() {
		return func() {
			for _, o := range batches {
				call(o, on, Option{})
			}
		}
	}
	ways := map[string]func(){
		"packed":    func() { call(w.packed, on, Packed(w.orders)) },
		"presorted": eachOrder(w.presorted),
	}
	if w.padded.a != nil {
		ways["padded"] = func() { call(w.padded, on, Padded(w.orders)) }
		ways["padded-presorted"] = eachOrder(w.paddedPresorted)
	}
	var compiling sync.WaitGroup
	for _, o := range slices.Concat(w.presorted, w.paddedPresorted) {
		compiling.Go(func() { call(o, on, Option{}) })
	}
	compiling.Wait()
	best := map[string]float64{}
	for name, way := range ways {
		way()
		best[name] = math.Inf(1)
	}
	for b.Loop() {
		for name, way := range ways {
			began := time.Now()
			way()
			best[name] = min(best[name], time.Since(began).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e3*best["presorted"], "ms-presorted")
	for name := range ways {
		if name != "presorted" {
			b.ReportMetric(best[name]/best["presorted"], "x-"+name)
		}
	}
}

// BenchmarkMixedOrders compares one call on f64 matrices of shuffled orders with a call for each order on gapless batches.
func BenchmarkMixedOrders(b *testing.B) {
	cpu := must(Open("cpu"))
	gpu, _ := Open("cuda")
	for _, place := range []struct {
		name         string
		device, home *Device
		bytes        int // of the matrices
	}{{"core", cpu.WithThreads(1), nil, 64 << 20}, {"cores", cpu, nil, 256 << 20}, {"cuda", gpu, gpu, 512 << 20}, {"staged", gpu, nil, 256 << 20}} {
		for _, name := range slices.Sorted(maps.Keys(distributions)) {
			b.Run(fmt.Sprint(place.name, "/", name), func(b *testing.B) {
				if place.device == nil {
					b.Skip("there is no GPU")
				}
				w := newWorkload(place.home, distributions[name], place.bytes/8)
				defer w.close()
				for _, operation := range slices.Sorted(maps.Keys(timedOperations)) {
					b.Run(operation, func(b *testing.B) { w.compare(b, On(place.device), timedOperations[operation]) })
				}
			})
		}
	}
}
