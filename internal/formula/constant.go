package formula

import (
	"math"
)

var constants = map[string]float64{"pi": math.Pi, "e": math.E, "inf": math.Inf(1)}

// Constant returns the value of a formula that has only numbers, pi, e and + − * /.
func Constant(text string) (x float64, err error) {
	f, err := Parse(text)
	if err != nil {
		return 0, err
	}
	defer recoverError(&err)
	x, known := fold(f.root, constants)
	if !known {
		f.fail(token{}, "this must be a real constant, made of numbers, pi and + - * /")
	}
	return x, nil
}

// fold computes a real on the host, if it is simple arithmetic on constants.
func fold(e *expr, named map[string]float64) (x float64, known bool) {
	switch {
	case e.kind == numberExpr:
		x, imaginary, _ := e.number()
		return x, !imaginary
	case e.kind == nameExpr:
		x, known = named[e.text]
		return x, known
	case e.kind != callExpr || len(e.args) == 0:
		return 0, false
	}
	y, known := fold(e.args[len(e.args)-1], named)
	if known && len(e.args) == 2 {
		x, known = fold(e.args[0], named)
	}
	switch e.text {
	case "+":
		return x + y, known
	case "-":
		return x - y, known
	case "*":
		return float64(x * y), known
	case "/":
		return x / y, known
	}
	return 0, false
}

// IsWhole reports whether x is a whole number.
func IsWhole(x float64) bool { return x == math.Trunc(x) && !math.IsInf(x, 0) }
