package conformance

import (
	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/op"
	"github.com/manymat/manymat/internal/verify"
)

// Inputs returns the suite's good and bad inputs for a call, and a name for each set. They serve to test
// what is no device.
func Inputs(o *op.Operation, t array.DType, size op.Size, opts op.Options, c op.Coefficients) (names []string, inputs [][]verify.Matrix) {
	p := problem{op: o, dtype: t, m: size.M, n: size.N, rhs: size.Sides, opts: opts, numbers: c.Resolved(opts)}
	for _, s := range familyOf(o).samples(p) {
		names, inputs = append(names, s.name), append(inputs, s.inputs)
	}
	return names, inputs
}
