package conformance

import (
	"cmp"
	"encoding/json"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/arrayfile"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/status"
	"github.com/manymat/manymat/internal/verify"
)

// hardCase is a folder of testdata: a batch that breaks careless algorithms, with its answers.
type hardCase struct {
	Op, Why string
	Failed  []int
	// RTol bounds the largest error of a matrix, relative to the largest element of its answer.
	RTol float64
}

// readBatch returns the matrices of a .npy file. Arrays of fewer than three axes hold columns or numbers.
func readBatch(t *testing.T, path string) (array.DType, array.Shape, []matrix) {
	t.Helper()
	source, err := arrayfile.Options{}.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	a, err := source.Read(t.Context(), source.DType())
	if err != nil {
		t.Fatal(err)
	}
	source.Close()
	shape, strides := append(slices.Clone(a.Shape), 1, 1), append(slices.Clone(a.Strides), 1, 1)
	l := array.Layout{
		Shape:   array.Shape{Count: shape[0], Rows: shape[1], Cols: shape[2]},
		Strides: array.Strides{Batch: strides[0], Row: strides[1], Col: strides[2]},
	}
	matrices := make([]matrix, l.Count)
	for k := range matrices {
		matrices[k] = verify.Load(a.Data, a.DType, 0, l, k)
	}
	return a.DType, l.Shape, matrices
}

func TestHardCases(t *testing.T) {
	specs, err := filepath.Glob(filepath.Join("testdata", "*", "case.json"))
	if err != nil || len(specs) == 0 {
		t.Fatalf("no cases in testdata: %v", err)
	}
	eachDevice(t, func(t *testing.T, d testDevice) {
		for _, spec := range specs {
			dir := filepath.Dir(spec)
			t.Run(filepath.Base(dir), func(t *testing.T) {
				t.Parallel()
				runHardCase(t, d, dir)
			})
		}
	})
}

func runHardCase(t *testing.T, d testDevice, dir string) {
	var c hardCase
	if text, err := os.ReadFile(filepath.Join(dir, "case.json")); err != nil {
		t.Fatal(err)
	} else if err := json.Unmarshal(text, &c); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if t.Failed() {
			t.Log(c.Why)
		}
	}()
	_, _, want := readBatch(t, filepath.Join(dir, "want.npy"))
	samples := make([]*sample, len(want))
	for k := range samples {
		samples[k] = &sample{want: done}
	}
	p := problem{op: cmp.Or(op.Lookup(c.Op), op.Tridiag)}
	for _, in := range p.op.Inputs {
		dtype, shape, matrices := readBatch(t, filepath.Join(dir, in.Name+".npy"))
		if in.Form == op.Sides || in.Form == op.RightFactor || in.Form == op.Product {
			p.rhs = shape.Cols
		} else {
			p.dtype, p.m, p.n = dtype, shape.Rows, shape.Cols
		}
		for k, m := range matrices {
			samples[k].inputs = append(samples[k].inputs, m)
		}
	}
	if p.op == op.Tridiag {
		c.checkTridiag(t, d, p, samples, want)
		return
	}
	c.check(t, d, p, samples, want)
	for withVectors, o := range valuesOnly {
		if o == p.op {
			p.op = withVectors
			c.check(t, d, p, samples, want)
		}
	}
}

func (c hardCase) check(t *testing.T, d testDevice, p problem, samples []*sample, want []matrix) {
	run := call{problem: p, storage: storage{layout: rowMajor, onHost: true, withStatus: true}, device: d.device, whole: len(samples)}
	answers, _, err := run.run(t.Context(), samples)
	if err != nil {
		t.Fatal(err)
	}
	for k, got := range answers {
		if flagged := got.code != status.Done; flagged != slices.Contains(c.Failed, k) {
			t.Errorf("matrix %d has status %v, and those to flag are %v", k, got.outcome, c.Failed)
		} else if flagged {
			if err := p.checkAllNaN(got.outputs); err != nil {
				t.Errorf("matrix %d: %v", k, err)
			}
		} else if e := relativeError(p, got.outputs, want[k]); !(e <= c.RTol) {
			t.Errorf("%v, matrix %d: error %.2g, allowed %.2g", p, k, e, c.RTol)
		} else if p.op.Iterative() || p.op.Reflects() {
			if _, err := p.judge(samples[k], got); err != nil {
				t.Errorf("%v, matrix %d: %v", p, k, err)
			}
		}
	}

	copies := 67
	if p.n > 8 {
		copies = 3
	}
	tiled, _, err := run.run(t.Context(), slices.Repeat(samples, copies))
	if err != nil {
		t.Fatal(err)
	}
	for k, got := range tiled {
		if err := p.compare(got, answers[k%len(samples)]); err != nil {
			t.Fatalf("matrix %d is a copy of matrix %d, but %v", k, k%len(samples), err)
		}
	}
}

// relativeError takes the elements of all the outputs in a row, as want has them, or else the eigenvalues
// or singular values alone, or the moduli of the diagonal of R.
// Those of a general matrix may be in any order.
func relativeError(p problem, outputs []matrix, want matrix) float64 {
	var got []complex128
	for _, m := range outputs {
		got = append(got, m.Data...)
	}
	if p.op.Iterative() {
		got = p.valuesOf(outputs)
	}
	if r := outputs[len(outputs)-1]; p.op == op.QR {
		got = verify.Build(want.Rows, 1, func(i, _ int) complex128 { return complex(cmplx.Abs(r.At(i, i)), 0) }).Data
	}
	if p.op == op.Eig || p.op == op.EigVals {
		got = matched(got, want.Data)
	}
	top, gap := 0.0, 0.0
	for i, w := range want.Data {
		top, gap = max(top, cmplx.Abs(w)), max(gap, cmplx.Abs(got[i]-w))
	}
	if top == 0 && gap < math.Ldexp(1, verify.LimitsOf(p.dtype).MinExp) {
		return 0
	}
	return gap / top
}
