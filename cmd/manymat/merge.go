package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/sweep"
)

type merger struct {
	partial bool
	out     sweepOutput
}

func mergeCommand() *cobra.Command {
	c := &merger{}
	cmd := &cobra.Command{
		Use:   "merge DIR",
		Short: "Join the shards of a sweep, and report",
		Long:  "Join the shards in the state directory of a sweep, and report as the whole sweep would. Nothing there is changed.",
		Example: `  manymat merge run --plot spectrum.png
  manymat merge run --partial --json`,
		Args: arguments("DIR"),
		RunE: action(c.run),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&c.partial, "partial", false, "report on what is done, although shards are missing or unfinished")
	c.out.addFlags(cmd)
	return cmd
}

func (c *merger) run(cmd *cobra.Command, args []string) error {
	report, err := sweep.Merge(cmd.Context(), args[0])
	switch incomplete := errors.Is(err, sweep.ErrIncomplete); {
	case incomplete && c.partial:
		cmd.PrintErrln("manymat: warning:", err)
	case incomplete:
		return fmt.Errorf("%w. Run the sweep again to finish it, or add --partial", err)
	case err != nil:
		return err
	}
	if err := c.out.check(cmd, report.Job); err != nil {
		return err
	}
	if err := c.out.open(cmd); err != nil {
		return err
	}
	defer c.out.close()
	return c.out.report(cmd, report)
}
