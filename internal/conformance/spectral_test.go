package conformance

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// TestSpectralJudgeRejectsWrongAnswers spoils right answers, mostly in ways that no residual shows.
func TestSpectralJudgeRejectsWrongAnswers(t *testing.T) {
	const n, lastBit = 4, 1 + 0x1p-52
	set := func(output, at int, z complex128) func([]matrix) {
		return func(out []matrix) { out[output].Data[at] = z }
	}
	add := func(output, at int, z complex128) func([]matrix) {
		return func(out []matrix) { out[output].Data[at] += z }
	}
	swap := func(output, i, j int) func([]matrix) {
		return func(out []matrix) { out[output].SwapRows(i, j) }
	}
	times := func(z complex128, outputs ...int) func([]matrix) {
		return func(out []matrix) {
			for _, k := range outputs {
				out[k] = out[k].Map(func(_, _ int, x complex128) complex128 { return x*z + 0 })
			}
		}
	}
	for _, c := range []struct {
		op     *op.Operation
		dtype  array.DType
		sample string
		spoil  func(outputs []matrix)
		want   string
	}{
		{op.Eigh, array.F64, "normal", add(1, 5, 1e-9), "scaled residual"},
		{op.Eigh, array.F64, "normal", set(1, 5, cmplx.NaN()), "not finite"},
		{op.Eigh, array.F64, "normal", times(-1, 1), "want a positive number"},
		{op.Eigh, array.F64, "identity", set(1, 1, complex(math.Copysign(0, -1), 0)), "negative zero"},
		{op.Eigh, array.F64, "identity", times(lastBit, 0), "is missing"},
		{op.Eigh, array.F64, "clustered near 1, diagonal", swap(0, 2, 3), "out of order"},
		{op.Eigh, array.F64, "all huge", set(1, 0, 0), "not NaN"},
		{op.GenEigh, array.C128, "normal", times(1+1e-20i, 1), "want a positive number"},
		{op.GenEigh, array.C128, "A and B graded alike", times(1+1e-9, 1), "scaled residual"},
		{op.Eig, array.F64, "complex pairs", swap(0, 0, 1), "conjugate pair"},
		{op.Eig, array.F64, "repeated pairs", swap(0, 1, 2), "conjugate pair"},
		{op.Eig, array.F64, "complex pairs, hidden", func(out []matrix) { out[1].Data[0] *= lastBit }, "not exactly conjugate"},
		{op.Eig, array.F64, "identity", add(2, 1, 1e-30i), "column of left is not"},
		{op.Eig, array.F64, "normal", times(-1, 2), "of left is"},
		{op.EigVals, array.C128, "permuted triangular", times(lastBit, 0), "is missing"},
		{op.EigVals, array.C128, "out of balance by 2^53", add(0, 3, 1e-9), "is missing"},
		{op.EigVals, array.C128, "zero", add(0, 2, -1e-320i), "out of order"},
		{op.EigVals, array.C128, "zero", func(out []matrix) { copy(out[0].Data[2:], []complex128{-5e-324i, 5e-324i}) }, "out of order"},
		{op.Schur, array.F64, "normal", set(0, 2*n, 1e-300), "want zero"},
		{op.Schur, array.F64, "complex pairs", set(0, 2*n+1, 1e-300), "overlapping"},
		{op.Schur, array.F64, "complex pairs", func(out []matrix) { out[0].Data[0] *= lastBit }, "not standard"},
		{op.Schur, array.F64, "identity", set(0, n, 1e-300), "not standard"},
		{op.SVD, array.F64, "normal", times(-1, 0, 2), "want a positive number"},
		{op.SVD, array.F64, "clustered near 1, diagonal", swap(1, 0, 1), "out of order"},
	} {
		p := problem{op: c.op, dtype: c.dtype, m: n, n: n, opts: c.op.Accepts}
		samples := spectral{}.samples(p)
		s := samples[slices.IndexFunc(samples, func(s *sample) bool { return s.name == c.sample })]
		answers, _, err := call{problem: p, storage: storage{layout: rowMajor}, device: nativeCPU()}.run(t.Context(), []*sample{s})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.judge(s, answers[0]); err != nil {
			t.Errorf("%v, %s: %v", p, s.name, err)
		}
		c.spoil(answers[0].outputs)
		if _, err := p.judge(s, answers[0]); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, %s: the verdict on a wrong answer is %v, want %q", p, s.name, err, c.want)
		}
	}
}

// roomyCase returns a case whose arrays take more than the 48 KiB of shared memory that every GPU has.
func roomyCase(o *op.Operation) testCase {
	return testCase{problem: problem{op: o, dtype: array.C128, m: 40, n: 40, opts: o.Accepts}, storage: storage{layout: rowMajor}}
}

// TestLittleSharedMemory sends the matrices to the workspace.
func TestLittleSharedMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("the interpreter is slow at this order")
	}
	t.Parallel()
	gpu := engine.NewGPU(simulator.New(simulator.Config{Properties: cuda.Properties{SharedBytes: 48 << 10}}))
	var cases []testCase
	for _, o := range []*op.Operation{op.GenEigh, op.Eig, op.Schur, op.SVD} {
		c := roomyCase(o)
		spec := c.gpuSpec()
		if program, err := spec.Generate(gpu.Target(), spec.Plan(gpu.Target())); err != nil || program.WorkBytes == 0 {
			t.Errorf("%v has no workspace: %v", c, err)
		}
		cases = append(cases, c)
	}
	mustPass(t, gpu, cases)
}
