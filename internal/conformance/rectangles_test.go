package conformance

import (
	"testing"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/op"
)

// TestThinLargeMatrices takes the blocked products and reflections through shapes that even an interpreter has
// time for. Each has one side that is too long for a kernel.
func TestThinLargeMatrices(t *testing.T) {
	const long = 147
	numbers := op.Coefficients{Alpha: -1.5 + 0.25i, Beta: 0.75 - 2i, DDoF: 0, Loading: 0.125, Ridge: 0.25, Cutoff: 0x1p-8}
	problems := []problem{
		{op: op.MatMulAdd, dtype: array.C64, m: long, n: 9, rhs: 3, opts: op.Alpha | op.Beta | op.Transpose | op.Conjugate},
		{op: op.LstSq, dtype: array.F32, m: 3, n: long, rhs: 2, opts: op.Cutoff | op.Reproducible},
		{op: op.WLstSq, dtype: array.C128, m: 18, n: long, rhs: 1, opts: op.Cutoff},
		{op: op.QR, dtype: array.F64, m: long, n: 3, opts: op.Complete},
		{op: op.Cov, dtype: array.C64, m: long, n: 5, rhs: long, opts: op.DDoF | op.Loading | op.Conjugate},
		// These are for native code alone.
		{op: op.CovInv, dtype: array.F32, m: long, n: 2*long + 3, rhs: long, opts: op.RCond | op.Transpose},
		{op: op.QR, dtype: array.C64, m: op.MaxSide + 1, n: 67, opts: op.Reproducible},
		{op: op.PInv, dtype: array.F64, m: op.MaxSide + 1, n: 17},
		{op: op.WLstSq, dtype: array.F64, m: 40, n: long, rhs: 3, opts: op.Ridge},
	}
	eachDevice(t, func(t *testing.T, d testDevice) {
		t.Parallel()
		count := len(problems)
		if d.name == cpu.Interp.String() {
			t.Skip("the reproducible cases of the other devices run it")
		} else if testing.Short() {
			count = 2
		} else if isInterpreted(d.device) {
			count = 4
		}
		var cases []testCase
		for i, p := range problems[:count] {
			if p.numbers = numbers; p.op.IsProduct() {
				p.numbers = numbers.Resolved(p.opts)
			}
			c := testCase{problem: p}
			if c.dealStorage(&dealer{turn: i}); p.order() > op.MaxOrder || p.m > op.MaxSide {
				c.mostSamples = 6
			}
			cases = append(cases, c)
		}
		mustPass(t, d.device, cases)
	})
}
