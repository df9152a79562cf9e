// Package sample makes batches of example matrices.
package sample

import (
	"context"
	"fmt"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/parallel"
	"github.com/manymat/manymat/internal/verify"
)

// MaxElements bounds one matrix, which is made in double precision before it is stored.
const MaxElements = 1 << 24

// Request describes a batch.
type Request struct {
	DType array.DType
	// Batch holds the leading axes. It is empty for a lone matrix.
	Batch arrayfile.Shape
	// Cols equals Rows unless the kind is Rectangular.
	Rows, Cols int
	// Cond is the condition number, for a kind that is Conditioned.
	Cond float64
	Seed uint64
}

// Kind is a family of matrices.
type Kind struct {
	Name, Summary            string
	Rectangular, Conditioned bool

	matrix func(g *verify.Generator, r Request) verify.Matrix
}

// Normal is the kind whose entries are standard normal.
var Normal = &Kind{
	Name: "normal", Summary: "standard normal entries", Rectangular: true,
	matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Normal(r.Rows, r.Cols) },
}

// Kinds lists every kind.
var Kinds = []*Kind{
	Normal,
	{
		Name: "uniform", Summary: "entries uniform between -1 and 1", Rectangular: true,
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Uniform(r.Rows, r.Cols) },
	},
	{
		Name: "symmetric", Summary: "symmetric, or Hermitian for a complex type, with standard normal entries",
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Normal(r.Rows, r.Rows).Hermitian(false) },
	},
	{
		Name: "conditioned", Summary: "singular values from 1 down to 1/cond", Conditioned: true,
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Conditioned(r.Rows, r.Cond) },
	},
	{
		Name: "spd", Summary: "positive definite, with eigenvalues from 1 down to 1/cond", Conditioned: true,
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Definite(r.Rows, r.Cond) },
	},
	{
		Name: "triangular", Summary: "lower triangular, with singular values from 1 down to 1/cond", Conditioned: true,
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Triangular(r.Rows, r.Cond) },
	},
	{
		Name: "orthogonal", Summary: "orthogonal, or unitary for a complex type",
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Unitary(r.Rows) },
	},
	{
		Name: "permutation", Summary: "permutation matrices",
		matrix: func(g *verify.Generator, r Request) verify.Matrix { return g.Permutation(r.Rows) },
	},
	{
		Name: "identity", Summary: "the identity",
		matrix: func(_ *verify.Generator, r Request) verify.Matrix { return verify.Identity(r.Rows) },
	},
	{
		Name: "hilbert", Summary: "1/(i+j+1): positive definite, and very badly conditioned",
		matrix: func(_ *verify.Generator, r Request) verify.Matrix { return verify.Hilbert(r.Rows) },
	},
}

// Lookup returns the kind with the given name, or nil.
func Lookup(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// Generate makes a batch. Matrix i depends on the seed and on i, not on the size of the batch or
// the number of cores.
func (k *Kind) Generate(ctx context.Context, r Request) (*arrayfile.Array, error) {
	if r.Cols > MaxElements/r.Rows {
		return nil, fmt.Errorf("a %d×%d matrix is too large to generate: the limit is %d elements", r.Rows, r.Cols, MaxElements)
	}
	a, err := arrayfile.New(r.DType, slices.Concat(r.Batch, arrayfile.Shape{r.Rows, r.Cols}))
	if err != nil {
		return nil, err
	}
	layout := array.RowMajor(array.Shape{Count: r.Batch.Len(), Rows: r.Rows, Cols: r.Cols})
	return a, parallel.For(ctx, layout.Count, func(i int) error {
		k.matrix(verify.NewGenerator(r.DType, r.Seed, uint64(i)), r).Store(a.Data, r.DType, 0, layout, i)
		return nil
	})
}
