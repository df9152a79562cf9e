package verify

import "math"

// pencil is the problem A·x = λ·B·x in the variables D⁻¹·x, where the powers of two in the diagonal D
// bring B's diagonal near 1. They change no rounding error of a reduction by B's Cholesky factor, so
// they should not excuse any.
//
// The errors of such a reduction grow with κ, the condition number of B. sgt01 leaves it out since
// LAPACK tests only a well-conditioned B. These ratios hold for any:
//
//	residual       ‖A·X − B·X·Λ‖ / (n·(√κ·‖A‖ + ‖B‖·‖Λ‖)·‖X‖·ulp)
//	orthogonality  ‖I − Xᴴ·B·X‖ / (n·κ·ulp)
//	values alone   absolute error / (n·(‖A‖·‖B⁻¹‖ + κ·‖Λ‖)·ulp)
type pencil struct {
	a    scaled
	b    Matrix
	exps []int // of D
	// whitener is L⁻¹, for B = L·Lᴴ, and inverseNorm is ‖B⁻¹‖. Neither is finite unless B is positive definite.
	whitener    Matrix
	inverseNorm float64
}

func newPencil(a, b Matrix) pencil {
	p := pencil{exps: make([]int, a.Rows)}
	for i := range p.exps {
		_, exp := math.Frexp(real(b.At(i, i)))
		p.exps[i] = -(exp >> 1)
	}
	both := func(i, j int) int { return p.exps[i] + p.exps[j] }
	p.a = normalizeGraded(a, both)
	p.b = b.Map(func(i, j int, z complex128) complex128 { return Ldexp(z, both(i, j)) })
	p.whitener = Inverse(Cholesky(p.b))
	p.inverseNorm = p.whitener.Adjoint().Mul(p.whitener).norm()
	return p
}

func (p pencil) condition() float64 { return p.b.norm() * p.inverseNorm }

func (p pencil) vectorsRatio(l Limits, values, vectors Matrix) float64 {
	x := vectors.Map(func(i, _ int, z complex128) complex128 { return Ldexp(z, -p.exps[i]) })
	n, bx := float64(x.Rows), p.b.Mul(x)
	gap := distance(p.a.mul(scaled{Matrix: x}), timesValues(bx, values), p.a.exp)
	size := math.Sqrt(p.condition())*p.a.norm()*l.ulp() + p.b.norm()*l.spacing(values.Scaled(-p.a.exp).largest(), p.a.exp)
	skew := distance(scaled{Matrix: x.Adjoint().Mul(bx)}, scaled{Matrix: Identity(x.Rows)}, 0)
	return max(quotient(gap, n*size*x.norm()), skew/(n*p.condition()*l.ulp()))
}

func (p pencil) valuesRatio(l Limits, values Matrix) float64 {
	t := tridiagonalOf(p.whitener.Mul(p.a.Matrix).Mul(p.whitener.Adjoint()))
	size := p.a.norm()*p.inverseNorm + p.condition()*t.norm()
	return t.distance(values.Scaled(-p.a.exp), float64(p.a.Rows)*l.spacing(size, p.a.exp))
}
