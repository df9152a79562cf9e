package sweep

import (
	"math"
	"testing"
)

func TestSingularZeroOneMatrices(t *testing.T) {
	for n, want := range map[int]struct {
		singular int64
		largest  float64
	}{2: {10, 1}, 3: {338, 2}, 4: {42976, 3}} {
		for _, single := range []bool{false, true} {
			r := run(t, Job{N: n, Entries: "0,1", All: true, Float32: single,
				Reductions: reductions("count-if abs(det(A)) < 0.5", "count-if det(A) == 0", "count-if rank(A) < n", "max det(A)")}, Options{})
			got := []any{r.Count, r.Failed, r.Results[0].Matches, r.Results[1].Matches, r.Results[2].Matches, r.Results[3].Value}
			wantSame(t, "the counts", got, []any{1 << (n * n), 0, want.singular, want.singular, want.singular, want.largest})
		}
	}
}

// TestRealEigenvalues holds to Edelman's probability that all are real, and to the mean n! of the squared determinant.
func TestRealEigenvalues(t *testing.T) {
	const count = 100_000
	for n := 2; n <= 5; n++ {
		r := run(t, Job{N: n, Count: count, Seed: uint64(n), Float32: n%2 == 1,
			Reductions: reductions("hist count(imag(eigvals(A)) == 0)", "mean det(A)^2")}, Options{})
		hist, mean, p := r.Results[0], r.Results[1], math.Exp2(-float64(n*(n-1))/4)
		last := len(hist.Values) - 1
		if got := float64(hist.Counts[last]) / count; last != n/2 || hist.Values[last] != float64(n) || math.Abs(got-p) > 4*math.Sqrt(p*(1-p)/count) {
			t.Errorf("order %d: %v real eigenvalues occur %v times, and %d should have a share of %v", n, hist.Values, hist.Counts, n, p)
		}
		if want := math.Gamma(float64(n + 1)); math.Abs(mean.Value-want) > 4*mean.StdErr || mean.StdErr > want/20 {
			t.Errorf("order %d: the squared determinant has the mean %v ± %v, not %v", n, mean.Value, mean.StdErr, want)
		}
	}
}

func TestMomentsOfDistributions(t *testing.T) {
	for entries, want := range map[string][3]float64{ // the means of the real part, the imaginary part and |z|²
		"normal": {0, 0, 1}, "normal:3:2": {3, 0, 13}, "uniform": {0, 0, 1.0 / 3}, "uniform:0:pi": {math.Pi / 2, 0, math.Pi * math.Pi / 3},
		"complex": {0, 0, 1}, "complex:1:2": {1, 0, 5}, "complex-uniform:0:1": {0.5, 0.5, 2.0 / 3}, "1, i, -1/2, 2-3j": {0.625, -0.5, 3.8125},
	} {
		for i, r := range run(t, Job{N: 3, Entries: entries, Count: 20_000, Reductions: reductions("mean real(A)", "mean imag(A)", "mean abs(A)^2")}, Options{}).Results {
			if math.Abs(r.Value-want[i]) > 4*r.StdErr {
				t.Errorf("%s: the mean of %s is %v ± %v, not %v", entries, r.Expr, r.Value, r.StdErr, want[i])
			}
		}
	}
}
