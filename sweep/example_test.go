package sweep_test

import (
	"context"
	"fmt"
	"log"

	"github.com/manymat/manymat/kernel"
	"github.com/manymat/manymat/sweep"
)

func Example() {
	s, err := sweep.New(sweep.Job{
		N: 3, Entries: "0,1", All: true,
		Reductions: []sweep.Reduction{{Kind: sweep.Hist, Expr: "det(A)"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := s.Run(context.Background(), sweep.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Results[0].Values, report.Results[0].Counts)
	// Output: [-2 -1 0 1 2] [3 84 338 84 3]
}

// How often is the equation x³ + a·x² + b·x + c stable, for uniform coefficients from 0 to 1? It takes a·b > c, whose
// probability is a quarter.
func ExampleGenerator() {
	companion := func(k *kernel.Builder) map[string]kernel.Value {
		coefficients := kernel.Uniform(1, 3, k.Int(1), k.Index())
		return map[string]kernel.Value{"A": kernel.VStack(coefficients.Neg(), k.Identity(3).Slice(0, 2, 0, 3))}
	}
	s, err := sweep.New(sweep.Job{
		Generator: &sweep.Generator{Name: "companion", Func: companion}, Count: 200_000,
		Reductions: []sweep.Reduction{{Kind: sweep.Mean, Expr: "all(real(eigvals(A)) < 0)"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := s.Run(context.Background(), sweep.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f ± %.3f\n", report.Results[0].Value, report.Results[0].StdErr)
	// Output: 0.25 ± 0.001
}
