package verify

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// answer computes the outputs by the textbook, for inputs of ordinary scale.
func answer(o *op.Operation, t array.DType, opts op.Options, in []Matrix) []Matrix {
	a := AsRead(o, opts, in[0])
	b := in[len(in)-1]
	switch o {
	case op.CholSolve, op.CholInv:
		p := choleskyProduct(a, opts)
		a = p.Scaled(p.exp)
	case op.LUSolve:
		p := luProduct(a, in[1])
		a = p.Scaled(p.exp)
	}
	if opts.Has(op.Conjugate) {
		a = a.Conj()
	}
	if opts.Has(op.Transpose) {
		a = a.Transposed()
	}
	d := determinantOf(a)
	det := Ldexp(d.fraction, d.exp)
	var out []Matrix
	switch {
	case o == op.LU:
		lu, pivots := LU(a)
		out = []Matrix{lu, pivots}
	case o == op.Chol && opts.Has(op.Upper):
		out = []Matrix{Cholesky(a).Adjoint()}
	case o == op.Chol:
		out = []Matrix{Cholesky(a)}
	case o == op.Det:
		out = []Matrix{Scalar(det)}
	case o == op.SLogDet:
		out = []Matrix{Scalar(det / complex(cmplx.Abs(det), 0)), Scalar(complex(math.Log(cmplx.Abs(det)), 0))}
	case len(in) == 1:
		out = []Matrix{Inverse(a)}
	case opts.Has(op.Right):
		out = []Matrix{b.Mul(Inverse(a))}
	default:
		out = []Matrix{Inverse(a).Mul(b)}
	}
	if opts.Has(op.RCond) {
		out = append(out, Scalar(complex(1/(a.norm()*Inverse(a).norm()), 0)))
	}
	for i := range out {
		out[i] = out[i].Rounded(t)
	}
	return out
}

func TestResidualTellsRightFromWrong(t *testing.T) {
	for _, o := range slices.DeleteFunc(slices.Clone(op.All), func(o *op.Operation) bool { return o.Iterative() || o.IsProduct() || o.Reflects() }) {
		for _, dtype := range array.Floats {
			for opts := range op.Reproducible {
				if !o.Accepts.Has(opts) {
					continue
				}
				for _, n := range []int{1, 2, 7} {
					name := fmt.Sprintf("%s %v n=%d options=%b", o.Name, dtype, n, opts)
					in := NewGenerator(dtype, 1, uint64(n)).Inputs(o, opts, op.Order(n, 3))
					out := answer(o, dtype, opts, in)
					if r := Residual(o, dtype, opts, in, out); r >= Threshold {
						t.Errorf("%s: the right answer has residual %g", name, r)
					}
					for k := range out {
						off := complex(1e5*LimitsOf(dtype).Eps(), 0)
						if o.Operand(len(in)+k).Form == op.Pivots {
							off = 1
						}
						for _, change := range []complex128{off, cmplx.NaN(), cmplx.Inf()} {
							wrong := slices.Clone(out)
							wrong[k] = out[k].Clone()
							wrong[k].Data[len(out[k].Data)-1] += change
							if r := Residual(o, dtype, opts, in, wrong); !(r >= Threshold) {
								t.Errorf("%s: output %d is off by %g and has residual %g", name, k, change, r)
							}
						}
					}
				}
			}
		}
	}
}

func TestResidualIgnoresScale(t *testing.T) {
	// For A·2^e, the first output grows by 2^(e·power/2).
	powers := map[*op.Operation]int{op.Inv: -2, op.Solve: -2, op.SPDInv: -2, op.Chol: 1, op.CholInv: -4, op.TriSolve: -2}
	for o, power := range powers {
		in := NewGenerator(array.C128, 2, 0).Inputs(o, 0, op.Order(9, 2))
		out := answer(o, array.C128, 0, in)
		out[0].Data[0] += 1e-9
		want := Residual(o, array.C128, 0, in, out)
		limit := 2000 / max(2, -power)
		for _, e := range []int{-limit, limit} {
			scaledIn := append([]Matrix{in[0].Scaled(e)}, in[1:]...)
			got := Residual(o, array.C128, 0, scaledIn, []Matrix{out[0].Scaled(e * power / 2)})
			if want < Threshold || math.Abs(got/want-1) > 1e-3 {
				t.Errorf("%s at 2^%d: residual %g, and %g unscaled", o.Name, e, got, want)
			}
		}
	}
}

func TestResidualAtTheEdges(t *testing.T) {
	one := func(values ...complex128) (ms []Matrix) {
		for _, z := range values {
			ms = append(ms, Scalar(z))
		}
		return ms
	}
	minusInf := complex(math.Inf(-1), 0)
	tiny := []Matrix{Identity(3).Scaled(-1000)}
	for i, c := range []struct {
		o       *op.Operation
		in, out []Matrix
		right   bool
	}{
		{op.Inv, one(2), one(0), false},
		{op.Inv, one(0), one(1), false},
		{op.Solve, one(2, 0), one(0), true},
		{op.Solve, one(2, 1), one(0), false},
		{op.Solve, one(0x1p1000, 0x1p-1000), one(0), true},
		{op.Solve, one(0x1p-1074, 0x1p-1073), one(2), true},
		{op.Solve, one(0x1p-1074, 0x1p-1073), one(2.001), false},
		{op.Det, one(0), one(0), true},
		{op.Det, one(3), one(0), false},
		{op.Det, one(3), one(-3), false},
		{op.Det, tiny, one(0), true},
		{op.Det, tiny, one(1e-300), false},
		{op.SLogDet, one(0), one(0, minusInf), true},
		{op.SLogDet, one(1), one(0, minusInf), false},
		{op.SLogDet, one(1), one(1, minusInf), false},
		{op.SLogDet, tiny, one(1, -3000*math.Ln2), true},
		{op.SLogDet, tiny, one(-1, -3000*math.Ln2), false},
	} {
		if r := Residual(c.o, array.F64, 0, c.in, c.out); (r < Threshold) != c.right {
			t.Errorf("case %d (%s): residual %g", i, c.o.Name, r)
		}
	}
}

func dense(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return real(m.At(i, j)) }, d)
	return d
}

func TestPrescribedCondition(t *testing.T) {
	g := NewGenerator(array.F64, 3, 0)
	for _, n := range []int{2, 5, 33} {
		for _, want := range []float64{1, 1e3, 1e12} {
			for i, m := range []Matrix{g.Conditioned(n, want), g.Definite(n, want), g.Triangular(n, want)} {
				if got := mat.Cond(dense(m), 2); math.Abs(got/want-1) > 0.01 {
					t.Errorf("generator %d, n=%d: condition number %g, want %g", i, n, got, want)
				}
			}
		}
	}
	u := NewGenerator(array.C128, 3, 0).Unitary(9)
	if r := Residual(op.Inv, array.C128, 0, []Matrix{u}, []Matrix{u.Adjoint()}); r >= Threshold {
		t.Errorf("Unitary's adjoint is not its inverse: residual %g", r)
	}
}

func TestReferenceAgreesWithGonum(t *testing.T) {
	g := NewGenerator(array.F64, 4, 0)
	for n := 1; n < 40; n++ {
		for _, a := range []Matrix{g.Normal(n, n), g.Unimodular(n), g.Permutation(n)} {
			want := make([]int, n)
			gonum.Implementation{}.Dgetrf(n, n, dense(a).RawMatrix().Data, n, want)
			_, pivots := LU(a)
			if !slices.EqualFunc(pivots.Data, want, func(p complex128, w int) bool { return int(real(p)) == w }) {
				t.Errorf("n=%d: pivots %v, want %v", n, pivots.Data, want)
			}
			det := Scalar(complex(mat.Det(dense(a)), 0))
			if r := Residual(op.Det, array.F64, 0, []Matrix{a}, []Matrix{det}); r >= Threshold {
				t.Errorf("n=%d: gonum's determinant has residual %g", n, r)
			}
		}
	}
}

func TestUnimodularIsExact(t *testing.T) {
	for n := 1; n < 40; n++ {
		a := NewGenerator(array.C64, 5, 0).Unimodular(n)
		if !slices.Equal(Inverse(a).Mul(a).Data, Identity(n).Data) {
			t.Errorf("n=%d: the inverse is not exact", n)
		}
	}
}

func TestStoreAndLoad(t *testing.T) {
	l := array.Layout{Shape: array.Shape{Count: 2, Rows: 3, Cols: 2}, Strides: array.Strides{Batch: 7, Row: -1, Col: 3}}
	for _, dtype := range array.Floats {
		m, memory := NewGenerator(dtype, 6, 0).Uniform(3, 2), make([]byte, 13*dtype.Size())
		m.Store(memory, dtype, 2, l, 1)
		if got := Load(memory, dtype, 2, l, 1); !slices.Equal(got.Data, m.Data) {
			t.Errorf("%v: loaded %v, stored %v", dtype, got.Data, m.Data)
		}
	}
}
