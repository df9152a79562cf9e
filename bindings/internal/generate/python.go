package main

import (
	"fmt"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// axes names the axes that an operand's items have, in a language with vectors and scalars.
func axes(f op.Form) string {
	switch f {
	case op.Number, op.RealNumber, op.Count:
		return "SCALAR"
	case op.Pivots, op.RealValues, op.ComplexValues, op.Weights, op.Diagonal, op.Entries, op.Scales:
		return "ROWS"
	case op.Residuals:
		return "COLS"
	}
	return "MATRIX"
}

// pythonOperand returns the Python expression that describes an operand, with its type in a call of each type.
func pythonOperand(o op.Operand) string {
	var types []string
	for _, t := range array.Floats {
		types = append(types, strings.ToUpper(o.Form.DType(t).String()))
	}
	return fmt.Sprintf("Operand(%q, %s, (%s))", o.Name, axes(o.Form), strings.Join(types, ", "))
}

// overloads returns the declarations of a Python function, for NumPy's arrays and for others, with and without the check.
// In the parameters, which include a *, the first array has type A and the others Batch. In the result all have type A.
func overloads(name, parameters, result string) string {
	var text strings.Builder
	for _, kind := range []struct{ in, out string }{{"_NumPyLike", "_NumPy"}, {"_A", "_A"}} {
		in, out := strings.Replace(parameters, ": A", ": "+kind.in, 1), strings.ReplaceAll(result, "A", kind.out)
		const format = "@overload\ndef %s(%s, check: %s, **controls: Unpack[Controls]) -> %s: ...\n"
		fmt.Fprintf(&text, format, name, in, "Literal[True] = True", out)
		fmt.Fprintf(&text, format, name, in, "Literal[False]", "tuple["+out+", "+kind.out+"]")
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "Batch", "_Batch")
}
