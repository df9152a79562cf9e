package kernel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/kernel"
)

// How many of the 65,536 matrices of order 4 with entries 0 and 1 are singular? None of them is ever stored.
func Example() {
	count, err := kernel.New[float64](func(k *kernel.Builder) {
		rest, entries := k.Index(), make([]kernel.Value, 16)
		for i := range entries {
			var bit kernel.Int
			rest, bit = rest.DivMod(2)
			entries[i] = bit.Real()
		}
		det := kernel.Det(kernel.Matrix(4, 4, entries...))
		k.Reduce("singular", kernel.Sum, kernel.Abs(det).Less(k.Const(0.5)))
	})
	if err != nil {
		log.Fatal(err)
	}
	singular, _ := manymat.New[float64](nil, 1, 1, 1)
	if err := count.Run(context.Background(), 1<<16, kernel.Args{"singular": singular}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(singular.At(0, 0, 0))
	// Output: 42976
}

// The mean of bᵀ·A⁻¹·b over standard normal b is the trace of A⁻¹.
func ExampleBuilder_SPDSolveEach() {
	estimate, err := kernel.New[float64](func(k *kernel.Builder) {
		sides := k.IntParam("sides")
		k.SPDSolveEach(k.Input("a", 2, 2), sides,
			func(j kernel.Int) kernel.Value { return kernel.Normal(2, 1, k.Int(1), k.Index(), j) },
			func(s kernel.Solution) { s.ReducePerItem("trace", kernel.Sum, s.B.Dot(s.X).Div(sides.Real())) })
	})
	if err != nil {
		log.Fatal(err)
	}
	a, _ := manymat.FromSlice([]float64{2, 0, 0, 2, 3, 1, 1, 2, 1, 2, 2, 1}, 3, 2, 2)
	trace, _ := manymat.New[float64](nil, 3, 1, 1)
	err = estimate.Run(context.Background(), a.Len(), kernel.Args{"a": a, "sides": 50000, "trace": trace})
	fmt.Printf("%.1f\n%v\n", trace.Data(), err)
	// Output:
	// [1.0 1.0 NaN]
	// chol: 1 of 3 matrices flagged: matrix 2 (not positive definite at step 1)
}
