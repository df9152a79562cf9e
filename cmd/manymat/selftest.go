package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/conformance"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

type selftest struct {
	conformance.Config
	where   placement
	verbose bool
}

func selftestCommand() *cobra.Command {
	c := &selftest{}
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Run the conformance suite on this machine",
		Long: `Run the conformance suite: residuals, extreme scales, bad matrices among good ones, guards around
every buffer, and equal bits with the interpreter. The device auto is the CPU, and then the first
usable GPU if there is one.`,
		Example: `  manymat selftest --depth quick
  manymat selftest --device cuda --ops inv,solve --dtypes f64 --sizes 30-34`,
		Args: arguments(),
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.where.addFlags(flags)
	parsedFlag(flags, &c.Depth, "depth", "standard", "the `depth`: quick (a few small orders), standard, or full (every order and type)",
		choice(map[string]conformance.Depth{"quick": conformance.Quick, "standard": conformance.Standard, "full": conformance.Full}))
	parsedFlag(flags, &c.Ops, "ops", "", "only this `list` of operations", listOf(operationIn(slices.Concat(op.All, op.Banded))))
	parsedFlag(flags, &c.DTypes, "dtypes", "", "only this `list` of element types", listOf(array.ParseFloat))
	parsedFlag(flags, &c.Sizes, "sizes", "", "only this `list` of orders and ranges, such as 3,8-16", sizesUpTo(conformance.MaxOrder))
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "print every case")
	flags.IntVar(&c.Part, partFlag, 0, "")
	flags.IntVar(&c.Parts, partsFlag, 0, "")
	flags.Lookup(partFlag).Hidden, flags.Lookup(partsFlag).Hidden = true, true
	return cmd
}

func (c *selftest) run(cmd *cobra.Command, _ []string) error {
	devices, err := c.devices()
	if err != nil {
		return err
	}
	if c.Parts > 0 {
		return c.runPart(cmd, devices[0])
	}
	c.Progress = func(r conformance.Result, done, total int) {
		const reports = 20
		switch {
		case r.Err != nil:
			cmd.Printf("FAIL %s\n     %s\n", r.Name, strings.ReplaceAll(r.Err.Error(), "\n", "\n     "))
		case c.verbose:
			cmd.Printf("ok   %s (residual %.2g)\n", r.Name, r.Residual)
		case done*reports/total > (done-1)*reports/total:
			cmd.Printf("  %d of %d cases done\n", done, total)
		}
	}
	var cases, failed int
	for _, device := range devices {
		cmd.Println("Testing", describeDevice(device))
		report, err := c.runOn(cmd.Context(), device)
		if err != nil {
			return err
		}
		cmd.Printf("  %d matrices checked; the worst scaled residual that passed is %.2g\n", report.Matrices, report.Residual)
		cases, failed = cases+report.Cases, failed+len(report.Failures)
	}
	cmd.Printf("%d passed, %d failed\n", cases-failed, failed)
	if failed > 0 {
		return exitStatus{errReported, exitError}
	}
	return nil
}

func (c *selftest) devices() ([]*engine.Device, error) {
	if c.where.device != "auto" {
		device, err := c.where.open()
		return []*engine.Device{device}, err
	}
	host, err := placement{"cpu", c.where.threads}.open()
	if gpu, unusable := engine.Open("cuda"); unusable == nil {
		return []*engine.Device{host, gpu}, err
	}
	return []*engine.Device{host}, err
}
