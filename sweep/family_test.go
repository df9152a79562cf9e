package sweep

import (
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/manymat/manymat/kernel"
)

func matrixAt(t *testing.T, job Job, index int64) []complex128 {
	t.Helper()
	return must(must(New(job)).Evaluate(t.Context(), index, "A")).Data
}

// TestPinnedMatrices must never change: users' results rest on this map from seeds and indices to matrices.
func TestPinnedMatrices(t *testing.T) {
	const seed, index = 0xfedcba9876543210, 999_999_999_999_999
	plain := strings.NewReplacer("+0i", "", "(", "", ")", "")
	for _, c := range []struct {
		job  Job
		want string
	}{
		{Job{N: 2}, "[-1.2338371203929028 2.1576268082250323 1.5165614770875497 0.32512344325829906]"},
		{Job{N: 2, Float32: true}, "[1.9690088033676147 1.5168095827102661 1.1529912948608398 0.9336962699890137]"},
		{Job{N: 2, Entries: "normal:1:3", Structure: Symmetric}, "[-2.7015113611787083 5.54968443126265 5.54968443126265 1.9753703297748972]"},
		{Job{N: 2, Entries: "uniform"}, "[-0.01752140353114262 -0.19840455348815156 -0.4489939396936067 -0.5905100928782583]"},
		{Job{N: 2, Entries: "uniform:0:10", Float32: true}, "[4.912392616271973 4.268617630004883 4.007976531982422 6.954533576965332]"},
		{Job{N: 2, Entries: "complex", Structure: Hermitian}, "[-1.2338371203929028 1.0723709045348933-1.1639501516258i 1.0723709045348933+1.1639501516258i 0.32512344325829906]"},
		{Job{N: 1, Entries: "complex-uniform"}, "[-0.01752140353114262-0.882674374054256i]"},
		{Job{N: 3, Entries: "-1,0,1,5"}, "[-1 1 0 -1 5 1 0 5 0]"},
		{Job{N: 3, Entries: "1,i,-1,-i", Structure: Hermitian}, "[-1 1 0-1i 1 -1 0+1i 0+1i 0-1i 1]"},
		{Job{N: 4, Entries: "0,1,2,3,4,5,6,7,8,9", All: true}, "[0 9 9 9 9 9 9 9 9 9 9 9 9 9 9 9]"},
		{Job{Matrix: "a, b, c, t", Random: []Parameter{{"a", "normal"}, {"b", "complex"}, {"c", "2,3,5"}}, Grid: []Axis{{"t", 0, 1, 1000}}, Count: 3e12}, "[-1.4098188554972135 -0.3108556443661331+0.9464566825551478i 2 0.3333333333333333]"},
	} {
		c.job.Seed = seed
		if got := plain.Replace(fmt.Sprint(matrixAt(t, c.job, index))); got != c.want {
			t.Errorf("%+v gives %s", c.job, got)
		}
	}
}

func philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	for range 10 {
		high0, low0 := bits.Mul32(counter[0], 0xD2511F53)
		high2, low2 := bits.Mul32(counter[2], 0xCD9E8D57)
		counter = [4]uint32{high2 ^ counter[1] ^ key[0], low2, high0 ^ counter[3] ^ key[1], low0}
		key = [2]uint32{key[0] + 0x9E3779B9, key[1] + 0xBB67AE85}
	}
	return counter
}

// TestSetsAsDocumented draws as the manual says. Order 11 takes the kernel's loops.
func TestSetsAsDocumented(t *testing.T) {
	const seed, index = 5<<32 + 6, 7<<32 + 8
	set := []complex128{2, 3, 5, 7, 11, 13, 17}
	for _, n := range []int{3, 11} {
		want := make([]complex128, n*n)
		for e := range want {
			words := philox([4]uint32{uint32(e / 2), 3, 8, 7}, [2]uint32{6, 5})
			member, _ := bits.Mul64(uint64(words[e%2*2])<<32|uint64(words[e%2*2+1]), uint64(len(set)))
			want[e] = set[member]
		}
		for _, single := range []bool{false, true} {
			wantSame(t, "the matrix", matrixAt(t, Job{N: n, Entries: "2,3,5,7,11,13,17", Seed: seed, Float32: single}, index), want)
		}
	}
}

func TestStructures(t *testing.T) {
	for _, n := range []int{4, 9} {
		general := matrixAt(t, Job{N: n, Entries: "complex"}, 3)
		for structure, entry := range map[Structure]func(i, j int) complex128{
			Symmetric: func(i, j int) complex128 { return general[max(i, j)*n+min(i, j)] },
			Hermitian: func(i, j int) complex128 {
				return map[int]complex128{1: general[i*n+j], 0: complex(real(general[i*n+j])*math.Sqrt2, 0), -1: cmplx.Conj(general[j*n+i])}[max(min(i-j, 1), -1)]
			},
			Tridiagonal: func(i, j int) complex128 { return map[bool]complex128{true: general[i*n+j]}[max(i-j, j-i) <= 1] },
			SymmetricTridiagonal: func(i, j int) complex128 {
				return map[bool]complex128{true: general[max(i, j)*n+min(i, j)]}[max(i-j, j-i) <= 1]
			},
			Hessenberg: func(i, j int) complex128 { return map[bool]complex128{true: general[i*n+j]}[i-j <= 1] },
		} {
			for e, got := range matrixAt(t, Job{N: n, Entries: "complex", Structure: structure}, 3) {
				if want := entry(e/n, e%n); cmplx.Abs(got-want) > 1e-15*cmplx.Abs(want) {
					t.Errorf("%s, order %d: element %d is %v, not %v", structure, n, e, got, want)
				}
			}
		}
	}
}

func TestAllIsEveryMatrixOnce(t *testing.T) {
	for structure, want := range map[Structure]int64{Symmetric: 729, Hermitian: 8 * 27, Tridiagonal: 2187, SymmetricTridiagonal: 243, Hessenberg: 6561} {
		s, seen := must(New(Job{N: 3, Entries: "1,i,2", All: true, Structure: structure})), map[[9]complex128]bool{}
		for _, a := range valuesOf(t, s, "A", 0, int(s.Count())) {
			seen[[9]complex128(a)] = true
		}
		wantSame(t, string(structure), []any{s.Count(), len(seen)}, []any{want, want})
	}
	last := matrixAt(t, Job{N: 31, Entries: "3,4", All: true, Structure: SymmetricTridiagonal, Float32: true}, 1<<61-2)
	wantSame(t, "the ends of the last matrix but one", []complex128{last[0], last[1], last[2], last[959], last[960]}, []complex128{4, 4, 0, 4, 3})
}

func TestFormulaFamilies(t *testing.T) {
	for _, c := range []struct {
		job   Job
		index int64
		want  []complex128
	}{
		{Job{Matrix: "0, 1; -k, -c", Grid: []Axis{{"k", 0, 10, 6}, {"c", -1, 1, 5}}}, 13, []complex128{0, 1, -4, -0.5}},
		{Job{Matrix: "t", Grid: []Axis{{"t", 0.1, 0.7, 7}}}, 6, []complex128{0.7}},
		{Job{N: 2, Matrix: "1 / (i + j + n)"}, 0, []complex128{0.5, 1.0 / 3, 1.0 / 3, 0.25}},
		{Job{N: 2, Matrix: "j + 2i", Structure: Hermitian}, 0, []complex128{0, -2i, 2i, 1}},
		{Job{N: 2, Matrix: "n * i", Grid: []Axis{{"n", 5, 5, 1}}}, 0, []complex128{0, 0, 5, 5}},
		{Job{N: 2, Entries: "0,1", All: true, Matrix: "X @ X' + t * eye(n)", Grid: []Axis{{"t", 0, 10, 2}}}, 16 + 0b1101, []complex128{12, 1, 1, 11}},
	} {
		wantSame(t, c.job.Matrix, matrixAt(t, c.job, c.index), c.want)
	}
}

func TestGenerator(t *testing.T) {
	job := Job{N: 3, Count: 500, Seed: 9, Reductions: reductions("mean det(A)", "max trace(A)")}
	want := run(t, job, Options{})
	job.Generator = &Generator{"normal", func(k *kernel.Builder) map[string]kernel.Value {
		a := kernel.Normal(3, 3, k.Int(9), k.Index())
		return map[string]kernel.Value{"A": a, "d": kernel.Det(a)}
	}}
	job.Reductions[0].Expr, want.Results[0].Expr = "d", "d"
	o := Options{State: t.TempDir()}
	wantSame(t, "the results", run(t, job, o).Results, want.Results)
	wantSame(t, "the merged results", must(Merge(t.Context(), o.State)).Results, want.Results)

	job.Generator.Func = func(k *kernel.Builder) map[string]kernel.Value {
		return map[string]kernel.Value{"A": k.Identity(3), "d": k.Const(1)}
	}
	_, err := must(New(job)).Run(t.Context(), o)
	wantError(t, err, "a different job", "generator normal")
}
