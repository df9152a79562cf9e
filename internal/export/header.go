package export

import (
	_ "embed" // for the template
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"text/template"

	"github.com/manymat/manymat/internal/backend/cudacpp"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

//go:embed header.tmpl
var headerText string

var header = template.Must(template.New("header").Funcs(template.FuncMap{"join": strings.Join}).Parse(headerText))

// view is a header as its template sees it.
type view struct {
	*Header
	function cudacpp.Function
	// The texts from the back end.
	Define, Members, Undefine string
}

func (v view) text() (string, error) {
	var text strings.Builder
	err := header.Execute(&text, v)
	return text.String(), err
}

// Guard differs between functions that differ, so that a clash of their names is an error.
func (v view) Guard() string {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, v.Name, v.Members, v.Operands()) // A hash does not fail.
	return fmt.Sprintf("MANYMAT_%s_%08X", strings.ToUpper(v.Name), hash.Sum32())
}

// Meanings says what the options do.
func (v view) Meanings() (meanings []string) {
	number := func(z complex128) string {
		if imag(z) == 0 {
			return fmt.Sprint(real(z))
		}
		return fmt.Sprint(z)
	}
	c := v.Coefficients
	values := map[op.Options]string{
		op.Alpha: number(c.Alpha), op.Beta: number(c.Beta), op.DDoF: fmt.Sprint(c.DDoF), op.Loading: fmt.Sprint(c.Loading),
		op.Ridge: fmt.Sprint(c.Ridge), op.Cutoff: fmt.Sprint(c.Cutoff),
	}
	for bit, name := range op.OptionNames {
		if option := op.Options(1 << bit); v.Options.Has(option) {
			meanings = append(meanings, strings.TrimSpace(name+" "+values[option]))
		}
	}
	return meanings
}

// Triangle says which part of the square inputs counts, or is "" if all does.
func (v view) Triangle() string {
	if !v.Op.Accepts.Has(op.Upper) {
		return ""
	}
	half, names := "lower", []string{}
	if v.Options.Has(op.Upper) {
		half = "upper"
	}
	for _, in := range v.Op.Inputs {
		if in.Form == op.Square {
			names = append(names, in.Name)
		}
	}
	return fmt.Sprintf("the %s triangle of %s", half, strings.Join(names, " and of "))
}

// Aliases lists the outputs that may be the memory of an input.
func (v view) Aliases() (pairs []string) {
	for _, out := range v.Operands()[len(v.Op.Inputs):] {
		for _, in := range v.Operands()[:len(v.Op.Inputs)] {
			if in.Form == out.Form {
				pairs = append(pairs, out.Name+" and "+in.Name)
			}
		}
	}
	return pairs
}

// Copies reports whether the function works on copies of all its operands.
func (v view) Copies() bool {
	return !slices.ContainsFunc(v.function.Arrays, func(a cudacpp.Array) bool { return !v.function.Holds(a) })
}

// Statuses lists the codes.
func (view) Statuses() (texts []string) {
	for code := status.Done; code <= status.NoConvergence; code++ {
		texts = append(texts, fmt.Sprintf("%d %v", code, code))
	}
	return texts
}

// CodeBits is the width of the code in a status.Word.
func (view) CodeBits() int { return status.CodeBits }

// Real returns the type of a real number.
func (v view) Real() string { return Operand{DType: v.DType}.Part() }

// HasComplex reports whether any operand is complex.
func (v view) HasComplex() bool {
	return slices.ContainsFunc(v.Operands(), func(o Operand) bool { return o.DType.IsComplex() })
}

// Part returns the C++ type of an element or, if that is complex, of its parts.
func (o Operand) Part() string { return cudacpp.TypeName(o.array().Elem) }

// Type returns the C++ type of an element.
func (o Operand) Type() string {
	if o.DType.IsComplex() {
		return "Complex"
	}
	return o.Part()
}
