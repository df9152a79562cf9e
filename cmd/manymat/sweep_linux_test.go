package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/manymat/manymat/sweep"
)

// eventually waits for a condition, for as long as only a hang would take.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until", what)
		}
	}
}

// saved returns the number of matrices in a state.
func saved(t *testing.T, dir string) int64 {
	report, err := sweep.Merge(t.Context(), dir)
	if report == nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	} else if report == nil {
		return 0
	}
	return report.Count
}

func TestSweepSurvivesSignals(t *testing.T) {
	inNewDirectory(t)
	// This job never ends, so no signal can come too late.
	const job = "sweep --n 2 --entries 0,1 --mean det(A)/3 --hist trace(A) --max det(A) --json --device cpu --threads 2"
	var done int64
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM} {
		var errs strings.Builder
		cmd := process(t, job+" --count 1e15 --state s --checkpoint 1ms")
		cmd.Stderr = &errs
		must(t, cmd.Start())
		eventually(t, "a checkpoint is written", func() bool { return saved(t, "s") > done })
		must(t, cmd.Process.Signal(signal))
		if err := cmd.Wait(); signal != syscall.SIGKILL && cmd.ProcessState.ExitCode() != exitError {
			t.Errorf("after %v: %v", signal, err)
		} else if signal != syscall.SIGKILL {
			mustContain(t, errs.String(), "resuming after", "the same command resumes")
		}
		done = saved(t, "s")
	}
	got, _ := command(t, exitDone, "merge s --partial --json")
	if want, _ := command(t, exitDone, job+" --count "+fmt.Sprint(done)); got != want {
		t.Errorf("the interrupted runs give\n%s\nand one alone\n%s", got, want)
	}
}

// TestSlurmArguments has a stand-in for sbatch, which notes its arguments. TestRealSlurm has the real one.
func TestSlurmArguments(t *testing.T) {
	inNewDirectory(t)
	dir, err := os.Getwd()
	must(t, err)
	must(t, os.WriteFile("sbatch", []byte("#!/bin/sh\necho \"$@\" >>calls\necho '7;cluster'\n"), 0o755))
	t.Setenv("PATH", dir)
	const job = "sweep --n 2 --entries 0,1 --all --hist det(A) --bins 3 --max trace(A) --state 5%"
	command(t, exitDone, job+" --shard 2/5")
	out, _ := command(t, exitDone, job+" --slurm 5 -o r.npz -- -p gpu")
	mustContain(t, out, "Submitted 4 of 5 shards as job 7")
	self, err := os.Executable()
	must(t, err)
	calls := strings.NewReplacer(self, "manymat", dir, "").Replace(string(read(t, "calls")))
	mustContain(t, calls, "--output=/5%%/slurm/shard-%a.log -p gpu --parsable --array=0-1,3-4 /5%/slurm/run.sh 5 "+
		"manymat sweep --state=/5% --n=2 --entries=0,1 --all=true --hist=det(A) --bins=3 --max=trace(A)\n",
		"-p gpu --parsable --dependency=afterany:7 /5%/slurm/run.sh 0 manymat merge /5% --out=/r.npz\n")

	_, errs := command(t, exitError, job+" --slurm 5 -- --array=1")
	mustContain(t, errs, "sbatch cannot be given --array")
	must(t, os.WriteFile(filepath.Join(dir, "sbatch"), []byte("#!/bin/sh\necho 'sbatch: error: invalid partition' >&2\nexit 1\n"), 0o755))
	_, errs = command(t, exitError, job+" --slurm 5")
	mustContain(t, errs, "invalid partition")
}
