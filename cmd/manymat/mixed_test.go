package main

import (
	"math"
	"testing"
)

func TestMixedOrdersOfFiles(t *testing.T) {
	inNewDirectory(t)
	// There are several parts, and the orders do not repeat with them.
	const count, huge = 30003, math.MaxFloat64
	save(t, "a.npy", f64, shape{count, 2, 2}, 2, 0, 0, 4, 8, huge, huge, huge, 4, huge, huge, huge)
	save(t, "b.npy", f64, shape{count, 2}, 8)
	save(t, "n.npy", f64, shape{count}, 2, 1, 1)
	command(t, exitDone, "inv a.npy --orders n.npy --check -o x.npy")
	expect(t, "x.npy", f64, shape{count, 2, 2}, 0.5, 0, 0, 0.25, 0.125, 0, 0, 0, 0.25, 0, 0, 0)
	command(t, exitDone, "solve a.npy b.npy --orders n.npy --check -o x.npy")
	expect(t, "x.npy", f64, shape{count, 2}, 4, 2, 1, 0, 2, 0)

	save(t, "a.npy", f64, shape{3, 2, 2}, 1, 0, 0, 0)
	save(t, "n.npy", f64, shape{3}, 1, 2, 1)
	_, stderr := command(t, exitFlagged, "inv a.npy --orders n.npy -o x.npy")
	mustContain(t, stderr, "1 of 3 matrices flagged", "matrix 1 at step 1")
	command(t, exitDone, "cov a.npy --orders n.npy --ddof 0 --check -o x.npy")
	expect(t, "x.npy", f64, shape{3, 2, 2}, 0, 0, 0, 0, 0.25, 0, 0, 0, 0, 0, 0, 0)

	for text, orders := range map[string][]complex128{
		"one order for each matrix":                         {1, 2},
		"has 3 for matrix 2, but its order must be a whole": {1, 2, 3},
		"has 1.5 for matrix 0":                              {1.5, 2, 2},
	} {
		save(t, "n.npy", f64, shape{len(orders)}, orders...)
		_, stderr := command(t, exitError, "inv a.npy --orders n.npy")
		mustContain(t, stderr, text)
	}
}
