package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/filejob"
	"github.com/manymat/manymat/internal/op"
)

// operation is the command for one row of the table.
type operation struct {
	filejob.Request
	where   placement
	out     destination
	picture picture
	output  string
	json    bool
	mode    string // of qr
	explain bool
}

// subcommands returns the operations that are commands. A generalised one is its plain form with one more argument.
func subcommands() []*op.Operation {
	return slices.DeleteFunc(slices.Clone(op.All), func(o *op.Operation) bool { return o.PublicName() != o.Name })
}

// longNames has what newcomers may type for an operation.
var longNames = map[*op.Operation]string{
	op.Inv: "inverse invert", op.Det: "determinant", op.Chol: "cholesky", op.MatMul: "multiply", op.Cov: "covariance",
	op.LstSq: "fit", op.EigVals: "eigenvalues", op.Eig: "eigenvectors", op.Tridiag: "tridiagonal",
}

func operationCommand(o *op.Operation) *cobra.Command {
	c := &operation{Request: filejob.Request{Op: o}}
	inputs := strings.Fields(strings.ToUpper(strings.Join(names(o.Inputs), " ")))
	if o.Generalized != nil {
		inputs = append(inputs, "["+strings.ToUpper(o.Generalized.Inputs[len(inputs)].Name)+"]")
	}
	cmd := &cobra.Command{
		Use:     o.Name + " " + strings.Join(inputs, " "),
		Short:   o.Summary,
		Long:    describe(o),
		Example: example(o),
		Args:    arguments(inputs...),
		RunE:    action(c.run),

		SuggestFor: append(strings.Fields(longNames[o]), o.LAPACK),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.out.addFlags(cmd)
	flags.StringVar(&c.output, "output", "", "write or print only the output with this `name`")
	addSwitches(flags, o.Accepts&^op.Complete) // which is a mode
	addCoefficients(flags, &c.Request, o.Accepts)
	if o == op.QR {
		parsedFlag(flags, &c.mode, "mode", "reduced", "the `mode`: reduced, complete for a square Q, or r for R alone", oneOf("reduced", "complete", "r"))
	}
	if c.addBandedFlags(cmd); !o.IsBanded() {
		flags.StringVar(&c.Orders, "orders", "", "a `file` with each matrix's "+orderOf(o)+"; the rest of its place is padding")
	}
	if o.SidesInput() >= 0 {
		parsedFlag(flags, &c.RHS, "rhs", "", "the `form` of B where its shape fits both: vector or matrix",
			choice(map[string]filejob.RHS{"vector": filejob.Vector, "matrix": filejob.Matrix}))
	}
	parsedFlag(flags, &c.DType, "dtype", "", "the `type` to work in: f32, f64, c64 or c128 (default that of the inputs)", optional(array.ParseFloat))
	flags.BoolVar(&c.Check, "check", false, "report the worst scaled residual, and fail if LAPACK's tests would")
	flags.BoolVar(&c.json, "json", false, "print a summary for scripts, in place of any results")
	c.picture.addFlag(flags, o)
	addTextFlags(cmd, &c.Files.Text, &c.Shapes)
	c.where.addFlags(flags)
	flags.BoolVar(&c.explain, "explain", false, "say which device and plan do the work, and why")
	if !o.IsBanded() {
		flags.StringVar(&c.Plan, "plan", "", "use the `plan` of this name, as manymat tune --verbose lists them; needs --device")
	}
	cmd.ValidArgsFunction = completeInput
	offer(cmd, "output", choices(o))
	return cmd
}

// orderOf says what differs among the matrices of a mixed batch.
func orderOf(o *op.Operation) string {
	switch {
	case o.IsFit():
		return "number of rows"
	case o.IsCovariance():
		return "number of samples"
	}
	return "order"
}

func names(operands []op.Operand) (list []string) {
	for _, operand := range operands {
		list = append(list, operand.Name)
	}
	return list
}

func describe(o *op.Operation) string {
	text := o.Summary
	if o.LAPACK != "" {
		text += " (LAPACK's " + o.LAPACK + ")"
	}
	text += ".\n\n" + aboutInputs + aboutBanded[o]
	if o.Accepts.Has(op.Upper) {
		text += "Only the lower triangle of " + strings.ToUpper(o.Inputs[0].Name) + " is read, or with --upper the upper.\n"
	}
	switch {
	case o.IsCovariance():
		text += "The rows of DATA are variables and its columns samples, or with --transpose the reverse.\n"
	case o.IsProduct():
		text += "The result is α·A·B, or with C α·A·B + β·C. If B has one axis, it is a vector.\n"
	case o.IsFit():
		text += "X has the least norm, and residual is the least sum of squares. WEIGHTS multiplies the square of each row.\n"
	case o.Generalized != nil:
		text += "With B, which is positive definite and given by the same triangle, the problem is A·x = λ·B·x.\n"
	}
	return text + "Outputs: " + strings.Join(names(o.Outputs), ", ") + ". An .npz or .mat output also holds each matrix's status and failing step."
}

// example first runs the operation, if any, whose outputs are the inputs of o.
func example(o *op.Operation) string {
	var text string
	line := "  manymat " + o.Name
	for _, in := range o.Inputs {
		if i := slices.IndexFunc(op.All, func(maker *op.Operation) bool { return slices.Contains(maker.Outputs, in) }); i >= 0 {
			text = "  manymat " + op.All[i].Name + " a.npy -o factors.npz\n"
			line += " factors.npz:" + in.Name
		} else {
			line += " " + in.Name + ".npy"
		}
	}
	text += line + " --output " + o.Outputs[0].Name + " -o result.npy\n" + line + " --check -o results.npz"
	if o.Hermitian {
		text += "\n" + line + " spd.npy --check -o generalized.npz"
	}
	return text
}

func (c *operation) run(cmd *cobra.Command, args []string) error {
	c.Inputs, c.Options = args, c.Options|switchedOn(cmd)
	if len(args) > len(c.Op.Inputs) {
		c.Op = c.Op.Generalized
	} else if c.Options.Has(op.Beta) {
		return usageErrorf("--beta multiplies C, which was not given")
	}
	switch c.mode {
	case "complete":
		c.Options |= op.Complete
	case "r":
		c.Op = op.QRR
	}
	if c.output == op.LeftOperand.Name {
		c.Options |= c.Op.Accepts & op.Left
	}
	if err := cmp.Or(checkStandardInput(args), c.out.resolve(cmd)); err != nil {
		return err
	}
	if c.Plan != "" && c.where.device == "auto" {
		return usageErrorf("a plan suits one kind of device, so --plan needs --device")
	}
	if c.json && c.out.path == arrayfile.Standard {
		return usageErrorf("--json and the results cannot both go to standard output: name a file with -o")
	}
	wanted, err := c.wanted()
	if err != nil {
		return err
	}
	device, err := c.where.open()
	if err != nil {
		return err
	}
	return c.execute(cmd, device, wanted)
}

// reports are the results that every job has.
var reports = []string{filejob.Status, filejob.Step}

// choices returns the names that --output takes.
func choices(o *op.Operation) []string {
	return slices.Insert(names(filejob.Outputs(o, o.Accepts)), len(o.Outputs), reports...)
}

// wanted returns the names of the results to write or print.
func (c *operation) wanted() ([]string, error) {
	outputs := names(filejob.Outputs(c.Op, c.Options))
	choices, single := choices(c.Op), c.out.path != "" && !c.out.isArchive()
	switch {
	case c.output != "" && !slices.Contains(choices, c.output):
		return nil, usageErrorf("%s has no output %q: choose from %s", c.Op.PublicName(), c.output, strings.Join(choices, ", "))
	case c.output != "":
		return []string{c.output}, nil
	case single && slices.Contains(outputs, "x"):
		return []string{"x"}, nil
	case single && len(outputs) > 1:
		return nil, usageErrorf("%s holds one array, but %s gives %s: pick one with --output, or write an .npz file",
			arrayfile.Plain(c.out.path), c.Op.PublicName(), enumerate(outputs))
	}
	if c.out.isArchive() {
		outputs = append(outputs, reports...)
	}
	return outputs, nil
}

// enumerate joins two or more words as in a sentence.
func enumerate(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
