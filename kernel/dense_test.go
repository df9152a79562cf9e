package kernel_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/kernel"
)

type values = []kernel.Value

func list(x ...kernel.Value) values { return x }

// dense is an operation of the library and the function that stands for it.
type dense struct {
	op      *op.Operation
	options op.Options
	call    func(x values) values
}

// coefficients has the numbers of all the options here.
var coefficients = op.Coefficients{Alpha: -1.5, DDoF: 2, Loading: 0.25, Ridge: 0.5, Cutoff: 0.3}

var (
	upper  = kernel.With(manymat.Upper())
	fit    = kernel.With(manymat.Ridge(0.5), manymat.Cutoff(0.3))
	inRows = kernel.With(manymat.ConjugateTranspose(), manymat.Uncentered(), manymat.DDoF(2), manymat.Loading(0.25))
)

const ofSamples = op.Transpose | op.Conjugate | op.Uncentered | op.DDoF | op.Loading

func triSolve(options ...manymat.Option) func(values) values {
	return func(x values) values { return list(kernel.With(options...).TriSolve(x[0], x[1])) }
}

var denseOperations = []dense{
	{op.Inv, 0, func(x values) values { return list(kernel.Inv(x[0])) }},
	{op.Inv, op.RCond, func(x values) values { return list(kernel.Inv(x[0]), kernel.RCond(x[0])) }},
	{op.Solve, 0, func(x values) values { return list(kernel.Solve(x[0], x[1])) }},
	{op.LU, 0, func(x values) values { return list(kernel.LU(x[0])) }},
	{op.LUSolve, 0, func(x values) values { return list(kernel.LUSolve(x[0], x[1], x[2])) }},
	{op.Det, 0, func(x values) values { return list(kernel.Det(x[0])) }},
	{op.SLogDet, 0, func(x values) values { return list(kernel.SLogDet(x[0])) }},
	{op.Chol, 0, func(x values) values { return list(kernel.Chol(x[0])) }},
	{op.CholSolve, 0, func(x values) values { return list(kernel.CholSolve(x[0], x[1])) }},
	{op.CholInv, 0, func(x values) values { return list(kernel.CholInv(x[0])) }},
	{op.SPDSolve, 0, func(x values) values { return list(kernel.SPDSolve(x[0], x[1])) }},
	{op.SPDInv, 0, func(x values) values { return list(kernel.SPDInv(x[0])) }},
	{op.TriSolve, 0, func(x values) values { return list(kernel.TriSolve(x[0], x[1])) }},
	{op.TriSolve, op.Upper, func(x values) values { return list(kernel.TriSolveUpper(x[0], x[1])) }},
	{op.MatMul, 0, func(x values) values { return list(x[0].MatMul(x[1])) }},
	{op.Cov, 0, func(x values) values { return list(kernel.Cov(x[0])) }},
	{op.CovInv, 0, func(x values) values { return list(kernel.CovInv(x[0])) }},
	{op.QR, 0, func(x values) values { return list(kernel.QR(x[0])) }},
	{op.QRR, 0, func(x values) values { return list(kernel.QRR(x[0])) }},
	{op.LstSq, 0, func(x values) values { return list(kernel.LstSq(x[0], x[1])) }},
	{op.PInv, 0, func(x values) values { return list(kernel.PInv(x[0])) }},
	{op.Eigh, 0, func(x values) values { return list(kernel.Eigh(x[0])) }},
	{op.EigValsH, 0, func(x values) values { return list(kernel.EigValsH(x[0])) }},
	{op.GenEigh, 0, func(x values) values { return list(kernel.GenEigh(x[0], x[1])) }},
	{op.GenEigValsH, 0, func(x values) values { return list(kernel.GenEigValsH(x[0], x[1])) }},
	{op.Eig, 0, func(x values) values { return list(kernel.Eig(x[0])) }},
	{op.Eig, op.Left, func(x values) values { return list(kernel.EigLeft(x[0])) }},
	{op.EigVals, 0, func(x values) values { return list(kernel.EigVals(x[0])) }},
	{op.Schur, 0, func(x values) values { return list(kernel.Schur(x[0])) }},
	{op.SVD, 0, func(x values) values { return list(kernel.SVD(x[0])) }},
	{op.SVDVals, 0, func(x values) values { return list(kernel.SVDVals(x[0])) }},

	{op.Chol, op.Upper, func(x values) values { return list(upper.Chol(x[0])) }},
	{op.CholSolve, op.Upper, func(x values) values { return list(upper.CholSolve(x[0], x[1])) }},
	{op.CholInv, op.Upper, func(x values) values { return list(upper.CholInv(x[0])) }},
	{op.SPDSolve, op.Upper, func(x values) values { return list(upper.SPDSolve(x[0], x[1])) }},
	{op.SPDInv, op.RCond, func(x values) values { return list(kernel.SPDInv(x[0]), kernel.SPDRCond(x[0])) }},
	{op.SPDInv, op.Upper | op.RCond, func(x values) values { return list(upper.SPDInv(x[0]), upper.SPDRCond(x[0])) }},
	{op.TriSolve, op.Right | op.UnitDiagonal, triSolve(manymat.Right(), manymat.UnitDiagonal())},
	{op.TriSolve, op.Upper | op.Transpose, triSolve(manymat.Upper(), manymat.Transpose())},
	{op.TriSolve, op.Right | op.Transpose | op.Conjugate, triSolve(manymat.Right(), manymat.ConjugateTranspose())},
	{op.MatMul, op.Transpose | op.TransposeB | op.ConjugateB | op.Alpha, func(x values) values {
		return list(kernel.With(manymat.Transpose(), manymat.ConjugateTransposeB(), manymat.Alpha(-1.5)).MatMul(x[0], x[1]))
	}},
	{op.Cov, ofSamples, func(x values) values { return list(inRows.Cov(x[0])) }},
	{op.CovInv, op.RCond, func(x values) values { return list(kernel.CovInv(x[0]), kernel.CovRCond(x[0])) }},
	{op.CovInv, ofSamples | op.RCond, func(x values) values { return list(inRows.CovInv(x[0]), inRows.CovRCond(x[0])) }},
	{op.QR, op.Complete, func(x values) values { return list(kernel.With(manymat.Complete()).QR(x[0])) }},
	{op.LstSq, op.Ridge | op.Cutoff, func(x values) values { return list(fit.LstSq(x[0], x[1])) }},
	{op.WLstSq, 0, func(x values) values { return list(kernel.WeightedLstSq(x[0], x[1], x[2])) }},
	{op.WLstSq, op.Ridge | op.Cutoff, func(x values) values { return list(fit.WeightedLstSq(x[0], x[1], x[2])) }},
	{op.PInv, op.Cutoff, func(x values) values { return list(kernel.With(manymat.Cutoff(0.3)).PInv(x[0])) }},
	{op.Eigh, op.Upper, func(x values) values { return list(upper.Eigh(x[0])) }},
	{op.EigValsH, op.Upper, func(x values) values { return list(upper.EigValsH(x[0])) }},
	{op.GenEigh, op.Upper, func(x values) values { return list(upper.GenEigh(x[0], x[1])) }},
	{op.GenEigValsH, op.Upper, func(x values) values { return list(upper.GenEigValsH(x[0], x[1])) }},
}

// setting is what surrounds an operation in a kernel.
type setting int

const (
	alone     setting = iota
	computed          // its inputs and outputs pass through other steps
	crowded           // a large value beside it takes more lanes than it would
	inLoop            // it runs twice in a loop, and in a branch
	settings          // the count
	crowdSize = 48
)

type denseCase struct {
	dense
	dtype   array.DType
	size    op.Size
	setting setting
}

func (c denseCase) String() string {
	return fmt.Sprintf("%s+%d/%v/%dx%dx%d/%d", c.op.Name, c.options, c.dtype, c.size.M, c.size.N, c.size.Sides, c.setting)
}

func denseCases(orders ...int) (cases []denseCase) {
	for _, n := range orders {
		for _, d := range denseOperations {
			for _, dtype := range array.Floats {
				for s := range settings {
					size, variety := d.op.UsualSize(n), len(cases)/int(settings)+int(s)
					switch form := d.op.Inputs[len(d.op.Inputs)-1].Form; {
					case d.op.IsFit():
						size.M, size.Sides = []int{2 * n, n, max(n-1, 1), 2*n + 35, 300}[variety%5], []int{1, 2, 9}[variety%3]
					case d.op.Inputs[0].Form == op.Rectangle:
						size.M = []int{n, n + 2, max(n-1, 1)}[variety%3]
						size.Sides = 1
					case form == op.Sides || form == op.RightFactor:
						size.Sides = []int{1, n, 3, 7, n}[variety%5]
					}
					cases = append(cases, denseCase{d, dtype, size, s})
				}
			}
		}
	}
	return cases
}

// typeOf returns the type of an operand in a kernel, where integers are reals.
func (c denseCase) typeOf(i int) array.DType {
	if t := c.op.Operand(i).Form.DType(c.dtype); t != array.I32 {
		return t
	}
	return c.dtype.Real()
}

func (c denseCase) describe(k *kernel.Builder) {
	var in, out values
	for i, operand := range c.op.Inputs {
		rows, cols := operand.Form.Dims(c.size, c.options)
		x := input(k, fmt.Sprint(i), c.typeOf(i), rows, cols)
		if c.setting == computed {
			x = x.Neg().Neg()
		}
		in = append(in, x)
	}
	if c.setting != inLoop {
		out = c.call(in)
	} else {
		var results []kernel.Variable
		for i := len(in); i < c.op.Operands(c.options); i++ {
			x := k.Zeros(c.op.Operand(i).Form.Dims(c.size, c.options))
			if c.typeOf(i).IsComplex() {
				x = kernel.Complex(x, x)
			}
			results = append(results, k.Var(x))
		}
		_, turn := k.Index().DivMod(2)
		k.For(k.Int(2), func(t kernel.Int) {
			k.If(t.Equal(turn), func() {
				for i, x := range c.call(in) {
					results[i].Set(x)
				}
			})
		})
		for _, v := range results {
			out = append(out, v.Get())
		}
	}
	for i, x := range out {
		if c.setting == computed {
			x = x.T().T()
		}
		k.Store(fmt.Sprint(len(in)+i), x)
	}
	if c.setting == crowded {
		k.Store("crowd", k.Identity(crowdSize))
	}
}

// check requires the library's own bits and failures, for good, scaled, singular and non-finite matrices.
func (c denseCase) check(t *testing.T, d device) {
	const count, tiny, zero, notFinite = 9, 2, 4, 7
	g, inputs := verify.NewGenerator(c.dtype, 1, 2), make([][]verify.Matrix, len(c.op.Inputs))
	for item := range count {
		matrices := g.Inputs(c.op, c.options, c.size)
		for i, in := range c.op.Inputs { // The triangle that is not to be read differs.
			if c.options.Has(op.Upper) && in.Form == op.Square {
				matrices[i] = matrices[i].Map(func(i, j int, z complex128) complex128 { return z + complex(float64(max(i-j, 0)), 0) })
			}
		}
		if factor, special := map[int]complex128{tiny: complex(epsilon(c.dtype)*epsilon(c.dtype), 0), zero: 0, notFinite: nan}[item]; special {
			matrices[0] = matrices[0].Map(func(_, _ int, z complex128) complex128 { return z * factor })
		}
		if _, most := exponents(c.dtype); c.op == op.Eig && item > 0 { // some of these it must read a second time
			matrices[0] = matrices[0].Map(func(_, _ int, z complex128) complex128 { return verify.Ldexp(z, g.IntN(most)-most/2) })
		}
		for i, m := range matrices {
			inputs[i] = append(inputs[i], m)
		}
	}
	reference, args := engine.Call{Op: c.op, Options: c.options | op.Reproducible, Coefficients: coefficients, Device: (*engine.Device)(devices[0].Device)}, kernel.Args{}
	var outputs []batch
	for i := range c.op.Operands(c.options) {
		form := c.op.Operand(i).Form
		rows, cols := form.Dims(c.size, c.options)
		b := newBatch(c.typeOf(i), count, rows, cols)
		if i < len(inputs) {
			b, reference.Inputs[i] = batchOf(c.typeOf(i), inputs[i]...), batchOf(form.DType(c.dtype), inputs[i]...).Array
		} else {
			outputs = append(outputs, b)
		}
		args[fmt.Sprint(i)] = b.arg()
	}
	if c.setting == crowded {
		args["crowd"] = newBatch(c.dtype.Real(), count, crowdSize, crowdSize).arg()
	}
	var want []manymat.Failure
	if flagged, some := errors.AsType[*engine.BatchError](engine.Run(ctx, &reference)); some {
		for _, f := range flagged.Failures {
			want = append(want, manymat.Failure{Index: f.Index, Status: manymat.Status(f.Code), Step: f.Step, Op: f.Op.PublicName()})
		}
	}

	wantFailures(t, build(t, c.dtype, c.describe).Run(ctx, count, args, manymat.On(d.Device), manymat.Reproducible()), want...)
	for i, b := range outputs {
		expected := batch{reference.Outputs[i]}.matrices()
		for _, f := range want {
			for e := range expected[f.Index].Data {
				if expected[f.Index].Data[e] = nan; b.DType().IsComplex() {
					expected[f.Index].Data[e] *= 1i
				}
			}
		}
		for item, got := range b.matrices() {
			agree := sameBits
			if c.op == op.MatMul { // a small product is arithmetic, whose zeros keep their signs
				agree = func(x, y complex128) bool { return sameBits(x+0, y) }
			}
			wantEach(t, fmt.Sprintf("output %d of item %d", i, item), got.Data, expected[item].Data, agree)
		}
	}
}

func TestDenseOperationsMatchTheLibrary(t *testing.T) {
	onDevices(t, func(t *testing.T, d device) {
		// The strides are prime, so a sample meets every type and setting.
		for _, group := range []struct {
			orders []int
			stride int
		}{{[]int{1, 2, 3, 5}, 43}, {[]int{8, 17}, 37}, {[]int{40}, 149}, {[]int{100}, 719}} {
			if testing.Short() {
				group.stride = 4*group.stride + 1
			}
			for i, c := range denseCases(group.orders...) {
				// An interpreter takes seconds for the largest, and a minute if they iterate.
				slow := (d.name == "interp" || d.name == "simulated") && (c.size.N >= 100 || c.size.N >= 40 && c.op.Iterative())
				if *all || (i+len(d.name))%group.stride == 0 && !slow {
					t.Run(c.String(), func(t *testing.T) {
						t.Parallel()
						c.check(t, d)
					})
				}
			}
		}
	})
}

func TestOptionsMatchTheLibrary(t *testing.T) {
	for i, c := range denseCases(3) {
		if c.options != 0 && c.dtype == array.C128 && c.setting == alone && (!testing.Short() || i%5 == 0) {
			t.Run(c.String(), func(t *testing.T) { c.check(t, devices[0]) })
		}
	}
}

func TestWrongOptions(t *testing.T) {
	for want, c := range map[string]struct {
		kind error
		use  func(a kernel.Value) kernel.Value
	}{
		"chol: the option right":          {manymat.ErrOption, kernel.With(manymat.Right()).Chol},
		"cannot hold a batch or a device": {manymat.ErrOption, kernel.With(manymat.On(devices[0].Device)).Cov},
		"the cutoff is -1":                {manymat.ErrOption, kernel.With(manymat.Cutoff(-1)).PInv},
		"the loading is -1":               {manymat.ErrOption, kernel.With(manymat.Loading(-1)).Cov},
		"a ddof of 3 needs at least 4":    {manymat.ErrShape, kernel.With(manymat.DDoF(3)).Cov},
		"b is 3×1, but must be 3×3": {manymat.ErrShape, func(a kernel.Value) kernel.Value {
			return kernel.With(manymat.Right()).TriSolve(a, a.Diagonal())
		}},
		"weights must be real": {manymat.ErrType, func(a kernel.Value) kernel.Value {
			x, _, _ := kernel.WeightedLstSq(a, a, kernel.Complex(a, a).Diagonal())
			return x
		}},
	} {
		_, err := kernel.New[float64](func(k *kernel.Builder) { k.Store("x", c.use(k.Identity(3))) })
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not one with %q", err, want)
		}
	}
}
