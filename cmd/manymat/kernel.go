package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/listing"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
)

type kernel struct {
	listing.Request
	stage, path string
}

func kernelCommand() *cobra.Command {
	c := &kernel{}
	cmd := &cobra.Command{
		Use:   "kernel OP --n N",
		Short: "Print a generated kernel",
		Long: `Print the kernel that an operation runs on a gapless batch. The target need not be present.

Stages:
  plans  the usual plan, and then the other candidates, as --plan takes them
  ir     the program, before it is given to a back end
  ptx    what the NVIDIA driver compiles, for a GPU target
  code   raw machine code, for a CPU target; it needs -o`,
		Example: `  manymat kernel inv --n 4 --target sm_90 --stage ptx
  manymat kernel solve --n 16 --dtype f32 --target sm_80 --plan 8x2
  manymat kernel svd --n 40 --cols 3 --stage plans
  manymat kernel chol --n 3 --target avx2 --stage code -o chol.bin`,
		Args: arguments("OP"),
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addSizeFlags(cmd, &c.Size)
	dtypeFlag(flags, &c.DType)
	parsedFlag(flags, &c.Target, "target", "sm_90", "the `processor`: avx2, avx512, neon, or a GPU from sm_70 up", listing.ParseTarget)
	parsedFlag(flags, &c.stage, "stage", "ir", "the `stage` to give: "+strings.Join(listing.Stages, ", "), oneOf(listing.Stages...))
	parsedFlag(flags, &c.Plan, "plan", "", "a `plan` in place of the usual one, such as 8x4+stage", optional(tile.ParsePlan))
	flags.BoolVar(&c.ColumnMajor, "column-major", false, "take every operand as column-major")
	addSwitches(flags, ^op.Options(0))
	flags.StringVarP(&c.path, "out", "o", "", "write to this `file` (default print)")
	return cmd
}

func (c *kernel) run(cmd *cobra.Command, args []string) (err error) {
	if c.Op, err = operationIn(op.All)(args[0]); err != nil {
		return usageErrorf("%w", err)
	}
	c.Options = switchedOn(cmd)
	if c.Size, err = checkCall(cmd, c.Op, c.DType, c.Options, op.Coefficients{}, c.Size); err != nil {
		return err
	}
	if c.stage == "code" && c.path == "" {
		return usageErrorf("machine code is not text: name a file with -o")
	}
	text, err := c.generate(cmd.Context())
	if err != nil {
		return err
	}
	if c.path != "" {
		return os.WriteFile(c.path, text, 0o666)
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

// generate stops waiting when ctx is done. The generator cannot be interrupted, and a plan of the
// user's may unroll for minutes.
func (c *kernel) generate(ctx context.Context) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = c.Stage(c.stage)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
