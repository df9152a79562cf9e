package main

import (
	"log"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/simulator"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

func TestSmallRuns(t *testing.T) {
	for args, want := range map[string]string{
		"-count 2e4 -mib 1":                     "20000 matrices",
		"-op geneigh -dtype c64 -n 3 -count 99": "99 matrices",
		"-ternary -op eig -n 3 -mib 1":          "19683 matrices",
		"-ternary -dtype f32 -n 3":              "19683 matrices",
	} {
		var out strings.Builder
		if err := run(t.Context(), strings.Fields(args), &out); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v\n%s", args, err, &out)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for _, args := range []string{"-op inv", "-n 0", "-dtype i32", "-count NaN", "-sample 0", "-ternary -n 5", "-ternary -op svd"} {
		if err := run(t.Context(), strings.Fields(args), t.Output()); err == nil {
			t.Errorf("%s was accepted", args)
		}
	}
}

func onSimulatedGPU(out *strings.Builder) *endurance {
	gpu := engine.NewGPU(simulator.New(simulator.Config{}))
	return &endurance{device: gpu, op: op.EigVals, dtype: array.F32, n: 2, sample: 8, out: log.New(out, "", 0)}
}

func TestPoolOnAGPU(t *testing.T) {
	var out strings.Builder
	e := onSimulatedGPU(&out)
	if err := e.random(t.Context(), 250, 100, 1); err != nil || e.tried != 250 || e.judged != 24 || e.flagged+e.wrong > 0 {
		t.Errorf("%v, with the tally %+v\n%s", err, e, &out)
	}
}

func TestFailuresAreCountedAndShown(t *testing.T) {
	var out strings.Builder
	e := onSimulatedGPU(&out)
	a, err := newOnHost(e.dtype, array.Shape{Count: 20, Rows: 2, Cols: 2})
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := e.newOutputs(newOnHost, 20)
	if err != nil {
		t.Fatal(err)
	}
	store(a, 3, verify.Identity(2).Scaled(200))
	inputs := []*engine.Array{a}
	// The check calls the last ten wrong.
	if err := e.run(t.Context(), pass{inputs, inputs, outputs}, func(k int) float64 { return float64(k + 20) }); err != nil {
		t.Fatal(err)
	}
	err = e.report(0)
	if text := out.String(); err == nil || !strings.Contains(text, "1 flagged, 10 wrong") ||
		!strings.Contains(text, "    +Inf 0\n    0 +Inf\n") || strings.Count(text, "a =") != mostShown {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestPowerSums(t *testing.T) {
	shift := verify.Build(4, 4, func(i, j int) complex128 { return verify.Identity(4).At(i, (j+1)%4) })
	if r := powerSumRatio(array.F64, shift, []complex128{1, 1i, -1, -1i}); r != 0 {
		t.Errorf("the roots of unity have the ratio %g", r)
	}
	// Only the fourth powers tell these from the eigenvalues.
	if r := powerSumRatio(array.F32, shift, make([]complex128, 4)); r < verify.Threshold {
		t.Errorf("zeros have the ratio %g", r)
	}
}
