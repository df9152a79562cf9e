package kernel_test

import (
	"fmt"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/kernel"
)

// perItem runs a kernel whose result is a real scalar.
func perItem(t *testing.T, d device, dtype array.DType, count int, f func(k *kernel.Builder) kernel.Value) ([]complex128, error) {
	t.Helper()
	x := newBatch(dtype, count, 1, 1)
	err := build(t, dtype, func(k *kernel.Builder) { k.Store("x", f(k)) }).Run(ctx, count, kernel.Args{"x": x.arg()}, manymat.On(d.Device))
	return x.elements(), err
}

// atBothSizes runs a test with matrices that lie in registers, and with some that lie in memory.
func atBothSizes(t *testing.T, test func(t *testing.T, d device, dtype array.DType, n int)) {
	inBothPrecisions(t, func(t *testing.T, d device, dtype array.DType) {
		for _, n := range []int{2, 11} {
			t.Run(fmt.Sprint(n), func(t *testing.T) { test(t, d, dtype, n) })
		}
	})
}

// shifted returns (i−2)·I for item i, which is singular for item 2 and positive definite after it.
func shifted(k *kernel.Builder, n int) kernel.Value {
	return k.Identity(n).Mul(k.Index().Sub(k.Int(2)).Real())
}

func TestOnlyABranchThatIsTakenCanFail(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		got, err := perItem(t, d, dtype, 7, func(k *kernel.Builder) kernel.Value {
			a, x := shifted(k, n), k.Var(k.Const(-1))
			k.If(k.Int(0).Less(k.Index()), func() {
				k.If(k.Index().Equal(k.Int(2)).Or(k.Index().Equal(k.Int(4))).Or(k.Index().Equal(k.Int(5))).Not(), func() { x.Set(kernel.Chol(a).At(1, 1)) })
			})
			return x.Get()
		})
		wantFailures(t, err, manymat.Failure{Index: 1, Status: manymat.NotPositiveDefinite, Op: "chol"})
		wantBits(t, "x", got, []complex128{-1, nan, -1, 1, -1, -1, 2})
	})
}

func TestTheFirstFailureCounts(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		got, err := perItem(t, d, dtype, 4, func(k *kernel.Builder) kernel.Value {
			inverse := kernel.Inv(shifted(k, n))
			kernel.Chol(inverse) // Its result is not needed, but its failure is.
			return inverse.At(0, 0)
		})
		wantFailures(t, err,
			manymat.Failure{Index: 0, Status: manymat.NotPositiveDefinite, Op: "chol"},
			manymat.Failure{Index: 1, Status: manymat.NotPositiveDefinite, Op: "chol"},
			manymat.Failure{Index: 2, Status: manymat.Singular, Op: "inv"})
		wantBits(t, "x", got, []complex128{nan, nan, nan, 1})
	})
}

// TestTryAndWhile adds to the diagonal until a matrix is positive definite.
func TestTryAndWhile(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		got, err := perItem(t, d, dtype, 5, func(k *kernel.Builder) kernel.Value {
			a, tries, passes := k.Var(shifted(k, n)), k.Var(k.Const(0)), k.Var(k.Const(0))
			k.While(2, func() kernel.Value {
				return k.Try(func() {
					tries.Set(tries.Get().Add(k.Const(1)))
					kernel.Chol(a.Get())
					passes.Set(passes.Get().Add(k.Const(100)))
				}).Not()
			}, func() { a.Set(a.Get().Add(k.Identity(n))) })
			return tries.Get().Add(passes.Get()).Add(a.Get().At(1, 1).Scale(10))
		})
		wantFailures(t, err, manymat.Failure{Status: manymat.NoConvergence, Step: -1, Op: "while"})
		wantBits(t, "x", got, []complex128{nan, 113, 112, 111, 121})
	})
}

// TestLoops has items that differ in their turns, and a matrix from before the loops that every turn needs
// before it makes others.
func TestLoops(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		got, err := perItem(t, d, dtype, 6, func(k *kernel.Builder) kernel.Value {
			step, sum := k.Identity(n).Scale(2), k.Var(k.Zeros(n, n))
			k.For(k.Index().Sub(k.Int(1)), func(i kernel.Int) {
				k.For(i.Add(k.Int(1)), func(kernel.Int) {
					half := kernel.Inv(step.T())
					sum.Set(sum.Get().Add(kernel.Solve(half, half.T().Neg()).T().Neg()))
				})
			})
			return sum.Get().Diagonal().Reduce(kernel.Min)
		})
		ok(t, err)
		wantBits(t, "x", got, []complex128{0, 0, 1, 3, 6, 10})
	})
}

func TestAValueOutlivesItsVariable(t *testing.T) {
	atBothSizes(t, func(t *testing.T, d device, dtype array.DType, n int) {
		got, err := perItem(t, d, dtype, 1, func(k *kernel.Builder) kernel.Value {
			v := k.Var(k.Range(n).Add(k.Zeros(n, n)))
			before := v.Get().Neg()
			v.Set(v.Get().T())
			return before.Add(v.Get().Scale(10)).At(0, 1)
		})
		ok(t, err)
		wantBits(t, "x", got, []complex128{10})
	})
}
