package conformance

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// TestJudgeRejectsWrongAnswers spoils right answers in the ways that a kernel might.
func TestJudgeRejectsWrongAnswers(t *testing.T) {
	const n = 6
	set := func(output, at int, z complex128) func(*answer) {
		return func(a *answer) { a.outputs[output].Data[at] = z }
	}
	times := func(output, at int, z complex128) func(*answer) {
		return func(a *answer) { a.outputs[output].Data[at] *= z }
	}
	const lastBit = 1 + 0x1p-52
	for _, c := range []struct {
		op     *op.Operation
		opts   op.Options
		sample string
		spoil  func(*answer)
		want   string
	}{
		{op.Inv, 0, "well conditioned", times(0, 7, 1+1e-9), "scaled residual"},
		{op.Inv, 0, "well conditioned", set(0, 7, cmplx.Inf()), "not finite"},
		{op.Inv, 0, "well conditioned", func(a *answer) { a.outcome = overflow }, "status"},
		{op.Inv, 0, "identity", times(0, 0, lastBit), "exact"},
		{op.Inv, 0, "zero row", func(a *answer) { a.step-- }, "at step 4"},
		{op.Inv, 0, "NaN among zeros", func(a *answer) { a.outcome = outcome{status.Singular, 0} }, "non-finite input"},
		{op.Inv, 0, "zero row", set(0, 9, complex(math.NaN(), 0)), "not NaN"},
		{op.Inv, op.RCond, "zero row", set(1, 0, 0), "rcond[0,0]"},
		{op.Inv, op.RCond, "well conditioned", times(1, 0, 1.001), "rcond is"},
		{op.Inv, op.RCond, "graded whole numbers", times(1, 0, 2), "rcond is"},
		{op.Solve, 0, "graded from 2^341", times(0, 0, 1+1e-9), "grading is undone"},
		{op.Solve, 0, "subnormal", times(0, 5, 1+1e-9), "scaled residual"},
		{op.Solve, 0, "growth past the range", func(a *answer) { a.outcome = done; clear(a.outputs[0].Data) }, "scaled residual"},
		{op.TriSolve, op.Right, "near overflow", times(0, 3, 1+1e-9), "scaled residual"},
		{op.LU, 0, "zero row", set(0, 0, cmplx.NaN()), "not finite"},
		{op.LU, 0, "zero matrix", set(1, 2, n-1), "pivot 2"},
		{op.Det, 0, "repeated row", set(0, 0, 1e-20), "singular"},
		{op.Det, 0, "permutation", times(0, 0, -1), "scaled residual"},
		{op.SLogDet, 0, "zero row", func(a *answer) { a.outputs = []matrix{verify.Scalar(1), verify.Scalar(-700)} }, "singular"},
		{op.SLogDet, 0, "lone subnormal pivot", times(1, 0, 1+1e-9), "scaled residual"},
		{op.Chol, 0, "well conditioned", set(0, 1, 1e-300), "want zero"},
		{op.Chol, op.Upper, "identity", set(0, 0, -1), "positive"},
		{op.SPDInv, 0, "well conditioned", times(0, 1, lastBit), "Hermitian"},
		{op.CholInv, 0, "well conditioned", func(a *answer) { a.outputs[0].Data[0] += 1e-300i }, "Hermitian"},
	} {
		p := problem{op: c.op, dtype: array.C128, m: n, n: n, rhs: 2, opts: c.opts}
		samples := elimination{}.samples(p)
		s := samples[slices.IndexFunc(samples, func(s *sample) bool { return s.name == c.sample })]
		answers, _, err := call{problem: p, storage: storage{layout: rowMajor}, device: interpretedCPU()}.run(t.Context(), []*sample{s, s})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := p.judge(s, answers[0]); err != nil {
			t.Errorf("%v, %s: %v", p, s.name, err)
		}
		c.spoil(&answers[1])
		if _, err := p.judge(s, answers[1]); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, %s: the verdict on a wrong answer is %v, want %q", p, s.name, err, c.want)
		}
		if p.compare(answers[1], answers[0]) == nil {
			t.Errorf("%v, %s: a wrong answer compares equal to the right one", p, s.name)
		}
	}
}

func TestJudgeRejectsAPassedOverPivot(t *testing.T) {
	// These factors are exact, and their second pivot is the larger by modulus alone.
	lu := matrix{Rows: 3, Cols: 3, Data: []complex128{1, 0, 0, 0, 4, 0, 0, 0.75 + 0.5i, 1}}
	a := lu.Clone()
	a.Set(2, 1, 3+2i)
	pivots := matrix{Rows: 3, Cols: 1, Data: []complex128{0, 1, 2}}
	p := problem{op: op.LU, dtype: array.C64, m: 3, n: 3}
	_, err := p.judge(&sample{inputs: []matrix{a}, want: done}, answer{done, []matrix{lu, pivots}})
	if err == nil || !strings.Contains(err.Error(), "pivot 1 is not the largest") {
		t.Errorf("the verdict is %v", err)
	}
}

func TestSameBits(t *testing.T) {
	if sameBits(0, math.Copysign(0, -1)) || sameBits(math.NaN(), 1) || !sameBits(math.NaN(), -math.NaN()) {
		t.Error("zeros of different signs must differ, and only NaNs may equal a NaN")
	}
}

func TestGuardsCatchEveryStrayWrite(t *testing.T) {
	shape := array.Shape{Count: 3, Rows: 2, Cols: 3}
	for _, l := range layouts {
		for _, dtype := range array.Floats {
			b := newBuffer("x", dtype, array.Layout{Shape: shape, Strides: l.strides(shape, 0)}, l.margin)
			if b.load(0).IsFinite() {
				t.Errorf("%s %v: the guards are not NaN", l.name, dtype)
			}
			b.clear()
			for _, b.output = range []bool{false, true} {
				unnoticed := 0
				for at := 0; at < len(b.data); at += dtype.Size() {
					b.before = slices.Clone(b.data)
					if b.data[at]++; b.checkUntouched() == nil {
						unnoticed++
					}
				}
				if want := map[bool]int{true: shape.Len()}[b.output]; unnoticed != want {
					t.Errorf("%s %v: %d elements may be written, want %d", l.name, dtype, unnoticed, want)
				}
			}
		}
	}
}
