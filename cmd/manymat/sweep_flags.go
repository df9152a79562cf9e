package main

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/sweep"
)

// jobFlags holds the flags that describe a sweep's job.
type jobFlags struct {
	sweep.Job
	dtype array.DType
	// early has what --range, --bins and --first have set before any reduction that takes them.
	early sweep.Reduction
}

// repeated defines a flag that can be given many times.
func repeated(flags *pflag.FlagSet, name, usage string, add func(text string) error) {
	flags.Var(&parsed{set: add}, name, usage)
}

func (j *jobFlags) addFamily(flags *pflag.FlagSet) {
	parsedFlag(flags, &j.N, "n", "", "the `order` of the matrices", between(1, sweep.MaxOrder))
	flags.StringVar(&j.Entries, "entries", "",
		"their `distribution`: normal[:MEAN:SD] (the default), uniform[:LOW:HIGH], complex, complex-uniform, or a set such as -1,0,1")
	flags.BoolVar(&j.All, "all", false, "go through every matrix with entries from the set")
	flags.StringVar((*string)(&j.Structure), "structure", "", "the `structure`: "+strings.Join(structures, ", "))
	flags.StringVar(&j.Matrix, "matrix", "", "a `formula` for the matrix, in the parameters, in i and j, or in the matrix X of --entries")
	repeated(flags, "grid", "a parameter at even steps, as `name=start:stop:count`", j.addAxis)
	repeated(flags, "random", "a random parameter, as `name=distribution`", func(text string) error {
		name, distribution, ok := strings.Cut(text, "=")
		if j.Random = append(j.Random, sweep.Parameter{Name: strings.TrimSpace(name), Distribution: distribution}); !ok {
			return errors.New("write name=distribution, such as k=uniform:0:10")
		}
		return nil
	})
	parsedFlag(flags, &j.Count, "count", "", "the `number` of random matrices, or with a grid that for each point", large(1))
	flags.Uint64Var(&j.Seed, "seed", 0, "the `seed` of the random numbers")
	dtypeFlag(flags, &j.dtype)
}

var structures = []string{"general", "symmetric", "hermitian", "tridiagonal", "symmetric-tridiagonal", "hessenberg"}

var wholeNumber = regexp.MustCompile(`^\d{1,30}(\.\d{0,30})?([eE]\+?\d{1,2})?$`)

// large parses a whole number, which may be written like 2.5e15, without rounding it.
func large(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		if wholeNumber.MatchString(text) {
			x, _ := new(big.Rat).SetString(text)
			if n := x.Num(); x.IsInt() && n.IsInt64() && n.Int64() >= least && n.Int64() <= sweep.MaxCount {
				return n.Int64(), nil
			}
		}
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, int64(sweep.MaxCount))
	}
}

func (j *jobFlags) addAxis(text string) error {
	name, rest, _ := strings.Cut(text, "=")
	parts, axis := strings.Split(rest, ":"), sweep.Axis{Name: strings.TrimSpace(name)}
	if len(parts) != 3 {
		return errors.New("write name=start:stop:count, such as t=0:2*pi:100")
	}
	var errs [3]error
	axis.Start, errs[0] = formula.Constant(parts[0])
	axis.Stop, errs[1] = formula.Constant(parts[1])
	axis.Count, errs[2] = large(1)(strings.TrimSpace(parts[2]))
	j.Grid = append(j.Grid, axis)
	return errors.Join(errs[:]...)
}

func (j *jobFlags) addReductions(flags *pflag.FlagSet) {
	for _, r := range []struct {
		kind  sweep.Kind
		usage string
	}{
		{sweep.Mean, "the mean of a `formula`, with its standard error"},
		{sweep.Min, "the least value of a `formula`, with its matrix"},
		{sweep.Max, "the greatest value of a `formula`, with its matrix"},
		{sweep.CountIf, "how many matrices meet a `condition`"},
		{sweep.Keep, "the first matrices that meet a `condition`"},
		{sweep.Hist, "a histogram of the elements of a `formula`"},
		{sweep.Density, "the density of the elements of a `formula` in the complex plane"},
		{sweep.Map, "the value of a `formula` at each point of the grid"},
	} {
		repeated(flags, string(r.kind), r.usage, func(text string) error {
			j.Reductions = append(j.Reductions, sweep.Reduction{Kind: r.kind, Expr: text})
			return nil
		})
	}
	repeated(flags, "range", "the `low:high` of the --hist or --density before it; a density can have two (default from a sample)", func(text string) (err error) {
		j.latest(isBinned).Range, err = listOf(formula.Constant)(strings.ReplaceAll(text, ":", ","))
		return err
	})
	repeated(flags, "bins", "its `number` of bins; a density can have two (default 100 or one for each whole number, and 512 for a density)", func(text string) (err error) {
		j.latest(isBinned).Bins, err = listOf(between(1, sweep.MaxBins))(strings.NewReplacer(":", ",", "x", ",").Replace(text))
		return err
	})
	repeated(flags, "first", "the `number` of matrices for the --keep before it (default 10)", func(text string) (err error) {
		j.latest(isKeep).First, err = between(1, sweep.MaxKept)(text)
		return err
	})
}

func isBinned(k sweep.Kind) bool { return k == sweep.Hist || k == sweep.Density }

func isKeep(k sweep.Kind) bool { return k == sweep.Keep }

// latest returns the reduction that a flag for the given kinds applies to.
func (j *jobFlags) latest(applies func(sweep.Kind) bool) *sweep.Reduction {
	for i := len(j.Reductions) - 1; i >= 0; i-- {
		if applies(j.Reductions[i].Kind) {
			return &j.Reductions[i]
		}
	}
	return &j.early
}

// resolve completes the job once all flags are known.
func (j *jobFlags) resolve() error {
	for i := range j.Reductions {
		r := &j.Reductions[i]
		if isBinned(r.Kind) && r.Range == nil {
			r.Range = j.early.Range
		}
		if isBinned(r.Kind) && r.Bins == nil {
			r.Bins = j.early.Bins
		}
		if isKeep(r.Kind) && r.First == 0 {
			r.First = j.early.First
		}
	}
	switch {
	case j.latest(isBinned) == &j.early && (j.early.Range != nil || j.early.Bins != nil):
		return errors.New("--range and --bins need a --hist or a --density")
	case j.latest(isKeep) == &j.early && j.early.First != 0:
		return errors.New("--first needs a --keep")
	}
	if j.Float32 = j.dtype.Real() == array.F32; !j.dtype.IsComplex() {
		return nil
	}
	if j.Entries == "" && j.Matrix == "" {
		j.Entries = "normal"
	}
	if rest, ok := strings.CutPrefix(j.Entries, "normal"); ok {
		j.Entries = "complex" + rest
	} else if strings.HasPrefix(j.Entries, "uniform") {
		j.Entries = "complex-" + j.Entries
	}
	return nil
}
