// Command timeplans times every candidate plan of the kernels that the built-in table of plans is made
// from, and prints TSV. See docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tune"
)

var (
	device = flag.String("device", "cpu", "cpu, cuda or cuda:N")
	ops    = flag.String("ops", "inv,solve,lu,chol,spdinv", "operations")
	dtypes = flag.String("dtypes", "f32,f64,c64,c128", "element types")
	sizes  = flag.String("sizes", "2,3,4,5,6,8,10,12,16,18,20,24,28,32,36,40,48,52,56,64,68,72,80,88,96,100,104,112,128", "orders, or shapes such as 64x8")
	only   = flag.String("plans", "", "plans to time in place of the candidates")
	runs   = flag.Int("runs", 3, "runs of each plan, of which the fastest counts")
	mib    = flag.Int("mib", 0, "MiB of input (default 16 on a CPU and 256 on a GPU), of which an iterative method takes a part")
	table  = flag.Bool("table", false, "read timings from standard input, and print the table of the fastest plans")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *table {
		fmt.Print(must(tune.Table(os.Stdin)))
		return
	}
	d := must(engine.Open(*device)).WithThreads(1)
	stream := must(d.NewStream())
	for name := range strings.SplitSeq(*ops, ",") {
		o := op.Lookup(name)
		if o == nil {
			log.Fatalf("no operation is named %q", name)
		}
		for t := range strings.SplitSeq(*dtypes, ",") {
			var cells []tune.Cell
			for size := range strings.SplitSeq(*sizes, ",") {
				cells = append(cells, tune.Cell{Op: o, DType: must(array.ParseFloat(t)), Size: parseSize(o, size)})
			}
			compile(context.Background(), d, cells)
			for _, c := range cells {
				timeCell(context.Background(), stream, c)
			}
		}
	}
}

// parseSize parses an order, or rows and columns such as 64x8. The columns of a product are its inner length.
func parseSize(o *op.Operation, text string) op.Size {
	rows, cols, found := strings.Cut(text, "x")
	m := must(strconv.Atoi(rows))
	size := o.UsualSize(m)
	if found {
		size.M, size.N = m, must(strconv.Atoi(cols))
	}
	return size
}

// compile compiles all plans of the cells on all cores. Their errors show when they are timed.
func compile(ctx context.Context, d *engine.Device, cells []tune.Cell) {
	var jobs []func()
	for _, c := range slices.Backward(cells) { // the largest first
		work := must(tune.NewWorkload(ctx, d, c, 0))
		defer func() { check(work.Close()) }()
		for _, plan := range plans(c, d.Target()) {
			jobs = append(jobs, func() { _, _ = work.Prepare(ctx, &plan) })
		}
	}
	check(parallel.For(ctx, len(jobs), func(i int) error { jobs[i](); return nil }))
}

func timeCell(ctx context.Context, s *engine.Stream, c tune.Cell) {
	d, bytes := s.Device(), 16<<20
	if *mib > 0 {
		bytes = *mib << 20
	} else if d.IsGPU() {
		bytes = 256 << 20
	}
	work := must(tune.NewWorkload(ctx, d, c, bytes))
	defer func() { check(work.Close()) }()
	for _, plan := range plans(c, d.Target()) {
		timing, err := work.Time(ctx, s, plan, *runs)
		if err != nil {
			log.Printf("%s %v %dx%d %v: %v", c.Op.Name, c.DType, c.M, c.N, plan, err)
			continue
		}
		rows, cols := c.M, c.N
		if order := min(rows, cols); c.Size == c.Op.UsualSize(order) {
			rows, cols = order, order // so that it goes by its order
		}
		fmt.Println(tune.Row{
			Processor: op.Processor(d.Target()), Op: c.Op.Name, DType: c.DType.String(), M: rows, N: cols, Plan: plan.String(),
			Nanoseconds: timing.Nanoseconds, Registers: timing.Registers, Spills: timing.SpillBytes,
			CompileSeconds: timing.CompileTime.Seconds(),
		})
	}
}

func plans(c tune.Cell, t tile.Target) (plans []tile.Plan) {
	if *only == "" {
		return op.Spec{Op: c.Op, DType: c.DType, Size: c.Size}.Candidates(t)
	}
	for text := range strings.SplitSeq(*only, ",") {
		plans = append(plans, must(tile.ParsePlan(text)))
	}
	return plans
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](x T, err error) T {
	check(err)
	return x
}
