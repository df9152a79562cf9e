package conformance

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
)

func TestBanded(t *testing.T) {
	eachDevice(t, func(t *testing.T, d testDevice) {
		// The most multiplications for a system; interpreters get the small cases.
		limit := map[string]int{"simulated": 60_000, "interp": 2_000}[d.name]
		if testing.Short() {
			limit = 500
		}
		cases := slices.DeleteFunc(Config{}.bandCases(), func(c bandCase) bool {
			return limit > 0 && c.n*(c.Lower+1)*(c.Lower+c.Upper+1)*c.sides > limit
		})
		report, err := runCases(t.Context(), d.device, cases, nil)
		if err != nil || report.Cases == 0 {
			t.Fatalf("%d cases ran: %v", report.Cases, err)
		}
		for _, f := range report.Failures {
			t.Errorf("%s: %v", f.Name, f.Err)
		}
	})
}

// checkTridiag is check for a hard case of tridiag, in both layouts.
func (c hardCase) checkTridiag(t *testing.T, d testDevice, p problem, samples []*sample, want []matrix) {
	var systems [][]matrix
	for _, s := range samples {
		systems = append(systems, s.inputs)
	}
	for _, interleaved := range []bool{false, true} {
		run := bandCase{op: op.Tridiag, dtype: p.dtype, n: p.m, sides: p.rhs, interleaved: interleaved}
		answers, err := run.call(t.Context(), d.device, nil, systems)
		if err != nil {
			t.Fatal(err)
		}
		for k, got := range answers {
			if flagged := got.code != status.Done; flagged != slices.Contains(c.Failed, k) {
				t.Errorf("system %d has status %v, and those to flag are %v", k, got.code, c.Failed)
			} else if e := relativeError(p, []matrix{got.x}, want[k]); !flagged && !(e <= c.RTol) {
				t.Errorf("system %d: error %.2g, allowed %.2g", k, e, c.RTol)
			}
		}
	}
}
