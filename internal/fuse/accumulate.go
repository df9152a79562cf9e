package fuse

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// Reduction is a way to combine many numbers into one.
type Reduction int

// The reductions.
const (
	Sum Reduction = iota
	Min
	Max
	LogSumExp
	reductions
)

func (r Reduction) check(x *Node) {
	if r < 0 || r >= reductions {
		failOption("unknown reduction %d", r)
	}
	if x.Complex && r != Sum {
		failType("the only reduction of complex values is Sum")
	}
}

// neutral returns the number that changes no result.
func (r Reduction) neutral() float64 {
	return [...]float64{0, math.Inf(1), math.Inf(-1), math.Inf(-1)}[r]
}

func (r Reduction) flops() int {
	if r == LogSumExp {
		return elementaryFlops
	}
	return 8
}

// accumulator reduces reals. Its state is a pair, kept as a complex number: for Sum a total and what its
// roundings lost, and for LogSumExp the largest number m and the sum of e^(x−m).
type accumulator struct {
	maths
	Reduction
}

// of returns the state for one number.
func (a accumulator) of(x tile.Scalar) tile.Scalar {
	if a.Reduction == LogSumExp {
		return a.Complex(x, a.Real(1))
	}
	return a.Complex(x, a.Real(0))
}

func (a accumulator) empty() tile.Scalar { return a.of(a.Real(a.neutral()).Opaque()) }

func (a accumulator) merge(s, t tile.Scalar) tile.Scalar {
	x, y := s.Real(), t.Real()
	switch a.Reduction {
	case Sum:
		sum, lost := twoSum(x, y)
		return a.Complex(sum, s.Imag().Add(t.Imag()).Add(lost))
	case Min:
		return a.of(least(x, y))
	case Max:
		return a.of(most(x, y))
	}
	larger, smaller := x.Less(y).Pick(t, s), x.Less(y).Pick(s, t)
	weight := a.exp(x.Equals(y).Pick(a.Real(0), smaller.Real().Sub(larger.Real())))
	return a.Complex(larger, larger.Imag().AddMul(smaller.Imag(), weight))
}

func (a accumulator) value(s tile.Scalar) tile.Scalar {
	switch x := s.Real(); a.Reduction {
	case Sum:
		return isNaN(s.Imag()).Pick(x, x.Add(s.Imag())) // an infinite total has lost NaN
	case LogSumExp:
		return x.Add(a.log(s.Imag()))
	default:
		return x
	}
}

// ReduceRows returns a column with the reduction of each row.
func ReduceRows(r Reduction, x *Node) *Node {
	g := graphOf(x)
	switch r.check(x); {
	case x.Cols == 1:
		return x
	case x.Complex:
		return Map(Complex, ReduceRows(r, Map(Real, x)), ReduceRows(r, Map(Imag, x)))
	}
	return g.add(&Node{
		kind: formulaNode, Rows: x.Rows, Cols: 1, args: []*Node{x}, work: x.Cols * r.flops(),
		at: func(e *emitter, i, _ tile.Index) tile.Scalar {
			a := accumulator{e.maths, r}
			return a.value(e.Fold(tile.Between(tile.At(1), tile.At(x.Cols)), a.of(e.at(x, i, tile.At(0))),
				func(j tile.Index, s tile.Scalar) tile.Scalar { return a.merge(s, a.of(e.at(x, i, j))) }))
		},
	})
}

// ReduceAll returns the reduction of all elements.
func ReduceAll(r Reduction, x *Node) *Node { return ReduceRows(r, Transpose(ReduceRows(r, x))) }
