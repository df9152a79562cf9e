package manymat

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/race"
	"github.com/manymat/manymat/sparse"
)

func filled(value float64, count, rows, cols int) *Batch[float64] {
	return must(FromSlice(slices.Repeat([]float64{value}, count*rows*cols), count, rows, cols))
}

func TestBandedErrors(t *testing.T) {
	ones := func(count, rows, cols int) *Batch[float64] { return filled(1, count, rows, cols) }
	d, short := ones(2, 4, 1), ones(2, 3, 1)
	pattern := must(Analyze(sparse.DIA[float64]{Rows: 4, Cols: 4, Offsets: []int{0}, Values: make([]float64, 4)}))
	for _, c := range []struct {
		err, kind error
		text      string
	}{
		{errorOf(Tridiag(ctx, ones(2, 2, 1), d, d, d)), ErrShape, "dl has 2 entries, but d has 4"},
		{errorOf(Tridiag(ctx, d, d, short, d, Periodic())), ErrShape, "du has 3 entries, but in a periodic system"},
		{errorOf(Tridiag(ctx, d, ones(2, 4, 2), d, d)), ErrShape, "a diagonal is a column"},
		{errorOf(Tridiag(ctx, d, d, d, short)), ErrShape, "must have 4 rows"},
		{errorOf(Tridiag(ctx, d, d, ones(3, 4, 1), d)), ErrShape, "counts must be equal or 1"},
		{errorOf(Tridiag(ctx, d, d, d, ones(2, 4, 1), Into(d))), ErrOverlap, "output x overlaps input dl"},
		{errorOf(Tridiag(ctx, d, d, d, d, Upper())), ErrOption, "upper"},
		{errorOf(BandSolve(ctx, 0, 0, ones(1, 1, 4), d, Periodic())), ErrOption, "only to Tridiag"},
		{errorOf(BandSolve(ctx, 33, 0, ones(1, 34, 4), d)), ErrShape, "from 0 to 32"},
		{errorOf(BandSolve(ctx, 1, -1, ones(1, 1, 4), d)), ErrShape, "from 0 to 32"},
		{errorOf(BandSolve(ctx, 1, 2, ones(1, 5, 4), d)), ErrShape, "must have 4 rows"},
		{errorOf(SparseSolve(ctx, nil, d, d)), ErrShape, "the pattern is nil"},
		{errorOf(SparseSolve(ctx, pattern, short, d)), ErrShape, "the pattern's 4 values"},
		{errorOf(Analyze(sparse.COO[float64]{Rows: 2, Cols: 3})), ErrShape, "not square"},
	} {
		wantError(t, c.err, c.kind, c.text)
	}
}

func TestEmptyBandedCalls(t *testing.T) {
	for _, s := range [][3]int{{0, 4, 1}, {2, 0, 1}, {2, 4, 0}} {
		d := filled(1, s[0], s[1], 1)
		x, err := Tridiag(ctx, d, d, d, filled(1, s[0], s[1], s[2]))
		if count, rows, cols := x.Shape(); err != nil || [3]int{count, rows, cols} != s {
			t.Errorf("%v: got %v, %v", s, x, err)
		}
	}
}

func TestOneSparseMatrixWithManyRightHandSides(t *testing.T) {
	a := sparse.CSR[float64]{Rows: 3, Cols: 3, Start: []int{0, 1, 2, 3}, Col: []int{1, 2, 0}, Values: []float64{4, 4, 4}}
	pattern := must(Analyze(a))
	x, err := SparseSolve(ctx, pattern, filled(4, 1, 3, 1), filled(2, 100_000, 3, 2))
	if err != nil || slices.Min(x.Data()) != 0.5 || slices.Max(x.Data()) != 0.5 || pattern.Solver() != DenseSolver {
		t.Errorf("%v: %v", pattern, err)
	}
}

func TestWarmTridiagAllocatesNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector empties pools")
	}
	for _, s := range [][3]int{{1, 4, 1}, {1, 40, 100}, {1, 50_000, 1}} {
		beside, d, b := filled(1, s[0], s[1], 1), filled(4, s[0], s[1], 1), filled(0, s[0], s[1], s[2])
		if allocations := testing.AllocsPerRun(10, func() {
			if _, err := Tridiag(ctx, beside, d, beside, b, Into(b)); err != nil {
				t.Fatal(err)
			}
		}); allocations > 0 {
			t.Errorf("%v: %v allocations", s, allocations)
		}
	}
}
