package verify

import (
	"math"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// ResidualWith is Residual for a call with coefficients.
func ResidualWith(o *op.Operation, t array.DType, opts op.Options, c op.Coefficients, inputs, outputs []Matrix) float64 {
	switch {
	case o.IsProduct():
		return ProductResidual(o, t, opts, c, inputs, outputs)
	case !o.Reflects():
		return Residual(o, t, opts, inputs, outputs)
	case slices.ContainsFunc(slices.Concat(inputs, outputs), func(m Matrix) bool { return !m.IsFinite() }):
		return math.Inf(1)
	}
	l, a := LimitsOf(t), inputs[0]
	var r float64
	switch c = c.ForFit(t, op.Size{M: a.Rows, N: a.Cols}, opts); {
	case o.IsFit():
		r = newSystem(l, c, a, inputs[2:]).fitRatio(inputs[1], outputs[0], outputs[1], int(real(outputs[2].Data[0])))
	case o == op.PInv:
		r = newSystem(l, c, a, nil).inverseRatio(outputs[0])
	default:
		r = qrRatio(l, a, outputs)
	}
	if math.IsNaN(r) {
		return math.Inf(1)
	}
	return r
}

// system is the matrix S of a least-squares problem: the weighted rows of A, and then those of the ridge term.
// With δ = √rows·ulp and r = b − S·x, the ratios are after LAPACK's tests of gelsd:
//
//	optimality   ‖Sᴴ·r‖ / (δ·‖S‖·(‖S‖·‖x‖ + ‖b‖)), where what was cut off is allowed for   qrt17
//	least norm   the distance of x from the rows that count / (δ·κ)                         qrt14
//	residual     the error in ‖r‖ / (δ·(‖S‖·‖x‖ + ‖b‖))                                     qrt16
//	rank         how far a singular value is on the wrong side of the cutoff / (δ·‖S‖)      qrt12
type system struct {
	scaled
	Limits
	roots         []float64 // of each row's weight
	values        tridiagonal
	delta, cutoff float64
}

func newSystem(l Limits, c op.Coefficients, a Matrix, weights []Matrix) system {
	s := system{Limits: l, roots: slices.Repeat([]float64{1}, a.Rows), cutoff: c.Cutoff}
	for i := 0; len(weights) > 0 && i < a.Rows; i++ {
		s.roots[i] = math.Sqrt(real(weights[0].Data[i]))
	}
	if c.Ridge > 0 {
		a, s.roots = stack(a, Identity(a.Cols)), append(s.roots, slices.Repeat([]float64{math.Sqrt(c.Ridge)}, a.Cols)...)
	}
	s.scaled = s.weighted(a)
	s.values, s.delta = golubKahanOf(s.Matrix), math.Sqrt(float64(max(a.Rows, a.Cols)))*l.ulp()
	return s
}

func stack(a, b Matrix) Matrix { return Matrix{a.Rows + b.Rows, a.Cols, slices.Concat(a.Data, b.Data)} }

// weighted multiplies each row by its root, after adding any rows of zeros that the ridge term needs.
func (s system) weighted(m Matrix) scaled {
	fractions, exps := make([]float64, len(s.roots)), make([]int, len(s.roots))
	for i, root := range s.roots {
		fractions[i], exps[i] = math.Frexp(root)
	}
	m = stack(m, New(len(s.roots)-m.Rows, m.Cols)).Map(func(i, _ int, z complex128) complex128 {
		if fractions[i] == 0 {
			return 0
		}
		return z
	})
	exact := normalizeGraded(m, func(i, _ int) int { return exps[i] })
	exact.Matrix = exact.Map(func(i, _ int, z complex128) complex128 { return z * complex(fractions[i], 0) })
	return exact
}

// singularValue returns number i from the largest, counting from 0, of the matrix that t was made from.
func (t tridiagonal) singularValue(i int) float64 {
	low, high := 0.0, t.norm()
	if i >= len(t.diagonal)/2 {
		return 0
	}
	for range 64 {
		if middle := (low + high) / 2; t.countBelow(middle) < len(t.diagonal)-i {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func (s system) fitRatio(b, x, residuals Matrix, rank int) float64 {
	if rank < 0 || rank > min(s.Rows, s.Cols) {
		return math.Inf(1)
	}
	worst := max(s.rankRatio(rank), s.normRatio(x, rank))
	for j := range b.Cols {
		side := s.weighted(b.column(j))
		ratio, r, allowed := s.optimality(side, x.column(j), x.column(j), rank)
		claimed := math.Ldexp(math.Sqrt(real(residuals.Data[j])), -side.exp)
		worst = max(worst, ratio, quotient(math.Abs(claimed-r), allowed+math.Ldexp(1, s.TinyExp()/2-side.exp)))
	}
	return worst
}

// inverseRatio judges a pseudo-inverse by what it makes of a few right-hand sides. Its rank is the trace of X·A,
// unless rounding errors drown that.
func (s system) inverseRatio(x Matrix) float64 {
	const sides = 3
	inverse, trace := normalize(x), 0.0
	for at, z := range inverse.Data {
		trace += real(z * s.At(at%x.Cols, at/x.Cols))
	}
	b := NewGenerator(array.C128, 1, 1).Uniform(x.Cols, sides).Scaled(-12) // so that X·B is in range
	solutions := inverse.Mul(b).Scaled(inverse.exp)
	ratio := func(rank int) float64 {
		worst := max(s.rankRatio(rank), s.normRatio(x, rank))
		for j := range sides {
			r, _, _ := s.optimality(normalize(b.column(j)), solutions.column(j), x.Scaled(-12), rank)
			worst = max(worst, r)
		}
		return worst
	}
	traced := int(min(max(math.Round(math.Ldexp(trace, inverse.exp+s.exp)), 0), float64(min(s.Rows, s.Cols))))
	if r := ratio(traced); r < Threshold {
		return r
	}
	return ratio(max(len(s.values.diagonal)-s.values.countBelow(s.cutoff*s.values.singularValue(0)), 1))
}

func (s system) rankRatio(rank int) float64 {
	top := s.values.singularValue(0)
	gap := s.values.singularValue(rank) - s.cutoff*top
	if rank > 0 {
		gap = max(gap, s.cutoff*top-s.values.singularValue(rank-1))
	}
	if top == 0 && rank > 0 {
		return math.Inf(1)
	}
	return quotient(max(gap, 0), s.delta*top)
}

// optimality returns that ratio for one solution, whose rounding errors are those of the elements of like. It also
// returns ‖r‖ and the error that is allowed in it, in the units of b.
func (s system) optimality(b scaled, x, like Matrix, rank int) (ratio, residual, allowed float64) {
	top, shift := s.values.singularValue(0), s.exp-b.exp
	r := difference(b.Matrix, s.Mul(x.Scaled(shift)))
	rounding := math.Ldexp(math.Sqrt(float64(len(like.Data))), s.TinyExp()+shift)
	residual, allowed = length(r.Data), s.delta*(top*length(like.Scaled(shift).Data)+length(b.Data))
	if top > 0 {
		allowed += top * rounding
	}
	slope := length(r.Adjoint().Mul(s.Matrix).Data) - s.values.singularValue(rank)*residual
	return quotient(max(slope, 0), top*allowed), residual, allowed
}

// normRatio appends solutions to S as rows. If they lie along the singular vectors that count, the next value stays.
func (s system) normRatio(x Matrix, rank int) float64 {
	solutions := normalize(x.Adjoint())
	if rank == s.Cols || solutions.exp == zeroExp {
		return 0
	} else if rank == 0 {
		return math.Inf(1)
	}
	top, last, next := s.values.singularValue(0), s.values.singularValue(rank-1), s.values.singularValue(rank)
	factor := top / length(solutions.Data)
	rows := solutions.Map(func(_, _ int, z complex128) complex128 { return z * complex(factor, 0) })
	growth := golubKahanOf(stack(s.Matrix, rows)).singularValue(rank) - next
	rounding := math.Ldexp(factor*math.Sqrt(float64(len(x.Data))), s.TinyExp()-solutions.exp)
	return quotient(max(growth, 0), s.delta*top*top/(last-next)+rounding)
}

// reflectionInputs returns normal matrices, and weights between 1/2 and 3/2.
func (g *Generator) reflectionInputs(o *op.Operation, size op.Size) []Matrix {
	inputs := []Matrix{g.Normal(size.M, size.N)}
	if o.IsFit() {
		inputs = append(inputs, g.Normal(size.M, size.Sides))
	}
	if len(inputs) < len(o.Inputs) {
		weights := Build(size.M, 1, func(_, _ int) complex128 { return complex(0.5+g.Float64(), 0) })
		inputs = append(inputs, weights.Rounded(g.dtype.Real()))
	}
	return inputs
}
