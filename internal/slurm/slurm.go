// Package slurm submits the shards of a job to Slurm as an array, with a job that follows them.
//
// Commands reach the jobs as the arguments of a fixed script, so no shell ever reads them.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// script runs its arguments after the first. That is the number of shards for a task, and 0 for any other job.
const script = `#!/bin/sh
shards=$1
shift
[ "$shards" = 0 ] || set -- "$@" "--shard=$SLURM_ARRAY_TASK_ID/$shards"
exec "$@"
`

// Request describes what to submit.
type Request struct {
	// Dir gets the script and the logs. Its path is absolute, and every node sees it.
	Dir string
	// Task runs for each of the pending shards, with one more argument: --shard=I/N.
	Task    []string
	Pending []int
	Shards  int
	// Merge runs when all have ended, well or badly: one that waited for success would wait for ever after a failure.
	Merge []string
	// Options go to both calls of sbatch.
	Options []string
}

// Submission has the numbers of the two jobs, and the file that the second will print to.
type Submission struct {
	Array string `json:"array"`
	Merge string `json:"merge"`
	Log   string `json:"log"`
}

// Check returns an error if the request cannot be submitted as it is.
func (r Request) Check() error {
	for _, option := range r.Options {
		if name, _, _ := strings.Cut(option, "="); name == "--array" || name == "--wrap" || strings.HasPrefix(name, "-a") {
			return fmt.Errorf("sbatch cannot be given %s, since the shards set its script and its array", name)
		}
	}
	if strings.Contains(r.Dir, `\`) {
		return fmt.Errorf("sbatch cannot write logs in %s, which has a backslash", r.Dir)
	}
	_, err := exec.LookPath("sbatch")
	return err
}

// Submit submits both jobs. It refuses while the last array from the same directory is in the queue.
func (r Request) Submit(ctx context.Context) (s Submission, err error) {
	record := filepath.Join(r.Dir, "array")
	if last, err := os.ReadFile(record); err == nil && isQueued(ctx, strings.TrimSpace(string(last))) {
		return s, fmt.Errorf("job %s is still working on these shards: wait for it, or scancel it", strings.TrimSpace(string(last)))
	}
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return s, err
	}
	if err := os.WriteFile(r.scriptPath(), []byte(script), 0o666); err != nil {
		return s, err
	}
	s.Array, err = r.sbatch(ctx, "shard-%a.log", "append", "--array="+ranges(r.Pending), r.Shards, r.Task)
	if err != nil {
		return s, err
	}
	s.Log, err = filepath.Join(r.Dir, "merge.log"), os.WriteFile(record, []byte(s.Array+"\n"), 0o666)
	if err == nil {
		s.Merge, err = r.sbatch(context.WithoutCancel(ctx), "merge.log", "truncate", "--dependency=afterany:"+s.Array, 0, r.Merge)
	}
	if err != nil {
		return s, fmt.Errorf("the shards are job %s, but their merge was not submitted: %w", s.Array, err)
	}
	return s, nil
}

func (r Request) scriptPath() string { return filepath.Join(r.Dir, "run.sh") }

// sbatch returns the number of the job. Later options win, so the user's override all but the essential one.
func (r Request) sbatch(ctx context.Context, log, mode, essential string, shards int, command []string) (string, error) {
	defaults := []string{"--job-name=manymat", "--requeue", "--open-mode=" + mode, "--output=" + filepath.Join(strings.ReplaceAll(r.Dir, "%", "%%"), log)}
	args := slices.Concat(defaults, r.Options, []string{"--parsable", essential, r.scriptPath(), fmt.Sprint(shards)}, command)
	out, err := exec.CommandContext(ctx, "sbatch", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", errors.New(strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return "", fmt.Errorf("sbatch: %w", err)
	}
	id, _, _ := strings.Cut(strings.TrimSpace(string(out)), ";") // The name of a cluster may follow.
	if id == "" || strings.Trim(id, "0123456789") != "" {
		return "", fmt.Errorf("sbatch gave no job number, but %q", out)
	}
	return id, nil
}

// isQueued reports whether a task of the array is waiting or running. If that cannot be found out it says no, since
// doing a shard twice only wastes time.
func isQueued(ctx context.Context, array string) bool {
	out, err := exec.CommandContext(ctx, "squeue", "--noheader", "--format=%F", "--states=PENDING,RUNNING,SUSPENDED", "--jobs="+array).Output()
	return err == nil && slices.Contains(strings.Fields(string(out)), array)
}

// ranges writes ascending numbers as sbatch reads them: 0-3,7.
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		part := fmt.Sprint(numbers[0])
		if run > 1 {
			part += fmt.Sprint("-", numbers[run-1])
		}
		parts, numbers = append(parts, part), numbers[run:]
	}
	return strings.Join(parts, ",")
}
