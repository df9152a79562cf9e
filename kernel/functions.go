package kernel

import "github.com/manymat/manymat/internal/fuse"

// The functions of reals have the special cases of Go's package math, and those of complex numbers take principal
// values. docs/kernels.md has their accuracy.

// Abs returns the modulus of each element, which is real.
func Abs(x Value) Value { return each(fuse.Abs, x) }

// Sqrt returns the square root of each element. That of a negative real is NaN.
func Sqrt(x Value) Value { return each(fuse.Sqrt, x) }

// Exp returns the exponential of each element.
func Exp(x Value) Value { return each(fuse.Exp, x) }

// Log returns the natural logarithm of each element. That of a negative real is NaN.
func Log(x Value) Value { return each(fuse.Log, x) }

// Sin returns the sine of each element.
func Sin(x Value) Value { return each(fuse.Sin, x) }

// Cos returns the cosine of each element.
func Cos(x Value) Value { return each(fuse.Cos, x) }

// Expm1 returns eˣ − 1 for each real element, accurately also near zero.
func Expm1(x Value) Value { return each(fuse.Expm1, x) }

// Log1p returns log(1+x) for each real element, accurately also near zero.
func Log1p(x Value) Value { return each(fuse.Log1p, x) }

// Tan returns the tangent of each real element.
func Tan(x Value) Value { return each(fuse.Tan, x) }

// Asin returns the arcsine of each real element.
func Asin(x Value) Value { return each(fuse.Asin, x) }

// Acos returns the arccosine of each real element.
func Acos(x Value) Value { return each(fuse.Acos, x) }

// Atan returns the arctangent of each real element.
func Atan(x Value) Value { return each(fuse.Atan, x) }

// Sinh returns the hyperbolic sine of each real element.
func Sinh(x Value) Value { return each(fuse.Sinh, x) }

// Cosh returns the hyperbolic cosine of each real element.
func Cosh(x Value) Value { return each(fuse.Cosh, x) }

// Tanh returns the hyperbolic tangent of each real element.
func Tanh(x Value) Value { return each(fuse.Tanh, x) }

// Floor rounds each real element down to a whole number.
func Floor(x Value) Value { return each(fuse.Floor, x) }

// Round rounds each real element to the nearest whole number, and a tie to the even one.
func Round(x Value) Value { return each(fuse.Round, x) }

// Pow returns xʸ for each element.
func Pow(x, y Value) Value { return each(fuse.Pow, x, y) }

// Atan2 returns the angle of each point (x, y), from −π to π.
func Atan2(y, x Value) Value { return each(fuse.Atan2, y, x) }

// Minimum returns the smaller of each two real elements, or NaN if either is.
func Minimum(x, y Value) Value { return each(fuse.Lesser, x, y) }

// Maximum returns the larger of each two real elements, or NaN if either is.
func Maximum(x, y Value) Value { return each(fuse.Greater, x, y) }
