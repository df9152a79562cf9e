package tile

import "github.com/manymat/manymat/internal/ir"

// Mask is a condition, one for each matrix.
type Mask struct {
	k *Kernel
	v ir.Value
}

// Bool returns a constant condition.
func (k *Kernel) Bool(x bool) Mask { return Mask{k, k.b.Bool(x)} }

// And holds where both do.
func (m Mask) And(n Mask) Mask { return Mask{m.k, m.k.b.Do(ir.And, m.v, n.v)} }

// Or holds where either does.
func (m Mask) Or(n Mask) Mask { return Mask{m.k, m.k.b.Do(ir.Or, m.v, n.v)} }

// Not holds where m does not.
func (m Mask) Not() Mask { return Mask{m.k, m.k.b.Do(ir.Not, m.v)} }

// Pick returns x where m holds, and y elsewhere.
func (m Mask) Pick(x, y Scalar) Scalar {
	return x.zip(y, func(a, b ir.Value) ir.Value { return m.k.b.Do(ir.Select, m.v, a, b) })
}

// PickInt returns x where m holds, and y elsewhere.
func (m Mask) PickInt(x, y Int) Int { return Int{m.k, m.k.b.Do(ir.Select, m.v, x.v, y.v)} }

// PickIndex returns i where m holds, and j elsewhere.
func (m Mask) PickIndex(i, j Index) Index {
	return m.PickInt(m.k.IntOf(i), m.k.IntOf(j)).Index(min(i.lo, j.lo), max(i.hi, j.hi))
}

// never reports whether m is known to be false.
func (m Mask) never() bool {
	on, constant := m.k.b.Constant(m.v)
	return constant && on == 0
}

// Int is an integer of at least 32 bits, one for each matrix.
type Int struct {
	k *Kernel
	v ir.Value
}

// Int returns an integer constant.
func (k *Kernel) Int(x int) Int { return Int{k, k.b.Int(k.integer, int64(x))} }

func (x Int) do(op ir.Op, y Int) Int {
	return Int{x.k, x.k.b.Do(op, x.v, x.k.b.Cast(x.k.b.Type(x.v), y.v))}
}

func (x Int) with(op ir.Op, c int64) Int { return x.do(op, Int{x.k, x.k.b.Int(ir.I64, c)}) }

func (x Int) shift(op ir.Op, bits int) Int { return Int{x.k, x.k.b.DoImm(op, bits, x.v)} }

func (x Int) as(t ir.Type) Int { return Int{x.k, x.k.b.Cast(t, x.v)} }

// Add returns x + y.
func (x Int) Add(y Int) Int { return x.do(ir.Add, y) }

// Sub returns x − y.
func (x Int) Sub(y Int) Int { return x.do(ir.Sub, y) }

// Plus returns x + c.
func (x Int) Plus(c int) Int { return x.with(ir.Add, int64(c)) }

// Half returns x/2 rounded down, for |x| < 2²⁰.
func (x Int) Half() Int { return x.Plus(1<<20).shift(ir.Shr, 1).Plus(-1 << 19) }

// Min returns the smaller of x and y.
func (x Int) Min(y Int) Int { return x.do(ir.Min, y) }

// Max returns the larger of x and y.
func (x Int) Max(y Int) Int { return x.do(ir.Max, y) }

// Less reports whether x < y.
func (x Int) Less(y Int) Mask { return Mask(x.do(ir.Lt, y)) }

// Equals reports whether x = y.
func (x Int) Equals(y Int) Mask { return Mask(x.do(ir.Eq, y)) }

// bits returns the bit pattern of a real.
func (x Scalar) bits() Int { return Int{x.k, x.k.b.Cast(x.k.real.Bits(), x.re)} }

// asBits returns the real whose bit pattern is x.
func (x Int) asBits() Scalar {
	return Scalar{k: x.k, re: x.k.b.Cast(x.k.real, x.as(x.k.real.Bits()).v)}
}
