package sweep

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/fuse"
)

// Report is what a sweep has found.
type Report struct {
	// Job has its defaults filled in. From [Merge], its generator has only a name.
	Job Job
	// Count is the number of matrices that were done, and Failed that of those among them that every reduction has
	// left out. Failures lists the first MaxFailures.
	Count, Failed int64
	Failures      []Failure
	// Results follows the job's reductions.
	Results []Result
	// Numerics lists the versions of the arithmetic that have contributed: see [Numerics].
	Numerics []int
}

// Failure is a matrix for which a dense operation failed, or a formula gave NaN, or that of a Mean an infinity.
type Failure struct {
	Index  int64
	Status manymat.Status
	// Op is the name of the operation, or the text of the formula.
	Op string
}

func (f Failure) Error() string { return fmt.Sprintf("matrix %d: %s: %v", f.Index, f.Op, f.Status) }

// Result is that of one reduction. Fields that its kind does not have are zero.
type Result struct {
	Reduction
	// Value is the mean or the extreme, and StdErr the standard error of the mean. They are NaN if there are too few
	// matrices.
	Value, StdErr float64
	// Matches is the number that meet the condition of a CountIf or a Keep.
	Matches int64
	// Examples has the matrix of a Min or a Max, or those of a Keep in order.
	Examples []Example
	// Counts has one for each bin. Those of a Density go through the imaginary axis for each bin of the real one.
	Counts []int64
	// Edges has those of the bins, for each axis. A bin includes its lower edge, and the last both. A Hist of whole
	// numbers has none.
	Edges [][]float64
	// Outside counts the values that lie in no bin. Of those of a Hist, Below are too small.
	Outside, Below int64
	// Values has, for a Hist of whole numbers, those that occurred, to go with Counts. For a Map it has one for each
	// point of the grid, which is NaN if the matrix failed or was not done.
	Values []float64
	// Axes has, for a Map, the values along each axis of the grid.
	Axes [][]float64
}

// Example is a matrix that a reduction has chosen.
type Example struct {
	Index int64
	// Value is that of the formula.
	Value  float64
	Matrix Matrix
	// Parameters has those of the grid and the random ones.
	Parameters map[string]complex128
}

// Matrix is the value of a formula. Unless it is Complex, the imaginary parts are zero.
type Matrix struct {
	Rows, Cols int
	Complex    bool
	Data       []complex128 // row by row
}

// union gathers shards for a report.
type union struct {
	*manifest
	count    int64
	numerics []int
	total    summary
}

func (m *manifest) newUnion() *union {
	return &union{manifest: m, total: newSummary(m.Job.Reductions, m.Bins, m.Count)}
}

func (u *union) add(sh *shard) {
	u.count, u.numerics = u.count+sh.Next-sh.First, append(u.numerics, sh.Numerics...)
	u.total.add(u.Job.Reductions, sh.Summary, sh.First)
}

func (m *manifest) reportOn(sh *shard) *Report {
	u := m.newUnion()
	u.add(sh)
	return u.report()
}

func (u *union) report() *Report {
	slices.Sort(u.numerics)
	slices.SortFunc(u.total.Failures, byIndex)
	r := &Report{Job: u.Job.withDefaults(), Count: u.count, Failed: u.total.Failed, Failures: u.total.Failures, Numerics: slices.Compact(u.numerics)}
	for i, reduction := range r.Job.Reductions {
		r.Results = append(r.Results, u.total.Tallies[i].result(reduction, u.Bins[i], &r.Job, r.Count-r.Failed))
	}
	return r
}

func (t tally) result(reduction Reduction, bins binning, job *Job, count int64) Result {
	r := Result{Reduction: reduction, Examples: t.Examples, Values: t.Values}
	slices.SortFunc(r.Examples, func(e, f Example) int { return cmp.Compare(e.Index, f.Index) })
	for _, axis := range bins.Axes {
		r.Edges = append(r.Edges, axis.Edges(job.precision()))
	}
	switch last := len(t.Counts) - 1; r.Kind {
	case Mean:
		r.Value, r.StdErr = meanAndError(t.Sums[0], t.Sums[1], count)
	case Min, Max:
		if r.Value = math.NaN(); len(r.Examples) > 0 {
			r.Value = r.Examples[0].Value
		}
	case CountIf, Keep:
		r.Matches = t.Counts[0]
	case Map:
		for _, a := range job.Grid {
			r.Axes = append(r.Axes, fuse.Bins{Low: a.Start, High: a.Stop, Count: int(a.Count - 1)}.Edges(job.precision()))
		}
	case Density:
		r.Counts, r.Outside = t.Counts[:last], t.Counts[last]
	case Hist:
		r.Counts, r.Below, r.Outside = t.Counts[1:last], t.Counts[0], t.Counts[0]+t.Counts[last]
	}
	if bins.Whole {
		counts := r.Counts
		r.Values, r.Counts, r.Edges = []float64{}, []int64{}, nil
		for i, count := range counts {
			if count > 0 {
				r.Values, r.Counts = append(r.Values, bins.Axes[0].Low+0.5+float64(i)), append(r.Counts, count)
			}
		}
	}
	return r
}

// meanAndError rounds only its results, so a small spread about a large mean loses nothing.
func meanAndError(sum, squares *big.Float, count int64) (mean, stdErr float64) {
	if count == 0 {
		return math.NaN(), math.NaN()
	}
	exact := func() *big.Float { return new(big.Float).SetPrec(2 * fuse.ExactBits) }
	n := exact().SetInt64(count)
	if mean, _ = exact().Quo(sum, n).Float64(); count == 1 {
		return mean, math.NaN()
	}
	spread := exact().Sub(exact().Mul(n, squares), exact().Mul(sum, sum))
	variance := exact().Quo(spread, exact().Mul(exact().Mul(n, n), exact().SetInt64(count-1)))
	stdErr, _ = new(big.Float).SetPrec(128).Sqrt(variance).Float64()
	return mean, stdErr
}
