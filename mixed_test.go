package manymat

import (
	"cmp"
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

func TestPackedOutputsAreLikeTheFirstInput(t *testing.T) {
	orders := Packed(must(NewOrders([]int{2, 1, 2})))
	row := must(FromSlice([]float64{1, 2, 0, 1, 4, 2, 0, 2, 2}, 1, 1, 9))
	for _, a := range []*Batch[float64]{row, row.Transpose()} {
		x, want := must(Inv(ctx, a, orders)), []float64{1, -2, 0, 1, 0.25, 0.5, 0, -0.5, 0.5}
		if x.layout().Shape != a.layout().Shape || !slices.Equal(x.Data(), want) {
			t.Errorf("the inverses of a %v are a %v with %v", a, x, x.Data())
		}
		if det := must(Det(ctx, a, orders)); det.Len() != 3 || !slices.Equal(det.Data(), []float64{1, 4, 4}) {
			t.Errorf("the determinants of a %v are a %v with %v", a, det, det.Data())
		}
		if must(Inv(ctx, x, orders, Into(x))); !slices.Equal(x.Data(), row.Data()) {
			t.Errorf("inverting them in place gives %v", x.Data())
		}
	}
}

func TestPackedMatricesOfOrderOneKeepTheirShapes(t *testing.T) {
	orders, row := Packed(must(NewOrders([]int{1, 1}))), must(FromSlice([]float64{2, 3}, 1, 1, 2))
	column := row.Transpose()
	for _, factors := range [][2]*Batch[float64]{{row, row}, {row, column}, {column, column}} {
		a, b := factors[0], factors[1]
		if c := must(MatMul(ctx, a, b, orders)); c.layout().Shape != b.layout().Shape || !slices.Equal(c.Data(), []float64{4, 9}) {
			t.Errorf("a %v times a %v is a %v with %v", a, b, c, c.Data())
		}
	}
}

func TestMixedBatchesMayBeEmpty(t *testing.T) {
	none := must(NewOrders(nil))
	if x := must(Inv(ctx, must(New[float32](nil, 1, 1, 0)), Packed(none))); len(x.Data()) != 0 {
		t.Errorf("got a %v", x)
	}
	if x := must(Inv(ctx, must(New[float32](nil, 0, 3, 3)), Padded(none))); x.Len() != 0 {
		t.Errorf("got a %v", x)
	}
}

func TestMixedOrdersBroadcastALeadingBlock(t *testing.T) {
	a, b := must(FromSlice([]float64{2, 0, 0, 4}, 1, 2, 2)), must(FromSlice([]float64{2, 8, 6, 8}, 2, 2, 1))
	for _, home := range []*Device{nil, (*Device)(engine.NewGPU(simulator.New(simulator.Config{})))} {
		x := must(Solve(ctx, must(a.To(home)), must(b.To(home)), Padded(must(NewOrders([]int{1, 2})))))
		if got := must(x.To(nil)).Data(); !slices.Equal(got, []float64{1, 0, 3, 2}) {
			t.Errorf("on %v the solutions are %v", home, got)
		}
	}
}

func TestMixedOrdersRefuse(t *testing.T) {
	list := []int{2, 3}
	a, orders := mixedBatch(list, 0), Padded(must(NewOrders(list)))
	row, packed := must(New[float64](nil, 1, 1, 13)), Packed(must(NewOrders(list)))
	stacked := func(cols int) *Batch[float64] { return must(New[float64](nil, 1, 5, cols)) }
	second := func(_ *Batch[float64], err error) error { return err }
	_, zero := NewOrders([]int{2, 0})
	for want, err := range map[string]error{
		"order of matrix 1 is 0":     zero,
		"1 orders for 2 matrices":    second(Inv(ctx, a, Padded(must(NewOrders(list[:1]))))),
		"matrix 0 has order 4":       second(Inv(ctx, a, Padded(must(NewOrders([]int{4, 2}))))),
		"NewOrders":                  second(Inv(ctx, a, Padded(nil))),
		"must be square":             second(PInv(ctx, mixedBatch(list, 4), orders)),
		"banded and sparse":          second(Tridiag(ctx, a, a, a, a, orders)),
		"does not run as one kernel": second(Inv(ctx, a, orders, On(must(Open("cpu"))), WithPlan("1x1"))),
		"input a has shape 2×3×3, but packed matrices of these orders are 1×1×13": second(Inv(ctx, a, packed)),
		"input b has shape 2×3×3, but packed for these orders it must have 1×5×3": second(Solve(ctx, row, a, packed)),
		"output x has shape 1×5×2, but must have 1×5×1":                           second(Solve(ctx, row, stacked(1), packed, Into(stacked(2)))),
		"overlaps input a":    second(Inv(ctx, row, packed, Into(row.Transpose()))),
		"covinv: matrix 0: ":  second(CovInv(ctx, stacked(2).Transpose(), packed)),
		"pivot 1 of matrix 0": second(LUSolve(ctx, a, must(FromSlice([]int32{0, 2, -1, 0, 1, 2}, 2, 3, 1)), a, orders)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
