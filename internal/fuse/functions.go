package fuse

import (
	"math"

	"github.com/manymat/manymat/internal/tile"
)

// Function is a function of numbers, which Map applies to each element of its arguments.
type Function struct {
	name string
	// ofComplex is nil if all arguments must be real.
	ofReals, ofComplex formula
	result             result
	// flops estimates the work, in units of a multiplication.
	flops int
}

type formula func(m maths, x ...tile.Scalar) tile.Scalar

// result says when a function's value is complex.
type result uint8

const (
	asArguments result = iota
	alwaysReal
	alwaysComplex
)

func unary(f func(maths, tile.Scalar) tile.Scalar) formula {
	return func(m maths, x ...tile.Scalar) tile.Scalar { return f(m, x[0]) }
}

func binary(f func(m maths, x, y tile.Scalar) tile.Scalar) formula {
	return func(m maths, x ...tile.Scalar) tile.Scalar { return f(m, x[0], x[1]) }
}

func plain1(f func(tile.Scalar) tile.Scalar) formula {
	return func(_ maths, x ...tile.Scalar) tile.Scalar { return f(x[0]) }
}

func plain2(f func(x, y tile.Scalar) tile.Scalar) formula {
	return func(_ maths, x ...tile.Scalar) tile.Scalar { return f(x[0], x[1]) }
}

func condition(f func(x, y tile.Scalar) tile.Mask) formula {
	return func(m maths, x ...tile.Scalar) tile.Scalar { return m.truth(f(x[0], x[len(x)-1])) }
}

func (m maths) truth(holds tile.Mask) tile.Scalar { return holds.Pick(m.Real(1), m.Real(0)) }

func simple(name string, f formula, r result) *Function { return &Function{name, f, f, r, 1} }

func ofReals(name string, f formula, flops int) *Function {
	return &Function{name, f, nil, alwaysReal, flops}
}

func elementary(name string, ofReal, ofComplex func(maths, tile.Scalar) tile.Scalar) *Function {
	return &Function{name, unary(ofReal), unary(ofComplex), asArguments, elementaryFlops}
}

const elementaryFlops = 60

// The functions. A condition is a real that holds unless it is zero, and those that are computed are 0 or 1.
var (
	Add  = simple("Add", plain2(tile.Scalar.Add), asArguments)
	Sub  = simple("Sub", plain2(tile.Scalar.Sub), asArguments)
	Mul  = simple("Mul", plain2(tile.Scalar.Mul), asArguments)
	Div  = simple("Div", binary(maths.div), asArguments)
	Neg  = simple("Neg", plain1(tile.Scalar.Neg), asArguments)
	Conj = simple("Conj", plain1(tile.Scalar.Conj), asArguments)
	Real = simple("Real", plain1(tile.Scalar.Real), alwaysReal)
	Imag = simple("Imag", plain1(tile.Scalar.Imag), alwaysReal)
	Abs  = simple("Abs", unary(maths.abs), alwaysReal)

	Complex = &Function{"Complex", binary(maths.Complex), nil, alwaysComplex, 0}
	Lesser  = ofReals("Minimum", plain2(least), 1)
	Greater = ofReals("Maximum", plain2(most), 1)
	Floor   = ofReals("Floor", unary(maths.floor), 1)
	Round   = ofReals("Round", unary(maths.round), 1)

	Less   = ofReals("Less", condition(tile.Scalar.Less), 1)
	AtMost = ofReals("LessEqual", condition(tile.Scalar.AtMost), 1)
	Equal  = simple("Equal", condition(tile.Scalar.Equals), alwaysReal)
	And    = ofReals("And", condition(func(x, y tile.Scalar) tile.Mask { return x.NonZero().And(y.NonZero()) }), 1)
	Or     = ofReals("Or", condition(func(x, y tile.Scalar) tile.Mask { return x.NonZero().Or(y.NonZero()) }), 1)
	Not    = ofReals("Not", condition(func(x, _ tile.Scalar) tile.Mask { return x.NonZero().Not() }), 1)

	selection = simple("Select", func(_ maths, x ...tile.Scalar) tile.Scalar { return x[0].NonZero().Pick(x[1], x[2]) }, asArguments)

	Sqrt = &Function{"Sqrt", plain1(tile.Scalar.Sqrt), unary(maths.complexSqrt), asArguments, 10}
	Pow  = &Function{"Pow", binary(maths.pow), binary(maths.complexPow), asArguments, 3 * elementaryFlops}
	Exp  = elementary("Exp", maths.exp, maths.complexExp)
	Log  = elementary("Log", maths.log, maths.complexLog)
	Sin  = elementary("Sin", maths.sin, maths.complexSin)
	Cos  = elementary("Cos", maths.cos, maths.complexCos)

	Expm1 = ofReals("Expm1", unary(maths.expm1), elementaryFlops)
	Log1p = ofReals("Log1p", unary(maths.log1p), elementaryFlops)
	Tan   = ofReals("Tan", unary(maths.tan), elementaryFlops)
	Asin  = ofReals("Asin", unary(maths.asin), elementaryFlops)
	Acos  = ofReals("Acos", unary(maths.acos), elementaryFlops)
	Atan  = ofReals("Atan", unary(maths.atan), elementaryFlops)
	Atan2 = ofReals("Atan2", binary(maths.atan2), elementaryFlops)
	Sinh  = ofReals("Sinh", unary(maths.sinh), elementaryFlops)
	Cosh  = ofReals("Cosh", unary(maths.cosh), elementaryFlops)
	Tanh  = ofReals("Tanh", unary(maths.tanh), elementaryFlops)
)

// Map applies a function to each element. An argument with one row or one column is repeated as the others need.
func Map(f *Function, args ...*Node) *Node {
	g := graphOf(args...)
	n := &Node{kind: formulaNode, Rows: 1, Cols: 1, args: args, work: f.flops}
	apply := f.ofReals
	for _, x := range args {
		if x.Rows != n.Rows && min(x.Rows, n.Rows) > 1 || x.Cols != n.Cols && min(x.Cols, n.Cols) > 1 {
			failShape("%s of %s and %s: sizes must be equal or 1", f.name, n.shape(), x.shape())
		}
		if n.Rows, n.Cols = max(n.Rows, x.Rows), max(n.Cols, x.Cols); x.Complex {
			apply, n.Complex = f.ofComplex, f.result == asArguments
		}
	}
	if apply == nil {
		failType("%s takes only real values", f.name)
	}
	n.Complex = n.Complex || f.result == alwaysComplex
	n.readsOnce = func(x *Node) bool { return x.size() == n.size() }
	n.at = func(e *emitter, i, j tile.Index) tile.Scalar {
		xs := make([]tile.Scalar, len(args))
		for t, x := range args {
			xs[t] = e.at(x, i, j)
		}
		return apply(e.maths, xs...)
	}
	return g.add(n)
}

// Lookup returns for each element, which is a whole real, the value with that number.
func Lookup(x *Node, values []complex128) *Node {
	g := graphOf(x)
	f := ofReals("Lookup", nil, len(values))
	for _, z := range values {
		if g.overflows(max(math.Abs(real(z)), math.Abs(imag(z)))) {
			failType("the value %v is too large for %v", z, g.real)
		}
		if imag(z) != 0 {
			f.result = alwaysComplex
		}
	}
	f.ofReals = unary(func(m maths, number tile.Scalar) (picked tile.Scalar) {
		for i, z := range values {
			value := m.Real(real(z))
			if f.result == alwaysComplex {
				value = m.Complex(value, m.Real(imag(z)))
			}
			if i > 0 {
				value = number.Equals(m.Real(float64(i))).Pick(value, picked)
			}
			picked = value
		}
		return picked
	})
	return Map(f, x)
}

// Choose returns the elements of x where the condition holds, and those of y elsewhere.
func Choose(cond, x, y *Node) *Node {
	if cond.Check().Complex {
		failType("a condition must be real")
	}
	return Map(selection, cond, x, y)
}
