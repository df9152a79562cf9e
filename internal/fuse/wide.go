package fuse

import (
	"math"
	"math/big"
	"sync"

	"github.com/manymat/manymat/internal/tile"
)

// This file has the arithmetic beyond the working precision that elementary functions need.

// maths writes elementary functions. They are made of the IR's operations alone, so they give the same bits
// on every back end.
type maths struct{ *tile.Kernel }

// twoSum returns x + y, rounded, and what the rounding lost.
func twoSum(x, y tile.Scalar) (sum, lost tile.Scalar) {
	sum = x.Add(y)
	part := sum.Sub(x)
	return sum, x.Sub(sum.Sub(part)).Add(y.Sub(part))
}

// twoProduct returns x·y, rounded, and what the rounding lost.
func twoProduct(x, y tile.Scalar) (product, lost tile.Scalar) {
	product = x.Mul(y)
	return product, product.Neg().AddMul(x, y)
}

// constantBits is enough of 2/π to reduce the largest float64.
const constantBits = 1400

func bigFloat(x float64) *big.Float { return new(big.Float).SetPrec(constantBits).SetFloat64(x) }

// oddSeries returns the sum of signᵏ/((2k+1)·n²ᵏ⁺¹): atan(1/n) if sign is −1, and atanh(1/n) if it is 1.
func oddSeries(n, sign float64) *big.Float {
	sum, power := bigFloat(0), bigFloat(1)
	power.Quo(power, bigFloat(n))
	for k := 1.0; power.MantExp(nil) > -constantBits; k += 2 {
		sum.Add(sum, bigFloat(0).Quo(power, bigFloat(k)))
		power.Quo(power, bigFloat(sign*n*n))
	}
	return sum
}

func scaled(x *big.Float, e int) *big.Float { return bigFloat(0).SetMantExp(x, e) }

var (
	logOfTwo = sync.OnceValue(func() *big.Float { return scaled(oddSeries(3, 1), 1) })
	// halfPi follows Machin's formula.
	halfPi = sync.OnceValue(func() *big.Float {
		return bigFloat(0).Sub(scaled(oddSeries(5, -1), 3), scaled(oddSeries(239, -1), 1))
	})
)

// pieces returns constants of the working precision whose sum is ever nearer to x.
func (m maths) pieces(x *big.Float, count int) []tile.Scalar {
	rest, pieces := bigFloat(0).Set(x), make([]tile.Scalar, count)
	for i := range pieces {
		piece, _ := new(big.Float).SetPrec(uint(m.Precision() + 1)).Set(rest).Float64()
		pieces[i] = m.Real(piece)
		rest.Sub(rest, bigFloat(piece))
	}
	return pieces
}

// byPrecision returns the first number for single precision, and the second for double.
func (m maths) byPrecision(single, double int) int {
	if m.Precision() < 32 {
		return single
	}
	return double
}

// series returns the sum of coefficient(i)·xⁱ over the given number of terms.
func (m maths) series(x tile.Scalar, terms int, coefficient func(i int) float64) tile.Scalar {
	sum := m.Real(0)
	for i := terms - 1; i >= 0; i-- {
		sum = m.Real(coefficient(i)).AddMul(sum, x)
	}
	return sum
}

func factorial(n int) float64 {
	product := 1.0
	for ; n > 1; n-- {
		product *= float64(n)
	}
	return product
}

func (m maths) inf() tile.Scalar { return m.Real(math.Inf(1)) }

func (m maths) nan() tile.Scalar { return m.Real(math.NaN()) }

func isNaN(x tile.Scalar) tile.Mask { return x.Differs(x) }

// least and most return NaN if either number is.
func least(x, y tile.Scalar) tile.Scalar { return isNaN(x).Pick(x, x.Min(y)) }

func most(x, y tile.Scalar) tile.Scalar { return isNaN(x).Pick(x, x.Max(y)) }

// round returns the whole number nearest to any real, a tie going to the even one.
func (m maths) round(x tile.Scalar) tile.Scalar {
	size, whole := x.Abs(), m.PowerOfTwo(m.Precision())
	return size.Less(whole).Pick(size.Add(whole).Sub(whole), size).TimesSign(x)
}

func (m maths) floor(x tile.Scalar) tile.Scalar {
	nearest := m.round(x)
	return x.Less(nearest).Pick(nearest.Sub(m.Real(1)), nearest)
}
