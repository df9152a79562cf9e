package manymat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/manymat/manymat"
)

// Two series are measured at the same four times, so one matrix serves both straight-line fits.
func ExampleLstSq() {
	times, err := manymat.FromSlice([]float64{1, 0, 1, 1, 1, 2, 1, 3}, 1, 4, 2)
	if err != nil {
		log.Fatal(err)
	}
	series, err := manymat.FromSlice([]float64{1, 3, 5, 7, 4, 2, 2, 0}, 2, 4, 1)
	if err != nil {
		log.Fatal(err)
	}
	x, residual, rank, err := manymat.LstSq[float64](context.Background(), times, series)
	if err != nil {
		log.Fatal(err)
	}
	for i := range 2 {
		fmt.Printf("%.1f%+.1f·t, residual %.1f, rank %d\n", x.At(i, 0, 0), x.At(i, 1, 0), residual.At(i, 0, 0), rank.At(i, 0, 0))
	}
	// Output:
	// 1.0+2.0·t, residual 0.0, rank 2
	// 3.8-1.2·t, residual 0.8, rank 2
}
