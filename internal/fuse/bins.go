package fuse

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// Bins cuts a range into at most 2²⁰ equal parts. Each includes its lower edge, and the last both.
type Bins struct {
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Count int     `json:"count"`
}

func (b Bins) width() float64 { return (b.High - b.Low) / float64(b.Count) }

// Check returns an error unless the precision can tell the bins apart.
func (b Bins) Check(real array.DType) error {
	largest := 1e300
	if real == array.F32 {
		largest = 1e37
	}
	switch size := max(math.Abs(b.Low), math.Abs(b.High)); {
	case !(b.Low < b.High):
		return fmt.Errorf("the range from %v to %v is empty", b.Low, b.High)
	case size > largest:
		return fmt.Errorf("the range must lie within ±%v for %v", largest, real)
	case b.width() < max(8*real.Epsilon()*size, 1/largest):
		return fmt.Errorf("%d bins from %v to %v are too narrow for %v", b.Count, b.Low, b.High, real)
	}
	return nil
}

// Edges returns the edges to which Of holds, to the last bit.
func (b Bins) Edges(real array.DType) []float64 {
	if real == array.F32 {
		return edges[float32](b)
	}
	return edges[float64](b)
}

func edges[T float32 | float64](b Bins) []float64 {
	all := make([]float64, b.Count+1)
	for i := range all {
		all[i] = float64(T(T(i)*T(b.width())) + T(b.Low)) //nolint:unconvert // it keeps the product from being fused
	}
	all[b.Count] = float64(T(b.High))
	return all
}

// Of returns the number of each real element's bin: −1 below the range, and Count above it.
func (b Bins) Of(x *Node) *Node {
	return Map(ofReals("bin", unary(func(m maths, x tile.Scalar) tile.Scalar {
		low := m.Real(b.Low)
		edge, _ := x.Sub(low).Mul(m.Real(1 / b.width())).Max(m.Real(0)).Min(m.Real(float64(b.Count - 1))).Nearest()
		bin := x.Less(edge.Mul(m.Real(b.width())).Add(low)).Pick(edge.Sub(m.Real(1)), edge)
		return m.Real(b.High).Less(x).Pick(m.Real(float64(b.Count)), bin)
	}), 12), x)
}
