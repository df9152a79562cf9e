package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/fuse"
	"github.com/manymat/manymat/internal/op"
)

// Value is a matrix in a kernel.
type Value struct {
	*fuse.Node
	// Whole says that its real and imaginary parts are whole numbers, or not finite, for every item.
	Whole bool
}

// IsScalar reports whether the value is 1×1.
func (v Value) IsScalar() bool { return v.Rows == 1 && v.Cols == 1 }

// Scope holds the names that formulas can use. It records nothing twice, so formulas share their calls.
type Scope struct {
	graph *fuse.Graph
	names map[string]Value
	// numbers has the names whose values the host knows.
	numbers map[string]float64
	// These are keyed by what was done, and the addresses of the operands.
	values  map[string]Value
	outputs map[string][]*fuse.Node
}

// NewScope returns a scope that has only the built-in names.
func NewScope(g *fuse.Graph) *Scope {
	return &Scope{g, map[string]Value{}, maps.Clone(constants), map[string]Value{}, map[string][]*fuse.Node{}}
}

// Define names a value, in place of anything of that name.
func (s *Scope) Define(name string, v Value) {
	s.names[name] = v
	delete(s.numbers, name)
}

// DefineNumber names a constant, which can also be an index.
func (s *Scope) DefineNumber(name string, x float64) {
	s.numbers[name] = x
	delete(s.names, name)
}

// Lookup returns a value that Define has named.
func (s *Scope) Lookup(name string) (v Value, defined bool) {
	v, defined = s.names[name]
	return v, defined
}

// Evaluate records a formula, and returns its value or an *Error.
func (s *Scope) Evaluate(text string) (v Value, err error) {
	f, err := Parse(text)
	if err != nil {
		return Value{}, err
	}
	defer recoverError(&err)
	return evaluator{s, f}.value(f.root), nil
}

// Apply calls a function of one argument by its name.
func (s *Scope) Apply(function string, x Value) (result Value, err error) {
	err = fuse.Check(func() { result = s.apply(function, x) })
	return result, err
}

func (s *Scope) number(x float64) Value {
	return remember(s.values, fmt.Sprint(x), nil, func() Value { return Value{s.graph.Constant(x), IsWhole(x)} })
}

// remember calls record unless the same has been done to the same operands.
func remember[T any](known map[string]T, action string, operands []Value, record func() T) T {
	key := []byte(action)
	for _, x := range operands {
		key = fmt.Appendf(key, " %p", x.Node)
	}
	result, ok := known[string(key)]
	if !ok {
		result = record()
		known[string(key)] = result
	}
	return result
}

// operate returns the outputs of a dense operation.
func (s *Scope) operate(o *op.Operation, options op.Options, inputs ...Value) []*fuse.Node {
	return remember(s.outputs, fmt.Sprint(o.Name, options), inputs, func() []*fuse.Node { return fuse.Operate(o, options, nodes(inputs)...) })
}

func nodes(values []Value) []*fuse.Node {
	all := make([]*fuse.Node, len(values))
	for i, x := range values {
		all[i] = x.Node
	}
	return all
}

func allWhole(values []Value) bool {
	return !slices.ContainsFunc(values, func(x Value) bool { return !x.Whole })
}

// evaluator goes through one formula.
type evaluator struct {
	*Scope
	*Formula
}

// value blames an expression for the mistakes that its operands have not been blamed for.
func (v evaluator) value(e *expr) (x Value) {
	if err := fuse.Check(func() { x = v.record(e) }); err != nil {
		v.fail(e.token, "%w", err)
	}
	return x
}

func (v evaluator) operands(e *expr) []Value {
	args := make([]Value, len(e.args))
	for i, arg := range e.args {
		args[i] = v.value(arg)
	}
	return args
}

func (v evaluator) record(e *expr) Value {
	switch e.kind {
	case numberExpr:
		x, imaginary, _ := e.number()
		if imaginary {
			return v.apply("complex", v.number(0), v.number(x))
		}
		return v.number(x)
	case nameExpr:
		return v.name(e)
	case callExpr:
		return v.call(e)
	case fieldExpr:
		return v.field(e)
	case indexExpr:
		return v.index(e)
	}
	parts := v.operands(e)
	return remember(v.values, fmt.Sprint("join", e.kind), parts, func() Value {
		return Value{fuse.Join(e.kind == rowExpr, nodes(parts)...), allWhole(parts)}
	})
}

func (v evaluator) name(e *expr) Value {
	if x, ok := v.numbers[e.text]; ok {
		return v.number(x)
	}
	x, ok := v.names[e.text]
	if _, isFunction := functions[e.text]; !ok && (isFunction || operations[e.text] != nil) {
		v.fail(e.token, "%s is a function: write %[1]s(...)", e.text)
	} else if !ok {
		known := slices.Concat(slices.Sorted(maps.Keys(v.names)), slices.Sorted(maps.Keys(v.numbers)))
		hint := suggestion(e.text, known)
		if hint == "" {
			hint = "; the names are " + strings.Join(known, ", ")
		}
		v.fail(e.token, "unknown name %q%s", e.text, hint)
	}
	return x
}

// whole returns a whole number that the host must know.
func (v evaluator) whole(e *expr, what string, least, most int) int {
	x, known := fold(e, v.numbers)
	if !known {
		v.value(e) // which may hold a plainer mistake
		v.fail(e.token, "%s must be a constant", what)
	}
	if !IsWhole(x) || x < float64(least) || x > float64(most) {
		v.fail(e.token, "%s must be a whole number from %d to %d, not %v", what, least, most, x)
	}
	return int(x)
}

// span returns the rows or columns that an index picks. Negative ones count from the end.
func (v evaluator) span(e *expr, length int) (from, to int) {
	place := func(e *expr, most, missing int) int {
		if e == nil {
			return missing
		}
		i := v.whole(e, "the index", -length, most)
		if i < 0 {
			return i + length
		}
		return i
	}
	if e.kind == rangeExpr {
		return place(e.args[0], length, 0), place(e.args[1], length, length)
	}
	from = place(e, length-1, 0)
	return from, from + 1
}

func (v evaluator) index(e *expr) Value {
	x, indices := v.value(e.args[0]), e.args[1:]
	top, bottom, left, right := 0, x.Rows, 0, x.Cols
	switch {
	case len(indices) == 2:
		top, bottom = v.span(indices[0], x.Rows)
		left, right = v.span(indices[1], x.Cols)
	case len(indices) == 1 && x.Cols == 1:
		top, bottom = v.span(indices[0], x.Rows)
	case len(indices) == 1 && x.Rows == 1:
		left, right = v.span(indices[0], x.Cols)
	default:
		v.fail(e.token, "a value of %d×%d takes two indices, such as [0,1] or [0,:]", x.Rows, x.Cols)
	}
	return v.slice(x, top, bottom, left, right)
}

func (s *Scope) slice(x Value, top, bottom, left, right int) Value {
	return remember(s.values, fmt.Sprint("slice", top, bottom, left, right), []Value{x}, func() Value {
		return Value{fuse.Slice(x.Node, top, bottom, left, right), x.Whole}
	})
}
