package main

import (
	"cmp"
	"strings"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/op"
)

// table returns what the templates for the general call need.
func table() any {
	return struct {
		Operations []*op.Operation
		Flags      []foreign.Flag
	}{foreign.Operations, foreign.AllFlags}
}

// allInputs returns the inputs of an operation, with the one that its generalised form adds.
func allInputs(o *op.Operation) []op.Operand { return cmp.Or(o.Generalized, o).Inputs }

// allOutputs returns the outputs of an operation, with the one that an option adds.
func allOutputs(o *op.Operation) (outputs []op.Operand) {
	for i := len(o.Inputs); i < o.Operands(o.Accepts); i++ {
		outputs = append(outputs, o.Operand(i))
	}
	return outputs
}

// ascii spells a summary for compilers and terminals that may not read UTF-8.
var ascii = strings.NewReplacer("·", "*", "ᴴ", "'", "≈", "~", "α", "alpha", "β", "beta", "λ", "lambda").Replace

// shapes has the size of one matrix of each form. The first input is m x n, k is the smaller of those, and p is free.
var shapes = map[op.Form]string{
	op.Square: "n x n", op.Sides: "n x p", op.Pivots: "n x 1, int32", op.Number: "1 x 1", op.RealNumber: "1 x 1, real",
	op.Rectangle: "m x n", op.Tall: "m x k", op.Wide: "k x n", op.RealValues: "min(m,n) x 1, real",
	op.ComplexValues: "n x 1, complex", op.ComplexSquare: "n x n, complex",
	op.LeftFactor: "m x n", op.RightFactor: "n x p", op.Product: "m x p", op.Weights: "m x 1, real",
	op.Residuals: "1 x p, real", op.Count: "1 x 1, int32", op.Transposed: "n x m", op.Diagonal: "n x 1", op.Entries: "n x 1",
	op.Scales: "min(m,n) x 1",
}

// shapeOf returns the size of one matrix of an operand of o.
func shapeOf(o *op.Operation, operand op.Operand) string {
	switch {
	case o.IsCovariance() && operand.Form == op.Product:
		return "m x m"
	case o.Hermitian && operand.Form == op.RealValues:
		return "n x 1, real"
	case o == op.BandSolve && operand == o.Inputs[0]:
		return "kl+ku+1 x n"
	case o == op.SparseSolve && operand == o.Inputs[0]:
		return "values x 1"
	}
	return shapes[operand.Form]
}

func describeOperand(o *op.Operation, operand op.Operand) string {
	return operand.Name + " (" + shapeOf(o, operand) + ")"
}
