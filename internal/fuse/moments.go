package fuse

import (
	"math"
	"math/big"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/tile"
)

// An exact sum is a number in fixed point that spans the range of all squares. Its table has a counter for each
// power of two, and a term adds its digits where its exponent says. So nothing is rounded, and nothing is carried
// until the host reads the table.

// fixedPoint describes such a table for one precision.
type fixedPoint struct {
	// precision is the bits after the point, and digit those of a digit. Two digits hold a fraction.
	precision, digit int
	// one is the counter for 2⁰.
	one, size int
}

func fixedPointOf(real array.DType) fixedPoint {
	precision, maxExponent := 52, 1023
	if real == array.F32 {
		precision, maxExponent = 23, 127
	}
	digit := precision/2 + 1
	one := 2*(maxExponent+precision) + precision + 2*digit
	return fixedPoint{precision, digit, one, one + 2*maxExponent}
}

var (
	fraction = ofReals("fraction", plain1(func(x tile.Scalar) tile.Scalar {
		f, _ := normalized(x)
		return f
	}), 8)
	exponent = ofReals("exponent", plain1(func(x tile.Scalar) tile.Scalar {
		_, e := normalized(x)
		return e.Float()
	}), 8)
	lostBySquare = ofReals("lost", plain1(func(x tile.Scalar) tile.Scalar {
		_, lost := twoProduct(x, x)
		return lost
	}), 2)
)

// AddMoments makes two tables, for the sum of a finite real scalar and for the sum of its squares. ExactSum reads them.
func (s *Survey) AddMoments(x *Node) {
	p := fixedPointOf(s.real)
	scale := func(x *Node, bits int) *Node { return Map(Mul, x, s.Constant(math.Ldexp(1, bits))) }
	plus := func(x *Node, n int) *Node { return Map(Add, x, s.Constant(float64(n))) }
	// add adds f·2ᵉ, for a multiple f of the machine epsilon that is less than 4 in size.
	add := func(t *Table, f, e *Node) {
		f = scale(f, p.digit-1)
		high := Map(Round, f)
		t.Add(plus(e, p.one+1-p.digit), high)
		t.Add(plus(e, p.one+1-2*p.digit), scale(Map(Sub, f, high), p.digit))
	}
	sum, squares := s.NewTable(p.size), s.NewTable(p.size)
	f, e := Map(fraction, x), Map(exponent, x)
	add(sum, f, e)
	add(squares, Map(Mul, f, f), scale(e, 1))
	add(squares, scale(Map(lostBySquare, f), p.precision), plus(scale(e, 1), -p.precision))
}

// ExactBits is a precision at which sums of up to 2⁶³ reals, or of their squares, lose nothing.
const ExactBits = 4400

// ExactSum returns the number in a table of AddMoments.
func ExactSum(real array.DType, counters []int64) *big.Float {
	var whole, term big.Int
	for power, counter := range counters {
		if counter != 0 {
			whole.Add(&whole, term.Lsh(term.SetInt64(counter), uint(power)))
		}
	}
	sum := new(big.Float).SetPrec(ExactBits).SetInt(&whole)
	return sum.SetMantExp(sum, -fixedPointOf(real).one)
}
