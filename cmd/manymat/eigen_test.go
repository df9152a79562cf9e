package main

import "testing"

func TestEigenvalueOutputs(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{2, 3, 2, 2}, 8, 0, 0, 2)
	command(t, exitDone, "eigh a.npy -o h.npz")
	expect(t, "h.npz:values", f32, shape{2, 3, 2}, 2, 8)
	expect(t, "h.npz:vectors", f32, shape{2, 3, 2, 2}, 0, 1, 1, 0)
	command(t, exitDone, "eig a.npy --left --check -o g.npz")
	expect(t, "g.npz:values", c64, shape{2, 3, 2}, 2, 8)
	expect(t, "g.npz:left", c64, shape{2, 3, 2, 2}, 0, 1, 1, 0)
	command(t, exitDone, "eig a.npy --output left -o left.npy")
	expect(t, "left.npy", c64, shape{2, 3, 2, 2}, 0, 1, 1, 0)

	save(t, "turn.npy", f64, shape{2, 2}, 0, -1, 1, 0)
	stdout, _ := command(t, exitDone, "eigvals turn.npy")
	mustContain(t, stdout, "values: c128 (2,)\n  0+1i  0-1i\n")
}

func TestGeneralizedEigenvalues(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", f32, shape{2, 2}, 8, 0, 0, 2)
	save(t, "b.npy", f64, shape{2, 2, 2}, 16, 0, 0, 1, 1, 0, 0, -1)
	_, stderr := command(t, exitFlagged, "eigvalsh a.npy b.npy -o w.npy")
	mustContain(t, stderr, "not positive definite (1): matrix 1 at step 1")
	expect(t, "w.npy", f64, shape{2, 2}, 0.5, 2, nan, nan)

	save(t, "b.npy", f64, shape{2, 3}, 1)
	_, stderr = command(t, exitError, "eigh a.npy b.npy")
	mustContain(t, stderr, "b must have shape (..., 2, 2)")
}

func TestSingularValueShapes(t *testing.T) {
	inNewDirectory(t)
	save(t, "a.npy", c64, shape{4, 3, 2}, 0, 1, 2i, 0, 0, 0)
	command(t, exitDone, "svd a.npy --check -o f.npz")
	expect(t, "f.npz:u", c64, shape{4, 3, 2}, 0, 1, 1, 0, 0, 0)
	expect(t, "f.npz:s", f32, shape{4, 2}, 2, 1)
	expect(t, "f.npz:vh", c64, shape{4, 2, 2}, 1i, 0, 0, 1)

	for want, s := range map[string]shape{"(m, n)": {3}, "0×3": {0, 3}, "at most 4096": {0, 4097, 4098}} {
		save(t, "a.npy", f32, s, 1)
		_, stderr := command(t, exitError, "svdvals a.npy")
		mustContain(t, stderr, want)
	}
}
