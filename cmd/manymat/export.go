package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/export"
	"github.com/manymat/manymat/internal/filejob"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/op"
)

type exporter struct {
	export.Request
	// numbers gets the options that have a number.
	numbers   filejob.Request
	sharedKiB int
	path      string
}

func exportCommand() *cobra.Command {
	c := &exporter{}
	cmd := &cobra.Command{
		Use:   "export OP --n N",
		Short: "Write an operation as a CUDA C++ header, for your own kernels to call",
		Long: `Write a self-contained header with a __device__ function for one operation, shape and element type. It
compiles with nvcc and NVRTC, and the comment at its top says how to call it. The manual is docs/export.md.

Who makes a call (--per):
  thread  one thread, for one matrix; this is also host C++. The default for small matrices
  warp    a warp, for one matrix or several
  block   a block, for one matrix. The default where a warp would be too few`,
		Example: `  manymat export inv --n 4 --dtype f32 -o inv4.cuh
  manymat export spdsolve --n 24 --sides 3 --threads 32 --name gain -o gain.cuh
  manymat export svd --n 100 --cols 60 --shared 227 -o svd.cuh`,
		Args: arguments("OP"),
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addSizeFlags(cmd, &c.Size)
	dtypeFlag(flags, &c.DType)
	flags.StringVarP(&c.path, "out", "o", "", "write to this `file` (default print)")
	flags.StringVar(&c.Name, "name", "", "the `name` of the function's class (default one like inv_f64_4)")
	teams := map[string]export.Team{"thread": export.Thread, "warp": export.Warp, "block": export.Block}
	parsedFlag(flags, &c.Team, "per", "", "`who` makes a call: thread, warp or block (default by size)", choice(teams))
	parsedFlag(flags, &c.Threads, "threads", "", "the `number` of threads that share a matrix (default the fastest)", between(1, export.MaxThreads))
	parsedFlag(flags, &c.sharedKiB, "shared", "48", "the most shared memory for a call, in `KiB`", between(ir.CommonSharedBytes>>10, ir.MaxSharedBytes>>10))
	flags.BoolVar(&c.ColumnMajor, "column-major", false, "take every operand as column-major")
	addSwitches(flags, ^op.Options(0))
	addCoefficients(flags, &c.numbers, ^op.Options(0))
	return cmd
}

func (c *exporter) run(cmd *cobra.Command, args []string) (err error) {
	if c.Op, err = operationIn(op.All)(args[0]); err != nil {
		return usageErrorf("%w", err)
	}
	c.Options, c.Coefficients, c.SharedBytes = switchedOn(cmd)|c.numbers.Options, c.numbers.Coefficients, c.sharedKiB<<10
	if c.Sides != 0 && !export.HasSides(c.Op) {
		return usageErrorf("%s has no option --sides", c.Op.Name)
	}
	for bit, name := range op.OptionNames {
		if (c.numbers.Options &^ c.Op.Accepts).Has(1 << bit) {
			return usageErrorf("%s has no option --%s", c.Op.Name, name)
		}
	}
	if c.Size, err = checkCall(cmd, c.Op, c.DType, c.Options, c.Coefficients, c.Size); err != nil {
		return err
	}
	header, err := export.Generate(c.Request)
	if err != nil {
		return usageErrorf("cannot export %s: %w", c.Op.Name, err)
	}
	if c.path != "" {
		return os.WriteFile(c.path, []byte(header.Text), 0o666)
	}
	_, err = cmd.OutOrStdout().Write([]byte(header.Text))
	return err
}
