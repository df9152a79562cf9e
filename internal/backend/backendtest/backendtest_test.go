package backendtest

import (
	"math"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/interp"
	"github.com/manymat/manymat/internal/ir"
)

func interpret(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
	return interp.Compile(p, false).Run(args, memory)
}

func TestCasesAreValid(t *testing.T) {
	for _, c := range []Config{{4, ir.F64, false, false}, {16, ir.F32, false, false}, {32, ir.F64, true, true}, {96, ir.F32, true, true}} {
		Run(t, c, interpret)
	}
}

func TestEveryOperationOccurs(t *testing.T) {
	var seen [ir.End + 1]bool
	for _, c := range Corpus(t, Config{64, ir.F32, true, true}) {
		for _, in := range c.Program.Code {
			seen[in.Op] = true
		}
	}
	for op, ok := range seen {
		if !ok {
			t.Errorf("no program has %v", ir.Op(op))
		}
	}
}

func TestCPUProgramsKeepToTheirSubset(t *testing.T) {
	for _, precision := range []ir.Type{ir.F32, ir.F64} {
		for _, c := range Corpus(t, Config{Lanes: 8, Real: precision}) {
			p := c.Program
			for v, info := range p.Values[1:] {
				if !info.Uniform && info.Type != ir.Mask && info.Type.Size() != precision.Size() {
					t.Errorf("%s: value %d is %v in a program for %v", p.Name, v+1, info.Type, precision)
				}
			}
			var own ir.Value
			for i, in := range p.Code {
				if in.Op == ir.OwnItem {
					own = in.Dst
				}
				m := in.Mem
				if in.Op.CrossesLanes() || in.Op == ir.AtomicAdd || in.Op == ir.Barrier ||
					m != nil && (m.Space == ir.Shared || m.Space == ir.Global && m.Item != own && m.Item != ir.None) {
					t.Errorf("%s: instruction %d is for GPUs", p.Name, i)
				}
			}
		}
	}
}

func TestCheckComparesBitsButNotNaNs(t *testing.T) {
	c := Corpus(t, Config{Lanes: 4, Real: ir.F64})[0]
	flipSigns := func(of func(float64) bool) Executor {
		return func(p *ir.Program, args *ir.Args, memory *[ir.MaxBuffers][]byte) error {
			err := interpret(p, args, memory)
			for out := memory[outputBuffer(ir.F64)]; len(out) > 0; out = out[8:] {
				if bits := get(ir.F64, out); of(floatOf(ir.F64, bits)) {
					put(ir.F64, out, bits^1<<63)
				}
			}
			return err
		}
	}
	if err := c.Check(flipSigns(math.IsNaN)); err != nil {
		t.Errorf("other NaNs: %v", err)
	}
	err := c.Check(flipSigns(func(x float64) bool { return x == 0 }))
	if err == nil || !strings.Contains(err.Error(), "item 0, element 0: got -0") {
		t.Errorf("other zeros: got %v", err)
	}
}
