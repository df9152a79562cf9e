package show

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/sweep"
)

// Sweep presents the report of a sweep: as text, as JSON, as arrays and as a picture.
type Sweep struct{ *sweep.Report }

// mostLines is the most bins or matches that are printed.
const mostLines = 200

// Print writes the report as text.
func (s Sweep) Print(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "matrices: %d\nfailed: %d\n", s.Count, s.Failed)
	for _, r := range s.Results {
		fmt.Fprintf(&text, "\n%s %s", r.Kind, r.Expr)
		switch r.Kind {
		case sweep.Mean:
			fmt.Fprintf(&text, ": %.15g ± %.2g\n", r.Value, r.StdErr)
		case sweep.Min, sweep.Max:
			fmt.Fprintf(&text, ": %s\n", s.real(r.Value))
		case sweep.CountIf, sweep.Keep:
			fmt.Fprintf(&text, ": %d, or %.10g of all\n", r.Matches, float64(r.Matches)/float64(max(s.Count-s.Failed, 1)))
		case sweep.Hist:
			s.writeHistogram(&text, r)
		case sweep.Density:
			fmt.Fprintf(&text, ": %d values in %d×%d bins, and %d outside\n", total(r.Counts), len(r.Edges[0])-1, len(r.Edges[1])-1, r.Outside)
			for i, part := range []string{"real", "imaginary"} {
				fmt.Fprintf(&text, "  %s parts from %s to %s\n", part, s.real(r.Edges[i][0]), s.real(r.Edges[i][len(r.Edges[i])-1]))
			}
		case sweep.Map:
			low, high := extent(r.Values)
			fmt.Fprintf(&text, ": values from %s to %s on a grid of %v\n", s.real(low), s.real(high), gridShape(r))
		}
		for _, e := range r.Examples[:min(len(r.Examples), mostLines)] {
			fmt.Fprintf(&text, "matrix %d", e.Index)
			for _, name := range slices.Sorted(maps.Keys(e.Parameters)) {
				z := e.Parameters[name]
				fmt.Fprintf(&text, ", %s = %s", name, new(Printer).number(z, dtypeOf(s.Job, imag(z) != 0)))
			}
			text.WriteString(":\n")
			writeMatrix(&text, s.Job, e.Matrix)
		}
		writeRest(&text, len(r.Examples))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeRest(text *strings.Builder, count int) {
	if count > mostLines {
		fmt.Fprintf(text, "  ... and %d more, which --json and -o give\n", count-mostLines)
	}
}

func dtypeOf(job sweep.Job, isComplex bool) array.DType {
	t := array.F64
	if job.Float32 {
		t = array.F32
	}
	if isComplex {
		return t.Complex()
	}
	return t
}

func (s Sweep) real(x float64) string {
	return new(Printer).number(complex(x, 0), dtypeOf(s.Job, false))
}

func writeMatrix(text *strings.Builder, job sweep.Job, m sweep.Matrix) {
	rows := make([][]string, m.Rows)
	for i, z := range m.Data {
		rows[i/m.Cols] = append(rows[i/m.Cols], new(Printer).number(z, dtypeOf(job, m.Complex)))
	}
	writeTable(text, rows)
}

func (s Sweep) writeHistogram(text *strings.Builder, r sweep.Result) {
	all := total(r.Counts) + r.Outside
	fmt.Fprintf(text, ": %d values", all)
	if r.Outside > 0 {
		fmt.Fprintf(text, ", of which %d lie below the bins and %d above", r.Below, r.Outside-r.Below)
	}
	text.WriteByte('\n')
	rows := [][]string{{"value", "count", "share"}}
	if r.Edges != nil {
		rows[0] = []string{"from", "to", "count", "share"}
	}
	for i, count := range r.Counts[:min(len(r.Counts), mostLines)] {
		var row []string
		if r.Edges == nil {
			row = []string{fmt.Sprintf("%.0f", r.Values[i])}
		} else {
			row = []string{s.real(r.Edges[0][i]), s.real(r.Edges[0][i+1])}
		}
		rows = append(rows, append(row, fmt.Sprint(count), fmt.Sprintf("%.8g", float64(count)/float64(max(all, 1)))))
	}
	writeTable(text, rows)
	writeRest(text, len(r.Counts))
}

func total(counts []int64) (sum int64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// extent returns the least and the greatest of the values that are not NaN, or else NaN.
func extent(values []float64) (low, high float64) {
	low, high = math.NaN(), math.NaN()
	for _, x := range values {
		if x < low || math.IsNaN(low) {
			low = x
		}
		if x > high || math.IsNaN(high) {
			high = x
		}
	}
	return low, high
}

// Inspection has the values of some formulas for one matrix of a sweep.
type Inspection struct {
	Job    sweep.Job
	Index  int64
	Values []Evaluation
}

// Evaluation is the value of a formula, unless that failed.
type Evaluation struct {
	Expr    string
	Value   sweep.Matrix
	Failure *sweep.Failure
}

// Print writes the values as text.
func (in Inspection) Print(w io.Writer) error {
	var text strings.Builder
	for _, e := range in.Values {
		switch {
		case e.Failure != nil:
			fmt.Fprintf(&text, "%s failed in %s: %v\n", e.Expr, e.Failure.Op, e.Failure.Status)
		case len(e.Value.Data) == 1:
			fmt.Fprintf(&text, "%s = %s\n", e.Expr, new(Printer).number(e.Value.Data[0], dtypeOf(in.Job, e.Value.Complex)))
		default:
			fmt.Fprintf(&text, "%s =\n", e.Expr)
			writeMatrix(&text, in.Job, e.Value)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
