package kernel_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/manymat/manymat"
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
	"github.com/manymat/manymat/kernel"
)

func solverOf(k *kernel.Builder, o *op.Operation) func(kernel.Value, kernel.Int, func(kernel.Int) kernel.Value, func(kernel.Solution)) {
	if o == op.SPDSolve {
		return k.SPDSolveEach
	}
	return k.SolveEach
}

// checkSolutions stores the right-hand sides too, and judges the solutions as the library's are judged.
func checkSolutions(t *testing.T, d device, o *op.Operation, dtype array.DType, n, sides int) {
	const count = 3
	g := verify.NewGenerator(dtype, 3, uint64(n))
	var as, shifts []verify.Matrix
	for range count {
		in := g.Inputs(o, 0, op.Order(n, 1))
		as, shifts = append(as, in[0]), append(shifts, in[1])
	}
	k := build(t, dtype, func(k *kernel.Builder) {
		shift := input(k, "shift", dtype, n, 1).Scale(2)
		solverOf(k, o)(input(k, "a", dtype, n, n), k.IntParam("sides"), func(j kernel.Int) kernel.Value {
			return kernel.Uniform(n, 1, k.Int(1), k.Index(), j).Add(shift)
		}, func(s kernel.Solution) {
			k.Store("b", s.B)
			k.Store("x", s.X)
			s.ReducePerItem("log", kernel.Max, s.LogAbsDet)
		})
	})
	b, x, log := newBatch(dtype, count*sides, n, 1), newBatch(dtype, count*sides, n, 1), newBatch(dtype.Real(), count, 1, 1)
	args := kernel.Args{"a": batchOf(dtype, as...).arg(), "shift": batchOf(dtype, shifts...).arg(), "sides": sides, "b": b.arg(), "x": x.arg(), "log": log.arg()}
	ok(t, k.Run(ctx, count, args, manymat.On(d.Device), manymat.Reproducible()))
	bs, xs := b.matrices(), x.matrices()
	for pair := range bs {
		i := pair / sides
		if ratio := verify.Residual(o, dtype, 0, []verify.Matrix{as[i], bs[pair]}, xs[pair:pair+1]); !(ratio < 30) {
			t.Fatalf("solution %d has a residual of %v", pair, ratio)
		}
		if u := bs[pair].Data[0] - 2*shifts[i].Data[0]; math.Abs(real(u)-0.5) > 0.51 || pair > 0 && bs[pair].Data[0] == bs[pair-1].Data[0] {
			t.Fatalf("right-hand side %d is not its own", pair)
		}
	}
	for i, got := range log.elements() {
		lu, _ := verify.LU(verify.AsRead(o, 0, as[i]))
		want := 0.0
		for j := range n {
			want += math.Log(cmplx.Abs(lu.At(j, j)))
		}
		wantNear(t, "log|det|", []complex128{got}, []complex128{complex(want, 0)}, 20*float64(n)*epsilon(dtype))
	}

	first := x.elements()
	ok(t, k.Run(ctx, count, args, manymat.On(devices[0].Device), manymat.Reproducible()))
	wantBits(t, "x on another device", x.elements(), first)
}

func TestSolutionsOfGeneratedSides(t *testing.T) {
	onDevices(t, func(t *testing.T, d device) {
		turn := len(d.name)
		for _, n := range []int{1, 2, 5, 8, 19, 37, 75, 128} {
			for _, o := range []*op.Operation{op.Solve, op.SPDSolve} {
				for _, dtype := range array.Floats {
					// With many sides, a GPU's blocks share their factors.
					sides := 19
					if turn++; turn%3 != 0 && n < 40 {
						sides = 131
					}
					if *all || turn%5 == 0 && n < 40 || turn%11 == 0 && n < 100 && !testing.Short() {
						t.Run(fmt.Sprint(o.Name, "/", dtype, "/", n, "/", sides), func(t *testing.T) {
							t.Parallel()
							checkSolutions(t, d, o, dtype, n, sides)
						})
					}
				}
			}
		}
	})
}

// TestResultsOfSides solves 1×1 systems, of which item 1 fails as a whole, and item 3 for two right-hand sides.
func TestResultsOfSides(t *testing.T) {
	inBothPrecisions(t, func(t *testing.T, d device, dtype array.DType) {
		k := build(t, dtype, func(k *kernel.Builder) {
			a := k.Input("a", 1, 1)
			k.Store("own", a)
			k.SPDSolveEach(a, k.IntParam("half").Mul(k.Int(2)), func(j kernel.Int) kernel.Value {
				bad := k.Index().Equal(k.Int(3)).And(k.Int(1).Less(j))
				return kernel.Select(bad, k.Const(math.Inf(1)), k.Input("b", 1, 1))
			}, func(s kernel.Solution) {
				k.Store("pair", s.I.Mul(k.Int(10)).Add(s.J).Real())
				k.Reduce("total", kernel.Sum, s.X)
				s.ReducePerItem("per item", kernel.Sum, s.X)
				s.ReducePerSide("per side", kernel.Min, kernel.HStack(s.X, s.X.Neg()))
			})
		})
		own, pair, total := newBatch(dtype, 4, 1, 1).on(d), newBatch(dtype, 16, 1, 1), newBatch(dtype, 1, 1, 1).on(d)
		perItem, perSide, status := newBatch(dtype, 4, 1, 1), newBatch(dtype, 4, 1, 2).on(d), newBatch(array.I32, 4, 1, 1).on(d)
		err := k.Run(ctx, 4, kernel.Args{
			"a": scalars(dtype, 1, -1, 4, 16).arg(), "b": scalars(dtype, 16, 32, 48, 64).on(d).arg(), "half": 2,
			"own": own.arg(), "pair": pair.arg(), "total": total.arg(), "per item": perItem.arg(), "per side": perSide.arg(),
		}, manymat.On(d.Device), manymat.WithStatus(status.arg().(*manymat.Batch[int32])))
		wantFailures(t, err,
			manymat.Failure{Index: 1, Status: manymat.NotPositiveDefinite, Op: "chol"},
			manymat.Failure{Index: 3, Status: manymat.NonFinite, Step: -1, Op: "cholsolve"})
		wantBits(t, "status", status.elements(), []complex128{0, 2, 0, 3})
		wantBits(t, "own", own.elements(), []complex128{1, nan, 4, 16})
		wantBits(t, "pair", pair.elements(), []complex128{0, 1, 2, 3, nan, nan, nan, nan, 20, 21, 22, 23, 30, 31, nan, nan})
		wantBits(t, "total", total.elements(), []complex128{160 + 40 + 3})
		wantBits(t, "per item", perItem.elements(), []complex128{160, nan, 40, nan})
		wantBits(t, "per side", perSide.elements(), []complex128{1, -16, 2, -32, 12, -48, 16, -64})
	})
}

func TestSingularMatrixLosesItsSides(t *testing.T) {
	onDevices(t, func(t *testing.T, d device) {
		for _, n := range []int{3, 40} {
			k := build(t, array.F64, func(k *kernel.Builder) {
				k.SolveEach(k.Identity(n).Mul(k.Index().Real()), k.Int(5), func(kernel.Int) kernel.Value { return k.Range(n) },
					func(s kernel.Solution) { s.ReducePerItem("x", kernel.Sum, s.X.At(2, 0)) })
			})
			x := newBatch(array.F64, 3, 1, 1)
			wantFailures(t, k.Run(ctx, 3, kernel.Args{"x": x.arg()}, manymat.On(d.Device)), manymat.Failure{Status: manymat.Singular, Op: "lu"})
			wantBits(t, "x", x.elements(), []complex128{nan, 10, 5})
		}
	})
}

func TestNoItemsOrNoSides(t *testing.T) {
	k := build(t, array.F64, func(k *kernel.Builder) {
		k.SolveEach(k.Const(2), k.IntParam("sides"), kernel.Int.Real, func(s kernel.Solution) {
			k.Reduce("total", kernel.LogSumExp, s.X)
			s.ReducePerItem("per item", kernel.Sum, s.X)
			s.ReducePerSide("per side", kernel.Min, s.X)
		})
	})
	onDevices(t, func(t *testing.T, d device) {
		for _, size := range [][2]int{{0, 2}, {2, 0}, {0, 0}} {
			total, perItem, perSide := newBatch(array.F64, 1, 1, 1), newBatch(array.F64, size[0], 1, 1), newBatch(array.F64, size[1], 1, 1)
			ok(t, k.Run(ctx, size[0], kernel.Args{"sides": size[1], "total": total.arg(), "per item": perItem.arg(), "per side": perSide.arg()}, manymat.On(d.Device)))
			inf := complex(math.Inf(1), 0)
			wantBits(t, "total", total.elements(), []complex128{complex(math.Inf(-1), 0)})
			wantBits(t, "per item", perItem.elements(), make([]complex128, size[0]))
			wantBits(t, "per side", perSide.elements(), slices.Repeat([]complex128{inf}, size[1]))
		}
	})
}
