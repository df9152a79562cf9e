package sweep

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/fuse"
)

// summary is all that is known of some matrices. The order in which it learns of them changes nothing.
// A shard's file holds it, under these names.
type summary struct {
	Failed   int64
	Failures []Failure
	Tallies  []tally
}

// tally is the part for one reduction.
type tally struct {
	// Sums has, for a Mean, that of the values and that of their squares.
	Sums     []*big.Float
	Counts   []int64
	Examples []Example
	// Values has one for each matrix of the shard, for a Map.
	Values []float64
}

// newSummary returns an empty one, whose maps have the given length.
func newSummary(reductions []Reduction, bins []binning, mapped int64) summary {
	s := summary{Tallies: make([]tally, len(reductions))}
	for i, r := range reductions {
		switch t := &s.Tallies[i]; r.Kind {
		case Mean:
			t.Sums = []*big.Float{new(big.Float).SetPrec(fuse.ExactBits), new(big.Float).SetPrec(fuse.ExactBits)}
		case CountIf, Keep:
			t.Counts = []int64{0}
		case Hist, Density:
			t.Counts = make([]int64, bins[i].slots())
		case Map:
			t.Values = slices.Repeat([]float64{math.NaN()}, int(mapped))
		}
	}
	return s
}

// params returns those of the kernel for later matrices than any so far, which lose all ties.
func (s *summary) params(reductions []Reduction, into []float64) []float64 {
	into = append(into, float64(MaxFailures-len(s.Failures)))
	for i, r := range reductions {
		switch examples := s.Tallies[i].Examples; {
		case r.Kind == Keep:
			into = append(into, float64(r.First-len(examples)))
		case kinds[r.Kind].selects && len(examples) == 0:
			into = append(into, math.NaN())
		case kinds[r.Kind].selects:
			into = append(into, examples[0].Value)
		}
	}
	return into
}

// addTables takes in the counters of a kernel.
func (s *summary) addTables(real array.DType, tables [][]int64) {
	s.Failed, tables = s.Failed+tables[0][0], tables[1:]
	for _, t := range s.Tallies {
		for _, sum := range t.Sums {
			sum.Add(sum, fuse.ExactSum(real, tables[0]))
			tables = tables[1:]
		}
		if t.Counts != nil {
			addCounts(t.Counts, tables[0])
			tables = tables[1:]
		}
	}
}

func addCounts(to, more []int64) {
	for i, count := range more {
		to[i] += count
	}
}

// addNotes takes in the notes of a kernel. The maps start at matrix first.
func (s *summary) addNotes(reductions []Reduction, survey *fuse.Survey, first int64, notes []fuse.Note) {
	for _, note := range notes {
		if caught := note.Values[0]; caught < 0 {
			s.addFailure(Failure{note.Index, manymat.NonFinite, reductions[int(-1-caught)].Expr})
		} else if caught > 0 {
			code, operation := survey.Cause(caught)
			s.addFailure(Failure{note.Index, manymat.Status(code), operation})
		}
	}
	column := 0
	for i, r := range reductions {
		if r.Kind != Map && !kinds[r.Kind].selects {
			continue
		}
		column++
		t := &s.Tallies[i]
		for _, note := range notes {
			if x := note.Values[column] + 0; r.Kind == Map && !math.IsNaN(x) {
				t.Values[note.Index-first] = x
			} else if !math.IsNaN(x) {
				t.Examples = append(t.Examples, Example{Index: note.Index, Value: x})
				t.thin(r, spare)
			}
		}
		t.thin(r, 1)
	}
	s.thinFailures(1)
}

// spare is how many times too long a list may grow before it is thinned, which spares sorting.
const spare = 2

func (s *summary) addFailure(f Failure) {
	s.Failures = append(s.Failures, f)
	s.thinFailures(spare)
}

func byIndex(f, g Failure) int { return cmp.Compare(f.Index, g.Index) }

func (s *summary) thinFailures(times int) {
	s.Failures = firstOf(s.Failures, MaxFailures, times, byIndex)
}

func (t *tally) thin(r Reduction, times int) {
	sign := map[Kind]int{Min: 1, Max: -1}[r.Kind]
	t.Examples = firstOf(t.Examples, max(r.First, 1), times, func(e, f Example) int {
		return cmp.Or(sign*cmp.Compare(e.Value, f.Value), cmp.Compare(e.Index, f.Index))
	})
}

// firstOf keeps the first count of a list that is more than some times as long.
func firstOf[T any](list []T, count, times int, compare func(a, b T) int) []T {
	if len(list) <= times*count {
		return list
	}
	slices.SortFunc(list, compare)
	return list[:count]
}

// add takes in the summary of other matrices, whose maps start at the given place in its own.
func (s *summary) add(reductions []Reduction, other summary, offset int64) {
	s.Failed, s.Failures = s.Failed+other.Failed, append(s.Failures, other.Failures...)
	s.thinFailures(1)
	for i, more := range other.Tallies {
		t := &s.Tallies[i]
		for k, sum := range t.Sums {
			sum.Add(sum, more.Sums[k])
		}
		addCounts(t.Counts, more.Counts)
		t.Examples = append(t.Examples, more.Examples...)
		if t.thin(reductions[i], 1); t.Values != nil {
			copy(t.Values[offset:], more.Values)
		}
	}
}
