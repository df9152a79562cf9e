package sweep

import (
	"errors"
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/internal/fuse"
)

// This file has the kernel's side of the reductions, and tally.go the host's.

// kinds says what each kind of reduction takes.
var kinds = map[Kind]struct {
	// collapse, unless empty, is the function that makes a scalar of any value.
	collapse string
	// advice, unless empty, says that the value must be a scalar, and how to make it one.
	advice string
	// axes is the number that it has bins on.
	axes int
	// selects says that the kernel has a parameter, by which it reports only the matrices that may be chosen.
	selects bool
}{
	Mean:    {collapse: "mean"},
	Min:     {collapse: "min", selects: true},
	Max:     {collapse: "max", selects: true},
	CountIf: {advice: "any or all"},
	Keep:    {advice: "any or all", selects: true},
	Hist:    {axes: 1},
	Density: {axes: 2},
	Map:     {advice: "an index, min, max or sum"},
}

func (r Reduction) errorf(format string, args ...any) error {
	return fmt.Errorf("%s %s: %w", r.Kind, r.Expr, fmt.Errorf(format, args...))
}

// value records what is to be reduced.
func (r Reduction) value(scope *formula.Scope) (formula.Value, error) {
	kind, known := kinds[r.Kind]
	if !known {
		return formula.Value{}, fmt.Errorf("unknown reduction %q: choose from %s", r.Kind, names(kinds))
	}
	x, err := scope.Evaluate(r.Expr)
	switch {
	case err != nil:
		return x, fmt.Errorf("%s: %w", r.Kind, err)
	case x.Complex && r.Kind != Density:
		return x, r.errorf("the value is complex: use real, imag or abs")
	case !x.IsScalar() && kind.advice != "":
		return x, r.errorf("the value is %d×%d, and must be a scalar: use %s", x.Rows, x.Cols, kind.advice)
	case !x.IsScalar() && kind.collapse != "":
		return scope.Apply(kind.collapse, x)
	}
	return x, nil
}

func (s *Sweep) checkReductions() error {
	var selections, mapped int64
	for i, r := range s.job.Reductions {
		if err := s.checkBins(r); err != nil {
			return r.errorf("%w", err)
		}
		switch most := min(MaxKept, MaxKeptElements/s.elements); {
		case r.Kind != Keep && r.First != 0:
			return r.errorf("only keep takes a number of first matches")
		case r.First < 0 || r.First > most:
			return r.errorf("from 1 to %d matrices of this size can be kept, not %d", most, r.First)
		case s.Count() > math.MaxInt64/int64(s.shapes[i].elements):
			return r.errorf("its counts would not fit 64 bits")
		case r.Kind == Map && (len(s.job.Grid) == 0 || s.perPoint != 1):
			return r.errorf("a map needs a grid, with one matrix for each point")
		case r.Kind == Map:
			if mapped += s.points; mapped > MaxMapped {
				return r.errorf("the maps of a job can have %d values, not %d", MaxMapped, mapped)
			}
		case kinds[r.Kind].selects:
			if selections++; selections > MaxSelections {
				return fmt.Errorf("a job can have %d reductions of the kinds min, max and keep", MaxSelections)
			}
		}
	}
	return nil
}

func (s *Sweep) checkRunnable() error {
	switch {
	case s == nil || s.points == 0:
		return errors.New("the sweep is nil or did not come from New")
	case len(s.job.Reductions) == 0:
		return fmt.Errorf("the job needs a reduction: %s", names(kinds))
	case s.perPoint == 0:
		return errors.New("a random family needs a count")
	}
	return nil
}

// reducer records the reductions. The tables, the parameters and the values of a note all come in the same order:
// first that for failures, and then those of each reduction that has any.
type reducer struct {
	*fuse.Survey
	// sound is 1 for a matrix that has not failed, and 0 otherwise.
	sound *fuse.Node
	note  []*fuse.Node
}

// survey returns the kernel of the job.
func (s *Sweep) survey(bins []binning) (*fuse.Survey, error) {
	return s.recordSurvey(func(survey *fuse.Survey, _ formula.Value, values []formula.Value) {
		r := &reducer{Survey: survey}
		failure := r.failure(s.job.Reductions, values)
		r.sound = fuse.Map(fuse.Not, failure)
		failed := fuse.Map(fuse.Not, r.sound)
		r.count(failed)
		r.report(failure, fuse.Map(fuse.And, failed, r.Param("failures")))
		for i, reduction := range s.job.Reductions {
			r.reduce(reduction.Kind, bins[i], values[i].Node, fmt.Sprint(i))
		}
		r.Note(r.note...)
	})
}

// failure returns what Catch does, or else −1−i if value i is the first that its reduction cannot take.
func (r *reducer) failure(reductions []Reduction, values []formula.Value) *fuse.Node {
	failure := r.Catch()
	for i, x := range values {
		usable := fuse.ReduceAll(fuse.Min, fuse.Map(fuse.Equal, x.Node, x.Node))
		if reductions[i].Kind == Mean {
			usable = fuse.Map(fuse.Less, fuse.Map(fuse.Abs, x.Node), r.Constant(math.Inf(1)))
		}
		failure = fuse.Choose(fuse.Map(fuse.Or, failure, usable), failure, r.Constant(float64(-1-i)))
	}
	return failure
}

func (r *reducer) count(condition *fuse.Node) { r.NewTable(1).Add(r.Constant(0), condition) }

// report adds a value to the note.
func (r *reducer) report(x, wanted *fuse.Node) {
	r.note = append(r.note, fuse.Choose(wanted, x, r.Constant(math.NaN())))
}

func (r *reducer) reduce(kind Kind, bins binning, x *fuse.Node, param string) {
	// beats holds also if the best so far is NaN, which stands for none.
	beats := func(low, high *fuse.Node) *fuse.Node {
		return fuse.Map(fuse.And, r.sound, fuse.Map(fuse.Not, fuse.Map(fuse.AtMost, high, low)))
	}
	switch kind {
	case Mean:
		r.AddMoments(fuse.Choose(r.sound, x, r.Constant(0)))
	case Min:
		r.report(x, beats(x, r.Param(param)))
	case Max:
		r.report(x, beats(r.Param(param), x))
	case CountIf:
		r.count(fuse.Map(fuse.And, r.sound, x))
	case Keep:
		matches := fuse.Map(fuse.And, r.sound, x)
		r.count(matches)
		r.report(x, fuse.Map(fuse.And, matches, r.Param(param)))
	case Hist:
		r.NewTable(bins.slots()).Add(fuse.Map(fuse.Add, bins.Axes[0].Of(x), r.Constant(1)), r.sound)
	case Density:
		r.NewTable(bins.slots()).Add(r.cell(bins, x), r.sound)
	case Map:
		r.report(x, r.sound)
	}
}

// cell returns the counter of a density for each element.
func (r *reducer) cell(bins binning, z *fuse.Node) *fuse.Node {
	cell, inside := r.Constant(0), r.Constant(1)
	for i, part := range []*fuse.Function{fuse.Real, fuse.Imag} {
		bin, count := bins.Axes[i].Of(fuse.Map(part, z)), r.Constant(float64(bins.Axes[i].Count))
		cell = fuse.Map(fuse.Add, fuse.Map(fuse.Mul, cell, count), bin)
		inside = fuse.Map(fuse.And, inside, fuse.Map(fuse.And, fuse.Map(fuse.AtMost, r.Constant(0), bin), fuse.Map(fuse.Less, bin, count)))
	}
	return fuse.Choose(inside, cell, r.Constant(float64(bins.slots()-1)))
}
