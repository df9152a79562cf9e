package ptx_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/ir"
)

func build(t *testing.T, lanes int, write func(b *ir.Builder)) *ir.Program {
	t.Helper()
	b := ir.NewBuilder("test", lanes, lanes)
	write(b)
	p, err := b.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func generate(t *testing.T, p *ir.Program, sm int) string {
	t.Helper()
	module, err := ptx.Generate(p, sm)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func global(b *ir.Builder, t ir.Type) ir.Access {
	return ir.Access{Address: ir.Address{Item: b.Position(ir.OwnItem, ir.I32)}, Elem: t}
}

func TestTargets(t *testing.T) {
	p := build(t, 32, func(*ir.Builder) {})
	for sm, want := range map[int]string{
		70:  ".version 6.0\n.target sm_70\n",
		88:  ".version 7.4\n.target sm_87\n",
		90:  ".version 7.8\n.target sm_90\n",
		120: ".version 8.7\n.target sm_120\n",
		990: ".version 8.8\n.target sm_121\n",
	} {
		if module := generate(t, p, sm); !strings.Contains(module, want) {
			t.Errorf("sm %d: want %q in\n%s", sm, want, module)
		}
	}
	if _, err := ptx.Generate(p, 61); err == nil || !strings.Contains(err.Error(), "6.1 is too old") {
		t.Errorf("sm 61: got %v", err)
	}
	if _, err := ptx.Generate(build(t, 8, func(*ir.Builder) {}), 90); err == nil || !strings.Contains(err.Error(), "8 lanes") {
		t.Errorf("part of a warp: got %v", err)
	}
}

func TestArithmeticIsExact(t *testing.T) {
	for _, c := range backendtest.Corpus(t, backendtest.Config{Lanes: 32, Real: ir.F32, GPU: true}) {
		module := generate(t, c.Program, 90)
		for _, loose := range []string{
			".ftz", ".approx", ".full", "add.f", "sub.f", "mul.f", "mad.f", "min.f", "max.f", "setp.ne.f",
		} {
			if strings.Contains(module, loose) {
				t.Errorf("%s has %q", c.Program.Name, loose)
			}
		}
		// An input may be an output too, so only lists, which no kernel writes, are read past the coherent cache.
		entries := 0
		if slices.ContainsFunc(c.Program.Listings[:], func(l ir.Listing) bool { return l.List != 0 }) {
			entries = strings.Count(module, "ld.global.nc.u64")
		}
		if strings.Count(module, ".nc") != entries {
			t.Errorf("%s reads an operand with .nc", c.Program.Name)
		}
		if generate(t, c.Program, 90) != module {
			t.Errorf("%s differs from one time to the next", c.Program.Name)
		}
	}
}

func TestChoiceOfInstructions(t *testing.T) {
	type counts map[string]int
	compute := func(t ir.Type, f func(b *ir.Builder, x ir.Value) ir.Value) func(*ir.Builder) {
		return func(b *ir.Builder) {
			y := f(b, b.Load(global(b, t), t, 1)[0])
			b.Store(global(b, b.Type(y)), y)
		}
	}
	branch := func(s ir.Scope, of ir.Op) func(*ir.Builder) {
		return func(b *ir.Builder) {
			x := b.Position(of, ir.I32)
			b.If(s, b.Do(ir.Eq, x, b.Int(ir.I32, 3)), func() { b.Store(global(b, ir.I32), x) })
		}
	}
	largest := compute(ir.I32, func(b *ir.Builder, x ir.Value) ir.Value { return b.Do(ir.SubgroupMax, x) })
	for _, c := range []struct {
		name      string
		lanes, sm int
		write     func(*ir.Builder)
		want      counts
	}{
		{"reciprocal", 32, 90, compute(ir.F64, func(b *ir.Builder, x ir.Value) ir.Value {
			return b.Do(ir.Div, b.Float(ir.F64, 1), x)
		}), counts{"rcp.rn.f64": 1, "div": 0}},
		{"constant operand", 32, 90, compute(ir.F32, func(b *ir.Builder, x ir.Value) ir.Value {
			return b.Do(ir.Mul, x, b.Float(ir.F32, 2))
		}), counts{", 0f40000000;": 1, "mov.b32": 0}},
		{"bits of a magnitude", 32, 90, compute(ir.F64, func(b *ir.Builder, x ir.Value) ir.Value {
			return b.Cast(ir.I64, b.Do(ir.Abs, x))
		}), counts{"and.b64": 1}},
		{"maximum on Ampere", 32, 80, largest, counts{"redux": 1, "shfl": 0}},
		{"maximum on Turing", 32, 75, largest, counts{"redux": 0, "shfl": 5}},
		{"lane branch", 64, 90, branch(ir.PerLane, ir.Lane), counts{" bra ": 1, "vote": 0, "bar.": 0}},
		{"subgroup branch", 64, 90, branch(ir.Subgroup, ir.Lane), counts{"bra.uni": 1, "vote": 1, "bar.": 0}},
		{"block branch", 64, 90, branch(ir.Block, ir.Lane), counts{"bra.uni": 1, "bar.red": 1}},
		{"block of one warp", 32, 90, branch(ir.Block, ir.Lane), counts{"vote": 1, "bar.": 0}},
		{"uniform branch", 64, 90, branch(ir.Block, ir.Live), counts{"bra.uni": 1, "vote": 0, "bar.": 0}},
		{"one base for many accesses", 32, 90, func(b *ir.Builder) {
			m := global(b, ir.F32)
			m.Index, m.Aligned = b.Position(ir.Lane, ir.I32), true
			for m.Const = 0; m.Const < 40; m.Const += 4 {
				b.Store(m, b.Load(m, ir.F32, 4)...)
			}
		}, counts{"mad.wide": 1, "mad.lo": 2, "ld.global.v4.f32": 10, "st.global.v4.f32": 10, "+144]": 2}},
		{"a base does not leave its region", 32, 90, func(b *ir.Builder) {
			m, x := global(b, ir.I32), b.Position(ir.Lane, ir.I32)
			m.Index = x
			b.If(ir.Subgroup, b.Do(ir.Eq, x, b.Int(ir.I32, 3)), func() { b.Store(m, x) })
			b.Store(m, x)
			b.If(ir.Subgroup, b.Do(ir.Eq, x, b.Int(ir.I32, 4)), func() { b.Store(m, x) })
		}, counts{"mad.wide": 2}},
	} {
		module := generate(t, build(t, c.lanes, c.write), c.sm)
		for text, want := range c.want {
			if got := strings.Count(module, text); got != want {
				t.Errorf("%s: %q occurs %d times, want %d\n%s", c.name, text, got, want, module)
			}
		}
	}
}

// Some versions of ptxas get the direct comparison wrong.
func TestVariablesAreComparedWithZeroOnly(t *testing.T) {
	b := ir.NewBuilder("flag", ir.SubgroupSize, ir.SubgroupSize)
	one := b.Int(ir.I32, 1)
	flag := b.NewVar(one)
	b.While(ir.Subgroup, func() ir.Value { return b.Do(ir.Eq, b.Get(flag), one) }, func() {
		b.Set(flag, b.Load(ir.Access{Elem: ir.I32}, ir.I32, 1)[0])
	})
	p, err := b.Finish()
	if err != nil {
		t.Fatal(err)
	}
	text, err := ptx.Generate(p, 90)
	if err != nil || !regexp.MustCompile(`xor.b32 %r\d+, %r\d+, 1;\s+setp.eq.s32 %p\d+, %r\d+, 0;`).MatchString(text) {
		t.Errorf("got %v, and no comparison of flag^1 with 0 in\n%s", err, text)
	}
}
