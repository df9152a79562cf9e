package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/manymat/manymat/bindings/internal/foreign"
	"github.com/manymat/manymat/internal/op"
)

// matlabOwn lists the operations whose outputs MATLAB arranges in its own way. Their functions are written by hand.
var matlabOwn = []*op.Operation{
	op.Chol, op.QR, op.Eigh, op.Eig, op.Schur, op.SVD, op.BandSolve, op.SparseSolve,
}

// matlabNotes has what the help of a function says beyond the table.
var matlabNotes = map[*op.Operation]string{
	op.LU:        "LU holds L below its diagonal and U in the rest. Step i exchanged rows i and PIVOTS(i).",
	op.CholSolve: "R is from manymat.chol, with the same options.",
	op.CholInv:   "R is from manymat.chol, with the same options.",
	op.MatMul:    "The result is alpha*A*B + beta*C, where both factors are 1 by default. No page is flagged.",
	op.Cov:       "As for cov, the rows are samples and the columns variables.",
	op.CovInv:    "As for cov, the rows are samples and the columns variables.",
	op.LstSq:     "X is the shortest solution. RESIDUAL is the sum of squares, and WEIGHTS multiply those.",
	op.Tridiag:   "Row i of A is DL(i), D(i), DU(i). DL(1) and DU(n) may be left out.",
}

// matlabFunction is what the template of a function needs.
type matlabFunction struct {
	*op.Operation
	Note string
	// Given and Results are the operands, with the optional ones.
	Given, Results []matlabOperand
	// Extra is the flag that adds an output, and Defaults those that are set unless an option reverses them.
	Extra    string
	Defaults []string
	Options  []foreign.Flag
}

type matlabOperand struct{ Name, Shape string }

func matlabFiles() []file {
	const folder = "bindings/matlab/+manymat/"
	files := []file{{folder + "+internal/flags.m", "flags.m.tmpl", table()}, {folder + "Contents.m", "contents.m.tmpl", matlabListed()}}
	for _, o := range matlabListed() {
		if !slices.Contains(matlabOwn, o) {
			files = append(files, file{folder + o.Name + ".m", "function.m.tmpl", newMatlabFunction(o)})
		}
	}
	return files
}

// matlabListed returns the operations that have a function of their name. The other forms of qr have none.
func matlabListed() []*op.Operation {
	return slices.DeleteFunc(slices.Clone(foreign.Operations), func(o *op.Operation) bool { return o == op.QRR || o == op.Geqrf })
}

func newMatlabFunction(o *op.Operation) matlabFunction {
	f := matlabFunction{Operation: o, Note: matlabNotes[o], Given: matlabOperands(o, allInputs(o)), Results: matlabOperands(o, allOutputs(o))}
	for _, flag := range foreign.FlagsOf(o) {
		switch flag.Name {
		case "rcond":
			f.Extra = flag.Name
			continue
		case "pivots_from_zero":
			continue
		case "upper":
			f.Defaults = append(f.Defaults, flag.Name)
			flag.Name, flag.Meaning = "lower", "use the lower triangle, not the upper"
		case "conjugate", "conjugate_b":
			flag.Name = strings.Replace(flag.Name, "conjugate", "ctranspose", 1)
			flag.Meaning = strings.Replace(flag.Meaning, "complex conjugate", "conjugate transpose", 1)
		}
		if flag.Name = "'" + flag.Name + "'"; flag.Option&(op.Alpha|op.Beta|op.DDoF|op.Loading|op.Ridge|op.Cutoff) != 0 {
			flag.Name += ", value"
		}
		f.Options = append(f.Options, flag)
	}
	if o.IsCovariance() {
		f.Defaults = []string{"transpose", "conjugate"}
	}
	return f
}

func matlabOperands(o *op.Operation, operands []op.Operand) (described []matlabOperand) {
	for _, operand := range operands {
		name, shape := cmp.Or(map[string]string{"l": "r"}[operand.Name], operand.Name), shapeOf(o, operand)
		if o.IsCovariance() && shape == "m x m" {
			shape = "n x n"
		}
		described = append(described, matlabOperand{strings.ToUpper(name), strings.ReplaceAll(shape, " x ", "-by-")})
	}
	return described
}
