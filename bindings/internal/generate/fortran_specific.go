package main

import (
	"fmt"
	"slices"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// A specific is one procedure of a generic interface.
type specific struct {
	generic
	dtype array.DType
	// vectors says that right-hand sides are single columns.
	vectors bool
	// Batches says that the operands are of the type manymat_batch.
	Batches bool
}

// Procedure returns the name.
func (s specific) Procedure() string {
	switch {
	case s.Batches:
		return s.Name + "_batches"
	case s.vectors:
		return fmt.Sprintf("%s_%c_vectors", s.Name, "sdcz"[s.dtype])
	}
	return fmt.Sprintf("%s_%c", s.Name, "sdcz"[s.dtype])
}

// A dummy is an operand as an argument.
type dummy struct {
	op.Operand
	optional bool
	// intent is empty for an input that an omitted output overwrites, since it need not be a variable otherwise.
	intent string
}

// inPlace returns the output that may be omitted and the input that it then overwrites, or −1 for both.
func (s specific) inPlace() (output, input int) {
	for i, out := range s.Outputs {
		if input := slices.IndexFunc(s.Inputs, func(in op.Operand) bool { return in.Form == out.Form }); input >= 0 {
			return i, input
		}
	}
	return -1, -1
}

// inputs ends with the one that the generalised operation adds, unless that is the output.
func (s specific) inputs() (list []dummy) {
	_, overwritten := s.inPlace()
	for i, in := range s.Inputs {
		if list = append(list, dummy{Operand: in}); i != overwritten {
			list[i].intent = "in"
		}
	}
	if g := s.Generalized; g != nil && g != op.MatMulAdd {
		list = append(list, dummy{g.Inputs[len(s.Inputs)], true, "in"})
	}
	return list
}

// outputs ends with the one that an option adds.
func (s specific) outputs() (list []dummy) {
	overwriting, _ := s.inPlace()
	for i := range s.Operands(s.Accepts) - len(s.Inputs) {
		list = append(list, dummy{s.Operand(len(s.Inputs) + i), i == overwriting || i >= len(s.Outputs) || s.IsFit() && i > 0, "inout"})
	}
	return list
}

func (s specific) arrayOf(d dummy) fortranArray {
	rank := 3
	switch d.Form {
	case op.Number, op.RealNumber, op.Count:
		rank = 1
	case op.Pivots, op.RealValues, op.ComplexValues, op.Weights, op.Diagonal, op.Entries, op.Residuals, op.Scales:
		rank = 2
	}
	if s.vectors && slices.Contains([]op.Form{op.Sides, op.RightFactor, op.Product, op.Residuals}, d.Form) {
		rank--
	}
	return fortranArray{d.Form.DType(s.dtype), rank}
}

// options returns the flags that are arguments.
func (s specific) options() (list []foreign.Flag) {
	for _, f := range foreign.AllFlags {
		own := slices.Contains(foreign.FlagsOf(s.Operation), f) && f.Name != "pivots_from_zero"
		if own && f.Option&(op.RCond|op.Left) == 0 || f.Option == op.Reproducible {
			list = append(list, f)
		}
	}
	return list
}

// structure returns the arguments that come first, and say where the matrices have entries, and their type.
func (s specific) structure() (names []string, kind string) {
	switch s.Operation {
	case op.BandSolve:
		return []string{"kl", "ku"}, "integer"
	case op.SparseSolve:
		return []string{"pattern"}, "type(manymat_pattern)"
	}
	return nil, ""
}

func (s specific) dummies() []dummy {
	inputs := s.inputs()
	return slices.Concat(inputs[:len(s.Inputs)], s.outputs(), inputs[len(s.Inputs):])
}

// Arguments returns the names of all arguments.
func (s specific) Arguments() []string {
	names, _ := s.structure()
	for _, d := range s.dummies() {
		names = append(names, d.Name)
	}
	for _, f := range s.options() {
		names = append(names, f.Name)
	}
	if s.Batches {
		return append(names, "status", "stat", "errmsg")
	}
	return append(names, "status", "device", "stat", "errmsg")
}

// Declarations declares the arguments before status. Neighbours that are alike share a line.
func (s specific) Declarations() (lines []string) {
	previous := ""
	declare := func(kind, name string) {
		if kind == previous {
			lines[len(lines)-1] += ", " + name
		} else {
			lines, previous = append(lines, kind+" :: "+name), kind
		}
	}
	names, kind := s.structure()
	for _, name := range names {
		declare(kind+", intent(in)", name)
	}
	for _, d := range s.dummies() {
		kind, name := "type(manymat_batch)", d.Name
		if a := s.arrayOf(d); !s.Batches {
			kind, name = a.Type()+", target", name+a.Shape()
		}
		if d.intent != "" {
			kind += ", intent(" + d.intent + ")"
		}
		if d.optional {
			kind += ", optional"
		}
		declare(kind, name)
	}
	for _, f := range s.options() {
		declare(optionType(f)+", intent(in), optional", f.Name)
	}
	return lines
}

// Options returns the arguments of options_of.
func (s specific) Options() (list []string) {
	names, _ := s.structure()
	for _, f := range s.options() {
		names = append(names, f.Name)
	}
	for _, name := range names {
		list = append(list, name+"="+name)
	}
	for _, d := range s.outputs()[len(s.Outputs):] {
		list = append(list, fmt.Sprintf("%s=present(%[1]s)", d.Name))
	}
	return list
}

// batch returns the expression for a dummy as a manymat_batch.
func (s specific) batch(d dummy) string {
	view := fmt.Sprintf("view_%s(%s)", s.arrayOf(d).Suffix(), d.Name)
	switch {
	case s.Batches && d.optional:
		return "maybe(" + d.Name + ")"
	case s.Batches:
		return d.Name
	case d.Form == op.Residuals:
		return "as_row(" + view + ", .true.)"
	case d.Form == op.Sides && s.vectors && s.Accepts.Has(op.Right):
		return "as_row(" + view + ", right)"
	}
	return view
}

// InputList returns the expressions for the inputs. A product adds its output if β is given.
func (s specific) InputList() (list []string) {
	for _, d := range s.inputs() {
		list = append(list, s.batch(d))
	}
	if s.Generalized == op.MatMulAdd {
		list = append(list, "only_if(outputs(1), present(beta))")
	}
	return list
}

// OutputList returns the expressions for the outputs.
func (s specific) OutputList() (list []string) {
	for _, d := range s.outputs() {
		list = append(list, s.batch(d))
	}
	if output, input := s.inPlace(); output >= 0 {
		list[output] = fmt.Sprintf("either(%s, %s)", list[output], s.batch(s.inputs()[input]))
	}
	return list
}

// Returns has the statements that hand the caller the batches that were allocated.
func (s specific) Returns() (lines []string) {
	for i, d := range s.outputs() {
		if lines = append(lines, fmt.Sprintf("%s = outputs(%d)", d.Name, i+1)); d.optional {
			lines[i] = fmt.Sprintf("if (present(%s)) %s", d.Name, lines[i])
		}
	}
	return lines
}
