package tile

import "github.com/manymat/manymat/internal/ir"

// Scalar is a real or complex number, one for each matrix. Reals and complex numbers mix freely, and a
// product with a constant 0 or 1 costs nothing.
type Scalar struct {
	k      *Kernel
	re, im ir.Value // im is None in a real
}

// Real returns a real constant.
func (k *Kernel) Real(x float64) Scalar { return Scalar{k: k, re: k.b.Float(k.real, x)} }

// Element returns the constant x in the kernel's element type.
func (k *Kernel) Element(x float64) Scalar { return k.Real(x).widened() }

// Complex returns re + i·im, for two reals. A kernel for real matrices may compute with it and store
// it to a complex operand, but cannot keep it in a Matrix or a List.
func (k *Kernel) Complex(re, im Scalar) Scalar { return Scalar{k: k, re: re.re, im: im.re} }

// widened returns x in the kernel's element type.
func (x Scalar) widened() Scalar {
	if x.k.DType.IsComplex() {
		x.im = x.Imag().re
	}
	return x
}

// parts returns the real part and, if there is one, the imaginary part.
func (x Scalar) parts() []ir.Value {
	if x.im == ir.None {
		return []ir.Value{x.re}
	}
	return []ir.Value{x.re, x.im}
}

// each applies f to both parts.
func (x Scalar) each(f func(ir.Value) ir.Value) Scalar {
	if x.re = f(x.re); x.im != ir.None {
		x.im = f(x.im)
	}
	return x
}

// zip applies f to the matching parts of x and y.
func (x Scalar) zip(y Scalar, f func(a, b ir.Value) ir.Value) Scalar {
	z := Scalar{k: x.k, re: f(x.re, y.re)}
	if x.im != ir.None || y.im != ir.None {
		z.im = f(x.Imag().re, y.Imag().re)
	}
	return z
}

// do applies an operation to the real parts of x and the others.
func (x Scalar) do(op ir.Op, others ...Scalar) Scalar {
	args := []ir.Value{x.re}
	for _, y := range others {
		args = append(args, y.re)
	}
	return Scalar{k: x.k, re: x.k.b.Do(op, args...)}
}

// IsComplex reports whether x has an imaginary part.
func (x Scalar) IsComplex() bool { return x.im != ir.None }

// IsZero reports whether x is known to be zero while the kernel is written.
func (x Scalar) IsZero() bool { return x.k.isZero(x.re) && x.k.isZero(x.im) }

// Real returns the real part.
func (x Scalar) Real() Scalar { return Scalar{k: x.k, re: x.re} }

// Imag returns the imaginary part.
func (x Scalar) Imag() Scalar {
	if x.im == ir.None {
		return x.k.Real(0)
	}
	return Scalar{k: x.k, re: x.im}
}

// Conj returns the complex conjugate.
func (x Scalar) Conj() Scalar {
	if x.im != ir.None {
		x.im = x.k.negate(x.im)
	}
	return x
}

// Neg returns −x.
func (x Scalar) Neg() Scalar { return x.each(x.k.negate) }

// Add returns x + y.
func (x Scalar) Add(y Scalar) Scalar {
	return x.zip(y, func(a, b ir.Value) ir.Value { return x.k.sum(ir.Add, a, b) })
}

// Sub returns x − y.
func (x Scalar) Sub(y Scalar) Scalar {
	return x.zip(y, func(a, b ir.Value) ir.Value { return x.k.sum(ir.Sub, a, b) })
}

// Mul returns x·y.
func (x Scalar) Mul(y Scalar) Scalar { return x.k.Real(0).AddMul(x, y) }

// AddMul returns x + a·b, with fused multiplications.
func (x Scalar) AddMul(a, b Scalar) Scalar { return x.accumulate(ir.FMA, ir.FNMA, a, b) }

// SubMul returns x − a·b, with fused multiplications.
func (x Scalar) SubMul(a, b Scalar) Scalar { return x.accumulate(ir.FNMA, ir.FMA, a, b) }

func (x Scalar) accumulate(with, against ir.Op, a, b Scalar) Scalar {
	k := x.k
	z := Scalar{k: k, re: k.fused(against, a.im, b.im, k.fused(with, a.re, b.re, x.re)), im: x.im}
	if a.im != ir.None || b.im != ir.None {
		z.im = k.fused(with, a.im, b.re, k.fused(with, a.re, b.im, x.Imag().re))
	}
	return z
}

// Abs1 returns |re| + |im|, the magnitude by which LAPACK picks pivots.
func (x Scalar) Abs1() Scalar {
	if x.im == ir.None {
		return x.do(ir.Abs)
	}
	return x.Real().Abs1().Add(x.Imag().Abs1())
}

// AbsMax returns the larger of |re| and |im|.
func (x Scalar) AbsMax() Scalar {
	if x.im == ir.None {
		return x.do(ir.Abs)
	}
	return x.Real().Abs1().Max(x.Imag().Abs1())
}

// Abs returns the modulus. The squares of a complex x must be in range: see Split.
func (x Scalar) Abs() Scalar {
	if x.im == ir.None {
		return x.do(ir.Abs)
	}
	return x.AbsSquared().Sqrt()
}

// AbsSquared returns the square of the modulus.
func (x Scalar) AbsSquared() Scalar { return x.Real().Mul(x.Real()).AddMul(x.Imag(), x.Imag()) }

// Over returns x/y for a real y, each part correctly rounded.
func (x Scalar) Over(y Scalar) Scalar {
	return x.each(func(v ir.Value) ir.Value { return x.k.b.Do(ir.Div, v, y.re) })
}

// Sqrt returns the square root of a real.
func (x Scalar) Sqrt() Scalar { return x.do(ir.Sqrt) }

// Min returns the smaller of two reals; y if either is NaN.
func (x Scalar) Min(y Scalar) Scalar { return x.do(ir.Min, y) }

// Max returns the larger of two reals; y if either is NaN.
func (x Scalar) Max(y Scalar) Scalar { return x.do(ir.Max, y) }

// Less compares two reals. It is false if either is NaN.
func (x Scalar) Less(y Scalar) Mask { return Mask{x.k, x.k.b.Do(ir.Lt, x.re, y.re)} }

// Positive reports whether a real is greater than zero.
func (x Scalar) Positive() Mask { return x.k.Real(0).Less(x) }

// Differs reports whether x ≠ y. It is true if either is NaN.
func (x Scalar) Differs(y Scalar) Mask {
	m := Mask{x.k, x.k.b.Do(ir.Ne, x.re, y.re)}
	if x.im != ir.None || y.im != ir.None {
		return m.Or(x.Imag().Differs(y.Imag()))
	}
	return m
}

// NonZero reports whether x ≠ 0. It is true of NaN.
func (x Scalar) NonZero() Mask { return x.Differs(x.k.Real(0)) }

func (k *Kernel) isZero(v ir.Value) bool {
	bits, constant := k.b.Constant(v)
	return v == ir.None || constant && bits == 0
}

func (k *Kernel) isOne(v ir.Value) bool {
	bits, constant := k.b.Constant(v)
	return constant && bits == k.format().one()
}

func (k *Kernel) negate(v ir.Value) ir.Value {
	if k.isZero(v) {
		return v
	}
	return k.b.Do(ir.Neg, v)
}

func (k *Kernel) sum(op ir.Op, a, b ir.Value) ir.Value {
	switch {
	case k.isZero(b):
		return a
	case k.isZero(a) && op == ir.Add:
		return b
	}
	return k.b.Do(op, a, b)
}

// fused returns c ± a·b, by op, which is FMA or FNMA.
func (k *Kernel) fused(op ir.Op, a, b, c ir.Value) ir.Value {
	if k.isOne(a) {
		a, b = b, a
	}
	switch {
	case k.isZero(a) || k.isZero(b):
		return c
	case k.isOne(b) && op == ir.FMA:
		return k.sum(ir.Add, c, a)
	case k.isOne(b):
		return k.sum(ir.Sub, c, a)
	case k.isZero(c) && op == ir.FMA:
		return k.b.Do(ir.Mul, a, b)
	}
	return k.b.Do(op, a, b, c)
}
