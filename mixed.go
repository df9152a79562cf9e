package manymat

import "github.com/manymat/manymat/internal/engine"

// Orders says which order each matrix of a mixed batch has. It is made once, and serves any number of calls, with
// the option [Packed] or [Padded]. Such a call gives what a call for each order would. It numbers flagged matrices
// and statuses as the whole batch does, and host batches run on the CPU unless [On] names a GPU.
//
// The matrices are square, with two exceptions: for [LstSq] an order is the number of rows, and for [Cov] and [CovInv] that
// of samples. Banded and sparse systems cannot be mixed.
type Orders engine.Orders

// NewOrders sorts matrices by their orders, which go from 1 to 2²⁴. It does not keep the slice. The result takes
// 24 bytes for each matrix, and as much on each GPU that uses it.
func NewOrders(orders []int) (*Orders, error) {
	o, err := engine.NewOrders(orders)
	return (*Orders)(o), err
}

// Packed runs a call on a mixed batch whose matrices lie back to back. For orders n, its inputs and outputs have
// these shapes:
//
//   - Square matrices are one row, 1×1×Σn², which has each of them row by row. Its transpose, 1×Σn²×1, has them column
//     by column. Those that the call allocates are like its first input.
//   - What is n×k for each matrix is stacked into 1×Σn×k, like the right-hand sides of a block-diagonal system; so are
//     pivots and values, with k = 1. What is k×n lies side by side, in 1×k×Σn. The B of [MatMul] is that or square.
//   - What has the same size for every matrix, such as a determinant, is an ordinary batch.
func Packed(o *Orders) Option { return Option{kind: packedOption, orders: (*engine.Orders)(o)} }

// Padded runs a call on a mixed batch whose inputs and outputs have room for the largest order. Each matrix is the
// leading block of its place, and so are its right-hand sides and its results. The rest of the place is neither
// read nor written, and is zero in the outputs that the call allocates. The B of [MatMul] counts as right-hand
// sides, so all its columns are used. [Packed] takes less memory and less time.
func Padded(o *Orders) Option { return Option{kind: paddedOption, orders: (*engine.Orders)(o)} }
