// Command timeplans times every candidate plan of the kernels that the built-in table of plans is made
// from, and prints TSV. See docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/tile"
	"github.com/manymat/manymat/internal/tune"
)

var (
	device = flag.String("device", "cpu", "cpu, cuda or cuda:N")
	ops    = flag.String("ops", "inv,solve,lu,chol,spdinv", "operations")
	dtypes = flag.String("dtypes", "f32,f64,c64,c128", "element types")
	sizes  = flag.String("sizes", "", "orders, or shapes such as 64x8 (default every order on a GPU, and fewer above 32 on a CPU)")
	only   = flag.String("plans", "", "plans to time in place of the candidates")
	runs   = flag.Int("runs", 3, "runs of each plan, of which the fastest counts")
	mib    = flag.Int("mib", 0, "MiB of input (default 16 on a CPU and 256 on a GPU), of which an iterative method takes a part")
	batch  = flag.Int("batch", 0, "the length of a short batch on a GPU, in place of -mib")
	table  = flag.Bool("table", false, "read timings from standard input, and print the lines of the table of plans")
)

// usualSizes has every order where neighbours often want other plans. On a GPU, a few more registers can halve the
// blocks that run at once.
func usualSizes(d *engine.Device) (sizes []string) {
	for n := 1; n <= op.MaxOrder; n++ {
		if d.IsGPU() || n <= 32 || n%8 == 0 {
			sizes = append(sizes, strconv.Itoa(n))
		}
	}
	return sizes
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *table {
		fmt.Print(must(tune.Table(os.Stdin)))
		return
	}
	race := tune.Race{Device: must(engine.Open(*device)), Runs: *runs, Bytes: *mib << 20, Length: *batch}
	if *only != "" {
		for text := range strings.SplitSeq(*only, ",") {
			race.Plans = append(race.Plans, must(tile.ParsePlan(text)))
		}
	}
	shapes := usualSizes(race.Device)
	if *sizes != "" {
		shapes = strings.Split(*sizes, ",")
	}
	var kernels []op.Spec
	for name := range strings.SplitSeq(*ops, ",") {
		o := op.Lookup(name)
		if o == nil {
			log.Fatalf("no operation is named %q", name)
		}
		for t := range strings.SplitSeq(*dtypes, ",") {
			for _, shape := range shapes {
				kernels = append(kernels, op.Spec{Op: o, DType: must(array.ParseFloat(t)), Size: parseSize(o, shape)})
			}
		}
	}
	check(race.Run(context.Background(), kernels, func(h tune.Heat) error {
		printRows(race.Device.Target(), h)
		return nil
	}))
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

func printRows(t tile.Target, h tune.Heat) {
	for _, err := range h.Faults {
		log.Print(err)
	}
	rows, cols := h.M, h.N
	if order := min(rows, cols); h.Size == h.Op.UsualSize(order) {
		rows, cols = order, order // so that it goes by its order
	}
	for _, timing := range h.Timings {
		fmt.Println(tune.Row{
			Processor: op.Processor(t), Op: h.Op.Name, DType: h.DType.String(), M: rows, N: cols, Plan: timing.Plan.String(),
			Nanoseconds: timing.Nanoseconds, Registers: timing.Registers, Spills: timing.SpillBytes,
			CompileSeconds: timing.CompileTime.Seconds(),
		})
	}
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
