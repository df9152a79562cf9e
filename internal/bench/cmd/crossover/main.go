// Command crossover times calls on host data on the CPU and on a GPU, beside the choice of automatic placement, for
// docs/large.md.
//
//	crossover > TIMINGS.tsv
//	crossover TIMINGS.tsv PLOT.png
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/parallel"
)

var (
	operations = []*op.Operation{op.Inv, op.Solve, op.Chol, op.MatMul}
	orders     = []int{32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048}
	batches    = []int{1, 32}
)

// mostElements keeps the batches of the largest orders out.
const mostElements = 1 << 23

// A timing has milliseconds for a call in float64.
type timing struct {
	op       string
	n, batch int
	cpu, gpu float64
	chosen   string
}

const header = "op\tn\tbatch\tcpu_ms\tgpu_ms\tchosen"

func main() {
	log.SetFlags(0)
	flag.Parse()
	var err error
	switch flag.NArg() {
	case 0:
		err = measure(context.Background())
	case 2:
		err = draw(flag.Arg(0), flag.Arg(1))
	default:
		log.Fatal("usage: crossover [TIMINGS.tsv PLOT.png]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context) error {
	var devices [3]*engine.Device
	for i, name := range [...]string{"cpu", "cuda", "auto"} {
		var err error
		if devices[i], err = engine.Open(name); err != nil {
			return err
		}
	}
	var calls []engine.Call
	for _, batch := range batches {
		for _, n := range orders {
			for _, o := range operations {
				if batch*n*n <= mostElements {
					calls = append(calls, engine.Call{Op: o, Device: devices[1]})
					if err := fill(&calls[len(calls)-1], batch, n); err != nil {
						return err
					}
				}
			}
		}
	}
	// The first run compiles the kernels and allocates the outputs.
	if err := parallel.For(ctx, len(calls), func(i int) error { return engine.Run(ctx, &calls[i]) }); err != nil {
		return err
	}
	fmt.Println(header)
	for _, c := range calls {
		var best [3]float64
		for i, d := range devices {
			c.Device, best[i] = d, math.Inf(1)
			for range 4 {
				began := time.Now()
				if err := engine.Run(ctx, &c); err != nil {
					return err
				}
				if best[i] = min(best[i], 1e3*time.Since(began).Seconds()); d.IsAuto() {
					break
				}
			}
		}
		shape := c.Inputs[0].Shape()
		fmt.Printf("%s\t%d\t%d\t%.3g\t%.3g\t%v\n", c.Op.Name, shape.Rows, shape.Count, best[0], best[1], c.RanOn)
	}
	return nil
}

// fill gives a call random inputs, whose diagonals dominate if they must be positive definite.
func fill(c *engine.Call, batch, n int) (err error) {
	for i, in := range c.Op.Inputs {
		rows, cols := in.Form.Dims(c.Op.UsualSize(n), 0)
		data := make([]float64, batch*rows*cols)
		for at := range data {
			if data[at] = rand.Float64(); c.Op.Definite && at%(n*n)%(n+1) == 0 {
				data[at] += float64(n)
			}
		}
		layout := array.RowMajor(array.Shape{Count: batch, Rows: rows, Cols: cols})
		if c.Inputs[i], err = engine.FromBytes(array.F64, engine.Bytes(data), 0, layout); err != nil {
			return err
		}
	}
	return nil
}
