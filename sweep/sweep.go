// Package sweep computes statistics of more matrices than could be stored. Matrix number i is a pure function of
// the job and i, and is made, solved and reduced inside one kernel.
//
//	s, err := sweep.New(sweep.Job{
//		N: 4, Entries: "normal", Count: 1e12, Seed: 1,
//		Reductions: []sweep.Reduction{{Kind: sweep.Hist, Expr: "count(imag(eigvals(A)) == 0)"}},
//	})
//	report, err := s.Run(ctx, sweep.Options{State: "state"})
//
// Reductions are exact, so a report has the same bits whatever the devices, the shards and the interruptions.
// docs/sweeps.md describes the families and the formulas.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/formula"
	"github.com/manymat/manymat/internal/fuse"
)

// Sweep is a job that has been checked. It is safe for concurrent use.
type Sweep struct {
	job  Job
	real array.DType
	// Each point of the grid has perPoint matrices. That is 0 if a random family has no count.
	points, perPoint int64
	entries          *distribution
	random           []*distribution
	// shapes has that of each reduction's value, and elements is the size of A.
	shapes   []shape
	elements int
}

// shape describes the value of a formula.
type shape struct {
	elements int
	whole    bool
}

// New checks a job and its formulas. It compiles nothing.
func New(job Job) (*Sweep, error) {
	s := &Sweep{job: job.withDefaults(), real: job.precision()}
	for _, check := range []func() error{s.checkFamily, s.checkParameters, s.checkCount, s.checkFormulas, s.checkReductions} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Count returns the number of matrices.
func (s *Sweep) Count() int64 { return s.points * s.perPoint }

func (s *Sweep) checkFamily() (err error) {
	j := &s.job
	switch _, known := structures[j.Structure]; {
	case j.N < 0 || j.N > MaxOrder:
		return fmt.Errorf("the order must be from 1 to %d, not %d", MaxOrder, j.N)
	case !known:
		return fmt.Errorf("unknown structure %q: choose from %s", j.Structure, names(structures))
	case j.Generator != nil && (j.Generator.Name == "" || j.Generator.Func == nil):
		return errors.New("a generator needs a name and a function")
	case j.Entries == "" && j.All:
		return errors.New("to go through all matrices, the entries must be a set, such as 0,1")
	case j.Entries == "":
		return nil
	case j.N == 0:
		return errors.New("the family needs an order n, or a formula for its matrix")
	}
	if s.entries, err = parseDistribution(j.Entries); err != nil {
		return fmt.Errorf("entries: %w", err)
	}
	if j.All && s.entries.set == nil {
		return fmt.Errorf("to go through all matrices, the entries must be a set, such as 0,1, and not %s", j.Entries)
	}
	if j.Structure == Hermitian && s.entries.set != nil && len(s.entries.reals()) == 0 {
		return errors.New("entries: the diagonal of a Hermitian matrix needs a real member of the set")
	}
	return nil
}

func (s *Sweep) checkParameters() error {
	names := s.job.parameters()
	if len(names) > MaxParameters {
		return fmt.Errorf("a job can have %d parameters, not %d", MaxParameters, len(names))
	}
	for i, name := range names {
		if !formula.IsName(name) || name == "A" || name == "X" {
			return fmt.Errorf("%q cannot be the name of a parameter", name)
		} else if slices.Contains(names[:i], name) {
			return fmt.Errorf("the parameter %s is given twice", name)
		}
	}
	for _, a := range s.job.Grid {
		switch span := a.Stop - a.Start; {
		case math.IsNaN(span) || math.IsInf(span, 0):
			return fmt.Errorf("the ends of the grid for %s, and their distance, must be finite", a.Name)
		case a.Count < 1 || a.Count == 1 && span != 0:
			return fmt.Errorf("the grid for %s cannot go from %v to %v in %d points", a.Name, a.Start, a.Stop, a.Count)
		case s.job.Float32 && a.Count > 1<<24:
			return fmt.Errorf("f32 cannot tell apart the %d points of the grid for %s", a.Count, a.Name)
		}
	}
	for _, p := range s.job.Random {
		d, err := parseDistribution(p.Distribution)
		if err != nil {
			return fmt.Errorf("parameter %s: %w", p.Name, err)
		}
		s.random = append(s.random, d)
	}
	return nil
}

func (s *Sweep) checkCount() error {
	j, points, perPoint := &s.job, big.NewInt(1), big.NewInt(s.job.Count)
	for _, a := range j.Grid {
		points.Mul(points, big.NewInt(a.Count))
	}
	switch isRandom := s.entries != nil || len(j.Random) > 0 || j.Generator != nil; {
	case j.Count < 0:
		return fmt.Errorf("the count cannot be %d", j.Count)
	case j.All && j.Count != 0:
		return errors.New("a job goes through all matrices or has a count, not both")
	case j.All:
		perPoint.SetInt64(1)
		for _, radix := range s.radices() {
			perPoint.Mul(perPoint, big.NewInt(int64(radix)))
		}
	case !isRandom && j.Count > 1:
		return errors.New("nothing in the family is random, so it takes no count")
	case j.Count == 0 && (!isRandom || len(j.Grid) > 0):
		perPoint.SetInt64(1)
	}
	if total := new(big.Int).Mul(points, perPoint); total.Cmp(big.NewInt(MaxCount)) > 0 {
		return fmt.Errorf("the family has %.3g matrices, and the most is %.3g", new(big.Float).SetInt(total), float64(MaxCount))
	}
	s.points, s.perPoint = points.Int64(), perPoint.Int64()
	return nil
}

func (s *Sweep) checkFormulas() error {
	if len(s.job.Reductions) > MaxReductions {
		return fmt.Errorf("a job can have %d reductions, not %d", MaxReductions, len(s.job.Reductions))
	}
	_, err := s.recordSurvey(func(_ *fuse.Survey, a formula.Value, values []formula.Value) {
		s.elements = a.Rows * a.Cols
		for _, x := range values {
			s.shapes = append(s.shapes, shape{x.Rows * x.Cols, x.Whole})
		}
	})
	return err
}

// recordSurvey records the family and the values to reduce, and leaves the rest to finish.
func (s *Sweep) recordSurvey(finish func(survey *fuse.Survey, a formula.Value, values []formula.Value)) (*fuse.Survey, error) {
	var wrong error
	survey, err := fuse.RecordSurvey(s.real, func(survey *fuse.Survey) {
		var scope *formula.Scope
		if scope, wrong = s.family(survey.Graph); wrong != nil {
			return
		}
		values := make([]formula.Value, len(s.job.Reductions))
		for i, r := range s.job.Reductions {
			if values[i], wrong = r.value(scope); wrong != nil {
				return
			}
		}
		a, _ := scope.Lookup("A")
		wrong = fuse.Check(func() { finish(survey, a, values) })
	})
	return survey, errors.Join(wrong, err)
}

// Evaluate returns the value of a formula for one matrix, computed on the CPU: "A" gives the matrix itself. If a
// dense operation fails, the error is a [Failure].
func (s *Sweep) Evaluate(ctx context.Context, index int64, expr string) (Matrix, error) {
	count := s.Count()
	if count == 0 {
		count = MaxCount
	}
	if index < 0 || index >= count {
		return Matrix{}, fmt.Errorf("there is no matrix %d: the last is %d", index, count-1)
	}
	p, err := s.newProbe(expr)
	if err != nil {
		return Matrix{}, err
	}
	return p.at(ctx, index)
}
