package manymat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/manymat/manymat"
)

// This solves a block-diagonal system whose blocks have orders 2, 1 and 2.
func ExamplePacked() {
	orders, err := manymat.NewOrders([]int{2, 1, 2})
	if err != nil {
		log.Fatal(err)
	}
	blocks, _ := manymat.FromSlice([]float64{
		2, 0, 0, 4,
		5,
		1, 1, 0, 1,
	}, 1, 1, 9)
	b, _ := manymat.FromSlice([]float64{2, 8, 15, 9, 5}, 1, 5, 1)

	x, err := manymat.Solve(context.Background(), blocks, b, manymat.Packed(orders))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.Data())
	// Output: [1 2 3 4 5]
}
