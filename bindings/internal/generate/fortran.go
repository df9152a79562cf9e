package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// fortran returns what the templates for the Fortran module need.
func fortran() any {
	module := struct {
		Generics []generic
		Arrays   []fortranArray
		Flags    []fortranFlag
		Routines []routine
	}{Routines: strided}
	for _, o := range foreign.Operations {
		module.Generics = append(module.Generics, generic{o})
	}
	for t := range array.I32 + 1 {
		module.Arrays = append(module.Arrays, fortranArray{t, 1}, fortranArray{t, 2}, fortranArray{t, 3})
	}
	for bit, f := range foreign.AllFlags {
		if foreign.Flags(1<<bit)&(foreign.PivotsFromZero|foreign.Packed|foreign.Padded) == 0 {
			module.Flags = append(module.Flags, fortranFlag{f, 1 << bit})
		}
	}
	return module
}

var fortranTypes = map[array.DType]string{
	array.F32: "real(c_float)", array.F64: "real(c_double)", array.C64: "complex(c_float)", array.C128: "complex(c_double)",
	array.I32: "integer(c_int32_t)",
}

// A fortranArray is a batch of numbers, of columns or of matrices, as its rank is 1, 2 or 3.
type fortranArray struct {
	DType array.DType
	Rank  int
}

func (a fortranArray) Suffix() string { return fmt.Sprintf("%c%d", "sdczi"[a.DType], a.Rank) }

func (a fortranArray) Type() string { return fortranTypes[a.DType] }

func (a fortranArray) Code() int { return int(a.DType) }

func (a fortranArray) Shape() string { return "(" + strings.Repeat(":, ", a.Rank-1) + ":)" }

// dimensions returns the dimension of the array that counts rows, columns and matrices, or 0.
func (a fortranArray) dimensions() [3]int {
	return [...][3]int{{0, 0, 1}, {1, 0, 2}, {1, 2, 3}}[a.Rank-1]
}

// Extents returns the expressions for the rows, the columns and the count of an array a.
func (a fortranArray) Extents() (extents []string) {
	for _, d := range a.dimensions() {
		if d == 0 {
			extents = append(extents, "1_c_int64_t")
		} else {
			extents = append(extents, fmt.Sprintf("size(a, %d, c_int64_t)", d))
		}
	}
	return extents
}

// Places returns the addresses of the first element of an array a, and of the next in a column, a row and the batch.
func (a fortranArray) Places() (places []string) {
	dimensions := a.dimensions()
	for _, d := range append([]int{0}, dimensions[:]...) {
		subscripts := slices.Repeat([]string{"1"}, a.Rank)
		if d > 0 {
			subscripts[d-1] = fmt.Sprintf("second(%d)", d)
		}
		places = append(places, "c_loc(a("+strings.Join(subscripts, ", ")+"))")
	}
	return places
}

type fortranFlag struct {
	foreign.Flag
	Value int
}

// Kind returns the type of the optional argument that sets the flag.
func (f fortranFlag) Kind() string { return optionType(f.Flag) }

func optionType(f foreign.Flag) string {
	switch f.Option {
	case op.Alpha, op.Beta, op.Loading, op.Ridge, op.Cutoff:
		return "class(*)"
	case op.DDoF:
		return "integer"
	}
	return "logical"
}

// Conversion returns the expression for the field that goes with the flag, if it has one.
func (f fortranFlag) Conversion() string {
	switch {
	case f.Option == op.Alpha || f.Option == op.Beta:
		return "number(" + f.Name + ")"
	case f.Kind() == "class(*)":
		return "real_number(" + f.Name + ")"
	case f.Kind() == "integer":
		return f.Name
	}
	return ""
}

// A generic is the interface of one operation.
type generic struct{ *op.Operation }

// Specifics returns the procedures for arrays of each type, and last the one for batches.
func (g generic) Specifics() (all []specific) {
	for _, t := range array.Floats {
		if all = append(all, specific{generic: g, dtype: t}); g.SidesInput() >= 0 || g.Operation == op.MatMul {
			all = append(all, specific{generic: g, dtype: t, vectors: true})
		}
	}
	return append(all, specific{generic: g, Batches: true})
}

// Names returns those of the specifics.
func (g generic) Names() (names []string) {
	for _, s := range g.Specifics() {
		names = append(names, s.Procedure())
	}
	return names
}

// FortranDeclarations returns those of an entry's arguments in Fortran.
func (e entry) FortranDeclarations() (lines []string) {
	values := map[string][]string{}
	for _, w := range e.words() {
		values[w.kind] = append(values[w.kind], w.name)
	}
	for _, kind := range [][2]string{{"char", "character(kind=c_char)"}, {"int", "integer(c_int)"}, {"int64_t", "integer(c_int64_t)"}} {
		if names := values[kind[0]]; names != nil {
			lines = append(lines, kind[1]+", value :: "+strings.Join(names, ", "))
		}
	}
	for _, p := range e.list() {
		switch t := fortranTypes[p.dtype(e.DType)]; {
		case p.is("scalar"):
			lines = append(lines, t+", intent(in) :: "+p.name)
		case p.is("in"):
			lines = append(lines, t+", intent(in) :: "+p.name+"(*)")
		case p.is("out", "info"):
			lines = append(lines, t+", intent(inout) :: "+p.name+"(*)")
		}
	}
	return lines
}

// Names returns those of an entry's arguments.
func (e entry) Names() []string {
	names := []string{"handle"}
	for _, w := range e.words() {
		names = append(names, w.name)
	}
	return names
}
