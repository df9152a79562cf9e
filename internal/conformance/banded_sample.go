package conformance

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// bandSample is a system with a known outcome. Entry (i, e) of its rows lies in column i + e − Lower.
type bandSample struct {
	name    string
	rows, b matrix
	want    status.Code
}

// column returns that of entry e of row i, and whether the matrix has it.
func (c bandCase) column(i, e int) (j int, inside bool) {
	j = i + e - c.Lower
	if c.Periodic {
		return (j + c.n) % c.n, true
	}
	return j, j >= 0 && j < c.n
}

func (c bandCase) sparse(rows matrix) verify.Sparse {
	a := verify.Sparse{N: c.n}
	for i := range c.n {
		for e, z := range rows.Row(i) {
			if j, inside := c.column(i, e); inside {
				a.Entries = append(a.Entries, verify.Entry{Row: i, Col: j, Value: z})
			}
		}
	}
	return a
}

// samples returns every kind of system that the case's shape allows.
func (c bandCase) samples(g *verify.Generator) (samples []bandSample) {
	n, width, limits := c.n, c.Lower+c.Upper+1, verify.LimitsOf(c.dtype)
	add := func(name string, rows matrix, want status.Code) *bandSample {
		rows = rows.Rounded(c.dtype)
		samples = append(samples, bandSample{name, rows, c.sparse(rows).Mul(g.Uniform(n, c.sides)).Rounded(c.dtype), want})
		return &samples[len(samples)-1]
	}
	// around has a unit in the entry of each row that lead names, and too little elsewhere to make it singular.
	around := func(lead func(i int) int) matrix {
		return g.Uniform(n, width).Map(func(i, e int, z complex128) complex128 {
			if e == c.Lower+lead(i) {
				return g.Unit()
			}
			return z / complex(float64(2*width), 0)
		})
	}
	dominant := func() matrix { return around(func(int) int { return 0 }) }
	change := func(m matrix, f func(i, j int, z complex128) complex128) matrix {
		return m.Map(func(i, e int, z complex128) complex128 {
			j, _ := c.column(i, e)
			return f(i, j, z)
		})
	}
	exps := make([]int, n+2*width)
	for i := range exps {
		exps[i] = g.IntN(limits.Digits/2) - limits.Digits/4
	}

	add("dominant", dominant(), status.Done)
	add("scaled rows", change(dominant(), func(i, _ int, z complex128) complex128 { return verify.Ldexp(z, exps[i]) }), status.Done)
	add("scaled columns", change(dominant(), func(_, j int, z complex128) complex128 { return verify.Ldexp(z, 4*exps[j+width]) }), status.Done)
	add("huge", dominant().Scaled(limits.MaxExp-4), status.Done)
	add("tiny", dominant().Scaled(limits.MinExp+limits.Digits), status.Done)
	if c.Lower == c.Upper || n < 10 { // A long and lopsided random band is as good as singular.
		add("indefinite", g.Normal(n, width), status.Done)
	}
	for first := 0; first < 2 && min(c.Lower, c.Upper) > 0; first++ {
		// Rows lead in pairs, so that every block on the diagonal that splits a pair is singular, or nearly.
		lead := func(i int) int {
			if step := 1 - 2*((i+first)%2); i+step >= 0 && i+step < n {
				return step
			}
			return 0
		}
		add("zero diagonal", around(lead).Map(func(i, e int, z complex128) complex128 {
			if e == c.Lower && lead(i) != 0 {
				return z * complex(float64(first)*limits.Eps(), 0)
			}
			return z
		}), status.Done)
	}
	toeplitz := func(row ...complex128) matrix { return verify.Build(n, 3, func(_, e int) complex128 { return row[e] }) }
	switch {
	case c.Periodic:
		add("cyclic shift", toeplitz(0, 0, 1), status.Done)
		add("oscillating", toeplitz(-1, 1.3, -1), status.Done)
	case c.Lower == 1 && c.Upper == 1:
		add("second difference", toeplitz(-1, 2.001, -1), status.Done)
		if n%3 != 2 {
			add("ones", toeplitz(1, 1, 1), status.Done)
		}
	}

	if !c.Periodic || n > 1 {
		at := g.IntN(n)
		add("zero row", change(dominant(), func(i, _ int, z complex128) complex128 { return zeroIf(i == at, z) }), status.Singular)
		add("zero column", change(dominant(), func(_, j int, z complex128) complex128 { return zeroIf(j == at, z) }), status.Singular)
	}
	add("NaN in the first row", dominant(), status.NonFinite).rows.Set(0, c.Lower+min(c.Upper, n-1), complex(math.NaN(), 0))
	add("infinity in the last row", dominant(), status.NonFinite).rows.Set(n-1, c.Lower-min(c.Lower, n-1), complex(math.Inf(1), 0))
	add("zero, with infinity in b", verify.New(n, width), status.NonFinite).b.Set(g.IntN(n), c.sides-1, complex(math.Inf(-1), 0))
	add("overflow", dominant().Scaled(-16), status.Overflow).b.Set(g.IntN(n), g.IntN(c.sides), verify.Ldexp(1, limits.MaxExp-8))
	return samples
}

func zeroIf(zero bool, z complex128) complex128 {
	if zero {
		return 0
	}
	return z
}

// inputs returns the sample as the operation takes it, with NaN wherever nothing may be read. The rows and
// columns of a sparse matrix have moved to their places.
func (c bandCase) inputs(s bandSample, places []int) []matrix {
	entry := func(i, e int) complex128 {
		if _, inside := c.column(i, e); !inside || i < 0 || i >= c.n {
			return complex(math.NaN(), 0)
		}
		return s.rows.At(i, e)
	}
	switch width := s.rows.Cols; c.op {
	case op.Tridiag:
		diagonal := func(e, first, length int) matrix {
			return verify.Build(length, 1, func(i, _ int) complex128 { return entry(first+i, e) })
		}
		if c.short {
			return []matrix{diagonal(0, 1, c.n-1), diagonal(1, 0, c.n), diagonal(2, 0, c.n-1), s.b}
		}
		return []matrix{diagonal(0, 0, c.n), diagonal(1, 0, c.n), diagonal(2, 0, c.n), s.b}
	case op.BandSolve:
		return []matrix{verify.Build(width, c.n, func(d, j int) complex128 { return entry(j+d-c.Upper, width-1-d) }), s.b}
	default:
		// Each entry is given twice, as halves.
		halves := verify.Build(c.n, width, func(i, e int) complex128 { return verify.Ldexp(entry(i, e), -1) }).Data
		b := verify.New(c.n, c.sides)
		for i, place := range places {
			copy(b.Row(place), s.b.Row(i))
		}
		return []matrix{{Rows: 2 * len(halves), Cols: 1, Data: slices.Repeat(halves, 2)}, b}
	}
}
