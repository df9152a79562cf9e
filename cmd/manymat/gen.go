package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/sample"
)

type gen struct {
	sample.Request
	out destination
}

func genCommand() *cobra.Command {
	c := &gen{}
	cmd := &cobra.Command{
		Use:   "gen KIND --n N",
		Short: "Generate example matrices",
		Long:  "Generate example matrices. The same seed gives the same matrices.\n\nKinds:",
		Example: `  manymat gen spd --n 16 --batch 1e5 --seed 7 -o a.npy
  manymat gen normal --n 16 --cols 3 --batch 1e5 -o b.npy
  manymat gen hilbert --n 4`,
		Args: arguments("KIND"),
		RunE: action(c.run),
	}
	for _, k := range sample.Kinds {
		cmd.Long += fmt.Sprintf("\n  %-12s %s", k.Name, k.Summary)
		cmd.ValidArgs = append(cmd.ValidArgs, k.Name)
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	parsedFlag(flags, &c.Rows, "n", "", "the `order` of the matrices", between(1, sample.MaxElements))
	parsedFlag(flags, &c.Cols, "cols", "", "the `number` of columns, for normal and uniform (default n)", between(1, sample.MaxElements))
	parsedFlag(flags, &c.Batch, "batch", "", "the `number` of matrices, or several for several axes (default one matrix with no batch axis)",
		func(text string) (arrayfile.Shape, error) { return listOf(between(0, maxBatch))(text) })
	dtypeFlag(flags, &c.DType)
	flags.Uint64Var(&c.Seed, "seed", 0, "the `seed` of the random numbers")
	parsedFlag(flags, &c.Cond, "cond", "100", "the condition `number`, for the kinds that have one", parseCondition)
	c.out.addFlags(cmd)
	_ = cmd.MarkFlagRequired("n")
	return cmd
}

func parseCondition(text string) (float64, error) {
	cond, err := strconv.ParseFloat(text, 64)
	if err != nil || !(cond >= 1 && cond <= math.MaxFloat64) {
		return 0, fmt.Errorf("%q is not a finite number of at least 1", text)
	}
	return cond, nil
}

func (c *gen) run(cmd *cobra.Command, args []string) error {
	if c.Cols == 0 {
		c.Cols = c.Rows
	}
	kind := sample.Lookup(args[0])
	switch {
	case kind == nil:
		_, err := oneOf(cmd.ValidArgs...)(args[0])
		return usageErrorf("unknown kind %q: %w", args[0], err)
	case c.Cols != c.Rows && !kind.Rectangular:
		return usageErrorf("%s matrices are square: leave out --cols", kind.Name)
	case cmd.Flags().Changed("cond") && !kind.Conditioned:
		return usageErrorf("%s matrices have no set condition number: leave out --cond", kind.Name)
	}
	return c.out.deliver(cmd, "a", func() (*arrayfile.Array, error) { return kind.Generate(cmd.Context(), c.Request) })
}
