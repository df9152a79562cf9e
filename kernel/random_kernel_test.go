package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/kernel"
)

// author writes a random kernel on real matrices of one order.
type author struct {
	*rand.Rand
	*kernel.Builder
	n         int
	values    []kernel.Value
	variables []kernel.Variable
}

func (a *author) value() kernel.Value { return a.values[a.IntN(len(a.values))] }

func (a *author) formula() kernel.Value {
	x, y := a.value(), a.value()
	formulas := []func() kernel.Value{
		func() kernel.Value { return x.Sub(y.Scale(0.5)) },
		func() kernel.Value { return kernel.Tanh(x.MatMul(y)) },
		x.T,
		func() kernel.Value { return x.Add(y.Diagonal()).Mul(kernel.Cos(y.Sum())) },
		func() kernel.Value { return kernel.HStack(y.Column(a.Index()), x).Slice(0, a.n, 0, a.n) },
		func() kernel.Value { return kernel.Normal(a.n, a.n, a.Index(), a.Builder.Int(a.Int64())) },
		a.variables[a.IntN(len(a.variables))].Get,
		func() kernel.Value { return kernel.Inv(x) },
		func() kernel.Value { return kernel.Solve(kernel.Complex(x, y), y).Imag() },
		func() kernel.Value { return kernel.Chol(x.MatMul(x.T()).Add(y.At(0, 0).Scale(0.01))) },
		func() kernel.Value { q, _ := kernel.QR(x); return q },
		func() kernel.Value { return kernel.EigValsH(x).Add(y).Add(kernel.Det(y).Less(x)) },
	}
	return formulas[a.IntN(len(formulas))]()
}

func (a *author) block(statements, depth int) {
	inner := func() {
		outer := len(a.values)
		a.block(3, depth+1)
		a.variables[a.IntN(len(a.variables))].Set(a.values[len(a.values)-1])
		a.values = a.values[:outer]
	}
	for range statements {
		switch a.IntN(9 + 20*depth) {
		case 0:
			a.If(a.value().At(0, 0).Less(a.Const(0)), inner)
		case 1:
			_, count := a.Index().DivMod(3)
			a.For(count, func(kernel.Int) { inner() })
		case 2:
			a.Try(inner)
		default:
			a.values = append(a.values, a.formula())
		}
	}
}

// TestRandomKernels requires the same bits and failures from every device, each of which lays values out in its own way.
func TestRandomKernels(t *testing.T) {
	const count = 11
	kernels := 6
	if *all {
		kernels = 300
	}
	for seed := range kernels {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			n, dtype := []int{2, 3, 7, 10, 17}[seed%5], precisions[seed%2]
			k := build(t, dtype, func(k *kernel.Builder) {
				x, y := k.Input("x", n, n), k.Input("y", n, n)
				a := author{rand.New(rand.NewPCG(9, uint64(seed))), k, n, []kernel.Value{x, y}, []kernel.Variable{k.Var(x), k.Var(y.T())}}
				a.block(7, 0)
				k.Store("next x", a.values[len(a.values)-1])
				k.Store("z", a.variables[0].Get().Add(a.variables[1].Get()))
			})
			var want []complex128
			var flagged []manymat.Failure
			for i, d := range devices {
				x, y, z := normalBatch(dtype, count, n, n).on(d), normalBatch(dtype, 1, n, n), newBatch(dtype, count, n, n)
				args := kernel.Args{"x": x.arg(), "y": y.arg(), "next x": x.arg(), "z": z.arg()}
				got := failures(t, k.Run(ctx, count, args, manymat.On(d.Device), manymat.Reproducible()))
				if i == 0 {
					want, flagged = append(x.elements(), z.elements()...), got
				}
				if !slices.Equal(got, flagged) {
					t.Fatalf("the failures on %s are %v, not %v", d.name, got, flagged)
				}
				wantBits(t, "the results on "+d.name, append(x.elements(), z.elements()...), want)
			}
		})
	}
}
