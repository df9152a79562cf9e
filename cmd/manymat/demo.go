package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/sample"
	"github.com/manymat/manymat/internal/verify"
)

type demo struct {
	where    placement
	n, count int
}

func demoCommand() *cobra.Command {
	c := &demo{}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Invert a million matrices, check them, and print the rate",
		Long: `Invert a million random float64 matrices, check every inverse, and print the rate and the device.
The device auto is the first usable GPU, or else the CPU.`,
		Example: "  manymat demo\n  manymat demo --n 32 --batch 1e4 --device cpu",
		Args:    arguments(),
		RunE:    action(c.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	parsedFlag(flags, &c.n, "n", "4", "the `order` of the matrices", parseOrder)
	parsedFlag(flags, &c.count, "batch", "1000000", "the `number` of matrices", between(1, maxBatch))
	c.where.addFlags(flags)
	return cmd
}

func (c *demo) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	device, err := c.where.preferGPU().open()
	if err != nil {
		return err
	}
	cmd.Println("Device:  ", describeDevice(device))
	layout := array.RowMajor(array.Shape{Count: c.count, Rows: c.n, Cols: c.n})
	if err := engine.CheckHostMemory(2 * layout.Len() * array.F64.Size()); err != nil {
		return err
	}
	a, err := sample.Normal.Generate(ctx, sample.Request{DType: array.F64, Batch: arrayfile.Shape{c.count}, Rows: c.n, Cols: c.n})
	if err != nil {
		return err
	}
	x, elapsed, err := timeInverses(ctx, device, a.Data, layout)
	if err != nil {
		return err
	}
	cmd.Printf("Inverted: %d random %d×%d float64 matrices, already in its memory, in %.3g ms\n", c.count, c.n, c.n, 1e3*elapsed.Seconds())
	cmd.Printf("Rate:     %s matrices a second\n", inWords(float64(c.count)/elapsed.Seconds()))

	residuals := make([]float64, c.count)
	if err := parallel.For(ctx, c.count, func(i int) error {
		matrix := func(data []byte) []verify.Matrix { return []verify.Matrix{verify.Load(data, array.F64, 0, layout, i)} }
		residuals[i] = verify.Residual(op.Inv, array.F64, 0, matrix(a.Data), matrix(x))
		return nil
	}); err != nil {
		return err
	}
	worst := slices.Max(residuals)
	if worst >= verify.Threshold {
		return fmt.Errorf("inverse %d is wrong: its scaled residual is %.3g", slices.Index(residuals, worst), worst)
	}
	cmd.Printf("Checked:  all are right; the worst scaled residual is %.2g, and LAPACK's limit is %d\n", worst, verify.Threshold)
	return nil
}

// timeInverses returns the inverses in host memory, and the fastest of a few calls. The first call
// also compiles the kernel and allocates the output.
func timeInverses(ctx context.Context, device *engine.Device, data []byte, layout array.Layout) (x []byte, best time.Duration, err error) {
	a, err := engine.FromBytes(array.F64, data, 0, layout)
	if err == nil && device.IsGPU() {
		a, err = a.To(ctx, device)
	}
	if err != nil {
		return nil, 0, err
	}
	call := engine.Call{Op: op.Inv, Inputs: [engine.MaxInputs]*engine.Array{a}, Device: device}
	times := make([]time.Duration, 3)
	for i := range times {
		start := time.Now()
		if err := engine.Run(ctx, &call); err != nil {
			return nil, 0, err
		}
		times[i] = max(time.Since(start), 1)
	}
	inverses := call.Outputs[0]
	if device.IsGPU() {
		if inverses, err = inverses.To(ctx, nil); err != nil {
			return nil, 0, err
		}
	}
	x, start := inverses.Host()
	return x[start:], slices.Min(times), nil
}

func inWords(x float64) string {
	switch {
	case x >= 1e9:
		return fmt.Sprintf("%.1f billion", x/1e9)
	case x >= 1e6:
		return fmt.Sprintf("%.1f million", x/1e6)
	}
	return fmt.Sprintf("%.0f", x)
}
