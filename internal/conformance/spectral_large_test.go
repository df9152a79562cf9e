package conformance

import (
	"slices"
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
)

// TestLargeSpectra runs every operation on the few hard matrices of a larger order, and the long shapes on all kinds.
// With -wide it also gives every operation all kinds of square matrix, and takes higher orders.
func TestLargeSpectra(t *testing.T) {
	t.Parallel()
	var long, square []testCase
	for i, shape := range longShapes {
		if shape.M*shape.N < 4096 || *wide {
			p := problem{op: op.SVD, dtype: array.Floats[(i+1)%len(array.Floats)], m: shape.M, n: shape.N}
			long = append(long, testCase{problem: p, storage: storage{layout: layouts[i], withStatus: true}, otherStorage: true, broadcast: true})
		}
	}
	add := func(o *op.Operation, t array.DType, n, mostSamples int) {
		cases := spectral{}.cases(o, t, n)
		c := cases[slices.IndexFunc(cases, func(c testCase) bool { return c.order() == n })]
		c.opts, c.mostSamples = o.Accepts, mostSamples
		square = append(square, c)
	}
	for i, o := range op.Spectral {
		if *wide {
			add(o, array.Floats[(i+1)%len(array.Floats)], 151, 0)
		}
		// An operation with vectors holds the one without them to its bits.
		if len(o.Outputs) > 1 && !testing.Short() {
			add(o, array.Floats[i%len(array.Floats)], mostThorough+1, 0)
		}
	}
	for _, c := range (Config{Ops: op.Spectral}).largeCases() {
		if *wide && mostThorough < c.order() && c.order() < 500 {
			square = append(square, c)
		}
	}
	if !testing.Short() {
		add(op.Eig, array.C64, mostThorough+2, 3)
	}
	eachDevice(t, func(t *testing.T, d testDevice) {
		switch {
		case d.device.Info().Backend == nativeCPU().Info().Backend && !isInterpreted(d.device), d.name == "cuda":
			mustPass(t, d.device, slices.Concat(long, square))
		case !testing.Short():
			mustPass(t, d.device, long)
		}
	})
}
