package kernel_test

import (
	"math"
	"math/big"
	"sync"
)

// number is a real with far more digits than a float64. Its functions are slow and plain.
type number struct{ *big.Float }

const digits = 128

func newNumber() *big.Float { return new(big.Float).SetPrec(digits) }

// exact takes NaN, which no reference uses, as 0.
func exact(x float64) number {
	if math.IsNaN(x) {
		x = 0
	}
	return number{newNumber().SetFloat64(x)}
}

func (x number) add(y number) number { return number{newNumber().Add(x.Float, y.Float)} }
func (x number) sub(y number) number { return number{newNumber().Sub(x.Float, y.Float)} }
func (x number) mul(y number) number { return number{newNumber().Mul(x.Float, y.Float)} }
func (x number) div(y number) number { return number{newNumber().Quo(x.Float, y.Float)} }
func (x number) neg() number         { return number{newNumber().Neg(x.Float)} }
func (x number) abs() number         { return number{newNumber().Abs(x.Float)} }
func (x number) sqrt() number        { return number{newNumber().Sqrt(x.Float)} }
func (x number) ldexp(e int) number  { return number{newNumber().SetMantExp(x.Float, e)} }

func (x number) float() float64 {
	f, _ := x.Float64()
	return f
}

// taylor sums a series from its first term, each being the last times factor and ratio(k), for k = 1, 2, ...
func taylor(term, factor number, ratio func(k float64) (above, below float64)) number {
	sum := term
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-100; k++ {
		above, below := ratio(k)
		term = term.mul(factor).mul(exact(above)).div(exact(below))
		sum = sum.add(term)
	}
	return sum
}

func oddTerms(k float64) (above, below float64) { return 2*k - 1, 2*k + 1 }

func (x number) expm1() number {
	if math.Abs(x.float()) > 0.5 {
		return x.exp().sub(exact(1))
	}
	return taylor(x, x, func(k float64) (float64, float64) { return 1, k + 1 })
}

func (x number) exp() number {
	if f := x.float(); math.Abs(f) > 5000 { // far out of any range
		x = exact(math.Copysign(5000, f))
	}
	n := math.Round(x.float() / math.Ln2)
	return x.sub(exact(n).mul(logOfTwo())).expm1().add(exact(1)).ldexp(int(n))
}

var logOfTwo = sync.OnceValue(func() number { return exact(1).nearLog1p() })

func (x number) nearLog1p() number {
	z := x.div(x.add(exact(2)))
	return taylor(z.ldexp(1), z.mul(z), oddTerms)
}

func (x number) log1p() number {
	if math.Abs(x.float()) < 0.5 {
		return x.nearLog1p()
	}
	return x.add(exact(1)).log()
}

func (x number) log() number {
	e := x.mul(exact(0.7)).MantExp(nil)
	return x.ldexp(-e).sub(exact(1)).nearLog1p().add(exact(float64(e)).mul(logOfTwo()))
}

func (x number) pow(y number) number {
	z := y.mul(x.abs().log()).exp()
	if x.Sign() < 0 && math.Mod(y.float(), 2) != 0 {
		return z.neg()
	}
	return z
}

// longPi has digits enough to reduce any float64. It comes from the iteration of Gauss and Legendre.
var longPi = sync.OnceValue(func() *big.Float {
	long := func(x float64) *big.Float { return new(big.Float).SetPrec(1400).SetFloat64(x) }
	a, b, t := long(1), long(0).Sqrt(long(0.5)), long(0.25)
	for k := range 11 {
		mean := long(0).Mul(long(0).Add(a, b), long(0.5))
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), k))
		a = mean
	}
	return a.Quo(a.Mul(a, a), t)
})

// sinAfter returns sin(x + π·turns).
func (x number) sinAfter(turns float64) number {
	long := new(big.Float).SetPrec(1400)
	long.Add(long.Quo(x.Float, longPi()), big.NewFloat(turns))
	whole, _ := new(big.Float).Add(long, big.NewFloat(0.5*float64(long.Sign()))).Int(nil)
	r := number{long.Sub(long, new(big.Float).SetInt(whole))}.mul(number{longPi()})
	if whole.Bit(0) == 1 {
		r = r.neg()
	}
	return taylor(r, r.mul(r), func(k float64) (float64, float64) { return -1, 2 * k * (2*k + 1) })
}

func (x number) sin() number { return x.sinAfter(0) }
func (x number) cos() number { return x.sinAfter(0.5) }

// atan2 returns the angle of the point (y, x), by halving it until its series is short.
func (x number) atan2(y number) number {
	along := y.abs()
	for range 3 {
		along = along.add(along.mul(along).add(x.mul(x)).sqrt())
	}
	t := x.abs().div(along)
	angle := taylor(t, t.mul(t).neg(), oddTerms).ldexp(3)
	if y.Sign() < 0 {
		angle = number{longPi()}.sub(angle)
	}
	if x.Sign() < 0 {
		return angle.neg()
	}
	return angle
}
