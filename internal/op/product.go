package op

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/algo"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tile"
)

// Products and covariances. Their Size is M×N times N×Sides, after any transposing; for a covariance, M and
// Sides are the variables and N the samples.

// IsProduct reports whether the operation sums over the columns of its first input, which can have any number.
func (o *Operation) IsProduct() bool { return o.Inputs[0].Form == LeftFactor }

// IsCovariance reports whether the operation multiplies its only input by itself.
func (o *Operation) IsCovariance() bool { return o.IsProduct() && len(o.Inputs) == 1 }

// ProductSize returns the Size of a product of A and B. A covariance ignores b.
func (o *Operation) ProductSize(opts Options, a, b array.Shape) Size {
	s := Size{M: a.Rows, N: a.Cols, Sides: b.Cols}
	if opts.Has(Transpose) {
		s.M, s.N = s.N, s.M
	}
	if o.IsCovariance() {
		s.Sides = s.M
	} else if opts.Has(TransposeB) {
		s.Sides = b.Rows
	}
	return s
}

// UsualSize returns the Size at which an operation is timed and tuned: square matrices, with one right-hand
// side, or twice as many samples as variables and at least 32. A fit has twice as many rows as columns.
func (o *Operation) UsualSize(n int) Size {
	switch {
	case o.IsCovariance():
		return Size{n, max(2*n, 32), n}
	case o.IsProduct():
		return Size{n, n, n}
	case o.IsFit():
		return Size{2 * n, n, 1}
	}
	return Order(n, 1)
}

// Coefficients holds the numbers that go with the options of the same names. Each counts only if its
// option is set.
type Coefficients struct {
	Alpha, Beta            complex128
	DDoF                   int
	Loading, Ridge, Cutoff float64
}

// Resolved returns c with the defaults for the options that are not set.
func (c Coefficients) Resolved(opts Options) Coefficients {
	if !opts.Has(Alpha) {
		c.Alpha = 1
	}
	if !opts.Has(Beta) {
		c.Beta = 1
	}
	if !opts.Has(DDoF) {
		c.DDoF = 1
	}
	if !opts.Has(Loading) {
		c.Loading = 0
	}
	return c
}

// Check returns an error unless the resolved coefficients suit elements of type t.
func (c Coefficients) Check(t array.DType) error {
	largest := largestReal(t)
	for i, z := range [...]complex128{c.Alpha, c.Beta} {
		switch name := [...]string{"alpha", "beta"}[i]; {
		case !(max(math.Abs(real(z)), math.Abs(imag(z))) <= largest):
			return fmt.Errorf("%s is %v, which is not a finite number of type %v", name, z, t)
		case imag(z) != 0 && !t.IsComplex():
			return fmt.Errorf("%s is %v, but the matrices have the real type %v", name, z, t)
		}
	}
	if c.DDoF < 0 {
		return fmt.Errorf("ddof is %d, but cannot be negative", c.DDoF)
	}
	if !(0 <= c.Loading && c.Loading <= largest) {
		return fmt.Errorf("the loading is %v, but must be a finite number of type %v that is not negative", c.Loading, t.Real())
	}
	return nil
}

// CheckSamples returns an error if a covariance has too few samples, for resolved coefficients.
func (o *Operation) CheckSamples(s Size, opts Options, c Coefficients) error {
	needed := s.M + 1 // centring takes one dimension
	if opts.Has(Uncentered) {
		needed--
	}
	switch {
	case !o.IsCovariance() || s.M == 0:
	case s.N <= c.DDoF:
		return fmt.Errorf("too few samples: a ddof of %d needs at least %d, not %d", c.DDoF, uint(c.DDoF)+1, s.N)
	case o == CovInv && c.Loading == 0 && s.N < needed:
		return fmt.Errorf("too few samples for full rank: a covariance of order %d needs %d, not %d, unless the loading is positive", s.M, needed, s.N)
	}
	return nil
}

// The reals among a kernel's parameters.
const (
	alphaReal, alphaImag, betaReal, betaImag = 0, 1, 2, 3 // of a product
	weight, loading, share                   = 0, 1, 2    // of a covariance
)

// HasCoefficients reports whether the operation's kernels need BindCoefficients.
func (o *Operation) HasCoefficients() bool { return o.IsProduct() || o.Accepts&(Alpha|Cutoff) != 0 }

// BindCoefficients completes Bind, with coefficients from Resolved for a product, and from ForFit otherwise.
func (o *Operation) BindCoefficients(t array.DType, s Size, c Coefficients, args *ir.Args) {
	reals := [...]float64{alphaReal: real(c.Alpha), alphaImag: imag(c.Alpha), betaReal: real(c.Beta), betaImag: imag(c.Beta)}
	if o.IsCovariance() {
		reals = [len(reals)]float64{weight: 1 / float64(s.N-c.DDoF), loading: c.Loading, share: 1 / float64(s.N)}
	}
	if o.Reflects() {
		reals = [len(reals)]float64{ridge: c.Ridge, cutoff: c.Cutoff}
	}
	for i, x := range reals {
		bits := math.Float64bits(x)
		if t.Real() == array.F32 {
			bits = uint64(math.Float32bits(float32(x)))
		}
		args.Params[tile.CoefficientsParam+i] = int64(bits)
	}
}

// fewColumns is the inner length up to which a kernel has it as a constant, as it has any that is no
// longer than a side.
const fewColumns = 16

// bindProduct is Bind for a product. Its kernel computes A·Bᵀ, whatever the options say of transposes.
func (o *Operation) bindProduct(t array.DType, opts Options, report tile.Report, layouts []array.Layout, args *ir.Args) Spec {
	spec := Spec{Op: o, DType: t, Size: o.ProductSize(opts, layouts[0].Shape, layouts[1].Shape), Report: report}
	args.Params[tile.ColumnsParam] = int64(spec.N)
	if spec.Long = spec.N > tile.BlockColumns; spec.N > max(fewColumns, spec.M, spec.Sides) {
		spec.N = tile.ManyColumns
	}
	spec.Options = opts&^(Transpose|Beta|DDoF|Loading) | TransposeB
	if !spec.DType.IsComplex() {
		spec.Options &^= Conjugate | ConjugateB
	}
	for i, l := range layouts {
		if form := o.Operand(i).Form; form == LeftFactor && opts.Has(Transpose) || form == RightFactor && !opts.Has(TransposeB) {
			l = l.Transposed()
		}
		spec.bindOperand(i, l, args)
	}
	return spec
}

func (j *job) factor(in tile.Operand, conjugate Options) tile.Series {
	return in.Series(j.long).Conj(j.options.Has(conjugate))
}

func (j *job) coefficient(re, im int) tile.Scalar {
	if j.DType.IsComplex() {
		return j.Complex(j.Coefficient(re), j.Coefficient(im))
	}
	return j.Coefficient(re)
}

func matMul(j *job) {
	j.Product(j.factor(j.in[0], Conjugate), j.factor(j.in[1], ConjugateB), j.out[0], j.in[2:], func(c tile.Sum, cut tile.Cut) {
		out := cut(j.out[0])
		if j.options.Has(Alpha) {
			c.Scale(j.coefficient(alphaReal, alphaImag))
		}
		if len(j.in) > 2 {
			beta := j.coefficient(betaReal, betaImag)
			if out.IsHalf() { // the imaginary parts of its diagonal may hold anything
				beta = beta.Real()
			}
			c.Merge(cut(j.in[2]), func(x, y tile.Scalar) tile.Scalar { return beta.NonZero().Pick(x.AddMul(beta, y), x) })
		}
		c.Store(out, tile.General)
	})
}

func (j *job) covariance() tile.Matrix {
	samples := j.factor(j.in[0], Conjugate)
	if !j.options.Has(Uncentered) {
		samples = samples.Centred(j.Coefficient(share))
	}
	return algo.Covariance(j.Kernel, samples, j.Coefficient(weight), j.Coefficient(loading))
}

func cov(j *job) { j.covariance().Store(j.out[0], tile.Hermitian) }

func covInv(j *job) { j.storeInverse(j.covariance(), j.Real(1), tile.Hermitian, j.invertDefinite) }
