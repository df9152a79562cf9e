package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/show"
	"github.com/manymat/manymat/sweep"
)

type sweeper struct {
	job      jobFlags
	options  sweep.Options
	devices  []string
	threads  int
	at       *int64
	estimate bool
	slurm    int
	// repeatable has the flags that a task of Slurm needs too, as they were given.
	repeatable []string
	out        sweepOutput
}

func sweepCommand() *cobra.Command {
	c := &sweeper{}
	cmd := &cobra.Command{
		Use:   "sweep FAMILY REDUCTION... [-- SBATCH-OPTION...]",
		Short: "Compute statistics of generated matrices",
		Long: `Compute statistics of a family of matrices, which are generated and never stored.

In formulas A is the matrix, ^ is power, * is elementwise, @ is the matrix product, A' is the conjugate transpose
and A[i,j] counts from 0. The dense operations are functions, as in det(A), eigvals(A) and svd(A).u. So are abs, real,
imag, sqrt, exp, log, sin and the like, and sum, mean, min, max, count, all, any, trace, norm, cond and rank.

Results have the same bits on all devices, in any number of shards, and after any interruption.`,
		Example: `  manymat sweep --n 4 --entries normal --count 1e7 --seed 1 --hist 'count(imag(eigvals(A)) == 0)'
  manymat sweep --n 4 --entries 0,1 --all --count-if 'abs(det(A)) < 0.5' --max 'det(A)'
  manymat sweep --n 5 --entries -1,0,1 --count 1e7 --density 'eigvals(A)' --plot spectrum.png
  manymat sweep --matrix '0, 1; -k, -c' --grid k=0:10:1000 --grid c=-1:1:1000 --map 'max(real(eigvals(A)))' -o map.npy
  manymat sweep --n 4 --count 1e15 --mean 'cond(A)' --state run --slurm 500 -- --gpus=1 --time=1:00:00`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	c.job.addFamily(flags)
	c.job.addReductions(flags)
	parsedFlag(flags, &c.devices, "device", "auto", "the `devices` that share the work: auto, cpu, cuda for all GPUs, cuda:N, or a list", listOf(parseDevice))
	threadsFlag(flags, &c.threads)
	parsedFlag(flags, &c.options.Checkpoint, "checkpoint", "", "the `time` between checkpoints, such as 5m (default up to a minute)", parseInterval)
	flags.BoolVar(&c.options.MixNumerics, "mix-numerics", false, "go on with a state that a release with other arithmetic began")
	c.recordFlags(flags)
	flags.StringVar(&c.options.State, "state", "", "keep checkpoints in this `directory`, and resume from there")
	repeated(flags, "shard", "run only part `I/N`, from 0", c.setShard)
	parsedFlag(flags, &c.slurm, "slurm", "", "submit this `number` of shards to Slurm, and their merge", between(1, sweep.MaxShards))
	flags.BoolVar(&c.estimate, "estimate", false, "measure for a second, and say how long the job would take")
	parsedFlag(flags, &c.at, "at", "", "print the matrix with this `index`, and the formulas' values for it", optional(large(0)))
	c.out.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("at", "estimate")
	cmd.MarkFlagsMutuallyExclusive("at", "slurm")
	cmd.MarkFlagsMutuallyExclusive("shard", "slurm")
	offer(cmd, "structure", structures)
	_ = cmd.MarkFlagDirname("state")
	return cmd
}

func parseInterval(text string) (time.Duration, error) {
	interval, err := time.ParseDuration(text)
	if err != nil || interval <= 0 {
		return 0, fmt.Errorf("%q is not a time such as 30s or 5m", text)
	}
	return interval, nil
}

func (c *sweeper) setShard(text string) error {
	number, count, _ := strings.Cut(text, "/")
	shard, errShard := strconv.Atoi(number)
	shards, errShards := between(1, sweep.MaxShards)(count)
	if c.options.Shard, c.options.Shards = shard, shards; errShard != nil || errShards != nil || shard < 0 || shard >= shards {
		return fmt.Errorf("write I/N, with I from 0 to N−1 and N at most %d", sweep.MaxShards)
	}
	return nil
}

func (c *sweeper) run(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && (c.slurm == 0 || cmd.ArgsLenAtDash() != 0) {
		return usageErrorf("unexpected argument %q: quote each formula, and put sbatch's options after --slurm N --", args[0])
	}
	if err := c.job.resolve(); err != nil {
		return usageErrorf("%w", err)
	}
	s, err := sweep.New(c.job.Job)
	switch {
	case err != nil:
		return usageErrorf("%w", err)
	case c.at != nil:
		return c.inspect(cmd, s)
	case len(c.job.Reductions) == 0:
		return usageErrorf("say what to find: --mean, --min, --max, --count-if, --keep, --hist, --density or --map")
	case s.Count() == 0:
		return usageErrorf("a random family needs --count")
	}
	if err := c.out.check(cmd, c.job.Job); err != nil {
		return err
	}
	switch {
	case c.estimate:
		err = c.measure(cmd, s)
	case c.slurm > 0:
		err = c.submit(cmd, s, args)
	default:
		err = c.execute(cmd, s)
	}
	if errors.Is(err, sweep.ErrNumerics) {
		return fmt.Errorf("%w; merge --partial reports on it, and --mix-numerics goes on with it", err)
	}
	return err
}

// openDevices takes cuda for all usable GPUs. Opening that name itself gives the reason if there is none.
func (c *sweeper) openDevices() error {
	for _, name := range c.devices {
		names := []string{name}
		for i := 0; name == "cuda" && i < len(manymat.Devices())-1; i++ {
			if gpu := fmt.Sprint("cuda:", i); usable(gpu) {
				names = append(names, gpu)
			}
		}
		for _, name := range names {
			d, err := manymat.Open(name)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(c.options.Devices, func(other *manymat.Device) bool { return other.String() == d.String() }) {
				c.options.Devices = append(c.options.Devices, d.WithThreads(c.threads))
			}
		}
	}
	return nil
}

func (c *sweeper) execute(cmd *cobra.Command, s *sweep.Sweep) error {
	if err := c.openDevices(); err != nil {
		return err
	}
	if err := c.out.open(cmd); err != nil {
		return err
	}
	defer c.out.close()
	meter := newMeter(cmd)
	c.options.Progress = meter.set
	report, err := s.Run(cmd.Context(), c.options)
	if meter.close(); err == nil {
		return c.out.report(cmd, report)
	}
	if errors.Is(err, cmd.Context().Err()) && c.options.State != "" && meter.total > 0 {
		cmd.PrintErrf("manymat: %d of %d matrices are saved in %s; the same command resumes\n", meter.done, meter.total, c.options.State)
	}
	return err
}

func (c *sweeper) measure(cmd *cobra.Command, s *sweep.Sweep) error {
	if err := c.openDevices(); err != nil {
		return err
	}
	if c.slurm > 0 { // This times the last shard, which is never empty.
		c.options.Shard, c.options.Shards = c.slurm-1, c.slurm
	}
	rate, err := s.Estimate(cmd.Context(), c.options)
	if err != nil {
		return err
	}
	seconds, shards := float64(s.Count())/rate, max(c.options.Shards, 1)
	if c.out.json {
		return printJSON(cmd.OutOrStdout(), map[string]any{"count": s.Count(), "rate": rate, "seconds": seconds, "shards": shards})
	}
	text := fmt.Sprintf("%d matrices would take %s here, at %.3g a second", s.Count(), formatSeconds(seconds), rate)
	if shards > 1 {
		text += fmt.Sprintf("; each of %d shards would take %s", shards, formatSeconds(seconds/float64(shards)))
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

// inspect shows one matrix, its parameters and the values of the formulas.
func (c *sweeper) inspect(cmd *cobra.Command, s *sweep.Sweep) error {
	if c.out.picture.path != "" {
		return usageErrorf("--at draws nothing: leave out --plot")
	}
	if err := c.out.resolve(cmd); err != nil {
		return err
	}
	if err := c.out.open(cmd); err != nil {
		return err
	}
	defer c.out.close()
	exprs := []string{"A"}
	for _, axis := range c.job.Grid {
		exprs = append(exprs, axis.Name)
	}
	for _, p := range c.job.Random {
		exprs = append(exprs, p.Name)
	}
	for _, r := range c.job.Reductions {
		exprs = append(exprs, r.Expr)
	}
	var flagged error
	in := show.Inspection{Job: c.job.Job, Index: *c.at}
	for _, expr := range exprs {
		value, err := s.Evaluate(cmd.Context(), in.Index, expr)
		e := show.Evaluation{Expr: expr, Value: value}
		if failure, failed := errors.AsType[sweep.Failure](err); failed {
			e.Failure, flagged = &failure, exitStatus{failure, exitFlagged}
		} else if err != nil {
			return err
		}
		in.Values = append(in.Values, e)
	}
	if err := c.out.deliver(cmd, in); err != nil {
		return err
	}
	return flagged
}
