package kernel_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/kernel"
)

// realFunction is a function of one or two reals, with its references.
type realFunction struct {
	name     string
	ulps     float64 // the bound that the documentation gives
	inKernel func(x, y kernel.Value) kernel.Value
	usual    func(x, y float64) float64
	exact    func(x, y number) number // for finite results of finite operands that are not zero
}

func oneArgument[T any](f func(T) T) func(x, _ T) T { return func(x, _ T) T { return f(x) } }

func unary(name string, ulps float64, f func(kernel.Value) kernel.Value, usual func(float64) float64, exact func(number) number) realFunction {
	return realFunction{name, ulps, oneArgument(f), oneArgument(usual), oneArgument(exact)}
}

var realFunctions = []realFunction{
	unary("Sqrt", 0.5, kernel.Sqrt, math.Sqrt, number.sqrt),
	unary("Exp", 1.5, kernel.Exp, math.Exp, number.exp),
	unary("Expm1", 2, kernel.Expm1, math.Expm1, number.expm1),
	unary("Log", 1.5, kernel.Log, math.Log, number.log),
	unary("Log1p", 2, kernel.Log1p, math.Log1p, number.log1p),
	unary("Sin", 2, kernel.Sin, math.Sin, number.sin),
	unary("Cos", 2, kernel.Cos, math.Cos, number.cos),
	unary("Tan", 4, kernel.Tan, math.Tan, func(x number) number { return x.sin().div(x.cos()) }),
	unary("Atan", 2, kernel.Atan, math.Atan, func(x number) number { return x.atan2(exact(1)) }),
	unary("Asin", 3, kernel.Asin, math.Asin, func(x number) number { return x.atan2(exact(1).sub(x.mul(x)).sqrt()) }),
	unary("Acos", 3, kernel.Acos, math.Acos, func(x number) number { return exact(1).sub(x.mul(x)).sqrt().atan2(x) }),
	unary("Sinh", 3, kernel.Sinh, math.Sinh, func(x number) number { return x.expm1().sub(x.neg().expm1()).div(exact(2)) }),
	unary("Cosh", 2, kernel.Cosh, math.Cosh, func(x number) number { return x.exp().add(x.neg().exp()).div(exact(2)) }),
	unary("Tanh", 3, kernel.Tanh, math.Tanh, func(x number) number { t := x.add(x).expm1(); return t.div(t.add(exact(2))) }),
	unary("Floor", 0, kernel.Floor, math.Floor, func(x number) number { return exact(math.Floor(x.float())) }),
	unary("Round", 0, kernel.Round, math.RoundToEven, func(x number) number { return exact(math.RoundToEven(x.float())) }),
	{"Atan2", 3, kernel.Atan2, math.Atan2, number.atan2},
	{"Pow", 1.5, kernel.Pow, math.Pow, number.pow},
}

// rounded returns the number of the type that is nearest to x.
func rounded(t array.DType, x float64) float64 {
	if t.Real() == array.F32 {
		return float64(float32(x))
	}
	return x
}

// exponents returns those of the smallest number of a type, and of its infinity.
func exponents(t array.DType) (least, most int) {
	if t.Real() == array.F32 {
		return -149, 128
	}
	return -1074, 1024
}

// realPoints returns pairs of special values, and of random ones from all ranges and near where functions are hard.
func realPoints(t array.DType, count int) (xs, ys []complex128) {
	add := func(x, y float64) {
		xs, ys = append(xs, complex(rounded(t, x), 0)), append(ys, complex(rounded(t, y), 0))
	}
	least, most := exponents(t)
	special := []float64{0, 0.5, 1, 2, 2.5, 3, 1 / epsilon(t), 1/epsilon(t) + 1, math.Ldexp(1, least), math.Ldexp(2-epsilon(t), most-1), math.Inf(1)}
	for _, x := range special {
		special = append(special, -x)
	}
	special = append(special, math.NaN())
	for _, x := range special {
		for _, y := range special {
			add(x, y)
		}
	}
	// No numbers of the two types are nearer to a multiple of π/2.
	add(math.Ldexp(6381956970095103, 797), 1)
	add(math.Ldexp(16367173, 72), 1)

	r := rand.New(rand.NewPCG(1, 2))
	between := func(lo, hi int) float64 { return math.Ldexp(1+r.Float64(), lo+r.IntN(hi-lo)) * float64(1-2*r.IntN(2)) }
	for i := range count {
		x := [...]float64{
			between(least, most), between(-3, 3), between(-12, 40), 1 + between(-25, -1), between(-2, 0),
			math.Round(between(0, 34)) * math.Pi / 2, float64(least) * math.Ln2 * (1 - 2*r.Float64()),
		}[i%7]
		// The last kind of exponent takes a power anywhere in the range.
		add(x, [...]float64{between(-3, 3), math.Round(between(0, 4)), between(least, most), x * between(-2, 2),
			float64(most) * (1 - 2*r.Float64()) / math.Log2(math.Abs(x))}[i%5])
	}
	return xs, ys
}

// evaluate returns the function's values, which every device must give alike.
func evaluate(t *testing.T, dtype array.DType, f func(x, y kernel.Value) kernel.Value, xs, ys []complex128) (zs []complex128) {
	result := dtype.Real()
	k := build(t, dtype, func(k *kernel.Builder) {
		z := f(input(k, "x", dtype, 1, 1), input(k, "y", dtype, 1, 1))
		if k.Store("z", z); z.IsComplex() {
			result = dtype
		}
	})
	for i, d := range devices {
		z := newBatch(result, len(xs), 1, 1)
		ok(t, k.Run(ctx, len(xs), kernel.Args{"x": scalars(dtype, xs...).arg(), "y": scalars(dtype, ys...).arg(), "z": z.arg()}, manymat.On(d.Device)))
		if i == 0 {
			zs = z.elements()
		}
		wantBits(t, "the result on "+d.name, z.elements(), zs)
	}
	return zs
}

func samples() int {
	if *all {
		return 50000
	}
	return 1400
}

func isOrdinary(x float64) bool { return x != 0 && !math.IsInf(x, 0) && !math.IsNaN(x) }

func TestRealFunctions(t *testing.T) {
	for _, dtype := range precisions {
		xs, ys := realPoints(dtype, samples())
		least, _ := exponents(dtype)
		for _, f := range realFunctions {
			t.Run(f.name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				worst := 0.0
				for i, z := range evaluate(t, dtype, f.inKernel, xs, ys) {
					x, y, got := real(xs[i]), real(ys[i]), real(z)
					want, regular := f.usual(x, y), isOrdinary(x) && (isOrdinary(y) || f.name != "Pow" && f.name != "Atan2")
					if !regular || math.IsNaN(want) || f.name == "Log1p" && x == -1 {
						if !sameBits(z, complex(rounded(dtype, want), 0)) {
							t.Fatalf("of %v and %v is %v, not %v", x, y, got, want)
						}
						continue
					}
					truth := f.exact(exact(x), exact(y))
					if want = rounded(dtype, truth.float()); got == want && (math.IsInf(want, 0) || f.ulps == 0) {
						continue
					}
					_, e := math.Frexp(want)
					ulp := math.Ldexp(1, least)
					if want != 0 {
						ulp = max(ulp, math.Ldexp(epsilon(dtype), e-1))
					}
					if worst = max(worst, math.Abs(exact(got).sub(truth).div(exact(ulp)).float())); worst > f.ulps || math.IsNaN(got) {
						t.Fatalf("of %v and %v is %v, which is %.2f ulps from %v", x, y, got, worst, want)
					}
				}
				t.Logf("at most %.2f ulps", worst)
			})
		}
	}
}

// TestComplexFunctions bounds the errors by the modulus of the result. The references are Go's at moderate sizes,
// and follow from those by scaling at the others.
func TestComplexFunctions(t *testing.T) {
	scale := func(z complex128, e int) complex128 { return complex(math.Ldexp(real(z), e), math.Ldexp(imag(z), e)) }
	functions := []struct {
		name     string
		inKernel func(x, y kernel.Value) kernel.Value
		// want is for x·4ᵉ and y·4ᵉ. If e must be 0, the function has no scaling law.
		want   func(x, y complex128, e int) complex128
		scales bool
	}{
		{"Abs", oneArgument(kernel.Abs), func(x, _ complex128, e int) complex128 { return scale(complex(cmplx.Abs(x), 0), 2*e) }, true},
		{"Div", kernel.Value.Div, func(x, y complex128, _ int) complex128 { return x / y }, true},
		{"Sqrt", oneArgument(kernel.Sqrt), func(x, _ complex128, e int) complex128 { return scale(cmplx.Sqrt(x), e) }, true},
		{"Log", oneArgument(kernel.Log), func(x, _ complex128, e int) complex128 {
			re, im := exact(real(x)), exact(imag(x))
			size := re.mul(re).add(im.mul(im)).log().div(exact(2)).add(exact(4).log().mul(exact(float64(e))))
			return complex(size.float(), cmplx.Phase(x))
		}, true},
		{"Exp", oneArgument(kernel.Exp), func(x, _ complex128, _ int) complex128 { return cmplx.Exp(x) }, false},
		{"Sin", oneArgument(kernel.Sin), func(x, _ complex128, _ int) complex128 { return cmplx.Sin(x) }, false},
		{"Cos", oneArgument(kernel.Cos), func(x, _ complex128, _ int) complex128 { return cmplx.Cos(x) }, false},
		{"Pow", kernel.Pow, func(x, y complex128, _ int) complex128 { return cmplx.Pow(x, y) }, false},
	}
	for _, dtype := range []array.DType{array.C64, array.C128} {
		for _, f := range functions {
			t.Run(f.name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				r := rand.New(rand.NewPCG(3, 4))
				least, most := exponents(dtype)
				var xs, ys, want []complex128
				for i := range samples() / 4 {
					e, spread := 0, []float64{0.01, 1, 8}[i%3]
					if f.scales && i%2 == 0 {
						e = (least + 30 + r.IntN(most-least-36)) / 2
					}
					draw := func(centre float64) complex128 {
						part := func(centre float64) float64 {
							return math.Ldexp(rounded(dtype, math.Ldexp(centre+spread*r.NormFloat64(), 2*e)), -2*e)
						}
						return complex(part(centre), part(0))
					}
					x, y := draw(1), draw(0)
					xs, ys, want = append(xs, scale(x, 2*e)), append(ys, scale(y, 2*e)), append(want, f.want(x, y, e))
				}
				for i, got := range evaluate(t, dtype, f.inKernel, xs, ys) {
					ulps := 4.0
					if f.name == "Pow" {
						ulps *= 1 + cmplx.Abs(ys[i]*cmplx.Log(xs[i]))
					}
					if size := cmplx.Abs(want[i]); size < math.Ldexp(1, most-1) && !(cmplx.Abs(got-want[i]) <= ulps*epsilon(dtype)*size+math.Ldexp(1, least)) {
						t.Fatalf("of %v and %v is %v, not %v", xs[i], ys[i], got, want[i])
					}
				}
			})
		}
	}
}

func TestComplexFunctionsAtTheirEdges(t *testing.T) {
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	for _, c := range []struct {
		name       string
		f          func(x, y kernel.Value) kernel.Value
		x, y, want complex128
	}{
		{"Sqrt of 0", oneArgument(kernel.Sqrt), 0, 0, 0},
		{"Sqrt above its cut", oneArgument(kernel.Sqrt), -4, 0, 2i},
		{"Sqrt below its cut", oneArgument(kernel.Sqrt), complex(-4, minusZero), 0, -2i},
		{"Log of 0", oneArgument(kernel.Log), 0, 0, complex(-inf, 0)},
		{"Log below its cut", oneArgument(kernel.Log), complex(-1, minusZero), 0, -math.Pi * 1i},
		{"Exp of -Inf", oneArgument(kernel.Exp), complex(-inf, 1), 0, 0},
		{"Exp whose parts just fit", oneArgument(kernel.Exp), complex(710, math.Pi/4), 0, cmplx.Exp(complex(709, math.Pi/4)) * math.E},
		{"Sin far from the axis", oneArgument(kernel.Sin), complex(1, -700), 0, cmplx.Sin(complex(1, -700))},
		{"Abs of Inf and NaN", oneArgument(kernel.Abs), complex(math.NaN(), -inf), 0, complex(inf, 0)},
		{"Pow of 0", kernel.Pow, 0, 2 + 1i, 0},
		{"Pow by 0", kernel.Pow, 0, 0, 1},
		{"Div by 0", kernel.Value.Div, 1, 0, nan},
	} {
		wantNear(t, c.name, evaluate(t, array.C128, c.f, []complex128{c.x}, []complex128{c.y}), []complex128{c.want}, 1e-15)
	}
}
