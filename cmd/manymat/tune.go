package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tune"
)

type tuner struct {
	where          placement
	ops            []*op.Operation
	dtypes         []array.DType
	sizes, lengths []int
	verbose, clear bool
}

func tuneCommand() *cobra.Command {
	c := &tuner{}
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Find the fastest plans for this machine",
		Long: `Time every plan for the given operations, types and orders, check its results, and save the fastest in the
user's cache directory, or in $MANYMAT_CACHE. Every program that uses manymat then takes those plans on this
model of device. The device auto is the first usable GPU, or else the CPU. Keep it free of other work meanwhile.

A GPU has other plans for batches of up to 1, 3, 8 and 24 matrices for each of its multiprocessors, and --batch tunes those.`,
		Example: `  manymat tune --ops inv,chol --dtypes f32,c64 --sizes 6,12
  manymat tune --device cpu --ops eigh --sizes 3 --verbose
  manymat tune --device cuda --ops svd --sizes 16 --batch 100,1000
  manymat tune --clear`,
		Args: arguments(),
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.where.addDeviceFlag(flags)
	parsedFlag(flags, &c.ops, "ops", "inv,solve,chol", "a `list` of dense operations, or all", operationsIn(op.All))
	parsedFlag(flags, &c.dtypes, "dtypes", "f64", "a `list` of element types", listOf(array.ParseFloat))
	parsedFlag(flags, &c.sizes, "sizes", "3,4,8,16,32", "a `list` of orders and ranges, such as 3,8-16", sizesUpTo(op.MaxOrder))
	parsedFlag(flags, &c.lengths, "batch", "", "a `list` of numbers of matrices (default enough to outgrow the caches)", listOf(between(1, maxBatch)))
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "print the time of every plan")
	flags.BoolVar(&c.clear, "clear", false, "delete the device's tuned plans, and time nothing")
	return cmd
}

func (c *tuner) run(cmd *cobra.Command, _ []string) error {
	device, err := c.where.preferGPU().open()
	if err != nil {
		return err
	}
	if c.clear {
		return device.Plans().Clear()
	}
	dir, err := device.Plans().Prepare()
	if err != nil {
		return err
	}
	var cells []op.Cell
	for _, o := range c.ops {
		for _, t := range c.dtypes {
			for _, n := range c.sizes {
				cells = append(cells, op.Cell{Op: o, DType: t, Order: n})
			}
		}
	}
	cmd.Printf("Tuning %s, into %s\n", device.Plans().Model, dir)
	if len(c.lengths) == 0 {
		c.lengths = []int{maxBatch}
	}
	for _, length := range c.lengths {
		heading := "batches of any length"
		if device.ShareOf(length).IsShort() {
			heading = fmt.Sprint("batches of ", length)
		} else if device.IsGPU() {
			heading = "long batches"
		}
		cmd.Printf("%-22s %12s %8s  %s\n", heading, "ns a matrix", "gain", "plan")
		if err := tune.Run(cmd.Context(), device, cells, length, func(r tune.Result) { c.print(cmd, r) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *tuner) print(cmd *cobra.Command, r tune.Result) {
	row := func(label string, t tune.Timing) {
		cmd.Printf("%-22s %12.4g %7.2f×  %v\n", label, t.Nanoseconds, r.Timings[0].Nanoseconds/t.Nanoseconds, t.Plan)
	}
	row(r.String(), r.Winner)
	for _, t := range r.Timings {
		if c.verbose && t.Plan != r.Winner.Plan {
			row("", t)
		}
	}
}
