package manymat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/sparse"
)

// The second pivot of this matrix is zero unless rows are exchanged.
func ExampleTridiag() {
	ones, _ := manymat.FromSlice([]float64{1, 1, 1, 1}, 1, 4, 1)
	x, err := manymat.Tridiag(context.Background(), ones, ones, ones, ones)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Data())
	// Output: [1 0 0 1]
}

func ExampleBandSolve() {
	const unused = 0
	ab, _ := manymat.FromSlice([]float64{
		unused, unused, 1, 1,
		unused, 2, 2, 2,
		4, 4, 4, 4,
		1, 1, 1, unused,
	}, 1, 4, 4)
	b, _ := manymat.FromSlice([]float64{11, 19, 22, 19}, 1, 4, 1)
	x, err := manymat.BandSolve(context.Background(), 1, 2, ab, b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", x.Data())
	// Output: [1 2 3 4]
}

func ExampleSparseSolve() {
	a := sparse.COO[float64]{
		Rows: 3, Cols: 3,
		Row: []int{0, 0, 1, 2, 2}, Col: []int{0, 2, 1, 0, 2}, Values: make([]float64, 5),
	}
	pattern, err := manymat.Analyze(a)
	if err != nil {
		log.Fatal(err)
	}
	values, _ := manymat.FromSlice([]float64{
		2, 1, 4, 1, 1,
		0, 1, 1, 1, 0,
	}, 2, 5, 1)
	b, _ := manymat.FromSlice([]float64{5, 8, 4}, 1, 3, 1)
	x, err := manymat.SparseSolve(context.Background(), pattern, values, b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pattern)
	fmt.Println(x.Data())
	// Output:
	// order 3, bandwidths 1 and 1 after reordering: uses tridiag
	// [1 2 3 4 8 5]
}
