package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/show"
	"github.com/manymat/manymat/sweep"
)

// sweepOutput holds the flags that say where the results of a sweep go.
type sweepOutput struct {
	file    destination
	picture picture
	json    bool
}

func (o *sweepOutput) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&o.file.path, "out", "o", "", "save the results in this `file`: all in .npz or .mat, or the chief array in any other")
	parsedFlag(flags, &o.file.format, "format", "", "the `format` of that file, whatever its name", oneOf(arrayfile.Formats()...))
	o.picture.addFlagFor(flags, "the histograms, densities and maps")
	flags.BoolVar(&o.json, "json", false, "print the results as JSON")
}

func (o *sweepOutput) resolve(cmd *cobra.Command) error {
	err := o.file.resolve(cmd)
	if o.json && o.file.path == arrayfile.Standard {
		return usageErrorf("--json and -o - cannot share standard output")
	}
	return err
}

// check is resolve, and finds out before the work whether the job's results suit the files.
func (o *sweepOutput) check(cmd *cobra.Command, job sweep.Job) error {
	if err := o.resolve(cmd); err != nil {
		return err
	}
	if _, err := show.Chief(job.Reductions); err != nil && o.file.path != "" && !o.file.isArchive() {
		return usageErrorf("%s: %w", o.file.path, err)
	}
	if err := show.CheckDrawable(job); err != nil && o.picture.path != "" {
		return usageErrorf("--plot: %w", err)
	}
	return nil
}

func (o *sweepOutput) open(cmd *cobra.Command) (err error) {
	if _, err = o.file.open(cmd.OutOrStdout()); err == nil {
		err = o.picture.open()
	}
	if err != nil {
		o.close()
	}
	return err
}

func (o *sweepOutput) close() {
	o.file.close()
	o.picture.close()
}

// presentable is a show.Sweep or a show.Inspection.
type presentable interface {
	Print(io.Writer) error
	JSON() any
	Save(context.Context, *arrayfile.Output) error
}

// deliver prints first, so that a full disk does not cost the results of a long run.
func (o *sweepOutput) deliver(cmd *cobra.Command, p presentable) (err error) {
	ctx, stdout := context.WithoutCancel(cmd.Context()), cmd.OutOrStdout()
	if o.json {
		encoder := json.NewEncoder(stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(p.JSON())
	} else if o.file.path != arrayfile.Standard {
		err = p.Print(stdout)
	}
	if err == nil {
		err = o.picture.draw()
	}
	if err == nil && o.file.file != nil {
		if err = p.Save(ctx, o.file.file); err == nil {
			err = o.file.commit(ctx, stdout)
		}
	}
	if err != nil {
		return err
	}
	return o.picture.commit(ctx)
}

func (o *sweepOutput) report(cmd *cobra.Command, r *sweep.Report) error {
	o.picture.content = show.Sweep{Report: r}
	if err := o.deliver(cmd, show.Sweep{Report: r}); err != nil {
		return err
	}
	if len(r.Numerics) > 1 {
		cmd.PrintErrf("manymat: warning: the results mix versions %v of the arithmetic\n", r.Numerics)
	}
	if r.Failed == 0 {
		return nil
	}
	var first []string
	for _, f := range r.Failures[:min(len(r.Failures), engine.ShownFailures)] {
		first = append(first, f.Error())
	}
	return exitStatus{fmt.Errorf("%d of %d matrices failed, and are left out of all results; the first: %s",
		r.Failed, r.Count, strings.Join(first, "; ")), exitFlagged}
}
