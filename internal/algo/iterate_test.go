package algo_test

import (
	"errors"
	"math"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/algo"
)

// No matrix is known on which an iteration fails, so this test allows a single sweep.
func TestUnconvergedMatricesAreFlagged(t *testing.T) {
	defer func(usual func(int) int) { *algo.SweepLimit = usual }(*algo.SweepLimit)
	*algo.SweepLimit = func(int) int { return 1 }

	for _, n := range []int{4, 9} { // in registers, and in memory
		// Only the middle one of three matrices is not diagonal.
		data := make([]float64, 3*n*n)
		for i := range n {
			data[i*n+i], data[2*n*n+i*n+i] = 2, 2
			for j := range n {
				data[n*n+i*n+j] = math.Sin(float64((i + 1) * (j + 1)))
			}
		}
		a, err := manymat.FromSlice(data, 3, n, n)
		if err != nil {
			t.Fatal(err)
		}
		w, v, err := manymat.Eigh[float64](t.Context(), a)
		wantMiddleFlagged(t, err, w, v)
		u, s, vh, err := manymat.SVD[float64](t.Context(), a)
		wantMiddleFlagged(t, err, u, s, vh)
		triangle, z, err := manymat.Schur(t.Context(), a)
		wantMiddleFlagged(t, err, triangle, z)
	}
}

func wantMiddleFlagged(t *testing.T, err error, outputs ...*manymat.Batch[float64]) {
	t.Helper()
	var failed *manymat.BatchError
	if !errors.As(err, &failed) || len(failed.Failures) != 1 {
		t.Fatalf("got %v, want one flagged matrix", err)
	}
	if f := failed.Failures[0]; f.Index != 1 || f.Status != manymat.NoConvergence || f.Step != -1 {
		t.Errorf("got %+v, want no convergence of matrix 1", f)
	}
	for _, x := range outputs {
		if before, own, after := x.At(0, 0, 0), x.At(1, 0, 0), x.At(2, 0, 0); !math.IsNaN(own) || before != after || !(before > 0) {
			t.Errorf("the first entries are %v, %v and %v, want NaN between two equal positive numbers", before, own, after)
		}
	}
}
