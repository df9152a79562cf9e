package main

import "testing"

func TestFitsOfFiles(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{5, 3, 2}, 2, 0, 0, 4, 0, 0)
	save(t, "v.npy", f32, shape{5, 3}, 2, 8, 3)
	save(t, "b.npy", f32, shape{3, 6}, 4)
	save(t, "w.npy", f32, shape{3}, 1, 0, 4)

	command(t, exitDone, "lstsq a.npy v.npy --check -o x.npz")
	expect(t, "x.npz:x", f32, shape{5, 2}, 1, 2)
	expect(t, "x.npz:residual", f32, shape{5}, 9)
	expect(t, "x.npz:rank", f64, shape{5}, 2)
	command(t, exitDone, "lstsq a.npy b.npy w.npy --check -o x.npz")
	expect(t, "x.npz:residual", f32, shape{5, 6}, 64)
	expect(t, "x.npz:rank", f64, shape{5}, 1)
	command(t, exitDone, "lstsq a.npy v.npy --ridge 48 --cutoff 0.95 --check -o x.npy")
	expect(t, "x.npy", f32, shape{5, 2}, 0, 0.5)
	command(t, exitDone, "pinv a.npy --check -o x.npy")
	expect(t, "x.npy", f32, shape{5, 2, 3}, 0.5, 0, 0, 0, 0.25, 0)

	command(t, exitDone, "qr a.npy --mode r --check -o x.npy")
	expect(t, "x.npy", f32, shape{5, 2, 2}, 2, 0, 0, 4)
	command(t, exitDone, "qr a.npy --mode complete --output q --check -o x.npy")
	expect(t, "x.npy", f32, shape{5, 3, 3}, 1, 0, 0, 0, 1, 0, 0, 0, 1)

	for line, text := range map[string]string{
		"lstsq a.npy x.npz:residual --rhs matrix": "b must have shape (..., 3, k)",
		"lstsq a.npy v.npy b.npy":                 "weights must have shape (..., 3)",
		"lstsq a.npy v.npy --cutoff -1":           "not negative",
	} {
		_, stderr := command(t, exitError, line)
		mustContain(t, stderr, text)
	}
	_, stderr := command(t, exitUsage, "qr a.npy --mode r --output q")
	mustContain(t, stderr, `qr has no output "q"`)
}
