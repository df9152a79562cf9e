package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/slurm"
	"github.com/manymat/manymat/sweep"
)

// recorded is a flag that notes each use, in a form that can be given again.
type recorded struct {
	pflag.Value
	name string
	uses *[]string
}

func (r recorded) Set(text string) error {
	*r.uses = append(*r.uses, "--"+r.name+"="+text)
	return r.Value.Set(text)
}

// recordFlags makes those that are defined so far repeatable.
func (c *sweeper) recordFlags(flags *pflag.FlagSet) {
	flags.VisitAll(func(f *pflag.Flag) { f.Value = recorded{f.Value, f.Name, &c.repeatable} })
}

// request returns the commands for the tasks and their merge. Their paths are absolute.
func (c *sweeper) request(options []string) (r slurm.Request, err error) {
	if c.options.State == "" {
		return r, usageErrorf("--slurm needs --state, a directory that all nodes can see")
	} else if c.out.file.path == arrayfile.Standard {
		return r, usageErrorf("--slurm cannot write arrays to standard output: name a file")
	}
	self, err := os.Executable()
	if strings.HasPrefix(self, filepath.Join(os.TempDir(), "go-build")) && filepath.Base(filepath.Dir(self)) == "exe" {
		return r, errors.New("go run removes this program before Slurm can start it: use go install")
	}
	absolute := func(path string) string {
		whole, failure := filepath.Abs(path)
		err = errors.Join(err, failure)
		return whole
	}
	state := absolute(c.options.State)
	r = slurm.Request{
		Dir: filepath.Join(state, "slurm"), Shards: c.slurm, Options: options,
		Task: append([]string{self, "sweep", "--state=" + state}, c.repeatable...), Merge: []string{self, "merge", state},
	}
	if c.out.file.path != "" {
		r.Merge = append(r.Merge, "--out="+absolute(c.out.file.path))
	}
	if c.out.file.format != "" {
		r.Merge = append(r.Merge, "--format="+c.out.file.format)
	}
	if c.out.picture.path != "" {
		r.Merge = append(r.Merge, "--plot="+absolute(c.out.picture.path))
	}
	if c.out.json {
		r.Merge = append(r.Merge, "--json")
	}
	return r, errors.Join(err, r.Check())
}

// submit hands the shards that are not complete to Slurm. If there are none, it reports.
func (c *sweeper) submit(cmd *cobra.Command, s *sweep.Sweep, options []string) error {
	request, err := c.request(options)
	if err != nil {
		return err
	}
	c.options.Shards = c.slurm
	if request.Pending, err = s.Prepare(cmd.Context(), c.options); err != nil {
		return err
	}
	if len(request.Pending) == 0 {
		return (&merger{out: c.out}).run(cmd, []string{c.options.State})
	}
	if err := c.out.open(cmd); err != nil { // so that a bad path shows now, not days later
		return err
	}
	c.out.close()
	submitted, err := request.Submit(cmd.Context())
	if err != nil {
		return err
	}
	if c.out.json {
		return printJSON(cmd.OutOrStdout(), struct {
			slurm.Submission
			Shards []int `json:"shards"`
		}{submitted, request.Pending})
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Submitted %d of %s as job %s. Job %s will merge them, and print to %s\n",
		len(request.Pending), counted(c.slurm, "shard"), submitted.Array, submitted.Merge, submitted.Log)
	return err
}
