package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
)

// A parameter of a routine is written NAME for a size, and otherwise NAME:TRAIT,... The traits are:
//
//	letter                           one of LAPACK's options
//	operation, fill, side, diagonal  one of cuBLAS's
//	scalar                           α or β
//	in, out                          matrices that are read, or also written
//	factor                           matrices that are read, but that cuSOLVER does not declare const
//	vector, ints                     with in or out: vectors, or pivots
//	real                             of the real type
//	info, optional                   a number for each matrix, perhaps NULL
//	blame, zero                      the single info of cuBLAS, and of cuSOLVER
type parameter struct {
	name   string
	traits []string
	// pointers says that matrices are tables.
	pointers bool
}

func (r routine) list() (list []parameter) {
	for field := range strings.FieldsSeq(r.parameters) {
		name, traits, _ := strings.Cut(field, ":")
		list = append(list, parameter{name, strings.Split(traits, ","), r.Pointers})
	}
	return list
}

func (p parameter) is(traits ...string) bool {
	return slices.ContainsFunc(traits, func(t string) bool { return slices.Contains(p.traits, t) })
}

// enums has LAPACK's letters for the values of each of cuBLAS's enums.
var enums = map[string]string{"operation": "NTC", "fill": "LU", "side": "LR", "diagonal": "NU"}

// A word is one argument in C.
type word struct {
	name string
	// kind is a type of C, or empty for an address.
	kind string
}

// words returns the parameter, and then any leading dimension and stride.
func (p parameter) words() []word {
	switch {
	case p.is("letter"):
		return []word{{p.name, "char"}}
	case p.is("") || enums[p.traits[0]] != "":
		return []word{{p.name, "int"}}
	}
	words := []word{{p.name, ""}}
	if p.is("in", "out", "factor") && !p.is("vector", "ints") {
		words = append(words, word{"ld" + p.name, "int"})
	}
	if p.is("in", "out") && !p.pointers {
		words = append(words, word{"stride_" + p.name, "int64_t"})
	}
	return words
}

func (r routine) countWord() word {
	if r.Pointers {
		return word{"count", "int"}
	}
	return word{"count", "int64_t"}
}

// words returns all the arguments after the handle.
func (r routine) words() (words []word) {
	for _, p := range r.list() {
		words = append(words, p.words()...)
	}
	return append(words, r.countWord())
}

// dtype returns the type of what the parameter points to, in a routine of type t.
func (p parameter) dtype(t array.DType) array.DType {
	switch {
	case p.is("ints", "info", "blame", "zero"):
		return array.I32
	case p.is("real"):
		return t.Real()
	}
	return t
}

var cTypes = map[array.DType]string{
	array.F32: "float", array.F64: "double", array.C64: "manymat_complex_float", array.C128: "manymat_complex_double", array.I32: "int",
}

// pointer declares the parameter's address in C.
func (p parameter) pointer(t array.DType) string {
	element := cTypes[p.dtype(t)]
	if p.is("in", "scalar") {
		element = "const " + element
	}
	if p.pointers && p.is("in", "out", "factor") && !p.is("ints") {
		return element + " *const " + p.name + "[]"
	}
	return element + " *" + p.name
}

// Declarations returns the entry's parameters in C.
func (e entry) Declarations() []string {
	list := []string{"manymat_handle handle"}
	for _, p := range e.list() {
		for _, w := range p.words() {
			if w.kind == "" {
				list = append(list, p.pointer(e.DType))
			} else {
				list = append(list, w.kind+" "+w.name)
			}
		}
	}
	return append(list, e.countWord().kind+" count")
}

// Arguments returns what the entry passes to Go, which has no const.
func (e entry) Arguments() []string {
	list := []string{"ID(handle)", "MANYMAT_" + strings.ToUpper(e.DType.String())}
	for _, w := range e.words() {
		if w.kind == "" {
			w.name = "(void *)" + w.name
		}
		list = append(list, w.name)
	}
	return list
}

// GoParameters returns the parameters of the Go export.
func (r routine) GoParameters() []string {
	list := []string{"id C.uintptr_t", "t C.int"}
	for _, w := range r.words() {
		if w.kind == "" {
			list = append(list, goName(w.name)+" unsafe.Pointer")
		} else {
			list = append(list, goName(w.name)+" C."+w.kind)
		}
	}
	return list
}

func goName(name string) string {
	if operand, ok := strings.CutPrefix(name, "stride_"); ok {
		return "stride" + strings.ToUpper(operand)
	}
	return name
}

// GoCall returns the statement that runs the routine on call.
func (r routine) GoCall() string {
	var arguments, names []string
	for _, p := range r.list() {
		if !p.is("blame") {
			arguments = append(arguments, p.goArgument())
		}
	}
	statement := fmt.Sprintf("call.%s(%s)", r.Method, strings.Join(arguments, ", "))
	if !strings.Contains(r.parameters, ":blame") {
		return statement
	}
	for _, w := range r.words() {
		names = append(names, w.name)
	}
	return fmt.Sprintf("call.Blaming(info, %q, func() {\n\t\t\t%s\n\t\t})", strings.Join(names, " "), statement)
}

func (p parameter) goArgument() string {
	switch name, letters := p.name, enums[p.traits[0]]; {
	case p.is(""):
		return "int(" + name + ")"
	case p.is("letter"):
		return "byte(" + name + ")"
	case letters != "":
		return fmt.Sprintf("call.Enum(%q, int(%s), %q)", name, name, letters)
	case p.is("scalar", "zero"):
		return name
	case p.is("optional"):
		return "lapack.Info{Data: " + name + ", Optional: true}"
	case p.is("info"):
		return "lapack.Info{Data: " + name + "}"
	}
	fields := "Data: " + p.name
	for _, w := range p.words()[1:] {
		fields += ", " + map[string]string{"int": "LD", "int64_t": "Stride"}[w.kind] + ": int(" + goName(w.name) + ")"
	}
	if p.pointers && p.is("ints") {
		fields += ", Stride: int(n)"
	} else if p.pointers {
		fields += ", Pointers: true"
	}
	return "lapack.Batch{" + fields + "}"
}

// GoComplexName returns the name that errors give for complex types.
func (r routine) GoComplexName() string { return cmp.Or(r.ComplexName, r.Name) }

// fill joins items with commas after an opening, and goes on in a new line, which starts with the indent, where one is full.
func fill(opening, indent string, items []string) string {
	const width = 124
	text, used := opening+items[0], len(opening)+len(items[0])
	for _, item := range items[1:] {
		separator := ", "
		if used += len(item) + len(separator); used > width {
			separator, used = ","+indent, len(indent)+len(item)
		}
		text += separator + item
	}
	return text
}
