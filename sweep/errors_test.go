package sweep

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/kernel"
)

func TestBadJobs(t *testing.T) {
	with := func(r Reduction) Job { return Job{N: 2, Count: 10, Reductions: []Reduction{r}} }
	generator := func(f func(k *kernel.Builder) kernel.Value) Job {
		return Job{Generator: &Generator{"g", func(k *kernel.Builder) map[string]kernel.Value { return map[string]kernel.Value{"B": f(k)} }}}
	}
	for want, job := range map[string]Job{
		"needs an order":                   {},
		"from 1 to 128, not 129":           {N: 129},
		`unknown structure "banded"`:       {N: 2, Structure: "banded"},
		`"gauss" is no finite number`:      {N: 2, Entries: "gauss"},
		`"inf" is no finite number`:        {N: 2, Entries: "0,inf"},
		"the set has 1.0 twice":            {N: 2, Entries: "1,1.0"},
		"can have 256 members":             {N: 2, Entries: strings.Repeat("1,", 300)},
		"too large for f32":                {N: 2, Entries: "0,1e39", Float32: true},
		"takes two numbers or none":        {N: 2, Entries: "normal:1"},
		"positive spread":                  {N: 2, Entries: "uniform:1:1"},
		"needs a real member":              {N: 2, Entries: "i,-i", Structure: Hermitian},
		"must be a set":                    {N: 2, All: true},
		"not both":                         {N: 2, Entries: "0,1", All: true, Count: 5},
		"has 1.84e+19 matrices":            {N: 8, Entries: "0,1", All: true},
		"count cannot be -1":               {N: 2, Count: -1},
		"takes no count":                   {Matrix: "1", Count: 5},
		`"A" cannot be the name`:           {N: 2, Grid: []Axis{{"A", 0, 1, 2}}},
		"k is given twice":                 {N: 2, Grid: []Axis{{"k", 0, 1, 2}}, Random: []Parameter{{"k", "normal"}}},
		"must be finite":                   {N: 2, Grid: []Axis{{"k", 0, math.NaN(), 2}}},
		"from 0 to 1 in 1 points":          {N: 2, Grid: []Axis{{"k", 0, 1, 1}}},
		"matrix: column 4: unknown name":   {Matrix: "1, k"},
		"is 1×3, but its order should":     {N: 2, Matrix: "1, 2, 3"},
		"1×2 cannot be symmetric":          {Matrix: "1, 2", Structure: Symmetric},
		"needs a name and a function":      {Generator: &Generator{}},
		"no value named A":                 generator(func(k *kernel.Builder) kernel.Value { return k.Const(1) }),
		"cannot use batches":               generator(func(k *kernel.Builder) kernel.Value { return k.Param("p") }),
		"errors_test.go:":                  generator(func(k *kernel.Builder) kernel.Value { return kernel.Inv(k.Zeros(2, 3)) }),
		`unknown reduction "median"`:       with(Reduction{Kind: "median", Expr: "A"}),
		"is complex: use real":             with(Reduction{Kind: Max, Expr: "eigvals(A)"}),
		"must be a scalar: use any or all": with(Reduction{Kind: CountIf, Expr: "A > 0"}),
		"a map needs a grid":               with(Reduction{Kind: Map, Expr: "det(A)"}),
		"only hist and density":            with(Reduction{Kind: Mean, Expr: "A", Bins: []int{5}}),
		"from 1 to 0 is empty":             with(Reduction{Kind: Hist, Expr: "A", Range: []float64{1, 0}}),
		"too narrow for f64":               with(Reduction{Kind: Hist, Expr: "A", Range: []float64{1, 1 + 1e-15}}),
		"a range has two ends":             with(Reduction{Kind: Hist, Expr: "A", Range: []float64{0, 1, 0, 1}}),
		"can have 4194304 cells":           with(Reduction{Kind: Density, Expr: "A", Bins: []int{3000}}),
		"can be kept, not 200000":          with(Reduction{Kind: Keep, Expr: "1", First: 200_000}),
		"would not fit 64 bits":            {N: 2, Count: MaxCount, Reductions: reductions("hist A")},
		"can have 33554432 values":         {Matrix: "t", Grid: []Axis{{"t", 0, 1, 1e9}}, Reductions: reductions("map t")},
		"15 reductions of the kinds":       {N: 2, Reductions: slices.Repeat(reductions("min A"), 16)},
		"can have 32 reductions":           {N: 2, Reductions: slices.Repeat(reductions("mean A"), 33)},
	} {
		_, err := New(job)
		wantError(t, err, want)
	}
}

func TestMostReductions(t *testing.T) {
	job := Job{N: 2, Count: 50, Reductions: slices.Concat(slices.Repeat(reductions("min det(A)"), MaxSelections),
		slices.Repeat(reductions("count-if det(A) > 0"), MaxReductions-MaxSelections))}
	wantSame(t, "the report", run(t, job, on(devices["simulated"])), run(t, job, Options{}))
}

func TestBadRuns(t *testing.T) {
	job, lost := Job{N: 2, Count: 10, Reductions: reductions("mean A")}, errors.New("the GPU fell off the bus")
	s := must(New(job))
	for want, o := range map[string]Options{
		"no shard 2/2":                   {Shard: 2, Shards: 2},
		"from 1 to 100000 shards":        {Shards: -1},
		"the device is nil":              on(nil, new(manymat.Device)),
		"on cuda:0: work failed on cuda": on(simulated(simulator.Config{OnRun: func() error { return lost }})),
	} {
		_, err := s.Run(t.Context(), o)
		wantError(t, err, want)
	}
	for want, s := range map[string]*Sweep{
		"did not come from New": {}, "needs a reduction": must(New(Job{N: 2, Count: 1})), "needs a count": must(New(Job{N: 2, Reductions: job.Reductions})),
	} {
		_, err := s.Run(t.Context(), Options{})
		wantError(t, err, want)
	}
	_, err := s.Evaluate(t.Context(), 10, "A")
	wantError(t, err, "no matrix 10: the last is 9")
	_, err = s.Evaluate(t.Context(), 3, "chol(-eye(2))")
	wantSame(t, "the failure", errors.Is(err, Failure{3, manymat.NotPositiveDefinite, "chol"}), true)
}
