package verify

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

func fromReal(m mat.Matrix) Matrix {
	rows, cols := m.Dims()
	return Build(rows, cols, func(i, j int) complex128 { return complex(m.At(i, j), 0) })
}

func fromValues(values []float64) Matrix { return fromReal(mat.NewVecDense(len(values), values)) }

// byGonum returns gonum's outputs for real inputs of ordinary scale, those of the option Left included.
func byGonum(o *op.Operation, in []Matrix) []Matrix {
	a, n := dense(in[0]), in[0].Cols
	switch o {
	case op.Eigh, op.EigValsH:
		var e mat.EigenSym
		e.Factorize(mat.NewSymDense(n, a.RawMatrix().Data), true)
		return []Matrix{fromValues(e.RawValues()), fromReal(e.RawQ())}
	case op.GenEigh, op.GenEigValsH:
		w := Inverse(Cholesky(in[1]))
		out := byGonum(op.Eigh, []Matrix{w.Mul(in[0]).Mul(w.Adjoint())})
		return []Matrix{out[0], w.Adjoint().Mul(out[1])}
	case op.Eig, op.EigVals:
		var e mat.Eigen
		var right, left mat.CDense
		e.Factorize(a, mat.EigenBoth)
		e.VectorsTo(&right)
		e.LeftVectorsTo(&left)
		return []Matrix{{n, 1, e.Values(nil)}, Build(n, n, right.At), Build(n, n, left.At)}
	case op.Schur:
		var impl gonum.Implementation
		t, tau, work := a.RawMatrix().Data, make([]float64, n-1), make([]float64, n)
		impl.Dgehd2(n, 0, n-1, t, n, tau, work)
		z := slices.Clone(t)
		impl.Dorghr(n, 0, n-1, z, n, tau, work, n)
		impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, t, n, make([]float64, n), make([]float64, n), z, n, work, n)
		return []Matrix{fromReal(a), fromReal(mat.NewDense(n, n, z))}
	}
	var svd mat.SVD
	var u, v mat.Dense
	svd.Factorize(a, mat.SVDThin)
	svd.UTo(&u)
	svd.VTo(&v)
	if o == op.SVDVals {
		return []Matrix{fromValues(svd.Values(nil))}
	}
	return []Matrix{fromReal(&u), fromValues(svd.Values(nil)), fromReal(v.T())}
}

// solved is a problem with a right answer.
type solved struct {
	op      *op.Operation
	dtype   array.DType
	in, out []Matrix
}

func (s solved) String() string {
	return fmt.Sprintf("%s %v %d×%d", s.op.Name, s.dtype, s.in[0].Rows, s.in[0].Cols)
}

// residual rounds the operands, and takes every option.
func (s solved) residual() float64 {
	operands := slices.Concat(s.in, s.out)
	for i, m := range operands {
		operands[i] = m.Rounded(s.op.Operand(i).Form.DType(s.dtype))
	}
	return Residual(s.op, s.dtype, s.op.Accepts, operands[:len(s.in)], operands[len(s.in):])
}

// solve takes real inputs to gonum, which has no complex routines. For a complex type it then turns
// the problem and the answer by unitary matrices.
func solve(o *op.Operation, t array.DType, in ...Matrix) solved {
	s := solved{o, t, slices.Clone(in), byGonum(o, in)[:o.Operands(o.Accepts)-len(in)]}
	if !t.IsComplex() {
		return s
	}
	g := NewGenerator(array.C128, 7, 0)
	p := g.Unitary(in[0].Rows)
	q := p
	if o.Inputs[0].Form == op.Rectangle {
		q = g.Unitary(in[0].Cols)
	}
	if o == op.Schur {
		s.out[0] = s.out[0].Triangle(true)
		s.in[0] = s.out[1].Mul(s.out[0]).Mul(s.out[1].Adjoint())
	}
	for i, m := range s.in {
		s.in[i] = p.Mul(m).Mul(q.Adjoint())
	}
	for k, m := range s.out {
		switch o.Operand(len(in) + k).Name {
		case "vectors", "left", "z", "u":
			s.out[k] = p.Mul(m)
		case "vh":
			s.out[k] = m.Mul(q.Adjoint())
		}
	}
	return s
}

// eachSolved visits ordinary problems of every spectral operation and type.
func eachSolved(visit func(solved)) {
	for _, o := range op.Spectral {
		sizes := []op.Size{{M: 1, N: 1}, {M: 2, N: 2}, {M: 7, N: 7}, {M: 20, N: 20}}
		if o.Inputs[0].Form == op.Rectangle {
			sizes = append(sizes, op.Size{M: 9, N: 4}, op.Size{M: 3, N: 8}, op.Size{M: 1, N: 5}, op.Size{M: 5, N: 1})
		}
		for _, dtype := range array.Floats {
			for _, size := range sizes {
				visit(solve(o, dtype, NewGenerator(dtype.Real(), 8, uint64(size.M)).Inputs(o, 0, size)...))
			}
		}
	}
}

// scaledBy returns the problem with A·2^exp in place of A.
func (s solved) scaledBy(exp int) solved {
	s.in, s.out = slices.Clone(s.in), slices.Clone(s.out)
	values := 0
	if s.op == op.SVD {
		values = 1
	}
	s.in[0], s.out[values] = s.in[0].Scaled(exp), s.out[values].Scaled(exp)
	return s
}

// spoiled returns the problem with a change to a copy of one output.
func (s solved) spoiled(k int, change func(m Matrix)) solved {
	s.out = slices.Clone(s.out)
	s.out[k] = s.out[k].Clone()
	change(s.out[k])
	return s
}

func TestSpectralResidualTellsRightFromWrong(t *testing.T) {
	eachSolved(func(plain solved) {
		l := LimitsOf(plain.dtype)
		for _, exp := range []int{0, l.MaxExp - 7, l.MinExp + 2, l.MinExp - 10} {
			s := plain.scaledBy(exp)
			if r := s.residual(); r >= Threshold/3 {
				t.Errorf("%v at 2^%d: the right answer has residual %g", s, exp, r)
			}
			off := complex(1e5*l.Eps(), 0)
			if len(s.in) == 2 {
				off *= 50
			}
			for k := 0; k < len(s.out) && exp > l.MinExp; k++ {
				for _, change := range []complex128{off, cmplx.NaN(), cmplx.Inf(), 1e300} {
					wrong := plain.spoiled(k, func(m Matrix) { m.Data[len(m.Data)-1] += change }).scaledBy(exp)
					if r := wrong.residual(); !(r >= Threshold) {
						t.Errorf("%v at 2^%d: output %d is off by %g and has residual %g", s, exp, k, change, r)
					}
				}
			}
		}
	})
}

func TestSpectralResidualCatchesARepeatedValue(t *testing.T) {
	eachSolved(func(s solved) {
		if s.op == op.Schur || min(s.in[0].Rows, s.in[0].Cols) == 1 {
			return
		}
		// Each value and vector is right, but the first has taken the place of the last.
		for k := range s.out {
			s = s.spoiled(k, func(m Matrix) {
				if m.Cols == 1 || s.op == op.SVD && k == 2 {
					copy(m.Row(m.Rows-1), m.Row(0))
				}
				for i := 0; i < m.Rows && (s.op != op.SVD || k == 0); i++ {
					m.Set(i, m.Cols-1, m.At(i, 0))
				}
			})
		}
		if r := s.residual(); !(r >= Threshold) {
			t.Errorf("%v: residual %g", s, r)
		}
	})
}

func TestSpectralResidualAcceptsHardProblems(t *testing.T) {
	const n = 12
	g := NewGenerator(array.F64, 9, 0)
	shift, q := New(n, n), g.Unitary(n)
	for i := range n - 1 {
		shift.Set(i, i+1, 1)
	}
	matrices := []Matrix{New(n, n), Identity(n), Hilbert(n), g.Permutation(n), shift, q.Mul(shift).Mul(q.Adjoint())}
	for _, o := range op.Spectral {
		for i, a := range matrices {
			in := []Matrix{AsRead(o, op.Upper, a), g.Definite(n, 1e10)}[:len(o.Inputs)]
			for _, dtype := range []array.DType{array.F64, array.C128} {
				if s := solve(o, dtype, in...); s.residual() >= Threshold/3 {
					t.Errorf("%v, matrix %d: residual %g", s, i, s.residual())
				}
			}
		}
	}
}

func TestSpectralResidualAtTheEdges(t *testing.T) {
	column := func(values ...complex128) Matrix { return Matrix{len(values), 1, values} }
	square := func(values ...complex128) Matrix {
		n := int(math.Sqrt(float64(len(values))))
		return Matrix{n, n, values}
	}
	type list = []Matrix
	turns := square(0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 0, 2, 0, 0, -2, 0)
	unreduced := square(1, 2, 3, 4, 5, 6, 0, 7, 8)
	graded := Diagonal(column(0x1p1000, 0x1p-1000))
	for i, c := range []struct {
		o       *op.Operation
		in, out list
		right   bool
	}{
		{op.EigValsH, list{Scalar(0)}, list{Scalar(1e-300)}, false},
		{op.EigValsH, list{square(1, cmplx.NaN(), 0, 2+1i)}, list{column(1, 2)}, true},
		{op.EigValsH, list{square(1, 0, 0, 2)}, list{column(2, 1)}, false},
		{op.EigValsH, list{square(0x1p-1074, 0, 0x1p-1074, 0)}, list{column(-0x1p-1074, 0x1p-1073)}, true},
		{op.EigValsH, list{Scalar(0x1p-1060)}, list{Scalar(0x1.1p-1060)}, false},
		{op.GenEigValsH, list{graded, graded}, list{column(1, 1)}, true},
		{op.GenEigValsH, list{graded, graded}, list{column(1, 1.001)}, false},
		{op.GenEigValsH, list{Scalar(0x1p-1000), Scalar(0x1p1000)}, list{Scalar(0)}, true},
		{op.GenEigValsH, list{Scalar(1), Scalar(-1)}, list{Scalar(-1)}, false},
		{op.GenEigh, list{graded, graded}, list{column(1, 1), Diagonal(column(0x1p-500, 0x1p500))}, true},
		{op.GenEigh, list{Scalar(0x1p-1000), Scalar(0x1p1000)}, list{Scalar(0), Scalar(0x1p-500)}, true},
		{op.GenEigh, list{Scalar(8), Scalar(4)}, list{Scalar(2), Scalar(1)}, false},
		{op.EigVals, list{turns}, list{column(1i, -1i, 2i, -2i)}, true},
		{op.EigVals, list{turns}, list{column(1i, -1i, 1i, -1i)}, false},
		{op.EigVals, list{Diagonal(column(0, 3, 3))}, list{column(1, 1, 4)}, false},
		{op.EigVals, list{square(0, 1, 0, 0)}, list{column(1e-8, -1e-8)}, true},
		{op.EigVals, list{Scalar(0)}, list{Scalar(1e-300)}, false},
		{op.Eig, list{Scalar(3)}, list{Scalar(3), Scalar(0)}, false},
		{op.Schur, list{unreduced}, list{unreduced, Identity(3)}, false},
		{op.SVD, list{Scalar(-2)}, list{Scalar(1), Scalar(-2), Scalar(1)}, false},
		{op.SVDVals, list{column(3, 4)}, list{Scalar(5)}, true},
		{op.SVDVals, list{square(1, 0, 0, 0)}, list{column(1, -1e-300)}, false},
	} {
		if r := Residual(c.o, array.F64, 0, c.in, c.out); (r < Threshold) != c.right {
			t.Errorf("case %d (%s): residual %g", i, c.o.Name, r)
		}
	}
}
