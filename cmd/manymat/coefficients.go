package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/manymat/manymat/internal/filejob"
	"github.com/manymat/manymat/internal/op"
)

// addCoefficients defines the flags for the accepted options that have a number.
func addCoefficients(flags *pflag.FlagSet, r *filejob.Request, accepted op.Options) {
	c := &r.Coefficients
	if accepted.Has(op.Alpha) {
		parsedFlag(flags, &c.Alpha, "alpha", "", "multiply the product by this `number`, such as 0.5 or 1-2j", setting(r, op.Alpha, parseComplex))
		parsedFlag(flags, &c.Beta, "beta", "", "multiply C by this `number` (default 1)", setting(r, op.Beta, parseComplex))
	}
	if accepted.Has(op.Ridge) {
		parsedFlag(flags, &c.Ridge, "ridge", "", "also minimise this `number` times ‖x‖²", setting(r, op.Ridge, parseReal))
	}
	if accepted.Has(op.Cutoff) {
		parsedFlag(flags, &c.Cutoff, "cutoff", "", "take singular values up to this `ratio` to the largest as zero (default epsilon times the longer side)",
			setting(r, op.Cutoff, parseReal))
	}
	if accepted.Has(op.DDoF) {
		parsedFlag(flags, &c.DDoF, "ddof", "", "divide by the samples less this `number` (default 1)", setting(r, op.DDoF, between(0, maxInner)))
		parsedFlag(flags, &c.Loading, "loading", "", "add this `number` to the diagonal", setting(r, op.Loading, parseReal))
	}
}

// setting makes a flag turn its option on.
func setting[T any](r *filejob.Request, option op.Options, parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		r.Options |= option
		return parse(text)
	}
}

// parseComplex takes i or j as the imaginary unit.
func parseComplex(text string) (complex128, error) {
	z, err := strconv.ParseComplex(strings.Replace(text, "j", "i", 1), 128)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number such as 0.5 or 1-2j", text)
	}
	return z, nil
}

func parseReal(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a real number", text)
	}
	return x, nil
}
