package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/device/cuda"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/sample"
)

func TestWrongUsage(t *testing.T) {
	inNewDirectory(t)
	for line, want := range map[string]string{
		"invert a.npy":                    "Did you mean this?\n\tinv\n",
		"potrf a.npy":                     "Did you mean this?\n\tchol\n",
		"solve a.npy":                     "takes A B, but got 1 argument",
		"inv a.npy --upper":               "unknown flag",
		"inv a.npy --dtype f16":           "f32, f64, c64 or c128",
		"inv a.npy --device gpu":          "cuda:N",
		"inv a.npy --threads 0":           "whole number",
		"inv a.npy -o x.doc":              "one of .npy, .npz",
		"inv a.npy --output l":            "choose from x, status, step, rcond",
		"lu a.npy -o f.npy":               "--output",
		"solve a.npy b.npy --rhs row":     "matrix, vector",
		"eigh a.npy b.npy c.npy":          "takes A [B], but got 3 arguments",
		"geneigh a.npy b.npy":             "unknown command",
		"eigvals a.npy --left":            "unknown flag",
		"svd a.npy -o f.npy":              "svd gives u, s and vh",
		"kernel eig --n 3 --cols 2":       "not square",
		"kernel svd --n 200":              "at most 128",
		"gen normal":                      `"n" not set`,
		"gen magic --n 3":                 "hilbert",
		"gen spd --n 3 --cols 2":          "square",
		"gen normal --n 3 --cond 10":      "--cond",
		"gen spd --n 3 --cond 0.5":        "at least 1",
		"gen spd --n 3 --batch -1":        "whole number",
		"devices cpu":                     "no arguments",
		"selftest --ops invert":           "unknown operation",
		"bench --sizes 8-4":               "range",
		"bench --sizes 0":                 "from 1 to",
		"kernel inv --n 3 --upper":        "no option --upper",
		"kernel inv --n 3 --target sm_60": "sm_70",
		"kernel inv --n 3 --plan fast":    "plan",
		"kernel inv --n 3 --stage code":   "-o",
	} {
		stdout, stderr := command(t, exitUsage, line)
		mustContain(t, stderr, want, "--help")
		if stdout != "" || len(files(t)) > 0 {
			t.Errorf("%s: printed %q and wrote %v", line, stdout, files(t))
		}
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		stdout, _ := command(t, exitDone, cmd.Name()+" --help")
		_, examples, _ := strings.Cut(stdout, "Examples:")
		mustContain(t, examples, "manymat "+cmd.Name())
	}
}

func TestGen(t *testing.T) {
	inNewDirectory(t)
	for _, kind := range sample.Kinds {
		command(t, exitDone, "gen "+kind.Name+" --n 3 --batch 1e3 --dtype c64 --seed 5 -o long.npy")
		command(t, exitDone, "gen "+kind.Name+" --n 3 --batch 2,3 --dtype c64 --seed 5 -o short.npz")
		long, short := load(t, "long.npy"), load(t, "short.npz:a")
		if !bytes.HasPrefix(long.Data, short.Data) || !slices.Equal(short.Shape, shape{2, 3, 3, 3}) || long.DType != c64 {
			t.Errorf("%s: %v %v does not start like %v", kind.Name, long.DType, long.Shape, short.Shape)
		}
		command(t, exitDone, "inv long.npy --check -o x.npy")
	}
	first, _ := command(t, exitDone, "gen normal --n 2 --seed 1")
	if second, _ := command(t, exitDone, "gen normal --n 2 --seed 2"); first == second {
		t.Error("two seeds gave one matrix")
	}
	command(t, exitDone, "gen hilbert --n 2 -o h.npy")
	expect(t, "h.npy", f64, shape{2, 2}, 1, 0.5, 0.5, 1.0/3)
}

func TestDevices(t *testing.T) {
	stdout, _ := command(t, exitDone, "devices --json")
	var entries []deviceEntry
	must(t, json.Unmarshal([]byte(stdout), &entries))
	if len(entries) < 2 || entries[0].Name != "cpu" || !entries[0].Usable || entries[1].Usable == (entries[1].Reason != "") {
		t.Errorf("got %s", stdout)
	}

	var text strings.Builder
	gpu := cuda.Properties{Name: "Example", Memory: 3 << 29, Multiprocessors: 8, DriverVersion: 12040}
	must(t, listDevices(&text, []engine.Info{{Name: "cuda:0", Backend: "sm_80", GPU: gpu}, {Name: "cuda:1", Err: errors.New("too old")}}, false))
	mustContain(t, text.String(), "cuda:0  Example, sm_80, 8 multiprocessors, 1.5 GiB, CUDA 12.4\n", "cuda:1  not usable: too old\n")
}

func TestDemo(t *testing.T) {
	stdout, _ := command(t, exitDone, "demo --batch 1000")
	mustContain(t, stdout, "Device:", "1000 random 4×4", "matrices a second", "all are right")
}

func TestSelftest(t *testing.T) {
	stdout, _ := command(t, exitDone, "selftest --device cpu --ops inv,chol --dtypes f32 --sizes 2-3")
	if !regexp.MustCompile(`\n[1-9]\d* passed, 0 failed\n$`).MatchString(stdout) {
		t.Errorf("got %s", stdout)
	}
}

func TestBenchTSV(t *testing.T) {
	stdout, _ := command(t, exitDone, "bench --device cpu --ops copy,solve --dtypes f32 --sizes 2-3 --batch 50 --threads 1 --tsv")
	lines := strings.Split(strings.TrimSuffix(stdout, "\n"), "\n")
	if len(lines) != 5 || lines[0] != "peer\top\tdtype\tn\tbatch\tns_per_matrix" {
		t.Fatalf("got %s", stdout)
	}
	last, ok := strings.CutPrefix(lines[4], "manymat\tsolve\tf32\t3\t50\t")
	if _, err := strconv.ParseFloat(last, 64); !ok || err != nil {
		t.Errorf("got %q", lines[4])
	}
}

func TestBenchModes(t *testing.T) {
	for mode, want := range map[string]string{"resident": "GFLOP/s", "latency": "µs/call", "compile": "ms/kernel"} {
		stdout, _ := command(t, exitDone, "bench --device cpu --ops inv --dtypes f64 --sizes 2 --batch 10 --mode "+mode)
		mustContain(t, stdout, want, "inv")
	}
	_, stderr := command(t, exitError, "bench --device cpu --mode pinned")
	mustContain(t, stderr, "GPU")
}

func TestKernelStages(t *testing.T) {
	inNewDirectory(t)
	stdout, _ := command(t, exitDone, "kernel solve --n 8 --dtype f32 --target sm_80 --stage ptx --rcond")
	mustContain(t, stdout, ".target sm_80", ".entry")

	command(t, exitDone, "kernel svd --n 200 --cols 2 --stage ptx")

	plans, _ := command(t, exitDone, "kernel inv --n 8 --stage plans")
	lines := strings.Fields(plans)
	usual, _ := command(t, exitDone, "kernel inv --n 8")
	first, _ := command(t, exitDone, "kernel inv --n 8 --plan "+lines[0])
	last, _ := command(t, exitDone, "kernel inv --n 8 --plan "+lines[len(lines)-1])
	if usual != first || usual == last {
		t.Errorf("the first plan should be the usual one, and the last should not:\n%s", plans)
	}
	command(t, exitError, "kernel inv --n 8 --plan 3x1")
	command(t, exitError, "kernel inv --n 8 --target avx2 --stage ptx")

	const vzeroupper, armReturn = "\xc5\xf8\x77", "\xc0\x03\x5f\xd6"
	for target, ending := range map[string]string{"avx2": vzeroupper, "avx512": vzeroupper, "neon": armReturn} {
		command(t, exitDone, "kernel chol --n 3 --stage code -o code.bin --target "+target)
		if !bytes.Contains(read(t, "code.bin"), []byte(ending)) {
			t.Errorf("%s: not a kernel's machine code", target)
		}
	}
}
