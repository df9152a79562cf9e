// Command endure looks for the rare matrices on which an iteration fails, among more than a test can try:
//
//	endure -device cuda -op eigvals -dtype f32 -n 4 -count 1e10   random matrices with normal elements
//	endure -device cuda -op eig -dtype f64 -n 4 -ternary          all matrices of -1, 0 and 1
//
// It prints the first few matrices that are flagged or have a wrong answer, and then exits with status 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var (
		flags   = flag.NewFlagSet("endure", flag.ExitOnError)
		device  = flags.String("device", "cpu", "cpu, cuda or cuda:N")
		name    = flags.String("op", "eigvals", "an eigenvalue or singular value operation")
		dtype   = flags.String("dtype", "f64", "the element type")
		n       = flags.Int("n", 4, "the order")
		count   = flags.Float64("count", 1e6, "the number of random matrices")
		seed    = flags.Uint64("seed", 1, "the seed of the random matrices")
		ternary = flags.Bool("ternary", false, "take all matrices of -1, 0 and 1 instead, and check all their eigenvalues")
		sample  = flags.Int("sample", 64, "the number of answers in each pass that are judged by their residuals")
		mib     = flags.Int("mib", 0, "MiB of input in a pass (default 1024 for random matrices on a GPU, and else 64)")
	)
	if err := flags.Parse(args); err != nil {
		return err
	}
	d, errDevice := engine.Open(*device)
	t, errType := array.ParseFloat(*dtype)
	at := slices.IndexFunc(op.Spectral, func(o *op.Operation) bool { return o.Name == *name })
	switch err := errors.Join(errDevice, errType); {
	case err != nil:
		return err
	case at < 0:
		return fmt.Errorf("%q is not an eigenvalue or singular value operation", *name)
	case *n < 1 || *n > op.MaxOrder:
		return fmt.Errorf("order %d is out of range: use 1 to %d", *n, op.MaxOrder)
	case !(*count >= 1 && *count <= 1e14):
		return fmt.Errorf("the count %g is out of range: use 1 to 1e14", *count)
	case *sample < 1 || *mib < 0:
		return errors.New("-sample and -mib must be positive")
	case *mib == 0 && d.IsGPU() && !*ternary:
		*mib = 1024
	case *mib == 0:
		*mib = 64
	}
	e := &endurance{device: d, op: op.Spectral[at], dtype: t, n: *n, sample: *sample, out: log.New(out, "", 0)}
	batch, start := max(1, *mib<<20/(e.n*e.n*t.Size())), time.Now()
	var err error
	if *ternary {
		err = e.allTernary(ctx, batch)
	} else {
		err = e.random(ctx, int(*count), batch, *seed)
	}
	if err != nil {
		return err
	}
	return e.report(time.Since(start))
}
