package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/filejob"
	"github.com/manymat/manymat/internal/verify"
)

// execute runs the job, and delivers the wanted results only if all went well.
func (c *operation) execute(cmd *cobra.Command, device *engine.Device, wanted []string) error {
	ctx, start := cmd.Context(), time.Now()
	sink, err := c.out.open(cmd.OutOrStdout())
	if err != nil {
		return err
	}
	defer c.out.close()
	if err := c.picture.open(); err != nil {
		return err
	}
	defer c.picture.close()
	deliveries := []filejob.Delivery{{Names: wanted, Sink: sink}}
	if c.picture.file != nil {
		deliveries = append(deliveries, filejob.Delivery{Names: []string{c.picture.values}, Sink: &c.picture.plot})
	}

	c.Files.Stdin = cmd.InOrStdin()
	job, err := filejob.Open(ctx, c.Request)
	if err != nil {
		return err
	}
	defer job.Close()
	if c.explain && job.Pattern != nil {
		cmd.PrintErrln("manymat:", job.Pattern)
	}
	bar := progress{w: cmd.ErrOrStderr(), total: job.Count(), start: start}
	err = job.Run(ctx, device, bar.set, deliveries...)
	if bar.close(); err != nil {
		return err
	}
	if c.explain {
		for line := range strings.SplitSeq(job.Explanation.String(), "\n") {
			cmd.PrintErrln("manymat:", line)
		}
	} else if note := job.Explanation.Note; note != nil {
		cmd.PrintErrln("manymat: note:", note)
	}
	job.Close() // Windows cannot replace a file that is open.

	failed := check(cmd, job)
	if failed == nil {
		if err := c.commit(cmd); err != nil {
			return err
		}
	}
	if c.json {
		summary := job.Summary(wanted)
		summary.Seconds = time.Since(start).Seconds()
		failed = errors.Join(failed, printJSON(cmd.OutOrStdout(), summary))
	}
	if failed != nil {
		return failed
	}
	if warning := job.NearlySingular(); warning != "" {
		cmd.PrintErrln("manymat: warning:", warning)
	}
	if flagged := job.Flagged(); flagged != "" {
		return exitStatus{errors.New(flagged), exitFlagged}
	}
	return nil
}

func (c *operation) commit(cmd *cobra.Command) error {
	stdout := cmd.OutOrStdout()
	if c.json {
		stdout = io.Discard
	}
	if err := c.picture.draw(); err != nil {
		return err
	}
	if err := c.out.commit(cmd.Context(), stdout); err != nil {
		return err
	}
	return c.picture.commit(cmd.Context())
}

// check reports the worst residual, if the user asked for it.
func check(cmd *cobra.Command, job *filejob.Job) error {
	worst := job.Worst()
	if worst == nil {
		if job.Check {
			cmd.PrintErrln("manymat: check: there is no unflagged matrix to check")
		}
		return nil
	}
	finding := fmt.Sprintf("the worst scaled residual is %.3g, at matrix %s", worst.Residual, job.Label(worst.Matrix))
	if worst.Residual >= verify.Threshold {
		return fmt.Errorf("check failed: %s; LAPACK's limit is %d", finding, verify.Threshold)
	}
	cmd.PrintErrf("manymat: check passed: %s; LAPACK's limit is %d\n", finding, verify.Threshold)
	return nil
}
