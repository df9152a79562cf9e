package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/bench"
	"github.com/manymat/manymat/internal/op"
)

type benchmark struct {
	bench.Config
	where placement
	tsv   bool
}

func benchCommand() *cobra.Command {
	c := &benchmark{}
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time operations on this machine",
		Long: `Time the Go API on random square matrices, out of place and with one right-hand side, and check samples
of the results. The operation copy is the floor that memory sets; geneigh and geneigvalsh are eigh and
eigvalsh with a second matrix. The device auto is the first usable GPU, or else the CPU.

Modes:
  resident  throughput on data in the device's own memory, larger than its caches
  pageable  throughput from ordinary host memory through a GPU and back
  pinned    the same from page-locked memory
  latency   a warm call on one matrix; on a GPU, the time to enqueue it
  compile   generating and compiling each kernel`,
		Example: `  manymat bench --ops copy,inv --dtypes f64 --sizes 3,8,32
  manymat bench --device cpu --threads 1 --ops inv --dtypes f32 --sizes 1-128 --tsv
  manymat bench --ops covinv --dtypes c64 --sizes 64 --inner 121 --batch 1000 --uncentered
  manymat bench --device cuda --mode pinned --ops inv --dtypes f64 --sizes 8`,
		Args: arguments(),
		RunE: action(c.run),
	}
	modes := map[string]bench.Mode{}
	for _, m := range bench.Modes {
		modes[string(m)] = m
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.where.addFlags(flags)
	parsedFlag(flags, &c.Ops, "ops", "copy,inv,solve,lu,chol,spdinv,eigh,eigvals,svd", "a `list` of operations, or all",
		operationsIn(slices.Concat([]*op.Operation{bench.Copy}, op.All, op.Banded)))
	parsedFlag(flags, &c.DTypes, "dtypes", "f32,f64,c64,c128", "a `list` of element types", listOf(array.ParseFloat))
	parsedFlag(flags, &c.Sizes, "sizes", "3,4,8,16,32,50,64,77,100,128", "a `list` of orders and ranges, such as 3,8-16; banded operations take 64,512 by default", sizesUpTo(op.MaxLength))
	parsedFlag(flags, &c.Batch, "batch", "", "the `number` of matrices (default enough to outgrow the caches, or fewer for an iterative method)", between(1, maxBatch))
	parsedFlag(flags, &c.Mode, "mode", string(bench.Resident), "the `mode`: what to time", choice(modes))
	parsedFlag(flags, &c.Inner, "inner", "", "the inner `length` of matmul (default n), the samples of a covariance (default 2n, at least 32), or the rows of lstsq (default 2n)",
		between(1, maxInner))
	parsedFlag(flags, &c.Bandwidth, "bandwidth", fmt.Sprint(bench.UsualBandwidth), "the `number` of diagonals on each side for bandsolve and sparsesolve",
		between(1, op.MaxBandwidth))
	addSwitches(flags, op.Uncentered)
	flags.BoolVar(&c.tsv, "tsv", false, "print tab-separated values, for scripts")
	return cmd
}

func (c *benchmark) run(cmd *cobra.Command, _ []string) (err error) {
	c.Options = switchedOn(cmd)
	if !cmd.Flags().Changed("sizes") {
		c.Lengths = []int{64, 512}
	}
	if c.Device, err = c.where.preferGPU().open(); err != nil {
		return err
	}
	if err := c.Check(); err != nil {
		return err
	}
	header, row := describeDevice(c.Device)+"\n"+c.Mode.Header(), c.Mode.Row
	if c.tsv {
		header, row = bench.TSVHeader, c.Mode.TSV
	}
	cmd.Println(header)
	var failed int
	err = bench.Run(cmd.Context(), c.Config, func(r bench.Result) {
		if r.Err != nil {
			failed++
			cmd.PrintErrf("manymat: %v: %v\n", r.Cell, r.Err)
		} else {
			cmd.Println(row(r))
		}
	})
	if err == nil && failed > 0 {
		return fmt.Errorf("%s failed", counted(failed, "timing"))
	}
	return err
}
