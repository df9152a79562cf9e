package manymat

import (
	"context"
	"fmt"

	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/reorder"
	"github.com/manymat/manymat/sparse"
)

// Pattern is the positions of a sparse matrix's entries, analysed for [SparseSolve]. It is safe for concurrent use.
type Pattern engine.Pattern

// Analyze finds the cheapest solver for matrices with the entries of a, whose values it ignores. It tries to bring
// them into a narrower band, by the reverse Cuthill-McKee ordering.
//
// A pattern whose order is above 4,096, and whose band stays wider than [MaxBandwidth], is refused with an error
// that matches [ErrShape].
func Analyze(a sparse.Structure) (*Pattern, error) {
	if err := sparse.Validate(a); err != nil {
		return nil, fmt.Errorf("sparsesolve: %w", err)
	}
	const mostEntries = MaxLength / 4
	n, cols, values := a.Dims()
	switch {
	case n != cols:
		return nil, fmt.Errorf("sparsesolve: %w: the matrix is %d×%d, not square", ErrShape, n, cols)
	case max(n, values) > mostEntries:
		return nil, fmt.Errorf("sparsesolve: %w: the order is %d with %d values, and both can be at most %d", ErrShape, n, values, mostEntries)
	}
	const bytesEach = 64 // for the graph and the tables
	if err := engine.CheckHostMemory(bytesEach * max(n, values)); err != nil {
		return nil, fmt.Errorf("sparsesolve: %w", err)
	}
	entries := make([]reorder.Entry, 0, values)
	for k, p := range a.Positions() {
		entries = append(entries, reorder.Entry{Value: int32(k), Row: int32(p.Row), Col: int32(p.Col)})
	}
	analysis, err := reorder.Analyze(n, values, entries)
	if err != nil {
		return nil, fmt.Errorf("sparsesolve: %w: %w", ErrShape, err)
	}
	return (*Pattern)(engine.NewPattern(analysis)), nil
}

func (p *Pattern) analysis() *reorder.Analysis { return (*engine.Pattern)(p).Analysis() }

// Solver is a way to solve with a [Pattern].
type Solver string

// The solvers, named as the operations are.
const (
	TridiagSolver Solver = "tridiag"
	BandSolver    Solver = "bandsolve"
	DenseSolver   Solver = "solve"
)

// Solver returns the solver that [SparseSolve] uses.
func (p *Pattern) Solver() Solver {
	return [...]Solver{reorder.Tridiagonal: TridiagSolver, reorder.Banded: BandSolver, reorder.Dense: DenseSolver}[p.analysis().Method]
}

// Bandwidths returns the diagonals below and above the main one, in the order of unknowns that the solver has.
func (p *Pattern) Bandwidths() (kl, ku int) { return p.analysis().Lower, p.analysis().Upper }

// String says what the analysis found.
func (p *Pattern) String() string {
	order := "as given"
	if p.analysis().Reordered {
		order = "after reordering"
	}
	kl, ku := p.Bandwidths()
	return fmt.Sprintf("order %d, bandwidths %d and %d %s: uses %s", p.analysis().N, kl, ku, order, p.Solver())
}

// SparseSolve returns X with A·X = B, for many matrices with one pattern and each n×k matrix of b. The batch a is
// count×v×1: each column takes the place of the Values of the matrix that was analysed.
//
// It pivots, and a zero pivot flags a system as [Singular], at a step that counts in the solver's order.
// Into(b) works in place.
func SparseSolve[T Scalar](ctx context.Context, p *Pattern, a, b *Batch[T], options ...Option) (*Batch[T], error) {
	call := engine.Call{Op: op.SparseSolve, Inputs: inputs{a.array(), b.array()}, Pattern: (*engine.Pattern)(p)}
	out, err := runCall(ctx, &call, options)
	return (*Batch[T])(out[0]), err
}
