package verify

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// ProductResidual is Residual for a product or a covariance with its coefficients. With k the terms of a sum
// and σ the standard deviations, the ratios are those of the worst element:
//
//	products      error / (√k·ε·(|α|·|A|·|B| + |β|·|C|))   as in the BLAS's own tests, but for the √k
//	covariances   error / (√k·ε·σᵢ·σⱼ)
//
// An inverse has the usual ratio, with that allowance in place of ε·‖A‖. A product need not be finite, but
// must not be where an input that it depends on is not.
func ProductResidual(o *op.Operation, t array.DType, opts op.Options, c op.Coefficients, inputs, outputs []Matrix) float64 {
	l, c, a := LimitsOf(t), c.Resolved(opts), oriented(inputs[0], opts, op.Transpose, op.Conjugate)
	var r float64
	if o.IsCovariance() {
		r = covarianceRatio(o, l, opts, c, a, outputs)
	} else {
		r = gemmRatio(l, c, a, oriented(inputs[1], opts, op.TransposeB, op.ConjugateB), inputs[2:], outputs[0])
	}
	if math.IsNaN(r) {
		return math.Inf(1)
	}
	return r
}

// oriented applies a factor's two options.
func oriented(m Matrix, opts, transpose, conjugate op.Options) Matrix {
	if opts.Has(transpose) {
		m = m.Transposed()
	}
	if opts.Has(conjugate) {
		m = m.Conj()
	}
	return m
}

func isFinite(z complex128) bool { return !math.IsNaN(real(z)*0 + imag(z)*0) }

// sumRounding returns the usual relative error of a sum of k terms, and the most that underflow adds to it.
func sumRounding(l Limits, k int) (relative, absolute float64) {
	return math.Sqrt(float64(max(k, 1))) * l.Eps(), math.Ldexp(float64(k+1), l.TinyExp())
}

func gemmRatio(l Limits, c op.Coefficients, a, b Matrix, addend []Matrix, got Matrix) (worst float64) {
	relative, absolute := sumRounding(l, a.Cols)
	bt, largest := b.Transposed(), math.Ldexp(1, l.MaxExp)
	for at, z := range got.Data {
		var want complex128
		size, finite := 0.0, true
		for t, x := range a.Row(at / got.Cols) {
			y := bt.At(at%got.Cols, t)
			want, size, finite = want+x*y, size+Abs1(x)*Abs1(y), finite && isFinite(x) && isFinite(y)
		}
		inRange := size < largest
		want, size = c.Alpha*want, Abs1(c.Alpha)*size
		if len(addend) > 0 && c.Beta != 0 {
			y := addend[0].Data[at]
			want, size, finite = want+c.Beta*y, size+Abs1(c.Beta)*Abs1(y), finite && isFinite(y)
		}
		if !finite && isFinite(z) {
			return math.Inf(1)
		}
		if finite && inRange && size < largest {
			worst = max(worst, quotient(cmplx.Abs(z-want), relative*size+absolute*max(1, Abs1(c.Alpha))))
		}
	}
	return worst
}

// covarianceOf returns the covariance of the columns of x, and how far rounding may move each element.
func covarianceOf(l Limits, opts op.Options, c op.Coefficients, x Matrix) (cov, allowed Matrix) {
	x, means := x.Clone(), make([]float64, x.Rows)
	for i := 0; i < x.Rows && !opts.Has(op.Uncentered); i++ {
		row, sum := x.Row(i), complex(0, 0)
		for _, z := range row {
			sum += z - row[0]
		}
		mean := row[0] + sum/complex(float64(x.Cols), 0)
		for t := range row {
			row[t] -= mean
		}
		means[i] = cmplx.Abs(mean)
	}
	weight := 1 / float64(x.Cols-c.DDoF)
	cov = x.Mul(x.Adjoint()).Map(func(i, j int, z complex128) complex128 {
		if z *= complex(weight, 0); i == j {
			return complex(real(z)+c.Loading, 0)
		}
		return z
	})
	relative, absolute := sumRounding(l, x.Cols)
	return cov, Build(x.Rows, x.Rows, func(i, j int) complex128 {
		spread := math.Sqrt(real(cov.At(i, i))) * math.Sqrt(real(cov.At(j, j)))
		// Rounding a mean shifts all the samples alike.
		shift := l.Eps() * means[i] * l.Eps() * means[j] * float64(x.Cols) * weight
		return complex(relative*spread+shift+absolute, 0)
	})
}

func covarianceRatio(o *op.Operation, l Limits, opts op.Options, c op.Coefficients, x Matrix, outputs []Matrix) (worst float64) {
	got := outputs[0]
	if !x.IsFinite() || !got.IsFinite() || !slices.Equal(got.Data, got.Adjoint().Data) {
		return math.Inf(1)
	}
	want, allowed := covarianceOf(l, opts, c, x)
	if o == op.Cov || len(got.Data) == 0 {
		for at, z := range got.Data {
			worst = max(worst, quotient(cmplx.Abs(z-want.Data[at]), real(allowed.Data[at])))
		}
		return worst
	}
	if worst = inverseRatio(l, normalize(want), got); opts.Has(op.RCond) {
		worst = max(worst, rcondRatio(l, normalize(want), real(outputs[1].Data[0])))
	}
	return worst * l.Eps() * (want.norm() / allowed.norm())
}

// productInputs returns normal matrices.
func (g *Generator) productInputs(o *op.Operation, opts op.Options, size op.Size) (inputs []Matrix) {
	for _, in := range o.Inputs {
		inputs = append(inputs, g.Normal(in.Form.Dims(size, opts)))
	}
	return inputs
}
