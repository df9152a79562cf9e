package sweep

import (
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"slices"
	"sort"
	"testing"
)

// checkByHand reduces the values of the formulas in plain Go. The report is on the matrices from first on.
func checkByHand(t *testing.T, job Job, first int64, report *Report) {
	t.Helper()
	s := must(New(job))
	values, failed := make([][][]complex128, len(job.Reductions)), make([]bool, report.Count)
	for i, r := range job.Reductions {
		values[i] = valuesOf(t, s, r.Expr, first, int(report.Count))
		for k, zs := range values[i] {
			failed[k] = failed[k] || slices.ContainsFunc(zs, cmplx.IsNaN) || r.Kind == Mean && cmplx.IsInf(zs[0])
		}
	}
	var sound, wantFailed, gotFailed []int64
	for k, bad := range failed {
		if bad {
			wantFailed = append(wantFailed, first+int64(k))
		} else {
			sound = append(sound, first+int64(k))
		}
	}
	for _, f := range report.Failures {
		gotFailed = append(gotFailed, f.Index)
	}
	wantSame(t, "the failures", []any{report.Failed, gotFailed}, []any{len(wantFailed), wantFailed[:min(len(wantFailed), MaxFailures)]})
	for i, r := range report.Results {
		value := func(index int64) []complex128 { return values[i][index-first] }
		var chosen []int64
		for _, e := range r.Examples {
			chosen = append(chosen, e.Index)
			wantSame(t, "the example", e.Matrix, must(s.Evaluate(t.Context(), e.Index, "A")))
		}
		got := []any{r.Value, r.Matches, chosen, r.Counts, r.Outside, r.Below}
		wantSame(t, fmt.Sprint(r.Kind, " ", r.Expr), got, reduceByHand(t, r, sound, value))
	}
}

func reduceByHand(t *testing.T, r Result, sound []int64, value func(int64) []complex128) []any {
	want := Result{Counts: make([]int64, len(r.Counts))}
	var chosen []int64
	sum := new(big.Rat)
	bin := func(x float64, edges []float64) int {
		if last := len(edges) - 1; x == edges[last] {
			return last - 1
		}
		return sort.Search(len(edges), func(i int) bool { return edges[i] > x }) - 1
	}
	for _, index := range sound {
		switch x := real(value(index)[0]); {
		case r.Kind == Mean:
			sum.Add(sum, new(big.Rat).SetFloat64(x))
		case r.Kind == Min && (chosen == nil || x < want.Value), r.Kind == Max && (chosen == nil || x > want.Value):
			want.Value, chosen = x, []int64{index}
		case (r.Kind == CountIf || r.Kind == Keep) && x != 0:
			if want.Matches++; len(chosen) < r.First {
				chosen = append(chosen, index)
			}
		case r.Kind == Map:
			wantSame(t, "a point of the map", r.Values[index], x)
		case r.Kind == Hist || r.Kind == Density:
			for _, z := range value(index) {
				cell, inside := slices.Index(r.Values, real(z)), r.Edges != nil || slices.Contains(r.Values, real(z))
				for axis, edges := range r.Edges {
					b := bin([]float64{real(z), imag(z)}[axis], edges)
					cell, inside = max(cell, 0)*(len(edges)-1)+b, inside && b >= 0 && b < len(edges)-1
				}
				if inside {
					want.Counts[cell]++
				} else if want.Outside++; r.Kind == Hist && cell < 0 {
					want.Below++
				}
			}
		}
	}
	if r.Kind == Mean {
		want.Value, _ = sum.Quo(sum, big.NewRat(int64(len(sound)), 1)).Float64()
	}
	return []any{want.Value, want.Matches, chosen, want.Counts, want.Outside, want.Below}
}

// everyKind has ties, failures of an operation and of a formula, and values outside the bins.
func everyKind(n int, count int64) Job {
	job := Job{N: n, Entries: "-1,0,1", Count: count, Seed: 7, Reductions: reductions(
		"mean inv(A[:2,:2])[0,0] / 3", "min trace(A)", "max sqrt(A[0,0] + A[1,1] + 1)", "count-if det(A) > 0", "keep A[0,1] > 0",
		"hist sum(A[0,:])", "hist real(eigvals(A))", "hist abs(eigvals(A))", "density eigvals(A)",
	)}
	job.Reductions[6].Range, job.Reductions[8].Range, job.Reductions[8].Bins = []float64{-1, 1}, []float64{-1, 2, -1, 1}, []int{6, 5}
	return job
}

// TestReductions has orders for one lane, for a part of a subgroup and for several subgroups.
func TestReductions(t *testing.T) {
	tall := everyKind(70, 9)
	tall.Reductions = append(tall.Reductions[:6], reductions("hist A @ A[:,0] / 7")...)
	grid := Job{Matrix: "0, 1; -k, -c", Grid: []Axis{{"k", 0, 10, 11}, {"c", 1, -1, 21}}, Reductions: reductions(
		"map max(real(eigvals(A)))", "map inv(A)[0,0]", "max k + c", "hist c", "hist k")}
	grid.Reductions[3].Range, grid.Reductions[3].Bins = []float64{-0.9, 0.7}, []int{16} // Values lie on, or next to, each edge.
	extreme := Job{N: 1, Entries: "1.7e308, -1.7e308, 5e-324, 3e-310, 0, 0.1", Count: 300, Reductions: reductions("mean A", "mean A * (abs(A) < 1e-300)", "mean 1 / A")}
	extreme32 := Job{N: 1, Entries: "3.4e38, -3.4e38, 1.5e-45, 3e-40, 0, 0.1", Count: 300, Float32: true, Reductions: reductions("mean A", "mean A * (abs(A) < 1e-30)")}
	jobs := map[string]Job{"3": everyKind(3, 300), "9": everyKind(9, 21), "70": tall, "grid": grid, "extreme": extreme, "extreme/f32": extreme32}
	for _, name := range []string{"3", "9", "grid"} {
		job := jobs[name]
		job.Float32 = true
		jobs[name+"/f32"] = job
	}
	if testing.Short() {
		jobs = map[string]Job{"3": everyKind(3, 70)}
	}
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := run(t, job, Options{})
			checkByHand(t, job, 0, want)
			for name, d := range devices {
				wantSame(t, "the report of "+name, run(t, job, on(d)), want)
			}
		})
	}
}

func TestLateShard(t *testing.T) {
	job := everyKind(3, 1e15)
	job.Reductions = job.Reductions[:6]
	s := must(New(job))
	st := must(s.openState(t.Context(), &Options{}))
	for name, d := range devices {
		const first = 232_830<<32 - 50 // Near 10¹⁵, the low word of the index wraps.
		sh := st.newShard(0)
		sh.First, sh.Next, sh.End = first, first, first+100
		if err := s.finish(t.Context(), on(d), st, sh); err != nil {
			t.Fatal(name, err)
		}
		checkByHand(t, job, first, st.reportOn(sh))
	}
}

func TestManyFailuresAndMatches(t *testing.T) {
	job := Job{N: 2, Entries: "0,1", Count: 40_000, Reductions: reductions("mean inv(A)[0,0]", "keep A[0,0]", "min -trace(A)")}
	job.Reductions[1].First = 30
	report := run(t, job, Options{})
	checkByHand(t, job, 0, report)
	wantSame(t, "the first failure", report.Failures[0].Error(), fmt.Sprintf("matrix %d: inv: singular", report.Failures[0].Index))

	report = run(t, Job{Matrix: "t", Grid: []Axis{{"t", -2, -1, 2}}, Reductions: reductions("max t", "mean log(t)")}, Options{})
	wantSame(t, "a report on nothing", []any{report.Failures, report.Results[0].Value, report.Results[1].Value},
		[]any{"[matrix 0: log(t): non-finite input matrix 1: log(t): non-finite input]", math.NaN(), math.NaN()})
}

// TestStandardError has spreads that are lost in a sum of rounded squares, or whose squares leave the range.
func TestStandardError(t *testing.T) {
	for _, c := range []struct {
		middle, step float64
		single       bool
	}{{1 << 52, 1, false}, {0, 0x1p1020, false}, {0, 0x1p-1070, false}, {1 << 23, 1, true}, {0, 0x1p125, true}, {0, 0x1p-145, true}} {
		// Five values at even distances have the variance 2.5 step².
		r := run(t, Job{Matrix: "t", Grid: []Axis{{"t", c.middle - 2*c.step, c.middle + 2*c.step, 5}}, Float32: c.single, Reductions: reductions("mean t")}, Options{})
		wantSame(t, "the mean and its error", []float64{r.Results[0].Value, r.Results[0].StdErr}, []float64{c.middle, math.Sqrt(0.5) * c.step})
	}
}

func TestAutomaticBins(t *testing.T) {
	const count = 30_000
	for expr, mostOutside := range map[string]int64{
		"A": 0, "1 + A / 1e9": 0, "A * 1e200": 0, "A * 1e-200": 0, "pi": 0, "round(A * 1000)": 0, "round(A * 1e9)": 0, "1 / A": count / 50,
	} {
		r := run(t, Job{N: 1, Count: count, Reductions: reductions("hist " + expr)}, Options{}).Results[0]
		if fullest := slices.Max(r.Counts); r.Outside > mostOutside || fullest > count/2 && expr != "pi" {
			t.Errorf("%s: %d values are outside, and %d in one bin", expr, r.Outside, fullest)
		}
	}
}
