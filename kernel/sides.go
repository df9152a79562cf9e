package kernel

import "github.com/manymat/manymat/internal/fuse"

// Solution is one right-hand side of an item, solved.
type Solution struct {
	// I is the number of the item, and J that of the right-hand side.
	I, J Int
	// A·X = B, and both are vectors.
	B, X Value
	// LogAbsDet is log|det A|.
	LogAbsDet Value

	g *fuse.Graph
}

// ReducePerItem combines x over the right-hand sides of each item, and writes that to the item's matrix of a batch.
// It is NaN for an item that is flagged.
func (s Solution) ReducePerItem(name string, r Reduction, x Value) {
	s.g.ReducePerItem(name, fuse.Reduction(r), x.n)
}

// ReducePerSide combines x over the items, and writes that to matrix J of a batch. What has failed is left out.
func (s Solution) ReducePerSide(name string, r Reduction, x Value) {
	s.g.ReducePerSide(name, fuse.Reduction(r), x.n)
}

// SolveEach factors a once, by elimination with partial pivoting. Then, for each j from 0 to sides−1, it solves for
// the vector that side returns, and passes the solution to use. Right-hand sides and solutions are never stored, and
// those of one item run in parallel, so few items with many sides are as efficient as many with few.
//
// The number of sides must be made of constants and parameters. A kernel can have one such call, outside any branch
// or loop. Both functions can use all that a Builder offers, and the values made before the call, which are computed
// once for each item. Within them:
//
//   - [Builder.Input] reads matrix j of its batch, which all items share.
//   - [Builder.Store] writes matrix i·sides+j, for item i.
//   - [Builder.Reduce] combines over all items and sides. [Solution] has the reductions over either.
//
// An item that fails by itself, as with a singular matrix, loses all its right-hand sides. A failure for one
// right-hand side flags the item too, but of what is stored spoils only that side's results.
func (k *Builder) SolveEach(a Value, sides Int, side func(j Int) Value, use func(s Solution)) {
	k.solveEach(false, a, sides, side, use)
}

// SPDSolveEach is [Builder.SolveEach] for a positive definite matrix, given by its lower triangle, through its
// Cholesky factor.
func (k *Builder) SPDSolveEach(a Value, sides Int, side func(j Int) Value, use func(s Solution)) {
	k.solveEach(true, a, sides, side, use)
}

func (k *Builder) solveEach(definite bool, a Value, sides Int, side func(j Int) Value, use func(s Solution)) {
	k.g.SolveEach(definite, a.n, sides.n, func(j *fuse.Node) *fuse.Node { return side(Int{j}).n }, func(s fuse.Solution) {
		use(Solution{k.Index(), Int{s.Side}, Value{s.B}, Value{s.X}, Value{s.LogAbsDet}, k.g})
	})
}
