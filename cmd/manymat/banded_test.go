package main

import (
	"fmt"
	"os"
	"testing"
)

func TestTridiagCommand(t *testing.T) {
	inNewDirectory(t)
	save(t, "ones.npy", f64, shape{4}, 1)
	save(t, "short.npy", f32, shape{3}, 1)
	save(t, "d.npy", f64, shape{2, 4}, 1, 1, 1, 1, 0, 1, 0, 1)
	save(t, "wide.npy", f64, shape{4, 3}, 1)
	must(t, os.WriteFile("ones.txt", []byte("1\n1\n1\n1\n"), 0o644))
	for _, inputs := range []string{"ones.npy ones.npy ones.npy ones.npy", "short.npy ones.npy short.npy ones.npy", "ones.txt ones.txt ones.txt ones.txt"} {
		command(t, exitDone, "tridiag "+inputs+" --check -o x.npy")
		expect(t, "x.npy", f64, shape{4}, 1, 0, 0, 1)
	}
	command(t, exitDone, "tridiag short.npy ones.npy short.npy wide.npy -o x.npy")
	expect(t, "x.npy", f64, shape{4, 3}, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1)
	stdout, _ := command(t, exitDone, "tridiag ones.npy ones.npy ones.npy ones.npy --periodic --check")
	mustContain(t, stdout, "0.33333")

	save(t, "zeros.npy", f64, shape{3}, 0)
	_, stderr := command(t, exitFlagged, "tridiag zeros.npy d.npy short.npy d.npy --check -o r.npz")
	mustContain(t, stderr, "1 of 2 matrices flagged", "singular", "1 at step 0", "check passed")
	_, stderr = command(t, exitError, "tridiag short.npy ones.npy short.npy ones.npy --periodic")
	mustContain(t, stderr, "periodic system it has 4")
	_, stderr = command(t, exitError, "tridiag ones.npy ones.npy ones.npy short.npy")
	mustContain(t, stderr, "b must have shape (..., 4)")
}

func TestBandSolveCommand(t *testing.T) {
	inNewDirectory(t)
	save(t, "ab.npy", f64, shape{2, 3}, 9, 1, 1, 2, 2, 2)
	save(t, "b.npy", f64, shape{3}, 4, 7, 6)
	command(t, exitDone, "bandsolve ab.npy b.npy --bands 0,1 --check -o x.npy")
	expect(t, "x.npy", f64, shape{3}, 1, 2, 3)
	for flags, want := range map[string]string{"": "bands", "--bands 1": "two bandwidths", "--bands 0,33": "0 to 32"} {
		_, stderr := command(t, exitUsage, "bandsolve ab.npy b.npy "+flags)
		mustContain(t, stderr, want)
	}
	_, stderr := command(t, exitError, "bandsolve ab.npy b.npy --bands 1,1")
	mustContain(t, stderr, "(..., 3, n)")
}

func TestSparseSolveCommand(t *testing.T) {
	inNewDirectory(t)
	const matrix = "%%MatrixMarket matrix coordinate real general\n3 3 4\n3 1 1\n1 3 2\n2 2 1\n2 2 3\n"
	must(t, os.WriteFile("a.mtx", []byte(matrix), 0o644))
	save(t, "b.npy", f64, shape{3}, 6, 8, 1)
	_, stderr := command(t, exitDone, "sparsesolve a.mtx b.npy --explain --check -o x.npy")
	mustContain(t, stderr, "uses tridiag", "check passed")
	expect(t, "x.npy", f64, shape{3}, 1, 2, 3)

	save(t, "values.npy", f64, shape{2, 4}, 1, 2, 1, 3, 1, 1, 1, 1)
	save(t, "dense.npy", f64, shape{2, 3, 3}, 0, 0, 2, 0, 4, 0, 1, 0, 0, 0, 0, 1, 0, 2, 0, 1, 0, 0)
	for _, inputs := range []string{"a.mtx b.npy --values values.npy", "dense.npy b.npy"} {
		command(t, exitDone, "sparsesolve "+inputs+" --check -o x.npy")
		expect(t, "x.npy", f64, shape{2, 3}, 1, 2, 3, 1, 4, 6)
	}
	_, stderr = command(t, exitError, "sparsesolve a.mtx b.npy --values b.npy")
	mustContain(t, stderr, "a.mtx has 4 entries")
	star := "%%MatrixMarket matrix coordinate real general\n5000 5000 100\n"
	for j := range 100 {
		star += fmt.Sprintln(1, j+1, 1)
	}
	must(t, os.WriteFile("star.mtx", []byte(star), 0o644))
	_, stderr = command(t, exitError, "sparsesolve star.mtx b.npy")
	mustContain(t, stderr, "too large and wide")
}

func TestToolsKnowBandedOperations(t *testing.T) {
	stdout, _ := command(t, exitDone, "bench --device cpu --ops tridiag,bandsolve,sparsesolve --dtypes f64 --sizes 300 --batch 9 --tsv")
	mustContain(t, stdout, "tridiag\tf64\t300\t9", "bandsolve\tf64", "sparsesolve\tf64")
	stdout, _ = command(t, exitDone, "selftest --device cpu --ops tridiag --depth quick")
	mustContain(t, stdout, " 0 failed")
	_, stderr := command(t, exitUsage, "export tridiag --n 4")
	mustContain(t, stderr, "tridiag has no single kernel")
}
