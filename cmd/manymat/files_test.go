package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"math/cmplx"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/manymat/manymat/internal/filejob"
)

func saveText(t *testing.T, files map[string]string) {
	for path, text := range files {
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func TestEveryFormatGoesInAndOut(t *testing.T) {
	inNewDirectory(t)
	for _, extension := range []string{"npy", "npz", "mat", "mtx", "mtx.gz", "csv", "tsv", "txt"} {
		a, x := "a."+extension, "x."+extension
		save(t, a, f64, shape{2, 2}, skewed...)
		command(t, exitDone, "inv "+a+" --output x -o "+x)
		expect(t, x, f64, shape{2, 2}, unskewed...)
	}
	stdout, _ := command(t, exitDone, "inv a.mat --format csv")
	if stdout != "0.5,-2.0\n0.0,1.0\n" {
		t.Errorf("got %q", stdout)
	}
	if stdout, _ = command(t, exitDone, "inv a.mat -o -"); stdout != string(read(t, "x.npy")) {
		t.Errorf("got %q", stdout)
	}
	for line, want := range map[string]string{
		"solve - -": "only one input", "inv a.npy -o - --json": "cannot both", "inv a.npy -o x.csv --precision 3": "for printing",
		"inv a.csv --shape 2x": "not a size", "eig a.npy --plot a.bmp": ".png", "inv a.npy --plot a.png": "unknown flag",
	} {
		_, stderr := command(t, exitUsage, line)
		mustContain(t, stderr, want)
	}
}

func TestVectorsInOtherFormats(t *testing.T) {
	inNewDirectory(t)
	saveText(t, map[string]string{
		"a.csv": "2,4\n0,1\n", "row.csv": "2,1\n", "column.csv": "2\n1\n", "lines.csv": "2,4,0,1\n2,4,0,1\n2,4,0,1\n", "rows.csv": "2,1\n2,1\n2,1\n",
		"b.mtx": "%%MatrixMarket matrix coordinate real general\n2 1 2\n1 1 2\n2 1 1\n",
	})
	save(t, "a.mat", f64, shape{3, 2, 2}, skewed...)
	save(t, "b.mat", f64, shape{2, 3}, 2, 2, 2, 1, 1, 1)
	save(t, "pages.mat", f64, shape{3, 2, 1}, 2, 1)
	save(t, "books.mat", f64, shape{3, 4, 2, 1}, 2, 1)
	command(t, exitDone, "lu a.mat -o f.mat")
	for line, want := range map[string]shape{
		"solve a.csv row.csv":                      {2},
		"solve a.csv column.csv":                   {2},
		"solve a.csv column.csv --rhs matrix":      {2, 1},
		"solve a.csv b.mtx":                        {2, 1},
		"solve lines.csv rows.csv --shape 2x2":     {3, 2},
		"solve a.mat column.csv":                   {3, 2},
		"solve a.mat b.mat --rhs vector":           {3, 2},
		"solve a.mat pages.mat":                    {3, 2, 1},
		"solve a.mat pages.mat --rhs vector":       {3, 2},
		"solve a.mat books.mat":                    {3, 4, 2, 1},
		"lusolve f.mat:lu f.mat:pivots column.csv": {3, 2},
	} {
		command(t, exitDone, line+" --check -o x.npy")
		expect(t, "x.npy", f64, want, -1, 1)
	}
	command(t, exitDone, "matmul a.csv row.csv -o c.npy")
	expect(t, "c.npy", f64, shape{2}, 8, 1)
	_, stderr := command(t, exitError, "solve a.mat b.mat")
	mustContain(t, stderr, "--rhs vector or --rhs matrix")
}

func TestShow(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.mat", f32, shape{3, 1, 2}, 1, 2, 3, 4, 1.0/3, 6)
	save(t, "a.npy", f64, shape{30, 2, 2}, skewed...)
	saveText(t, map[string]string{"\x1b[2J.csv": "1\n", "large.mtx": "%%MatrixMarket matrix coordinate real general\n100000 100000 1\n5 7 2.5\n"})
	command(t, exitDone, "lu a.npy -o f.npz")
	for line, want := range map[string]string{
		"show a.mat --index -1 --precision 2": "a: f32 (3, 1, 2), in MATLAB 1×2×3\n[2]\n  0.33  6\n",
		"show f.npz:pivots --index 7":         "pivots: i32 (30, 2)\n  [7]  0  1\n",
		"show a.npy --index 29,0,1":           "a.npy: f64 (30, 2, 2)\n  [29, 0, 1]  4\n",
		"show large.mtx":                      "large.mtx: f64 (100000, 100000), sparse with 1 entry\n  [4, 6]  2.5\n",
		"show \x1b[2J.csv":                    `\x1b[2J.csv: f64 (1, 1)` + "\n  1\n",
	} {
		if got, _ := command(t, exitDone, line); got != want {
			t.Errorf("%s: got\n%swant\n%s", line, got, want)
		}
	}
	stdout, _ := command(t, exitDone, "show f.npz")
	mustContain(t, stdout, "lu: f64 (30, 2, 2)\n[0]\n  2  4\n", "...\n[28]\n", "status: i32 (30,)")
	stdout, _ = command(t, exitDone, "show a.npy --full")
	mustContain(t, stdout, "[15]\n  2  4\n")
	_, stderr := command(t, exitError, "show a.npy --index 30")
	mustContain(t, stderr, "out of range")

	var arrays []arraySummary
	stdout, _ = command(t, exitDone, "show f.npz large.mtx --json")
	must(t, json.Unmarshal([]byte(stdout), &arrays))
	if len(arrays) != 5 || fmt.Sprint(arrays[1]) != "{f.npz pivots i32 [30 2] <nil>}" || *arrays[4].Entries != 1 {
		t.Errorf("got %s", stdout)
	}
}

func TestSummary(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 2, 1, 1}, 2, 0)
	stdout, _ := command(t, exitFlagged, "inv a.npy --json --check --device cpu")
	var s filejob.Summary
	must(t, json.Unmarshal([]byte(stdout), &s))
	got := fmt.Sprintln(s.Operation, s.DType, s.Device, s.Count, s.Batch, s.Outputs, s.Flagged, s.Failures, *s.Check)
	if want := "inv f64 cpu 4 [2 2] [{x f64 [2 2 1 1]}] 2 [{1 singular 2 [1 3]}] {true 0 0}\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestPlots(t *testing.T) {
	inNewDirectory(t)
	command(t, exitDone, "gen normal --n 2 --batch 15000 -o a.npy")
	command(t, exitDone, "eigvals a.npy --plot a.svg")
	mustContain(t, string(read(t, "a.svg")), "Eigenvalues of 7500 of 15000 matrices", "Imaginary part")
	for _, values := range [][]complex128{{0}, {nan}, {1, 0, 0, 1 + 0x1p-52}, {1e-200, 0, 0, 2e-200}, {1e200, 0, 0, 1}, {1.7e308, 0, 0, -1.7e308}} {
		save(t, "a.npy", f64, shape{2, 2}, values...)
		code := exitDone
		if cmplx.IsNaN(values[0]) {
			code = exitFlagged
		}
		for _, operation := range []string{"eigvals", "svdvals"} {
			command(t, code, operation+" a.npy --plot a.png")
			_, err := png.DecodeConfig(bytes.NewReader(read(t, "a.png")))
			must(t, err)
		}
	}
	command(t, exitDone, "eigh a.npy --plot a.pdf --output vectors")
	mustContain(t, string(read(t, "a.pdf")), "%PDF")
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	root := rootCommand()
	addCompletion(root)
	visit(root)
}

func TestCompletion(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f64, shape{2, 2}, skewed...)
	command(t, exitDone, "lu a.npy -o f.npz")
	for line, want := range map[string]string{
		"__complete sh":                     "show\t",
		"__complete lusolve f.npz:s":        "f.npz:status\nf.npz:step\n:4\n",
		"__complete inv a.npy --dtype c":    "c64\nc128\n",
		"__complete eig a.npy --output v":   "values\nvectors\n",
		"__complete gen normal --format ma": "mat\n",
		"completion bash":                   "complete -o default",
	} {
		stdout, _ := command(t, exitDone, line)
		mustContain(t, stdout, want)
	}
}
