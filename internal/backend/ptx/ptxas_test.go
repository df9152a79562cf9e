package ptx_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/manymat/manymat/internal/backend/backendtest"
	"github.com/manymat/manymat/internal/backend/ptx"
	"github.com/manymat/manymat/internal/ir"
	"github.com/manymat/manymat/internal/tooling"
)

// assemble passes a module through ptxas and returns its report. Warnings are errors.
func assemble(t *testing.T, module string, sm int) string {
	t.Helper()
	ptxas := tooling.Path(t, "ptxas")
	dir := t.TempDir()
	source := filepath.Join(dir, "kernel.ptx")
	if err := os.WriteFile(source, []byte(module), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := exec.Command(ptxas, "--verbose", "--warning-as-error", fmt.Sprint("--gpu-name=sm_", sm),
		"--output-file", filepath.Join(dir, "kernel.cubin"), source).CombinedOutput()
	if err != nil {
		t.Fatalf("ptxas: %v\n%s\n%s", err, report, module)
	}
	return string(report)
}

func TestCorpusAssembles(t *testing.T) {
	for _, c := range []struct {
		backendtest.Config
		sm, device int // recent assemblers read PTX for sm_70, but no longer compile for it
	}{
		{backendtest.Config{Lanes: 96, Real: ir.F32, GPU: true}, 70, 75},
		{backendtest.Config{Lanes: 64, Real: ir.F64, GPU: true, Tiles: true}, 90, 90},
	} {
		for _, each := range backendtest.Corpus(t, c.Config) {
			t.Run(fmt.Sprintf("sm_%d/%s", c.sm, each.Program.Name), func(t *testing.T) {
				t.Parallel()
				assemble(t, generate(t, each.Program, c.sm), c.device)
			})
		}
	}
}

// hungry returns a program that keeps n float64s alive.
func hungry(t *testing.T, lanes, n, limit int) *ir.Program {
	return build(t, lanes, func(b *ir.Builder) {
		b.LimitRegisters(limit)
		m := global(b, ir.F64)
		var vars []ir.Var
		for _, v := range b.Load(m, ir.F64, n) {
			vars = append(vars, b.NewVar(v))
		}
		b.For(b.Int(ir.I64, 0), b.Param(0), 1, func(ir.Value) {
			for i, x := range vars {
				b.Set(x, b.Do(ir.Mul, b.Get(x), b.Get(vars[(i+1)%n])))
			}
		})
		for i, x := range vars {
			m.Const = i
			b.Store(m, b.Get(x))
		}
	})
}

func TestRegisterLimits(t *testing.T) {
	for _, c := range []struct {
		lanes, values, limit int
		most                 int
		spills               bool
	}{
		{128, 100, 0, 255, false},
		{128, 100, 1000, 255, false},
		{128, 50, 64, 64, true},
		{128, 50, 1, 32, true},
		{512, 100, 0, 128, true},
		{512, 100, 200, 128, true},
		{288, 100, 255, 168, true},
	} {
		report := assemble(t, generate(t, hungry(t, c.lanes, c.values, c.limit), 90), 90)
		match := regexp.MustCompile(`Used (\d+) registers`).FindStringSubmatch(report)
		if match == nil {
			t.Fatalf("no count of registers in:\n%s", report)
		}
		if used, _ := strconv.Atoi(match[1]); used > c.most || c.spills == strings.Contains(report, " 0 bytes spill stores") {
			t.Errorf("%+v:\n%s", c, report)
		}
	}
}

func TestVersionsSuitTheirTargets(t *testing.T) {
	p := hungry(t, 32, 2, 0)
	for _, sm := range []int{75, 80, 86, 87, 89, 90} {
		assemble(t, generate(t, p, sm), sm)
	}
}

func TestTileProductOnOlderGPUs(t *testing.T) {
	p := build(t, 32, func(b *ir.Builder) {
		x := b.Load(global(b, ir.F64), ir.F64, 7)
		d := b.TileProduct(ir.Tiles{A: [2]ir.Value(x), B: x[2], C: [4]ir.Value(x[3:])})
		b.Store(global(b, ir.F64), d[:]...)
	})
	assemble(t, generate(t, p, 80), 80)
	if _, err := ptx.Generate(p, 75); err == nil || !strings.Contains(err.Error(), "tensor cores") {
		t.Errorf("compute capability 7.5 gives the error %v", err)
	}
}

func TestIndirectBuffersAssemble(t *testing.T) {
	p := hungry(t, 128, 2, 0)
	p.Indirect = 1
	module := generate(t, p, 75)
	if assemble(t, module, 75); strings.Count(module, "ld.global.nc.u64") != 1 {
		t.Errorf("the item's pointer is not loaded just once in:\n%s", module)
	}
}
