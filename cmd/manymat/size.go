package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// addSizeFlags defines the flags of a command that describes a call without having its operands.
func addSizeFlags(cmd *cobra.Command, s *op.Size) {
	flags := cmd.Flags()
	parsedFlag(flags, &s.M, "n", "", "the `order` of the matrices, or their rows", between(1, maxInner))
	parsedFlag(flags, &s.N, "cols", "", "the `number` of columns, where they need not be n, or a product's inner length (default n)", between(1, maxInner))
	parsedFlag(flags, &s.Sides, "sides", "", "the `number` of right-hand sides (default 1), or a product's columns (default n)", between(1, 1<<20))
	_ = cmd.MarkFlagRequired("n")
}

// checkCall completes the size that those flags gave. It returns an error unless the operation takes it,
// and all the switches that were named.
func checkCall(cmd *cobra.Command, o *op.Operation, t array.DType, opts op.Options, c op.Coefficients, s op.Size) (op.Size, error) {
	usual := o.UsualSize(s.M)
	s.N, s.Sides = cmp.Or(s.N, usual.N), cmp.Or(s.Sides, usual.Sides)
	if o.IsCovariance() {
		s.Sides = s.M
	}
	tooLarge := engine.CheckKernelSize(o, opts, s)
	if o.IsProduct() {
		if err := cmp.Or(tooLarge, engine.CheckProduct(o, t, opts, c, s)); err != nil {
			return s, usageErrorf("%w", err)
		}
	} else if err := cmp.Or(engine.CheckSize(o, opts, s.M, s.N), tooLarge); err != nil {
		return s, usageErrorf("the input of %s %w", o.Name, err)
	}
	if err := c.ForFit(t, s, opts).CheckFit(t); err != nil {
		return s, usageErrorf("%w", err)
	}
	for _, sw := range switches {
		if cmd.Flags().Changed(sw.name) && !(o.Accepts | op.Reproducible).Has(sw.options) {
			return s, usageErrorf("%s has no option --%s", o.Name, sw.name)
		}
	}
	return s, nil
}
