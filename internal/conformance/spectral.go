package conformance

import (
	"slices"
	"sync"

	"github.com/manymat/manymat/internal/array"
	"github.com/manymat/manymat/internal/device/cpu"
	"github.com/manymat/manymat/internal/engine"
	"github.com/manymat/manymat/internal/op"
)

// spectral is the family of the eigenvalue problems, the Schur form and the SVD.
type spectral struct{}

var (
	spectralOrders = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 32, 33, 50, 64, 65, 100, 128}
	// fixedShapes are cases of the SVD besides those that are dealt, at the order of their shorter side.
	fixedShapes = []op.Size{{M: 1, N: 9}, {M: 9, N: 1}, {M: 2, N: op.MaxSide}, {M: 1000, N: 6}, {M: 128, N: 100}}
	// valuesOnly gives the operation that must find the same values without the vectors.
	valuesOnly = map[*op.Operation]*op.Operation{
		op.Eigh: op.EigValsH, op.GenEigh: op.GenEigValsH, op.Eig: op.EigVals, op.SVD: op.SVDVals,
	}
	nativeCPU = sync.OnceValue(func() *engine.Device { return engine.NewCPU(cpu.Available()[0], 1) })
)

func (spectral) orders() []int { return spectralOrders }

// isStandard takes two types at the small orders, and one where cases are slow.
func (spectral) isStandard(o *op.Operation, t array.DType, n int) bool {
	at := slices.Index(spectralOrders, n)
	turn := position(o) + at
	return at >= 0 && inPair(t, turn) && (n <= 8 || t.IsComplex() == (turn/2%2 == 0))
}

// turn gives the standard cases the first turns, so that they alone cover every choice.
func (f spectral) turn(o *op.Operation, t array.DType, n int) int {
	turn := 0
	for _, order := range spectralOrders {
		for _, dtype := range array.Floats {
			if !f.isStandard(o, dtype, order) {
				continue
			}
			if order == n && dtype == t {
				return turn
			}
			turn++
		}
	}
	return turn + len(array.Floats)*n + int(t)
}

func (f spectral) cases(o *op.Operation, t array.DType, n int) []testCase {
	d := dealer{uint64(position(o)), f.turn(o, t, n)}
	c := testCase{problem: problem{op: o, dtype: t, m: n, n: n}}
	if d.draw(2) == 0 {
		c.opts = o.Accepts
	}
	if d.draw(4) == 0 {
		c.opts |= op.Reproducible
	}
	c.dealStorage(&d)
	c.everyPlan = d.draw(5) == 0 && n <= 33
	c.largeBatch = d.draw(2) == 0 && n <= 3
	if o.Inputs[0].Form != op.Rectangle {
		return []testCase{c}
	}
	var cases []testCase
	add := func(shape op.Size) {
		cases = append(cases, testCase{problem: problem{op: o, dtype: t, m: shape.M, n: shape.N, opts: c.opts}, storage: c.storage})
	}
	for _, shape := range fixedShapes {
		if min(shape.M, shape.N) == n {
			add(shape)
		}
	}
	many := min(n+3, 40)
	if n > op.MaxOrder {
		many = n/2 + 1 // enough to begin with a QR factorization
		add(longShapes[(n+int(t))%len(longShapes)])
	}
	more := [][2]int{{0, 0}, {0, 0}, {1, 0}, {0, 1}, {many, 0}, {0, many}}[d.draw(6)]
	c.m, c.n = n+more[0], n+more[1]
	return append(cases, c)
}

// mostInterpreted leaves the interpreter all the samples at the smallest orders, and few at the large ones.
func (spectral) mostInterpreted(p problem) int {
	const flops = 1e6
	return max(2, min(300, int(flops/p.op.Flops(p.dtype, p.size()))))
}

func (spectral) vary(t *trial) {
	// The interpreter has time for few samples, so a GPU is also held to the CPU's machine code.
	if t.first.device.IsGPU() {
		t.repeat("on the CPU", t.onCPU(nativeCPU()), t.samples)
	}
	if t.first.order() > op.MaxOrder {
		t.byOtherMethod()
	}
	if o := valuesOnly[t.first.op]; o != nil {
		t.withoutVectors(o)
	}
}

// withoutVectors requires the same values from the operation that has no other output.
func (t *trial) withoutVectors(o *op.Operation) {
	c := t.first
	c.op, c.opts = o, c.opts&^op.Left
	at := slices.Index(t.first.op.Outputs, o.Outputs[0])
	samples := slices.DeleteFunc(slices.Clone(t.samples), func(s *sample) bool { return s.mayUnbalance })
	t.compare("without the vectors", c, samples, func(s *sample) answer {
		return answer{t.answers[s].outcome, t.answers[s].outputs[at : at+1]}
	})
}
