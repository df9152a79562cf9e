package formula

import (
	"math"

	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// function is a row of the table of functions, which has the operators too.
type function struct {
	least, most int // arguments
	realOnly    bool
	// record is nil for a function that evaluator.call makes itself.
	record func(s *Scope, x []Value) Value
}

func (f function) ofReals() function {
	f.realOnly = true
	return f
}

func unary(record func(s *Scope, x Value) Value) function {
	return function{least: 1, most: 1, record: func(s *Scope, x []Value) Value { return record(s, x[0]) }}
}

func binary(record func(s *Scope, x, y Value) Value) function {
	return function{least: 2, most: 2, record: func(s *Scope, x []Value) Value { return record(s, x[0], x[1]) }}
}

// either takes one argument as the first function does, or two as the second does.
func either(one, two function) function {
	return function{1, 2, two.realOnly, func(s *Scope, x []Value) Value { return []function{one, two}[len(x)-1].record(s, x) }}
}

// These say, from its arguments, whether a function's value is whole.
var (
	never     = func([]Value) bool { return false }
	always    = func([]Value) bool { return true }
	wholeReal = func(x []Value) bool { return x[0].Whole && !x[0].Complex }
)

// each applies a function of package fuse to each element.
func each(f *fuse.Function, arguments int, whole func([]Value) bool) function {
	return function{least: arguments, most: arguments, record: func(_ *Scope, x []Value) Value {
		return Value{fuse.Map(f, nodes(x)...), whole(x)}
	}}
}

func swapped(name string) function {
	return binary(func(s *Scope, x, y Value) Value { return s.apply(name, y, x) }).ofReals()
}

func over(r fuse.Reduction) function {
	return unary(func(_ *Scope, x Value) Value { return reduced(r, x) })
}

func logarithm(ofBase float64) function {
	return unary(func(s *Scope, x Value) Value { return s.apply("/", s.apply("log", x), s.number(ofBase)) })
}

func triangle(lowest, highest int) function {
	return unary(func(_ *Scope, x Value) Value { return Value{fuse.Band(x.Node, lowest, highest), x.Whole} })
}

func size(x Value) float64 { return float64(x.Rows * x.Cols) }

var functions map[string]function

func init() {
	functions = map[string]function{
		"+":   either(unary(func(_ *Scope, x Value) Value { return x }), each(fuse.Add, 2, allWhole)),
		"-":   either(each(fuse.Neg, 1, allWhole), each(fuse.Sub, 2, allWhole)),
		"*":   each(fuse.Mul, 2, allWhole),
		"/":   each(fuse.Div, 2, never),
		"^":   each(fuse.Pow, 2, never),
		"mod": binary(mod).ofReals(),

		"<":   each(fuse.Less, 2, always).ofReals(),
		"<=":  each(fuse.AtMost, 2, always).ofReals(),
		">":   swapped("<"),
		">=":  swapped("<="),
		"==":  each(fuse.Equal, 2, always),
		"!=":  binary(func(s *Scope, x, y Value) Value { return s.apply("not", s.apply("==", x, y)) }),
		"and": each(fuse.And, 2, always).ofReals(),
		"or":  each(fuse.Or, 2, always).ofReals(),
		"not": each(fuse.Not, 1, always).ofReals(),
		"where": {least: 3, most: 3, record: func(_ *Scope, x []Value) Value {
			return Value{fuse.Choose(x[0].Node, x[1].Node, x[2].Node), allWhole(x[1:])}
		}},

		"real":    each(fuse.Real, 1, allWhole),
		"imag":    each(fuse.Imag, 1, allWhole),
		"conj":    each(fuse.Conj, 1, allWhole),
		"complex": each(fuse.Complex, 2, allWhole).ofReals(),
		"abs":     each(fuse.Abs, 1, wholeReal),
		"arg":     unary(func(s *Scope, x Value) Value { return s.apply("atan2", s.apply("imag", x), s.apply("real", x)) }),
		"sign":    unary(sign).ofReals(),
		"floor":   each(fuse.Floor, 1, always).ofReals(),
		"ceil":    unary(func(s *Scope, x Value) Value { return s.apply("-", s.apply("floor", s.apply("-", x))) }).ofReals(),
		"round":   unary(round),

		"sqrt":  each(fuse.Sqrt, 1, never),
		"exp":   each(fuse.Exp, 1, never),
		"log":   each(fuse.Log, 1, never),
		"log2":  logarithm(math.Ln2),
		"log10": logarithm(math.Ln10),
		"sin":   each(fuse.Sin, 1, never),
		"cos":   each(fuse.Cos, 1, never),
		"atan2": each(fuse.Atan2, 2, never).ofReals(),

		"sum":   over(fuse.Sum),
		"prod":  unary(product),
		"mean":  unary(func(s *Scope, x Value) Value { return s.apply("/", s.apply("sum", x), s.number(size(x))) }),
		"min":   either(over(fuse.Min), each(fuse.Lesser, 2, allWhole).ofReals()),
		"max":   either(over(fuse.Max), each(fuse.Greater, 2, allWhole).ofReals()),
		"count": unary(func(s *Scope, x Value) Value { return s.apply("sum", s.apply("!=", x, s.number(0))) }),
		"any":   unary(func(s *Scope, x Value) Value { return s.apply(">", s.apply("count", x), s.number(0)) }),
		"all":   unary(func(s *Scope, x Value) Value { return s.apply("==", s.apply("count", x), s.number(size(x))) }),

		"eye":       {least: 1, most: 1},
		"matpow":    {least: 2, most: 2},
		"matmul":    binary(func(_ *Scope, x, y Value) Value { return Value{fuse.MatMul(x.Node, y.Node), x.Whole && y.Whole} }),
		"transpose": unary(func(_ *Scope, x Value) Value { return Value{fuse.Transpose(x.Node), x.Whole} }),
		"adjoint":   unary(func(s *Scope, x Value) Value { return s.apply("transpose", s.apply("conj", x)) }),
		"dot":       binary(func(s *Scope, x, y Value) Value { return s.apply("matmul", s.apply("adjoint", x), y) }),
		"diag":      unary(diagonal),
		"tril":      triangle(-fuse.MaxElements, 0),
		"triu":      triangle(0, fuse.MaxElements),
		"trace":     unary(func(_ *Scope, x Value) Value { return reduced(fuse.Sum, Value{fuse.DiagonalOf(x.Node), x.Whole}) }),
		"norm":      unary(norm),
		"cond":      unary(condition),
		"rcond":     unary(func(s *Scope, x Value) Value { return Value{Node: s.operate(op.Inv, op.RCond, x)[1]} }),
		"rank":      unary(rank),
	}
	for name, f := range map[string]*fuse.Function{
		"expm1": fuse.Expm1, "log1p": fuse.Log1p, "tan": fuse.Tan, "asin": fuse.Asin, "acos": fuse.Acos, "atan": fuse.Atan,
		"sinh": fuse.Sinh, "cosh": fuse.Cosh, "tanh": fuse.Tanh,
	} {
		functions[name] = each(f, 1, never).ofReals()
	}
}

func mod(s *Scope, x, y Value) Value {
	return s.apply("-", x, s.apply("*", y, s.apply("floor", s.apply("/", x, y))))
}

// sign keeps a zero or a NaN.
func sign(s *Scope, x Value) Value {
	negative := s.apply("where", s.apply("<", x, s.number(0)), s.number(-1), x)
	return Value{s.apply("where", s.apply(">", x, s.number(0)), s.number(1), negative).Node, true}
}

func round(s *Scope, x Value) Value {
	if x.Complex {
		return s.apply("complex", s.apply("round", s.apply("real", x)), s.apply("round", s.apply("imag", x)))
	}
	return Value{fuse.Map(fuse.Round, x.Node), true}
}

func product(s *Scope, x Value) Value {
	result := s.element(x, 0)
	for i := 1; i < x.Rows*x.Cols; i++ {
		result = s.apply("*", result, s.element(x, i))
	}
	return result
}

// diagonal returns the diagonal of a matrix, or the matrix whose diagonal is a vector.
func diagonal(s *Scope, x Value) Value {
	if min(x.Rows, x.Cols) > 1 {
		return Value{fuse.DiagonalOf(x.Node), x.Whole}
	}
	return s.apply("where", s.identity(x.Rows*x.Cols), x, s.number(0))
}

// norm is Frobenius's. The largest element is the unit, so that no square leaves the range.
func norm(s *Scope, x Value) Value {
	sizes := s.apply("abs", x)
	unit := s.apply("max", sizes)
	moderate := s.apply("and", unit, s.apply("<", unit, s.number(math.Inf(1))))
	scaled := s.apply("*", unit, s.apply("sqrt", s.apply("sum", s.power("*", s.apply("/", sizes, unit), 2))))
	return s.apply("where", moderate, scaled, unit)
}

func condition(s *Scope, x Value) Value {
	values := s.spectrum(x)
	least := s.element(values, values.Rows-1)
	return s.apply("where", least, s.apply("/", s.element(values, 0), least), s.number(math.Inf(1)))
}

func rank(s *Scope, x Value) Value {
	values, epsilon := s.spectrum(x), s.graph.Real().Epsilon()
	noise := s.apply("*", s.element(values, 0), s.number(epsilon*float64(max(x.Rows, x.Cols))))
	return s.apply("count", s.apply(">", values, noise))
}
