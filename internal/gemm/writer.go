package gemm

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
)

// A number is a real, or a real and an imaginary part.
type number []ir.Value

// A sum is a number that loops can add to.
type sum []ir.Var

// writer builds a kernel.
type writer struct {
	*ir.Builder
	arithmetic
	real  ir.Type
	parts int
}

func newWriter(name string, a arithmetic, lanes, items int) writer {
	w := writer{ir.NewBuilder(name+"_"+a.DType.String(), lanes, items), a, ir.F32, partsOf(a.DType)}
	if a.DType.Real() == array.F64 {
		w.real = ir.F64
	}
	return w
}

// with applies an operation to an integer and a constant.
func (w writer) with(op ir.Op, v ir.Value, x int) ir.Value {
	return w.Do(op, v, w.Int(w.Type(v), int64(x)))
}

func (w writer) long(x int) ir.Value { return w.Int(ir.I64, int64(x)) }

// all returns the conjunction of masks.
func (w writer) all(first ir.Value, rest ...ir.Value) ir.Value {
	for _, mask := range rest {
		first = w.Do(ir.And, first, mask)
	}
	return first
}

// times returns count·stride, as an I64.
func (w writer) times(count, stride ir.Value) ir.Value {
	return w.Do(ir.Mul, w.Cast(ir.I64, count), stride)
}

// strides returns count times one of a buffer's strides, as an I64.
func (w writer) strides(count ir.Value, stride, buffer int) ir.Value {
	return w.times(count, w.Param(stride+buffer))
}

func (w writer) global(buffer int, index, offset ir.Value, constant int) ir.Access {
	return ir.Access{Address: ir.Address{Buffer: buffer, Index: index, Offset: offset, Const: constant}, Elem: w.real}
}

func (w writer) load(at ir.Access) number { return w.Load(at, w.real, w.parts) }

// size returns a parameter as an I32.
func (w writer) size(param int) ir.Value { return w.Cast(ir.I32, w.Param(param)) }

// divide divides an I32 that is not negative by a divisor among the parameters.
func (w writer) divide(x ir.Value, param int) (quotient, remainder ir.Value) {
	d := w.Cast(ir.I32, w.Param(param))
	quotient = w.Do(ir.MulWords, x, w.Cast(ir.I32, w.Param(param+1)))
	short := w.Do(ir.Le, d, w.Do(ir.Sub, x, w.Do(ir.Mul, quotient, d)))
	quotient = w.Do(ir.Select, short, w.with(ir.Add, quotient, 1), quotient)
	return quotient, w.Do(ir.Sub, x, w.Do(ir.Mul, quotient, d))
}

func (w writer) realParam(i int) ir.Value { return w.Cast(w.real, w.Cast(w.real.Bits(), w.Param(i))) }

// coefficient returns paramAlpha or paramBeta.
func (w writer) coefficient(i int) number {
	if w.Twisted {
		return number{w.realParam(i), w.realParam(i + 1)}
	}
	return number{w.realParam(i)}
}

// adds returns whether β is not 0.
func (w writer) adds() ir.Value {
	return w.with(ir.Ne, w.Do(ir.Or, w.Param(paramBeta), w.Param(paramBeta+1)), 0)
}

func (w writer) zero() number {
	zero := w.Float(w.real, 0)
	return number{zero, zero}[:w.parts]
}

func (w writer) newSum(x number) (s sum) {
	for _, part := range x {
		s = append(s, w.NewVar(part))
	}
	return s
}

// newSums returns a grid of sums that start at zero.
func (w writer) newSums(rows, cols int) [][]sum {
	sums := make([][]sum, rows)
	for i := range sums {
		for range cols {
			sums[i] = append(sums[i], w.newSum(w.zero()))
		}
	}
	return sums
}

func (w writer) get(s sum) (x number) {
	for _, part := range s {
		x = append(x, w.Get(part))
	}
	return x
}

func (w writer) set(s sum, x number) {
	for i, part := range s {
		w.Set(part, x[i])
	}
}

// A term adds to one part of a sum the product of a part of A's element and a part of B's, or subtracts it.
type term struct {
	to, a, b int
	op       ir.Op
}

// terms returns the real products that make up a·b, or a·conj(b), in the order in which they are added.
func (w writer) terms(conjugate bool) []term {
	if w.parts == 1 {
		return []term{{0, 0, 0, ir.FMA}}
	}
	with, against := ir.FMA, ir.FNMA
	if conjugate {
		with, against = against, with
	}
	first, second := term{1, 0, 1, with}, term{1, 1, 0, ir.FMA}
	if w.Swapped {
		first, second = second, first
	}
	return []term{{0, 0, 0, ir.FMA}, first, {0, 1, 1, against}, second}
}

// addOuter adds a[i]·b[j], or a[i]·conj(b[j]), to every sums[i][j].
func (w writer) addOuter(sums [][]sum, a, b []number, conjugate bool) {
	for i, row := range sums {
		for _, t := range w.terms(conjugate) {
			for j, s := range row {
				w.Set(s[t.to], w.Do(t.op, a[i][t.a], b[j][t.b], w.Get(s[t.to])))
			}
		}
	}
}

// addScaled returns y + scale·x.
func (w writer) addScaled(y, scale, x number) number {
	z := make(number, len(x))
	for i := range z {
		z[i] = w.Do(ir.FMA, scale[0], x[i], y[i])
		if len(scale) > 1 {
			z[i] = w.Do([...]ir.Op{ir.FNMA, ir.FMA}[i], scale[1], x[1-i], z[i])
		}
	}
	return z
}

// updated returns β·c + α·s for the sum s of a run, conjugated if paramSign says so. A nil c stands for zero.
func (w writer) updated(beta, c, s number) number {
	// Adding zero hides whether the run was padded with zeros, which turn a sum of −0 into +0.
	zero := w.zero()
	clean := number{w.Do(ir.Add, s[0], zero[0])}
	if w.parts == 2 {
		clean = append(clean, w.Do(ir.FMA, w.realParam(paramSign), s[1], zero[1]))
	}
	scaled := zero
	if c != nil {
		scaled = w.addScaled(zero, beta, c)
	}
	return w.addScaled(scaled, w.coefficient(paramAlpha), clean)
}

// columns returns the range of those that the product touches in a row of C.
func (w writer) columns(row ir.Value) (first, end ir.Value) {
	param := func(i int) ir.Value { return w.Cast(w.Type(row), w.Param(i)) }
	end = w.Do(ir.Min, w.Do(ir.Add, row, w.with(ir.Add, param(paramHigh), 1)), param(paramCols))
	return w.Do(ir.Add, row, param(paramLow)), end
}
