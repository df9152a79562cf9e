package main

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/array"
)

const f32, f64, c64, c128 = array.F32, array.F64, array.C64, array.C128

var nan = complex(math.NaN(), 0)

// skewed is a matrix whose inverse, unskewed, is computed without rounding.
var skewed, unskewed = []complex128{2, 4, 0, 1}, []complex128{0.5, -2, 0, 1}

func TestEveryOperationsExampleRuns(t *testing.T) {
	inNewDirectory(t)
	command(t, exitDone, "gen spd --n 3 --batch 2,5 -o a.npy")
	command(t, exitDone, "gen normal --n 3 --cols 2 --batch 2,5 -o b.npy")
	command(t, exitDone, "gen spd --n 3 --seed 1 -o spd.npy")
	command(t, exitDone, "gen normal --n 3 --cols 20 --batch 2,5 -o data.npy")
	for _, o := range subcommands() {
		var stderr string
		for line := range strings.Lines(example(o)) {
			_, stderr = command(t, exitDone, strings.TrimPrefix(line, "  manymat "))
		}
		mustContain(t, stderr, "check passed")
		expect(t, "results.npz:status", f64, shape{2, 5}, 0)
		if !bytes.Equal(load(t, "result.npy").Data, load(t, "results.npz:"+o.Outputs[0].Name).Data) {
			t.Errorf("%s: the .npy file and the archive differ", o.Name)
		}
	}
}

func TestOutputsAndTheirShapes(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{2, 3, 2, 2}, 0, 1, 2, 4)
	command(t, exitDone, "lu a.npy -o f.npz")
	expect(t, "f.npz:lu", f32, shape{2, 3, 2, 2}, 2, 4, 0, 1)
	expect(t, "f.npz:pivots", f64, shape{2, 3, 2}, 1)
	mustContain(t, string(read(t, "f.npz")), "'<i4', 'fortran_order': False, 'shape': (2, 3, 2)")
	command(t, exitDone, "det a.npy -o det.npy")
	expect(t, "det.npy", f32, shape{2, 3}, -2)

	save(t, "one.npy", c64, shape{2, 2}, 1i, 0, 0, 1)
	command(t, exitDone, "slogdet one.npy -o s.npz")
	expect(t, "s.npz:sign", c64, shape{}, 1i)
	expect(t, "s.npz:logabsdet", f32, shape{}, 0)
	command(t, exitDone, "inv one.npy --rcond -o r.npz")
	expect(t, "r.npz:rcond", f32, shape{}, 1)

	save(t, "none.npy", f32, shape{0, 2, 2})
	_, stderr := command(t, exitDone, "inv none.npy --check -o x.npy")
	mustContain(t, stderr, "no unflagged matrix")
	expect(t, "x.npy", f32, shape{0, 2, 2})
}

func TestRightHandSides(t *testing.T) {
	inNewDirectory(t)
	for _, c := range []struct {
		a, b  shape
		flags string
		x     shape
		want  []complex128 // where b repeats 2, 1
	}{
		{shape{2, 2}, shape{2}, "", shape{2}, []complex128{-1, 1}},
		{shape{3, 2, 2}, shape{2}, "", shape{3, 2}, []complex128{-1, 1}},
		{shape{3, 2, 2}, shape{3, 2}, "", shape{3, 2}, []complex128{-1, 1}},
		{shape{1, 2, 2}, shape{3, 2}, "", shape{3, 2}, []complex128{-1, 1}},
		{shape{2, 2}, shape{3, 2}, "--rhs vector", shape{3, 2}, []complex128{-1, 1}},
		{shape{2, 2, 2}, shape{2, 2}, "--rhs vector", shape{2, 2}, []complex128{-1, 1}},
		{shape{2, 2, 2}, shape{2, 2}, "--rhs matrix", shape{2, 2, 2}, []complex128{-3, -1.5, 2, 1}},
		{shape{3, 2, 2}, shape{2, 2}, "", shape{3, 2, 2}, []complex128{-3, -1.5, 2, 1}},
		{shape{2, 2}, shape{3, 2, 1}, "", shape{3, 2, 1}, []complex128{-1, 1}},
		{shape{3, 2, 2}, shape{3, 2, 0}, "", shape{3, 2, 0}, nil},
		{shape{0, 2, 2}, shape{1, 2, 1}, "", shape{0, 2, 1}, nil},
	} {
		save(t, "a.npy", f64, c.a, skewed...)
		save(t, "b.npy", f64, c.b, 2, 1)
		command(t, exitDone, "solve a.npy b.npy --check -o x.npy "+c.flags)
		expect(t, "x.npy", f64, c.x, c.want...)
	}
}

func TestBatchAxesBroadcast(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 1, 1, 1}, 1, 2)
	save(t, "b.npy", f64, shape{3, 1, 1}, 2, 4, 8)
	command(t, exitDone, "solve a.npy b.npy --rhs matrix -o x.npy")
	expect(t, "x.npy", f64, shape{2, 3, 1, 1}, 2, 4, 8, 1, 2, 4)
}

func TestFortranOrder(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 2, 2}, 2, 1, 0, 0, 4, 0, 1, 4)
	save(t, "b.npy", f64, shape{2, 2}, 2, 3, 1, 4)
	save(t, "axes.npy", f64, shape{2, 3, 1, 1}, 1, 2, 3, 4, 5, 6)
	for _, path := range files(t) {
		markFortran(t, path)
	}
	command(t, exitDone, "inv a.npy --check -o x.npy")
	expect(t, "x.npy", f64, shape{2, 2, 2}, slices.Concat(unskewed, []complex128{1, 0, 0, 0.25})...)
	command(t, exitDone, "solve a.npy b.npy --rhs vector -o x.npy")
	expect(t, "x.npy", f64, shape{2, 2}, -1, 1, 3, 1)
	command(t, exitDone, "det axes.npy -o x.npy")
	expect(t, "x.npy", f64, shape{2, 3}, 1, 3, 5, 2, 4, 6)
}

func TestElementTypesPromote(t *testing.T) {
	inNewDirectory(t)
	for _, c := range []struct {
		a, b  array.DType
		flags string
		want  array.DType
	}{
		{f32, f32, "", f32}, {f32, f64, "", f64}, {f32, c64, "", c64}, {f64, c64, "", c128},
		{f32, array.I32, "", f64}, {f64, f64, "--dtype f32", f32}, {f32, c128, "--dtype c64", c64},
	} {
		save(t, "a.npy", c.a, shape{2, 2}, skewed...)
		save(t, "b.npy", c.b, shape{2}, 2, 1)
		command(t, exitDone, "solve a.npy b.npy -o x.npy "+c.flags)
		expect(t, "x.npy", c.want, shape{2}, -1, 1)
	}
	command(t, exitDone, "lu a.npy -o f.npz")
	command(t, exitDone, "lusolve f.npz:lu f.npz:pivots a.npy -o x.npy")
	expect(t, "x.npy", f32, shape{2, 2}, 1, 0, 0, 1)
}

func TestTriangularOptions(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", c128, shape{2, 2}, 2, 4, 2i, 1)
	save(t, "b.npy", c128, shape{2}, 2, 1)
	for flags, want := range map[string][]complex128{
		"":                        {1, 1 - 2i},
		"--upper":                 {-1, 1},
		"--conjugate":             {1, 1 + 2i},
		"--transpose":             {1 - 1i, 1},
		"--adjoint":               {1 + 1i, 1},
		"--unit-diagonal":         {2, 1 - 4i},
		"--right --upper":         {1, -3},
		"--reproducible --upper ": {-1, 1},
	} {
		command(t, exitDone, "trisolve a.npy b.npy --check -o x.npy "+flags)
		expect(t, "x.npy", c128, shape{2}, want...)
	}
}

func TestFlaggedMatrices(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{3, 2, 2}, slices.Concat([]complex128{1, 1, 1, 1}, skewed, []complex128{1, nan, 0, 1})...)
	_, stderr := command(t, exitFlagged, "inv a.npy --check -o r.npz")
	mustContain(t, stderr, "2 of 3 matrices flagged", "singular (1): matrix 0 at step 1", "non-finite input (1): matrix 2", "at matrix 1")
	expect(t, "r.npz:status", f64, shape{3}, 1, 0, 3)
	expect(t, "r.npz:step", f64, shape{3}, 1, -1, -1)
	lost := []complex128{nan, nan, nan, nan}
	expect(t, "r.npz:x", f64, shape{3, 2, 2}, slices.Concat(lost, unskewed, lost)...)

	save(t, "a.npy", f64, shape{4, 25, 1, 1}, -1)
	_, stderr = command(t, exitFlagged, "chol a.npy")
	mustContain(t, stderr, "not positive definite (100): matrices (0, 0) at step 0, (0, 1)", "and 90 more")
}

func TestNearlySingularMatricesWarn(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{2, 2, 2}, 1, 0, 0, 1, 1, 0, 0, 1e-9)
	for _, line := range []string{"inv a.npy", "solve a.npy a.npy"} {
		_, stderr := command(t, exitDone, line)
		mustContain(t, stderr, "warning: 1 of 2 matrices nearly singular", "1e-09", "matrix 1")
		if _, stderr = command(t, exitDone, line+" --dtype f64"); stderr != "" {
			t.Errorf("%s in f64: %s", line, stderr)
		}
	}
}

// Partial pivoting doubles the last column of Wilkinson's matrix at every step.
func TestCheckFailsOnGrowth(t *testing.T) {
	inNewDirectory(t)
	const n = 24
	a := make([]complex128, n*n)
	for i := range n {
		for j := range i {
			a[i*n+j] = -1
		}
		a[i*n+i], a[i*n+n-1] = 1, complex(1/float64(i+3), 0)
	}
	save(t, "a.npy", f32, shape{n, n}, a...)
	_, stderr := command(t, exitError, "lu a.npy --check -o f.npz")
	mustContain(t, stderr, "check failed")
	if got := files(t); len(got) != 1 {
		t.Errorf("left %v", got)
	}
}

func TestPrinting(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 2}, skewed...)
	if stdout, stderr := command(t, exitDone, "inv a.npy"); stdout != "x: f64 (2, 2)\n  0.5  -2\n    0   1\n" || stderr != "" {
		t.Errorf("got %q and %q", stdout, stderr)
	}
	stdout, _ := command(t, exitDone, "lu a.npy")
	mustContain(t, stdout, "lu: f64 (2, 2)", "pivots: i32 (2,)\n  0  1\n")
}

func TestOutputMayBeTheInput(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 2}, skewed...)
	command(t, exitDone, "inv a.npy -o a.npy --device cpu --threads 1")
	expect(t, "a.npy", f64, shape{2, 2}, unskewed...)
}

func TestBadInputChangesNothing(t *testing.T) {
	inNewDirectory(t)
	for path, s := range map[string]shape{
		"a.npy": {2, 2, 2}, "three.npy": {3, 2, 2}, "one.npy": {2, 2}, "wide.npy": {2, 3}, "tall.npy": {3, 2}, "line.npy": {3},
		"empty.npy": {0, 0}, "endless.npy": {1 << 45, 2, 0}, "x.npy": {1},
	} {
		save(t, path, f64, s, 2)
	}
	save(t, "complex.npy", c64, shape{1, 1}, 1i)
	save(t, "half.npy", f64, shape{2}, 0.5)
	must(t, os.WriteFile("cut.npy", read(t, "a.npy")[:150], 0o644))
	before, precious := files(t), read(t, "x.npy")

	for line, want := range map[string]string{
		"inv missing.npy":                       "missing.npy",
		"inv cut.npy":                           "truncated",
		"inv .":                                 "directory",
		"inv wide.npy":                          "square",
		"inv line.npy":                          "square",
		"inv empty.npy":                         "0×0",
		"inv complex.npy --dtype f64":           "imaginary",
		"inv a.npy --device cuda:9999":          "GPU",
		"solve a.npy line.npy":                  "b must have shape (..., 2)",
		"solve a.npy three.npy":                 "batches do not match",
		"solve a.npy one.npy":                   "--rhs vector or --rhs matrix",
		"solve one.npy tall.npy":                "add --rhs vector",
		"solve a.npy line.npy --rhs matrix":     "b must have shape (..., 2, k)",
		"solve one.npy endless.npy":             "memory",
		"trisolve one.npy wide.npy --right":     "b must have shape (..., k, 2)",
		"lusolve one.npy half.npy one.npy":      "integer",
		"lusolve one.npy one.npy one.npy":       "out of range",
		"lusolve one.npy line.npy one.npy":      "pivots must have shape (..., 2)",
		"gen normal --n 128 --batch 1e12":       "memory",
		"gen normal --n 100000 --cols 10000000": "too large",
	} {
		_, stderr := command(t, exitError, line+" -o x.npy")
		mustContain(t, stderr, want)
	}
	_, stderr := command(t, exitError, "inv a.npy -o missing/x.npy")
	mustContain(t, stderr, "cannot write missing/x.npy")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var interrupted strings.Builder
	if code := run(ctx, strings.Fields("inv a.npy -o x.npy"), io.Discard, &interrupted); code != exitError {
		t.Errorf("interrupted: exit %d", code)
	}
	mustContain(t, interrupted.String(), "interrupted")

	if !slices.Equal(files(t), before) || !bytes.Equal(read(t, "x.npy"), precious) {
		t.Errorf("the directory changed: %v", files(t))
	}
}
