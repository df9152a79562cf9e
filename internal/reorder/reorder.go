// Package reorder finds the cheapest way to solve with a sparse pattern: as a tridiagonal, a banded or a dense matrix.
package reorder

import (
	"fmt"
	"math"
	"slices"

	"github.com/manymat/manymat/internal/op"
)

// Entry says that a matrix's value number Value is added at a position.
type Entry struct{ Value, Row, Col int32 }

// Method is a solver.
type Method uint8

// The solvers.
const (
	Tridiagonal Method = iota
	Banded
	Dense
)

// Table describes a copy: row i of the result is the sum of the source's rows table[table[i]:table[i+1]].
type Table []int32

// The tables of an Analysis.
const (
	Matrix  = iota // from the values to the rows of a dense matrix, or of bandsolve's ab
	Forward        // from the user's order of unknowns to the solver's, if they differ
	Back           // the reverse
)

// Analysis is a pattern with its solver.
type Analysis struct {
	N, Values    int
	Method       Method
	Lower, Upper int // the bandwidths, in the solver's order
	Reordered    bool
	Tables       [3]Table
}

// Slots returns the elements that the solver stores for a matrix.
func (a *Analysis) Slots() int {
	if a.Method == Dense {
		return a.N * a.N
	}
	return (a.Lower + a.Upper + 1) * a.N
}

// MaxDenseOrder is the largest order at which a pattern that stays wide is solved as a dense matrix. Its table then
// takes 64 MiB.
const MaxDenseOrder = 4096

// Analyze plans for matrices of order n that are given by that many values. The entries must lie inside.
func Analyze(n, values int, entries []Entry) (*Analysis, error) {
	a, place := &Analysis{N: n, Values: values}, identity(n)
	a.Lower, a.Upper = bandwidths(entries, place)
	if a.Lower+a.Upper > 1 && (a.Lower != 1 || a.Upper != 1) {
		other := reverseCuthillMcKee(n, entries)
		if lower, upper := bandwidths(entries, other); narrower(lower, upper, a.Lower, a.Upper) {
			a.Lower, a.Upper, a.Reordered, place = lower, upper, true, other
		}
	}
	switch widest := max(a.Lower, a.Upper); {
	case widest <= 1:
		a.Method, a.Lower, a.Upper = Tridiagonal, 1, 1
	case n <= MaxDenseOrder && widest > op.MaxBandwidth, n <= op.MaxOrder && denseCost(n) <= bandCost(a.Lower, a.Upper):
		a.Method = Dense
	case widest <= op.MaxBandwidth:
		a.Method = Banded
	default:
		return nil, fmt.Errorf("the pattern is too large and wide: its order is %d, above the %d of the dense solver, and the narrowest "+
			"ordering found has bandwidths %d and %d, above the %d of the banded solver", n, MaxDenseOrder, a.Lower, a.Upper, op.MaxBandwidth)
	}
	if size := a.Slots() + 1 + len(entries); size > op.MaxLength {
		return nil, fmt.Errorf("the pattern is too large: its band and its entries come to %d numbers, and the most is %d", size, op.MaxLength)
	}
	a.tabulate(entries, place)
	return a, nil
}

// bandCost and denseCost estimate the operations for one row. An exchange costs a band two selects for each update.
func bandCost(lower, upper int) int { return 3 * (lower + 1) * (lower + upper + 2) }

func denseCost(n int) int { return n*n/3 + 2*n }

// narrower reports whether the first band is cheaper than the second. One that no solver takes costs most.
func narrower(lower, upper, otherLower, otherUpper int) bool {
	cost := func(lower, upper int) int {
		if widest := max(lower, upper); widest > op.MaxBandwidth {
			return math.MaxInt32/2 + widest
		}
		return bandCost(lower, upper)
	}
	return cost(lower, upper) < cost(otherLower, otherUpper)
}

func identity(n int) []int32 {
	place := make([]int32, n)
	for i := range place {
		place[i] = int32(i)
	}
	return place
}

// bandwidths returns those of the matrix whose row and column i have moved to place[i].
func bandwidths(entries []Entry, place []int32) (lower, upper int) {
	for _, e := range entries {
		below := int(place[e.Row] - place[e.Col])
		lower, upper = max(lower, below), max(upper, -below)
	}
	return lower, upper
}

func (a *Analysis) tabulate(entries []Entry, place []int32) {
	n := int32(a.N)
	a.Tables[Matrix] = newTable(a.Slots(), len(entries), func(k int) (row, source int32) {
		e := entries[k]
		i, j := place[e.Row], place[e.Col]
		if a.Method != Dense {
			i += int32(a.Upper) - j
		}
		return i*n + j, e.Value
	})
	if !a.Reordered {
		return
	}
	a.Tables[Forward] = newTable(a.N, a.N, func(k int) (row, source int32) { return place[k], int32(k) })
	a.Tables[Back] = newTable(a.N, a.N, func(k int) (row, source int32) { return int32(k), place[k] })
}

// newTable sorts count terms by their rows, and keeps the order within each.
func newTable(rows, count int, term func(k int) (row, source int32)) Table {
	t := make(Table, rows+1+count)
	for k := range count {
		row, _ := term(k)
		t[row+1]++
	}
	t[0] = int32(rows + 1)
	for i := range rows {
		t[i+1] += t[i]
	}
	next := slices.Clone(t[:rows])
	for k := range count {
		row, source := term(k)
		t[next[row]] = source
		next[row]++
	}
	return t
}

func (t Table) row(i int32) []int32 { return t[t[i]:t[i+1]] }
