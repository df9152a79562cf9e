package spectrum

import (
	"math"
	"unsafe"
)

// Single numbers are float64 or complex128, whatever the matrix holds. Go fuses a multiplication with an addition, on
// some processors only. So whatever is added here comes from product, and complex numbers are multiplied by mul.

// float is the type of a real element, and of each part of a complex one.
type float interface{ float32 | float64 }

// format describes a float.
type format struct {
	bytes       int
	maxExponent int
	precision   int // the bits of the fraction
	// working is the exponent of the largest element of a matrix of the working size. There the square of a
	// norm is still in range, so that no step needs a scaling of its own.
	working int
}

func formatOf[R float]() format {
	if unsafe.Sizeof(R(0)) == 4 {
		return format{4, 127, 23, 38}
	}
	return format{8, 1023, 52, 468}
}

func (f format) epsilon() float64 { return pow2(-f.precision) }

// negligible is far below the rounding errors of a matrix of the working size, but has a significant square.
func (f format) negligible() float64 { return pow2(-f.working - 2) }

// leastSquare is the smallest square that is significant. The number behind a smaller one is taken as zero.
const leastSquare = 0x1p-960

// pow2 returns 2^e, which must be normal.
func pow2(e int) float64 { return math.Float64frombits(uint64(e+1023) << 52) }

// exponent returns the e for which 2^e ≤ |x| < 2^(e+1), and −1 for zero.
func exponent(x float64) int {
	_, e := math.Frexp(x)
	return e - 1
}

// perUnit returns a normal power of two that brings x near 1.
func perUnit(x float64) float64 { return pow2(max(-1022, min(1022, -exponent(x)))) }

// withSignOf returns −y if x is negative, and y otherwise. It takes no notice of the sign of a zero.
func withSignOf(x, y float64) float64 {
	if x < 0 {
		return -y
	}
	return y
}

// root returns the root of a square that is significant, and otherwise zero.
func root(square float64) float64 {
	if square < leastSquare {
		return 0
	}
	return math.Sqrt(square)
}

// product returns x·y, rounded.
func product[R float](x, y R) R { return R(x * y) } //nolint:unconvert // The conversion forbids fusing.

// cross returns a·x + b·y.
func cross[R float](a, x, b, y R) R { return product(a, x) + product(b, y) }

func length(x, y float64) float64 { return math.Sqrt(cross(x, x, y, y)) }

func conj(z complex128) complex128 { return complex(real(z), -imag(z)) }

func abs1(z complex128) float64 { return math.Abs(real(z)) + math.Abs(imag(z)) }

func absSquared(z complex128) float64 { return cross(real(z), real(z), imag(z), imag(z)) }

func mul(x, y complex128) complex128 {
	return complex(cross(real(x), real(y), -imag(x), imag(y)), cross(real(x), imag(y), imag(x), real(y)))
}

func scaled(z complex128, by float64) complex128 {
	return complex(product(real(z), by), product(imag(z), by))
}

// reciprocal needs the square of z to be in range.
func reciprocal(z complex128) complex128 {
	if imag(z) == 0 {
		return complex(1/real(z), 0)
	}
	return scaled(conj(z), 1/absSquared(z))
}

// unflushed returns y, which is x scaled or rounded, but the smallest number in place of a zero that came from
// underflow: that would turn a pair of eigenvalues into two real ones.
func unflushed[R float](x float64, y R) R {
	if f := formatOf[R](); y == 0 && x != 0 {
		return R(withSignOf(x, math.Ldexp(1, 1-f.maxExponent-f.precision)))
	}
	return y
}
