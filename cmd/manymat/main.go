// Manymat inverts, solves, factors and diagonalises batches of small matrices in files, on NVIDIA GPUs and CPUs.
//
//	manymat demo
//	manymat inv matrices.npy -o inverses.npy
//
// Run "manymat help" for the list of commands. The manual is docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/op"
)

// The exit codes.
const (
	exitDone    = 0
	exitError   = 1 // nothing was written
	exitUsage   = 2
	exitFlagged = 3 // results were written, but some matrices are flagged
)

// commandLine is set when this program runs as a process of its own, which it can then start again.
var commandLine []string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the command clean up. A second one ends it at once.
	context.AfterFunc(ctx, stop)
	commandLine = os.Args
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run executes one command line and returns the exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	exit, ok := errors.AsType[exitStatus](err)
	if !ok {
		exit.code = exitUsage
	}
	if exit.code == exitError && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if !errors.Is(err, errReported) {
		root.PrintErrf("manymat: %s\n", strings.TrimSpace(err.Error()))
	}
	if exit.code == exitUsage {
		root.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return exit.code
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "manymat",
		Short: "Linear algebra on batches of small matrices, on NVIDIA GPUs and CPUs",
		Long: `Linear algebra on batches of small matrices, on NVIDIA GPUs and CPUs.

Exit codes: 0 done; 1 error, and nothing written; 2 wrong usage; 3 written, but some matrices are flagged.`,
		Example: `  manymat demo
  manymat gen normal --n 8 --batch 100000 -o matrices.npy
  manymat inv matrices.npy -o inverses.npy`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	var operations []*cobra.Command
	for _, o := range append(subcommands(), op.Banded...) {
		operations = append(operations, operationCommand(o))
	}
	group("Operations", operations...)
	group("Sweeps", sweepCommand(), mergeCommand())
	group("Tools", demoCommand(), genCommand(), showCommand(), devicesCommand(), selftestCommand(), benchCommand(), tuneCommand(), exportCommand(), kernelCommand())
	return root
}

// version is the module's, as Go recorded it, and the platform.
func version() string {
	module := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s, %s, %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func init() { cobra.EnableCommandSorting = false }

// exitStatus is an error with its exit code. Any other error comes from cobra, and means wrong usage.
type exitStatus struct {
	error
	code int
}

func (e exitStatus) Unwrap() error { return e.error }

// errReported is a failure that the command has already told the user about.
var errReported = errors.New("reported")

func usageErrorf(format string, args ...any) error {
	return exitStatus{fmt.Errorf(format, args...), exitUsage}
}

// action makes a command's body end with exitError if it fails without naming another code.
func action(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := body(cmd, args)
		if _, ok := errors.AsType[exitStatus](err); ok || err == nil {
			return err
		}
		return exitStatus{err, exitError}
	}
}

// arguments accepts one argument for each name. The last may be left out if it is in brackets.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == len(names), len(args) == len(names)-1 && strings.HasPrefix(names[len(args)], "["):
			return nil
		case len(names) == 0:
			return usageErrorf("%s takes no arguments, but got %q", cmd.Name(), args[0])
		}
		return usageErrorf("%s takes %s, but got %s", cmd.Name(), strings.Join(names, " "), counted(len(args), "argument"))
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
