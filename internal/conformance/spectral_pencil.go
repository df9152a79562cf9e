package conformance

import (
	"fmt"
	"math"

	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// addPencils adds generalised problems whose B is not the identity.
func (s spectralSampler) addPencils(ordinary []matrix) {
	a, b := ordinary[0], ordinary[1]
	add := func(name string, a, b matrix) *sample { return s.add(name, []matrix{a, b}) }
	for _, cond := range []float64{1 / math.Sqrt(s.Eps()), 0.01 / s.Eps()} {
		add(fmt.Sprintf("B with condition number %.1g", cond), a, s.Definite(s.n, cond))
	}
	add("zero A", verify.New(s.n, s.n), b).spectrum = make([]complex128, s.n)
	add("A equal to B", b, b).spectrum = s.values(func(int) complex128 { return 1 })
	values, x := s.values(func(i int) complex128 { return complex(float64(i-s.n/2), 0) }), s.Conditioned(s.n, 2)
	add("congruent to a diagonal pair", x.Mul(diagonalOf(values).Mul(x.Adjoint())), x.Mul(x.Adjoint())).spectrum = values

	falling := func(i int) int { return s.MaxExp / 4 * (s.n - 1 - 2*i) / s.n }
	both := func(i, j int) int { return falling(i) + falling(j) }
	add("A and B graded alike", graded(a, both), graded(b, both)).extreme = true
	nearEnd := s.MaxExp - s.Digits
	for _, exps := range [][2]int{
		{nearEnd, nearEnd + 1}, {-nearEnd, -nearEnd - 1}, {0, nearEnd}, {0, -nearEnd}, {nearEnd / 2, -nearEnd / 2},
		{0, s.MaxExp}, {s.MinExp - 10, s.MinExp - 10}, {-nearEnd, nearEnd},
	} {
		add(fmt.Sprintf("A times 2^%d and B times 2^%d", exps[0], exps[1]), a.Scaled(exps[0]), b.Scaled(exps[1])).extreme = true
	}
	add("huge A and tiny B", a.Scaled(nearEnd), b.Scaled(-nearEnd)).want = overflow

	// B must fail just as it does in chol, but only after A is found to be finite.
	for _, bad := range (elimination{}).samples(problem{op: op.Chol, dtype: s.dtype, m: s.n, n: s.n, opts: s.opts}) {
		if bad.want.code != status.Done {
			add("B: "+bad.name, a, bad.inputs[0]).want = bad.want
		}
	}
	m := add("NaN in A and a zero B", a, verify.New(s.n, s.n))
	m.inputs[0].Set(s.n-1, s.n-1, complex(math.NaN(), 0))
	m.want = nonFinite
}
