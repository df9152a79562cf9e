package formula

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// operations has the dense operations that formulas can call.
var operations = map[string]*op.Operation{}

func init() {
	for _, o := range op.All {
		if o.PublicName() == o.Name && o != op.MatMul {
			operations[o.Name] = o
		}
	}
}

// Functions returns the names of all that formulas can call, the dense operations first.
func Functions() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(name string) bool { return !IsName(name) })
	return append(slices.Sorted(maps.Keys(operations)), others...)
}

// synonyms maps the other spellings of operators to those in the table of functions.
var synonyms = map[string]string{
	"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "'": "adjoint", "@": "matmul", "%": "mod", "pow": "^",
}

// mostFactors bounds the powers that are made by multiplying.
const mostFactors = 1024

func (v evaluator) call(e *expr) Value {
	name := cmp.Or(synonyms[e.text], e.text)
	if o := operations[name]; o != nil {
		if len(o.Outputs) > 1 {
			v.fail(e.token, "%s has several outputs: follow it with one of .%s", name, strings.Join(outputNames(o), ", ."))
		}
		return v.output(e, 0)
	}
	f, ok := functions[name]
	if !ok {
		v.fail(e.token, "unknown function %q%s", name, suggestion(name, Functions()))
	}
	v.checkArguments(e, f.least, f.most)

	// These have an argument that shapes the kernel.
	switch last := e.args[len(e.args)-1]; name {
	case "eye":
		return v.identity(v.whole(last, "the order", 1, op.MaxOrder))
	case "matpow":
		x, n := v.value(e.args[0]), v.whole(last, "the power", 0, mostFactors)
		if x.Rows != x.Cols {
			v.fail(e.token, "matpow needs a square matrix, not %d×%d", x.Rows, x.Cols)
		} else if n == 0 {
			return v.identity(x.Rows)
		}
		return v.power("matmul", x, n)
	case "^":
		if n, known := fold(last, v.numbers); known && IsWhole(n) && n >= 1 && n <= mostMultiplied {
			return v.power("*", v.value(e.args[0]), int(n))
		}
	}
	args := v.operands(e)
	if f.realOnly && slices.ContainsFunc(args, func(x Value) bool { return x.Complex }) {
		v.fail(e.token, "%s takes real values, but gets complex ones: use real, imag or abs", e.text)
	}
	return v.apply(name, args...)
}

// mostMultiplied is the largest power of elements that is a product, and so exact for small whole numbers.
const mostMultiplied = 16

func (v evaluator) checkArguments(e *expr, least, most int) {
	wanted := strconv.Itoa(least)
	if most > least {
		wanted += " or " + strconv.Itoa(most)
	}
	if wanted += " argument"; most > 1 {
		wanted += "s"
	}
	if len(e.args) < least || len(e.args) > most {
		v.fail(e.token, "%s takes %s, not %d", e.text, wanted, len(e.args))
	}
}

// apply calls a function of the table.
func (s *Scope) apply(name string, args ...Value) Value {
	return remember(s.values, name, args, func() Value { return functions[name].record(s, args) })
}

func (s *Scope) identity(n int) Value {
	return remember(s.values, "eye"+strconv.Itoa(n), nil, func() Value { return Value{s.graph.Diagonal(n, n, 1), true} })
}

// power returns the product of n factors, by repeated squaring.
func (s *Scope) power(product string, x Value, n int) Value {
	if n == 1 {
		return x
	}
	half := s.power(product, x, n/2)
	square := s.apply(product, half, half)
	if n%2 == 0 {
		return square
	}
	return s.apply(product, square, x)
}

func outputNames(o *op.Operation) (names []string) {
	for _, out := range o.Outputs {
		names = append(names, out.Name)
	}
	return names
}

func (v evaluator) field(e *expr) Value {
	from := e.args[0]
	if from.kind != callExpr || operations[from.text] == nil {
		v.value(from) // which may hold a plainer mistake
		v.fail(e.token, "only a dense operation has outputs to name; a transpose is transpose(A), or A' if conjugated")
	}
	names := outputNames(operations[from.text])
	i := slices.Index(names, e.text)
	if i < 0 {
		v.fail(e.token, "%s has no output %q%s", from.text, e.text, cmp.Or(suggestion(e.text, names), ", but "+strings.Join(names, ", ")))
	}
	return v.output(from, i)
}

// output returns one output of a call of a dense operation.
func (v evaluator) output(e *expr, i int) Value {
	o, most := operations[e.text], len(operations[e.text].Inputs)
	if o.Generalized != nil {
		most++
	}
	if v.checkArguments(e, len(o.Inputs), most); len(e.args) > len(o.Inputs) {
		o = o.Generalized
	}
	args := v.operands(e)
	x := Value{Node: v.operate(o, 0, args...)[i]}
	if form := o.Outputs[i].Form; o == op.Det && args[0].Whole {
		return v.apply("round", x) // which undoes the roundings of elimination
	} else if form == op.Pivots || form == op.Count || o == op.SLogDet && i == 0 && !x.Complex {
		x.Whole = true
	}
	return x
}

// spectrum returns the singular values.
func (s *Scope) spectrum(x Value) Value { return Value{Node: s.operate(op.SVDVals, 0, x)[0]} }

func (s *Scope) element(x Value, i int) Value {
	return s.slice(x, i/x.Cols, i/x.Cols+1, i%x.Cols, i%x.Cols+1)
}

func reduced(r fuse.Reduction, x Value) Value { return Value{fuse.ReduceAll(r, x.Node), x.Whole} }
