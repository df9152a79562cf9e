package main

import "testing"

func TestExport(t *testing.T) {
	inNewDirectory(t)
	command(t, exitDone, "export spdsolve --n 3 --sides 2 --dtype c64 --upper --rcond --name gain -o gain.cuh")
	mustContain(t, string(read(t, "gain.cuh")), "struct gain {", "3×2 Complex", "Only the upper triangle of a counts", "One thread",
		"int run(const Complex* a, const Complex* b, Complex* x, float* rcond, int* step = nullptr)")

	for line, parts := range map[string][]string{
		"matmuladd --n 2 --cols 3 --sides 4 --alpha 0.5 --column-major": {"Options: alpha 0.5.", "column by column", "double* c_out"},
		"inv --n 8 --per warp --threads 8":                              {"threads = 32, matrices = 4, threads_per_matrix = 8", "memory: x and a."},
		"wlstsq --n 2000 --cols 3 --sides 2 --cutoff 1e-3":              {"Options: cutoff 0.001.", "2000×2 double", "int* rank"},
		"eigh --n 128":                  {"void* work", "exactly"},
		"eigvalsh --n 128 --shared 227": {"work_bytes = 0"},
	} {
		header, _ := command(t, exitDone, "export "+line)
		mustContain(t, header, parts...)
	}
}

func TestExportRefuses(t *testing.T) {
	for line, reason := range map[string]string{
		"inv":                         `"n" not set`,
		"invert --n 3":                "unknown operation",
		"inv --n 129":                 "the largest supported is 128",
		"inv --n 3 --cols 4":          "is not square",
		"inv --n 3 --sides 2":         "inv has no option --sides",
		"inv --n 3 --upper":           "inv has no option --upper",
		"matmul --n 3 --beta 2":       "matmul has no option --beta",
		"matmul --n 3 --alpha 2j":     "the real type",
		"lstsq --n 8 --ridge -1":      "the ridge is -1",
		"covinv --n 8 --cols 4":       "too few samples",
		"inv --n 3 --per grid":        "choose from block, thread, warp",
		"inv --n 3 --shared 8":        "from 48 to 227",
		"inv --n 100 --per thread":    "cannot export inv: it is too large for one thread",
		"inv --n 3 --name 3x3inverse": "is not a letter",
	} {
		stdout, stderr := command(t, exitUsage, "export "+line)
		if mustContain(t, stderr, reason); stdout != "" {
			t.Errorf("export %s prints a header", line)
		}
	}
	inNewDirectory(t)
	_, stderr := command(t, exitError, "export inv --n 3 -o missing/inv.cuh")
	mustContain(t, stderr, "missing/inv.cuh")
}
