package main

import "testing"

func TestProductsOfFiles(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{4, 2, 3}, 1, 2, 3, 0, 1, 0)
	save(t, "v.npy", f32, shape{3}, 1, 1, 2)
	save(t, "c.npy", c64, shape{2, 2}, 1i)
	command(t, exitDone, "matmul a.npy v.npy --check -o x.npy")
	expect(t, "x.npy", f32, shape{4, 2}, 9, 1)
	command(t, exitDone, "matmul a.npy a.npy c.npy --transpose-b --alpha 2 --beta 1j --check -o x.npy")
	expect(t, "x.npy", c64, shape{4, 2, 2}, 27, 3, 3, 1)
	command(t, exitDone, "matmul c.npy c.npy --adjoint -o x.npy")
	expect(t, "x.npy", c64, shape{2, 2}, 2)

	command(t, exitDone, "cov a.npy --uncentered --ddof 2 --loading 0.5 --check -o x.npy")
	expect(t, "x.npy", f32, shape{4, 2, 2}, 14.5, 2, 2, 1.5)
	command(t, exitDone, "covinv a.npy --transpose --loading 1 --check -o x.npy")

	for line, text := range map[string]string{
		"matmul a.npy a.npy":                     "b must have shape (..., 3, k)",
		"matmul v.npy a.npy":                     "needs matrices",
		"matmul a.npy a.npy a.npy --transpose-b": "c must have shape (..., 2, 2)",
		"matmul a.npy v.npy --alpha 1j":          "the real type f32",
		"covinv a.npy --transpose":               "too few samples for full rank",
	} {
		_, stderr := command(t, exitError, line)
		mustContain(t, stderr, text)
	}
	for line, text := range map[string]string{
		"matmul a.npy v.npy --beta 2":  "C, which was not given",
		"matmul a.npy v.npy --alpha x": "not a number",
		"cov a.npy --ddof -1":          "not a whole number",
	} {
		_, stderr := command(t, exitUsage, line)
		mustContain(t, stderr, text)
	}
}
