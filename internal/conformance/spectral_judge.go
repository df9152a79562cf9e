package conformance

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

func (spectral) judge(p problem, s *sample, got answer) (residual float64, err error) {
	values := p.valuesOf(got.outputs)
	if p.op == op.Schur {
		err = p.checkSchurForm(got.outputs[0])
	} else {
		err = p.checkOrder(values)
	}
	if err != nil {
		return 0, err
	}
	if residual = verify.Residual(p.op, p.dtype, p.opts, s.inputs, got.outputs); residual >= verify.Threshold {
		return residual, residualError(residual)
	}
	err = p.checkSpectrum(s, values)
	for k, m := range got.outputs {
		name := p.output(k).Name
		if name == "vectors" || name == "left" || name == "u" {
			err = cmp.Or(err, p.checkSigns(name, m), p.checkConjugateVectors(s, name, m, values))
		}
		err = cmp.Or(err, checkZeros(name, m))
	}
	return residual, err
}

// valuesOf returns the eigenvalues or singular values.
func (p problem) valuesOf(outputs []matrix) []complex128 {
	switch p.op {
	case op.SVD:
		return outputs[1].Data
	case op.Schur:
		return schurValues(outputs[0])
	}
	return outputs[0].Data
}

func (p problem) checkOrder(values []complex128) error {
	paired := p.isGeneral() && !p.dtype.IsComplex()
	for i := 0; paired && i < len(values); i++ {
		if z := values[i]; imag(z) != 0 {
			if i++; imag(z) < 0 || i == len(values) || values[i] != cmplx.Conj(z) {
				return fmt.Errorf("value %d is %v, and does not start a conjugate pair", i-1, z)
			}
		}
	}
	for i := 1; i < len(values); i++ {
		x, y := values[i-1], values[i]
		order := cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(math.Abs(imag(x)), math.Abs(imag(y))))
		if p.isSVD() {
			order = -order
		}
		if order > 0 || order == 0 && !paired && imag(x) < imag(y) {
			return fmt.Errorf("values %d and %d are out of order: %v and %v", i-1, i, x, y)
		}
	}
	return nil
}

// checkSpectrum allows the known values an error of Threshold·n·ulp times the largest, unless they are exact.
func (p problem) checkSpectrum(s *sample, values []complex128) error {
	allowed := 0.0
	for _, want := range s.spectrum {
		if !s.exact {
			allowed = max(allowed, verify.Threshold*float64(max(p.m, p.n))*2*verify.LimitsOf(p.dtype).Eps()*cmplx.Abs(want))
		}
	}
	for i, got := range matched(values, s.spectrum) {
		if want := s.spectrum[i]; cmplx.Abs(got-want) > allowed {
			return fmt.Errorf("the value %v is missing: the nearest is %v, and the error allowed is %.2g", want, got, allowed)
		}
	}
	return nil
}

// matched returns, for each wanted value in turn, the nearest one that is not yet taken.
func matched(values, want []complex128) []complex128 {
	values = slices.Clone(values)
	for i, w := range want {
		for j := i + 1; j < len(values); j++ {
			if cmplx.Abs(values[j]-w) < cmplx.Abs(values[i]-w) {
				values[i], values[j] = values[j], values[i]
			}
		}
	}
	return values[:len(want)]
}

func (p problem) checkSchurForm(t matrix) error {
	for at, z := range t.Data {
		switch i, j := at/p.n, at%p.n; {
		case i <= j || z == 0:
		case i > j+1 || p.dtype.IsComplex():
			return fmt.Errorf("t[%d,%d] is %v, want zero", i, j, z)
		case j > 0 && t.At(j, j-1) != 0:
			return fmt.Errorf("t has overlapping blocks in row %d", j)
		case t.At(j, j) != t.At(i, i) || t.At(j, i) == 0 || (real(t.At(j, i)) < 0) == (real(z) < 0):
			return fmt.Errorf("t's block at row %d is not standard: %v over %v", j, t.Row(j)[j:i+1], t.Row(i)[j:i+1])
		}
	}
	return nil
}

// schurValues returns the eigenvalues of a Schur form with standard blocks.
func schurValues(t matrix) []complex128 {
	values := make([]complex128, t.Rows)
	for i := range values {
		if values[i] = t.At(i, i); i > 0 && t.At(i, i-1) != 0 {
			im := complex(0, math.Sqrt(cmplx.Abs(t.At(i, i-1)))*math.Sqrt(cmplx.Abs(t.At(i-1, i))))
			values[i-1], values[i] = values[i]+im, values[i]-im
		}
	}
	return values
}

// checkSigns requires the first element of largest modulus in each column to be real and positive.
// Where the vectors are normalised or turned after the choice, rounding can bring others level with it.
func (p problem) checkSigns(name string, vectors matrix) error {
	rounds := p.op == op.Eig || p.dtype.IsComplex()
	columns := vectors.Transposed()
	for j := range columns.Rows {
		column := columns.Row(j)
		top := slices.MaxFunc(column, func(x, y complex128) int { return cmp.Compare(cmplx.Abs(x), cmplx.Abs(y)) })
		least := cmplx.Abs(top) * (1 - 16*verify.LimitsOf(p.dtype).Eps())
		leads := func(z complex128) bool { return imag(z) == 0 && real(z) >= least }
		if !leads(top) && (!rounds || !slices.ContainsFunc(column, leads)) {
			return fmt.Errorf("the largest element of column %d of %s is %v, want a positive number", j, name, top)
		}
	}
	return nil
}

// checkConjugateVectors holds the vectors of a real matrix to the symmetry of its values.
func (p problem) checkConjugateVectors(s *sample, name string, vectors matrix, values []complex128) error {
	if p.op != op.Eig || p.dtype.IsComplex() {
		return nil
	}
	columns, conjugates := vectors.Transposed(), vectors.Adjoint()
	mirrors := func(j, k int) bool { return k < p.n && slices.Equal(columns.Row(j), conjugates.Row(k)) }
	for j := 0; j < p.n; j++ {
		switch z := values[j]; {
		case imag(z) != 0 && !mirrors(j, j+1):
			return fmt.Errorf("columns %d and %d of %s are not exactly conjugate", j, j+1, name)
		case imag(z) != 0:
			j++
		case s.extreme && (slices.Contains(values[:j], z) || slices.Contains(values[j+1:], z)):
			// This may be a pair whose imaginary parts have underflowed.
		case !mirrors(j, j):
			return fmt.Errorf("value %d is real, but its column of %s is not", j, name)
		}
	}
	return nil
}

func checkZeros(name string, m matrix) error {
	negativeZero := math.Copysign(0, -1)
	for at, z := range m.Data {
		if sameBits(real(z), negativeZero) || sameBits(imag(z), negativeZero) {
			return fmt.Errorf("%s[%d,%d] is %v, with a negative zero", name, at/m.Cols, at%m.Cols, z)
		}
	}
	return nil
}
