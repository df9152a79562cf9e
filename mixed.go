package manymat

import "github.com/manymat/manymat/internal/engine"

// Orders says which order each matrix of a batch has. It is made once, and serves any number of calls.
type Orders engine.Orders

// NewOrders sorts up to 2³¹−1 matrices by their orders, which are at least 1. It does not keep the slice.
func NewOrders(orders []int) (*Orders, error) {
	o, err := engine.NewOrders(orders)
	return (*Orders)(o), err
}

// Mixed runs a call on square matrices whose orders differ. The batches have room for the largest, and matrix k
// is the leading block of its place; so are its right-hand sides and its results. The rest of each place is
// neither read nor written, and is zero in the outputs that the call allocates. Each result is that of a call
// on the matrix alone.
//
// It applies to all dense operations but products and [LstSq], and not on a stream. The batches must be all on
// the host or all on one GPU, and host batches run on the CPU unless [On] names a GPU.
func Mixed(o *Orders) Option { return Option{kind: mixedOption, orders: (*engine.Orders)(o)} }
