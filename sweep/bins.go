package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/manymat/manymat/internal/fuse"
)

// Bins are chosen before a job is cut into shards, from the job alone. Each product here is converted, so that no
// processor fuses it with a sum and chooses others.

// binning has the bins of a Hist or a Density, and is empty for the other kinds.
type binning struct {
	Axes []fuse.Bins `json:"axes,omitzero"`
	// Whole says that each bin has one whole number, in its middle.
	Whole bool `json:"whole,omitzero"`
}

// slots returns the number of counters. A Hist has one before its bins and one after, and a Density one after.
func (b binning) slots() int {
	if len(b.Axes) == 1 {
		return b.Axes[0].Count + 2
	}
	return b.Axes[0].Count*b.Axes[1].Count + 1
}

// axes returns the bins that the reduction asks for. They have no range unless it gives one.
func (r Reduction) axes() []fuse.Bins {
	axes := make([]fuse.Bins, kinds[r.Kind].axes)
	for i := range axes {
		if axes[i].Count = map[Kind]int{Hist: 100, Density: 512}[r.Kind]; r.Bins != nil {
			axes[i].Count = r.Bins[i%len(r.Bins)]
		}
		if r.Range != nil {
			axes[i].Low, axes[i].High = r.Range[2*i%len(r.Range)], r.Range[(2*i+1)%len(r.Range)]
		}
	}
	return axes
}

func (s *Sweep) checkBins(r Reduction) error {
	switch axes := kinds[r.Kind].axes; {
	case axes == 0 && (r.Range != nil || r.Bins != nil):
		return errors.New("only hist and density take a range and bins")
	case len(r.Range)%2 != 0 || len(r.Range) > 2*axes:
		return errors.New("a range has two ends, and a density can have one for each axis")
	case len(r.Bins) > axes:
		return errors.New("there are more numbers of bins than axes")
	}
	cells := 1
	for _, axis := range r.axes() {
		if axis.Count < 1 || axis.Count > MaxBins {
			return fmt.Errorf("an axis can have from 1 to %d bins, not %d", MaxBins, axis.Count)
		}
		if cells *= axis.Count; cells > MaxCells {
			return fmt.Errorf("a density can have %d cells, not %d", MaxCells, cells)
		}
		if err := axis.Check(s.real); err != nil && r.Range != nil {
			return err
		}
	}
	return nil
}

// chooseBins returns those of each reduction.
func (s *Sweep) chooseBins(ctx context.Context) (all []binning, err error) {
	all = make([]binning, len(s.job.Reductions))
	for i, r := range s.job.Reductions {
		if kinds[r.Kind].axes > 0 {
			if all[i], err = s.binsOf(ctx, r, s.shapes[i]); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (s *Sweep) binsOf(ctx context.Context, r Reduction, value shape) (binning, error) {
	axes, whole := r.axes(), r.Kind == Hist && value.whole && r.Bins == nil
	if r.Range != nil {
		if unit, ok := s.unitBins(math.Ceil(r.Range[0]), math.Floor(r.Range[1])); ok && whole {
			return unit, nil
		}
		return binning{Axes: axes}, nil
	}
	const sampleElements, least, most = 1 << 18, 64, 1 << 14
	sample, err := s.sample(ctx, r.Expr, min(max(sampleElements/max(s.elements, value.elements), least), most))
	if err != nil {
		return binning{}, err
	}
	parts := [][]float64{sorted(sample, func(z complex128) float64 { return real(z) }), sorted(sample, func(z complex128) float64 { return imag(z) })}
	if low, high := parts[0][0], parts[0][len(parts[0])-1]; whole {
		// Empty bins cost little and are not reported, so there is room for far rarer values than the sample has.
		margin := max(float64(4*(high-low)), 2000)
		if unit, ok := s.unitBins(low-margin, high+margin); ok {
			return unit, nil
		}
	}
	var span float64
	for i := range axes {
		axes[i].Low, axes[i].High = bulk(parts[i])
		span = max(span, axes[i].High-axes[i].Low)
	}
	if r.Kind == Hist { // Its tails are read from the counts, where a picture would lose detail.
		span = float64(1.25 * span)
	}
	for i := range axes {
		if axes[i], err = s.widened(axes[i], span, r.Kind == Hist && parts[i][0] >= 0); err != nil {
			return binning{}, r.errorf("give a range, since none can be chosen: %w", err)
		}
	}
	return binning{Axes: axes}, nil
}

// unitBins returns a bin for each whole number from low to high, if that is possible.
func (s *Sweep) unitBins(low, high float64) (_ binning, ok bool) {
	axis := fuse.Bins{Low: low - 0.5, High: high + 0.5, Count: int(min(high-low, MaxBins)) + 1}
	return binning{[]fuse.Bins{axis}, true}, axis.Count <= MaxBins && axis.Check(s.real) == nil
}

// sorted returns the finite parts of a sample in order, or a zero if there are none.
func sorted(sample []complex128, part func(complex128) float64) (xs []float64) {
	for _, z := range sample {
		if x := part(z); math.Abs(x) <= math.MaxFloat64 {
			xs = append(xs, x)
		}
	}
	if slices.Sort(xs); xs == nil {
		return []float64{0}
	}
	return xs
}

// bulk returns the ends of a sorted sample, less its tails if they are so long that they would squeeze the rest.
func bulk(xs []float64) (low, high float64) {
	tail, last := len(xs)/100, len(xs)-1
	if core := xs[last-tail] - xs[tail]; core > 0 && xs[last]-xs[0] > 8*core {
		return xs[tail], xs[last-tail]
	}
	return xs[0], xs[last]
}

// widened returns bins about the same middle that cover the span with a margin, and end at round numbers.
func (s *Sweep) widened(b fuse.Bins, span float64, fromZero bool) (_ fuse.Bins, err error) {
	middle := b.Low/2 + b.High/2
	if span == 0 {
		span = max(math.Abs(middle), 1)
	}
	for reach := float64(0.6 * span); reach <= math.MaxFloat64; reach *= 2 {
		_, digits, _ := strings.Cut(strconv.FormatFloat(reach, 'e', 0, 64), "e")
		power, _ := strconv.Atoi(digits)
		round := func(x float64, to func(float64) float64) float64 {
			rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", to(x/math.Pow10(power-1)), power-1), 64)
			return rounded + 0
		}
		if b.Low, b.High = round(middle-reach, math.Floor), round(middle+reach, math.Ceil); fromZero {
			b.Low = max(b.Low, 0)
		}
		if b.Check(s.real) == nil {
			return b, nil
		}
	}
	return b, errors.New("the values are too large")
}
